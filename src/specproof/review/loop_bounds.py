"""Decides whether a loop around an assertion still covers every old iteration."""

from specproof.review.equivalence import TermEquivalence
from specproof.symbolic import terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ZERO
from specproof.symbolic.summary import Assertion, PathCondition
from specproof.symbolic.terms import Term


def is_literal_range(iterable: Term) -> bool:
    return iterable.op is TermOp.RANGE and all(bound.op is TermOp.NUM for bound in iterable.args)


def is_new_parametrization(loop: PathCondition, old: Assertion) -> bool:
    """Return whether `old` ran once, and `loop` now repeats it over literal values."""
    iterable = loop.condition.args[0]
    has_values = (
        iterable.op is TermOp.AMONG
        and iterable.args[0].op is TermOp.LIST
        and bool(iterable.args[0].args)
    )
    old_is_in_loop = any(guard.kind == "loop" for guard in old.path_conditions)
    return (has_values or is_literal_range(iterable)) and not old_is_in_loop


def has_literal_bounds(loop_condition: Term) -> bool:
    iterable = loop_condition.args[0]
    return iterable.op is TermOp.AMONG or (
        iterable.op is TermOp.RANGE and iterable.args[1].op is TermOp.NUM
    )


def covers_iterations(
    old_condition: Term, new_condition: Term, equivalence: TermEquivalence
) -> bool:
    """Return whether the loop with `new_condition` visits every value that the old loop did."""
    if old_condition.text == "drawn":
        return equivalence.is_equivalent(new_condition, old_condition)
    old, new = old_condition.args[0], new_condition.args[0]
    if (
        old.op is new.op is TermOp.AMONG
        and terms.is_literal_list(old.args[0])
        and terms.is_literal_list(new.args[0])
    ):
        return all(
            any(equivalence.is_equivalent(old_value, new_value) for new_value in new.args[0].args)
            for old_value in old.args[0].args
        )
    if old.op is new.op is TermOp.RANGE and old.args[2:] == new.args[2:]:
        bounds = (new.args[0], old.args[0], old.args[1], new.args[1])
        numbers = [number for number in map(terms.get_numeric_value, bounds) if number is not None]
        if len(numbers) == len(bounds):
            return numbers == sorted(numbers)
    return equivalence.is_equivalent(_get_collection(old), _get_collection(new))


def _get_collection(iterable: Term) -> Term:
    """Return `items` for `range(0, len(items))`, and any other `iterable` unchanged."""
    is_index_range = (
        iterable.op is TermOp.RANGE
        and iterable.args[0] is ZERO
        and iterable.args[1].op is TermOp.LEN
    )
    return iterable.args[1].args[0] if is_index_range else iterable
