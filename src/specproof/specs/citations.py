"""Parses the requirements that a criterion cites: `(REQ-1, REQ-2)` or `Covers: REQ-1`."""

import re
from collections import Counter

from specproof.ids.definitions import IdParser, format_id, get_family, get_role
from specproof.ids.grammar import REQUIREMENT
from specproof.ids.normalize import normalize_id
from specproof.ids.ranges import (
    RANGE_DASHES,
    RANGE_IDEOGRAPHS,
    RANGE_SYMBOL,
    RANGE_WORD,
    parse_range,
)
from specproof.specs.keywords import CITATION_KEYWORD
from specproof.text.patterns import compile_lazily

_RANGE = rf"{RANGE_SYMBOL}|[{RANGE_DASHES}]|(?:{RANGE_WORD})\b|(?<= )-(?= (?:REQ|N?FR|RN?F)[-\d])"
# A range ideograph is a word character, so it must be excluded after a digit: `REQ-1至REQ-3`.
_SEGMENT = rf"(?:[^\W_{RANGE_IDEOGRAPHS}]++|(?<!\d)[{RANGE_IDEOGRAPHS}])++"
# Any word with a digit, or two uppercase words. `IdParser.is_id` then decides whether it is an id.
_POSSIBLE_ID = (
    rf"(?!(?:{RANGE_WORD})\b)"
    r"(?:(?:REQ|N?FR) #?(?=\d))?(?=[\w.‑-]{0,40}?\d|[A-Z]++-[A-Z])"
    rf"{_SEGMENT}(?:[-_.‑]{_SEGMENT})*+"
)
_ID_LIST = rf"(?!\d){_POSSIBLE_ID}(?:(?:[ ,，、;；/&+]|and\b|{_RANGE}){{1,8}}+{_POSSIBLE_ID})*+"
_BRACKETED_CITATION = compile_lazily(
    rf"(?P<emphasis>[*_]{{0,2}})[(（\[【] ?(?:(?i:{CITATION_KEYWORD}|→)[*_:： ]{{0,6}}+)?"
    rf"(?P<ids>{_ID_LIST}) ?[)）\]】](?!\()(?P=emphasis)"
)
_KEYWORD_CITATION = compile_lazily(
    rf"(?<![A-Za-z\d_*])[*_]{{0,2}}(?:(?i:{CITATION_KEYWORD})[*_]{{0,2}} ?[:：][*_]{{0,2}}|→)"
    rf" ?(?P<ids>{_ID_LIST})[*_.]{{0,3}}"
)
_NUMBER_LIST = r"\d{1,4}(?![.\d])(?: ?(?:[,，、/~〜–-]|and|[和与及と]) ?\d{1,4}(?![.\d]))*+"
_NUMBERED_CITATION = compile_lazily(
    rf"[(（\[【] ?(?:(?:{CITATION_KEYWORD})[:： ]*)?"
    rf"(?:{REQUIREMENT})s?[:： ]*+({_NUMBER_LIST}) ?[)）\]】]",
    re.I,
)
_LEADING_CITATION = compile_lazily(rf"\A(?=(?:REQ|N?FR|RN?F)[-\d])(?P<ids>{_ID_LIST})[:：]")
_LIST_TOKEN = compile_lazily(rf"(?P<range>{_RANGE})|{_POSSIBLE_ID}")
_BARE_NUMBER = compile_lazily(r"\d++[a-z]?")
_LAST_NUMBER = compile_lazily(r"(?P<prefix>.*\D)(?P<number>\d{1,9})[a-z]?")
_HYPHEN_RANGE = compile_lazily(
    r"(?P<first>(?P<prefix>.{0,40}\D)\d{1,9})-(?P=prefix)?(?P<last>\d{1,9})"
)
_MARKED_UP_ID = compile_lazily(r"\[([\w.-]++)\]\([^()]*+\)|`([\w.-]++)`")
_LEADING_PUNCTUATION = compile_lazily(r"[ :：]*+(?:[-—–] )?")


class CitationParser:
    """Parses citations in one spec. Only an id of a requirement family counts as a citation."""

    def __init__(self, requirement_ids: list[str], id_parser: IdParser) -> None:
        self._id_parser = id_parser
        self._defined_ids = set(requirement_ids)
        self._defined_keys = set(map(normalize_id, requirement_ids))
        self._families = set(map(get_family, requirement_ids))

    def extract_citations(self, text: str) -> tuple[str, list[str]]:
        """Return `text` without its citations, and the cited ids."""
        cited_ids: list[str] = []

        def remove_citation(match: re.Match[str]) -> str:
            if match["ids"] in self._defined_ids:
                cited_ids.append(match["ids"])
                return ""
            listed_ids = parse_id_list(match["ids"], self._id_parser)
            cited_ids.extend(self.select_requirement_ids(listed_ids))
            return "" if listed_ids and all(map(self._is_requirement_id, listed_ids)) else match[0]

        if "REQ-1" in self._defined_keys:
            text = _NUMBERED_CITATION.sub(_format_numbered_citation, text)
        if ("](" in text or "`" in text) and (unmarked := _MARKED_UP_ID.sub(r"\1\2", text)) != text:
            # Collect the ids in links and code spans, but keep that markup in the text.
            _KEYWORD_CITATION.sub(
                remove_citation, _BRACKETED_CITATION.sub(remove_citation, unmarked)
            )
        rest = _LEADING_CITATION.sub(remove_citation, text) if text[:1] in "RNF" else text
        rest = _BRACKETED_CITATION.sub(remove_citation, rest)
        if ":" in rest[2:] or not rest.isascii():
            rest = _KEYWORD_CITATION.sub(remove_citation, rest)
        if cited_ids and rest[:1] != text[:1]:
            rest = _LEADING_PUNCTUATION.sub("", rest, count=1)
        return rest, cited_ids

    def select_requirement_ids(self, raw_ids: list[str]) -> list[str]:
        """Return the `raw_ids` of a requirement family, with `REQ-1-REQ-3` expanded."""
        return [
            *self._expand_hyphen(raw_id) for raw_id in raw_ids if self._is_requirement_id(raw_id)
        ]

    def get_ids_by_short_key(self) -> dict[str, str]:
        """Map `REQ-11` to `REQ-AUTH-011`, if every requirement id has that longer form."""
        if not all(raw_id.count("-") > 1 for raw_id in self._defined_ids):
            return {}
        short_keys = {
            raw_id: normalize_id(f"{get_family(raw_id)}-{raw_id.rpartition('-')[2]}")
            for raw_id in self._defined_ids
        }
        key_counts = Counter(short_keys.values())
        return {key: raw_id for raw_id, key in short_keys.items() if key_counts[key] == 1}

    def _is_requirement_id(self, raw_id: str) -> bool:
        return (
            raw_id in self._defined_ids
            or get_role(raw_id) == "requirement"
            or get_family(raw_id) in self._families
        )

    def _expand_hyphen(self, raw_id: str) -> list[str]:
        """Expand `raw_id` if it is undefined, and a hyphen in it joins two defined ids in order."""
        match = raw_id not in self._defined_ids and _HYPHEN_RANGE.fullmatch(raw_id)
        if not match or normalize_id(raw_id) in self._defined_keys:
            return [raw_id]
        first_id, last_id = match["first"], match["prefix"] + match["last"]
        keys = normalize_id(first_id), normalize_id(last_id)
        id_range = parse_range(*keys) if self._defined_keys.issuperset(keys) else None
        if not id_range or not id_range.is_ascending:
            return [raw_id]
        return [first_id, *_list_inner_ids(first_id, last_id), last_id]


def _format_numbered_citation(match: re.Match[str]) -> str:
    """Return `（需求 1、2）` as `(REQ-1、REQ-2)`."""
    numbers = re.sub("[和与及と]", ",", match[1].replace("-", "~"))
    return f"({re.sub(r'\d+', r'REQ-\g<0>', numbers)})"


def parse_id_list(text: str, id_parser: IdParser) -> list[str]:
    """Return every id in `text`, a list with ranges such as `REQ-1..REQ-3, FR-010/014`."""
    raw_ids: list[str] = []
    follows_range_separator = False
    for token in _LIST_TOKEN.finditer(text):
        raw_id = token[0]
        if (
            raw_ids
            and _BARE_NUMBER.fullmatch(raw_id)
            and (previous := _LAST_NUMBER.fullmatch(raw_ids[-1]))
        ):
            raw_id = previous["prefix"] + raw_id
        if not token["range"] and id_parser.is_id(raw_id):
            if follows_range_separator and raw_ids:
                raw_ids += _list_inner_ids(raw_ids[-1], raw_id)
            raw_ids.append(format_id(raw_id))
        follows_range_separator = bool(token["range"])
    return raw_ids


def _list_inner_ids(first_id: str, last_id: str) -> list[str]:
    """Return the ids between `first_id` and `last_id`, zero-padded like `first_id`."""
    id_range = parse_range(normalize_id(first_id), normalize_id(last_id))
    first = _LAST_NUMBER.fullmatch(first_id)
    if not id_range or not first:
        return []
    width = len(first["number"])
    return [f"{first['prefix']}{number:0{width}}" for number in id_range.inner_numbers]
