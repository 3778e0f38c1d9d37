"""The records of approvals and accepted findings. Digests depend on the field names.

Format 1 of an approval file is `Approval` itself, and `file_format` defines format 2.
Plain dataclasses, so that pydantic is imported only to validate a file that is not in the cache.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from specproof.model.matrix import Outcome
from specproof.model.sources import RunMode
from specproof.model.specs import SectionKind
from specproof.symbols.model import Role


class Record:
    __slots__ = ()
    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "use_attribute_docstrings": True,
    }


@dataclass(slots=True, kw_only=True)
class Event(Record):
    """One run of `specproof approve`."""

    action: Literal["approved", "approved-spec", "closed"]
    date: str
    approver: str = ""
    """git's user name."""
    reason: str = ""
    accepts: list[str] = field(default_factory=list)
    """The items, tests and definitions that the reason was given for."""
    rename: str = ""
    """Set if `specproof rename` wrote it, as a copy of the previous event: `OLD to NEW`."""
    content: str
    """A digest of the approved content at that time."""


@dataclass(slots=True)
class ApprovedItem(Record):
    """A requirement or criterion."""

    id: str
    text: str
    marks: str = ""
    """Its cited requirements and its markers, such as `(REQ-1) [existing]`."""


@dataclass(slots=True)
class ApprovedTest(Record):
    """A test that was linked to an item."""

    id: str
    path: str
    covers: list[str]
    mode: RunMode
    source: list[str]
    """Its source lines. They are compared by tokens, using the installed grammar."""
    uses: list[str]
    """Ids of definitions."""


@dataclass(slots=True)
class ApprovedDefinition(Record):
    """Test code or test data that an approved test depends on."""

    id: str
    path: str
    name: str
    role: Role | Literal["data"]
    source: list[str]


@dataclass(slots=True)
class Basis(Record):
    """The inputs of the tests and definitions. It only lets `check` skip parsing."""

    digest: str = ""
    of: list[str] = field(default_factory=list)
    """The files that were read, and the queries whose result a new file could change."""


@dataclass(slots=True)
class Approval(Record):
    """A spec and its tests, as a reviewer approved them."""

    format: Literal[1, 2]
    spec: str
    """The spec's path."""
    key: str
    state: Literal["open", "closed"]
    """A closed approval protects no file."""
    history: list[Event]
    items: list[ApprovedItem]
    tests: list[ApprovedTest]
    definitions: list[ApprovedDefinition]
    basis: Basis = field(default_factory=Basis)
    sections: dict[SectionKind, list[str]] = field(default_factory=dict)
    """The lines of each guarded section, without its items. Format 1 guards no section."""
    is_draft: bool = False
    suspect_texts: dict[str, str] = field(default_factory=dict)
    """By item id, the earlier text that its tests were approved against."""
    shipped_ids: list[str] = field(default_factory=list)
    """The items that have not changed since the approval was last closed."""
    results: dict[str, Outcome] = field(default_factory=dict)
    """By test id, its result when it was approved."""

    @property
    def guards_tests(self) -> bool:
        """Whether the tests were approved, and the approval has not been closed since."""
        actions = (event.action for event in reversed(self.history))
        return next((action for action in actions if action != "approved-spec"), "") == "approved"


@dataclass(slots=True)
class Acceptance(Record):
    """The findings of `specproof review` that a reviewer accepted."""

    format: Literal[1]
    id: str
    """A digest of the finding and of the change that caused it."""
    rule: str
    message: str
    path: str | None
    change: list[str]
    reason: str
    date: str
    base: str
    """The merge base at the time. The record applies only to the change that adds it."""
    finding_ids: list[str] = field(default_factory=list)
    """Every finding that it accepts. Version 0.1.0 omitted it, and accepted the finding `id`."""
