"""The intermediate representation (IR) that every language is lowered to. See `NodeOp`."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from tree_sitter import Node as SyntaxNode

from specproof.symbolic.operations import NodeOp
from specproof.syntax.nodes import get_node_text
from specproof.syntax.parsed_source import UnparsedRegion


class MaskedSource(NamedTuple):
    """The content of a file, and the regions of it that its syntax tree omits."""

    data: bytes
    regions: tuple[UnparsedRegion, ...]


class IRNode:
    __slots__ = ("_normalized_text", "args", "masked_source", "op", "syntax", "text")

    def __init__(self, op: NodeOp, text: str = "", *args: IRNode) -> None:
        self.op = op
        self.text = text
        self.args = args
        self.syntax: SyntaxNode | None = None
        """The syntax that it was lowered from; None if it is synthetic."""
        self.masked_source: MaskedSource | None = None
        """Its file, if that has unparsed regions."""
        self._normalized_text: str | None = None

    @property
    def line(self) -> int:
        return self.syntax.start_point[0] + 1 if self.syntax else 1

    @property
    def source_text(self) -> str:
        return get_node_text(self.syntax)

    @property
    def display_text(self) -> str:
        """`source_text` with each unparsed region as it is written, for messages."""
        if not (self.syntax and self.masked_source):
            return self.source_text
        start, end = self.syntax.byte_range
        data, regions = self.masked_source
        # A filler is shorter than its region, so a node can end inside one.
        end = max([end, *(region.end for region in regions if start <= region.start < end)])
        return data[start:end].decode(errors="replace").replace("\r\n", "\n")

    @property
    def normalized_text(self) -> str:
        """The source text without the characters that a formatter changes."""
        if self._normalized_text is None:
            self._normalized_text = re.sub(r"""[\s,;'"]""", "", self.source_text)
        return self._normalized_text

    def attach_syntax(self, syntax: SyntaxNode | None) -> Self:
        self.syntax = syntax
        return self


class LazyBody(IRNode):
    """A function body that is lowered on first use, because most functions are never called."""

    __slots__ = ("_lower",)

    def __init__(self, lower: Callable[[], IRNode]) -> None:
        super().__init__(NodeOp.LAZY_BODY)
        self._lower = lower

    def get_body(self) -> IRNode:
        if not self.args:
            self.args = (self._lower(),)
        return self.args[0]


EMPTY_NODE = IRNode(NodeOp.EMPTY)
ASYNC_MODIFIER = IRNode(NodeOp.NAME, "async")
"""Listed among the decorators of an asynchronous function."""


def make_name_node(name: str) -> IRNode:
    return IRNode(NodeOp.NAME, name)


def make_block_node(statements: Iterable[IRNode]) -> IRNode:
    return IRNode(NodeOp.BLOCK, "", *statements)


def make_list_node(elements: Iterable[IRNode]) -> IRNode:
    return IRNode(NodeOp.LIST, "", *elements)


def make_pair_node(key: str, value: IRNode) -> IRNode:
    return IRNode(NodeOp.PAIR, "", IRNode(NodeOp.STR, key), value)


def make_call_node(function_name: str, *args: IRNode) -> IRNode:
    return IRNode(NodeOp.CALL, "", make_name_node(function_name), *args)


def make_import_node(specifier: str, local_name: str, imported_name: str = "") -> IRNode:
    """Return an import of `imported_name`, or of the whole module if that is empty."""
    return IRNode(
        NodeOp.IMPORT, specifier, make_name_node(local_name), make_name_node(imported_name)
    )
