"""The declarations of a production file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from specproof.review.analyzed_tree import AnalyzedTree
from specproof.symbolic.ir import IRNode
from specproof.symbolic.operations import NodeOp

_FIELD_PATTERN = (
    r"""(?m)^[ \t]+(?:self\.|this\.|readonly )?["']?([^\W\d]\w*)["']?"""
    r"(?:\??:| +=(?!=)|[ \t]+[\w*\[]).*"
)
"""A line that may declare an attribute, a struct field or a key of a returned object."""


class Declaration(NamedTuple):
    name: str
    text: str
    is_class: bool = False


def list_declarations(tree: AnalyzedTree, path: str) -> list[Declaration]:
    """List the functions, classes, members and top-level variables in `path`."""
    return list(_iter_declarations(tree.loader.lower_file(path)))


def list_fields(text: str) -> list[Declaration]:
    """List the lines of `text` that may declare a field, which the IR does not keep."""
    return [Declaration(match[1], match[0]) for match in re.finditer(_FIELD_PATTERN, text)]


def _iter_declarations(node: IRNode) -> Iterator[Declaration]:
    if node.op is NodeOp.BLOCK:
        for statement in node.args:
            yield from _iter_declarations(statement)
        return
    is_variable = node.op in (NodeOp.ASSIGN, NodeOp.FIELD)
    if is_variable and node.args[1].op is NodeOp.REQUIRE:
        return
    target = node.args[0] if is_variable else node
    if is_variable or node.op in (NodeOp.FUNCTION, NodeOp.CLASS):
        name = target.text.removesuffix("()").removeprefix("type ").rpartition(".")[2]
        text = node.source_text or " ".join(part.source_text for part in node.args)
        if name.isidentifier():
            yield Declaration(name, text, node.op is NodeOp.CLASS)
    if node.op is NodeOp.CLASS:
        yield from _iter_declarations(node.args[1])
