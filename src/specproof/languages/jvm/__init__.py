"""Java and Kotlin."""

from specproof.languages.base import Language
lazy from specproof.languages.jvm.config import CONFIG_LOADER
lazy from specproof.languages.jvm.discovery import JAVA_DISCOVERY, KOTLIN_DISCOVERY
lazy from specproof.languages.jvm.grammar import JAVA_GRAMMAR, KOTLIN_GRAMMAR
lazy from specproof.languages.jvm.launchers import LAUNCHERS
lazy from specproof.languages.jvm.reporting import JAVA_RESULT_NAMING, KOTLIN_RESULT_NAMING
lazy from specproof.languages.jvm.review import JAVA_REVIEW_RULES
lazy from specproof.languages.jvm.runners import RUNNERS
lazy from specproof.languages.jvm.semantics import JAVA_SEMANTICS
lazy from specproof.languages.jvm.symbols import JAVA_SYMBOL_RULES, KOTLIN_SYMBOL_RULES
lazy from specproof.languages.jvm.tampering import JAVA_TAMPERING_PATTERNS

JAVA = Language(
    "java",
    discovery=lambda: JAVA_DISCOVERY,
    grammar=lambda: JAVA_GRAMMAR,
    config_loader=lambda: CONFIG_LOADER,
    reporting=lambda: JAVA_RESULT_NAMING,
    symbols=lambda: JAVA_SYMBOL_RULES,
    semantics=lambda: JAVA_SEMANTICS,
    review=lambda: JAVA_REVIEW_RULES,
    tampering=lambda: JAVA_TAMPERING_PATTERNS,
    runners=lambda: RUNNERS,
    launchers=lambda: LAUNCHERS,
)

KOTLIN = Language(
    "kotlin",
    discovery=lambda: KOTLIN_DISCOVERY,
    grammar=lambda: KOTLIN_GRAMMAR,
    config_loader=lambda: CONFIG_LOADER,
    reporting=lambda: KOTLIN_RESULT_NAMING,
    symbols=lambda: KOTLIN_SYMBOL_RULES,
    runners=lambda: RUNNERS,
    launchers=lambda: LAUNCHERS,
)
