"""C++."""

from specproof.languages.base import Language
lazy from specproof.languages.cpp.discovery import DISCOVERY
lazy from specproof.languages.cpp.grammar import GRAMMAR
lazy from specproof.languages.cpp.reporting import RESULT_NAMING
lazy from specproof.languages.cpp.symbols import SYMBOL_RULES

CPP = Language(
    "cpp",
    discovery=lambda: DISCOVERY,
    grammar=lambda: GRAMMAR,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
)
