"""A language, as the facets that it gives to the engines."""

from collections.abc import Callable, Sequence
from functools import cached_property

lazy from specproof.discovery.config import ConfigLoader
lazy from specproof.discovery.protocol import TestDiscovery
lazy from specproof.matching.protocol import ResultNaming
lazy from specproof.mutation.protocol import SessionFactory
lazy from specproof.review.protocol import ReviewRules
lazy from specproof.runners.base import TestRunner
lazy from specproof.runners.launcher import Launcher
lazy from specproof.symbolic.protocol import Semantics
lazy from specproof.symbols.protocol import SymbolRules
lazy from specproof.syntax.parser import Grammar
lazy from specproof.tampering.protocol import TamperingPatterns


class Language:
    """Takes each facet as a function over a lazy import, so a command loads only what it uses."""

    def __init__(
        self,
        name: str,
        *,
        discovery: Callable[[], TestDiscovery],
        grammar: Callable[[], Grammar | None] = lambda: None,
        config_loader: Callable[[], ConfigLoader | None] = lambda: None,
        reporting: Callable[[], ResultNaming] = lambda: ResultNaming(),
        symbols: Callable[[], SymbolRules] = lambda: SymbolRules(),
        semantics: Callable[[], Semantics | None] = lambda: None,
        review: Callable[[], ReviewRules] = lambda: ReviewRules(),
        runners: Callable[[], Sequence[TestRunner]] = lambda: (),
        launchers: Callable[[], Sequence[Launcher]] = lambda: (),
        mutation: Callable[[], SessionFactory | None] = lambda: None,
        tampering: Callable[[], TamperingPatterns | None] = lambda: None,
    ) -> None:
        self.name = name
        self._load_discovery = discovery
        self._load_grammar = grammar
        self._load_config_loader = config_loader
        self._load_reporting = reporting
        self._load_symbols = symbols
        self._load_semantics = semantics
        self._load_review = review
        self._load_tampering = tampering
        self._load_runners = runners
        self._load_mutation = mutation
        self._load_launchers = launchers

    @cached_property
    def discovery(self) -> TestDiscovery:
        """Finds the tests in a file."""
        return self._load_discovery()

    @cached_property
    def grammar(self) -> Grammar | None:
        """Parses source. None for a language that tree-sitter does not parse."""
        return self._load_grammar()

    @cached_property
    def config_loader(self) -> ConfigLoader | None:
        """Reads the project settings that change which definitions are tests."""
        return self._load_config_loader()

    @cached_property
    def reporting(self) -> ResultNaming:
        """How runners name a test in a JUnit report."""
        return self._load_reporting()

    @cached_property
    def symbols(self) -> SymbolRules:
        """The definitions and imports that an approval follows."""
        return self._load_symbols()

    @cached_property
    def semantics(self) -> Semantics | None:
        """Symbolic evaluation. Without it, `review` reports `not-analysed`."""
        return self._load_semantics()

    @cached_property
    def review(self) -> ReviewRules:
        """The language-specific parts of the weakening analysis."""
        return self._load_review()

    @cached_property
    def tampering(self) -> TamperingPatterns | None:
        """How code detects a test run or discards failures. None if `review` does not look."""
        return self._load_tampering()

    @cached_property
    def runners(self) -> Sequence[TestRunner]:
        """Its test runners."""
        return self._load_runners()

    @cached_property
    def launchers(self) -> Sequence[Launcher]:
        """The runners that `run` can detect and start."""
        return self._load_launchers()

    @cached_property
    def mutation(self) -> SessionFactory | None:
        """Starts a session of `mutate`. None if the language's tests cannot be mutated."""
        return self._load_mutation()
