"""The matrix in a terminal: gaps first, in about one screen."""

from collections.abc import Callable, Iterator, Sequence
lazy import shlex

from specproof.linking.matrix_diff import ItemChange
from specproof.model.findings import Finding
from specproof.model.matrix import NON_GAP_STATUSES, TracedItem, TracedSpec, TracedTest
from specproof.reporters.matrix.view import (
    STATUS_SYMBOLS,
    MatrixView,
    StatusCounts,
    describe_gap,
    format_exemption,
    get_display_status,
    get_first_line,
    get_item_parents,
)
from specproof.reporters.terminal import clip_text, measure_width
from specproof.text.escaping import escape_single_line
from specproof.text.formatting import format_count, format_location
lazy from specproof.model.mutation import MutationVerdict
lazy from specproof.reporters.mutation import format_code_ranges

MAX_EXPANDED_ROWS = 40
"""Items and their tests are listed only if they fit in this many rows."""
BAR_CELLS = 20
MIN_COLUMN_CELLS = 12
LOCATION_STYLE = "location"
"""The style of a cell that contains a path."""
STATUS_COLORS = {
    "failed": "red", "untested": "red", "error": "red", "removed": "red", "link-lost": "red",
    "ambiguous": "yellow", "not-run": "yellow", "skipped": "yellow", "warning": "yellow",
    "unconfirmed": "yellow", "reworded": "yellow", "marked": "yellow",
    "manual": "magenta", "waived": "magenta",
    "linked": "cyan", "passed": "green", "added": "green", "link-gained": "green",
    "effective": "green", "weak": "yellow", "unknown": "yellow", "unreached": "red",
}  # fmt: skip

type Cell = tuple[str, str]
"""Text, and its style."""
type Row = list[Cell]


def render_terminal(view: MatrixView) -> bytes:
    return "\n".join([*_Printer(view).iter_lines(), ""]).encode()


def render_spec_tables(view: MatrixView) -> bytes:
    """Return each spec's items and tests, or nothing if they do not fit on one screen."""
    printer = _Printer(view)
    specs = view.specs if printer.shows_tests else ()
    lines = [*printer.format_spec(spec, counts) for spec, counts in specs]
    return "".join(f"{line}\n" for line in lines).encode()


class _Printer:
    def __init__(self, view: MatrixView) -> None:
        self.view = view
        self.apply_style = view.terminal.apply_style
        self.shows_items = (
            view.verbose or view.matrix.is_filtered or len(view.items) <= MAX_EXPANDED_ROWS
        )
        rows = len(view.items) + sum(len(item.links) for item in view.items)
        self.shows_tests = view.verbose or rows <= MAX_EXPANDED_ROWS
        self.is_truncated = False

    def iter_lines(self) -> Iterator[str]:
        view = self.view
        yield self.apply_style(
            f"{STATUS_SYMBOLS[view.overall_status]} {view.headline}",
            "bold",
            _get_color(view.overall_status),
        )
        if view.status_counts:
            parts = (
                self.apply_style(
                    f"{STATUS_SYMBOLS[status]} {number:,} {status}", _get_color(status)
                )
                for status, number in view.status_counts.parts
            )
            bar = self.format_bar(view.status_counts)
            yield f"  {bar} {view.status_counts.percent} {view.percent_label}"
            yield f"  {'  '.join(parts)}"
        yield f"  {view.input_summary}"
        yield from (f"  {note}" for note in view.notes)
        for title, gaps in view.gap_lists:
            yield from self.format_section(title, gaps, 5, _make_gap_rows)
        orphans = view.orphans
        if view.matrix.is_untagged and view.gaps and not view.verbose:  # A note says so.
            orphans = [test for test in orphans if test.outcome == "failed"]
        yield from self.format_section("Tests with no criterion", orphans, 5, _make_orphan_rows)
        yield from self.format_section("Other findings", view.other_findings, 4, _make_finding_rows)
        if view.delta:
            yield from ("", self.format_title(f"Since {view.delta.base}: {view.changes_headline}"))
            yield from self.format_list(view.delta.changes, 10, _make_change_rows)
        if self.shows_items:
            for spec, counts in view.specs:
                yield from self.format_spec(spec, counts)
        else:
            self.is_truncated = True
            yield from self.format_section("Specs", view.specs, 8, self.make_spec_rows)
        if self.is_truncated:
            key = escape_single_line(view.specs[0][0].spec.key) if view.specs else ""
            example = f"`report {shlex.quote(key)}`, " * (bool(key) and not view.matrix.is_filtered)
            hint = f"For more: {example}--verbose, or -o matrix.html for a page to search."
            yield from ("", self.apply_style(hint, "dim"))

    def format_title(self, text: str) -> str:
        return self.apply_style(escape_single_line(text), "bold")

    def format_section[T](
        self, title: str, entries: Sequence[T], max_count: int, make_rows: Callable[[T], list[Row]]
    ) -> Iterator[str]:
        if entries:
            yield from ("", self.format_title(f"{title} ({len(entries):,})"))
            yield from self.format_list(entries, max_count, make_rows)

    def format_list[T](
        self, entries: Sequence[T], max_count: int, make_rows: Callable[[T], list[Row]]
    ) -> Iterator[str]:
        shown = (
            entries if self.view.verbose or len(entries) <= max_count + 2 else entries[:max_count]
        )
        yield from self.format_table([*make_rows(entry) for entry in shown])
        if len(shown) < len(entries):
            self.is_truncated = True
            yield self.apply_style(f"  … and {len(entries) - len(shown):,} more", "dim")

    def format_spec(self, spec: TracedSpec, counts: StatusCounts) -> Iterator[str]:
        path = self.apply_style(escape_single_line(spec.spec.path), "dim")
        bar = f"{self.format_bar(counts)} " if counts else ""
        yield from (
            "",
            f"{self.format_title(spec.spec.key)}  {path}  {bar}{self.format_score(spec, counts)}",
        )
        rows = [
            self.make_item_rows(item, bool(parent))
            for item, parent in get_item_parents(spec).items()
        ]
        yield from self.format_table([*make_item_rows for make_item_rows in rows])

    def format_score(self, spec: TracedSpec, counts: StatusCounts) -> str:
        return _format_score(spec, counts) + f"  [{spec.lifecycle_state}]" * self.view.has_approvals

    def make_spec_rows(self, pair: tuple[TracedSpec, StatusCounts]) -> list[Row]:
        spec, counts = pair
        style = "red" if counts.gaps else "dim"
        return [
            [
                ("".join(blocks for blocks, _ in _make_bar_segments(counts)), ""),
                (spec.spec.key, ""),
                (self.format_score(*pair), style),
            ]
        ]

    def make_item_rows(self, item: TracedItem, nested: bool) -> list[Row]:
        tests = [link.test for link in item.links]
        name = ("  " * nested + item.item.id, "bold" if item.criteria else "")
        linked = (format_count(len(tests), "test") if tests and not self.shows_tests else "", "dim")
        rows = [
            [
                _make_status_cell(get_display_status(item), item.gated),
                name,
                (item.item.text, ""),
                linked,
            ]
        ]
        if item.item.mark or item.is_suspect:
            rows.append([(f"    ↳ {format_exemption(item)}", "dim")])
        if item.mutation:
            rows += _make_mutation_rows(item.mutation)
        for test in tests if self.shows_tests else ():
            location = format_location(test.path, test.line)
            rows.append(
                [(f"    {STATUS_SYMBOLS[test.outcome]} {test.name}  {location}".rstrip(), "dim")]
            )
        return rows

    def format_bar(self, counts: StatusCounts) -> str:
        return "".join(
            self.apply_style(blocks, style) for blocks, style in _make_bar_segments(counts)
        )

    def format_table(self, rows: list[Row]) -> Iterator[str]:
        """Align `rows` in columns. A row of one cell annotates the previous row."""
        rows = [[(escape_single_line(text), style) for text, style in row] for row in rows]
        terminal_width = self.view.terminal.columns
        widths = _fit_columns(
            list(zip(*(row for row in rows if len(row) > 1), strict=True)), terminal_width
        )
        for row in rows:
            layout = widths
            if len(row) == 1:
                row, layout = [("", ""), *row], [widths[0], terminal_width - widths[0] - 4]
            cells = (
                self.format_cell(*cell, size)
                for cell, size in zip(row, layout, strict=True)
                if size
            )
            yield "".join(cells).rstrip()

    def format_cell(self, text: str, style: str, size: int) -> str:
        if not self.view.verbose:
            # The file name and line are at the end of a location.
            text = clip_text(text, size, keep_end=style == LOCATION_STYLE)
        styled = (
            self.apply_style(text, "dim" if style == LOCATION_STYLE else style) if style else text
        )
        return f"  {styled}{' ' * (size - measure_width(text))}"


def _fit_columns(columns: list[tuple[Cell, ...]], terminal_width: int) -> list[int]:
    """Return column widths within `terminal_width`. The widest shrink first, locations to half."""
    requested = [
        (max(measure_width(text) for text, _ in column), column[0][1] == LOCATION_STYLE)
        for column in columns
    ]
    max_width = 2 * terminal_width
    while True:
        widths = [
            min(size, max_width // 2 if is_location else max_width)
            for size, is_location in requested
        ]
        if max_width <= MIN_COLUMN_CELLS or sum(widths) + 2 * len(widths) <= terminal_width:
            return widths
        max_width -= 1


def _get_color(status: str) -> str:
    return STATUS_COLORS.get(status, "dim")


def _make_status_cell(status: str, is_gated: bool = True) -> Cell:
    return f"{STATUS_SYMBOLS[status]} {status}", _get_color(status) if is_gated else "dim"


def _make_bar_segments(counts: StatusCounts) -> list[Cell]:
    """Return the filled and empty parts of the bar. Any gap leaves at least one cell empty."""
    filled_cells = BAR_CELLS * counts.settled // counts.total() if counts else 0
    color = "green" if counts["passed"] else "cyan"
    return [
        ("█" * filled_cells, color),
        (("░" if counts else " ") * (BAR_CELLS - filled_cells), "red"),
    ]


def _format_score(spec: TracedSpec, counts: StatusCounts) -> str:
    if not counts:
        return "not gated" if spec.spec.state == "live" else f"{spec.spec.state}, not gated"
    gaps = ", ".join(
        f"{number:,} {status}" for status, number in counts.parts if status not in NON_GAP_STATUSES
    )
    return f"{counts.settled:,}/{counts.total():,}  {gaps}".rstrip()


def _make_gap_rows(item: TracedItem) -> list[Row]:
    location = format_location(item.spec.path, item.item.line)
    rows = [
        [
            _make_status_cell(item.status),
            (item.ref, ""),
            (item.item.text, ""),
            (location, LOCATION_STYLE),
        ]
    ]
    if reason := describe_gap(item):
        rows.append([(f"↳ {reason}", "dim")])
    return rows


def _make_mutation_rows(verdict: MutationVerdict) -> list[Row]:
    summary = f"{verdict.strength}: {verdict.reason}".removesuffix(": ")
    rows = [[(f"    ↳ {summary}", _get_color(verdict.strength))]]
    if verdict.own_code:
        rows.append([(f"    ↳ code: {format_code_ranges(verdict.own_code)}", "dim")])
    return rows


def _make_orphan_rows(test: TracedTest) -> list[Row]:
    status = ("", "") if test.outcome == "linked" else _make_status_cell(test.outcome)
    return [
        [
            status,
            (test.name, ""),
            (format_location(test.path, test.line) or "only in a report", LOCATION_STYLE),
        ]
    ]


def _make_finding_rows(finding: Finding) -> list[Row]:
    label = (f"{finding.severity}[{finding.rule}]", _get_color(finding.severity or ""))
    return [
        [
            label,
            (get_first_line(finding.message), ""),
            (format_location(finding.path, finding.line), LOCATION_STYLE),
        ]
    ]


def _make_change_rows(change: ItemChange) -> list[Row]:
    kind = (change.kind.replace("-", " "), _get_color(change.kind))
    rows = [[kind, (change.item.ref, ""), (change.after or change.before, "")]]
    if change.kind == "marked" and not change.after:
        rows[0][2] = ("no mark", "")
    if change.before and change.kind in ("reworded", "marked"):
        rows.append([(f"↳ was: {change.before}", "dim")])
    return rows
