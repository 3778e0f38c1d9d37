"""Derives each spec's lifecycle state from its approval and the last `run`."""

from functools import cached_property

from specproof.approvals.lifecycle import find_shipped_ids, list_item_texts
from specproof.approvals.schema import Approval
from specproof.approvals.spec_drift import Drift
from specproof.approvals.store import load_approvals
from specproof.approvals.verifier import ApprovalVerifier
from specproof.ids.normalize import normalize_id
from specproof.languages import registry
from specproof.model.matrix import LifecycleState, Matrix, TracedItem, TracedSpec
from specproof.project.project import Project
lazy from specproof.project.run_manifest import LastRun, read_last_run

SUSPECT_KINDS = ("suspect", "red-suspect")


class SpecStates:
    """The approvals of the specs in `matrix`. Unless it is narrowed, those of lost specs too."""

    def __init__(self, project: Project, matrix: Matrix) -> None:
        self._project = project
        self.verifier = ApprovalVerifier(
            project.tree, matrix, load_approvals(project.tree), languages=registry
        )
        selected_specs = set(matrix.specs)
        self._specs_by_path = {
            path: spec
            for path, spec in self.verifier.specs.items()
            if spec in selected_specs or not matrix.is_filtered
        }
        self.paths_by_spec = {spec: path for path, spec in self._specs_by_path.items() if spec}
        """The path of each spec's approval."""

    @cached_property
    def drifts_by_path(self) -> dict[str, list[Drift]]:
        return self.verifier.find_drifts(self._specs_by_path)

    @cached_property
    def last_run(self) -> LastRun | None:
        return read_last_run(self._project.tree)

    def get_approval(self, spec: TracedSpec) -> Approval | None:
        return self.verifier.approvals.get(self.paths_by_spec.get(spec, ""))

    def get_drifts(self, spec: TracedSpec) -> list[Drift]:
        return self.drifts_by_path.get(self.paths_by_spec.get(spec, ""), [])

    def get_state(self, spec: TracedSpec) -> LifecycleState:
        approval, drifts = self.get_approval(spec), self.get_drifts(spec)
        if approval is None:
            return "unapproved"
        if approval.state == "closed":
            return "changed" if drifts else "closed"
        if any(drift.kind not in SUSPECT_KINDS for drift in drifts):
            return "changed"
        if drifts or not _has_approved_tests(approval, spec):
            return "spec-approved"
        return "passing" if self.has_run_passed(spec, "green") else "tests-approved"

    def has_run_passed(self, spec: TracedSpec, stage: str) -> bool:
        return self.last_run is not None and self.last_run.has_passed(spec.spec.key, stage)


def set_lifecycle_states(project: Project, matrix: Matrix) -> SpecStates:
    """Set `lifecycle_state` on the specs of `matrix`, and `is_suspect` on their items."""
    states = SpecStates(project, matrix)
    for spec in states.paths_by_spec:
        spec.lifecycle_state = states.get_state(spec)
        refs = {drift.subject for drift in states.get_drifts(spec) if drift.kind in SUSPECT_KINDS}
        for item in spec.items if refs else ():
            item.is_suspect = item.ref in refs
    return states


def mark_shipped_items(project: Project, matrix: Matrix) -> None:
    """Set `is_shipped` on the items of `matrix` that are unchanged since a closed approval."""
    states = SpecStates(project, matrix)
    for spec, path in states.paths_by_spec.items():
        shipped_ids = set(find_shipped_ids(states.verifier.approvals[path], list_item_texts(spec)))
        for traced in spec.items:
            traced.is_shipped = traced.item.id in shipped_ids


def _has_approved_tests(approval: Approval, spec: TracedSpec) -> bool:
    """Return whether `approval` guards a test for each item of `spec` that needs one."""
    covered_keys = set(map(normalize_id, {*test.covers for test in approval.tests}))

    def is_covered(traced: TracedItem) -> bool:
        return bool(traced.item.key in covered_keys or traced.item.mark or traced.criteria)

    items = (*(traced, *traced.criteria) for traced in spec.items if traced.gated)
    return approval.guards_tests and (
        approval.history[-1].action == "approved"
        or (spec.spec.state == "live" and all(map(is_covered, items)))
    )
