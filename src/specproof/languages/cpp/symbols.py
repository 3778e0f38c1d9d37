"""Symbol rules for C++."""

from collections.abc import Iterator

lazy from tree_sitter import Node

from specproof.symbols.file_index import FileIndex
from specproof.symbols.model import WILDCARD_IMPORT, Import
from specproof.symbols.protocol import CLASS_BODY_WRAPPER, SymbolRules
lazy from specproof.symbols.imports import get_field_text


class CppSymbolRules(SymbolRules):
    header_suffixes = (".h", ".hpp", ".hh")
    header_parse_suffix = ".cpp"
    inert_statement_pattern = r"#pragma once"
    member_operators = SymbolRules.member_operators | {"->"}
    fragment_wrappers = ("%s", "%s;", f"{CLASS_BODY_WRAPPER};")

    def resolve_import(self, module: str, importer: str, files: FileIndex) -> list[str]:
        # Following a header's includes would add dependencies that stored approvals lack.
        if importer.endswith(self.header_suffixes):
            return files.find_modules_by_suffix(importer, module)
        return files.find_relative_path(importer, module)

    def parse_imports(self, node: Node, path: str) -> Iterator[Import]:
        header = get_field_text(node, "path") if node.type == "preproc_include" else ""
        if header.startswith('"'):
            yield Import(WILDCARD_IMPORT, f"#include {header}", header[1:-1], WILDCARD_IMPORT)


SYMBOL_RULES = CppSymbolRules()
