"""The tree-sitter grammar of C#."""

import tree_sitter_c_sharp

from specproof.syntax.parser import Grammar, LanguageLoader


class CSharpGrammar(Grammar):
    function_wrapper = (b"class A {\n", b"\n}\n")

    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_c_sharp.language


GRAMMAR = CSharpGrammar()
