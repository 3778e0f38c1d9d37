"""`status`: each spec's lifecycle state, and the command that advances it."""

import shlex
from collections.abc import Sequence
from functools import cached_property

from specproof.approvals.spec_drift import Drift
from specproof.model.lifecycle import SpecStatus
from specproof.model.matrix import TracedSpec
from specproof.project.default_base import find_default_base
from specproof.project.git import GitError, list_changes
from specproof.project.project import Project
from specproof.services.gaps import find_untested_items
from specproof.services.spec_states import SpecStates, set_lifecycle_states
from specproof.services.trace import TraceOptions, build_matrix
from specproof.text.formatting import format_count

type _Step = tuple[list[str], str]
"""The arguments of the next command, and why it is next."""


def list_spec_statuses(project: Project, specs: Sequence[str] = ()) -> list[SpecStatus]:
    """Return the state and next command of each of `specs`; by default, of every current spec."""
    matrix = build_matrix(project, TraceOptions(specs, stage="links", require_spec=bool(specs)))
    states = set_lifecycle_states(project, matrix)
    builder = _StatusBuilder(project, states)
    statuses = [
        builder.make_status(traced)
        for traced in matrix.specs
        if specs or traced.spec.state != "archived" or traced.lifecycle_state == "changed"
    ]
    for path, drifts in states.drifts_by_path.items():
        if drifts and not states.verifier.specs[path]:
            approval = states.verifier.approvals[path]
            command = format_command("approve", approval.spec, "--close", "--reason", "Withdrawn")
            note = "The approved spec is missing. Restore it, or close its approval."
            statuses.append(
                SpecStatus(
                    key=approval.key, path=approval.spec, state="changed", next=command, note=note
                )
            )
    return statuses


def format_command(*arguments: str) -> str:
    return shlex.join(["specproof", *arguments])


class _StatusBuilder:
    def __init__(self, project: Project, states: SpecStates) -> None:
        self._project, self._states = project, states

    def make_status(self, traced: TracedSpec) -> SpecStatus:
        arguments, note = self._get_next_step(traced)
        approval = self._states.get_approval(traced)
        return SpecStatus(
            key=traced.spec.key,
            path=traced.spec.path,
            state=traced.lifecycle_state,
            next=format_command(*arguments) if arguments else "",
            note=note,
            approver=approval.history[-1].approver if approval else "",
            date=approval.history[-1].date if approval else "",
        )

    def _get_next_step(self, traced: TracedSpec) -> _Step:
        key = traced.spec.key
        match traced.lifecycle_state:
            case "unapproved" if traced.spec.state == "archived":
                return [], "The spec is archived."
            case "unapproved" if traced.spec.state == "draft" or find_untested_items(traced):
                return ["approve", key, "--spec-only"], "A reviewer approves the spec's text."
            case "unapproved":
                return ["approve", key], "A reviewer approves the spec and its tests."
            case "spec-approved":
                return self._get_test_step(traced)
            case "tests-approved":
                return ["run", key], "Implement the spec until this passes."
            case "passing":
                return self._get_merge_step(key)
            case "changed":
                return _get_reapproval_step(key, self._states.get_drifts(traced))
            case "closed":
                if drifts := self._list_text_changes(traced):
                    return _get_reapproval_step(key, drifts)
                return [], ""

    def _get_test_step(self, traced: TracedSpec) -> _Step:
        key, states = traced.spec.key, self._states
        brief = ["brief", key, "--for", "tests"]
        if traced.spec.state == "draft":
            return (
                brief,
                "Remove `specproof: draft` from the spec when its tests are to be written.",
            )
        if untested := find_untested_items(traced):
            return brief, f"Write tests for {format_count(len(untested), untested[0].item.kind)}."
        approval, path = states.get_approval(traced), states.paths_by_spec[traced]
        assert approval
        changes = states.verifier.find_changes([path])[path]
        # The reason for amending the spec is usually the reason for changing its tests.
        reason = approval.history[-1].reason or "Update the tests"
        approve = ["approve", key, *(("--reason", reason) if changes else ())]
        changed_ids = {*drift.affected_item_ids for drift in changes}
        if suspect_ids := [
            item.item.id
            for item in traced.items
            if item.is_suspect and item.item.id not in changed_ids
        ]:
            return brief, (
                f"Update the tests of {', '.join(suspect_ids)} to the new text. "
                f"If they need no change, a reviewer runs `{format_command(*approve)}`."
            )
        if states.has_run_passed(traced, "red") or states.has_run_passed(traced, "green"):
            return approve, "A reviewer approves the tests."
        return ["run", key, "--stage", "red"], (
            "Show that the tests fail without the change. "
            f"If it is implemented already, add `--base {shlex.quote(self._base_ref)}`."
        )

    def _get_merge_step(self, key: str) -> _Step:
        close = ["approve", key, "--close"]
        if self._is_merged:
            return close, "A reviewer closes the approval, which releases its files."
        note = f"After the merge, a reviewer runs `{format_command(*close)}`."
        return ["review", key, "--base", self._base_ref], note

    def _list_text_changes(self, traced: TracedSpec) -> list[Drift]:
        approval = self._states.get_approval(traced)
        # A closed approval at format 1 has no content to compare with.
        if approval is None or approval.format == 1:
            return []
        return self._states.verifier.find_text_changes(approval, traced.spec)

    @cached_property
    def _base_ref(self) -> str:
        return find_default_base(self._project.root)

    @cached_property
    def _is_merged(self) -> bool:
        """Whether the work tree has no change left to review."""
        try:
            return not list_changes(self._project.root, self._base_ref)
        except GitError:
            return True


def _get_reapproval_step(key: str, drifts: list[Drift]) -> _Step:
    if all(drift.kind == "new-item" for drift in drifts):
        note = f"A reviewer approves {format_count(len(drifts), 'added item')}."
        return ["approve", key, "--spec-only"], note
    is_text_only = all(drift.kind in ("item", "new-item", "section", "suspect") for drift in drifts)
    first = next(drift for drift in drifts if drift.kind != "new-item")
    others = f" (and {len(drifts) - 1:,} more)" if len(drifts) > 1 else ""
    return ["approve", key, *["--spec-only"] * is_text_only], (
        f"{first.message}{others}. Undo that, or a reviewer adds --reason to this command; "
        "without one it only shows the changes."
    )
