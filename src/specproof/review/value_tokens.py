"""Splits values and source text into tokens, so that an edit of one can be found in the other."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import Term

_UNSPACED_SCRIPTS = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD_PATTERN = rf"[^\W\d{_UNSPACED_SCRIPTS}][^\W{_UNSPACED_SCRIPTS}]*"
_TOKEN_PATTERN = rf"(\d[\d_]*(?:\.\d+)?)(?:[LlFfDdn]\b)?|({_WORD_PATTERN}|\S)"
_TEXT_OPS = frozenset({TermOp.STR, TermOp.NUM, TermOp.REGEX, TermOp.NAME, TermOp.ATTR, TermOp.KW})
_MAX_COMPARED_ITEMS = 5000
"""The diff takes quadratic time at worst, so a longer changed region is not split."""


def split_tokens(text: str) -> list[str]:
    """Split `text` into words, numbers and other characters. Escaped whitespace is whitespace."""
    matches = re.findall(_TOKEN_PATTERN, re.sub(r"\\[nrt]|\\(?=\W)", " ", text))
    return [number.replace("_", "").removesuffix(".0") or other for number, other in matches]


def list_words(text: str) -> list[str]:
    """List the lower-case words of `text`, whose names may be in camel or snake case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]


def list_value_tokens(value: Term) -> list[str]:
    """List the tokens of the literals and names in `value`, in order."""
    tokens: list[str] = []
    pending_parts = [value]
    while pending_parts and len(tokens) <= _MAX_COMPARED_ITEMS:
        part = pending_parts.pop()
        if part.op is TermOp.CONST:
            tokens.append(f"<{part.text}>")
        elif part.op in _TEXT_OPS:
            tokens += split_tokens(part.text) or ["<empty>"]
        pending_parts += reversed(part.args)
    return tokens


def iter_changed_ranges(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    """Yield each range of `old` that differs, with the range of `new` that replaces it."""
    start, old_end, new_end = 0, len(old), len(new)
    while start < min(old_end, new_end) and old[start] == new[start]:
        start += 1
    while start < min(old_end, new_end) and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    if max(old_end, new_end) - start > _MAX_COMPARED_ITEMS:
        yield slice(start, old_end), slice(start, new_end)
        return
    matcher = SequenceMatcher(None, old[start:old_end], new[start:new_end])
    for tag, *offsets in matcher.get_opcodes():
        if tag != "equal":
            indices = [start + offset for offset in offsets]
            yield slice(*indices[:2]), slice(*indices[2:])
