"""The tree-sitter grammar of Swift."""

import tree_sitter_swift

from specproof.syntax.parser import Grammar, LanguageLoader


class SwiftGrammar(Grammar):
    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_swift.language


GRAMMAR = SwiftGrammar()
