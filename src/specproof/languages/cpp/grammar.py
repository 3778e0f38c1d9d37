"""The tree-sitter grammar of C++."""

import tree_sitter_cpp

from specproof.syntax.parser import Grammar, LanguageLoader


class CppGrammar(Grammar):
    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_cpp.language

    def may_be_newer_syntax(self, data: bytes) -> bool:
        return False  # Macros cause errors in most files, and discovery tolerates them.


GRAMMAR = CppGrammar()
