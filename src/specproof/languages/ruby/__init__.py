"""Ruby."""

from specproof.languages.base import Language
lazy from specproof.languages.ruby.discovery import DISCOVERY
lazy from specproof.languages.ruby.grammar import GRAMMAR
lazy from specproof.languages.ruby.reporting import RESULT_NAMING
lazy from specproof.languages.ruby.runners import RUNNERS
lazy from specproof.languages.ruby.symbols import SYMBOL_RULES

RUBY = Language(
    "ruby",
    discovery=lambda: DISCOVERY,
    grammar=lambda: GRAMMAR,
    reporting=lambda: RESULT_NAMING,
    symbols=lambda: SYMBOL_RULES,
    runners=lambda: RUNNERS,
)
