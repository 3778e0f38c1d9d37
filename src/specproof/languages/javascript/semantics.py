"""JavaScript's evaluation rules, library models and test lifecycle, combined for `review`."""

from collections.abc import Iterator
from functools import partial
from typing import override

from specproof.discovery.config import DiscoveryConfig
from specproof.languages.javascript import assertions, callbacks, mocks
from specproof.languages.javascript.evaluation import JavaScriptEvaluation
from specproof.languages.javascript.lifecycle import JavaScriptFramework
from specproof.symbolic.interpreter.calls import CallEvaluator
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_models import test_control
from specproof.symbolic.library_models.mocks import model_mock_call
from specproof.symbolic.library_models.stdlib import model_stdlib_call
from specproof.symbolic.operations import NodeOp
from specproof.symbolic.protocol import Semantics
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.symbolic.terms import Term

_CHAIN_MODEL = assertions.JavaScriptChainModel()
_CALL_EVALUATOR = CallEvaluator(
    test_control.model_exit,
    test_control.model_logging,
    partial(test_control.model_runner_call, has_conditional_skip=True),
    callbacks.model_fast_check_call,
    callbacks.model_promise_method,
    assertions.model_matcher_registration,
    partial(test_control.model_assertion_group, is_async=True),
    callbacks.model_timer,
    model_mock_call,
    mocks.model_stub_call,
    _CHAIN_MODEL.model_call,
    assertions.model_supertest_call,
    _CHAIN_MODEL.model_matcher,
    _CHAIN_MODEL.model_cypress_call,
    assertions.JavaScriptAssertionModel().model_call,
    model_stdlib_call,
)


class JavaScriptSemantics(JavaScriptEvaluation, Semantics):
    handlers = JavaScriptEvaluation.handlers | {NodeOp.CALL: _CALL_EVALUATOR.evaluate_call}

    @override
    def model_attribute(self, interpreter: Interpreter, owner: Term, name: str) -> Term | None:
        return _CHAIN_MODEL.model_attribute(interpreter, owner, name)

    @override
    def model_discarded_value(self, interpreter: Interpreter, value: Term) -> None:
        assertions.model_discarded_query(interpreter, value)

    @override
    def iter_tests(
        self, loader: ModuleLoader, path: str, config: DiscoveryConfig
    ) -> Iterator[SymbolicTest]:
        return JavaScriptFramework().iter_tests(loader, path)


SEMANTICS = JavaScriptSemantics()
