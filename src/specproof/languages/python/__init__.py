"""Python."""

from specproof.languages.base import Language
lazy from specproof.languages.python.config import CONFIG_LOADER
lazy from specproof.languages.python.discovery import DISCOVERY
lazy from specproof.languages.python.grammar import GRAMMAR
lazy from specproof.languages.python.launchers import LAUNCHERS
lazy from specproof.languages.python.mutation.session import PytestSession
lazy from specproof.languages.python.reporting import RESULT_NAMING
lazy from specproof.languages.python.review import REVIEW_RULES
lazy from specproof.languages.python.runners import RUNNERS
lazy from specproof.languages.python.semantics import SEMANTICS
lazy from specproof.languages.python.symbols import SYMBOL_RULES
lazy from specproof.languages.python.tampering import TAMPERING_PATTERNS

PYTHON = Language(
    "python",
    discovery=lambda: DISCOVERY,
    grammar=lambda: GRAMMAR,
    config_loader=lambda: CONFIG_LOADER,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
    semantics=lambda: SEMANTICS,
    mutation=lambda: PytestSession,
    review=lambda: REVIEW_RULES,
    tampering=lambda: TAMPERING_PATTERNS,
    runners=lambda: RUNNERS,
    launchers=lambda: LAUNCHERS,
)
