"""The briefs that look at a change: for its reviewer, and for a retrospective."""

import shlex
from collections.abc import Sequence

from specproof.model.errors import InputError
from specproof.project.git import run_git
from specproof.project.project import Project
from specproof.project.run_manifest import list_current_reports
from specproof.reporters.findings.view import FindingsView
from specproof.reporters.pull_request import build_pull_request_context
from specproof.reporters.templating import render_template
from specproof.review.rounds import read_rounds
from specproof.rules import tampering, weakening
from specproof.rules.approvals import report_drifts
from specproof.services.assertions import check_assertions
from specproof.services.brief import append_token_estimate, render_spec_brief
from specproof.services.pull_request import describe_pull_request
from specproof.services.review import open_base_project, review_change
from specproof.services.spec_states import SpecStates
from specproof.services.trace import TraceOptions, build_matrix
from specproof.text.formatting import format_location


def build_change_brief(
    project: Project, spec_name: str | None, base_ref: str, junit: Sequence[str] = ()
) -> str:
    """Return the pull-request report and the changed files, after the spec's own review brief."""
    specs = [spec_name] if spec_name else []
    junit = junit or list_current_reports(project.tree)
    result = review_change(project, base_ref, specs)
    pull_request = describe_pull_request(project, result, specs, junit)
    base_project = open_base_project(project, result)
    spec_brief = spec_name and render_spec_brief(
        project, spec_name, "review", junit, base_ref, base_project
    )
    text = render_template(
        "brief/change.md",
        base_project,
        **build_pull_request_context(pull_request),
        spec_brief=spec_brief,
        base=base_ref,
        commit=result.summary.base_commit[:10],
        command=shlex.join(["specproof", "review", *specs, "--base", base_ref]),
        findings=FindingsView(project, result.findings, []).findings,
        place=format_location,
    )
    return append_token_estimate(text)


def build_retrospective_brief(project: Project, spec_name: str, base_ref: str) -> str:
    """Return what the approval, the review rounds and git record about the spec `spec_name`."""
    matrix = build_matrix(project, TraceOptions((spec_name,), stage="links"))
    if len(matrix.specs) > 1:
        raise InputError(f"a brief is for one spec, but {spec_name} matches {len(matrix.specs)}")
    spec = matrix.specs[0]
    states = SpecStates(project, matrix)
    result = review_change(project, base_ref, [spec_name])
    approval_path = states.paths_by_spec.get(spec)
    weakening_rules = {rule.name for rule in (*weakening.RULES.checks, *tampering.RULES.checks)}
    text = render_template(
        "brief/retrospective.md",
        project,
        spec=spec.spec,
        base=base_ref,
        approval=states.get_approval(spec),
        amendments=_list_amendments(
            project, spec.spec.path, approval_path, result.summary.base_commit
        )
        if approval_path
        else [],
        drift=report_drifts(states.get_drifts(spec), project.settings),
        unobserved=[item for item in spec.items if item.gated and item.status != "linked"],
        assertion_findings=check_assertions(project, matrix),
        weakenings=[finding for finding in result.findings if finding.rule in weakening_rules],
        accepted=[finding for finding in result.findings if finding.accepted],
        rounds=read_rounds(project, result.max_rounds),
        place=format_location,
    )
    return append_token_estimate(text)


def _list_amendments(
    project: Project, spec_path: str, approval_path: str, base_commit: str
) -> list[tuple[str, list[str]]]:
    """Return each commit since `base_commit` that edited the approved spec, with its lines."""
    approval_commits = run_git(project.root, "rev-list", "HEAD", "--", approval_path).split()
    if not approval_commits:
        return []
    log = run_git(
        project.root, "log", "--reverse", "--no-merges", "--no-show-signature", "--no-color",
        "--no-ext-diff", "--no-textconv", "--patch", "--unified=0", "--format=%x01%h %s", "HEAD",
        f"^{base_commit}", f"^{approval_commits[-1]}", "--", f":(literal){spec_path}",
    )  # fmt: skip
    amendments = []
    for entry in log.split("\x01")[1:]:
        lines = entry.partition("\n@@")[2].split("\n")
        changed_lines = [f"{line[0]} {line[1:]}" for line in lines if line.startswith(("+", "-"))]
        amendments.append((entry.partition("\n")[0], changed_lines))
    return amendments
