"""Symbol rules for Swift."""

lazy from tree_sitter import Node

from specproof.symbols.protocol import GlobalNamespaceRules, HookFinder, SymbolLookup
lazy from specproof.symbols.model import Classification
lazy from specproof.symbols.roles import Statement
lazy from specproof.symbols.scopes import Definition, LexicalScope
lazy from specproof.syntax.nodes import get_field, get_node_text

_EXTENSION = "extension"
"""A keyword, under which every extension is bound without colliding with a name."""


class SwiftSymbolRules(GlobalNamespaceRules):
    inert_statement_pattern = r"(?:@\w+\s+)*(?:\w+ )?import\s"

    def get_container_names(self, node: Node) -> tuple[str, ...]:
        if get_node_text(get_field(node, "declaration_kind")) == _EXTENSION:
            return f"{_EXTENSION} {get_node_text(get_field(node, 'name'))}", _EXTENSION
        return super().get_container_names(node)

    def classify_statement(self, statement: Statement) -> Classification:
        role, names = super().classify_statement(statement)
        # The members of an extension are independent helpers, not the interface of one object.
        is_helper = role == "method" and _EXTENSION in statement.container_header.split()
        return ("named" if is_helper else role), names

    def is_accessible(self, referrer: Definition, target: Definition) -> bool:
        if target.path == referrer.path:
            return True
        return not target.symbol.source.lstrip().startswith(("private ", "fileprivate "))

    def find_test_exports(self, referrer: Definition, table: SymbolLookup) -> list[Definition]:
        """Return the members of extensions that `referrer` names, whatever their type."""
        names = {*referrer.symbol.free_names, *referrer.symbol.member_names}
        return [
            member
            for scope in _list_extension_scopes(table, _EXTENSION)
            if scope.owner and self.is_accessible(referrer, scope.owner)
            for name in sorted(names & scope.by_name.keys())
            for member in scope.by_name[name]
            if member is not referrer and self.is_accessible(referrer, member)
        ]

    def make_hook_finder(self, table: SymbolLookup) -> HookFinder:
        def find_hooks(test: Definition) -> list[Definition]:
            type_names = (owner.symbol.name for owner in test.list_with_owners()[1:])
            return [
                *scope.implicit_definitions
                for name in type_names
                for scope in _list_extension_scopes(
                    table, f"{_EXTENSION} {name.removeprefix(f'{_EXTENSION} ')}"
                )
            ]

        return find_hooks


def _list_extension_scopes(table: SymbolLookup, name: str) -> list[LexicalScope]:
    extensions = table.get_package_definitions("swift").get(name, ())
    return [extension.body_scope for extension in extensions if extension.body_scope]


SYMBOL_RULES = SwiftSymbolRules()
