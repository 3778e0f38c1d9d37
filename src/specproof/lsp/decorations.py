"""Code lenses, inlay hints and semantic tokens."""

from collections import Counter
from collections.abc import Iterator

from lsprotocol import types

from specproof import api
from specproof.lsp.documents import ProjectView
from specproof.lsp.hover import format_item_status, format_test_status
from specproof.text.formatting import format_count, truncate_text

RUN_COMMAND = "specproof.runTests"
TOKEN_LEGEND = types.SemanticTokensLegend(
    token_types=["namespace", "enumMember"], token_modifiers=["declaration", "deprecated"]
)
_MAX_HINT_LENGTH = 60


def list_code_lenses(
    view: ProjectView, path: str, params: types.CodeLensParams
) -> list[types.CodeLens]:
    root = str(view.snapshot.project.root)
    lenses = []
    for line, title, refs in _iter_lenses(view.snapshot, path):
        command = (
            types.Command(title, command=RUN_COMMAND, arguments=[root, refs]) if refs else None
        )
        lens_range = view.make_line_range(path, line)
        lenses.append(types.CodeLens(lens_range, command or types.Command(title, command="")))
    return lenses


def _iter_lenses(snapshot: api.ProjectSnapshot, path: str) -> Iterator[tuple[int, str, list[str]]]:
    """Yield the line and title of each lens, and the refs whose tests it runs."""
    if spec := snapshot.specs_by_path.get(path):
        items = [item for item in spec.items if item.gated or item.links]
        if counts := Counter(format_item_status(snapshot, item) for item in items):
            summary = ", ".join(f"{count} {status}" for status, count in counts.most_common())
            yield _make_lens(1, summary, spec.items, spec.spec.key)
        for item in items:
            status = format_item_status(snapshot, item)
            yield _make_lens(item.item.line, status, [item, *item.criteria], item.ref)
    for test in snapshot.get_tests(path):
        if refs := [link.target.ref for link in test.links if not link.inferred]:
            subject = refs[0] if len(refs) == 1 else format_count(len(refs), "criterion")
            title = f"{format_test_status(snapshot, test)} · Run the tests of {subject}"
            yield test.line or 1, title, refs


def _make_lens(
    line: int, status: str, items: list[api.TracedItem], ref: str
) -> tuple[int, str, list[str]]:
    if test_count := len({link.test for item in items for link in item.links}):
        return line, f"{status} · Run {format_count(test_count, 'test')}", [ref]
    return line, status, []


def list_inlay_hints(
    view: ProjectView, path: str, params: types.InlayHintParams
) -> list[types.InlayHint]:
    """Show the start of its criterion after each tag; in an identifier, at the end of the line."""
    return [
        types.InlayHint(
            view.make_position(path, tag.line, None if tag.is_in_identifier else tag.end_column),
            truncate_text(tag.items[0].item.text, _MAX_HINT_LENGTH),
            tooltip=tag.items[0].item.text,
            padding_left=True,
        )
        for tag in view.snapshot.get_references(path)
        if tag.kind == "tag" and tag.items and tag.items[0].item.text and tag.end_column
        if params.range.start.line <= tag.line - 1 <= params.range.end.line
    ]


def build_semantic_tokens(
    view: ProjectView, path: str, params: types.SemanticTokensParams
) -> types.SemanticTokens:
    """Mark each resolved reference: its key as a namespace, and its id as an enum member."""
    data: list[int] = []
    previous_start = previous_end = types.Position(0, 0)
    for reference in view.snapshot.get_references(path):
        if not reference.items:
            continue
        modifiers = (reference.kind == "definition") | reference.items[0].item.removed << 1
        columns = reference.column, reference.id_column, reference.end_column
        for token_type in (0, 1):
            span = view.make_range(path, reference.line, *columns[token_type : token_type + 2])
            start, end = span.start, span.end
            if previous_end <= start < end:  # Tokens may be neither empty nor overlapping.
                line_delta = start.line - previous_start.line
                column_delta = start.character - (0 if line_delta else previous_start.character)
                length = end.character - start.character
                data += (line_delta, column_delta, length, token_type, modifiers)
                previous_start, previous_end = start, end
    return types.SemanticTokens(data)
