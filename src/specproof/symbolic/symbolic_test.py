"""A test that is evaluated symbolically on demand, and the steps that all lifecycles share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from specproof.symbolic import terms
from specproof.symbolic.interpreter.functions import invoke_function
from specproof.symbolic.interpreter.loops import evaluate_loop
from specproof.symbolic.interpreter.state import EvaluationRules, Interpreter, StepLimitError
from specproof.symbolic.interpreter.values import Function, Module
from specproof.symbolic.ir import IRNode
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import Assertion, PathCondition, TestSummary
from specproof.symbolic.terms import NULL, Term


@dataclass(eq=False)
class SymbolicTest:
    semantics: EvaluationRules
    module: Module
    names: tuple[str, ...]
    """The names of the enclosing classes or blocks, then the name of the test."""
    node: IRNode
    run_lifecycle: Callable[[Interpreter], object]
    """Evaluates the test with its hooks, once for each parameter set."""
    tags: frozenset[str] = frozenset()
    path_conditions: list[PathCondition] = field(default_factory=list)
    """The path conditions that originate outside the source of the test."""
    parameter_set: Term = NULL
    """The parameter set for which a table or loop declared this test."""

    @property
    def path(self) -> str:
        return self.module.path

    @property
    def id(self) -> str:
        return "::".join((self.path, *self.names))

    @cached_property
    def source_text(self) -> str:
        return self.node.source_text

    @cached_property
    def summary(self) -> TestSummary:
        """The assertions and stubs that evaluating the test records."""
        interpreter = Interpreter(self.semantics)
        interpreter.path_conditions += [*self.module.path_conditions, *self.path_conditions]
        interpreter.statement, interpreter.path = self.node, self.path
        is_complete = True
        try:
            self.run_lifecycle(interpreter)
        except StepLimitError, RecursionError:
            is_complete = False
        interpreter.undo_changes()
        _mark_unreported_assertions(interpreter.assertions)
        stubs = [*self.module.stubs, *interpreter.stubs]
        return TestSummary(
            interpreter.assertions,
            stubs,
            self.path,
            is_complete,
            interpreter.constant_assertions,
            interpreter.external_bases,
        )


def _mark_unreported_assertions(assertions: list[Assertion]) -> None:
    """Add a path condition to the soft `assertions` that no later `assertAll` reports."""
    is_reported = terms.make_term(TermOp.TRUTHY, "", terms.make_name("assertAll"))
    for assertion in reversed(assertions):
        if (
            assertion.is_implicit
            and terms.get_callee_name(assertion.predicate.args[0]) == "assertAll"
        ):
            return
        if assertion.is_soft:
            assertion.path_conditions += (PathCondition("unreported", is_reported),)


def run_step(interpreter: Interpreter, function: Function, args: tuple[Term, ...] = ()) -> Term:
    """Call the hook or test `function`. The next step runs even if this one fails."""
    result = invoke_function(interpreter, function, args)
    interpreter.exit_kind, interpreter.has_failed = "", False
    return result


def run_parameter_sets(
    interpreter: Interpreter,
    parameter_sets: Term,
    source_node: IRNode,
    run_test: Callable[[Term], object],
) -> None:
    """Call `run_test` for each of `parameter_sets`, isolating its assignments and skips."""

    def run_isolated(parameter_set: Term) -> Term:
        condition_count, journal_length = len(interpreter.path_conditions), len(interpreter.journal)
        run_test(parameter_set)
        del interpreter.path_conditions[condition_count:]
        interpreter.undo_changes(journal_length)
        return NULL

    evaluate_loop(interpreter, parameter_sets, run_isolated, source_node)


@contextmanager
def discard_assertions(interpreter: Interpreter) -> Iterator[None]:
    """Discard the assertions of the `with` body, for code that runs during test collection."""
    first_index = len(interpreter.assertions)
    yield
    del interpreter.assertions[first_index:]
