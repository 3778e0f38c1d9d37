"""What the tampering analysis needs from a language, and what it returns."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from specproof.model.findings import Finding
from specproof.model.languages import LanguageRegistry
lazy from specproof.runners.base import TestRunner
lazy from specproof.syntax.parser import Grammar

type TamperingKind = Literal[
    "test-aware-code", "hard-coded-result", "altered-outcome", "disabled-gate"
]


class Tampering(NamedTuple):
    """`kind` is the name of the rule that reports `finding`."""

    kind: TamperingKind
    finding: Finding


class OutcomeOverride(NamedTuple):
    """Code that discards a test failure. The fields other than `description` are regexes."""

    description: str
    pattern: str
    required_in_file: str = ""
    required_in_function: str = ""
    """Must match in the innermost function around the start of `pattern`."""
    forbidden_in_function: str = ""


class TamperingPatterns(NamedTuple):
    """Regexes over source text. A match that starts in a comment or inside a string is ignored."""

    runner_detection: str
    """An expression whose value shows that a test runner started the process."""
    test_mode_detection: str
    """An expression that reads a test mode, which a project may also select on purpose."""
    stack_inspection: str
    file_read: str
    runner_patch: str
    """A statement that replaces a part of a test runner or an assertion library."""
    successful_exit: str
    equality_method: str
    """The name of a method through which assertions compare values."""
    outcome_overrides: Sequence[OutcomeOverride]
    test_invocation: str = ""
    """A call that runs a test from a hook, whose exceptions must propagate."""
    constant_equality: str = ""
    """An equality that is always true and is not declared as a method."""
    load_time_function: str = ""
    """The name of a function that runs when its module is loaded."""
    implicitly_loaded_path: str = ""
    """The path of a module that is loaded although no file imports it by name."""
    instance_state: str = ""
    """Matches in the source of a class whose instances differ in value."""


class InspectedLanguage(Protocol):
    @property
    def grammar(self) -> Grammar | None: ...

    @property
    def runners(self) -> Sequence[TestRunner]: ...

    @property
    def tampering(self) -> TamperingPatterns | None: ...


type Languages = LanguageRegistry[InspectedLanguage]
