"""JavaScript and TypeScript."""

from specproof.languages.base import Language
lazy from specproof.languages.javascript.discovery import DISCOVERY
lazy from specproof.languages.javascript.grammar import GRAMMAR
lazy from specproof.languages.javascript.launchers import LAUNCHERS
lazy from specproof.languages.javascript.reporting import RESULT_NAMING
lazy from specproof.languages.javascript.review import REVIEW_RULES
lazy from specproof.languages.javascript.runners import RUNNERS
lazy from specproof.languages.javascript.semantics import SEMANTICS
lazy from specproof.languages.javascript.symbols import SYMBOL_RULES
lazy from specproof.languages.javascript.tampering import TAMPERING_PATTERNS

JAVASCRIPT = Language(
    "javascript",
    discovery=lambda: DISCOVERY,
    grammar=lambda: GRAMMAR,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
    semantics=lambda: SEMANTICS,
    review=lambda: REVIEW_RULES,
    tampering=lambda: TAMPERING_PATTERNS,
    runners=lambda: RUNNERS,
    launchers=lambda: LAUNCHERS,
)
