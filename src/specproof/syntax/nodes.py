"""Accessors for tree-sitter nodes. Most accept None, so that look-ups can be chained."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

lazy from tree_sitter import Node

COMMENT_TYPES = frozenset({
    "comment", "line_comment", "block_comment", "multiline_comment", "documentation_comment",
    "preproc_region", "preproc_endregion",
})  # fmt: skip


def get_node_text(node: Node | None) -> str:
    """Return the source text of `node` with LF line endings, or an empty string for None."""
    if node is None:
        return ""
    return (node.text or b"").decode(errors="replace").replace("\r\n", "\n")


def get_line(node: Node) -> int:
    """Return the 1-based line on which `node` starts."""
    return node.start_point[0] + 1


def get_field(node: Node | None, name: str) -> Node | None:
    return None if node is None else node.child_by_field_name(name)


def list_children(node: Node | None) -> list[Node]:
    """Return the named children of `node`, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type not in COMMENT_TYPES]


def find_child(node: Node | None, *types: str) -> Node | None:
    """Return the first named child of `node` that has one of `types`."""
    if node is not None:
        for child in node.named_children:
            if child.type in types:
                return child
    return None


def contains_offset(node: Node, offsets: list[int]) -> bool:
    """Return whether one of the sorted `offsets` lies within `node`."""
    index = bisect_left(offsets, node.start_byte)
    return index < len(offsets) and offsets[index] < node.end_byte


def filter_by_offsets(nodes: Iterable[Node], offsets: list[int]) -> Iterator[Node]:
    """Yield the `nodes` that contain one of the sorted `offsets`, to prune a traversal."""
    for node in nodes:
        index = bisect_left(offsets, node.start_byte)
        if index < len(offsets) and offsets[index] < node.end_byte:
            yield node
