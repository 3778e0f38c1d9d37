"""Symbol rules for Ruby."""

import re

from specproof.symbols.model import Classification
from specproof.symbols.protocol import GlobalNamespaceRules
lazy from specproof.symbols.roles import Statement
lazy from specproof.syntax.token_literals import normalize_quotes
lazy from specproof.syntax.tokens import TokenRules


class RubySymbolRules(GlobalNamespaceRules):
    setup_file_pattern = r"(?:spec|test)/(?:\w+_helper|support/.*)\.rb$"
    inert_statement_pattern = r"require(?:_relative)?\b|private$"
    has_ordered_definitions = True

    @property
    def token_rules(self) -> TokenRules:
        return TokenRules(
            literal_normalizers={"string": normalize_quotes, "regex": normalize_quotes}
        )

    def classify_statement(self, statement: Statement) -> Classification:
        if match := re.match(r"(?:let|subject)\(:(\w+)", statement.text):
            return "named", (match[1],)
        return super().classify_statement(statement)


SYMBOL_RULES = RubySymbolRules()
