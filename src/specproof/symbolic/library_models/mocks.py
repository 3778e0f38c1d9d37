"""Mock objects, stubbed return values and call expectations, as most mock libraries spell them."""

import re

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.calls import materialize_values
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_terms import make_call_count
from specproof.symbolic.matchers import match_any_call
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ONE, ZERO
from specproof.symbolic.summary import Stub, StubKind
from specproof.symbolic.terms import NULL, Term, make_term

STUB_METHOD_PATTERN = (
    r"mock(Return|Resolved|Rejected|Implementation)\w*|(then|will)(Return|Throw|Answer)"
    r"|returns|resolves|rejects|throws|callsFake|returnValue|callFake|yields\w*|callsArg\w*|Return"
)
"""Matches the methods that set what a mock returns or raises."""
_MOCK_FACTORIES = terms.parse_word_set(
    "Mock MagicMock AsyncMock NonCallableMock create_autospec jest.fn vi.fn mock.fn sinon.stub "
    "sinon.spy sinon.fake sinon.createStubInstance jasmine.createSpy jasmine.createSpyObj"
)
_OPTIONAL_CALL_METHODS = frozenset({"anytimes", "maybe"})
_CALL_COUNT_METHODS = frozendict(
    times=("==", ONE),
    exactly=("==", ONE),
    once=("==", ONE),
    twice=("==", terms.make_number(2)),
    never=("==", ZERO),
    mintimes=(">=", ONE),
    atleast=(">=", ONE),
    maxtimes=("<=", ONE),
    atmost=("<=", ONE),
)
"""The comparison operator and the default count, by lowercase method name."""


def model_mock_call(interpreter: Interpreter, call: Call) -> Term | None:
    """Model a `call` that creates a mock, or configures a mock, stub or expectation."""
    path, receiver = terms.get_dotted_name(call.function), call.receiver or NULL
    replaces_member = path.startswith("sinon.") and len(call.args) > 1
    if call.name in _MOCK_FACTORIES or (path in _MOCK_FACTORIES and not replaces_member):
        return make_term(TermOp.MOCK, "", *materialize_values(interpreter, call.args))
    if receiver.op is TermOp.MOCK and re.fullmatch(STUB_METHOD_PATTERN, call.name):
        return make_term(
            TermOp.MOCK, receiver.text, *receiver.args, *materialize_values(interpreter, call.args)
        )
    if receiver.op is TermOp.STUBBING and re.fullmatch(STUB_METHOD_PATTERN, call.name):
        record_stub(interpreter, "member", receiver.args[0], call.args, *receiver.args[1:])
        return receiver
    if receiver.op is TermOp.STUBBING and call.name == "withArgs":
        return make_term(TermOp.STUBBING, "", receiver.args[0], terms.make_list(*call.args))
    if receiver.op is TermOp.EXPECTING:
        _refine_expectation(interpreter, call, receiver.args[0])
        return receiver
    return None


def record_stub(
    interpreter: Interpreter,
    kind: StubKind,
    target: Term,
    return_values: tuple[Term, ...],
    accepted_args: Term = NULL,
) -> None:
    """Record that the test replaces `target`, which then yields `return_values`."""
    return_values = materialize_values(interpreter, return_values)
    target = materialize_value(interpreter, target)
    interpreter.stubs.append(
        Stub(
            kind,
            target,
            return_values,
            interpreter.statement,
            materialize_value(interpreter, accepted_args),
        )
    )


def expect_call(
    interpreter: Interpreter, method: Term, args: tuple[Term, ...], count_operator: str
) -> Term:
    """Assert that `method` is called with `args`, and return the expectation.

    `count_operator` compares the number of calls with 1.
    """
    interpreter.record_assertion(match_any_call(method, materialize_values(interpreter, args)))
    interpreter.record_assertion(
        predicates.apply_binary_operator(count_operator, make_call_count(method), ONE)
    )
    return make_term(TermOp.EXPECTING, "", method)


def _refine_expectation(interpreter: Interpreter, call: Call, method: Term) -> None:
    """Add the arguments or the call count that `call` specifies to the expectation on `method`."""
    name, args = call.name.lower(), materialize_values(interpreter, call.args)
    if name in _CALL_COUNT_METHODS or name in _OPTIONAL_CALL_METHODS:
        # An explicit count replaces the default that `expect_call` recorded.
        call_count, first_index = make_call_count(method), call.first_assertion_index
        interpreter.assertions[first_index:] = [
            assertion
            for assertion in interpreter.assertions[first_index:]
            if assertion.predicate.args != (call_count, ONE)
        ]
        if name in _CALL_COUNT_METHODS:
            operator, default_count = _CALL_COUNT_METHODS[name]
            interpreter.record_assertion(
                predicates.apply_binary_operator(operator, call_count, (*args, default_count)[0])
            )
    elif name.startswith("with"):
        interpreter.record_assertion(match_any_call(method, args))
