"""The matrix as CSV: a row for each link, and for each item or test that has none."""

import csv
import io
from collections.abc import Iterator

from specproof.model.matrix import TracedItem, TracedTest
from specproof.reporters.matrix.view import (
    MatrixView,
    describe_link,
    format_exemption,
    get_display_status,
    is_gap,
)
from specproof.text.escaping import escape_csv_cell
from specproof.text.formatting import format_location, truncate_text

MAX_CELL_CHARACTERS = 16_000  # Excel holds 32,767 UTF-16 units.
ITEM_COLUMNS = ["Spec", "Item", "Kind", "Text", "Status", "Gap", "Requirements", "Mark", "Place"]
TEST_COLUMNS = ["Test", "Test place", "Result", "Message", "Link"]


def render_csv(view: MatrixView) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(_iter_rows(view))
    # Without the byte-order mark, Excel reads the file in the machine's own code page.
    return buffer.getvalue().encode("utf-8-sig")


def _iter_rows(view: MatrixView) -> Iterator[list[str]]:
    changes = view.delta.changes if view.delta else []
    changes_by_item: dict[TracedItem, list[str]] = {}
    for change in changes:
        value = {"link-gained": change.after, "added": ""}.get(change.kind, change.before)
        label = {"reworded": "reworded from", "marked": "marks were"}.get(change.kind, change.kind)
        changes_by_item.setdefault(change.item, []).append(
            f"{label}: {value}" if value else change.kind
        )

    def make_change_cell(*notes: str) -> list[str]:
        return _make_cells("\n".join(notes)) if view.delta else []

    no_item, no_test = [""] * len(ITEM_COLUMNS), [""] * len(TEST_COLUMNS)
    yield ITEM_COLUMNS + TEST_COLUMNS + make_change_cell("Change")
    for item in view.items:
        item_cells, change_cells = (
            _make_item_cells(item, get_display_status(item)),
            make_change_cell(*changes_by_item.get(item, ())),
        )
        link_rows = [_make_test_cells(link.test, describe_link(link)) for link in item.links]
        link_rows += [_make_test_cells(test, "candidate, not linked") for test in item.candidates]
        for test_cells in link_rows or [no_test]:
            yield item_cells + test_cells + change_cells
    for test in view.matrix.tests:
        if not test.links:
            link = f"none: {test.exempt}" if test.exempt else "orphan"
            yield no_item + _make_test_cells(test, link) + make_change_cell()
    for change in changes:
        if change.kind == "removed":
            yield _make_item_cells(change.item, "") + no_test + make_change_cell("removed")


def _make_item_cells(traced: TracedItem, status: str) -> list[str]:
    spec, item = traced.spec, traced.item
    gap = ("yes" if is_gap(traced) else "no") if status and traced.gated else ""
    # Whole refs, since a spreadsheet would turn the id 1.10 into the number 1.1.
    cited_refs = ", ".join(f"{spec.key}#{requirement_id}" for requirement_id in item.requirements)
    location = format_location(spec.path, item.line)
    return _make_cells(
        spec.key,
        traced.ref,
        item.kind,
        item.text,
        status,
        gap,
        cited_refs,
        format_exemption(traced),
        location,
    )


def _make_test_cells(test: TracedTest, link: str) -> list[str]:
    result = "no report" if test.outcome == "linked" else test.outcome + " (flaky)" * test.flaky
    return _make_cells(test.id, format_location(test.path, test.line), result, test.why, link)


def _make_cells(*texts: str) -> list[str]:
    return [text and escape_csv_cell(truncate_text(text, MAX_CELL_CHARACTERS)) for text in texts]
