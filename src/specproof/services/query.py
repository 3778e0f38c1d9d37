"""`show`: resolves a reference to specs, items and tests."""

from specproof.ids.normalize import normalize_id
from specproof.model.errors import InputError
from specproof.model.matrix import BrokenTag, Matrix, TracedItem, TracedSpec, TracedTest
from specproof.model.query import QueryResult
from specproof.project.project import Project
from specproof.services.assertions import attach_assertions
lazy from specproof.text.close_matches import format_suggestion

_MAX_MATCHING_ITEMS = 20


def query_matrix(project: Project, matrix: Matrix, ref: str) -> QueryResult:
    """Return what `ref` names in `matrix`, or raise `InputError` if it names nothing.

    The tests in the result have their assertions attached.
    `ref` is `KEY#ID`, a bare id, a spec's key or path, or a test's id, name, file or `FILE:LINE`.
    """
    if result := _resolve_ref(matrix, ref) or _resolve_ref(matrix, project.get_relative_path(ref)):
        items = result.spec.items if result.spec else result.items
        linked_tests = (link.test for item in items for link in item.links)
        attach_assertions(project, (*linked_tests, *result.tests))
        return result
    key = ref.partition("#")[0]
    refs = [item.ref for traced in matrix.specs if traced.spec.key == key for item in traced.items]
    hint = format_suggestion(ref, refs or [traced.spec.key for traced in matrix.specs])
    raise InputError(f"no item, spec or test is called {ref}. {hint}")


def _resolve_ref(matrix: Matrix, ref: str) -> QueryResult | None:
    if specs := find_specs(matrix, ref):
        return QueryResult(spec=specs[0])
    items, tests = find_items(matrix, ref), find_tests(matrix, ref)
    if len(items) > _MAX_MATCHING_ITEMS:
        raise InputError(f"{ref} matches {len(items):,} items. Name one, such as {items[0].ref}")
    if not items and not tests:
        return None
    return QueryResult(
        items={item: _find_broken_item_tags(matrix, item) for item in items},
        tests={test: _find_broken_test_tags(matrix, test) for test in tests},
    )


def _find_broken_item_tags(matrix: Matrix, traced: TracedItem) -> list[BrokenTag]:
    return [
        tag
        for tag in matrix.broken_tags
        if traced.ref in tag.candidates
        or (not tag.candidates and normalize_id(tag.source_text) == traced.item.key)
    ]


def _find_broken_test_tags(matrix: Matrix, test: TracedTest) -> list[BrokenTag]:
    # A tag on a container or in the file header belongs to no single test.
    return [tag for tag in matrix.broken_tags if tag.path == test.path and tag.test in (test, None)]


def find_specs(matrix: Matrix, name: str) -> list[TracedSpec]:
    """Return the specs whose key or path is `name`, ignoring case."""
    name = name.casefold()
    return [
        traced
        for traced in matrix.all_specs
        if name in (traced.spec.key.casefold(), traced.spec.path.casefold())
    ]


def find_items(matrix: Matrix, ref: str) -> list[TracedItem]:
    """Return the items that `ref` names: a whole spec, one `KEY#ID`, or a bare id in any spec."""
    if specs := find_specs(matrix, ref):
        return specs[0].items
    spec_name, _, raw_id = ref.partition("#")
    specs = find_specs(matrix, spec_name)
    key = normalize_id(raw_id if specs else ref)
    items = [*spec.items for spec in specs or matrix.all_specs]
    exact_matches = [traced for traced in items if traced.item.key == key]
    return exact_matches or [traced for traced in items if key in traced.item.aliases]


def find_tests(matrix: Matrix, ref: str) -> list[TracedTest]:
    """Return the tests whose id, id prefix, name, file or `FILE:LINE` is `ref`."""
    path, _, line = ref.rpartition(":")
    return [
        test
        for test in matrix.all_tests
        if ref in (test.id, test.path, test.name)
        or test.id.startswith(f"{ref}::")
        or (test.path == path and line.isdecimal() and _contains_line(test, int(line)))
    ]


def _contains_line(test: TracedTest, line: int) -> bool:
    """Return whether `line` is in the definition of `test` or in the comments above it."""
    source = test.source
    if source is None:
        return False
    tag_lines = (tag_text.line for tag_text in source.tag_texts if tag_text.place != "banner")
    return min([source.line, *tag_lines]) <= line <= source.end_line
