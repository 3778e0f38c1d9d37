"""Symbol rules for C#."""

from specproof.symbols.protocol import GlobalNamespaceRules
lazy from specproof.symbols.scopes import Definition


class CSharpSymbolRules(GlobalNamespaceRules):
    setup_file_pattern = r"(?:Global)?Usings\.cs$"
    qualified_import_type = "using_directive"
    has_non_shadowing_wildcards = True

    def is_accessible(self, referrer: Definition, target: Definition) -> bool:
        # A global `using` directive in any file can make a namespace visible.
        return True


SYMBOL_RULES = CSharpSymbolRules()
