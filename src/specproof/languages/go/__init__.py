"""Go."""

from specproof.languages.base import Language
lazy from specproof.languages.go.discovery import DISCOVERY
lazy from specproof.languages.go.grammar import GRAMMAR
lazy from specproof.languages.go.launchers import LAUNCHERS
lazy from specproof.languages.go.reporting import RESULT_NAMING
lazy from specproof.languages.go.review import REVIEW_RULES
lazy from specproof.languages.go.runners import RUNNERS
lazy from specproof.languages.go.semantics import SEMANTICS
lazy from specproof.languages.go.symbols import SYMBOL_RULES
lazy from specproof.languages.go.tampering import TAMPERING_PATTERNS

GO = Language(
    "go",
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
