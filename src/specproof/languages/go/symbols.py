"""Symbol rules for Go."""

from collections.abc import Iterable, Mapping

lazy from tree_sitter import Node

from specproof.languages.go import conventions
from specproof.symbols.file_index import FileIndex
from specproof.symbols.model import Classification, Import
from specproof.symbols.protocol import HookFinder, SymbolLookup, SymbolRules
from specproof.text.paths import get_parent_directory
lazy from specproof.languages.go import imports
lazy from specproof.languages.go.tokens import TOKEN_RULES
lazy from specproof.symbols.roles import Statement, get_receiver_names, is_lifecycle_name
lazy from specproof.symbols.scopes import Definition
lazy from specproof.syntax.tokens import TokenRules

_GROUP_TYPES = ("const_declaration", "var_declaration", "var_spec_list", "type_declaration")
_PACKAGE_HOOK_NAMES = ("init", conventions.MAIN_FUNCTION, "_")
_SUITE_HOOK_NAMES = (*conventions.SUITE_SETUP_HOOKS, *conventions.SUITE_TEARDOWN_HOOKS)


class GoSymbolRules(SymbolRules):
    # A compile-time assertion that a type implements an interface.
    inert_statement_pattern = (
        r"(?:var\s+)?_\s+[\w.]+\s*=\s*(?:\(\*[\w.]+\)\(nil\)|&?[\w.]+\{\}|new\([\w.]+\))$"
    )
    has_qualified_class_names = False
    fragment_wrappers = ("%s", "var (\n%s\n)", "type (\n%s\n)", "var _ = T{\n%s,\n}")

    @property
    def token_rules(self) -> TokenRules:
        return TOKEN_RULES

    def resolve_import(self, module: str, importer: str, files: FileIndex) -> list[str]:
        return imports.resolve_import(module, files)

    def parse_imports(self, node: Node, path: str) -> Iterable[Import]:
        return imports.parse_imports(node) if node.type == "import_declaration" else ()

    def is_declaration_group(self, node: Node) -> bool:
        if node.type not in _GROUP_TYPES:
            return False
        # With `iota`, each constant depends on its position in the group.
        uses_iota = node.type == "const_declaration" and b"iota" in (node.text or b"")
        return not uses_iota and any(
            child.type in ("(", "var_spec_list") for child in node.children
        )

    def classify_statement(self, statement: Statement) -> Classification:
        if statement.node.type != "method_declaration":
            return super().classify_statement(statement)
        names = (*statement.names, *get_receiver_names(statement.node))
        is_hook = names[0] in _SUITE_HOOK_NAMES or is_lifecycle_name(names[0])
        return ("named" if is_hook else "method"), names

    def get_bound_names(self, node: Node, names: tuple[str, ...]) -> tuple[str, ...]:
        # A bare name never denotes a method, which is reachable only through its receiver type.
        return names[1:] if node.type == "method_declaration" else names

    def find_package_definitions(
        self, referrer: Definition, name: str, table: SymbolLookup
    ) -> list[Definition]:
        return _get_directory_definitions(referrer, table).get(name, [])

    def is_accessible(self, referrer: Definition, target: Definition) -> bool:
        return referrer.scope.package == target.scope.package

    def find_test_exports(self, referrer: Definition, table: SymbolLookup) -> list[Definition]:
        """Return what `package x_test` accesses as `x.Name` in the test files of `package x`."""
        tested_package = referrer.scope.package.removesuffix("_test")
        is_external_test = tested_package != referrer.scope.package
        if not is_external_test or tested_package not in referrer.symbol.free_names:
            return []
        by_name = _get_directory_definitions(referrer, table)
        members = (*by_name.get(name, ()) for name in referrer.symbol.member_names)
        return [member for member in members if member.scope.package == tested_package]

    def make_hook_finder(self, table: SymbolLookup) -> HookFinder:
        def find_package_hooks(test: Definition) -> list[Definition]:
            by_name = _get_directory_definitions(test, table)
            return [*by_name.get(name, ()) for name in _PACKAGE_HOOK_NAMES]

        return find_package_hooks


def _get_directory_definitions(
    referrer: Definition, table: SymbolLookup
) -> Mapping[str, list[Definition]]:
    return table.get_package_definitions(
        referrer.scope.language, get_parent_directory(referrer.path)
    )


SYMBOL_RULES = GoSymbolRules()
