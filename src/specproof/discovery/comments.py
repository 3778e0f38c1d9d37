"""Finds comments without traversing the tree, and merges consecutive line comments."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from msgspec import Struct
from tree_sitter import Node

from specproof.discovery import tag_texts
from specproof.syntax.nodes import COMMENT_TYPES

# Directives for tools. PHPUnit's `@covers` names code, not criteria.
_DIRECTIVE_PATTERN = (
    r"\s*(?:!/|-\*-|@covers(?:Default|Nothing)"
    r"|@(?:covers|uses)\s+(?:[\w:]*[\\:]\S*|[A-Z][a-z][A-Za-z]*)\s*$)"
)
_MAX_INDENT_BYTES = 400


class Comment(Struct, gc=False):
    """A block comment, or consecutive line comments in one column."""

    node: Node
    start: int
    end: int
    line: int
    column: int
    lines: list[str]
    is_trailing: bool
    """Code precedes it on its line."""
    has_disabled_test: bool = False
    """It contains a commented-out test."""


def iter_comments(data: bytes, root: Node, comment_start: bytes) -> Iterator[Comment]:
    """Yield the comments in `data`, with commented-out code, directives and TODOs cleared.

    The pattern `comment_start` matches the language's comment markers.
    """
    disabled_test_end = -1
    for comment in _iter_merged_comments(data, root, comment_start):
        if tag_texts.may_contain_code_or_todo("\n".join(comment.lines)):
            _clear_non_prose_lines(
                comment,
                follows_disabled_test=disabled_test_end >= 0
                and data[disabled_test_end : comment.start].isspace(),
                is_doc_comment=data.startswith((b"/**", b"///"), comment.start),
            )
        disabled_test_end = comment.end if comment.has_disabled_test else -1
        yield comment


def _iter_merged_comments(data: bytes, root: Node, comment_start: bytes) -> Iterator[Comment]:
    comment: Comment | None = None
    continuation_line = previous_column = -1
    for start, node in _iter_comment_nodes(data, root, comment_start):
        end = node.end_byte
        row, column = node.start_point
        column -= node.start_byte - start
        if row == 0 and data.startswith(BOM_UTF8):
            column -= len(BOM_UTF8)
        text = data[start:end].decode(errors="replace")
        end -= text.endswith("\n")
        lines = tag_texts.strip_comment_markers(text)
        is_trailing = column > 0 and _is_after_code(data, start)
        can_merge = not is_trailing and not text.startswith("/*")
        if comment and can_merge and row + 1 == continuation_line and column == previous_column:
            comment.lines += lines
            comment.end = end
        else:
            if comment:
                yield comment
            comment = Comment(node, start, end, row + 1, column, lines, is_trailing)
        continuation_line = row + 1 + len(lines) if can_merge else -1
        previous_column = column
    if comment:
        yield comment


def _is_after_code(data: bytes, offset: int) -> bool:
    """Return whether anything but indentation precedes `offset` on its line."""
    prefix = data[max(0, offset - _MAX_INDENT_BYTES) : offset].rstrip(b" \t")
    return not prefix.endswith(b"\n") and prefix not in (b"", BOM_UTF8)


def _iter_comment_nodes(
    data: bytes, root: Node, comment_start: bytes
) -> Iterator[tuple[int, Node]]:
    """Yield the offset and node of each match of `comment_start` that starts a real comment."""
    search_marker = re.compile(comment_start).search
    offset = 0
    while match := search_marker(data, offset):
        offset = match.end()
        node = root.descendant_for_byte_range(offset - 1, offset)
        if node is not None and node.type not in COMMENT_TYPES and not node.is_named:
            node = node.parent  # Some grammars make the marker a separate token.
        if node is not None and node.type in COMMENT_TYPES:
            offset = max(offset, node.end_byte)
            yield min(match.start(), node.start_byte), node  # C# omits the `#` of `#region`.


def _clear_non_prose_lines(
    comment: Comment, *, follows_disabled_test: bool, is_doc_comment: bool
) -> None:
    lines = comment.lines
    test_index = next(
        (index for index, line in enumerate(lines) if tag_texts.is_test_definition(line)), None
    )
    if test_index and is_doc_comment and any(lines[:test_index]):
        test_index = None  # It is an example in documentation.
    if test_index is None and follows_disabled_test and lines[0].startswith(("  ", "\t")):
        test_index = 0
    if test_index is not None:
        comment.has_disabled_test = True
        lines = tag_texts.clear_disabled_test(lines, test_index)
    match_directive = tag_texts.compile_pattern(_DIRECTIVE_PATTERN).match
    comment.lines = tag_texts.clear_todos(
        ["" if tag_texts.is_code_line(line) or match_directive(line) else line for line in lines]
    )
