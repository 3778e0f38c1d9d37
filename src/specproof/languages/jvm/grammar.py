"""The tree-sitter grammars of Java and Kotlin."""

lazy import tree_sitter_java
lazy import tree_sitter_kotlin

from specproof.syntax.parser import Grammar, LanguageLoader

_CLASS_WRAPPER = (b"class A {\n", b"\n}\n")


class JavaGrammar(Grammar):
    function_wrapper = _CLASS_WRAPPER

    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_java.language


class KotlinGrammar(Grammar):
    function_wrapper = _CLASS_WRAPPER
    max_unmetered_bytes = 0  # Even a short source can stall this grammar.

    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_kotlin.language

    def preprocess_source(self, path: str, data: bytes) -> bytes:
        # The grammar loops forever on an annotation at the very end of the input.
        return data if data.endswith(b"\n") else data + b"\n"


JAVA_GRAMMAR = JavaGrammar()
KOTLIN_GRAMMAR = KotlinGrammar()
