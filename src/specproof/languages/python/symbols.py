"""Symbol rules for Python."""

import re
from collections.abc import Iterable

lazy from tree_sitter import Node

from specproof.languages.python import conventions
from specproof.symbols.file_index import FileIndex, iter_ancestor_directories
from specproof.symbols.model import Classification, Import, Symbol
from specproof.symbols.protocol import SnapshotFormat, SymbolRules
lazy from specproof.languages.python.imports import parse_imports
lazy from specproof.languages.python.tokens import TOKEN_RULES
lazy from specproof.symbols.roles import Statement, is_lifecycle_name
lazy from specproof.syntax.tokens import TokenRules

_HOOK_NAMES = frozenset({*conventions.SETUP_HOOKS, *conventions.TEARDOWN_HOOKS})
_SETUP_FILE_NAMES = (conventions.CONFTEST_FILE_NAME, "__init__.py")
_TEST_CASE_CONTROL_METHODS = ("run", "fail")


class PythonSymbolRules(SymbolRules):
    snapshot_format = SnapshotFormat("{stem}.ambr", r"(?m)^# name: (.*)\n(?:(?!# ---).*\n)*+")
    inert_statement_pattern = (
        r"""if (?:__name__\s*==\s*['"]__main__['"]|(?:\w+\.)?TYPE_CHECKING):(?![\s\S]*\nel)"""
        r"|__all__\b"
    )
    has_indented_blocks = True
    has_implicit_declarations = True
    has_fixture_parameters = True
    has_qualified_class_names = False
    executes_imported_modules = True
    imports_submodules_by_name = True
    has_global_setup_files = False
    allows_test_rebinding = True
    fragment_wrappers = ("%s", "class W:\n%s", "%s pass", "class W:\n%s pass")
    has_ordered_definitions = True

    @property
    def token_rules(self) -> TokenRules:
        return TOKEN_RULES

    def find_setup_files(self, test_path: str, language: str, files: FileIndex) -> list[str]:
        directories = iter_ancestor_directories(test_path)
        return [*files[directory + name] for directory in directories for name in _SETUP_FILE_NAMES]

    def resolve_import(self, module: str, importer: str, files: FileIndex) -> list[str]:
        return files.find_modules_by_suffix(importer, module.replace(".", "/"))

    def parse_imports(self, node: Node, path: str) -> Iterable[Import]:
        return parse_imports(node, path)

    def classify_statement(self, statement: Statement) -> Classification:
        if decorator := re.search(r"@[\w.]*fixture\b(.*)", statement.prefix, re.DOTALL):
            aliases = re.findall(r"""\bname\s*=\s*['"](\w+)""", decorator[1])
            is_autouse = re.search(r"autouse\s*=\s*(?!\s|False)", decorator[1])
            return ("setup" if is_autouse else "fixture"), (*aliases, *statement.names)
        return super().classify_statement(statement)

    def is_hook(self, statement: Statement) -> bool:
        name = statement.names[0]
        return (
            name in _HOOK_NAMES
            or is_lifecycle_name(name)
            or name == statement.class_name
            or (name in _TEST_CASE_CONTROL_METHODS and "TestCase" in statement.container_header)
        )

    def get_opened_modules(self, symbol: Symbol) -> Iterable[str]:
        return re.findall(r"""['"]([\w.]+)""", symbol.source) if self.is_plugin_list(symbol) else ()

    def is_plugin_list(self, symbol: Symbol) -> bool:
        return symbol.name == "pytest_plugins"


SYMBOL_RULES = PythonSymbolRules()
