"""Java's evaluation rules, library models and test lifecycle, combined for `review`."""

from collections.abc import Iterator
from typing import override

from specproof.discovery.config import DiscoveryConfig
from specproof.languages.jvm import assertions, http_assertions, lifecycle, mocks
from specproof.languages.jvm.evaluation import JavaEvaluation
from specproof.languages.jvm.meta_annotations import AnnotationConfig
from specproof.symbolic.interpreter.calls import CallEvaluator, is_super_reference
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Environment, Function, Instance
from specproof.symbolic.library_models import test_control
from specproof.symbolic.library_models.stdlib import model_stdlib_call
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.protocol import Semantics
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.symbolic.terms import Term, make_term


class _JavaCallEvaluator(CallEvaluator):
    @override
    def resolve_callable(self, value: Term) -> Term:
        # `this(...)` calls another constructor.
        return (value.find_member("constructor") or value) if isinstance(value, Instance) else value

    @override
    def resolve_method(
        self, interpreter: Interpreter, receiver: Term, name: str, environment: Environment
    ) -> Term:
        if isinstance(receiver, Function):
            # A lambda implements the only method of its interface.
            return receiver
        if name == "equals()" and not is_super_reference(receiver):
            return make_term(TermOp.ATTR, "equals", materialize_value(interpreter, receiver))
        return super().resolve_method(interpreter, receiver, name, environment)


_CHAIN_MODEL = assertions.JavaChainModel()
_CALL_EVALUATOR = _JavaCallEvaluator(
    test_control.model_exit,
    test_control.model_logging,
    test_control.model_runner_call,
    test_control.model_assertion_group,
    assertions.model_wait_until,
    assertions.model_exception_assertion,
    mocks.model_mockito_call,
    _CHAIN_MODEL.model_call,
    http_assertions.model_response_assertion,
    _CHAIN_MODEL.model_matcher,
    assertions.JavaAssertionModel().model_call,
    model_stdlib_call,
)


class JavaSemantics(JavaEvaluation, Semantics):
    handlers = JavaEvaluation.handlers | {NodeOp.CALL: _CALL_EVALUATOR.evaluate_call}

    @override
    def iter_tests(
        self, loader: ModuleLoader, path: str, config: DiscoveryConfig
    ) -> Iterator[SymbolicTest]:
        composed_annotations = config.get_language_config(AnnotationConfig).test_annotations
        return lifecycle.iter_tests(loader, path, composed_annotations)


JAVA_SEMANTICS = JavaSemantics()
