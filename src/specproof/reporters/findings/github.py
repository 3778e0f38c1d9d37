"""Annotations for GitHub Actions, then the findings as text for the log."""

from itertools import chain, islice, zip_longest
from pathlib import Path

from specproof.model.findings import Finding
from specproof.reporters.findings import text
from specproof.reporters.findings.view import FindingsView, format_full_message, group_by_rule
from specproof.reporters.source_urls import get_repository_path
from specproof.text.escaping import escape_unprintable

MAX_ANNOTATIONS_PER_LEVEL = 10
"""GitHub drops the rest of a step's annotations."""

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render_github(view: FindingsView) -> bytes:
    groups = group_by_rule(view.merged_findings)
    lines = []
    for severity, level in _LEVELS.items():
        # Interleave rules, so that many findings of one rule do not hide another rule.
        interleaved = zip_longest(*(group for group in groups if group[0].severity == severity))
        for finding in islice(
            filter(None, chain.from_iterable(interleaved)), MAX_ANNOTATIONS_PER_LEVEL
        ):
            lines.append(_format_annotation(level, finding, view.project.root))
    return "".join(lines).encode() + text.render_text(view)


def _format_annotation(level: str, finding: Finding, root: Path) -> str:
    file = get_repository_path(root, finding.path)
    properties = {"file": file, "line": file and finding.line, "title": f"specproof {finding.rule}"}
    encoded_properties = ",".join(
        f"{name}={escape_unprintable(str(value)).translate(_PROPERTY_ESCAPES)}"
        for name, value in properties.items()
        if value
    )
    message = format_full_message(finding).translate(_MESSAGE_ESCAPES)
    return f"::{level} {encoded_properties}::{message}\n"
