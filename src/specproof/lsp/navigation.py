"""Definitions, references and symbols."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lsprotocol import types

from specproof import api
from specproof.lsp.documents import ProjectView
from specproof.lsp.hover import format_item_status
from specproof.text.formatting import truncate_text

_MAX_WORKSPACE_SYMBOLS = 200
_MAX_NAME_LENGTH = 100


def find_definitions(
    view: ProjectView, path: str, params: types.DefinitionParams
) -> list[types.Location] | None:
    """Go from a tag or a citation to its item, and from an item to its tests."""
    reference = view.find_reference(path, params.position)
    if reference is None:
        return None
    if reference.kind != "definition":
        return [_locate_definition(view, item) for item in reference.items]
    links = (*each.links for each in (*reference.items, *reference.items[0].criteria))
    tests = dict.fromkeys(link.test for link in links)
    return [view.make_line_location(test.path, test.line or 1) for test in tests if test.path]


def find_references(
    view: ProjectView, path: str, params: types.ReferenceParams
) -> list[types.Location] | None:
    """List the tags and citations of the item at the cursor, or the items of the test there."""
    if reference := view.find_reference(path, params.position):
        locations = [*_iter_item_references(view, item) for item in reference.items]
        items: Sequence[api.TracedItem] = reference.items
        definitions = [_locate_definition(view, item) for item in items]
        return definitions * params.context.include_declaration + locations
    if test := view.find_test(path, params.position):
        return [_locate_definition(view, link.target) for link in test.links]
    return None


def _iter_item_references(view: ProjectView, item: api.TracedItem) -> Iterator[types.Location]:
    paths = [item.spec.path, *(criterion.spec.path for criterion in item.criteria)]
    paths += [link.test.path for link in item.links if link.test.path]
    for path in dict.fromkeys(paths):
        ranges = [
            view.make_reference_range(path, reference)
            for reference in view.snapshot.get_references(path)
            if reference.kind != "definition" and item in reference.items
        ]
        if not ranges:  # The tag is in another file, on a subclass.
            tests = (link.test for link in item.links if link.test.path == path)
            ranges = [view.make_line_range(path, test.line or 1) for test in tests]
        yield from (types.Location(view.get_uri(path), each) for each in ranges)


def _locate_definition(view: ProjectView, item: api.TracedItem) -> types.Location:
    path = item.spec.path
    references = view.snapshot.get_references(path)
    reference = next(
        each for each in references if each.kind == "definition" and item in each.items
    )
    return types.Location(view.get_uri(path), view.make_reference_range(path, reference))


def list_document_symbols(
    view: ProjectView, path: str, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol]:
    """List the items of a spec, or the linked tests of a test file."""
    snapshot = view.snapshot
    symbols = [
        types.DocumentSymbol(
            _format_name(item.item.id, item),
            _get_symbol_kind(item),
            view.make_line_range(path, item.item.line, item.item.end_line),
            view.make_line_range(path, item.item.line),
            detail=format_item_status(snapshot, item),
        )
        for reference in snapshot.get_references(path)
        if reference.kind == "definition"
        for item in reference.items
    ]
    return symbols + [
        types.DocumentSymbol(
            test.name.strip() or test.id,
            types.SymbolKind.Function,
            view.make_line_range(path, test.source.line, test.source.end_line),
            view.make_line_range(path, test.source.line),
            detail=", ".join(link.target.ref for link in test.links),
        )
        for test in snapshot.get_tests(path)
        if test.links and test.source
    ]


def search_symbols(view: ProjectView, query: str) -> list[types.WorkspaceSymbol]:
    """Return the items whose ref and text contain every word of `query`."""
    words = query.casefold().split()
    items = (
        item
        for spec in view.snapshot.matrix.specs
        for item in spec.items
        if all(word in f"{item.ref} {item.item.text}".casefold() for word in words)
    )
    return [
        types.WorkspaceSymbol(
            location=view.make_line_location(item.spec.path, item.item.line),
            name=_format_name(item.ref, item),
            kind=_get_symbol_kind(item),
            container_name=item.spec.title,
        )
        for item in islice(items, _MAX_WORKSPACE_SYMBOLS)
    ]


def _format_name(label: str, item: api.TracedItem) -> str:
    return f"{label} {truncate_text(item.item.text, _MAX_NAME_LENGTH)}"


def _get_symbol_kind(item: api.TracedItem) -> types.SymbolKind:
    is_criterion = item.item.kind == "criterion"
    return types.SymbolKind.Property if is_criterion else types.SymbolKind.Interface
