"""Renders suggestions as text and as JSON."""

import textwrap
from collections.abc import Iterator, Sequence

from specproof.languages.registry import get_line_comment
from specproof.model.edits import FileEdit
from specproof.model.matrix import TracedItem, TracedTest
from specproof.model.suggestions import Suggestion, Suggestions
from specproof.reporters.terminal import TerminalCapabilities, clip_text, measure_width
from specproof.text.escaping import encode_json, escape_single_line
from specproof.text.formatting import format_count, format_location

type _Entry = list[tuple[str, str]]
"""The label and description of a subject, then those of each suggestion for it."""

_MAX_ENTRIES = 15
_MAX_SOURCE_LINES = 30
_MIN_DESCRIPTION_WIDTH = 30


def render_suggestions_json(suggestions: Suggestions) -> bytes:
    orphans = [
        _serialize_test(test)
        | {"suggestions": [_serialize_item(link.item) | _serialize_link(link) for link in links]}
        for test, links in suggestions.for_orphans.items()
    ]
    untested = [
        _serialize_item(item)
        | {"suggestions": [_serialize_test(link.test) | _serialize_link(link) for link in links]}
        for item, links in suggestions.for_untested.items()
    ]
    return encode_json({"format": 1, "orphans": orphans, "untested": untested})


def _serialize_test(test: TracedTest) -> dict[str, object]:
    return {"test": test.id, "path": test.path, "line": test.line}


def _serialize_item(traced: TracedItem) -> dict[str, object]:
    item = traced.item
    return {"ref": traced.ref, "path": traced.spec.path, "line": item.line, "text": item.text}


def _serialize_link(link: Suggestion) -> dict[str, object]:
    return {"tag": _format_tag(link), "score": round(link.score, 2), "confidence": link.confidence}


def _format_tag(link: Suggestion) -> str:
    return f"{get_line_comment(link.test.path or '')} covers: {link.item.ref}"


def _describe_test(test: TracedTest) -> tuple[str, str]:
    return format_location(test.path, test.line), test.name


def render_suggestions_text(
    suggestions: Suggestions, terminal: TerminalCapabilities, verbose: bool
) -> bytes:
    if not (suggestions.for_orphans or suggestions.for_untested or suggestions.likely):
        return b"Nothing to suggest: no test lacks a criterion, and no criterion lacks a test.\n"
    lines = list((_iter_all_lines if verbose else _iter_likely_lines)(suggestions, terminal))
    gap_count = len(suggestions.for_untested)
    likely_count = len({link.item for link in suggestions.likely} & suggestions.for_untested.keys())
    lines += [
        f"{format_count(gap_count, 'criterion')} with no tagged test: "
        f"{likely_count:,} with a likely test, {gap_count - likely_count:,} with none.",
        "To read each test and write its tag: `specproof suggest --interactive`.",
        "A coding agent finds more, in any human language: `specproof brief --for tags`.",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _iter_likely_lines(suggestions: Suggestions, terminal: TerminalCapabilities) -> Iterator[str]:
    entries = [
        [_describe_test(link.test), (_format_tag(link), link.item.item.text)]
        for link in suggestions.likely
    ]
    yield from _iter_section_lines("Likely tags", entries, terminal, _MAX_ENTRIES)
    if not entries:
        yield "No suggestion is likely. --verbose shows the possible ones."


def _iter_all_lines(suggestions: Suggestions, terminal: TerminalCapabilities) -> Iterator[str]:
    orphans = [
        [_describe_test(test)]
        + [(f"{link.confidence:8}  {_format_tag(link)}", link.item.item.text) for link in links]
        for test, links in suggestions.for_orphans.items()
        if links
    ]
    untested = [
        [(traced.ref, traced.item.text)]
        + [
            (f"{link.confidence:8}  {_describe_test(link.test)[0]}", link.test.name)
            for link in links
        ]
        for traced, links in suggestions.for_untested.items()
        if links
    ]
    yield from _iter_section_lines("Suggestions by test", orphans, terminal)
    yield from _iter_section_lines("Suggestions by criterion", untested, terminal)


def _iter_section_lines(
    title: str, entries: list[_Entry], terminal: TerminalCapabilities, max_count: int | None = None
) -> Iterator[str]:
    """Yield the lines for `entries`. Descriptions are truncated, but tags and locations are not."""
    if not entries:
        return
    yield terminal.apply_style(f"{title} ({len(entries):,})", "bold")
    for entry in entries[:max_count]:
        for index, (label, description) in enumerate(entry):
            indent, style = ("    ", "cyan") if index else ("  ", "bold")
            prefix = f"{indent}{escape_single_line(label)}  "
            max_width = max(_MIN_DESCRIPTION_WIDTH, terminal.columns - measure_width(prefix))
            yield terminal.apply_style(prefix, style) + clip_text(
                escape_single_line(description), max_width
            )
    if max_count and len(entries) > max_count:
        yield f"  … and {len(entries) - max_count:,} more; --verbose shows them"
    yield ""


def format_question(
    link: Suggestion,
    position: str,
    source_lines: Sequence[tuple[int, str]],
    terminal: TerminalCapabilities,
) -> str:
    """Return the criterion of `link`, above the numbered `source_lines` of its test."""
    heading = escape_single_line(f"{position} {link.confidence}: {link.item.ref}")
    text = escape_single_line(link.item.item.text)
    lines = [
        "",
        terminal.apply_style(heading, "bold"),
        *textwrap.wrap(text, terminal.columns, initial_indent="  ", subsequent_indent="  "),
        "",
        terminal.apply_style(escape_single_line(link.test.id), "cyan"),
    ]
    source = [
        clip_text(f"{number:>5} | {escape_single_line(line.expandtabs(4))}", terminal.columns)
        for number, line in source_lines
    ]
    if len(source) > _MAX_SOURCE_LINES:  # The assertions are usually at the end.
        source[8 : 9 - _MAX_SOURCE_LINES] = [f"      … {len(source) + 1 - _MAX_SOURCE_LINES} lines"]
    return "\n".join(lines + source)


def format_tag_count(file_edits: Sequence[FileEdit]) -> str:
    if not file_edits:
        return "No tag to write."
    test_count = sum(len(edit.text_edits) for edit in file_edits)
    return f"Tagged {format_count(test_count, 'test')} in {format_count(len(file_edits), 'file')}."
