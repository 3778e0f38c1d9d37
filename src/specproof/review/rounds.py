"""Counts the rounds of `review --loop` for each branch, outside the working tree."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.rounds import RoundFinding, RoundReport
from specproof.project.atomic_write import write_atomically
from specproof.project.git import run_git
from specproof.project.project import Project
from specproof.text.formatting import format_location

_RESET_COMMAND = "`specproof approve --reset-loop`"


class _SeenFinding(msgspec.Struct):
    text: str
    reason: str = ""
    round_count: int = 0


class _LoopState(msgspec.Struct):
    """A stored format. Do not rename its fields."""

    format: int = 1
    rounds: int = 0
    seen: dict[str, _SeenFinding] = {}


def record_round(
    project: Project,
    failing_by_id: Mapping[str, Finding],
    findings: list[Finding],
    reasons_by_id: Mapping[str, str],
    max_rounds: int,
) -> RoundReport:
    """Record one round, and add the `--explain` hint to each finding in `failing_by_id`.

    A run that has no failing finding, or that only supplies `reasons_by_id`, is not counted.
    """
    branch, state_path = _locate_state(project)
    state = _load_state(state_path)
    if unknown_ids := reasons_by_id.keys() - failing_by_id.keys():
        raise InputError(f"--explain: no failing finding has the id {min(unknown_ids)}")
    for finding_id, finding in failing_by_id.items():
        _record_finding(state, finding_id, finding, reasons_by_id.get(finding_id))
    failing_keys = set(map(_get_finding_key, failing_by_id.values()))
    if failing_keys and not reasons_by_id and state.rounds < max_rounds:
        state.rounds += 1
        for key in failing_keys:
            state.seen[key].round_count += 1
    if failing_keys:
        write_atomically(state_path, msgspec.json.encode(state))
    return RoundReport(
        branch=branch,
        round_count=state.rounds,
        max_rounds=max_rounds,
        failing_count=len(failing_by_id),
        findings=list(_iter_history(state, failing_keys, findings)),
    )


def read_rounds(project: Project, max_rounds: int) -> RoundReport:
    """Return the rounds of the current branch, as if no finding remained."""
    return record_round(project, {}, [], {}, max_rounds)


def reset_rounds(project: Project) -> str:
    """Delete the loop state of the current branch, and return the name of the branch."""
    branch, state_path = _locate_state(project)
    state_path.unlink(missing_ok=True)
    return branch


def _record_finding(
    state: _LoopState, finding_id: str, finding: Finding, reason: str | None
) -> None:
    seen = state.seen.setdefault(_get_finding_key(finding), _SeenFinding(""))
    seen.text = f"{format_location(finding.path, finding.line)}: [{finding.rule}] {finding.message}"
    if reason is not None:
        # A command-line argument can contain surrogates, which JSON cannot encode.
        seen.reason = " ".join(reason.encode(errors="replace").decode().split())
    if seen.reason:
        finding.hint += f"\nReason given: {seen.reason}"
    else:
        finding.hint += (
            f"\nTo keep it, give a reason: run this again with --explain {finding_id} '…'"
        )


def _iter_history(
    state: _LoopState, failing_keys: set[str], findings: list[Finding]
) -> Iterator[RoundFinding]:
    """Yield each finding seen in any round, unless another rule reports its subject now."""
    acceptance_reasons = {
        _get_finding_key(finding): finding.accepted for finding in findings if finding.accepted
    }
    failing_subjects = {key.partition(" ")[2] for key in failing_keys}
    for key, seen in state.seen.items():
        if key in failing_keys:
            yield RoundFinding(seen.text, "remaining", seen.reason, seen.round_count)
        elif key in acceptance_reasons:
            yield RoundFinding(seen.text, "accepted", acceptance_reasons[key], seen.round_count)
        elif key.partition(" ")[2] not in failing_subjects:
            yield RoundFinding(seen.text, "fixed", seen.reason, seen.round_count)


def _get_finding_key(finding: Finding) -> str:
    """Return a key that, unlike the finding's id, stays the same when the code is edited again."""
    return f"{finding.rule} {finding.subject or finding.path}"


def _locate_state(project: Project) -> tuple[str, Path]:
    """Return the name of the current branch and the path of its state file."""
    branch = run_git(project.root, "branch", "--show-current") or "a detached HEAD"
    digest = hashlib.sha256(branch.encode(errors="surrogateescape")).hexdigest()[:16]
    return branch, project.state_dir / f"loop-{digest}.json"


def _load_state(path: Path) -> _LoopState:
    if not path.exists():
        return _LoopState()
    try:
        return msgspec.json.decode(path.read_bytes(), type=_LoopState)
    except msgspec.DecodeError as error:
        message = f"{path} is corrupt: {error}. A reviewer resets it with {_RESET_COMMAND}"
        raise InputError(message) from error
