"""The output of `status`. These types generate `schemas/status.schema.json`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import msgspec

from specproof.model.lifecycle import SpecStatus
from specproof.model.matrix import LifecycleState
from specproof.reporters.findings.json import Documented
from specproof.text.escaping import encode_json, escape_single_line
from specproof.text.formatting import format_count

_MAX_LISTED_SPECS = 5
_INACTIVE_STATES: tuple[LifecycleState, ...] = ("unapproved", "closed")


@dataclass(slots=True)
class StatusEntry(Documented):
    """One spec."""

    key: str
    path: str
    state: LifecycleState
    next: str
    """The next command to run, with its arguments. Empty if the spec needs nothing."""
    note: str
    """Why that command is next."""
    approver: str
    """git's user name at the latest approval."""
    date: str
    """The ISO date of the latest approval."""


@dataclass(slots=True)
class StatusReport(Documented):
    """What `specproof status --format json` prints."""

    format: Literal[1]
    specs: list[StatusEntry]


def render_status_json(statuses: list[SpecStatus]) -> bytes:
    entries = [StatusEntry(**msgspec.structs.asdict(status)) for status in statuses]
    return encode_json(StatusReport(1, entries))


def format_statuses(statuses: list[SpecStatus], *, lists_all: bool) -> list[str]:
    """Return the lines for `statuses`. Unless `lists_all`, many inactive specs become a count."""
    if not statuses:
        return ["No spec was found.", "  Next: specproof new my-feature"]
    hidden_counts = {}
    for state in () if lists_all else _INACTIVE_STATES:
        inactive = [status for status in statuses if status.state == state and _is_inactive(status)]
        if len(inactive) > _MAX_LISTED_SPECS:
            hidden_counts[state] = len(inactive)
    lines = [
        *_format_status(status)
        for status in sorted(statuses, key=_is_inactive)
        if not (status.state in hidden_counts and _is_inactive(status))
    ]
    lines += [
        f"{format_count(count, f'{state} spec')} (--verbose lists them)"
        for state, count in hidden_counts.items()
    ]
    return list(map(escape_single_line, lines))


def _is_inactive(status: SpecStatus) -> bool:
    return status.state == "unapproved" or not status.next


def _format_status(status: SpecStatus) -> Iterator[str]:
    approval = ", ".join(filter(None, (status.approver, status.date)))
    yield f"{status.key}: {status.state}  {status.path}" + f"  ({approval})" * bool(approval)
    if status.note:
        yield f"  {status.note}"
    if status.next:
        yield f"  Next: {status.next}"
