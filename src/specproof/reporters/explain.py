"""Text output of `show`: one item, spec or test, with the evidence for each link."""

from collections.abc import Iterable, Iterator

from specproof.model.matrix import BrokenTag, Link, TracedItem, TracedSpec, TracedTest
from specproof.model.query import QueryResult
from specproof.reporters.assertions import format_assertions, format_item_text
from specproof.reporters.matrix.view import describe_link
from specproof.reporters.terminal import PLAIN_TERMINAL, TerminalCapabilities
from specproof.text.escaping import escape_control_characters
from specproof.text.formatting import format_location, truncate_text

_TAG_ERRORS = {
    "unknown": "no such item",
    "ambiguous": "it could be",
    "stray": "it belongs to no test",
    "no-reason": "`covers: none` gives no reason",
    "wide-range": "the range is too wide",
}
_MAX_CANDIDATES = 8
_MAX_TAGS = 20


class _EscapedLine(str):
    """A line whose only escape sequences are its styles."""

    __slots__ = ()


def explain_query(result: QueryResult, terminal: TerminalCapabilities) -> str:
    sections = [explain_spec(result.spec, terminal)] if result.spec else []
    sections += [explain_item(item, tags, terminal) for item, tags in result.items.items()]
    sections += [explain_test(test, tags, terminal) for test, tags in result.tests.items()]
    return format_sections(sections)


def format_sections(sections: Iterable[Iterable[str]]) -> str:
    """Join the lines of `sections`, and escape the control characters in the user's text."""
    return "\n\n".join(
        "\n".join(
            line if isinstance(line, _EscapedLine) else escape_control_characters(line)
            for line in lines
        )
        for lines in sections
    )


def explain_item(
    traced: TracedItem, broken: list[BrokenTag], terminal: TerminalCapabilities = PLAIN_TERMINAL
) -> Iterator[str]:
    item = traced.item
    yield f"{traced.ref}  {traced.status}{'' if traced.gated else ' (not gated)'}"
    yield f"  {format_location(traced.spec.path, item.line)}"
    yield _EscapedLine(f"  {format_item_text(traced, terminal)}")
    if item.mark:
        yield f"  {item.mark.source_text}"
    if item.requirements:
        yield f"  for {', '.join(item.requirements)}"
    if traced.criteria:
        yield "  through " + ", ".join(
            f"{criterion.item.id} ({criterion.status})" for criterion in traced.criteria
        )
    for link in traced.links:
        yield ""
        yield from (f"  {line}" for line in _format_result(link.test))
        yield f"    {_format_link(link)}"
        yield from _format_indented_assertions(link.test, [traced], terminal, 4)
    if not traced.links and not traced.criteria:
        yield f"  No test. Tag one with `covers: {traced.ref}`."
    yield from _format_broken_tags(broken)


def explain_spec(
    traced: TracedSpec, terminal: TerminalCapabilities = PLAIN_TERMINAL
) -> Iterator[str]:
    spec = traced.spec
    yield f"{spec.key}  {spec.path} ({spec.dialect}, {spec.state})"
    id_width = max((len(item.item.id) for item in traced.items), default=0)
    for item in traced.items:
        yield ""
        yield f"  {item.item.id:<{id_width}}  {item.status:<9}  {truncate_text(item.item.text, 80)}"
        for link in item.links:
            location = format_location(link.test.path, link.test.line)
            yield f"    {location} {link.test.name}: {_format_link(link)}"
            yield from _format_indented_assertions(link.test, [item], terminal, 4)


def explain_test(
    test: TracedTest, broken: list[BrokenTag], terminal: TerminalCapabilities = PLAIN_TERMINAL
) -> Iterator[str]:
    yield from _format_result(test)
    for link in test.links:
        yield f"  covers {link.target.ref}: {truncate_text(link.target.item.text, 80)}"
        yield f"    {_format_link(link)}"
    if not test.links:
        yield f"  covers none: {test.exempt}" if test.exempt else "  No criterion."
    yield from _format_indented_assertions(test, [link.target for link in test.links], terminal, 2)
    yield from _format_broken_tags(broken)


def _format_indented_assertions(
    test: TracedTest, items: list[TracedItem], terminal: TerminalCapabilities, width: int
) -> Iterator[str]:
    return (_EscapedLine(" " * width + line) for line in format_assertions(test, items, terminal))


def _format_result(test: TracedTest) -> Iterator[str]:
    yield f"{test.id}  {test.outcome}{' (flaky)' if test.flaky else ''}"
    yield f"  {format_location(test.path, test.line) or 'no source was found'}"
    if test.reports:
        joined = test.joined_by and f", joined by {test.joined_by}"
        yield f"  in {', '.join(test.reports)}{joined}"
    yield from (f"  | {line}" for line in test.why.splitlines())


def _format_link(link: Link) -> str:
    return (
        f"line {link.note.line}: {describe_link(link)}" if link.note.line else describe_link(link)
    )


def _format_broken_tags(broken: list[BrokenTag]) -> Iterator[str]:
    for tag in broken[:_MAX_TAGS]:
        candidates = ", ".join(tag.candidates[:_MAX_CANDIDATES])
        ellipsis = ", …" * (len(tag.candidates) > _MAX_CANDIDATES)
        scope = f"in {tag.spec_key}" if tag.spec_key else candidates + ellipsis
        reason = f"{_TAG_ERRORS[tag.error_kind]} {scope}".strip()
        yield f"  not linked: {tag.source_text} at {format_location(tag.path, tag.line)}: {reason}"
    if len(broken) > _MAX_TAGS:
        yield f"  … and {len(broken) - _MAX_TAGS:,} more; `specproof check --verbose` has them"
