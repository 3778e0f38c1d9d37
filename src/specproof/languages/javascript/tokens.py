"""Token normalization for JavaScript and TypeScript."""

import re
from functools import partial

lazy from tree_sitter import Node

from specproof.syntax.nodes import get_node_text
from specproof.syntax.token_literals import (
    Parts,
    merge_text_parts,
    normalize_escapes,
    split_interpolations,
)
from specproof.syntax.tokens import TokenRules, remove_parentheses, split_node, unwrap_parentheses

_FORMATTED_TEMPLATE_TAG = re.compile(r"\b(?:each|gql|graphql|css|html)$")
"""The tags of the templates whose content Prettier reformats."""


def _unwrap_arrow_parameter(node: Node, parts: Parts) -> Parts:
    """Rewrite `(x) => y` as `x => y`."""
    parameter_list = node.child_by_field_name("parameters")
    parameters = remove_parentheses(split_node(parameter_list)) if parameter_list else []
    if len(parameters) != 1:
        return parts
    return [parameters[0] if part == parameter_list else part for part in parts]


def _mark_block(node: Node, parts: Parts) -> Parts:
    """Distinguish the block `{ a }` from the object `{ a }`."""
    return ["do", *parts]


def _remove_empty_arguments(node: Node, parts: Parts) -> Parts:
    arguments = node.child_by_field_name("arguments")
    return [part for part in parts if part != arguments or (arguments and arguments.named_children)]


def _flatten_operators(operators: tuple[str, ...], node: Node, parts: Parts) -> Parts:
    """Rewrite `a && (b && c)` as `a && b && c`, for any of the associative `operators`."""
    operator = next((part for part in parts if part in operators), None)
    if operator is None:
        return parts
    flattened: Parts = []
    stack = parts[::-1]
    while stack:
        part = stack.pop()
        operand = None if isinstance(part, str) else unwrap_parentheses(part)
        nested_parts = split_node(operand) if operand and operand.type == node.type else []
        if operator in nested_parts:
            stack += reversed(nested_parts)
        else:
            flattened.append(part)
    return flattened[flattened[0] == operator :]


def _unquote_key(node: Node, parts: Parts) -> Parts:
    """Rewrite `{"a": 1}` as `{a: 1}`."""
    key = node.child_by_field_name("key") or node.child_by_field_name("name")
    return [_normalize_property_name(key) if key and part == key else part for part in parts]


def _normalize_property_name(key: Node) -> Node | str:
    text = get_node_text(key)
    if key.type == "string":
        return normalize_escapes(text[1:-1])
    return text if text.isdecimal() else key


def _remove_commas(node: Node, parts: Parts) -> Parts:
    return [part for part in parts if part != ","]


def _normalize_jsx_children(node: Node, parts: Parts) -> Parts:
    """Apply JSX's whitespace rules: space around a line break is dropped, and `{" "}` is space."""
    children: Parts = []
    data, start = node.text or b"", node.start_byte
    offset = 0
    for child in node.children:
        if child.type not in ("jsx_text", "html_character_reference"):
            text = data[offset : child.start_byte - start].decode(errors="replace")
            trimmed_text = re.sub(r"\A[ \t\r]*\n\s*|(?<!\s)[ \t\r]*\n\s*\Z", "", text)
            is_space = re.fullmatch(r"\{[\"'] [\"']\}", get_node_text(child))
            children += [trimmed_text, " " if is_space else child]
            offset = child.end_byte - start
    return merge_text_parts(children, lambda text: re.sub(r"[ \t\r\n]+", " ", text))


def _normalize_string(node: Node) -> Parts:
    text = get_node_text(node)[1:-1]
    if node.parent and node.parent.type == "jsx_attribute":
        return merge_text_parts([text.replace("&quot;", '"').replace("&apos;", "'")])
    return merge_text_parts([normalize_escapes(text)])


def _normalize_template(node: Node) -> Parts:
    tag = node.prev_sibling
    if tag and tag.is_named and _FORMATTED_TEMPLATE_TAG.search(get_node_text(tag)[-20:]):
        return split_interpolations(
            node, "template_substitution", lambda text: "".join(text.split())
        )
    return split_interpolations(node, "template_substitution")


def _sort_regex_flags(node: Node) -> Parts:
    pattern, _, flags = get_node_text(node).rpartition("/")
    return [f"{pattern}/{''.join(sorted(flags))}"]


TOKEN_RULES = TokenRules(
    node_normalizers=frozendict(
        arrow_function=_unwrap_arrow_parameter,
        statement_block=_mark_block,
        new_expression=_remove_empty_arguments,
        binary_expression=partial(_flatten_operators, ("&&", "||", "??")),
        union_type=partial(_flatten_operators, ("|",)),
        intersection_type=partial(_flatten_operators, ("&",)),
        object_type=_remove_commas,
        interface_body=_remove_commas,
        pair=_unquote_key,
        pair_pattern=_unquote_key,
        property_signature=_unquote_key,
        method_definition=_unquote_key,
        enum_assignment=_unquote_key,
        jsx_element=_normalize_jsx_children,
        jsx_fragment=_normalize_jsx_children,
    ),
    literal_normalizers=frozendict(
        string=_normalize_string, template_string=_normalize_template, regex=_sort_regex_flags
    ),
    ungrouped_types=frozenset({"await_expression", "as_expression", "satisfies_expression"}),
    has_integer_type=False,
)
