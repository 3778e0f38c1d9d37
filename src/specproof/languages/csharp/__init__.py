"""C#."""

from specproof.languages.base import Language
lazy from specproof.languages.csharp.discovery import DISCOVERY
lazy from specproof.languages.csharp.grammar import GRAMMAR
lazy from specproof.languages.csharp.reporting import RESULT_NAMING
lazy from specproof.languages.csharp.runners import RUNNERS
lazy from specproof.languages.csharp.symbols import SYMBOL_RULES

CSHARP = Language(
    "csharp",
    discovery=lambda: DISCOVERY,
    grammar=lambda: GRAMMAR,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
    runners=lambda: RUNNERS,
)
