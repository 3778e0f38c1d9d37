"""Symbol rules for Rust."""

import re
from collections.abc import Iterable

from specproof.symbols.model import Classification, Symbol
from specproof.symbols.protocol import SymbolRules
lazy from specproof.symbols.roles import Statement, get_receiver_names
lazy from specproof.symbols.scopes import Definition
lazy from specproof.syntax.tokens import TokenRules

_TEST_ATTRIBUTE = r"[^{]*#\[[^\]]*\btest\b"


class RustSymbolRules(SymbolRules):
    qualified_import_type = "use_declaration"
    submodule_type = "mod_item"

    @property
    def token_rules(self) -> TokenRules:
        return TokenRules(has_significant_semicolons=True)

    def classify_statement(self, statement: Statement) -> Classification:
        if statement.node.type == "impl_item":  # It is reachable through its type.
            return "named", (*statement.names, *get_receiver_names(statement.node))
        return super().classify_statement(statement)

    def is_production_code(self, definition: Definition) -> bool:
        return not any(
            re.match(_TEST_ATTRIBUTE, enclosing.symbol.source)
            for enclosing in definition.list_with_owners()
        )

    def get_opened_modules(self, symbol: Symbol) -> Iterable[str]:
        # Any segment of a `use` path may be a module.
        return symbol.free_names if symbol.role == "import" else ()


SYMBOL_RULES = RustSymbolRules()
