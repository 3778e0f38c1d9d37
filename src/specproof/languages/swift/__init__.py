"""Swift."""

from specproof.languages.base import Language
lazy from specproof.languages.swift.discovery import DISCOVERY
lazy from specproof.languages.swift.grammar import GRAMMAR
lazy from specproof.languages.swift.reporting import RESULT_NAMING
lazy from specproof.languages.swift.symbols import SYMBOL_RULES

SWIFT = Language(
    "swift",
    discovery=lambda: DISCOVERY,
    grammar=lambda: GRAMMAR,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
)
