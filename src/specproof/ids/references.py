"""Finds references to the specs' id families in prose and in identifiers."""

import re
from collections.abc import Container, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from specproof.ids.grammar import FAMILY_KEYWORDS, NON_REFERENCE, STORY_SCENARIO
from specproof.ids.normalize import normalize_id
from specproof.text.tokenizer import IDENTIFIER_WORD
lazy from specproof.ids.ranges import RANGE_DASHES, RANGE_SYMBOL, RANGE_WORD, parse_range

_MAX_ID_SEGMENTS = 8
_DIGIT = re.compile(r"\d")


class IdReference(NamedTuple):
    raw_id: str
    key: str
    start: int
    """The offset at which its list or range starts."""
    is_inside_range: bool = False
    """It lies between the endpoints of a range, so it need not be defined."""
    is_too_wide: bool = False


class IdReferenceScanner:
    """Finds ids that start with one of `stems`, the parts of the defined keys before a number."""

    def __init__(self, stems: set[str], defined_keys: Container[str]):
        self.stems = stems
        self.defined_keys = defined_keys
        self.families = {stem.partition("-")[0] for stem in stems}

    def scan_prose(self, line: str, *, ignore_case: bool) -> Iterator[IdReference]:
        """Yield the references in `line`, which must be the result of `abbreviate_families`."""
        position = 0
        while match := self._id_pattern.search(line, position):
            position = match.end("family")
            if not (_is_intentional(match) or (ignore_case and len(match["family"]) > 1)):
                continue
            if re.match(NON_REFERENCE, match[0]):
                continue
            raw_id = self._get_longest_defined_id(match[0], match.start("number") - match.start())
            reference = IdReference(raw_id, normalize_id(raw_id), match.start())
            yield reference
            position = match.start() + len(raw_id)
            while (continuation := _compile_continuation().match(line, position)) and (
                next_references := _expand_continuation(reference, continuation, line)
            ):
                yield from next_references
                reference, position = next_references[-1], continuation.end()

    def scan_identifier(self, name: str) -> Iterator[IdReference]:
        words = list(re.finditer(IDENTIFIER_WORD, name))
        keys = [normalize_id(word[0]) for word in words]
        index = 0
        while index < len(words):
            length = self._count_id_segments(keys, index)
            # `us_2_letter_code` and `r_2` are words; `us2` and `R2` are ids.
            is_ambiguous_family = len(keys[index]) == 1 or keys[index] in ("US", "AS")
            if length and not (
                is_ambiguous_family and words[index].end() < words[index + 1].start()
            ):
                start, end = words[index].start(), words[index + length - 1].end()
                yield IdReference(name[start:end], "-".join(keys[index : index + length]), start)
            index += length or 1

    def may_occur_in_identifier(self, names: str) -> bool:
        return bool(self._identifier_prefilter.search(names.lower()))

    def may_occur_in_prose(self, lowercase_text: str) -> bool:
        return bool(self._prose_prefilter.search(lowercase_text))

    def abbreviate_families(self, line: str) -> str:
        """Insert the family after each family keyword in `line`.

        `Requirements: 1.2` becomes `Requirements: REQ 1.2`, and `US1 scenario 2` becomes `US1-AS2`.
        """
        if not _DIGIT.search(line):
            return line
        for family, pattern in self._keyword_patterns:
            line = pattern.sub(rf"\g<0> {family} ", line)
        return re.sub(STORY_SCENARIO, r"US\1-AS", line) if "US" in self.families else line

    def _get_longest_defined_id(self, text: str, number_start: int) -> str:
        """Return the longest prefix of `text` that is a defined id; otherwise the shortest one.

        `AC-1-2` may give `AC-1`, but `AC-1.10` and `AC-1b` never do.
        """
        end_offsets = [index for index in range(number_start, len(text)) if text[index] in "-_"] + [
            len(text)
        ]
        return next(
            (
                text[:end]
                for end in reversed(end_offsets)
                if normalize_id(text[:end]) in self.defined_keys
            ),
            text[: end_offsets[0]],
        )

    def _count_id_segments(self, keys: list[str], index: int) -> int:
        """Return how many of `keys`, starting at `index`, form an id, or 0."""
        if keys[index] in ("REQUIREMENT", "REQUIREMENTS"):
            keys[index] = "REQ"
        if keys[index] not in self.families:
            return 0
        lengths = range(2, min(_MAX_ID_SEGMENTS, len(keys) - index) + 1)
        defined_lengths = (
            length
            for length in reversed(lengths)
            if "-".join(keys[index : index + length]) in self.defined_keys
        )
        plausible_lengths = (
            length
            for length in lengths
            if keys[index + length - 1].isdigit()
            and "-".join(keys[index : index + length - 1]) in self.stems
        )
        return next(defined_lengths, 0) or next(plausible_lengths, 0)

    @cached_property
    def _family_alternatives(self) -> str:
        longest_first = sorted(self.stems | self.families, key=lambda stem: (-len(stem), stem))
        return "|".join(stem.replace("-", "[-_]?") for stem in longest_first) or "(?!)"

    @cached_property
    def _id_pattern(self) -> re.Pattern[str]:
        return re.compile(
            rf"(?<![A-Za-z0-9])(?P<family>(?i:{self._family_alternatives}))(?:[-_][A-Z]{{1,12}}){{0,3}}"
            r"(?P<gap>[-_–‑]| ?# ?| ?)(?P<number>\d+[A-Za-z0-9]*(?:\.\d[A-Za-z0-9]*)*)"
            rf"(?:[-_][A-Za-z0-9]+(?:\.\d+)*){{0,{_MAX_ID_SEGMENTS}}}"
        )

    @cached_property
    def _prose_prefilter(self) -> re.Pattern[str]:
        words = [
            self._family_alternatives.lower(),
            *(FAMILY_KEYWORDS[family] for family in FAMILY_KEYWORDS if family in self.stems),
        ]
        return re.compile(rf"(?:{'|'.join(words)})(?![a-z])")

    @cached_property
    def _identifier_prefilter(self) -> re.Pattern[str]:
        families = f"{self._family_alternatives.lower()}|" if self.stems else ""
        return re.compile(rf"(?:{families}requirements?)_?\d")

    @cached_property
    def _keyword_patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        return [
            (family, re.compile(rf"(?i)(?<![a-z])(?:{words})(?:[\s*:]{{1,4}}|(?<![a-z]))#?(?=\d)"))
            for family, words in FAMILY_KEYWORDS.items()
            if family in self.stems
        ]


@cache
def _compile_continuation() -> re.Pattern[str]:
    """Match a range or list separator, and the id after it, whose `head` may be omitted."""
    return re.compile(
        rf"(?:(?P<range>[-{RANGE_DASHES}]|\s?(?:{RANGE_SYMBOL})\s?|\s(?:{RANGE_WORD})\s)"
        rf"|(?P<dash>\s[-{RANGE_DASHES}]\s)"
        r"|\s?[,/、&+]\s?(?:and\s)?|\s(?:and|y|e|et|und)\s|[和与及])"
        r"(?P<head>(?:[A-Za-z]{1,12}[-_]?){0,1}(?:[A-Z]{1,12}[-_]){0,3} ?#?)"
        r"(?P<number>\d{1,9}(?:\.\d{1,9}){0,4}[a-z]?)(?![A-Za-z0-9]|\.\d)"
        r"(?![\w./-]{0,200}+#\w)"  # The number starts a spec's key: `AC-1, 002-login#AC-4`.
    )


def _is_intentional(match: re.Match[str]) -> bool:
    """Return whether `match` is clearly an id: `req1` may be a variable, and `us 3` English."""
    return match["family"] == match["family"].upper() or match["gap"] == "-"


def _expand_continuation(
    previous: IdReference, continuation: re.Match[str], line: str
) -> list[IdReference]:
    """Return the references that the range or list `continuation` adds after `previous`."""
    previous_match = re.fullmatch(r"(.*?)(\d+(?:\.\d+)*)([a-z]?)", previous.raw_id)
    head, number = normalize_id(continuation["head"]), continuation["number"]
    if not previous_match or (
        head and not f"-{normalize_id(previous_match[1])}".endswith(f"-{head}")
    ):
        return []
    if not head and not _is_abbreviated_id(previous_match[2], continuation, line):
        return []
    if "." in previous_match[2] and "." not in number and not head:
        number = f"{previous_match[2].rpartition('.')[0]}.{number}"
    end = IdReference(
        previous_match[1] + number, normalize_id(previous_match[1] + number), previous.start
    )
    id_range = (
        parse_range(previous.key, end.key)
        if continuation["range"] or continuation["dash"]
        else None
    )
    if id_range is None:
        return [end]
    if not id_range.is_ascending:
        return [end] if head else []
    if id_range.is_too_wide:
        return [
            IdReference(previous.raw_id + continuation[0], end.key, end.start, is_too_wide=True)
        ]
    inner_keys = (f"{id_range.key_prefix}-{inner}" for inner in id_range.inner_numbers)
    return [
        *(IdReference(key, key, previous.start, is_inside_range=True) for key in inner_keys),
        end,
    ]


def _is_abbreviated_id(previous_number: str, continuation: re.Match[str], line: str) -> bool:
    """Return whether a bare number is an id, as in `FR-010/014` but not `AC-1, 3 requests`."""
    number = continuation["number"]
    if continuation["dash"] or ("." in number and "." not in previous_number):
        return False
    if "." in number or "#" in continuation["head"] or number.startswith("0"):
        return True
    if "." in previous_number and not continuation["range"]:
        return False
    terminator = re.compile(r"\s*(?:$|[-–—,.:;/&+)\]*、和与及]|\(|and\b)").match(
        line, continuation.end()
    )
    return bool(terminator) and len(number) <= len(previous_number.rpartition(".")[2]) + 1
