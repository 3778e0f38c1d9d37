"""Gherkin."""

from specproof.languages.base import Language
lazy from specproof.languages.gherkin.discovery import DISCOVERY
lazy from specproof.languages.gherkin.reporting import RESULT_NAMING
lazy from specproof.languages.gherkin.symbols import SYMBOL_RULES

GHERKIN = Language(
    "gherkin",
    discovery=lambda: DISCOVERY,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
)
