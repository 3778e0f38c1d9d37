"""Parsing of Python import statements."""

from collections.abc import Iterator

lazy from tree_sitter import Node

from specproof.languages.python.grammar import is_lazy_import
from specproof.symbols.imports import get_field_text
from specproof.symbols.model import MODULE_IMPORT, WILDCARD_IMPORT, Import
from specproof.syntax.nodes import get_node_text


def parse_imports(node: Node, path: str) -> Iterator[Import]:
    """Yield the imports of the statement `node` in `path`, with absolute, dotted module names."""
    if node.type not in ("import_statement", "import_from_statement"):
        return
    is_deferred = is_lazy_import(node)
    keyword = "lazy " if is_deferred else ""
    module = get_field_text(node, "module_name")
    if level := len(module) - len(module.lstrip(".")):
        module = ".".join(filter(None, [*path.split("/")[:-level], module[level:]])) or "."
    if any(child.type == "wildcard_import" for child in node.children):
        yield Import(WILDCARD_IMPORT, f"{keyword}from {module} import *", module, WILDCARD_IMPORT)
    for child in node.children_by_field_name("name"):
        name = get_field_text(child, "name") or get_node_text(child)
        alias = get_field_text(child, "alias")
        clause = f"import {name} as {alias}" if alias else f"import {name}"
        if module:
            statement = f"{keyword}from {module} {clause}"
            yield Import(alias or name, statement, module, name, is_deferred=is_deferred)
        else:
            bound_name = alias or name.partition(".")[0]
            yield Import(bound_name, keyword + clause, name, MODULE_IMPORT, is_deferred=is_deferred)
