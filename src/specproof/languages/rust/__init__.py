"""Rust."""

from specproof.languages.base import Language
lazy from specproof.languages.rust.discovery import DISCOVERY
lazy from specproof.languages.rust.grammar import GRAMMAR
lazy from specproof.languages.rust.reporting import RESULT_NAMING
lazy from specproof.languages.rust.runners import RUNNERS
lazy from specproof.languages.rust.symbols import SYMBOL_RULES

RUST = Language(
    "rust",
    discovery=lambda: DISCOVERY,
    grammar=lambda: GRAMMAR,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
    runners=lambda: RUNNERS,
)
