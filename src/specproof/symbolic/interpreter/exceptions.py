"""Assertions about an exception: that a call raises it, its type, and its message."""

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.functions import call_expecting_error, invoke_function
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Function
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.library_terms import make_error_message, make_thrown
from specproof.symbolic.matchers import match_expected, match_subset
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.terms import NULL, TRUE, Term, make_term

ROOT_EXCEPTION_NAMES = frozenset({"Exception", "BaseException", "Throwable", "Error"})
SKIP_EXCEPTION_NAMES = frozenset({"SkipTest", "SkipException", "TestAbortedException"})
"""The exceptions that skip a test."""


def can_catch_assertions(handler: IRNode, exception_includes_assertions: bool) -> bool:
    """Return whether the exception `handler` catches a failed assertion.

    `exception_includes_assertions` means that assertion errors derive from `Exception`.
    """
    caught_types = handler.args[0]
    type_nodes = caught_types.args if caught_types.op is NodeOp.LIST else (caught_types,)
    names = {node.text for node in type_nodes}
    if not exception_includes_assertions:
        names.discard("Exception")
    return caught_types is EMPTY_NODE or any(
        name in ROOT_EXCEPTION_NAMES or "Assertion" in name for name in names
    )


def assert_raises(
    interpreter: Interpreter,
    action_call: Term,
    expected_types: Term = NULL,
    *,
    pending: bool = False,
) -> Term:
    """Assert that `action_call` raises one of `expected_types`, and return the exception."""
    error = make_thrown(action_call)
    interpreter.record_assertion(make_term(TermOp.RAISES, "", action_call), is_pending=pending)
    type_names = {expected_type.text for expected_type in terms.get_items(expected_types)}
    if expected_types is not NULL and not type_names & ROOT_EXCEPTION_NAMES:
        interpreter.record_assertion(
            predicates.make_type_test(error, expected_types), is_pending=pending
        )
    return error


def assert_no_exception(interpreter: Interpreter, action: Term) -> Term:
    """Call `action`, assert that its last external call does not raise, and return its result."""
    if isinstance(action, Function):
        result = invoke_function(interpreter, action, ())
    else:
        result = call_expecting_error(interpreter, action)
    interpreter.record_assertion(make_term(TermOp.RUNS, "", interpreter.last_call))
    return result


def assert_expectation(interpreter: Interpreter, expectation: Term, action_call: Term) -> Term:
    """Assert `expectation`, such as `raises(type, match=pattern)`, of `action_call`.

    Return the exception or warning.
    """
    expected_types, pattern = expectation.args
    interpreter.reads_variable = True
    if expectation.text == "warns":
        error = make_term(TermOp.WARNED, "", action_call)
        interpreter.record_assertion(make_term(TermOp.IS, "warns", action_call))
        if expected_types is not NULL and expected_types.text != "Warning":
            interpreter.record_assertion(predicates.make_type_test(error, expected_types))
    else:
        error = assert_raises(interpreter, action_call, expected_types)
    if pattern is not NULL:
        relation = match_expected if pattern.op is TermOp.MATCHER else predicates.make_pattern_match
        interpreter.record_assertion(relation(make_error_message(error), pattern))
    return error


def match_exception(error: Term, expected: Term, *, exact: bool = False) -> Term:
    """Return the predicate that `error` matches `expected`: a type, message, regex or example.

    With `exact`, a string must equal the whole message.
    """
    message = make_error_message(error)
    if expected.op is TermOp.REGEX:
        return predicates.make_pattern_match(message, expected)
    if expected.op in (TermOp.STR, TermOp.TEXT):
        return (
            predicates.make_equality(message, expected)
            if exact
            else make_term(TermOp.CONTAINS, "", message, expected)
        )
    if expected.op is TermOp.DICT:
        properties = terms.get_entries(expected)
        constraints = [
            properties.pop(terms.make_string(key), None) for key in ("message", "instanceOf")
        ]
        identity = predicates.join_predicates(
            TermOp.AND,
            *(
                match_exception(error, constraint, exact=True)
                for constraint in constraints
                if constraint
            ),
        )
        return predicates.join_predicates(
            TermOp.AND, identity, match_subset(error, (terms.make_dict(properties),))
        )
    if expected.op is TermOp.MATCHER:
        return match_expected(message if exact else error, expected)
    if expected.op is TermOp.CALL and len(expected.args) == 2:
        return predicates.make_equality(message, expected.args[1])
    return (
        TRUE
        if expected.text in ROOT_EXCEPTION_NAMES
        else predicates.make_type_test(error, expected)
    )
