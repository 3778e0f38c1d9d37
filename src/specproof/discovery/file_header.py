"""Determines which comments apply to the whole file."""

from functools import cached_property

from tree_sitter import Node

from specproof.discovery.comments import Comment
from specproof.discovery.tag_texts import COVERS_KEYWORD, compile_pattern
from specproof.syntax.nodes import COMMENT_TYPES

_DEFINITION_TYPE = r"function|class|method|decorated|struct_item|impl_item|type_declaration"
_PREAMBLE_TYPE = r"import|package|using|use_decl|include|namespace|try_statement"
_NON_CODE_TYPES = COMMENT_TYPES | {"php_tag", "hash_bang_line", "shebang"}
_SPEC_HINT = r"(?im)^[\s*@]*(?:spec|feature|story)\b[^,\n]*$"


class FileHeader:
    def __init__(self, data: bytes, root: Node, span_starts: list[int]) -> None:
        """`span_starts` are the sorted start offsets of the tests and containers."""
        self._data, self._root, self._span_starts = data, root, span_starts
        self.comments: list[Comment] = []

    def should_include_comment(
        self, comment: Comment, next_code_offset: int, *, has_ruler: bool
    ) -> bool:
        """Return whether `comment` is part of the header.

        `next_code_offset` is where the code directly below `comment` starts, or -1.
        """
        end = self._first_definition_offset
        if comment.start >= end or next_code_offset == end or comment.has_disabled_test:
            return False
        text = "\n".join(comment.lines)
        if not self._span_starts and COVERS_KEYWORD.search(text):
            return False
        if comment.start < self._first_code_offset:
            return not has_ruler or self._first_code_offset < end or _has_spec_hint(text)
        if comment.node.parent != self._root:
            return False
        next_node = self._root.first_named_child_for_byte(comment.end)
        if next_node is not None and compile_pattern(_PREAMBLE_TYPE).search(next_node.type):
            return True
        return not has_ruler and (next_code_offset < 0 or _has_spec_hint(text))

    def pop_first_banner(self) -> Comment | None:
        """Remove and return the last comment if it is the banner of the first group of tests."""
        if not (self.comments and self._span_starts):
            return None
        comment = self.comments[-1]
        text = "\n".join(comment.lines)
        precedes_group = (
            self._first_code_offset < comment.start
            and self._data[comment.end : self._span_starts[0]].isspace()
        )
        if precedes_group and not (_has_spec_hint(text) or COVERS_KEYWORD.search(text)):
            return self.comments.pop()
        return None

    @cached_property
    def _first_definition_offset(self) -> int:
        """The start of the first test, container or helper."""
        offset = self._span_starts[0] if self._span_starts else len(self._data)
        for node in self._root.named_children:
            if node.start_byte >= offset:
                break
            if compile_pattern(_DEFINITION_TYPE).search(node.type):
                return node.start_byte
        return offset

    @cached_property
    def _first_code_offset(self) -> int:
        """The start of the first statement other than a docstring or `"use strict"`."""
        for node in self._root.named_children:
            first_byte = self._data[node.start_byte : node.start_byte + 1]
            if node.type not in _NON_CODE_TYPES and first_byte not in b"\"'":
                return node.start_byte
        return len(self._data)


def _has_spec_hint(text: str) -> bool:
    return compile_pattern(_SPEC_HINT).search(text) is not None
