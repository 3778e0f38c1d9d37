"""The completion hook: an agent continues while approved content differs or no run passes."""

import contextlib
import hashlib
import os
from pathlib import Path

import msgspec

from specproof.agents.hook.installer import AGENTS
from specproof.agents.hook.tool_calls import CompletionEvent
from specproof.approvals.protected_paths import APPROVALS_DIRECTORY
from specproof.approvals.schema import Approval
from specproof.model.errors import InputError
from specproof.project.atomic_write import write_atomically
from specproof.project.git import GitError, list_changes, list_git_fields, run_git
from specproof.project.paths import find_root, find_state_dir
from specproof.project.settings import Settings
from specproof.text.formatting import format_location
lazy from specproof.approvals.store import load_approvals
lazy from specproof.project.file_digests import is_test_input
lazy from specproof.project.project import Project
lazy from specproof.rules.approvals import report_drifts
lazy from specproof.services.load import open_project
lazy from specproof.services.spec_states import SUSPECT_KINDS, SpecStates
lazy from specproof.services.status import format_command
lazy from specproof.services.trace import TraceOptions, build_matrix

_MAX_LISTED_CHANGES = 5


class _BlockCount(msgspec.Struct):
    session_id: str = ""
    count: int = 0
    released_digest: str = ""
    """Identifies the files with which the agent was last allowed to stop at the limit."""


def get_block_reason(event: CompletionEvent) -> str:
    """Return why the agent must continue after `event`, or empty if it may stop."""
    if event.is_aborted:
        return ""
    start = Path(event.working_directory if os.path.isdir(event.working_directory) else ".")
    start = start.resolve()
    root = find_root(start)
    reasons, round_limits = [], []
    for project_root in _find_approved_roots(root):
        options = [] if project_root == root else ["-C", os.path.relpath(project_root, start)]
        max_rounds = Settings.max_rounds
        try:
            project = open_project(project_root)
            max_rounds = project.settings.max_rounds
            reason = _describe_remaining_work(project, options)
        except InputError as error:
            # Exit code 2 would block too, but with no round limit.
            reason = f"The approvals cannot be checked: {error}"
        if reason:
            reasons.append(reason)
            round_limits.append(max_rounds)
    state_path = find_state_dir(root) / "completion.json"
    if not reasons:
        state_path.unlink(missing_ok=True)
        return ""
    is_blocked = _count_block(root, state_path, event.session_id, min(round_limits))
    return "\n".join(reasons) if is_blocked else ""


def _find_approved_roots(root: Path) -> list[Path]:
    """Return `root` and the projects below it, if they have approvals."""
    roots = {root}
    with contextlib.suppress(GitError):
        pattern = f"*/{APPROVALS_DIRECTORY}/*.json"
        paths = list_git_fields(root, "ls-files", "-co", "--exclude-standard", "--", pattern)
        roots.update(find_root((root / path).parent) for path in paths)
    return sorted(path for path in roots if (path / APPROVALS_DIRECTORY).is_dir())


def _describe_remaining_work(project: Project, options: list[str]) -> str:
    """Return what `project` still needs, or empty. `options` select it on the command line."""
    if all(approval.state == "closed" for approval in load_approvals(project.tree).values()):
        return ""
    states = SpecStates(
        project, build_matrix(project, TraceOptions(stage="links", require_spec=False))
    )
    drifts = (*path_drifts for path_drifts in states.drifts_by_path.values())
    # Only a reviewer can clear a suspect link.
    findings = report_drifts(
        [drift for drift in drifts if drift.kind not in SUSPECT_KINDS], project.settings
    )
    if errors := [finding for finding in findings if finding.severity == "error"]:
        return "\n".join([
            f"Approved content has changed (`{format_command(*options, 'check')}` has details):",
            *(
                f"- {format_location(finding.path, finding.line)}: {finding.message}"
                for finding in errors[:_MAX_LISTED_CHANGES]
            ),
            "Undo the changes that you made. If one is needed, or is not yours, tell the user.",
        ])  # fmt: skip
    paths_by_spec = {
        spec: path
        for spec, path in states.paths_by_spec.items()
        if states.get_state(spec) in ("tests-approved", "passing")
    }
    if not any(
        _has_changed_files(project, path, states.verifier.approvals[path])
        for spec, path in paths_by_spec.items()
        if not states.has_run_passed(spec, "green")
    ):
        return ""
    # A run replaces the previous one, so it must name the passing specs too.
    keys = [traced.spec.key for traced in paths_by_spec]
    is_every_spec = len(keys) > 1 and len(keys) == len(states.verifier.matrix.specs)
    command = format_command(*options, "run", *(() if is_every_spec else keys))
    return (
        f"Files changed since the tests were approved, and no current run passes. Run `{command}` "
        "and fix the production code until it passes. If you cannot, tell the user why."
    )


def _has_changed_files(project: Project, approval_path: str, approval: Approval) -> bool:
    """Return whether a test input that `approval` does not guard changed since its commit."""
    root = project.root
    try:
        commit = run_git(root, "rev-list", "-1", "HEAD", "--", f":(literal){approval_path}")
        changes = list_changes(root, commit or "HEAD")
        if approval_path in changes:
            changes = list_changes(root, "HEAD")
    except GitError:
        return True
    ignored_paths = {
        *(test.path for test in approval.tests),
        *(definition.path for definition in approval.definitions),
        *(agent.settings_path for agent in AGENTS.values()),
    }
    return any(is_test_input(path) and path not in ignored_paths for path in changes)


def _count_block(root: Path, state_path: Path, session_id: str, max_rounds: int) -> bool:
    """Count one more block in `state_path`, and return whether it is within `max_rounds`.

    Past the limit, the agent is not blocked again until a file changes.
    """
    state = _BlockCount()
    with contextlib.suppress(OSError, msgspec.DecodeError):
        state = msgspec.json.decode(state_path.read_bytes(), type=_BlockCount)
    if state.session_id != session_id:
        state = _BlockCount(session_id)
    if state.released_digest and state.released_digest == _hash_changes(root):
        return False
    is_blocked = state.count < max_rounds
    state.count = state.count + 1 if is_blocked else 0
    state.released_digest = "" if is_blocked else _hash_changes(root)
    write_atomically(state_path, msgspec.json.encode(state))
    return is_blocked


def _hash_changes(root: Path) -> str:
    """Return a digest of HEAD and the time of each uncommitted change, or "" outside git."""
    try:
        paths = [root / path for path in list_changes(root, "HEAD")]
        commit = run_git(root, "rev-parse", "HEAD")
    except GitError:
        return ""
    times = [(path, os.path.lexists(path) and path.lstat().st_mtime_ns) for path in paths]
    return hashlib.sha256(ascii([commit, times]).encode()).hexdigest()
