"""The values of string literals and test titles, in any grammar."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from specproof.model.sources import WILDCARD
from specproof.syntax.nodes import list_children
lazy from specproof.syntax.escapes import decode_escapes

STRING_TYPES = frozenset({
    "string", "template_string", "string_literal", "raw_string_literal",
    "interpreted_string_literal", "verbatim_string_literal", "multiline_string_literal",
    "encapsed_string",
})  # fmt: skip
_INTERPOLATION_TYPES = frozenset({"template_substitution", "interpolation", "variable_name"})
_GROUPING_TYPES = frozenset({"concatenated_string", "chained_string", "parenthesized_expression"})
_BINARY_TYPES = frozenset({"binary_expression", "binary_operator", "binary", "additive_expression"})
_OPENING_DELIMITER = re.compile(r"""([A-Za-z@$]*)(#*)(\"\"\"|'''|["'`])|%[qQ]?\W""")


def get_string_value(node: Node, data: bytes, *, is_raw: bool = False) -> str:
    """Return the content of the literal `node`, with `WILDCARD` for each interpolation.

    With `is_raw`, escapes are not decoded.
    """
    offset, end = node.start_byte, node.end_byte
    literal = data[offset:end]
    if b"{" in literal or b"$" in literal:
        fragments = []
        for child in node.named_children:
            if child.type in _INTERPOLATION_TYPES:
                fragments.append(data[offset : child.start_byte])
                offset = child.end_byte
        literal = WILDCARD.encode().join([*fragments, data[offset:end]])
    text = literal.decode(errors="replace").replace("\r\n", "\n")
    delimiter = _OPENING_DELIMITER.match(text)
    if delimiter is None:
        return text
    prefix, hashes, quote = delimiter.groups("")
    text = text[delimiter.end() : -(len(quote + hashes) or 1)]
    if "\\" not in text or is_raw or "raw" in node.type or prefix.lower() in ("r", "@"):
        return text
    return decode_escapes(text, for_title=True)


def evaluate_title(node: Node, data: bytes) -> str:
    """Return the expression `node` as text, with `WILDCARD` for each operand that is no literal."""
    if node.type in STRING_TYPES:
        return get_string_value(node, data)
    fragments: list[str] = []
    for operand in iter_concatenation_operands(node):
        if operand.type in STRING_TYPES:
            fragments.append(get_string_value(operand, data))
        elif not fragments or fragments[-1] != WILDCARD:
            fragments.append(WILDCARD)
    return "".join(fragments)


def iter_concatenation_operands(node: Node) -> Iterator[Node]:
    """Yield the operands of the concatenation `node` in order, or `node` if it is none."""
    pending = [node]
    while pending:
        operand = pending.pop()
        if operand.type in _GROUPING_TYPES or (
            operand.type in _BINARY_TYPES and _is_concatenation(operand)
        ):
            pending += reversed(list_children(operand))
        else:
            yield operand


def list_string_values(node: Node, data: bytes) -> list[str]:
    """Return the value of each string expression under `node` that has a literal part."""
    values = []
    pending = [node]
    while pending:
        descendant = pending.pop()
        node_type = descendant.type
        if (
            node_type in STRING_TYPES
            or node_type in _BINARY_TYPES
            or node_type == "concatenated_string"
        ):
            values.append(evaluate_title(descendant, data))
        else:
            pending += reversed(descendant.named_children)
    return [value for value in values if value.strip(WILDCARD)]


def _is_concatenation(binary_node: Node) -> bool:
    return any(child.type in ("+", ".") for child in binary_node.children)
