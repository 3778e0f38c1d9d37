"""PHP."""

from specproof.languages.base import Language
lazy from specproof.languages.php.discovery import DISCOVERY
lazy from specproof.languages.php.grammar import GRAMMAR
lazy from specproof.languages.php.reporting import RESULT_NAMING
lazy from specproof.languages.php.runners import RUNNERS
lazy from specproof.languages.php.symbols import SYMBOL_RULES

PHP = Language(
    "php",
    discovery=lambda: DISCOVERY,
    grammar=lambda: GRAMMAR,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
    runners=lambda: RUNNERS,
)
