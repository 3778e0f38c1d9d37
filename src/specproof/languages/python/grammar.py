"""The tree-sitter grammar of Python."""

import re
import warnings
lazy import ast

lazy import tree_sitter_python
lazy from tree_sitter import Node

from specproof.model.errors import InputError
from specproof.model.limits import MAX_CODE_NESTING
from specproof.syntax.parser import Grammar, LanguageLoader
lazy from specproof.languages.python.syntax_masking import mask_unsupported_syntax

_LAZY_PADDING = b"\f"
_MASKED_LAZY_PREFIXES = (b"import" + _LAZY_PADDING, b"from" + _LAZY_PADDING)


class PythonGrammar(Grammar):
    def select_language(self, path: str) -> LanguageLoader:
        return tree_sitter_python.language

    def preprocess_source(self, path: str, data: bytes) -> bytes:
        _check_indentation_depth(path, data)
        return data

    def rewrite_unsupported_syntax(self, data: bytes) -> bytes:
        return mask_unsupported_syntax(data, _LAZY_PADDING)

    def may_be_newer_syntax(self, data: bytes) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(data.decode("utf-8-sig", errors="replace"))
        except SyntaxError, RecursionError, MemoryError:
            return False
        return True


def is_lazy_import(statement: Node) -> bool:
    """Return whether the import `statement` has the `lazy` keyword, which the tree omits."""
    return (statement.text or b"").startswith(_MASKED_LAZY_PREFIXES)


def _check_indentation_depth(path: str, data: bytes) -> None:
    """Reject deep indentation before parsing: about 500 levels crash the grammar's scanner."""
    max_levels = MAX_CODE_NESTING // 2  # A level is two nodes: a statement and its block.
    may_be_deep = b" " * 100 in data or b"\t" * 12 in data or b" \t" in data
    if may_be_deep and len(set(re.findall(rb"\n([ \t]+)\S", data))) > max_levels:
        raise InputError(f"{path}: code is nested more than {MAX_CODE_NESTING} levels deep")


GRAMMAR = PythonGrammar()
