"""The pull-request report of `review`, as Markdown or HTML, and the summary of its rounds."""

from collections import Counter
from typing import NamedTuple

from specproof.model.matrix import STATUSES, AssertionSource, TracedTest
from specproof.model.pull_request import PullRequest, TouchedItem
from specproof.model.rounds import RoundReport
from specproof.reporters.findings.view import FindingsView
from specproof.text.formatting import format_count
lazy from specproof.reporters import templating
lazy from specproof.reporters.findings.markdown import build_findings_context
lazy from specproof.reporters.matrix.view import (
    STATUS_SYMBOLS,
    format_exemption,
    get_display_status,
    is_gap,
)
lazy from specproof.reporters.truncation import MAX_COMMENT_BYTES, fit_to_budget

_MIN_OPEN_ROWS = 8
_ROUND_LABELS = frozendict(accepted="Accepted", fixed="Fixed", remaining="Remains")


class CriterionRow(NamedTuple):
    """One touched item. Custom templates read these attributes, so their names are public."""

    ref: str
    text: str
    old_text: str
    path: str
    line: int | None
    change: str
    status: str
    symbol: str
    is_gap: bool
    approval: str
    tests: list[TracedTest]


def build_pull_request_context(pull_request: PullRequest) -> dict[str, object]:
    """Return the template variables that describe the touched items."""
    rows = list(map(_make_row, pull_request.items))
    counts = Counter(row.status for row in rows)
    statuses = dict.fromkeys((*filter(counts.__contains__, STATUSES), *counts))
    return {
        "rows": rows,
        "list_assertions": _list_assertions,
        "status_counts": [(status, counts[status]) for status in statuses],
        "open_row_count": max(_MIN_OPEN_ROWS, sum(row.is_gap for row in rows)),
        "waivers": [(traced, format_exemption(traced)) for traced in pull_request.waivers],
        "has_results": pull_request.has_results,
        "changed_files": pull_request.changed_files,
    }


def render_pull_request_markdown(pull_request: PullRequest, view: FindingsView) -> bytes:
    context = build_findings_context(view) | build_pull_request_context(pull_request)
    project = view.template_project or view.project
    return fit_to_budget(
        lambda limit: templating.render_template("review.md", project, limit=limit, **context),
        len(view.findings) + len(view.summary) + len(pull_request.items),
        MAX_COMMENT_BYTES,
    )


def render_pull_request_html(pull_request: PullRequest, view: FindingsView) -> bytes:
    context = build_findings_context(view) | build_pull_request_context(pull_request)
    project = view.template_project or view.project
    # `</style` in a custom theme would end the element.
    theme = templating.read_asset("report/theme.css", project).replace("</", "<\\/")
    return templating.render_template("review.html", project, theme=theme, **context).encode()


def _list_assertions(test: TracedTest) -> list[AssertionSource]:
    """Return the assertions of `test`, with those of other files last, where truncation cuts."""
    return sorted(test.assertions or (), key=lambda assertion: assertion.path != test.path)


def _make_row(touched: TouchedItem) -> CriterionRow:
    traced = touched.traced
    status = "removed" if touched.is_removed else get_display_status(traced)
    return CriterionRow(
        ref=traced.ref,
        text=traced.item.text,
        old_text=touched.old_text,
        path=traced.spec.path,
        line=None if touched.is_removed else traced.item.line,
        change=", ".join(touched.changes) or "unchanged",
        status=status,
        symbol=STATUS_SYMBOLS[status],
        is_gap=is_gap(traced) and not touched.is_removed,
        approval=touched.approval_state,
        tests=[] if touched.is_removed else [link.test for link in traced.links],
    )


def format_round_report(report: RoundReport) -> list[str]:
    rounds = format_count(report.round_count, "round")
    if report.failing_count and not report.is_limit_reached:
        progress = f"Round {report.round_count} of {report.max_rounds} on {report.branch}"
        return [f"{progress}: {report.failing_count:,} left to fix"]
    history = [
        f"{label}: {finding.text}" + f". Reason: {reason}" * bool(reason)
        for status, label in _ROUND_LABELS.items()
        for finding in report.findings
        if finding.status == status
        for reason in [finding.reason or "none given" * (status == "remaining")]
    ]
    if not report.failing_count:
        return [f"Nothing is left to fix on {report.branch}, after {rounds}", *history]
    return [
        f"Final report: stopped after {rounds} on {report.branch}",
        *history,
        "Stop here: a reviewer resolves what remains, and restarts the loop with "
        "`specproof approve --reset-loop`",
    ]
