"""Locates the definitions, citations and tags of items in a file's text, to the column."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from specproof.linking.item_index import ItemIndex
from specproof.linking.spec_hints import SpecHintParser
from specproof.linking.tag_parser import Tag, TagParser
from specproof.model.matrix import BrokenTag, TracedItem, TracedSpec, TracedTest
from specproof.model.sources import TagText

_MAX_LINE_LENGTH = 10_000


class ItemReference(Struct):
    """Text that names an item. Lines and columns count as in a `TextEdit`."""

    kind: Literal["definition", "citation", "tag"]
    line: int
    column: int
    id_column: int
    """Where the id starts, after any `KEY#`."""
    end_column: int
    """Equal to `column` if the id is not written, as for one inside a range."""
    items: Sequence[TracedItem] = ()
    broken_tag: BrokenTag | None = None
    is_in_identifier: bool = False


class ReferenceLocator:
    """Finds the text of what the linker resolved. It resolves no tag itself."""

    def __init__(self, specs: list[TracedSpec], id_patterns: Iterable[str]) -> None:
        self._index = ItemIndex(specs)
        self._parser = TagParser(self._index, id_patterns)
        self._hint_parser = SpecHintParser([traced.spec for traced in specs])

    def iter_spec_references(
        self, spec: TracedSpec, lines: Sequence[str]
    ) -> Iterator[ItemReference]:
        definition_starts = set()
        for traced in spec.items:
            item = traced.item
            tag = Tag(item.title or item.id, item.key)
            matches = _locate_tag("definition", tag, lines, item.line, [traced])
            reference = matches[0] if matches and (item.title or not item.implied) else None
            yield reference or ItemReference("definition", item.line, 0, 0, 0, [traced])
            if reference:
                definition_starts.add((reference.line, reference.column))
        for line, text in enumerate(lines, 1):
            for tag in dict.fromkeys(self._parser.parse_text(text[:_MAX_LINE_LENGTH])):
                items_by_spec = self._index.get_items_by_spec(tag.key)
                items = items_by_spec.get(tag.qualifier or spec.spec.key, [])
                if not items and not tag.qualifier and len(items_by_spec) == 1:
                    (items,) = items_by_spec.values()
                for reference in _locate_tag("citation", tag, lines, line, items):
                    if items and (line, reference.column) not in definition_starts:
                        yield reference

    def iter_tag_references(
        self, tests: Iterable[TracedTest], broken_tags: Iterable[BrokenTag], lines: Sequence[str]
    ) -> Iterator[ItemReference]:
        """Yield the tags of one file, which has `tests`, `broken_tags` and `lines`."""
        broken_by_position = {(tag.line, tag.source_text): tag for tag in broken_tags}
        located_positions = set()
        for tag_text, targets in _collect_targets(tests).items():
            for tag in dict.fromkeys(self._parse_tags(tag_text)):
                line = tag_text.line + tag.line_offset
                items = self._select_targets(tag, targets)
                broken_tag = None if items else broken_by_position.get((line, tag.source_text))
                if items or broken_tag:
                    located_positions.add((line, tag.source_text))
                    references = _locate_tag("tag", tag, lines, line, items)
                    if not references and (broken_tag or tag.kind == "inside-range"):
                        references = [ItemReference("tag", line, 0, 0, 0, items)]
                    for reference in references:
                        reference.broken_tag = broken_tag
                        reference.is_in_identifier = tag_text.place == "name"
                        yield reference
        for (tag_line, text), broken_tag in broken_by_position.items():
            if tag_line and (tag_line, text) not in located_positions:
                for reference in _locate_tag("tag", Tag(text, ""), lines, tag_line, [], True):
                    reference.broken_tag = broken_tag
                    yield reference

    def _parse_tags(self, tag_text: TagText) -> list[Tag]:
        if tag_text.place == "name":
            return self._parser.parse_identifier(tag_text.text)
        if tag := self._parser.parse_canonical_tag(tag_text.text):
            return [tag]
        is_title = tag_text.place in ("title", "annotation")
        return self._parser.parse_text(tag_text.text, is_explicit=is_title, is_title=is_title)

    def _select_targets(self, tag: Tag, targets: set[TracedItem]) -> list[TracedItem]:
        items = [item for item in self._index.items_by_key.get(tag.key, ()) if item in targets]
        if tag.qualifier:
            spec_keys = self._hint_parser.resolve_qualifier(tag.qualifier)
            return [item for item in items if item.spec.key in spec_keys]
        return items


def _collect_targets(tests: Iterable[TracedTest]) -> dict[TagText, set[TracedItem]]:
    """Return each text that may have a tag, with the items that it may be linked to."""
    targets: dict[TagText, set[TracedItem]] = defaultdict(set)
    for test in tests:
        links = (*test.links, *test.overridden_links)
        for link in links:
            targets[link.note].add(link.target)
        if source := test.source:
            # A test has one link to an item, however many of its texts name that item.
            name = TagText(source.name, source.line, "title" if source.has_string_title else "name")
            for tag_text in (name, *source.tag_texts):
                targets[tag_text].update(link.target for link in links)
    return targets


def _locate_tag(
    kind: Literal["definition", "citation", "tag"],
    tag: Tag,
    lines: Sequence[str],
    line: int,
    items: Sequence[TracedItem],
    allows_any_qualifier: bool = False,
) -> list[ItemReference]:
    """Return each occurrence of `tag` in line number `line`."""
    words = re.findall(r"\d+|[^\W\d_]+", tag.source_text)
    if not (words and 0 < line <= len(lines)) or tag.kind == "inside-range":
        return []
    text = _fold_width(lines[line - 1][:_MAX_LINE_LENGTH])
    qualifier = rf"{re.escape(tag.qualifier)}#" if tag.qualifier else r"(?<!\w#)"
    if allows_any_qualifier:
        qualifier = r"(?:(?<![\w./-])[\w./-]++#)?"
    whole_id = r"[\W_]{0,8}".join(map(re.escape, words))
    # `Requirements: 1.2` and `FR-010/014` omit the family.
    number = r"\.".join(filter(str.isdigit, words)) or "(?!)"
    for id_pattern in (
        rf"(?:(?<![A-Za-z\d])|(?<=[a-z])(?=[A-Z]))(?i:{whole_id})",
        rf"(?<![A-Za-z\d.-]){number}",
    ):
        matches = re.finditer(rf"{qualifier}({id_pattern})(?!\d|\.\d)", text)
        if references := [
            ItemReference(kind, line, match.start(), match.start(1), match.end(), items)
            for match in matches
        ]:
            return references
    return []


def _fold_width(text: str) -> str:
    """Return `text` in NFKC, as the tag parser reads it, but with every column unchanged."""
    if text.isascii():
        return text
    pairs = ((character, unicodedata.normalize("NFKC", character)) for character in text)
    return "".join(folded if len(folded) == 1 else character for character, folded in pairs)
