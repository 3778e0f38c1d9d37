"""The differences between the matrices of two revisions."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from specproof.model.matrix import Matrix, TracedItem, TracedSpec, TracedTest

ChangeKind = Literal["removed", "link-lost", "reworded", "marked", "added", "link-gained"]

CHANGE_KINDS: tuple[ChangeKind, ...] = (
    "removed", "link-lost", "reworded", "marked", "added", "link-gained",
)  # fmt: skip
"""In descending order of importance to a reviewer."""

type _ItemIdentity = tuple[str, str, int]
"""An item's kind and key, and its ordinal among the items with that key."""


class ItemChange(Struct, gc=False):
    kind: ChangeKind
    item: TracedItem
    """The new version, or the old one if the item was removed."""
    before: str = ""
    """The text, the markers or the test's id."""
    after: str = ""


class MatrixDiff(Struct):
    base: str
    """The base ref, as given on the command line."""
    commit: str
    changes: list[ItemChange]


def diff_matrices(old_matrix: Matrix, new_matrix: Matrix, *, is_narrowed: bool) -> list[ItemChange]:
    """Return the changes from `old_matrix`, which must contain every spec, to `new_matrix`.

    If `new_matrix` covers only selected specs, removed specs are not reported.
    """
    changes = [
        *_iter_spec_changes(old_spec, new_spec)
        for old_spec, new_spec in _pair_specs(old_matrix, new_matrix)
        if new_spec or not is_narrowed
    ]
    return sorted(changes, key=lambda change: CHANGE_KINDS.index(change.kind))


def _pair_specs(
    old_matrix: Matrix, new_matrix: Matrix
) -> Iterator[tuple[TracedSpec | None, TracedSpec | None]]:
    """Yield the old and new version of each spec, paired by path or, if it moved, by key."""
    old_by_path = {old.spec.path: old for old in old_matrix.specs}
    new_paths = {new.spec.path for new in new_matrix.all_specs}
    removed = {old.spec.key: old for old in old_matrix.specs if old.spec.path not in new_paths}
    for new in new_matrix.specs:
        yield old_by_path.get(new.spec.path) or removed.pop(new.spec.key, None), new
    yield from ((old, None) for old in removed.values())


def _iter_spec_changes(
    old_spec: TracedSpec | None, new_spec: TracedSpec | None
) -> Iterator[ItemChange]:
    old_items, new_items = _index_items(old_spec), _index_items(new_spec)
    for identity, new in new_items.items():
        old = old_items.get(identity)
        if old is None:
            yield ItemChange("added", new, after=new.item.text)
        elif old.item.text.split() != new.item.text.split():
            yield ItemChange("reworded", new, old.item.text, new.item.text)
        old_markers, new_markers = _format_markers(old) if old else "", _format_markers(new)
        if old_markers != new_markers and (old or new.item.mark):
            yield ItemChange("marked", new, old_markers, new_markers)
        old_tests, new_tests = _list_source_tests(old) if old else [], _list_source_tests(new)
        for test in _subtract_tests(old_tests, new_tests):
            yield ItemChange("link-lost", new, before=test.id)
        for test in _subtract_tests(new_tests, old_tests):
            yield ItemChange("link-gained", new, after=test.id)
    for identity, old in old_items.items():
        if identity not in new_items:
            yield ItemChange("removed", old, before=old.item.text)


def _index_items(spec: TracedSpec | None) -> dict[_ItemIdentity, TracedItem]:
    key_counts: Counter[str] = Counter()
    items: dict[_ItemIdentity, TracedItem] = {}
    for traced_item in spec.requirements + spec.criteria if spec else ():
        item = traced_item.item
        key_counts[item.key] += 1
        items[item.kind, item.key, key_counts[item.key]] = traced_item
    return items


def _format_markers(traced_item: TracedItem) -> str:
    """Return, in brackets, everything except its text that affects how an item is evaluated."""
    item = traced_item.item
    markers = [
        item.mark and item.mark.source_text,
        item.existing and "existing",
        item.removed and "removed",
        traced_item.spec.state != "live" and traced_item.spec.state,
    ]
    return " ".join(f"[{marker}]" for marker in markers if marker)


def _list_source_tests(item: TracedItem) -> list[TracedTest]:
    """Return the tests linked to `item` in source. The base revision has no report to compare."""
    return [link.test for link in item.links if link.test.file and link.note.place != "property"]


def _subtract_tests(tests: list[TracedTest], other_tests: list[TracedTest]) -> Iterator[TracedTest]:
    """Yield the `tests` that are not in `other_tests`, even in another file or class."""
    ids, other_ids = {test.id for test in tests}, {test.id for test in other_tests}
    moved_counts = Counter(test.name for test in other_tests if test.id not in ids)
    for test in tests:
        if test.id not in other_ids:
            moved_counts[test.name] -= 1
            if moved_counts[test.name] < 0:
                yield test
