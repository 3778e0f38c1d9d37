"""Parsing and resolution of Go imports."""

import re
from collections.abc import Iterator

lazy from tree_sitter import Node

from specproof.symbols.file_index import FileIndex
from specproof.symbols.imports import get_field_text
from specproof.symbols.model import WILDCARD_IMPORT, Import

_BOUND_NAME_BY_ALIAS = frozendict({"_": "", ".": WILDCARD_IMPORT})


def parse_imports(node: Node) -> Iterator[Import]:
    """Yield the imports of `node`, an import declaration or its list of specifications."""
    for child in node.named_children:
        if child.type == "import_spec_list":
            yield from parse_imports(child)
        elif child.type == "import_spec":
            module, alias = get_field_text(child, "path")[1:-1], get_field_text(child, "name")
            package = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2].removeprefix("go-")
            statement = f'import {alias} "{module}"' if alias else f'import "{module}"'
            yield Import(_BOUND_NAME_BY_ALIAS.get(alias, alias or package), statement, module)


def resolve_import(module: str, files: FileIndex) -> list[str]:
    """Return the non-test files of the directory that is the longest suffix of `module`."""
    directories = (module.split("/", count)[-1] for count in range(module.count("/") + 1))
    paths = next(filter(None, (files[f"{directory}/*"] for directory in directories)), [])
    if "/" not in module:  # A package of the standard library.
        return []
    return [path for path in paths if path.endswith(".go") and "_test." not in path]
