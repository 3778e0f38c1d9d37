"""Parsing and resolution of JavaScript imports.

A parsed module name that starts with `./` is relative to the project root.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator

lazy from tree_sitter import Node

from specproof.symbols.file_index import FileIndex, get_module_path
from specproof.symbols.imports import get_field_text
from specproof.symbols.model import WILDCARD_IMPORT, Import
from specproof.text.paths import get_parent_directory
lazy from specproof.syntax.nodes import get_node_text

_LOADER_FUNCTION = r"require|import|(?:jest|vi)\.\w*(?:[mM]ock|Actual)"
_MAX_LOADER_NAME_BYTES = 20
_NO_EXPORT = "*effect"
"""The imported name of a side-effect import. It matches no export."""


def parse_imports(node: Node, path: str) -> Iterable[Import]:
    """Return the imports of the statement `node` in the file `path`."""
    if node.type in ("import_statement", "export_statement"):
        return _parse_module_statement(node, path)
    if node.type in ("lexical_declaration", "variable_declaration"):
        return _parse_require_declaration(node, path)
    return ()


def parse_dynamic_import(call: Node, path: str) -> str | None:
    """Return the module in `call` if it is like `require("x")`, `import("x")` or `vi.mock("x")`."""
    if call.type != "call_expression" or call.child_count != 2:
        return None
    function, arguments = call.children
    specifier = arguments.named_child(0) if arguments.named_child_count else None
    if (
        specifier
        and specifier.type == "string"
        and function.end_byte - function.start_byte <= _MAX_LOADER_NAME_BYTES
        and re.fullmatch(_LOADER_FUNCTION, get_node_text(function))
    ):
        return _normalize_specifier(specifier, path)
    return None


def resolve_import(module: str, importer: str, files: FileIndex) -> list[str]:
    """Return the test code files, manual mocks included, that `module` may denote in `importer`."""
    mock_paths = files.find_modules_by_suffix(importer, f"__mocks__/{module.rpartition('/')[2]}")
    if module.startswith("./"):
        module_path = module[2:].removesuffix("/index")
        mock_directory = f"{get_parent_directory(module_path)}/__mocks__/".lstrip("/")
        candidates = files.find_modules_by_name(importer, module_path)
        return [
            *(path for path in candidates if get_module_path(path) == module_path),
            *(path for path in mock_paths if path.startswith(mock_directory)),
        ]
    if "/" not in module and not module.startswith(("@", "#", "~", "test")):
        return mock_paths
    # An alias such as `@/test/utils` or `@tests/helpers`.
    module_path = re.sub(r"^[@~#$]/?", "", module).removesuffix("/index")
    return mock_paths + files.find_modules_by_suffix(importer, module_path)


def _normalize_specifier(specifier: Node, path: str) -> str:
    module = re.sub(r"\.[cm]?[jt]sx?$", "", get_node_text(specifier)[1:-1]).removeprefix("node:")
    if module.startswith("."):
        return "./" + posixpath.normpath(posixpath.join(posixpath.dirname(path), module))
    return module


def _make_named_import(bound_name: str, imported_name: str, module: str) -> Import:
    clause = imported_name if imported_name == bound_name else f"{imported_name} as {bound_name}"
    return Import(bound_name, f'import {{ {clause} }} from "{module}"', module, imported_name)


def _make_namespace_import(bound_name: str, module: str) -> Import:
    return Import(bound_name, f'import * as {bound_name} from "{module}"', module)


def _parse_module_statement(node: Node, path: str) -> Iterator[Import]:
    """Yield the imports of `node`, an `import` or `export … from` statement."""
    if not (specifier := node.child_by_field_name("source")):
        return
    module = _normalize_specifier(specifier, path)
    queue = [child for child in node.named_children if child != specifier]
    if not queue and node.type == "export_statement":
        yield Import(WILDCARD_IMPORT, f'export * from "{module}"', module, WILDCARD_IMPORT)
    elif not queue:
        yield Import("", f'import "{module}"', module, _NO_EXPORT)
    for child in queue:
        if child.type == "identifier":
            name = get_node_text(child)
            yield Import(name, f'import {name} from "{module}"', module, "default")
        elif child.type in ("namespace_import", "namespace_export"):
            yield _make_namespace_import(get_node_text(child.children[-1]), module)
        elif child.type.endswith("_specifier"):
            name = get_field_text(child, "name")
            yield _make_named_import(get_field_text(child, "alias") or name, name, module)
        else:
            queue += child.named_children


def _parse_require_declaration(node: Node, path: str) -> Iterator[Import]:
    declarator = node.named_children[0]
    value, target = declarator.child_by_field_name("value"), declarator.child_by_field_name("name")
    if node.named_child_count > 1 or not (value and target):
        return
    module = get_node_text(value).startswith("require") and parse_dynamic_import(value, path)
    if not module:
        return
    patterns = [child for child in target.named_children if child.type != "comment"]
    if target.type == "identifier":
        yield _make_namespace_import(get_node_text(target), module)
    elif all(pattern.type == "shorthand_property_identifier_pattern" for pattern in patterns):
        yield from (_make_named_import(name, name, module) for name in map(get_node_text, patterns))
