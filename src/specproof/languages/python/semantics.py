"""Python's evaluation rules, library models and test lifecycle, combined for `review`."""

from collections.abc import Iterator
from typing import override

from specproof.discovery.config import DiscoveryConfig
from specproof.languages.python import assertions, lifecycle, mocks
from specproof.languages.python.evaluation import PythonEvaluation
from specproof.languages.python.stdlib import model_python_stdlib_call
from specproof.symbolic.interpreter.calls import CallEvaluator
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.library_models import test_control
from specproof.symbolic.library_models.assertion_chains import AssertionChainModel
from specproof.symbolic.library_models.mocks import model_mock_call
from specproof.symbolic.operations import NodeOp
from specproof.symbolic.protocol import Semantics
from specproof.symbolic.symbolic_test import SymbolicTest

_CHAIN_MODEL = AssertionChainModel()
_CALL_EVALUATOR = CallEvaluator(
    test_control.model_exit,
    test_control.model_logging,
    test_control.model_runner_call,
    test_control.model_assertion_group,
    assertions.model_exception_assertion,
    model_mock_call,
    mocks.model_patch,
    mocks.model_call_assertion,
    _CHAIN_MODEL.model_call,
    _CHAIN_MODEL.model_matcher,
    assertions.PythonAssertionModel().model_call,
    model_python_stdlib_call,
)


class PythonSemantics(PythonEvaluation, Semantics):
    handlers = PythonEvaluation.handlers | {NodeOp.CALL: _CALL_EVALUATOR.evaluate_call}

    @override
    def iter_tests(
        self, loader: ModuleLoader, path: str, config: DiscoveryConfig
    ) -> Iterator[SymbolicTest]:
        return lifecycle.iter_tests(loader, path)


SEMANTICS = PythonSemantics()
