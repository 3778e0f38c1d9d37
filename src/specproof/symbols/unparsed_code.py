"""Assigns the regions that the grammar cannot parse to symbols, so that none is unguarded."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from specproof.symbols.model import UNPARSED_CODE, Span, Symbol
from specproof.syntax.parsed_source import UnparsedRegion

_ADJACENT_GAP = re.compile(rb"[ \t]*\r?\n?[ \t]*")


class UnparsedCode:
    def __init__(self, data: bytes, regions: Sequence[UnparsedRegion]) -> None:
        self._data, self._regions = data, regions
        self._ends = [region.end for region in regions]
        self._owners: dict[UnparsedRegion, Symbol] = {}

    def extend_start(self, start: int) -> int:
        """Return the offset `start` of a statement, moved before a modifier that is unparsed."""
        index = bisect_right(self._ends, start) - 1
        if index >= 0 and _ADJACENT_GAP.fullmatch(self._data, self._ends[index], start):
            region_start = self._regions[index].start
            line_start = self._data.rfind(b"\n", 0, region_start) + 1
            if not self._data[line_start:region_start].strip():
                return region_start
        return start

    def add_symbol(self, symbol: Symbol, spans: list[Span]) -> None:
        """Make `symbol` use each name in the regions within `spans`. Add outer symbols first."""
        for start, end in spans if self._regions else ():
            first, last = bisect_left(self._ends, start + 1), bisect_right(self._ends, end)
            for region in self._regions[first:last]:
                if region.start >= start:
                    self._owners[region] = symbol
                    _add_references(symbol, region)

    def assign_regions(self) -> Iterator[Symbol]:
        """Record each region in its innermost symbol, and yield a symbol for each that has none."""
        for region in self._regions:
            if (owner := self._owners.get(region)) is None:
                source = self._data[region.start : region.end].decode(errors="backslashreplace")
                owner = Symbol("setup", UNPARSED_CODE, region.line, source.replace("\r\n", "\n"))
                _add_references(owner, region)
                yield owner
            # Regions in the same parentheses have the same words, and count as one.
            if not owner.unparsed_regions or owner.unparsed_regions[-1][1] != region.words:
                owner.unparsed_regions += ((region.line, region.words),)


def _add_references(symbol: Symbol, region: UnparsedRegion) -> None:
    names = tuple(dict.fromkeys(filter(str.isidentifier, region.words)))
    symbol.free_names += names
    symbol.member_names += names
