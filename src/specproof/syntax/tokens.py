"""The tokens of a syntax node, normalized so that no formatter changes them.

Optional punctuation is removed, and marker tokens record the grouping that it expressed. Tokens
depend on the grammar, so they are never stored: both sides of a comparison are derived together.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

lazy from tree_sitter import Node

from specproof.syntax.nodes import get_node_text
from specproof.syntax.token_literals import Parts, extract_directives, normalize_number

type NodeNormalizer = Callable[[Node, Parts], Parts]
"""Takes a node and the result of `split_node`, and returns the normalized parts."""
type LiteralNormalizer = Callable[[Node], Parts]

_GROUP_START, _GROUP_END = "⟦", "⟧"
_CLOSING_BRACKETS = frozenset(")]}>")
_PARENTHESIZED_TYPES = frozenset({
    "parenthesized_expression", "parenthesized_type", "parenthesized_statements",
    "parenthesized_list_splat",
})  # fmt: skip
_NUMBER_TYPES = frozenset({
    "integer", "float", "number", "int_literal", "float_literal", "imaginary_literal",
    "decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal",
    "integer_literal", "real_literal", "number_literal",
})  # fmt: skip
_VERBATIM_TYPE_SUFFIXES = ("string_literal", "heredoc_body", "heredoc", "nowdoc", "char_literal")
_SIGNIFICANT_SEMICOLON_TYPES = frozenset({"for_statement", "for_clause", "empty_statement"})
_BLOCK_TYPES = frozenset({"block", "statement_list"})
_CHAIN_TYPES = ("member_expression", "call_expression", "subscript_expression")
_INSIGNIFICANT_BYTES = b" \t\r\n\f\\;"


class TokenRules(NamedTuple):
    """The token normalization that is specific to a language. Mappings are by node type."""

    node_normalizers: Mapping[str, NodeNormalizer] = frozendict()
    literal_normalizers: Mapping[str, LiteralNormalizer] = frozendict()
    ungrouped_types: frozenset[str] = frozenset()
    """Node types that get no group markers, because regrouping them has no effect."""
    has_significant_semicolons: bool = False
    has_integer_type: bool = True
    compares_masked_text: bool = False
    """The text that the grammar masks before parsing affects behavior."""


def tokenize_node(root: Node, rules: TokenRules) -> list[str]:
    """Return the normalized tokens of `root`."""
    # After a syntax error the grouping is unreliable, so every parenthesis is retained.
    parenthesized_types = frozenset() if root.has_error else _PARENTHESIZED_TYPES
    tokens: list[str] = []
    stack: Parts = [root]
    while stack:
        part = stack.pop()
        if isinstance(part, str):
            tokens.append(part)
        elif (literal_parts := _normalize_literal(part, rules)) is not None:
            stack += reversed(literal_parts)
        elif not part.child_count:
            tokens.append(get_node_text(part))
        else:
            parts = split_node(part, keep_semicolons=rules.has_significant_semicolons)
            if part.type in parenthesized_types and not _ends_optional_chain(part):
                parts = remove_parentheses(parts)
            elif normalize_node := rules.node_normalizers.get(part.type):
                parts = normalize_node(part, parts)
            is_group = len(parts) > 1 or part.type in _BLOCK_TYPES
            if is_group and part.type not in rules.ungrouped_types:
                parts = [_GROUP_START, *parts, _GROUP_END]
            stack += reversed(parts)
    return [token for token in tokens if token]


def split_node(node: Node, *, keep_semicolons: bool = False) -> Parts:
    """Return the children of `node` without comments and optional separators.

    Punctuation is returned as text.
    """
    parts: Parts = []
    data, start = node.text or b"", node.start_byte
    offset = 0
    for child in node.children:
        # Some grammars leave text between the child nodes.
        if gap := data[offset : child.start_byte - start].strip(_INSIGNIFICANT_BYTES):
            parts.append(gap.decode(errors="replace"))
        offset = child.end_byte - start
        if "comment" in child.type or child.type == "line_continuation":
            parts += extract_directives(child)
        elif child.is_named:
            parts += [] if is_no_op(child, node) else [child]
        elif (text := get_node_text(child).strip()) == ";":
            parts += [text] * (keep_semicolons or node.type in _SIGNIFICANT_SEMICOLON_TYPES)
        elif text:
            parts.append(child if child.child_count else text)
    if gap := data[offset:].strip(_INSIGNIFICANT_BYTES):
        parts.append(gap.decode(errors="replace"))
    return parts if _may_be_single_element_subscript(node, parts) else remove_trailing_comma(parts)


def is_no_op(node: Node, parent: Node) -> bool:
    """Return whether `node`, a child of `parent`, is a redundant semicolon or a docstring."""
    if node.type == "empty_statement":
        return parent.type in ("program", "statement_block", "switch_case", "statement_list")
    if node.type != "expression_statement" or parent.type not in ("block", "module"):
        return False
    expression = node.children[0]
    operands = expression.children if expression.type == "concatenated_string" else node.children
    return all(
        operand.type == "string" and all(part.type != "interpolation" for part in operand.children)
        for operand in operands
    )


def remove_trailing_comma(parts: Parts) -> Parts:
    """Delete an optional trailing comma from `parts` in place, and return `parts`."""
    is_bracketed = bool(parts) and isinstance(parts[-1], str) and parts[-1] in _CLOSING_BRACKETS
    index = len(parts) - 1 - is_bracketed
    if index > 0 and parts[index] == "," and parts[index - 1] not in (",", "["):
        del parts[index]
    return parts


def remove_parentheses(parts: Parts) -> Parts:
    return [part for part in parts if part not in ("(", ")")]


def unwrap_parentheses(node: Node) -> Node:
    """Return the expression inside any redundant parentheses of `node`."""
    while node.type in _PARENTHESIZED_TYPES:
        parts = remove_parentheses(split_node(node))
        if len(parts) != 1 or isinstance(parts[0], str):
            break
        node = parts[0]
    return node


def _normalize_literal(node: Node, rules: TokenRules) -> Parts | None:
    """Return the text and the interpolations of `node`, or None if it is not a literal."""
    node_type = node.type
    if node_type in _NUMBER_TYPES:
        return [normalize_number(get_node_text(node), has_integer_type=rules.has_integer_type)]
    if normalize_literal := rules.literal_normalizers.get(node_type):
        return normalize_literal(node)
    return [get_node_text(node)] if node_type.endswith(_VERBATIM_TYPE_SUFFIXES) else None


def _may_be_single_element_subscript(node: Node, parts: Parts) -> bool:
    """Return whether a trailing comma in `parts` would be significant, as in `a[1,]`."""
    return node.type in ("subscript", "type_parameter") and parts.count(",") == 1


def _ends_optional_chain(node: Node) -> bool:
    """Return whether the parentheses `node` end an optional chain: `(a?.b).c` is not `a?.b.c`."""
    if not node.next_sibling or node.next_sibling.type not in (".", "[", "arguments"):
        return False
    operand: Node | None = unwrap_parentheses(node)
    while operand and operand.type in _CHAIN_TYPES:
        if any(child.type in ("optional_chain", "?.") for child in operand.children):
            return True
        operand = operand.child(0)
    return False
