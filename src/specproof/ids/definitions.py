"""Parses the id at the start of an item's text."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from specproof.ids.grammar import (
    DASH,
    ID,
    NON_ID_TERM,
    REQUIREMENT,
    ROLE_BY_FAMILY,
    SCENARIO,
    STORY,
    IdRole,
)
from specproof.model.errors import InputError
from specproof.text.patterns import compile_lazily

_NON_ID_TERM = compile_lazily(NON_ID_TERM)
CHECKBOX = r"(?:\[[ xX~✓✔-]?\](?!\() *+)?"
_DECORATION = r"(?:<a [^<>]*+>(?:</a>)?|[\u2190-\u2bff\ufe0f\U0001f300-\U0001faff ])*+"
_OPENER = r"(?P<open>[*_`~\[【(]{0,5})"
_DELIMITER = compile_lazily(
    r"(?:[*_`~\]】)]++(?![,，'’])|[ \t]*+(?:[:：(（\[【|]|[-—–]+(?:\s|$)|[—–]|[.)、](?!\w)|$))",
    re.M,
)
_BARE_NUMBER = (
    r"(?:\d++[A-Za-z]?(?![A-Za-z])|(?<![A-Za-z])(?-i:[A-Z]\d*+)(?![A-Za-z]))(?:[.-]\d++[a-z]?)*+"
)
_HAN_DIGITS = "一二三四五六七八九"
_HAN_NUMBER = rf"(?:[{_HAN_DIGITS}]?十[{_HAN_DIGITS}]?|[{_HAN_DIGITS}])(?!\w)"
_SECTION_NUMBER = r"(?:§?\d++(?:\.\d++)*+[.:]? ++)?"
_DEFINITION = compile_lazily(
    r"[*_]|\[[^\]]*+\] |[^\s(（:：]++(?: [^\s(（:：]++)?(?: ?[(（][^)）]*+[)）])? ?[:：]"
)
_FAMILY = compile_lazily(r"[^\W\d_]*")
_PUNCTUATION = compile_lazily(r"\s*+(?:[:：]|[-—–]++(?=\s)|[—–]++|[.)、](?!\w))?\s*+")
_CLOSERS = str.maketrans("[【(", "]】)")


class IdPrefix(NamedTuple):
    id: str
    role: IdRole
    """The kind of item that the id's family, or the keyword before it, implies."""
    rest: str
    """The text after the id."""
    is_delimited: bool = True
    """Punctuation or emphasis follows the id, as in a definition rather than a sentence."""
    has_keyword_prefix: bool = False
    """`Requirement 2` or `Scenario 3a`: the id is a bare number."""


class IdParser:
    def __init__(self, custom_patterns: tuple[str, ...]) -> None:
        try:
            self._custom_patterns = [re.compile(pattern) for pattern in custom_patterns]
        except re.error as error:
            raise InputError(f"id-patterns: {error.pattern!r} is not valid: {error}.") from None
        self._leading_markup = re.compile(rf"{CHECKBOX}{_DECORATION}{_OPENER}")
        self._id_pattern = re.compile(rf"{_SECTION_NUMBER}(?P<id>{ID})")
        self._keyword_pattern = re.compile(
            rf"{_SECTION_NUMBER}(?i:(?P<requirement>(?:(?:non-?)?functional )?(?:{REQUIREMENT}))"
            rf"|{SCENARIO}|(?P<story>{STORY})) *+#?"
            rf"(?:(?<![A-Za-z])(?P<id>{ID})|(?P<number>{_BARE_NUMBER})|(?P<han>{_HAN_NUMBER})"
            r"|(?=[*_]* ?[:：]))"
        )
        self.parse_prefix = lru_cache(512)(self._parse_prefix)

    def is_id(self, text: str) -> bool:
        return self._is_custom_id(text) or bool(
            self._id_pattern.fullmatch(text) and _is_plausible(text)
        )

    def starts_definition(self, text: str) -> bool:
        """Return whether `text` starts a definition: `AC-2: ...` or `**FR-1** ...`."""
        id_prefix = self.parse_prefix(text)
        if not id_prefix or not id_prefix.is_delimited or not (id_prefix.id or id_prefix.rest):
            return False
        if not id_prefix.role and "-" not in id_prefix.id and not self._is_custom_id(id_prefix.id):
            return False
        return bool(_DEFINITION.match(text))

    def _is_custom_id(self, text: str) -> bool:
        return any(pattern.fullmatch(text) for pattern in self._custom_patterns)

    def _parse_prefix(self, text: str) -> IdPrefix | None:
        markup = self._leading_markup.match(text)
        assert markup
        position, opener = markup.end(), markup["open"]
        for pattern in self._custom_patterns:
            if (match := pattern.match(text, position)) and match[0]:
                return IdPrefix(match[0], get_role(match[0]), _get_text_after(match, opener))
        match = self._id_pattern.match(text, position)
        if match and _is_plausible(match["id"]):
            role, is_delimited = get_role(match["id"]), _is_delimited(match)
            if (
                is_delimited
                or (role not in ("", "other") and " " not in match["id"])
                or match["id"].count("-") > 1
            ):
                return IdPrefix(
                    format_id(match["id"]), role, _get_text_after(match, opener), is_delimited
                )
        match = self._keyword_pattern.match(text, position)
        id_prefix = _make_keyword_prefix(match, opener) if match else None
        # `Scenario: AC-2: ...`
        inner_match = (
            self._id_pattern.match(id_prefix.rest)
            if id_prefix and id_prefix.role == "criterion" and not id_prefix.id
            else None
        )
        if (
            inner_match
            and get_role(inner_match["id"]) == "criterion"
            and _is_plausible(inner_match["id"])
        ):
            return IdPrefix(
                format_id(inner_match["id"]), "criterion", _get_text_after(inner_match, "")
            )
        return id_prefix


def _make_keyword_prefix(match: re.Match[str], opener: str) -> IdPrefix | None:
    role: IdRole = "requirement" if match["requirement"] else "criterion"
    raw_id = format_id(match["id"] or match["number"] or _convert_han_number(match["han"] or ""))
    has_keyword_prefix = not (match["id"] and len(raw_id) > 2 and _is_plausible(raw_id))
    if has_keyword_prefix and len(raw_id) > 2 and not any(map(str.isdigit, raw_id)):
        return None
    rest = _get_text_after(match, opener)
    return IdPrefix(
        raw_id, "story" if match["story"] else role, rest, _is_delimited(match), has_keyword_prefix
    )


def _convert_han_number(han_number: str) -> str:
    """Convert `han_number` to decimal digits: `二十一` gives `21`."""
    tens, ten, ones = han_number.rpartition("十")
    value = _HAN_DIGITS.index(ones) + 1 if ones else 0
    value += 10 * (_HAN_DIGITS.index(tens) + 1) if ten else 0
    return str(value or "")


def _is_delimited(match: re.Match[str]) -> bool:
    return bool(_DELIMITER.match(match.string, match.end()))


@cache
def get_id_parser(custom_patterns: tuple[str, ...]) -> IdParser:
    return IdParser(custom_patterns)


@lru_cache(1024)
def get_family(raw_id: str) -> str:
    """Return the leading letters of `raw_id` in uppercase: `FR` for `FR-001`."""
    match = _FAMILY.match(raw_id)
    return match[0].upper() if match else ""


def get_role(raw_id: str) -> IdRole:
    return ROLE_BY_FAMILY.get(get_family(raw_id), "")


def _is_plausible(raw_id: str) -> bool:
    if not any(map(str.isdigit, raw_id)):
        # `AC-A` and `NFR-Migration`, but not `US-based` or `AC-powered`.
        prefix, _, name = raw_id.partition("-")
        return ROLE_BY_FAMILY.get(prefix) in ("criterion", "requirement") and name[:1].isupper()
    return bool(get_role(raw_id)) or not _NON_ID_TERM.match(raw_id)


def format_id(raw_id: str) -> str:
    """Return `raw_id` with ASCII punctuation and no space, so that a tag can contain it."""
    if not raw_id.isascii():
        raw_id = re.sub(DASH, "-", unicodedata.normalize("NFKC", raw_id))
    return re.sub("[ #]+", "-", raw_id) if " " in raw_id or "#" in raw_id else raw_id


def _get_text_after(match: re.Match[str], opener: str) -> str:
    """Return the text after the id in `match`, without its punctuation and with balanced markup."""
    rest = match.string[match.end() :]
    while opener and rest.startswith(opener[-1].translate(_CLOSERS)):
        opener, rest = opener[:-1], rest[1:]
    rest = _strip_punctuation(rest)
    closer = opener[::-1].translate(_CLOSERS)
    if opener and rest.startswith(closer):
        return _strip_punctuation(rest[len(closer) :])
    return opener + rest


def _strip_punctuation(rest: str) -> str:
    return _PUNCTUATION.sub("", rest, count=1)
