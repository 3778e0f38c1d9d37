"""Loops: unrolled over literal collections, otherwise evaluated once for an arbitrary element."""

from collections.abc import Callable

from specproof.symbolic import terms
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.ir import IRNode
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import PathCondition
from specproof.symbolic.terms import Term, make_term

MAX_UNROLLED_INDEXES = 5000

ARBITRARY_INDEX = make_term(TermOp.EACH, "", terms.make_name("range"))
"""An element of any range. A longer range subsumes a shorter one, so only the path condition
contains the bounds."""

_INDEXES, _INDEXED_ELEMENTS = "positions", "indexed"
"""The `text` of lists whose indexes do not identify a parameter set."""


def get_known_elements(iterable: Term) -> tuple[Term, ...] | None:
    """Return the elements of `iterable`, or None if a loop over it is not unrolled."""
    args = iterable.args
    if iterable.op is TermOp.SET or terms.is_literal_list(iterable):
        return args
    if iterable.op is TermOp.DICT and len(entries := terms.get_entries(iterable)) == len(args):
        return tuple(entries)
    if iterable.op is TermOp.RANGE and len(args) == 2:
        start, stop = map(terms.get_numeric_value, args)
        if start is not None and stop is not None and start >= stop:
            return ()
    return None


def evaluate_loop(
    interpreter: Interpreter, iterable: Term, run_iteration: Callable[[Term], Term], cause: IRNode
) -> bool:
    """Call `run_iteration` for the elements of `iterable`. Return whether they are known."""
    elements = get_known_elements(iterable)
    if elements is None:
        _run_arbitrary_iteration(interpreter, iterable, run_iteration, cause)
        return False
    condition_count = len(interpreter.path_conditions)
    for element in elements:
        with interpreter.enter_parameter_set(_get_parameter_set_value(iterable, element)):
            run_iteration(element)
        interpreter.clear_exits(condition_count, "continue")
        if interpreter.exit_kind == "fail":
            interpreter.exit_kind = ""
        if interpreter.exit_kind:
            break
    interpreter.clear_exits(condition_count, "break")
    return True


def _run_arbitrary_iteration(
    interpreter: Interpreter, iterable: Term, run_iteration: Callable[[Term], Term], cause: IRNode
) -> None:
    element = (
        ARBITRARY_INDEX if iterable.op is TermOp.RANGE else make_term(TermOp.EACH, "", iterable)
    )
    is_non_empty = PathCondition("loop", make_term(TermOp.TRUTHY, "", iterable), cause)
    branch = interpreter.evaluate_branch(is_non_empty, lambda: run_iteration(element))
    exit_conditions = [
        condition
        for condition in branch.exit_conditions
        if condition.exit_kind not in ("continue", "break")
    ]
    exit_kind = "return" if branch.exit_kind == "return" else ""
    interpreter.merge_branches(
        branch._replace(exit_kind=exit_kind, exit_conditions=exit_conditions)
    )


def _get_parameter_set_value(iterable: Term, element: Term) -> Term:
    if iterable.text == _INDEXED_ELEMENTS:
        return element.args[-1]
    return make_term(TermOp.POSITION) if iterable.text == _INDEXES else element


def expand_index_range(index_range: Term) -> Term:
    """Return `index_range` as a list if its bounds are literals, so that a loop is unrolled."""
    args = index_range.args
    if len(args) != 2 or not all(arg.op is TermOp.NUM and arg.text.isdigit() for arg in args):
        return index_range
    start, stop = (int(arg.text) for arg in args)
    if stop > MAX_UNROLLED_INDEXES:
        return index_range
    return make_term(TermOp.LIST, _INDEXES, *map(terms.make_number, range(start, stop)))


def make_key_value_pairs(iterable: Term) -> Term:
    """Return the (key, value) or (index, element) pairs of `iterable`, if it is a literal."""
    if iterable.op is TermOp.DICT:
        return terms.make_list(
            *(terms.make_list(*entry) for entry in terms.get_entries(iterable).items())
        )
    if terms.is_literal_list(iterable):
        indexed_elements = (
            terms.make_list(terms.make_number(index), element)
            for index, element in enumerate(iterable.args)
        )
        return make_term(TermOp.LIST, _INDEXED_ELEMENTS, *indexed_elements)
    return iterable
