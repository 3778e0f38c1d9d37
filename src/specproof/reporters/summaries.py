"""The summary lines that follow the findings of `check`, `lint`, `review` and `approve`."""

from specproof.model.matrix import STATUSES
from specproof.model.summaries import (
    ApprovalAction,
    ApprovalRecord,
    ApproveSummary,
    CheckSummary,
    IdInsertion,
    LintSummary,
    ReviewSummary,
)
from specproof.text.formatting import format_count

_MAX_LISTED_PATHS = 2


def format_check_summary(summary: CheckSummary) -> list[str]:
    items = " and ".join(format_count(total, kind) for kind, total in summary.kind_counts.items())
    statuses = ", ".join(
        f"{summary.status_counts[status]:,} {status}"
        for status in reversed(STATUSES)
        if status in summary.status_counts
    )
    cases = format_count(summary.case_count, "case")
    reports = f"{cases} in {format_count(summary.report_count, 'report')}"
    lines = [
        f"{items or '0 criteria'} in {format_count(summary.spec_count, 'spec')}"
        + (f": {statuses}" if statuses else ""),
        f"{format_count(summary.test_count, 'test')}, {summary.orphan_count:,} with no criterion",
        f"Stage {summary.stage}: {reports if summary.report_count else 'no report was read'}",
    ]
    omissions = [
        f"{format_count(total, noun)}{qualifier}"
        for total, noun, qualifier in (
            (summary.draft_spec_count, "draft spec", ""),
            (summary.archived_spec_count, "archived spec", ""),
            (summary.excluded_file_count, "file", " with criteria excluded (`lint` lists them)"),
            (summary.deselected_criterion_count, "criterion", " with tests outside --tests"),
            (summary.unevaluated_test_count, "test", " whose assertions cannot be evaluated"),
        )
        if total
    ]
    if omissions:
        lines.append(f"Not checked: {', '.join(omissions)}")
    if update := summary.baseline_update:
        lines.append(f"Wrote {format_count(update.gap_count, 'gap')} to {update.path}")
    return lines


def format_lint_summary(summary: LintSummary, *, verbose: bool) -> list[str]:
    totals = (
        f"{format_count(summary.spec_count, 'spec')}: "
        f"{format_count(summary.requirement_count, 'requirement')}, "
        f"{format_count(summary.criterion_count, 'criterion')}"
    )
    if summary.archived_spec_count:
        totals += f" ({format_count(summary.archived_spec_count, 'archived spec')} not checked)"
    lines = [totals]
    if paths := summary.excluded_paths:
        file_count = format_count(len(paths), "file")
        title = f"{file_count} with possible criteria excluded"
        if len(paths) > _MAX_LISTED_PATHS and not verbose:
            lines.append(f"{title} (--verbose lists them)")
        else:
            lines += [f"{title}:", *(f"  {path}" for path in paths)]
    if summary.id_insertions is not None:
        lines += [*map(_format_insertion, summary.id_insertions)] or [
            "Every item has an id already"
        ]
    return lines


def _format_insertion(insertion: IdInsertion) -> str:
    line = f"{insertion.path}: wrote {format_count(insertion.inserted_count, 'id')}"
    if insertion.remaining_count > 0:
        line += f"; {insertion.remaining_count} must be written by hand"
    return line


def format_review_summary(summary: ReviewSummary) -> list[str]:
    files = format_count(summary.changed_file_count, "file")
    lines = [f"{files} changed since {summary.base_ref} ({summary.base_commit[:10]})"]
    if summary.approval_commit_count:
        approvals = format_count(summary.approval_commit_count, "approval")
        lines[0] += f"; compared with {approvals} since then too"
    if summary.scope_keys:
        lines.append(f"Scope: {', '.join(summary.scope_keys)}")
    return lines + [
        f"Not compared: the specs of {commit[:10]}: {error}"
        for commit, error in summary.spec_errors.items()
    ]


def format_approve_summary(summary: ApproveSummary) -> list[str]:
    match summary.outcome:
        case "gate-failed":
            return ["Nothing was approved."]
        case "reason-required":
            return ["Nothing was approved: a change to approved content needs --reason."]
        case "recorded":
            return [_format_record(record, summary.action) for record in summary.records]


def _format_record(record: ApprovalRecord, action: ApprovalAction) -> str:
    if not record.is_saved:
        return f"{record.spec_path} is already {action.removesuffix('-spec')}, and has not changed."
    if action == "closed":
        return f"Closed the approval of {record.spec_path}. Commit {record.approval_path}"
    parts = [format_count(record.item_count, "item")]
    if action == "approved":
        parts += [
            format_count(record.test_count, "test"),
            format_count(record.definition_count, "definition"),
        ]
    return f"Approved {record.spec_path}: {', '.join(parts)}. Commit {record.approval_path}"
