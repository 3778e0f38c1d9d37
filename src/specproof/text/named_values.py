"""The values that a criterion names: code spans, quotations, identifiers and numbers."""

import re
import unicodedata
from collections.abc import Iterator
from http import HTTPStatus
from typing import Literal, NamedTuple

from specproof.text import value_keywords as keywords

type ValueRole = Literal["outcome", "input", "unknown"]
type ValueKind = Literal[
    "status", "exit-code", "duration", "amount", "number", "error-type", "result", "text"
]

_CONTEXT_LENGTH = 32
_VALUE = re.compile(
    rf"""`(?P<code>[^`]{{1,300}})`
    | (?:(?<![A-Za-z0-9])["“„]|[«「『])(?P<quotation>[^"“”«»「」『』]{{1,300}})["“”»」』]
    | (?<![\w'])['‘](?P<single_quotation>[^'‘’]{{1,80}})['’](?![A-Za-z])
    | (?<![A-Za-z0-9_.\#-])(?:
        (?P<number>\d{{1,3}}(?:,\d{{3}}){{1,5}}(?:\.\d+)?|\d{{1,18}}(?:[.,]\d{{1,9}})?)
          (?![\d_]|[.:-]\d|(?:st|nd|rd|th|xx)\b)
        | (?P<identifier>[A-Z][A-Za-z]+(?:Error|Exception)|[A-Z]{{2,}}(?:_[A-Z0-9]+)+
            |(?:X|Retry|Content|Cache|Set|WWW)(?:-[A-Z][A-Za-z]+)+)(?![A-Za-z0-9])
        | (?P<word>{"|".join(map(re.escape, keywords.NUMBER_WORDS))})\b(?!-)
    )""",
    re.VERBOSE,
)
_CLAUSE_MARKER = re.compile(
    # The first group skips the inside of ASCII words, where no marker starts.
    r"(?:\b(?=\w)|(?=[^ -~]|[,.;=-]))"
    rf"(?:(?P<start>{keywords.CONDITION_START})|(?P<end>{keywords.CONDITION_END})"
    rf"|(?P<verb>{keywords.RESULT_VERB})|(?P<comma>[,，](?!\d))|(?P<period>[.;。；](?!\w)|。))",
    re.IGNORECASE,
)
_FILLER = (
    r"""(?:[\s`"'“「«*:=(]|\b(?:an?|the|with|is|of|as|to|be|http)\b|[はがをの为為是码碼는은])*"""
)
_STATUS_CODES = frozenset(status.value for status in HTTPStatus if status >= HTTPStatus.OK)


class NamedValue(NamedTuple):
    text: str
    """The value without its quotation marks, in NFKC form."""
    start: int
    end: int
    """`criterion_text[start:end]` is the value as written."""
    number: float | None
    """Its numeric value, if it is a number."""
    role: ValueRole
    """The clause that contains it. Unknown if the wording does not tell."""
    kind: ValueKind = "text"
    """`result` is text that the wording calls a state, error, message, header or return value."""
    unit_seconds: float = 0
    """For a duration, the length of its unit."""
    is_bound: bool = False
    """It is a limit or an approximation: "at most 3"."""
    is_operand: bool = False
    """The result is computed from it: "10% off", "$1 per day"."""
    is_excluded: bool = False
    """It is negated, or only an example: "not 500"."""

    @property
    def equivalent_numbers(self) -> list[float]:
        """The number in each unit that code may use: 15 minutes are also 900 and 900,000."""
        if self.number is None:
            return []
        if self.kind in ("status", "exit-code", "result"):
            return [self.number]
        if seconds := self.number * self.unit_seconds:
            return [seconds / unit for unit in (1e-9, 1e-6, *keywords.SECONDS_BY_UNIT.values())]
        factors = [1, 100, 0.01]
        factors += [] if self.kind == "amount" else [1e3, 1e4, 1e6, 2**10, 2**20, 2**30]
        return [self.number * factor for factor in factors]


class Clause(NamedTuple):
    start: int
    end: int
    role: ValueRole


def find_named_values(criterion_text: str) -> list[NamedValue]:
    """Return every value in `criterion_text`, in order."""
    matches = list(_VALUE.finditer(criterion_text))
    if not matches:
        return []
    clauses = iter(split_clauses(criterion_text))
    clause = next(clauses)
    values = []
    for match in matches:
        while clause.end <= match.start():
            clause = next(clauses)
        values.append(_classify_value(match, clause))
    return values


def find_outcome_values(criterion_text: str) -> list[NamedValue]:
    """Return the values in `criterion_text`, except those that its wording marks as inputs."""
    values = find_named_values(criterion_text)
    return [value for value in values if value.role != "input" and not value.is_excluded]


def split_clauses(criterion_text: str) -> list[Clause]:
    """Split `criterion_text` into consecutive conditions, outcomes and text of unknown role."""
    masked_text = _VALUE.sub(lambda match: "0" * len(match[0]), criterion_text)
    return list(_iter_clauses(masked_text))


def _iter_clauses(text: str) -> Iterator[Clause]:
    start = 0
    role: ValueRole = "unknown"
    # In "Given a, b, when c, then d", a comma does not end the condition.
    markers = list(_CLAUSE_MARKER.finditer(text))
    last_end = max((match.start() for match in markers if match["end"]), default=0)
    last_comma = max(text.rfind(","), text.rfind("，"))
    is_leading_condition = False
    subordinate_start = 0
    for match in markers:
        next_role: ValueRole
        if match["start"]:
            next_role = "input"
            if re.fullmatch(keywords.SUBORDINATOR, match[0]):
                subordinate_start = match.start()
            if role != "input":
                is_leading_condition = match.start() < last_comma and not any(
                    map(str.isalpha, text[start : match.start()])
                )
        elif match["end"]:
            role, next_role = "input" if role == "unknown" else role, "outcome"
        elif match.start() < last_end:
            continue
        elif match["verb"] and role == "input" and subordinate_start:
            # In "It warns if the API returns 503", the verb belongs to the condition.
            has_verb = has_keyword(keywords.COPULA, text[subordinate_start : match.start()])
            subordinate_start = 0
            next_role = "outcome" if has_verb and not is_leading_condition else "input"
        elif match["verb"] and not (role == "input" and is_leading_condition):
            role, next_role = "input" if role == "unknown" else role, "outcome"
        elif match["comma"] and role == "input":
            next_role = "outcome"
        elif match["period"]:
            next_role = "unknown"
        else:
            continue
        if next_role != role:
            yield Clause(start, match.start(), role)
            start, role = match.start(), next_role
            subordinate_start = subordinate_start if role == "input" else 0
    yield Clause(start, len(text) + 1, role)


def _classify_value(match: re.Match[str], clause: Clause) -> NamedValue:
    start, end = match.span(match.lastgroup or 0)
    text = _normalize_text(match.string[start:end])
    before = _normalize_text(match.string[max(0, start - _CONTEXT_LENGTH) : start])
    after = _normalize_text(match.string[end : end + _CONTEXT_LENGTH])
    # The words of another clause or value do not describe this one.
    near_before = re.split(r"[,;、。]|\. |\band\b", before)[-1]
    near_after = re.split(r"[,;、。]|\. |\band\b", after)[0]
    number = _parse_number(text)
    is_result = _ends_with(f"{keywords.RESULT_VERB}|{keywords.RESULT_NOUN}", before) or bool(
        re.match(
            rf"(?i){_FILLER}[”」»]?\s?(?:{keywords.RESULT_NOUN}|[을를]? ?{keywords.RESULT_SUFFIX})",
            after,
        )
    )
    unit_seconds = _find_unit_seconds(after) if number is not None else 0
    kind: ValueKind = "result" if is_result else "text"
    if re.fullmatch(r"[\w.]*[a-z](?:Error|Exception)|Err[A-Z]\w+", text):
        kind = "error-type"
    elif re.fullmatch(r"[A-Z][A-Za-z]*(?:-[A-Z][A-Za-z]+)+", text):
        kind = "result"
    elif unit_seconds:
        kind = "duration"
    elif number is not None:
        kind = _classify_number(text, before, after, is_result=is_result)
    describes_subject = clause.role == "unknown" and (
        (
            start < 2 * _CONTEXT_LENGTH
            and has_keyword(keywords.SUBJECT_MODIFIER, match.string[:start])
        )
        or (has_keyword(r"^(?:an?|the) \W?$", before) and has_keyword(keywords.INPUT_SUFFIX, after))
    )
    near_text = f"{near_before}0{near_after[:12]}"
    return NamedValue(
        text,
        start,
        end,
        number,
        "input" if describes_subject else clause.role,
        kind,
        unit_seconds,
        is_bound=kind not in ("status", "exit-code") and has_keyword(keywords.BOUND, near_text),
        is_operand=has_keyword(keywords.ARITHMETIC, near_text),
        is_excluded=has_keyword(rf"(?:{keywords.NEGATION})(?:\W+\w+){{0,3}}\W*$", near_before)
        or has_keyword(rf"^.{{0,6}}(?:{keywords.NEGATION_SUFFIX})", near_after),
    )


def _classify_number(text: str, before: str, after: str, *, is_result: bool) -> ValueKind:
    if _ends_with(keywords.EXIT_CODE, before):
        return "exit-code"
    if _ends_with(keywords.CURRENCY, before) or has_keyword(rf"^\s?(?:{keywords.CURRENCY})", after):
        return "amount"
    if not text[:3].isdigit() or text[3:4].strip() or int(text[:3]) not in _STATUS_CODES:
        return "result" if _ends_with(keywords.CODE_NOUN, before) else "number"
    # A round number may be a quantity: "returns 200 rows".
    is_round = text.endswith("00")
    has_unit = has_keyword(r"^\s?(?:%|[a-z]+s\b|[kmg]b\b|px|[件条個个文字行人名回次개건])", after)
    if has_unit and not has_keyword(r"^\s?(?:status|is|as|unless)\b", after):
        return "number"
    has_context = is_result or has_keyword(r"(?:http|→|->|=>)\W*$", before)
    has_phrase = HTTPStatus(int(text[:3])).phrase.lower() in f"{text}{after}".lower()
    return "status" if has_context or has_phrase or not is_round else "number"


def _parse_number(text: str) -> float | None:
    if text in keywords.NUMBER_WORDS:
        return keywords.NUMBER_WORDS[text]
    if re.fullmatch(r"[2-5]\d\d [A-Z][A-Za-z ]+", text):  # `404 Not Found`
        return float(text[:3])
    digits = re.sub(r",(?=\d{3}\b)", "", text).replace(",", ".")
    return float(digits) if re.fullmatch(r"\d{1,30}(?:\.\d+)?", digits) else None


def _find_unit_seconds(following_text: str) -> float:
    for pattern, seconds in keywords.SECONDS_BY_UNIT.items():
        if has_keyword(rf"^`?[ -]?(?:{pattern})(?![a-z])", following_text):
            return seconds
    return 0


def has_keyword(pattern: str, text: str) -> bool:
    """Return whether `text` contains `pattern`, in any letter case."""
    return re.search(pattern, text, re.IGNORECASE) is not None


def _ends_with(pattern: str, text: str) -> bool:
    return has_keyword(rf"(?:{pattern}){_FILLER}$", text)


def _normalize_text(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text)
