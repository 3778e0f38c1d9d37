"""The parse result of one Markdown file.

Custom templates read `Item` and `Spec`, so the attribute names of those classes are public.
"""

from typing import Literal
lazy from datetime import date

from msgspec import Struct

ItemKind = Literal["requirement", "criterion", "outcome", "story", "group"]
SectionKind = Literal[
    "context", "goal", "requirements", "out-of-scope", "design", "criteria", "plan"
]
DocumentRank = Literal["spec", "plausible", "fallback", "related"]
"""What makes a document with items a spec.

A `plausible` one must not be a copy, a `related` one must define an id of its own, and a `fallback`
one is `related` beside a `spec.md` or similar file and otherwise `plausible`.
"""


class Exemption(Struct, array_like=True, frozen=True, gc=False):
    """`[waived: reason, until DATE]` or `[manual: how]`."""

    kind: Literal["waived", "manual"]
    reason: str
    until: str = ""
    """The source text of the expiry date. It may be invalid."""

    @property
    def source_text(self) -> str:
        """The text between the brackets."""
        return f"{self.kind}: {self.reason}{f', until {self.until}' if self.until else ''}"

    def find_error(self, today: str) -> Literal["no-reason", "bad-date", "expired"] | None:
        """Return why the exemption is invalid on the ISO date `today`, or None if it is valid."""
        if not self.reason:
            return "no-reason"
        try:
            expired = self.until and date.fromisoformat(self.until).isoformat() < today
        except ValueError:
            return "bad-date"
        return "expired" if expired else None


class Item(Struct, array_like=True, gc=False, omit_defaults=True):
    kind: ItemKind
    id: str
    """The id for display and for generated tags: `AC-1`, `US1/AC2`, `1.2`, `dsn~name~1`, a slug."""
    key: str
    """`normalize_id(id)`."""
    line: int
    text: str
    """The whole item on one line, without its id, citations and exemption markers."""
    end_line: int = 0
    requirements: tuple[str, ...] = ()
    """Raw ids of the requirements that a criterion cites or is nested under."""
    aliases: tuple[str, ...] = ()
    """Other keys that tags use for it: `US-1-AS-2`, or `AC-2` within a story."""
    story: str = ""
    """The story that qualifies its id, where numbers restart: `1`, `A`, `4.1`."""
    title: str = ""
    """If set, a test with exactly this title links to the item (an OpenSpec scenario)."""
    implied: bool = False
    """The id is derived from the item's position and does not appear in the source."""
    mark: Exemption | None = None
    existing: bool = False
    removed: bool = False
    """The spec removes, strikes out or defers it."""
    needs_test: bool = True
    """False where the dialect itself says that the item needs no coverage."""

    def format_markers(self) -> str:
        """Return the item's citations and marks as text, in the form that approvals store."""
        markers = [f"({', '.join(self.requirements)})"] * bool(self.requirements)
        if exemption := self.mark:
            expiry = f", until {exemption.until}" if exemption.until else ""
            markers.append(f"[{exemption.kind}: {exemption.reason}{expiry}]")
        markers += ["[existing]"] * self.existing + ["[removed]"] * self.removed
        return " ".join(markers)


class Section(Struct, array_like=True, gc=False):
    kind: SectionKind
    line: int
    end_line: int
    empty: bool = False
    paths: tuple[str, ...] = ()
    """Paths and globs that the section mentions. Set only for Out of scope and Plan."""


class Observation(Struct, array_like=True, gc=False):
    """Something that the parser detected in the text, which a lint rule may report."""

    kind: str
    line: int
    text: str = ""


class Spec(Struct, array_like=True, gc=False):
    path: str
    dialect: str
    title: str
    requirements: list[Item]
    criteria: list[Item]
    extras: list[Item] = []
    """Citable and never gated: success criteria, user stories, and ids that only group items."""
    state: Literal["live", "draft", "archived"] = "live"
    sections: list[Section] = []
    remarks: list[Observation] = []
    suppressions: list[tuple[int, int, str, str]] = []
    """First line, last line, rule and reason of each inline suppression."""
    words: int = 0
    key: str = ""
    """The short name that is unique in the project. `specs.keys.assign_keys` sets it."""

    @property
    def items(self) -> list[Item]:
        return self.requirements + self.criteria + self.extras


class MarkdownFile(Struct, array_like=True, gc=False):
    """A Markdown file: a spec, a related document, or neither."""

    spec: Spec | None
    referenced_files: tuple[str, ...] = ()
    """Source file paths that its text mentions, unresolved, with forward slashes."""
    is_excluded: bool = False
    """It has criteria that no spec defines, but is not read as a spec."""
    rank: DocumentRank = "spec"
