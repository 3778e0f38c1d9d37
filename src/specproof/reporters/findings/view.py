"""The input of every findings format."""

import re
from collections import Counter
from collections.abc import Iterator
lazy from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from specproof.model.findings import Finding
from specproof.project.project import Project
from specproof.reporters.terminal import PLAIN_TERMINAL, TerminalCapabilities
from specproof.text.escaping import escape_control_characters
from specproof.text.formatting import format_count, format_location, truncate_text
lazy from specproof.project.decoding import decode_text

_SEVERITY_ORDER = {"error": 0, "warning": 1, "note": 2, None: 3}
_MAX_MESSAGE_CHARACTERS = 2000  # Within the 4,096 UTF-16 units of a GitHub annotation.


class FindingsView(Struct):
    project: Project
    findings: list[Finding]
    summary: list[str]
    strict: bool = False
    verbose: bool = False
    terminal: TerminalCapabilities = PLAIN_TERMINAL
    template_project: Project | None = None
    """The revision whose custom templates apply, if that is not `project`."""
    _lines_by_path: dict[str, list[str]] = {}

    def __post_init__(self) -> None:
        # Errors come first, so that they survive truncation.
        self.findings = sorted(self.findings, key=lambda finding: _SEVERITY_ORDER[finding.severity])

    def is_failure(self, finding: Finding) -> bool:
        return finding.severity == "error" or (self.strict and finding.severity == "warning")

    def get_source_line(self, finding: Finding) -> str:
        path, line = finding.path, finding.line
        if not (path and line and self.project.tree.has_path(path)):
            return ""
        if path not in self._lines_by_path:
            text = decode_text(path, self.project.tree.read_bytes(path), is_strict=False)
            self._lines_by_path[path] = re.split(r"\r\n?|\n", text)
        return "".join(self._lines_by_path[path][line - 1 : line])

    @property
    def failed(self) -> bool:
        return any(map(self.is_failure, self.findings))

    @property
    def non_baseline_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.accepted != "baseline"]

    @property
    def merged_findings(self) -> list[Finding]:
        """The `non_baseline_findings`, with the orphans of one file or one cause as one finding."""
        groups: dict[object, list[Finding]] = {}
        for finding in self.non_baseline_findings:
            is_orphan = finding.rule == "orphan-test" and not finding.accepted
            key = (finding.severity, finding.cause or finding.path) if is_orphan else id(finding)
            groups.setdefault(key, []).append(finding)
        return [_merge_orphans(group, verbose=self.verbose) for group in groups.values()]

    @property
    def conclusion(self) -> str:
        """The last line, which agrees with the exit code."""
        totals = Counter(finding.severity for finding in self.merged_findings)
        parts = [format_count(totals["error"], "error"), format_count(totals["warning"], "warning")]
        if totals["note"]:
            parts.append(format_count(totals["note"], "note"))
        if baseline_count := len(self.findings) - len(self.non_baseline_findings):
            parts.append(f"{baseline_count:,} in the baseline")
        strict_notice = (
            " (--strict makes warnings fail)" if self.failed and not totals["error"] else ""
        )
        return f"{'Failed' if self.failed else 'OK'}: {', '.join(parts)}{strict_notice}"


def _merge_orphans(findings: list[Finding], *, verbose: bool) -> Finding:
    first = findings[0]
    if len(findings) == 1:
        return first
    message = f"{len(findings):,} tests have no criterion"
    detail = "\n".join(
        f"{format_location(finding.path, finding.line)}: {finding.message}" for finding in findings
    )
    if not first.cause:
        return replace(first, message=f"{message} in this file", detail=detail)
    return replace(
        first,
        message=f"{message}, because {first.cause}",
        hint="run `specproof suggest` to find the tests that lack only a tag",
        path=None,
        line=None,
        detail=detail if verbose else "",
    )


def group_by_rule(findings: list[Finding]) -> list[list[Finding]]:
    """Group `findings` by severity and rule, in order of first appearance."""
    groups: dict[tuple[str | None, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.severity, finding.rule), []).append(finding)
    return list(groups.values())


def format_full_message(finding: Finding) -> str:
    """Return the message, hint and evidence of `finding`, for formats with one text field."""
    fix_hint = f"Accepted: {finding.accepted}" if finding.accepted else finding.hint
    related = (
        f"{format_location(location.path, location.line)}: {location.label}"
        for location in finding.related
    )
    parts = (finding.message, fix_hint, *related, finding.detail)
    return truncate_text(
        escape_control_characters("\n".join(filter(None, parts))), _MAX_MESSAGE_CHARACTERS
    )


def iter_fingerprints(findings: list[Finding]) -> Iterator[tuple[Finding, str]]:
    """Yield each finding with a unique fingerprint that is independent of its line number."""
    occurrences: Counter[str] = Counter()
    for finding in findings:
        identity = f"{finding.rule}\0{finding.path}\0{finding.subject or finding.message}"
        occurrences[identity] += 1
        yield (
            finding,
            sha256(f"{identity}\0{occurrences[identity]}".encode(errors="replace")).hexdigest()[
                :32
            ],
        )
