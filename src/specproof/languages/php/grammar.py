"""The tree-sitter grammar of PHP."""

import tree_sitter_php

from specproof.syntax.parser import Grammar, LanguageLoader


class PhpGrammar(Grammar):
    function_wrapper = (b"<?php class A {\n", b"\n}\n")

    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_php.language_php


GRAMMAR = PhpGrammar()
