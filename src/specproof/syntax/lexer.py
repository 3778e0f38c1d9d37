"""Splits source that has syntax errors into tokens, where the grammar's own are unreliable."""

import re
from collections.abc import Iterator
from typing import NamedTuple

lazy from tree_sitter import Node

FUNCTION_START = re.compile(
    rb"[ \t]*(?:(?:[@\w]+ ){0,5}(?:def|func|fun|fn|function|void|Task) "
    rb"|(?:x?it|test|specify|(?:before|after)(?:Each|All)?)(?!\.describe)[(. ]|\w*TEST\w*\()"
)
_TOKEN = re.compile(
    rb'"""[\s\S]*?"""|`[^`]*+`'
    rb"""|(?P<quote>["'])(?P<content>(?:\\.|(?!(?P=quote))[^\\\n])*+)(?P=quote)"""
    rb"|[\w\x80-\xff]+|[-=]>|::|&&|\|\||[=!<>:]=|\+\+|--|\S"
)
_VERBATIM_TYPE = re.compile(r"string|comment|regex|heredoc|jsx_text|char|rune|lifetime")


class Token(NamedTuple):
    start: int
    end: int
    is_comment: bool


def iter_tokens(data: bytes, root: Node) -> Iterator[Token]:
    """Yield the tokens of `data`. Its tree `root` delimits the comments and literals that parse."""
    verbatim_nodes = {node.start_byte: node for node in _iter_verbatim_nodes(root)}
    offset = 0
    while match := _TOKEN.search(data, offset):
        start, offset = match.span()
        if node := verbatim_nodes.get(start):
            offset = node.end_byte
        yield Token(start, offset, node is not None and "comment" in node.type)


def _iter_verbatim_nodes(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.has_error or not _VERBATIM_TYPE.search(node.type):
            pending += node.named_children
        elif node.end_byte > node.start_byte and not node.type.endswith(("content", "fragment")):
            # Content without its quotes is an artifact of error recovery.
            yield node


def mask_with_spaces(source: bytes) -> bytes:
    """Replace each byte of `source` except LF with a space, which preserves offsets and lines."""
    return re.sub(rb"[^\n]", b" ", source)


def split_words(code: bytes) -> tuple[str, ...]:
    """Return the tokens of `code` without a grammar, and without what a formatter changes."""
    words: list[bytes] = []
    for match in _TOKEN.finditer(code.replace(b"\r\n", b"\n")):
        if match[0] in (b")", b"]", b"}") and words[-1:] == [b","]:
            words.pop()
        if match[0] != b";":
            words.append(b'"%b"' % match["content"] if match["quote"] else match[0])
    return tuple(word.decode(errors="backslashreplace") for word in words)
