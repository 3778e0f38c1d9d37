"""The literal values of the constants and enum members that a project declares."""

import re
from collections.abc import Iterable
from functools import cached_property

from specproof.project.loader import CachedParser, load_cached
from specproof.project.tree import FileTree

_DECLARATION = re.compile(
    rb"""\b(?P<name>[A-Z]\w{1,80})(?::?[ ][\w.\[\]]{1,40})?[ ]?(?:=|:|\()[ ]?
    (?:(?P<quote>["'])(?P<string>[^"'\n]{0,200})(?P=quote)|(?P<number>-?\d[\d_]{0,18}(?:\.\d+)?)L?)
    [ ]?(?:[,;)}\r\n\#]|//|as\b)""",
    re.VERBOSE,
)


class ConstantIndex:
    """Finds declarations by text, in any language. The files are read on the first lookup."""

    def __init__(self, tree: FileTree, source_paths: Iterable[str]) -> None:
        self._tree, self._source_paths = tree, source_paths

    def find_values(self, dotted_name: str) -> list[str]:
        """Return the text of each literal that is assigned to the last name in `dotted_name`."""
        return self._values_by_name.get(dotted_name.rpartition(".")[2], [])

    @cached_property
    def _values_by_name(self) -> dict[str, list[str]]:
        parser = CachedParser(
            "constants", _find_declarations, list[tuple[str, str]], is_relevant=_is_never_relevant
        )
        values_by_name: dict[str, list[str]] = {}
        for declarations in load_cached(self._tree, self._source_paths, parser).values():
            for name, value in declarations:
                values_by_name.setdefault(name, []).append(value)
        return values_by_name


def _find_declarations(path: str, data: bytes) -> list[tuple[str, str]]:
    return [
        (
            match["name"].decode(),
            match["number"].decode().replace("_", "")
            if match["number"]
            else match["string"].decode(errors="replace"),
        )
        for match in _DECLARATION.finditer(data)
    ]


def _is_never_relevant(path: str, data: bytes) -> bool:
    """An oversized file is skipped: its constants stay unknown, and count as any value."""
    return False
