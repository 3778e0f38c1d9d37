"""The language-neutral summary of a test: its assertions, path conditions and stubs."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from specproof.symbolic import terms
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import Term

type PathConditionKind = Literal[
    "if",
    "loop",
    "handler",
    "callback",
    "swallowed",
    "unawaited",
    "unreported",
    "foreign",
    "skip",
    "excluded",
]
type StubKind = Literal["member", "module", "type", "store", "network"]

_NAMED_OPS = frozenset({TermOp.NAME, TermOp.ATTR, TermOp.LOCAL, TermOp.MOCK})


class PathCondition(NamedTuple):
    """A condition for an assertion to run, or for its failure to fail the test."""

    kind: PathConditionKind
    condition: Term
    cause: IRNode | str = ""
    """The code that introduces the condition, or a description of it."""
    exit_kind: str = ""
    """The early exit that introduces the condition, if any: return, continue, break or skip."""

    @property
    def source_text(self) -> str:
        return self.cause if isinstance(self.cause, str) else self.cause.source_text


def make_flag_condition(
    kind: PathConditionKind, cause: IRNode | str = "", key: str = ""
) -> PathCondition:
    """Return a path condition that has no expression in the source.

    Its `condition` is the same for all path conditions of this `kind` and `key`.
    """
    return PathCondition(
        kind, terms.make_term(TermOp.TRUTHY, "", terms.make_name(f"{kind} {key}")), cause
    )


@dataclass(eq=False)
class ParameterSet:
    """One parameter set of a test, or one iteration of an unrolled loop."""

    value: Term
    ordinal: int = 0
    calls: list[Term] = field(default_factory=list)

    @cached_property
    def literals(self) -> frozenset[Term]:
        """The scalars that reach the code under test during this parameter set."""
        return frozenset(
            subterm
            for subterm in terms.iter_subterms(*self.calls)
            if subterm.op in terms.SCALAR_OPS
        )

    @cached_property
    def inputs(self) -> frozenset[Term]:
        """The `literals` that occur in `value`, outside its callbacks."""
        subterms = list(terms.iter_subterms(self.value))
        callbacks = (subterm for subterm in subterms if subterm.op is TermOp.LAMBDA)
        return self.literals.intersection(subterms).difference(terms.iter_subterms(*callbacks))


@dataclass(eq=False, slots=True)
class Assertion:
    """A predicate that must be true for the test to pass, provided its path conditions are."""

    predicate: Term
    path_conditions: tuple[PathCondition, ...]
    parameter_set: ParameterSet
    """Outside any parameter set, one whose value is `NULL`."""
    call_index: int
    """The number of preceding calls."""
    effect_index: int
    """The number of preceding calls whose result is discarded."""
    node: IRNode = EMPTY_NODE
    path: str = ""
    is_implicit: bool = False
    """It is an ordinary call, which fails the test only by raising."""
    is_effect: bool = False
    """It is an ordinary call that is made only for its side effect."""
    is_pending: bool = False
    """It is asynchronous, so it counts only if the test awaits it."""
    is_soft: bool = False
    """Its failure is collected, so it counts only if the test reports the collected failures."""
    call_sites: tuple[tuple[str, IRNode], ...] = ()
    """The path and statement of each call of test code that is in progress, outermost first."""


class Stub(NamedTuple):
    """A dependency that the test replaces."""

    kind: StubKind
    target: Term
    replacements: tuple[Term, ...]
    """The values or the implementation that replace `target`."""
    node: IRNode
    accepted_args: Term = terms.NULL
    """The arguments that the stub is restricted to, if any."""

    @property
    def identity(self) -> str:
        return get_module_name(self.target.text) if self.kind == "module" else self.target.text


def get_module_name(specifier: str) -> str:
    """Return the part of `specifier` that does not depend on the importing file."""
    _, separator, name = specifier.removesuffix("/index").rpartition("/")
    return name.partition(".")[0] if separator else name


@dataclass
class TestSummary:
    """The result of evaluating one test symbolically."""

    assertions: list[Assertion] = field(default_factory=list)
    stubs: list[Stub] = field(default_factory=list)
    path: str = ""
    is_complete: bool = True
    """False if evaluation stopped at the step limit or the recursion limit."""
    constant_assertions: list[Assertion] = field(default_factory=list)
    """The assertions whose predicate is `TRUE` or `FALSE` as written, such as a call of `fail`."""
    external_bases: set[Term] = field(default_factory=set)
    """The base classes, outside the test code, of the objects that the test constructs."""

    @cached_property
    def calls(self) -> dict[Term, None]:
        """The calls of the code under test, as an ordered set."""
        return dict.fromkeys(
            assertion.predicate.args[0] for assertion in self.assertions if assertion.is_implicit
        )

    @cached_property
    def parameter_values(self) -> frozenset[Term]:
        return frozenset(assertion.parameter_set.value for assertion in self.assertions)

    @cached_property
    def names(self) -> frozenset[str]:
        subterms = terms.iter_subterms(*(assertion.predicate for assertion in self.assertions))
        return frozenset(subterm.text for subterm in subterms if subterm.op in _NAMED_OPS)

    @cached_property
    def explicit_assertions(self) -> list[Assertion]:
        """The explicit assertions, or if there are none, that the last call does not raise."""
        explicit = [assertion for assertion in self.assertions if not assertion.is_implicit]
        return (
            explicit
            or [assertion for assertion in self.assertions if assertion.path == self.path][-1:]
        )
