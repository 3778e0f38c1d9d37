"""The criteria that a change touches, with their assertions, results and approval states."""

from collections.abc import Sequence

from specproof.linking.matrix_diff import diff_matrices
from specproof.model.findings import Finding
from specproof.model.matrix import NON_GAP_STATUSES, Matrix, TracedItem
from specproof.model.pull_request import PullRequest, TouchedItem
from specproof.project.project import Project
from specproof.services.assertions import attach_assertions, select_changed_tests
from specproof.services.check import run_rules
from specproof.services.reference_revisions import ReferenceRevision
from specproof.services.review import ReviewResult, add_findings
from specproof.services.trace import TraceOptions, build_matrix, has_approvals
lazy from specproof.services.spec_states import SpecStates, set_lifecycle_states

_REPORT_RULES = frozenset(
    {"stale-report", "suite-failure", "failed-orphan", "approved-helper-changed"}
)
_CHANGE_LABELS = frozendict(
    {"link-lost": "test unlinked", "link-gained": "test added", "marked": "markers changed"}
)


def describe_pull_request(
    project: Project, result: ReviewResult, specs: Sequence[str] = (), junit: Sequence[str] = ()
) -> PullRequest:
    """Return what the change of `result` touches.

    With `junit`, the gate's findings on those items and on the reports are added to `result`,
    so that its verdict agrees with the results.
    """
    base = ReferenceRevision(project, result.summary.base_commit)
    options = TraceOptions(specs, junit, "green" if junit else "links", require_spec=False)
    matrix = build_matrix(project, options)
    items = _list_touched_items(project, base, matrix, result.findings)
    present_items = [touched for touched in items if not touched.is_removed]
    if has_approvals(project):
        _set_approval_states(set_lifecycle_states(project, matrix), present_items)
    attach_assertions(project, (link.test for item in present_items for link in item.traced.links))
    if junit:
        add_findings(result, _select_gate_findings(project, matrix, present_items, result.findings))
    waivers = [
        touched.traced
        for touched in present_items
        if touched.traced.item.mark and {"added", "markers changed"} & {*touched.changes}
    ]
    return PullRequest(items, waivers, bool(junit), dict(base.changes))


def _list_touched_items(
    project: Project, base: ReferenceRevision, matrix: Matrix, findings: Sequence[Finding]
) -> list[TouchedItem]:
    items: dict[TracedItem, TouchedItem] = {}

    def add_item(traced: TracedItem, label: str) -> TouchedItem:
        touched = items.setdefault(traced, TouchedItem(traced))
        if label and label not in touched.changes and "added" not in touched.changes:
            touched.changes.append(label)
        return touched

    changes = diff_matrices(base.matrix, matrix, is_narrowed=matrix.is_filtered)
    for change in sorted(changes, key=lambda change: change.kind != "added"):
        # The criteria of a new requirement represent it.
        if change.kind != "added" or not change.item.criteria or change.item.links:
            touched = add_item(change.item, _CHANGE_LABELS.get(change.kind, change.kind))
            touched.is_removed |= change.kind == "removed"
            touched.old_text = change.before if change.kind == "reworded" else touched.old_text
    tests = [test for test in matrix.tests if test.links and test.path in base.changes]
    edited_tests = set(select_changed_tests(tests, base.tree, project.tree))
    subjects = {finding.subject for finding in findings}
    gained_ids = {(change.item, change.after) for change in changes}
    all_items = [*spec.items for spec in matrix.specs]
    for traced in all_items:
        for test in (link.test for link in traced.links):
            is_edited = test in edited_tests or test.id in subjects
            if is_edited and (traced, test.id) not in gained_ids:
                add_item(traced, "test edited")
            elif test.outcome == "failed":
                add_item(traced, "")
    indexes = {traced: index for index, traced in enumerate(all_items)}
    return sorted(
        items.values(),
        key=lambda touched: (
            touched.is_removed
            or not touched.traced.gated
            or touched.traced.status in NON_GAP_STATUSES,
            "added" in touched.changes,
            indexes.get(touched.traced, -1),
        ),
    )


def _set_approval_states(states: SpecStates, items: Sequence[TouchedItem]) -> None:
    items_by_traced = {touched.traced: touched for touched in items}
    for spec in states.paths_by_spec:
        approval = states.get_approval(spec)
        assert approval is not None
        item_ids = {item.id for item in approval.items}
        approved_test_ids = {test.id for test in approval.tests}
        drifted = {*(drift.subject, *drift.affected_test_ids) for drift in states.get_drifts(spec)}
        for touched in filter(None, map(items_by_traced.get, spec.items)):
            traced = touched.traced
            test_ids = {link.test.id for link in traced.links}
            if traced.item.id not in item_ids:
                continue
            if traced.is_suspect:
                touched.approval_state = "suspect link"
            elif traced.ref in drifted or test_ids & drifted:
                touched.approval_state = "changed since approval"
            elif test_ids <= approved_test_ids and (test_ids or traced.item.mark):
                touched.approval_state = "approved"
            else:
                touched.approval_state = "text approved"


def _select_gate_findings(
    project: Project, matrix: Matrix, items: Sequence[TouchedItem], reported: Sequence[Finding]
) -> list[Finding]:
    """Return the findings of `check` on `items`, and on what their results rely on."""
    subjects = {*(item.traced.ref, *(link.test.id for link in item.traced.links)) for item in items}
    reported_keys = {(finding.rule, finding.subject) for finding in reported}
    # A test that `review` rejects needs no second error for differing from its approval.
    reported_keys |= {
        ("approved-test-changed", finding.subject)
        for finding in reported
        if finding.severity == "error"
    }
    return [
        finding
        for finding in run_rules(project, matrix)
        if finding.accepted != "baseline"
        and (finding.rule, finding.subject) not in reported_keys
        and (finding.subject in subjects or finding.rule in _REPORT_RULES)
    ]
