"""Splitting of identifiers into words, and of prose and code into comparable terms."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise

from specproof.text.patterns import compile_lazily

IDENTIFIER_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_A-Za-z]+"
"""One word of an identifier. Non-ASCII letters form their own word: `验证ac1` has three."""

_UNSPACED_SCRIPTS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Hiragana is mostly grammatical particles, so it acts as a separator.
_CHUNK = compile_lazily(
    rf"[\u30a0-\u30ff]+|[\u0e00-\u0e7f\u3400-\u9fff\uac00-\ud7af]+|[^\W{_UNSPACED_SCRIPTS}]+"
)
_ASCII_CHUNK = compile_lazily(r"[A-Za-z0-9_]+")
# Unlike IDENTIFIER_WORD, this keeps `café` in one word.
_PROSE_WORD = compile_lazily(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_UNSPACED_CHARACTER = compile_lazily(f"[{_UNSPACED_SCRIPTS}]")
_INFLECTION = compile_lazily(
    r"(?<=...)(?:ions?|ments?|ings?|ly|ie[sd]|e[sdr]?|ers|ors?|y|(?<!s)s)$"
)
_MAX_STEM_LENGTH = 7
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an and are as at be by for from has have if in is it its of on or that the then this to
        was when will with given shall should must can test tests it assert expect self def func
        void public const let var t err nil""",
    )
)


def split_identifier(identifier: str) -> list[str]:
    """Split `identifier` into words, keeping case: `toHTTPCode2` gives to, HTTP, Code and 2."""
    return re.findall(IDENTIFIER_WORD, identifier)


def extract_terms(text: str) -> list[str]:
    """Return the lowercase word stems of `text`, without stop words.

    `RetryAfter`, `retry_after` and `Retry-After` give the same terms. A script that has no spaces
    gives character bigrams.
    """
    return list(chain.from_iterable(map(_tokenize_chunk, _split_chunks(text))))


def extract_term_set(text: str) -> set[str]:
    """Return the distinct `extract_terms` of `text`."""
    return set(chain.from_iterable(map(_tokenize_chunk, set(_split_chunks(text)))))


def _split_chunks(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_CHUNK.findall(text)
    return _CHUNK.findall(unicodedata.normalize("NFKC", text))


def make_bigrams(words: list[str]) -> list[str]:
    """Return each pair of adjacent `words`, joined by a space."""
    return [f"{first} {second}" for first, second in pairwise(words)]


@lru_cache(2**16)
def _tokenize_chunk(chunk: str) -> tuple[str, ...]:
    if not chunk.isascii() and _UNSPACED_CHARACTER.match(chunk):
        return tuple(chunk[index : index + 2] for index in range(max(1, len(chunk) - 1)))
    words = [word.lower() for word in _PROSE_WORD.findall(chunk)]
    return tuple(_stem_word(word) for word in words if word not in _STOP_WORDS)


def _stem_word(word: str) -> str:
    if word.isdigit():
        return word
    stem = _INFLECTION.sub("", word, count=1)[:_MAX_STEM_LENGTH]
    return stem[:-1] if stem[-1] == stem[-2:-1] else stem  # `dropping` gives `drop`.
