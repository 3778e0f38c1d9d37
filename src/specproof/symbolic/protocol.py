"""What symbolic evaluation needs from a language."""

from abc import abstractmethod
from collections.abc import Iterator

from specproof.symbolic.interpreter.state import EvaluationRules
lazy from specproof.discovery.config import DiscoveryConfig
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader
lazy from specproof.symbolic.symbolic_test import SymbolicTest


class Semantics(EvaluationRules):
    """A language's evaluation rules, with its library models and its test lifecycle.

    `languages/NAME/semantics.py` combines this class with the one in `evaluation.py`, and adds
    the handler for `NodeOp.CALL`.
    """

    @abstractmethod
    def iter_tests(
        self, loader: ModuleLoader, path: str, config: DiscoveryConfig
    ) -> Iterator[SymbolicTest]:
        """Yield the tests that the file at `path` declares, given the `config` of its tree."""
