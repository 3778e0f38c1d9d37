"""Selects the tests that `--covers` runs."""

from collections.abc import Sequence
from pathlib import Path

from specproof.model.errors import InputError
from specproof.model.matrix import Matrix, TracedItem
from specproof.project.project import Project
from specproof.services.query import find_items
from specproof.services.trace import TraceOptions, build_matrix
lazy from specproof.text.close_matches import format_suggestion

_MAX_LISTED_REFS = 5


class TestSelection:
    """The tests linked to `refs`, or to their criteria, in the project containing `directory`."""

    def __init__(self, directory: Path, refs: list[str]) -> None:
        project = Project.open(directory)
        self.root = project.root
        self._matrix = build_matrix(project, TraceOptions(stage="links"))
        self._marker_cache: dict[str, bool] = {}
        self._items = resolve_covered_items(self._matrix, refs)
        self._tests = {
            (
                file.path,
                (*[parent.name for parent in file.get_enclosing_containers(test)][::-1], test.name),
            )
            for item in self._items
            for link in item.links
            if (file := link.test.file) and (test := link.test.source) and not test.shadowed
        }

    def has_test(self, path: str, names: tuple[str, ...]) -> bool:
        """Return whether a test is selected. `names` is its classes, outermost first, then it."""
        return (path, names) in self._tests

    def has_ref(self, marker_text: str) -> bool:
        """Return whether `marker_text`, from a run-time marker, names a selected item.

        An id that several specs define names no item.
        """
        if marker_text not in self._marker_cache:
            matches = (find_items(self._matrix, ref) for ref in _split_refs(marker_text))
            self._marker_cache[marker_text] = any(
                len(items) == 1 and items[0] in self._items for items in matches
            )
        return self._marker_cache[marker_text]


def resolve_covered_items(matrix: Matrix, refs: Sequence[str]) -> set[TracedItem]:
    """Return the items that `refs` name in the selected specs, and their criteria."""
    items: set[TracedItem] = set()
    stack = [*_resolve_ref(matrix, ref) for ref in _split_refs(",".join(refs)) or [""]]
    while stack:
        if (item := stack.pop()) not in items:
            items.add(item)
            stack += item.criteria
    return items


def _resolve_ref(matrix: Matrix, ref: str) -> list[TracedItem]:
    items = find_items(matrix, ref)
    if not items:
        specs = matrix.all_specs
        keys = [traced.spec.key for traced in specs]
        hint = format_suggestion(ref, keys + [item.ref for spec in specs for item in spec.items])
        raise InputError(f"`{ref}` names no spec, requirement or criterion. {hint}".strip())
    selected_keys = {traced.spec.key for traced in matrix.specs}
    if not (items := [item for item in items if item.spec.key in selected_keys]):
        raise InputError(f"`{ref}` is in none of the specs that were named")
    if len({item.spec.key for item in items}) > 1:
        choices = ", ".join(item.ref for item in items[:_MAX_LISTED_REFS])
        raise InputError(f"several specs define `{ref}`. Name one: {choices}")
    return items


def _split_refs(text: str) -> list[str]:
    return [ref.strip() for ref in text.split(",") if ref.strip()]
