"""Parses the tags in a comment, title, annotation or identifier."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal

from msgspec import Struct

from specproof.ids.normalize import normalize_id
from specproof.ids.references import IdReference, IdReferenceScanner
from specproof.linking.item_index import ItemIndex, make_title_key
from specproof.text.patterns import compile_lazily
lazy from specproof.linking.tag_positions import LinePositions

_CANONICAL_TAG = compile_lazily(r"covers: (?:([\w./-]+)#)?(([A-Z]+)-([1-9][0-9]*))")
_TAG_PREFILTER = compile_lazily(r"covers|覆|\[|[~#]\d|:[\s*]*\d|-\d\d\d")
_DIGIT = compile_lazily(r"[0-9]")
_COVERS_KEYWORD = r"(?i)(?:(?<![a-z])covers|覆盖|覆蓋)\**\s?:[\s*]*"
_TAG_KEYWORD = (
    r"(?:(?<![a-z])(?:covers|validates|verifies|requirements?)|覆[盖蓋]|验证|需求|要件)\**\s?:"
)
_ANY_CASE_TAG_KEYWORD = f"(?i){_TAG_KEYWORD}"
_BEFORE_BARE_NUMBER = rf"(?i)({_TAG_KEYWORD}[\s*]*|(?<!\bAC)(?<=\w)#)(?=\d+\.\d)"
_EXEMPTION = r"(?i)(?:none|无)(?:\s*(?:\((?P<bracketed>.*)\)|[-–—:,]\s*(?P<bare>.*)))?[\s.]*"
_LIST_ENTRY = (
    r"""[\s`"'\[]*(?:(?P<qualifier>[^\s#`"']+)#)?(?P<id>\w[\w./~+-]*(?<!\.))(?P<rest>.*)"""
)
_QUALIFIER = r"(?<![\w./-])([\w./-]+)#$"
_NEGATION_PREFILTER = compile_lazily(
    r"(?i)not|n't|exc|unlike|scope|todo|fixme|covered|tested|[未不除]"
)
_NEGATION_BEFORE = (
    r"(?i)(?:(?:\bnot|n't) (?:yet )?(?:cover|test|verif|check|validat)[a-z]*(?: here| yet)?:?"
    r"|\b(?:not|except|excluding|unlike|(?-i:TODO|FIXME))(?![\w./-])|\bout of scope:"
    r"|[未不](?:覆[盖蓋]|测试|验证|涉及|包[括含])(?:\s?:)?|除了)[\s*]*(?:[\w./-]+#)?$"
)
_NEGATION_AFTER = (
    r"(?:[A-Z]+[-# ]?\d[\d.]*(?:[-, /&、]|and ){0,3}){1,9}:? ?(?:is |are )?"
    r"(?i:not (?:yet )?(?:covered|tested)|(?:covered|tested) (?:elsewhere|separately|in \w+[./]\w)"
    r"|[暂尚]?[未不](?:覆[盖蓋]|测试)(?!\w))"
)
_OPENFASTTRACE_ID = r"(?<![\w~])(?P<id>[a-z]+~[\w.-]+~\d+)"
_INLINE_MARKER_ID = r"\[(?:verify|test)\s+(?P<id>[\w.+-]+)\]"
_ANCHOR_ID = r"(?<![\w-])(?P<id>\d{4}-[A-Z]{3,5}-\d{3})(?![\w-])"
_SCENARIO_KEYWORD = compile_lazily(r"(?i)(?<![a-z])scenario\**\s?:[\s*\"'`]*")
_TITLE_END = compile_lazily(r"""[).,;:(\"`\n]|\s[-–—]|$""")
_MAX_TITLE_LENGTH = 300
_MAX_TITLE_PUNCTUATION = 16

type TagKind = Literal["id", "inside-range", "title", "wide-range", "none"]


class Tag(Struct, array_like=True, frozen=True, gc=False):
    source_text: str
    """The id or title as in source. For `covers: none`, the reason."""
    key: str
    is_explicit: bool = True
    """It follows a keyword, has a qualifier, or is in a name, title or annotation."""
    line_offset: int = 0
    """The number of lines between the start of the text and the tag."""
    qualifier: str = ""
    kind: TagKind = "id"
    is_label: bool = False
    """It starts or ends its line, or is the title of a scenario."""


class TagParser:
    def __init__(self, index: ItemIndex, id_patterns: Iterable[str] = ()):
        self._index = index
        self.id_patterns = tuple(id_patterns)
        self._has_numbered_requirements = "REQ-1-1" in index.items_by_key
        self.scanner = IdReferenceScanner(index.id_stems, index.items_by_key)

    def parse_canonical_tag(self, text: str) -> Tag | None:
        """Return the tag if `text` is exactly one in the documented form. This is the fast path."""
        match = _CANONICAL_TAG.fullmatch(text)
        return match and Tag(match[2], match[2], True, 0, match[1] or "")

    def parse_text(
        self, text: str, *, is_explicit: bool = False, is_title: bool = False
    ) -> list[Tag]:
        """Return the tags in `text`.

        An id counts as explicit after a keyword such as `covers:`, or anywhere in an explicit text.
        If `text` is a title, it may also match the title of an item.
        """
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text)
        tags = list(self._iter_title_tags(text, is_title)) if self._index.has_titles else []
        if not self._may_contain_tag(text.lower()):
            return tags
        continuation_prefix = ""
        lines = text.split("\n")
        for line_offset, raw_line in enumerate(lines):
            line = continuation_prefix + raw_line if raw_line.strip() else raw_line
            tags.extend(self._iter_line_tags(line, lines, line_offset, is_explicit))
            # A list continues after a comma, or in bullets under a bare keyword.
            has_keyword = re.search(_ANY_CASE_TAG_KEYWORD, line)
            is_continued = has_keyword and raw_line.rstrip().endswith((",", ":"))
            is_bullet = continuation_prefix and raw_line.lstrip().startswith(("- ", "* "))
            continuation_prefix = "verifies: " if is_continued or is_bullet else ""
        return tags

    def parse_identifier(self, name: str) -> list[Tag]:
        """Return the tags in the identifier `name`."""
        if not self.scanner.may_occur_in_identifier(name):
            return []
        references = self.scanner.scan_identifier(name)
        return [Tag(reference.raw_id, reference.key) for reference in references]

    def _iter_title_tags(self, text: str, is_title: bool) -> Iterator[Tag]:
        """Yield the scenario that `text` is titled as, and each one named after `Scenario:`."""
        if is_title and (key := make_title_key(text)) in self._index.items_by_key:
            yield Tag(text.strip(), key, False, kind="title", is_label=True)
            return
        line_offset = previous_end = 0
        for keyword in _SCENARIO_KEYWORD.finditer(text):
            line_offset += text.count("\n", previous_end, keyword.end())
            previous_end = keyword.end()
            remainder = text[previous_end : previous_end + _MAX_TITLE_LENGTH]
            ends = islice(_TITLE_END.finditer(remainder), _MAX_TITLE_PUNCTUATION)
            titles = [remainder[: end.start()] for end in ends]
            for title in reversed(titles):
                if (key := make_title_key(title)) in self._index.items_by_key:
                    yield Tag(title.strip(), key, False, line_offset, kind="title", is_label=True)
                    break

    def _iter_line_tags(
        self, line: str, lines: Sequence[str], line_offset: int, is_explicit_text: bool
    ) -> Iterator[Tag]:
        if covers_match := re.search(_COVERS_KEYWORD, line):
            id_list = line[covers_match.end() :]
            if exemption := re.fullmatch(_EXEMPTION, id_list):
                reason = (exemption["bracketed"] or exemption["bare"] or "").strip()
                yield Tag(reason, "", True, line_offset, kind="none")
                return
            tags, remainder = self._extract_irregular_tags(id_list, line_offset)
            yield from tags
            line = line[: covers_match.end()] + remainder
        line = self.scanner.abbreviate_families(line)
        if self._has_numbered_requirements:
            line = re.sub(_BEFORE_BARE_NUMBER, r"\1REQ ", line)
        keyword = re.search(_ANY_CASE_TAG_KEYWORD, line)
        explicit_start = 0 if is_explicit_text else keyword.start() if keyword else len(line)
        references = list(
            self.scanner.scan_prose(line, ignore_case=is_explicit_text or bool(keyword))
        )
        if "#" in line and len(references) > 1:
            references = _remove_qualifier_references(references, line)
        positions = None
        if explicit_start and (references or self._irregular_id_patterns):
            positions = LinePositions(line, lines, line_offset, self.scanner.families)
        for reference in _remove_negated_references(references, line, self._index.items_by_key):
            kind: TagKind = (
                "inside-range"
                if reference.is_inside_range
                else "wide-range"
                if reference.is_too_wide
                else "id"
            )
            qualifier = _find_qualifier(line, reference.start)
            is_explicit = bool(qualifier) or reference.start >= explicit_start
            is_label = bool(positions and positions.is_at_edge(reference.start))
            yield Tag(
                reference.raw_id, reference.key, is_explicit, line_offset, qualifier, kind, is_label
            )
        for pattern in self._irregular_id_patterns:
            for match in pattern.finditer(line):
                raw_id = match.groupdict().get("id") or match[0]
                is_explicit = match.start() >= explicit_start or "->" in line or match[0][0] == "["
                qualifier = _find_qualifier(line, match.start())
                is_label = bool(positions and positions.is_at_edge(match.start()))
                key = normalize_id(raw_id)
                yield Tag(raw_id, key, is_explicit, line_offset, qualifier, is_label=is_label)

    def _extract_irregular_tags(self, id_list: str, line_offset: int) -> tuple[list[Tag], str]:
        """Return the tags in `id_list` that have no id family, and `id_list` without them."""
        tags, remainders = [], []
        for entry in re.split(r"[,;、]", id_list):
            match = re.match(_LIST_ENTRY, entry)
            if match and self._is_irregular_id(match):
                qualifier = match["qualifier"] or ""
                tags.append(
                    Tag(match["id"], normalize_id(match["id"]), True, line_offset, qualifier)
                )
                entry = match["rest"]
            remainders.append(entry)
        return tags, ",".join(remainders)

    def _is_irregular_id(self, match: re.Match[str]) -> bool:
        """Return whether the list entry `match` is a slug or a mistyped id, rather than prose."""
        raw_id, key = match["id"], normalize_id(match["id"])
        families = self.scanner.families
        items = self._index.items_by_key.get(key)
        if items and (items[0].item.title or not raw_id[0].isdigit() or "/" in raw_id):
            return key.partition("-")[0] not in families or bool(items[0].item.title)
        entry = f"{match['qualifier'] or ''}#{raw_id}{match['rest']}".lstrip("#")
        if next(self.scanner.scan_prose(entry, ignore_case=True), None):
            return False
        if self._has_numbered_requirements and re.match(r"\d+\.\d", raw_id):
            return False
        # `Covers: retries and timeouts` is prose, as is `Covers: auth.py`.
        is_whole_entry = re.fullmatch(r"""[\s`"'\].]*(?:\(.*)?""", match["rest"])
        has_id_form = re.fullmatch(r"[^\W\d][\w~-]*\d[\d.]*[a-z]?", raw_id)
        is_slug = self._index.has_titles and "-" in raw_id
        has_family_prefix = "-" in raw_id and raw_id.partition("-")[0] in families
        resembles_id = match["qualifier"] or has_id_form or is_slug or has_family_prefix
        return bool(items or (is_whole_entry and resembles_id))

    @cached_property
    def _irregular_id_patterns(self) -> list[re.Pattern[str]]:
        """The patterns for ids with no family: those that the specs use, and `id-patterns`."""
        irregular_ids = [
            items[0].item.id
            for key, items in self._index.items_by_key.items()
            if key.partition("-")[0] not in self.scanner.families or "~" in items[0].item.id
        ]
        patterns = []
        if any("~" in raw_id for raw_id in irregular_ids):
            patterns.append(_OPENFASTTRACE_ID)
        if "inline" in self._index.dialects:
            patterns.append(_INLINE_MARKER_ID)
        if any(raw_id[:4].isdigit() for raw_id in irregular_ids):
            patterns.append(_ANCHOR_ID)
        patterns += (
            rf"(?<![A-Za-z0-9])(?:{pattern})(?![A-Za-z0-9]|\.\d)" for pattern in self.id_patterns
        )
        return [re.compile(pattern) for pattern in patterns]

    def _may_contain_tag(self, lowercase_text: str) -> bool:
        """Return False for most titles and comments that contain no id, without parsing them."""
        if self.id_patterns or _TAG_PREFILTER.search(lowercase_text):
            return True
        return bool(_DIGIT.search(lowercase_text)) and self.scanner.may_occur_in_prose(
            lowercase_text
        )


def _remove_negated_references(
    references: list[IdReference], line: str, defined_keys: Container[str]
) -> list[IdReference]:
    """Return `references` without those that `line` negates, as in `does not cover AC-2`."""
    if not references or not _NEGATION_PREFILTER.search(line):
        return references
    negated_starts = {
        start
        for start in {reference.start for reference in references}
        if re.compile(_NEGATION_BEFORE).search(line, max(0, start - 80), start)
        or re.compile(_NEGATION_AFTER).match(line, start)
    }
    negated_keys = {
        reference.key
        for reference in references
        if reference.start in negated_starts and reference.key in defined_keys
    }
    return [reference for reference in references if reference.key not in negated_keys]


def _remove_qualifier_references(references: list[IdReference], line: str) -> list[IdReference]:
    """Return `references` without those in a spec's key, as in `REQ-7-login#AC-1`."""
    qualifier_offsets = {
        *range(start - 1 - len(qualifier), start - 1)
        for start in {reference.start for reference in references}
        if (qualifier := _find_qualifier(line, start))
    }
    return [reference for reference in references if reference.start not in qualifier_offsets]


def _find_qualifier(line: str, id_start: int) -> str:
    """Return the `spec` in `spec#AC-1`, for the id that starts at `id_start` in `line`."""
    if line[id_start - 1 : id_start] != "#":
        return ""
    match = re.search(_QUALIFIER, line[max(0, id_start - 300) : id_start])
    return match[1] if match else ""
