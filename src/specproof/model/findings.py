"""The diagnostics that rules return and reporters render."""

from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning", "note"]


class RelatedLocation(Struct, frozen=True, gc=False):
    """A second location that explains a finding, such as the first of two definitions."""

    path: str
    line: int | None
    label: str


class Finding(Struct, gc=False):
    """One diagnostic. Custom templates read these attributes, so their names are public."""

    message: str
    """The problem, in one line."""
    path: str | None = None
    line: int | None = None
    hint: str = ""
    """How to fix it."""
    subject: str = ""
    """An item's ref or a test's id. With the rule, it identifies the finding across edits."""
    detail: str = ""
    """Several lines of evidence: a failure message, or before and after."""
    related: tuple[RelatedLocation, ...] = ()
    severity: Severity | None = None
    """A rule sets it only to override its default. It is never None after the rule has run."""
    rule: str = ""
    accepted: str = ""
    """Why it is downgraded to a note: a baseline, a suppression or a reviewer's reason."""
    cause: str = ""
    """A phrase. `review` presents the findings of a rule that have the same one as one finding."""
    source_change: str = ""
    """Replaces `detail` in the finding's id, so that `detail` can be reworded."""
    value_digest: str = ""
    """Binds the id to values that the source text does not show, such as that of a constant."""
