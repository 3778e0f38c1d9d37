"""The tree-sitter grammar of Rust."""

import tree_sitter_rust

from specproof.syntax.parser import Grammar, LanguageLoader


class RustGrammar(Grammar):
    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_rust.language


GRAMMAR = RustGrammar()
