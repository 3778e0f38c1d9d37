"""Symbol rules for JavaScript and TypeScript."""

import posixpath
import re
from collections.abc import Iterable, Iterator

lazy from tree_sitter import Node

from specproof.symbols.file_index import FileIndex
from specproof.symbols.model import Classification, Import, Symbol
from specproof.symbols.protocol import CLASS_BODY_WRAPPER, SnapshotFormat, SymbolRules
from specproof.text.paths import get_parent_directory
lazy from specproof.languages.javascript import imports
lazy from specproof.languages.javascript.tokens import TOKEN_RULES
lazy from specproof.symbols.roles import Statement
lazy from specproof.syntax.tokens import TokenRules

_RUNNER_CONFIG_PATH = r"(?:^|/)(?:(?:jest|vite|vitest)\.config\.\w+|package\.json)$"
_TEST_LIBRARY_IMPORT = (
    rb"""from\s*['"](?:vitest|@jest/globals|@playwright/test|@testing-library/[\w-]+)['"]"""
)
_MATCHER_NAME = rb"\bto(?:Be|Equal|StrictEqual|Have|Match|Throw|Contain)(?![a-z])"
_IMPLICIT_DEFINITION = (
    r"""(?:Cypress\.Commands\.add\(\s*['"`]|(?:module\.)?exports\.(?=\w+\s*=))(\w+)"""
)
"""A statement that defines the name in group 1 without declaring it."""
_RUNNER_GLOBAL_IMPORT = r'import \{ \w+ \} from "(?:vitest|@jest/globals)"'


class JavaScriptSymbolRules(SymbolRules):
    setup_file_pattern = (
        r"(?:(?:jest|vitest)[-.]setup|setupTests|[tT]est-?[sS]etup"
        r"|(?:tests?|__tests__)/setup|cypress/support/(?:e2e|index|component))\.\w+$"
    )
    scans_for_support_files = True
    manifest_names = ("package.json",)
    snapshot_format = SnapshotFormat(
        "{name}.snap", r"(?m)^exports\[`(.*)`\] = `(?:[^`\\]|\\[\s\S])*+`;"
    )
    inert_statement_pattern = (
        r"""(?:module\.exports\s*=|export)\s*\{(?![^}]*\bas\b)[\w\s,]*\}\s*;?$|['"]use strict"""
    )
    has_qualified_class_names = False
    executes_imported_modules = True
    fragment_wrappers = ("%s", CLASS_BODY_WRAPPER, "[%s]")
    has_ordered_definitions = True

    @property
    def token_rules(self) -> TokenRules:
        return TOKEN_RULES

    def find_support_files(self, path: str, data: bytes) -> list[str] | None:
        if not re.search(_RUNNER_CONFIG_PATH, path):
            has_assertions = b"expect" in data and re.search(_MATCHER_NAME, data)
            return [path] if has_assertions or re.search(_TEST_LIBRARY_IMPORT, data) else None
        text = data.decode(errors="replace")
        values = re.findall(r"""\bsetupFiles\w*['"]?\s*:\s*(\[[^\]]*|['"].*)""", text)
        names = re.findall(r"""['"](?:<rootDir>/)?([\w./-]+)['"]""", " ".join(values))
        stems = (
            posixpath.normpath(posixpath.join(get_parent_directory(path), name)) for name in names
        )
        return [stem + suffix for stem in stems for suffix in ("", ".ts", ".js")] or None

    def find_setup_files(self, test_path: str, language: str, files: FileIndex) -> list[str]:
        is_cypress_test = bool(re.search(r"cypress/|\.cy\.", test_path))
        paths = super().find_setup_files(test_path, language, files)
        return [path for path in paths if ("cypress/" in path) == is_cypress_test]

    def resolve_import(self, module: str, importer: str, files: FileIndex) -> list[str]:
        return imports.resolve_import(module, importer, files)

    def parse_imports(self, node: Node, path: str) -> Iterable[Import]:
        return imports.parse_imports(node, path)

    def parse_dynamic_import(self, call: Node, path: str) -> str | None:
        return imports.parse_dynamic_import(call, path)

    def find_hoisted_calls(self, root: Node, data: bytes) -> Iterator[Node]:
        for match in re.finditer(rb"\bvi\.mock\(", data):
            call = root.descendant_for_byte_range(*match.span())
            if call and call.type == "call_expression":
                container = call.parent and call.parent.parent
                if container and container.type != "program":
                    yield call

    def classify_statement(self, statement: Statement) -> Classification:
        if match := re.match(_IMPLICIT_DEFINITION, statement.text):
            return "named", (match[1],)
        if statement.text.startswith("export default"):
            return "named", (*statement.names, "default")
        return super().classify_statement(statement)

    def is_redundant_import(self, symbol: Symbol) -> bool:
        return symbol.role == "import" and bool(re.match(_RUNNER_GLOBAL_IMPORT, symbol.source))


SYMBOL_RULES = JavaScriptSymbolRules()
