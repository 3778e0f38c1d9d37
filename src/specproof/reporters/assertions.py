"""A test's assertions as terminal text, with the values that its criteria name highlighted."""

import re
from collections.abc import Iterable, Iterator, Sequence

from specproof.model.matrix import TracedItem, TracedTest
from specproof.reporters.terminal import TerminalCapabilities
from specproof.text.escaping import escape_control_characters
from specproof.text.formatting import format_count, format_location
from specproof.text.named_values import NamedValue, find_outcome_values

type Span = tuple[int, int]

_MAX_APPROVED_ASSERTIONS = 8


def build_value_pattern(values: Sequence[NamedValue]) -> str:
    """Return a regular expression for `values`, valid in JavaScript too, or "" if none."""
    patterns = [
        r"[\W_]{0,3}".join(map(re.escape, words))
        if value.number is None
        else re.escape(f"{value.number:.15g}") + r"(?!\.\d)"
        for value in values
        if (words := re.findall(r"[^\W_]+", value.text))
    ]
    return rf"(?<![a-z0-9])(?<!\d\.)(?:{'|'.join(patterns)})(?![a-z0-9])" if patterns else ""


def find_value_spans(source_text: str, values: Sequence[NamedValue]) -> list[Span]:
    """Return the ranges of `source_text` that spell one of `values`, in any case or separators."""
    pattern = build_value_pattern(values)
    return [match.span() for match in re.finditer(f"(?i){pattern}", source_text)] if pattern else []


def format_item_text(traced: TracedItem, terminal: TerminalCapabilities) -> str:
    """Return the escaped text of `traced`, with its outcome values highlighted."""
    text = traced.item.text
    spans = [(value.start, value.end) for value in find_outcome_values(text)]
    return _format_spans(text, spans, terminal)


def format_assertions(
    test: TracedTest,
    items: Iterable[TracedItem],
    terminal: TerminalCapabilities,
    max_count: int | None = None,
) -> Iterator[str]:
    """Yield the escaped lines of the assertions of `test`, with the values of `items` marked."""
    if test.assertions is None:
        yield "(its assertions were not evaluated)"
        return
    if not test.assertions:
        yield "(no recognized assertion)"
    values = [*find_outcome_values(traced.item.text) for traced in items]
    for source in test.assertions[:max_count]:
        location = format_location(source.path, source.line)
        label = str(source.line) if source.path == test.path else location
        label = escape_control_characters(label)
        for line in source.text.splitlines():
            yield f"{label:>4} │ {_format_spans(line, find_value_spans(line, values), terminal)}"
            label = " " * len(label)
    if omitted_count := len(test.assertions[max_count:]) if max_count else 0:
        yield f"… and {format_count(omitted_count, 'more assertion')}; `specproof show` has them"


def format_approved_items(
    items: Iterable[TracedItem], terminal: TerminalCapabilities
) -> Iterator[str]:
    """Yield the escaped lines that show each of `items` beside the assertions of its tests."""
    for traced in items:
        yield f"{escape_control_characters(traced.ref)}  {format_item_text(traced, terminal)}"
        for test in (link.test for link in traced.links):
            yield escape_control_characters(f"  {test.id}")
            lines = format_assertions(test, [traced], terminal, _MAX_APPROVED_ASSERTIONS)
            yield from (f"    {line}" for line in lines)
        yield ""


def _format_spans(text: str, spans: Iterable[Span], terminal: TerminalCapabilities) -> str:
    if not terminal.supports_color:
        return escape_control_characters(text)
    parts, offset = [], 0
    for start, end in spans:
        value = terminal.apply_style(escape_control_characters(text[start:end]), "bold", "cyan")
        parts += [escape_control_characters(text[offset:start]), value]
        offset = end
    return "".join(parts) + escape_control_characters(text[offset:])
