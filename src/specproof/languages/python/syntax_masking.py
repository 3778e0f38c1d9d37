"""Rewrites the Python syntax that tree-sitter-python 0.25 lacks into syntax of the same length.

| Source                 | Masked                 |
| ---------------------- | ---------------------- |
| `lazy import x`        | `import      x`        |
| `{**d for d in ds}`    | `{_:d for d in ds}`    |
| `[*(a + b) for ...]`   | `[~(a + b) for ...]`   |
| `class Box[T = int]`   | `class Box[T | int]`   |

No operand is removed, so an edit to masked code still changes the tree.
"""

import io
import tokenize
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

_NON_ASCII_TO_UNDERSCORE = bytes(range(128)) + b"_" * 128
_IGNORED_TOKEN_TYPES = (
    tokenize.COMMENT,
    tokenize.NL,
    tokenize.FSTRING_MIDDLE,
    tokenize.TSTRING_MIDDLE,
)
_OPENING_BRACKETS = ("(", "[", "{")
_CLOSING_BRACKETS = (")", "]", "}")


class _Token(NamedTuple):
    text: str
    offset: int


def mask_unsupported_syntax(data: bytes, lazy_padding: bytes) -> bytes:
    """Return `data` with unsupported syntax masked.

    The whitespace byte `lazy_padding` follows the keyword of an import that was lazy.
    """
    tokens = _tokenize_source(data)
    masked_data = bytearray(data)
    for offset, replacement in _iter_replacements(data, tokens, lazy_padding):
        masked_data[offset : offset + len(replacement)] = replacement
    return bytes(masked_data)


def _tokenize_source(data: bytes) -> list[_Token]:
    """Return the tokens of `data` up to the first lexical error."""
    start = len(BOM_UTF8) if data.startswith(BOM_UTF8) else 0
    # In ASCII text, a column is also a byte offset.
    text = data[start:].translate(_NON_ASCII_TO_UNDERSCORE).decode().replace("\r", " ")
    line_offsets = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=start))
    tokens = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text.replace("\\ \n", " \\\n")).readline):
            if token.type not in _IGNORED_TOKEN_TYPES:
                line, column = token.start
                tokens.append(_Token(token.string, line_offsets[line - 1] + column))
    return tokens


def _iter_replacements(
    data: bytes, tokens: list[_Token], lazy_padding: bytes
) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and the new bytes of each masked construct."""
    texts = [token.text for token in tokens]
    open_brackets: list[int] = []  # Indexes into `tokens`.
    for index, (text, offset) in enumerate(tokens):
        if text in _OPENING_BRACKETS:
            open_brackets.append(index)
        elif text in _CLOSING_BRACKETS:
            del open_brackets[-1:]
        elif open_brackets:
            bracket = open_brackets[-1]
            if text == "for" and (mask := _get_unpacking_mask(texts, bracket)):
                yield tokens[bracket + 1].offset, mask
            elif text == "=" and _is_type_parameter_list(texts, bracket):
                yield offset, b"|"
        elif text in ("import", "from") and index and texts[index - 1] == "lazy":
            lazy_offset = tokens[index - 1].offset
            is_module_name = index >= 2 and texts[index - 2] in ("from", ".", "...")
            if not is_module_name and b"\n" not in data[lazy_offset:offset]:
                yield lazy_offset, text.encode() + lazy_padding * (offset - lazy_offset)


def _get_unpacking_mask(texts: list[str], bracket: int) -> bytes | None:
    """Return the mask of the unpacking operator that starts the comprehension at `bracket`."""
    operator = texts[bracket + 1]
    if operator == "**":
        return b"_:"
    # The grammar accepts `*` before a name.
    return b"~" if operator == "*" and not texts[bracket + 2].isidentifier() else None


def _is_type_parameter_list(texts: list[str], bracket: int) -> bool:
    """Return whether the token at index `bracket` opens the type parameters of a definition."""
    return texts[bracket] == "[" and bracket >= 2 and texts[bracket - 2] in ("class", "def", "type")
