"""The hover text of an item or a test: its criterion, last results and assertions."""

import re
from collections.abc import Iterator

from lsprotocol import types

from specproof import api
from specproof.lsp.documents import ProjectView
from specproof.text.escaping import escape_markdown, escape_single_line, escape_unprintable
from specproof.text.formatting import format_count, format_location, truncate_text

_MAX_ITEMS = 5
_MAX_TESTS = 5
_MAX_ASSERTIONS = 8
_MAX_TEXT_LENGTH = 2000


def build_hover(view: ProjectView, path: str, params: types.HoverParams) -> types.Hover | None:
    snapshot = view.snapshot
    if (reference := view.find_reference(path, params.position)) and reference.items:
        sections = (_iter_item_blocks(snapshot, item) for item in reference.items[:_MAX_ITEMS])
        text = "\n\n---\n\n".join(map("\n\n".join, sections))
        hover_range = view.make_reference_range(path, reference)
    elif (test := view.find_test(path, params.position)) and test.links:
        snapshot.attach_assertions([test])
        items = (_format_item(snapshot, link.target) for link in test.links[:_MAX_ITEMS])
        text, hover_range = "\n\n".join((*items, *_iter_test_blocks(snapshot, test))), None
    else:
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), hover_range)


def format_item_status(snapshot: api.ProjectSnapshot, item: api.TracedItem) -> str:
    status = "not gated" if item.status == "untested" and not item.gated else item.status
    return _format_status(snapshot, status, snapshot.get_last_status(item))


def format_test_status(snapshot: api.ProjectSnapshot, test: api.TracedTest) -> str:
    result = snapshot.get_last_result(test)
    return _format_status(snapshot, "no result", result.outcome if result else None)


def _format_status(snapshot: api.ProjectSnapshot, status: str, last_status: str | None) -> str:
    """An outdated result never stands alone, where it would read as the present one."""
    if last_status is None:
        return status
    return last_status if snapshot.has_current_results else f"outdated (was {last_status})"


def _format_item(snapshot: api.ProjectSnapshot, item: api.TracedItem) -> str:
    text = _format_inline_markdown(truncate_text(item.item.text, _MAX_TEXT_LENGTH))
    return f"**{escape_markdown(item.ref)}** · {format_item_status(snapshot, item)}\n\n{text}"


def _format_inline_markdown(text: str) -> str:
    """Keep the code spans and emphasis of `text`, and escape its links, images and HTML."""

    def format_token(match: re.Match[str]) -> str:
        return escape_single_line(match[1]) if match[1] else escape_markdown(match[0])

    return re.sub(r"((?<!`)`[^`\n]+`(?!`))|`+|[^`*\s]+", format_token, text)


def _iter_item_blocks(snapshot: api.ProjectSnapshot, item: api.TracedItem) -> Iterator[str]:
    yield _format_item(snapshot, item)
    if item.item.mark:
        yield escape_markdown(item.item.mark.source_text)
    if item.criteria:
        yield "\n".join(
            f"- {escape_markdown(criterion.item.id)} · {format_item_status(snapshot, criterion)}"
            for criterion in item.criteria
        )
    tests = [link.test for link in item.links]
    tests.sort(key=lambda test: (snapshot.get_last_result(test) or test).outcome != "failed")
    snapshot.attach_assertions(tests[:_MAX_TESTS])
    for test in tests[:_MAX_TESTS]:
        yield from _iter_test_blocks(snapshot, test)
    if omitted_count := len(tests[_MAX_TESTS:]):
        yield f"… and {format_count(omitted_count, 'more test')}"


def _iter_test_blocks(snapshot: api.ProjectSnapshot, test: api.TracedTest) -> Iterator[str]:
    label = escape_markdown(f"{test.name} ({format_location(test.path, test.line)})")
    yield f"{label} · {format_test_status(snapshot, test)}"
    if (result := snapshot.get_last_result(test)) and result.why:
        yield _format_code_block(result.why, "text")
    if not test.assertions:
        yield "No recognized assertion." if test.assertions == () else "Assertions not evaluated."
        return
    source_text = "\n".join(source.text for source in test.assertions[:_MAX_ASSERTIONS])
    yield _format_code_block(source_text, test.file.language if test.file else "text")
    if omitted_count := len(test.assertions[_MAX_ASSERTIONS:]):
        yield f"… and {format_count(omitted_count, 'more assertion')}"


def _format_code_block(text: str, language: str) -> str:
    text = escape_unprintable(truncate_text(text, _MAX_TEXT_LENGTH))
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}{language}\n{text}\n{fence}"
