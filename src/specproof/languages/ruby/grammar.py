"""The tree-sitter grammar of Ruby."""

import tree_sitter_ruby

from specproof.syntax.parser import Grammar, LanguageLoader


class RubyGrammar(Grammar):
    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_ruby.language


GRAMMAR = RubyGrammar()
