"""The tree-sitter grammars of JavaScript and TypeScript."""

import re

lazy import tree_sitter_javascript
lazy import tree_sitter_typescript

from specproof.syntax.parser import Grammar, LanguageLoader
lazy from specproof.syntax.lexer import mask_with_spaces

_TYPESCRIPT_SUFFIXES = (".ts", ".mts", ".cts", ".tsx")
# Valid type arguments that the TypeScript grammar cannot parse.
_UNSUPPORTED_TYPE_ARGUMENTS = (
    rb"(?<=\.each)<[^`()]{1,500}>(?=`)|<\s*typeof import\([^()]{1,200}\)\s*>(?=\()"
)


class JavaScriptGrammar(Grammar):
    def select_language(self, path: str) -> LanguageLoader:
        if path.lower().endswith(".tsx"):
            return tree_sitter_typescript.language_tsx
        if _is_typescript(path):
            return tree_sitter_typescript.language_typescript
        return tree_sitter_javascript.language

    def preprocess_source(self, path: str, data: bytes) -> bytes:
        if _is_typescript(path) and (b".each<" in data or b"typeof import(" in data):
            return re.sub(
                _UNSUPPORTED_TYPE_ARGUMENTS, lambda match: mask_with_spaces(match[0]), data
            )
        return data


def _is_typescript(path: str) -> bool:
    return path.lower().endswith(_TYPESCRIPT_SUFFIXES)


GRAMMAR = JavaScriptGrammar()
