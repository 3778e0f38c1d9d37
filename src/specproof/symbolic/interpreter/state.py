"""The state of one symbolic evaluation, and the rules that a language supplies for it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.values import (
    UNSET,
    Environment,
    Function,
    LazyValue,
    Variables,
    force_value,
)
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.lowering import LoweringRule
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.source_files import SourceFiles
from specproof.symbolic.summary import Assertion, ParameterSet, PathCondition, Stub
from specproof.symbolic.terms import FALSE, NULL, TRUE, Term
from specproof.symbolic.traits import LanguageTraits

MAX_STEPS = 250_000

type Handler = Callable[[Interpreter, IRNode, Environment], Term]
type VariableChanges = dict[tuple[int, str], tuple[Variables, Term]]
"""The last value of each assigned variable, by the `id` of its variables and its name."""
type ConditionalResult = tuple[Term, Term]
"""A condition, and the value that a function returns under it."""


class EvaluationRules(ABC):
    """How one language is lowered and evaluated, and how its imports are resolved."""

    name: str
    traits: LanguageTraits
    lowering_rules: Mapping[str, LoweringRule]
    handlers: frozendict[NodeOp, Handler]
    """`CORE_HANDLERS`, with the language's overrides."""

    def model_attribute(self, interpreter: Interpreter, owner: Term, name: str) -> Term | None:
        """Return the value of `owner.name` if a library model defines it."""
        return None

    def model_discarded_value(self, interpreter: Interpreter, value: Term) -> None:
        """Record the assertion, if any, that an expression makes when `value` is not used."""
        return

    def model_store(
        self,
        interpreter: Interpreter,
        owner: Term,
        key: Term,
        value: Term,
        environment: Environment,
    ) -> bool:
        """Evaluate `owner[key] = value` if it has a special meaning. Return whether it has."""
        return False

    def merge_results(self, results: list[ConditionalResult]) -> Term:
        """Return the value of a call, from the `results` of its `return` statements."""
        value = results[-1][1] if results else terms.UNDEFINED
        for condition, result in reversed(results[:-1]):
            value = predicates.make_choice(condition, result, value)
        return value

    @abstractmethod
    def resolve_import(self, files: SourceFiles, importer_path: str, specifier: str) -> list[str]:
        """Return the paths of the test code that `specifier` may name, best match first."""

    def find_package_files(self, files: SourceFiles, path: str, name: str) -> list[str]:
        """Return the files in the package of `path` that may define `name`."""
        return []

    def get_external_name(self, specifier: str, local_name: str) -> str:
        """Return an alias-independent name for a module that is imported as `local_name`."""
        return local_name

    def get_submodule_specifier(self, specifier: str, name: str) -> str | None:
        """Return the module that importing `name` from `specifier` may load."""
        return None

    def get_wildcard_specifier(self, specifier: str, name: str) -> str | None:
        """Return the module that defines `name` in the wildcard-imported package `specifier`."""
        return None


class StepLimitError(Exception):
    """Evaluation exceeded `MAX_STEPS`."""


@dataclass
class Frame:
    """One call of a function of the test code."""

    function: Function | None
    condition_count: int
    """The number of path conditions at the call."""
    results: list[ConditionalResult] = field(default_factory=list)
    yielded_values: list[Term] = field(default_factory=list)
    deferred: list[Callable[[], object]] = field(default_factory=list)
    on_yield: Callable[[Term], None] | None = None
    call_sites: tuple[tuple[str, IRNode], ...] = ()
    """See `Assertion.call_sites`."""


class TryBlock(NamedTuple):
    condition_count: int
    """The number of path conditions at its start."""
    failures: list[IRNode]
    """The statements directly in its body that fail the test."""


class Branch(NamedTuple):
    """The effects of conditional code, which `Interpreter.merge_branches` applies."""

    path_condition: PathCondition
    value: Term
    exit_kind: str
    exit_conditions: list[PathCondition]
    """The conditions that early exits in the branch impose on the code after it."""
    changes: VariableChanges

    def discard_exits(self) -> Branch:
        """Return this branch as if it had no early exit."""
        return self._replace(exit_kind="", exit_conditions=[])


class Interpreter:
    """Evaluates IR nodes, and records each assertion with its path conditions."""

    def __init__(self, semantics: EvaluationRules) -> None:
        self.semantics = semantics
        self.traits = semantics.traits
        self._handlers = semantics.handlers
        self.assertions: list[Assertion] = []
        self.constant_assertions: list[Assertion] = []
        self.external_bases: set[Term] = set()
        self.stubs: list[Stub] = []
        self.path_conditions: list[PathCondition] = []
        self.frames = [Frame(None, 0)]
        self.parameter_sets = [ParameterSet(NULL)]
        self.journal: list[tuple[Variables, str, Term | LazyValue | None]] = []
        """The previous value of each assigned variable, for `undo_changes`."""
        self.materialized_values: dict[Term, Term] = {}
        """The cache of `materialize_value`."""
        self.callback_stack: list[tuple[IRNode, tuple[Term, ...]]] = []
        """The definition and captured closures of each callback that is being materialized."""
        self.exit_kind = ""
        """How the current branch ended, if it has: return, continue, break, throw or fail."""
        self.has_failed = False
        self.try_blocks: list[TryBlock] = []
        """The enclosing `try` statements that have handlers."""
        self.statement = EMPTY_NODE
        self.path = ""
        self.reads_variable = False
        """The current statement reads a variable, so a decidable assertion is not a tautology."""
        self.has_recovered = False
        """The current deferred call recovers from a panic."""
        self.waits_for_done = False
        """The runner waits until the test calls its `done` callback."""
        self.ends_synchronously = False
        """The runner does not wait for the test's callbacks."""
        self.on_yield: Callable[[Term], None] | None = None
        """Receives the first value that the next called function yields."""
        self.intercept_call: Callable[[Term, tuple[Term, ...], IRNode], Term | None] | None = None
        """Receives each call first, for frameworks that declare tests by calls."""
        self.step_count = 0
        self.call_index = 0
        """The number of calls recorded so far."""
        self.effect_index = 0
        """The number of those calls whose result is discarded."""
        self.last_call = NULL
        self._parameter_set_count = 0

    def evaluate_node(self, node: IRNode, environment: Environment) -> Term:
        self.step_count += 1
        if self.step_count > MAX_STEPS:
            raise StepLimitError
        return self._handlers[node.op](self, node, environment)

    def evaluate_isolated(self, node: IRNode, environment: Environment) -> Term:
        """Evaluate `node` in a new interpreter, so that it records nothing in this one."""
        return Interpreter(self.semantics).evaluate_node(node, environment)

    def set_variable(self, variables: Variables, name: str, value: Term) -> None:
        self.journal.append((variables, name, variables.get(name)))
        variables[name] = value

    def undo_changes(self, journal_length: int = 0) -> VariableChanges:
        """Revert the assignments after the first `journal_length`, and return them."""
        changes: VariableChanges = {}
        while len(self.journal) > journal_length:
            variables, name, old_value = self.journal.pop()
            changes.setdefault((id(variables), name), (variables, force_value(variables[name])))
            if old_value is None:
                del variables[name]
            else:
                variables[name] = old_value
        return changes

    def record_assertion(
        self, predicate: Term, *, is_pending: bool = False, is_soft: bool = False
    ) -> None:
        """Record each conjunct of `predicate` as an assertion, unless it is a tautology."""
        predicate = predicates.make_truthy(predicate)
        is_true = predicates.decide_predicate(predicate)
        if predicate is TRUE or (is_true is not None and not self.reads_variable):
            self._record_constant_assertion(TRUE if is_true else FALSE)
        else:
            self._record_conjuncts(
                predicate, tuple(self.path_conditions), self.statement, is_pending, is_soft
            )

    def _record_constant_assertion(self, value: Term) -> None:
        position = (self.parameter_sets[-1], self.call_index, self.effect_index)
        assertion = Assertion(value, tuple(self.path_conditions), *position, self.statement)
        assertion.path, assertion.call_sites = self.path, self.frames[-1].call_sites
        self.constant_assertions.append(assertion)

    def _record_conjuncts(
        self,
        predicate: Term,
        conditions: tuple[PathCondition, ...],
        node: IRNode,
        is_pending: bool = False,
        is_soft: bool = False,
    ) -> None:
        for conjunct in predicates.get_conjuncts(predicate):
            args = conjunct.args
            if conjunct.op is TermOp.OR and any(arg.op is not TermOp.TYPE for arg in args):
                # `assert a or b` is equivalent to `if not a: assert b`.
                negations = (
                    PathCondition("if", predicates.negate_predicate(arg), node) for arg in args[:-1]
                )
                self._record_conjuncts(
                    args[-1], (*conditions, *negations), node, is_pending, is_soft
                )
            elif conjunct.op is TermOp.EVERY:
                loop = PathCondition("loop", terms.make_term(TermOp.TRUTHY, "", args[0]), node)
                self._record_conjuncts(args[1], (*conditions, loop), node, is_pending, is_soft)
            elif conjunct is not TRUE:
                normalized = predicates.normalize_error_presence(conjunct)
                position = (
                    self.parameter_sets[-1],
                    self.call_index,
                    self.effect_index,
                    node,
                    self.path,
                )
                self.assertions.append(
                    Assertion(
                        normalized,
                        conditions,
                        *position,
                        is_pending=is_pending,
                        is_soft=is_soft,
                        call_sites=self.frames[-1].call_sites,
                    )
                )

    def record_failure(self, *, is_fatal: bool = True) -> None:
        """Record that reaching this point fails the test, by asserting the negated condition."""
        innermost = self.path_conditions[-1] if self.path_conditions else None
        if self.try_blocks and self.try_blocks[-1].condition_count == len(self.path_conditions):
            self.try_blocks[-1].failures.append(self.statement)
            self._record_constant_assertion(FALSE)
        elif innermost and innermost.kind in ("if", "handler"):
            node = innermost.cause if isinstance(innermost.cause, IRNode) else self.statement
            predicate = predicates.negate_predicate(innermost.condition)
            self._record_conjuncts(predicate, tuple(self.path_conditions[:-1]), node)
            if innermost.exit_kind:
                # The test continues through the early exit that precedes this point.
                self.exit_kind = self.path_conditions.pop().exit_kind
                return
        elif innermost:
            subject = innermost.condition if innermost.kind == "loop" else NULL
            self._record_conjuncts(
                terms.make_term(TermOp.IS, "unreached", subject), (), self.statement
            )
        else:
            self._record_constant_assertion(FALSE)
        self.has_failed = True
        if is_fatal:
            self.exit_kind = "fail"

    def record_skip(self, condition: Term = TRUE, cause: IRNode | None = None) -> None:
        """Record that the rest of the test is skipped if `condition` is true."""
        is_skipped = predicates.decide_predicate(predicates.make_truthy(condition))
        if is_skipped is not False:
            run_condition = FALSE if is_skipped else predicates.negate_predicate(condition)
            self.path_conditions.append(
                PathCondition("skip", run_condition, cause or self.statement, "skip")
            )

    def record_call(self, call: Term) -> Term:
        """Record `call`, which leaves the test code, as an implicit assertion, and return it."""
        self.call_index += 1
        self.last_call = call
        for parameter_set in self.parameter_sets:
            parameter_set.calls.append(call)
        predicate = terms.make_term(TermOp.RUNS, "", call)
        position = (
            self.parameter_sets[-1],
            self.call_index,
            self.effect_index,
            self.statement,
            self.path,
        )
        self.assertions.append(
            Assertion(predicate, tuple(self.path_conditions), *position, is_implicit=True)
        )
        return call

    def add_condition_since(self, start_index: int, path_condition: PathCondition) -> None:
        """Add `path_condition` to the assertions from `start_index` on."""
        for assertion in self.assertions[start_index:]:
            assertion.path_conditions += (path_condition,)

    def remove_condition_since(self, start_index: int, path_condition: PathCondition) -> None:
        """Remove `path_condition` from the assertions from `start_index` on."""
        for assertion in self.assertions[start_index:]:
            assertion.path_conditions = tuple(
                other for other in assertion.path_conditions if other != path_condition
            )

    def clear_exits(self, start_index: int, *exit_kinds: str) -> None:
        """End the effect of `exit_kinds` on the path conditions from `start_index` on.

        Call this at the end of the function or loop that those exits leave.
        """
        self.path_conditions[start_index:] = [
            condition
            for condition in self.path_conditions[start_index:]
            if condition.exit_kind not in exit_kinds
        ]
        if self.exit_kind in exit_kinds:
            self.exit_kind = ""

    @contextmanager
    def enter_parameter_set(self, value: Term) -> Iterator[None]:
        """Attribute the assertions in the `with` body to the parameter set `value`."""
        # `NULL` itself means that there is no parameter set.
        value = terms.make_list(NULL) if value is NULL else terms.erase_closures(value)
        if (enclosing_value := self.parameter_sets[-1].value) is not NULL:
            value = terms.make_list(enclosing_value, value)
        self._parameter_set_count += 1
        self.parameter_sets.append(ParameterSet(value, self._parameter_set_count))
        try:
            yield
        finally:
            self.parameter_sets.pop()

    def evaluate_branch(
        self, path_condition: PathCondition, evaluate: Callable[[], Term]
    ) -> Branch:
        """Call `evaluate` under `path_condition`, then revert and return its effects."""
        start_index, journal_length, had_failed = (
            len(self.path_conditions),
            len(self.journal),
            self.has_failed,
        )
        if path_condition.kind == "if":
            self.path_conditions.append(path_condition)
        else:
            self.path_conditions += [
                path_condition._replace(condition=conjunct)
                for conjunct in predicates.get_conjuncts(path_condition.condition)
            ]
        end_index = len(self.path_conditions)
        self.has_failed = False
        value = evaluate()
        exit_conditions = self.path_conditions[end_index:]
        exit_kind = "fail" if self.has_failed else self.exit_kind
        del self.path_conditions[start_index:]
        self.exit_kind, self.has_failed = "", had_failed
        return Branch(
            path_condition, value, exit_kind, exit_conditions, self.undo_changes(journal_length)
        )

    def merge_branches(self, *branches: Branch, is_exhaustive: bool = False) -> None:
        """Apply the effects of `branches`. If they are `exhaustive`, one of them always runs."""
        continuing = [branch for branch in branches if not branch.exit_kind]
        if is_exhaustive and not continuing:
            self.exit_kind = next(
                (branch.exit_kind for branch in branches if branch.exit_kind != "fail"), "fail"
            )
        for branch in branches:
            not_taken = predicates.negate_predicate(branch.path_condition.condition)
            if branch.exit_kind in ("return", "continue", "break"):
                self.path_conditions.append(
                    PathCondition("if", not_taken, branch.path_condition.cause, branch.exit_kind)
                )
            for exit_condition in branch.exit_conditions:
                condition = predicates.join_predicates(
                    TermOp.OR, not_taken, exit_condition.condition
                )
                self.path_conditions.append(exit_condition._replace(condition=condition))
            if branch.exit_kind != "fail" and (branch.exit_kind != "return" or not is_exhaustive):
                self._apply_changes(
                    branch, is_unconditional=is_exhaustive and continuing == [branch]
                )

    def _apply_changes(self, branch: Branch, *, is_unconditional: bool) -> None:
        for (_, name), (variables, value) in branch.changes.items():
            old_value = force_value(variables.get(name, value))
            if old_value is UNSET:
                old_value = terms.make_term(TermOp.LOCAL, name)
            if not is_unconditional:
                value = predicates.make_choice(branch.path_condition.condition, value, old_value)
            self.set_variable(variables, name, value)
