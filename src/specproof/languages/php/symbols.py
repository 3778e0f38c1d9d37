"""Symbol rules for PHP."""

from specproof.symbols.protocol import CLASS_BODY_WRAPPER, ClassPerFileRules
lazy from specproof.syntax.token_literals import normalize_quotes
lazy from specproof.syntax.tokens import TokenRules


class PhpSymbolRules(ClassPerFileRules):
    qualified_import_type = "namespace_use_declaration"
    member_operators = ClassPerFileRules.member_operators | {"->"}
    fragment_wrappers = ("<?php %s", f"<?php {CLASS_BODY_WRAPPER}")

    @property
    def token_rules(self) -> TokenRules:
        return TokenRules(
            literal_normalizers={"string": normalize_quotes, "encapsed_string": normalize_quotes}
        )


SYMBOL_RULES = PhpSymbolRules()
