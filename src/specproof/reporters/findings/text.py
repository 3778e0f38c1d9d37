"""Findings in compiler style, limited to about one screen."""

from collections import Counter
from collections.abc import Iterator

from specproof.model.findings import Finding
from specproof.reporters.findings.view import FindingsView, group_by_rule
from specproof.reporters.terminal import clip_text
from specproof.text.escaping import escape_control_characters, escape_single_line
from specproof.text.formatting import format_count, format_location, truncate_text

MAX_UNGROUPED_FINDINGS = 12
MAX_SCREEN_LINES = 50
MAX_DETAIL_LINES = 10
MAX_LINE_CELLS = 200
SEVERITY_COLORS = {"error": "red", "warning": "yellow", "note": "cyan", None: "cyan"}

# A rule starts with one line, and takes each of these steps that still fits on the screen:
# (severity, findings shown in full, findings shown in total).
_EXPANSION_STEPS = (
    ("error", 1, 1), ("note", 1, 1), ("warning", 1, 1),
    ("error", 1, 3), ("note", 1, 5), ("error", 1, 6), ("warning", 1, 3),
    ("error", 2, 8), ("note", 2, 12), ("error", 2, 14), ("warning", 2, 6),
    ("error", 3, 20), ("error", 3, 30), ("warning", 2, 10),
)  # fmt: skip


def render_text(view: FindingsView) -> bytes:
    findings = view.merged_findings
    printer = _Printer(view)
    # Unaccepted notes are always shown in full, such as why a test fails at `red`.
    notes = [finding for finding in findings if finding.severity == "note" and not finding.accepted]
    others = [finding for finding in findings if finding.severity != "note" or finding.accepted]
    if view.verbose or len(others) <= MAX_UNGROUPED_FINDINGS:
        lines = [line for finding in findings for line in printer.format_finding(finding)]
    else:
        lines = [line for finding in notes for line in printer.format_finding(finding)]
        lines += printer.format_groups(group_by_rule(others))
    lines += map(escape_control_characters, view.summary)
    color = "red" if view.failed else "green"
    lines.append(view.terminal.apply_style(view.conclusion, "bold", color))
    return "\n".join([*lines, ""]).encode()


class _Printer:
    def __init__(self, view: FindingsView) -> None:
        self.get_source_line = view.get_source_line
        self.apply_style = view.terminal.apply_style
        self.verbose = view.verbose
        self.available_lines = MAX_SCREEN_LINES - len(view.summary) - 2

    def format_groups(self, groups: list[list[Finding]]) -> list[str]:
        sizes = [(0, 1)] * len(groups)
        heights = [self.count_lines(group, 0, 1) for group in groups]
        for severity, full_count, shown_count in _EXPANSION_STEPS:
            for index, group in enumerate(groups):
                if group[0].severity == severity:
                    count_lines = self.count_lines(group, full_count, shown_count)
                    if sum(heights) - heights[index] + count_lines <= self.available_lines:
                        sizes[index], heights[index] = (full_count, shown_count), count_lines
        lines = []
        for group, (full_count, shown_count) in zip(groups, sizes, strict=True):
            lines += [
                line for finding in group[:full_count] for line in self.format_finding(finding)
            ]
            lines += [self.format_heading(finding) for finding in group[full_count:shown_count]]
            if len(group) > shown_count:
                lines.append(self.format_remainder(group[shown_count:]))
            if lines[-1] and (full_count or group is groups[-1]):
                lines.append("")
        return [*lines, self.apply_style("--verbose shows every finding in full.", "dim")]

    def count_lines(self, group: list[Finding], full_count: int, shown_count: int) -> int:
        full_lines = sum(len(self.format_finding(finding)) for finding in group[:full_count])
        return (
            full_lines
            + len(group[full_count:shown_count])
            + (len(group) > shown_count)
            + (0 < full_count < len(group))
        )

    def format_remainder(self, findings: list[Finding]) -> str:
        files = Counter(finding.path for finding in findings if finding.path)
        text = f"  … and {len(findings):,} more [{findings[0].rule}]"
        if files:
            text += f" in {format_count(len(files), 'file')}"
        if top_files := [
            f"{path} ({number:,})" for path, number in files.most_common(2) if number > 1
        ]:
            text += f"{', most in' if len(files) > len(top_files) else ':'} {', '.join(top_files)}"
        return self.apply_style(escape_single_line(text), "dim")

    def format_heading(self, finding: Finding) -> str:
        location = escape_single_line(format_location(finding.path, finding.line))
        color = SEVERITY_COLORS[finding.severity]
        label = self.apply_style(f"{finding.severity}[{finding.rule}]", "bold", color)
        message = escape_single_line(
            finding.message if self.verbose else truncate_text(finding.message, 500)
        )
        prefix = self.apply_style(f"{location}:", "bold") + " " if location else ""
        return f"{prefix}{label}: {message}"

    def format_finding(self, finding: Finding) -> list[str]:
        return [self.format_heading(finding), *self.format_body(finding), ""]

    def format_body(self, finding: Finding) -> Iterator[str]:
        if source_line := clip_text(
            escape_single_line(self.get_source_line(finding).strip()), MAX_LINE_CELLS
        ):
            yield f"{self.apply_style(f'{finding.line:>5} |', 'dim')} {source_line}"
        bar, equals = self.apply_style("      :", "dim"), self.apply_style("      =", "dim")
        related = [
            f"{format_location(location.path, location.line)}: {location.label}"
            for location in finding.related
        ]
        yield from (f"{equals} {line}" for line in self.truncate_lines(related))
        yield from (f"{bar} {line}" for line in self.truncate_lines(finding.detail.splitlines()))
        if finding.accepted:
            reason = escape_single_line(finding.accepted)
            yield f"{equals} {self.apply_style('accepted:', 'bold')} {reason}"
        elif finding.hint:
            hint = escape_control_characters(finding.hint).replace("\n", "\n" + " " * 14)
            yield f"{equals} {self.apply_style('help:', 'bold', 'cyan')} {hint}"

    def truncate_lines(self, lines: list[str]) -> list[str]:
        if self.verbose:
            return [escape_single_line(line.expandtabs(4)) for line in lines]
        retained = [
            clip_text(escape_single_line(line.expandtabs(4)), MAX_LINE_CELLS)
            for line in lines[:MAX_DETAIL_LINES]
        ]
        if len(lines) > MAX_DETAIL_LINES:
            retained[-1] = f"… {len(lines) - MAX_DETAIL_LINES + 1:,} more lines, with --verbose"
        return retained
