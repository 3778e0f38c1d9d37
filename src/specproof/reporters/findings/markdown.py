"""Findings as Markdown, for the reader of a final diff or a job summary."""

from specproof.reporters import templating
from specproof.reporters.findings.view import FindingsView, group_by_rule
from specproof.reporters.source_urls import find_remote
from specproof.reporters.truncation import MAX_COMMENT_BYTES, fit_to_budget
from specproof.text.formatting import format_location


def build_findings_context(view: FindingsView) -> dict[str, object]:
    """Return the variables of `findings.md`. Custom templates read them."""
    findings, remote = view.merged_findings, find_remote(view.project)
    return {
        "conclusion": view.conclusion,
        "failed": view.failed,
        "summary": view.summary,
        "groups": group_by_rule([finding for finding in findings if not finding.accepted]),
        "accepted": [finding for finding in findings if finding.accepted],
        "place": format_location,
        "url": remote.get_source_url if remote else lambda path, line: "",
    }


def render_markdown(view: FindingsView) -> bytes:
    context = build_findings_context(view)
    return fit_to_budget(
        lambda limit: templating.render_template(
            "findings.md", view.template_project or view.project, limit=limit, **context
        ),
        len(view.findings) + len(view.summary),
        MAX_COMMENT_BYTES,
    )
