"""Findings as JSON. These types generate `schemas/findings.schema.json`."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from specproof.model.findings import Finding, Severity
from specproof.reporters.findings.view import FindingsView
from specproof.text.escaping import encode_json


class Documented:
    """Base class that makes pydantic copy field docstrings into the schema."""

    __slots__ = ()
    __pydantic_config__: ClassVar[dict[str, bool]] = {"use_attribute_docstrings": True}


@dataclass(slots=True)
class RelatedPlace(Documented):
    """A second location that explains a finding."""

    path: str
    line: int | None
    label: str


@dataclass(slots=True)
class FindingEntry(Documented):
    """A finding of one rule."""

    rule: str
    severity: Severity
    message: str
    path: str | None
    """Relative to the project root, with forward slashes."""
    line: int | None
    """Starts at 1."""
    hint: str
    """How to fix it."""
    subject: str
    """The item's ref or the test's id, where the finding has one."""
    detail: str
    """Evidence, on several lines."""
    related: list[RelatedPlace]
    accepted: str
    """Why it fails no gate: `baseline`, or a recorded reason. Empty if it is not accepted."""


@dataclass(slots=True)
class Findings(Documented):
    """What `lint`, `check` and `review` print with `--format json`."""

    format: Literal[1]
    ok: bool
    """False when the findings fail the command."""
    summary: list[str]
    findings: list[FindingEntry]
    """Errors first."""


def make_finding_entry(finding: Finding) -> FindingEntry:
    return FindingEntry(
        finding.rule,
        finding.severity or "note",
        finding.message,
        finding.path,
        finding.line,
        finding.hint,
        finding.subject,
        finding.detail,
        [RelatedPlace(other.path, other.line, other.label) for other in finding.related],
        finding.accepted,
    )


def render_json(view: FindingsView) -> bytes:
    entries = [make_finding_entry(finding) for finding in view.findings]
    return encode_json(Findings(1, not view.failed, view.summary, entries))
