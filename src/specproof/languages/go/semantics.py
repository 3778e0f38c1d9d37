"""Go's evaluation rules, library models and test lifecycle, combined for `review`."""

from collections.abc import Iterator
from typing import override

from specproof.discovery.config import DiscoveryConfig
from specproof.languages.go import assertions, lifecycle, mocks
from specproof.languages.go.evaluation import GoEvaluation
from specproof.symbolic.interpreter.calls import CallEvaluator
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Environment, Function
from specproof.symbolic.library_models import test_control
from specproof.symbolic.library_models.mocks import model_mock_call
from specproof.symbolic.library_models.stdlib import model_stdlib_call
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.protocol import Semantics
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.symbolic.terms import Term


class _GoCallEvaluator(CallEvaluator):
    @override
    def resolve_method(
        self, interpreter: Interpreter, receiver: Term, name: str, environment: Environment
    ) -> Term:
        # A method is stored in its package under the name `Type.method`.
        if receiver.op in (TermOp.DICT, TermOp.NEW, TermOp.INSTANCE):
            method = environment.find_variable(f"{receiver.text}.{name}")
            if isinstance(method, Function):
                return method.bind_receiver(receiver)
        return super().resolve_method(interpreter, receiver, name, environment)


_CHAIN_MODEL = assertions.GomegaChainModel()
_CALL_EVALUATOR = _GoCallEvaluator(
    test_control.model_exit,
    assertions.model_testing_call,
    test_control.model_assertion_group,
    model_mock_call,
    mocks.model_mock_expectation,
    _CHAIN_MODEL.model_call,
    _CHAIN_MODEL.model_matcher,
    assertions.GoAssertionModel().model_call,
    assertions.model_cmp_options,
    model_stdlib_call,
)


class GoSemantics(GoEvaluation, Semantics):
    handlers = GoEvaluation.handlers | {NodeOp.CALL: _CALL_EVALUATOR.evaluate_call}

    @override
    def iter_tests(
        self, loader: ModuleLoader, path: str, config: DiscoveryConfig
    ) -> Iterator[SymbolicTest]:
        return lifecycle.iter_tests(loader, path)


SEMANTICS = GoSemantics()
