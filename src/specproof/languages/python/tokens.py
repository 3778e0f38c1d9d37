"""Token normalization for Python."""

lazy from tree_sitter import Node

from specproof.languages.python.grammar import is_lazy_import
from specproof.syntax.nodes import get_node_text
from specproof.syntax.token_literals import (
    Parts,
    merge_text_parts,
    normalize_escapes,
    split_interpolations,
)
from specproof.syntax.tokens import (
    TokenRules,
    remove_parentheses,
    remove_trailing_comma,
    split_node,
    unwrap_parentheses,
)


def _remove_optional_parentheses(node: Node, parts: Parts) -> Parts:
    return remove_trailing_comma(remove_parentheses(parts))


def _normalize_import(node: Node, parts: Parts) -> Parts:
    """Restore the `lazy` keyword, which the tree omits."""
    keywords = ["lazy"] if is_lazy_import(node) else []
    return [*keywords, *_remove_optional_parentheses(node, parts)]


def _normalize_tuple(node: Node, parts: Parts) -> Parts:
    elements = remove_parentheses(parts)
    is_scalar = len(elements) == 1 and all(child.type != "," for child in node.children)
    return elements if is_scalar else ["(", *elements, ")"]


def _unpack_tuple_operand(node: Node, parts: Parts) -> Parts:
    """Rewrite `del (a, b)` and `x[(a, b)]` as `del a, b` and `x[a, b]`."""
    unpacked: Parts = []
    for part in parts:
        operand = None if isinstance(part, str) else unwrap_parentheses(part)
        is_only_operand = "," not in parts and part != node.child(0)
        if (
            operand
            and is_only_operand
            and operand.type in ("tuple", "expression_list")
            and operand.named_children
        ):
            elements = remove_parentheses(split_node(operand))
            unpacked += [*elements, ","] if len(elements) == 1 else elements
        else:
            unpacked.append(part)
    return unpacked


def _remove_empty_bases(node: Node, parts: Parts) -> Parts:
    bases = node.child_by_field_name("superclasses")
    return [part for part in parts if part != bases or (bases and bases.named_child_count)]


def _unwrap_generator_argument(node: Node, parts: Parts) -> Parts:
    """Rewrite `f((x for x in y))` as `f(x for x in y)`."""
    arguments = parts[1:-1]
    if len(arguments) != 1 or isinstance(arguments[0], str):
        return parts
    return arguments if unwrap_parentheses(arguments[0]).type == "generator_expression" else parts


def _normalize_string(node: Node) -> Parts:
    literals = [node] if node.type == "string" else node.children
    parts: Parts = []
    prefix = ""
    for literal in (literal for literal in literals if literal.type == "string"):
        prefix = get_node_text(literal.children[0]).lower()
        for child in literal.children[1:-1]:
            text = get_node_text(child)
            if child.type == "interpolation":
                # `{x = }` prints its source text.
                is_self_documenting = any(token.type == "=" for token in child.children)
                parts += [child, text] if is_self_documenting else [child]
                continue
            if "f" in prefix or "t" in prefix:
                text = text.replace("{{", "{").replace("}}", "}")
            parts.append(text.replace("\\", "\\\\") if "r" in prefix else normalize_escapes(text))
    type_prefix = "".join(letter for letter in "bt" if letter in prefix)
    return [f'{type_prefix}"', *merge_text_parts(parts), '"']


def _normalize_format_specifier(node: Node) -> Parts:
    return split_interpolations(node, "format_expression")


TOKEN_RULES = TokenRules(
    node_normalizers=frozendict(
        tuple=_normalize_tuple,
        expression_list=_normalize_tuple,
        pattern_list=_normalize_tuple,
        tuple_pattern=_normalize_tuple,
        expression_statement=_normalize_tuple,
        with_clause=_remove_optional_parentheses,
        import_statement=_normalize_import,
        import_from_statement=_normalize_import,
        subscript=_unpack_tuple_operand,
        delete_statement=_unpack_tuple_operand,
        class_definition=_remove_empty_bases,
        argument_list=_unwrap_generator_argument,
    ),
    literal_normalizers=frozendict(
        string=_normalize_string,
        concatenated_string=_normalize_string,
        format_specifier=_normalize_format_specifier,
    ),
    compares_masked_text=True,
)
