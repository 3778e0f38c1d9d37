"""Finds Playwright tests whose assertions are all in skipped steps. They are reported as passed."""

import re

from tree_sitter import Node

from specproof.syntax.nodes import get_field, get_node_text, list_children

SKIP_SUBSTRING = b"step.skip("
_ASSERTION = re.compile(rb"\b(?:expect|assert|verify)\w*(?:\.\w+)?\(")
_SKIP_STATEMENT = re.compile(r"step\.skip\(\s*(?:\)|true\b)")


def has_only_skipped_assertions(body: Node) -> bool:
    """Return whether `body` has assertions, and each is in a step that is always skipped."""
    text = body.text or b""
    calls = (
        body.descendant_for_byte_range(offset, offset + 1)
        for match in _ASSERTION.finditer(text)
        for offset in [body.start_byte + match.start()]
    )
    assertions = [node for node in calls if node and node.type.endswith("identifier")]
    return bool(assertions) and all(_is_in_skipped_step(node, body) for node in assertions)


def _is_in_skipped_step(assertion: Node, body: Node) -> bool:
    node = assertion.parent
    while node and node != body:
        if get_node_text(get_field(node, "function")).endswith(".step.skip"):
            return True
        statements = list_children(node) if node.type == "statement_block" else []
        if statements and _SKIP_STATEMENT.match(get_node_text(statements[0])):
            return True
        node = node.parent
    return False
