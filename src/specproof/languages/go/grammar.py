"""The tree-sitter grammar of Go."""

import tree_sitter_go

from specproof.syntax.parser import Grammar, LanguageLoader


class GoGrammar(Grammar):
    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_go.language


GRAMMAR = GoGrammar()
