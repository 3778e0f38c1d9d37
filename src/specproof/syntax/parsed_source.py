"""A syntax tree, with the code that it omits."""

from typing import NamedTuple

lazy from tree_sitter import Tree


class UnparsedRegion(NamedTuple):
    """Code that the grammar cannot parse, though it may be valid. The tree omits it."""

    start: int
    end: int
    line: int
    words: tuple[str, ...]
    """Its tokens and those around it: the rest of its parentheses, or else of its lines."""


class ParsedSource(NamedTuple):
    tree: Tree
    unparsed_regions: tuple[UnparsedRegion, ...] = ()
    """In source order."""
