"""Tells an id that labels a line of a comment from one that a sentence only mentions."""

import re
from collections.abc import Container, Sequence

_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9_./#~-]*|[^\W\d_a-zA-Z]+")
_LABEL_WORD = re.compile(
    r"(?i)(?:test(?:s|ing)?|verif(?:y|ies)|validates?|covers?|checks?|implements|given|it|this"
    r"|req(?:uirement)?s?|acceptance|criteri(?:on|a)|user|story|spec|feature|scenario|task|case"
    r"|property|unit|integration|for|per|and|to|through|thru|[a-z]|(?-i:Test[A-Z_]\w*)"
    r"|(?:测试|验证|驗證|覆[盖蓋]|需求|要件|受け?入れ?基準|验收标准|テスト|検証|요구사항|검증|테스트|[和与及])+"
    r"|requisitos?|requerimientos?|valida|verifica)[.-]*"
)
_CROSS_REFERENCE = re.compile(
    r"(?i)(?:\b(?:see(?: also)?|cf|like|as(?: in| for| with)?|than|otherwise|else|but|vs|versus"
    r"|compare|(?:from|to|with|by|in|after|before|of))|参见|參見|参照|类似|否则)"
    r"[\s.:,]*(?:[\w./-]+#)?$"
)
_MAX_CROSS_REFERENCE_LENGTH = 80
_LABEL_SEPARATOR = re.compile(r"[:)\]|]|\s[-–—]|[–—]")


class LinePositions:
    """Where the prose of one line starts and ends, apart from its ids and their labels."""

    def __init__(self, line: str, lines: Sequence[str], index: int, families: Container[str]):
        """`line` is `lines[index]` with its families abbreviated."""
        prose = [word for word in _WORD.finditer(line) if _is_prose(word[0], families)]
        self._prose_start = prose[0].start() if prose else len(line)
        self._prose_end = prose[-1].end() if prose else 0
        previous_line = lines[index - 1] if index else ""
        next_line = lines[index + 1] if index + 1 < len(lines) else ""
        self._has_leading_label = (
            not (prose and _has_open_clause(previous_line) and line[:1].isalnum())
            or _LABEL_SEPARATOR.search(line, 0, self._prose_start) is not None
        )
        is_continued = (
            line.rstrip()[-1:].isalnum()
            and next_line.lstrip()[:1].islower()
            and ":" not in next_line
        )
        window_start = max(0, self._prose_end - _MAX_CROSS_REFERENCE_LENGTH)
        self._has_trailing_label = not (
            is_continued or _CROSS_REFERENCE.search(line, window_start, self._prose_end)
        )

    def is_at_edge(self, start: int) -> bool:
        """Return whether the id at offset `start` begins or ends the line, and not by wrapping."""
        if start < self._prose_start:
            return self._has_leading_label
        return start >= self._prose_end and self._has_trailing_label


def _is_prose(word: str, families: Container[str]) -> bool:
    has_digit = any(map(str.isdigit, word))
    return not (has_digit or word.rstrip("#-.") in families or _LABEL_WORD.fullmatch(word))


def _has_open_clause(line: str) -> bool:
    """Return whether `line` stops in mid-sentence."""
    ending = line.rstrip()[-_MAX_CROSS_REFERENCE_LENGTH:]
    return (
        ending.endswith(",")
        or (not ending.endswith((".", ":")) and bool(_CROSS_REFERENCE.search(ending)))
        or bool(re.search(r"\b(?:the|a|an|so|because|that|which|when|where|while|and|or)$", ending))
    )
