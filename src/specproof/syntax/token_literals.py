"""Normalization of numbers, strings and directive comments that several languages share."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import groupby

lazy from tree_sitter import Node

from specproof.syntax.nodes import get_node_text

type Parts = list[Node | str]
"""A sequence of finished tokens and of nodes that are still to be tokenized."""

DIRECTIVE = re.compile(
    r"//go:(?:build|embed) .*|// \+build .*|// (?:Unordered o|O)utput:.*|@ts-expect-error"
    r"|@(?:jest|vitest)-environment.*|@(?:test|dataProvider|depends|requires|before|after)\b[^*\n]*"
)
"""Comments that affect a compiler or a test runner."""

_DECIMAL = re.compile(r"(\d+\.\d*|\.\d+|\d+(?=e))(e[+-]?\d{1,4})?([a-z]?)")
_ESCAPE = re.compile(r"\\(x\w\w|u\{\w+\}|u\w{4}|U\w{8}|N\{[^}]*\}|.)", re.DOTALL)
_MAX_EXPECTED_OUTPUT_LINES = 200


def extract_directives(comment: Node) -> list[str]:
    """Return the tokens of `comment`: its directives, or its line of an `Output:` comment."""
    text = get_node_text(comment)
    sibling = comment.prev_sibling
    while sibling and sibling.type == "comment":
        if b"utput:" in (sibling.text or b""):  # The expected output of a Go example.
            return [text.strip("/ ")]
        if comment.start_point.row - sibling.start_point.row > _MAX_EXPECTED_OUTPUT_LINES:
            break
        sibling = sibling.prev_sibling
    return [" ".join(directive.split()) for directive in DIRECTIVE.findall(text)]


def normalize_number(literal: str, *, has_integer_type: bool) -> str:
    """Return the canonical form of `literal`. Without `has_integer_type`, `1` equals `1.0`."""
    text = literal.lower().replace("_", "")
    if not has_integer_type and text.isdecimal() and text[0] != "0":
        text += "."
    if not (match := _DECIMAL.fullmatch(text)):
        return text
    _, digit_values, exponent = Decimal(match[1] + (match[2] or "")).as_tuple()
    digits = "".join(map(str, digit_values))
    significant_digits = digits.rstrip("0")
    if not significant_digits:
        return f"0.0{match[3]}" if has_integer_type else "0"
    return f"{significant_digits}e{int(exponent) + len(digits) - len(significant_digits)}{match[3]}"


def normalize_escapes(text: str) -> str:
    """Return `text` without the escape differences that formatters cause: quotes and digit case.

    Other escapes are not decoded, because their meaning depends on the kind of literal.
    """

    def normalize_escape(match: re.Match[str]) -> str:
        escape = match[1]
        if escape in ("'", '"', "\n"):
            return escape.strip()
        return f"\\{escape[0]}{escape[1:].lower()}"

    return _ESCAPE.sub(normalize_escape, text)


def merge_text_parts(
    parts: Iterable[Node | str], normalize_text: Callable[[str], str] = str
) -> Parts:
    """Return `parts` with each run of text passed through `normalize_text` and quoted."""
    merged: Parts = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        if not is_text:
            merged += run
        elif text := normalize_text("".join(map(str, run))):
            merged.append(f'"{text}"')
    return merged or ['""']


def split_interpolations(
    node: Node, interpolation_type: str, normalize_text: Callable[[str], str] = str
) -> Parts:
    """Return the text of the literal `node`, split at its children of `interpolation_type`."""
    data, start = node.text or b"", node.start_byte
    parts: Parts = []
    offset = 0
    for child in node.children:
        if child.type == interpolation_type:
            parts += [data[offset : child.start_byte - start].decode(errors="replace"), child]
            offset = child.end_byte - start
    parts.append(data[offset:].decode(errors="replace"))
    return merge_text_parts(parts, lambda text: normalize_text(text.replace("\r\n", "\n")))


def normalize_quotes(node: Node) -> Parts:
    """Return the literal `node` in double quotes, unless it may escape or interpolate."""
    text = get_node_text(node)
    match = re.fullmatch(r"""['"]([^\\$#'"]*)['"]""", text)
    return [f'"{match[1]}"' if match else text]
