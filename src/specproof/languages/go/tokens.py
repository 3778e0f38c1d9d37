"""Token normalization for Go."""

lazy from tree_sitter import Node

from specproof.syntax.token_literals import Parts
from specproof.syntax.tokens import TokenRules


def _unwrap_single_result(node: Node, parts: Parts) -> Parts:
    """Rewrite `func() (int)` as `func() int`."""
    result = node.child_by_field_name("result")
    if not result or result.type != "parameter_list" or result.named_child_count > 1:
        return parts
    return [*(result.named_children if part == result else [part]) for part in parts]


TOKEN_RULES = TokenRules(
    node_normalizers=frozendict(
        function_declaration=_unwrap_single_result,
        method_declaration=_unwrap_single_result,
        func_literal=_unwrap_single_result,
        function_type=_unwrap_single_result,
        method_elem=_unwrap_single_result,
    )
)
