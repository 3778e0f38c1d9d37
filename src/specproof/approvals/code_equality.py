"""Comparison of two source fragments that ignores formatting and comments.

An approval stores source text instead of a token digest, so it stays valid across upgrades of
Python or of a grammar.
"""

import re
from functools import lru_cache
from itertools import groupby

lazy from tree_sitter import Node

from specproof.symbols.protocol import SymbolLanguages, SymbolRules, resolve_language
lazy from specproof.syntax.lexer import split_words
lazy from specproof.syntax.parser import Grammar
lazy from specproof.syntax.tokens import tokenize_node


def is_same_code(path: str, old_source: str, new_source: str, languages: SymbolLanguages) -> bool:
    """Return whether `old_source` and `new_source`, fragments of `path`, have the same tokens."""
    if old_source == new_source:
        return True
    if not (resolved := resolve_language(path, languages)):
        return False
    language, path = resolved
    rules = language.symbols
    if language.grammar is None:
        return rules.tokenize_text(old_source) == rules.tokenize_text(new_source)
    return _has_same_tokens(path, language.grammar, rules, (old_source, new_source))


@lru_cache(1024)
def _has_same_tokens(
    path: str, grammar: Grammar, rules: SymbolRules, sources: tuple[str, str]
) -> bool:
    """Compare `sources` in the first fragment wrapper that parses both, else in the first."""
    attempts = []
    for wrapper in rules.fragment_wrappers:
        contents = [f"{wrapper % source}\n".encode() for source in sources]
        files = [(grammar.parse_exactly(path, data).root_node, data) for data in contents]
        attempts.append(files)
        if not any(root.has_error for root, _ in files):
            break
    else:
        files = attempts[0]
        if _list_comment_like_strings(sources[0]) != _list_comment_like_strings(sources[1]):
            return False
    token_rules = rules.token_rules
    old_file, new_file = files
    if token_rules.compares_masked_text and _find_masked_text(*old_file) != _find_masked_text(
        *new_file
    ):
        return False
    return tokenize_node(old_file[0], token_rules) == tokenize_node(new_file[0], token_rules)


def _list_comment_like_strings(source: str) -> list[str]:
    """Return the strings in `source` that the parser may take for comments after an error."""
    return [word for word in split_words(source.encode()) if re.match(r'".*(?:/[/*]|#)', word)]


def _find_masked_text(root: Node, data: bytes) -> list[bytes]:
    """Return the words of `data` that the grammar replaced before it parsed `root`."""
    original_text, parsed_text = data[root.start_byte : root.end_byte], root.text or b""
    if original_text == parsed_text:
        return []
    runs = groupby(zip(original_text, parsed_text, strict=False), lambda pair: pair[0] != pair[1])
    return [*bytes(byte for byte, _ in run).split() for is_masked, run in runs if is_masked]
