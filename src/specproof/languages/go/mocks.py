"""gomock, testify's mock package, sqlmock and monkey patching."""

import re

from specproof.symbolic import terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.calls import materialize_values
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import TEST_CONTEXT
from specproof.symbolic.library_models.mocks import expect_call, record_stub
from specproof.symbolic.matchers import apply_matcher
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import ANY_MATCHER, NULL, Term

_TESTIFY_MATCHER_NAMES = frozendict(
    AssertCalled="anyCall", AssertNotCalled="notAnyCall", AssertNumberOfCalls="calledTimes"
)


def model_mock_expectation(interpreter: Interpreter, call: Call) -> Term | None:
    """Model a `call` that expects or verifies a call of a mock.

    A monkey patch is recorded, and is still a call of external code, so the result is None.
    """
    name, receiver = call.name, call.receiver or NULL
    if terms.get_dotted_name(call.function) in ("gomock.Any", "sqlmock.AnyArg"):
        return ANY_MATCHER
    if name in ("ApplyFunc", "ApplyMethod", "Patch") and call.args and call.is_static:
        record_stub(interpreter, "member", call.args[0], call.args[1:])
    args = tuple(arg for arg in call.args if arg is not TEST_CONTEXT)
    if re.fullmatch(r"Expect(Exec|Query|Begin|Commit|Rollback|Prepare)", name):
        return expect_call(
            interpreter, terms.get_field(materialize_value(interpreter, receiver), name), args, "=="
        )
    if terms.get_callee_name(receiver) == "EXPECT" and receiver.args[0].args:
        mock = materialize_value(interpreter, receiver.args[0].args[0])
        return expect_call(interpreter, terms.get_field(mock, name), args, "==")
    if (
        (name != "On" and name not in _TESTIFY_MATCHER_NAMES)
        or not args
        or args[0].op is not TermOp.STR
    ):
        return None
    method = terms.get_field(materialize_value(interpreter, receiver), args[0].text)
    if name == "On":
        is_testify = call.has_import("github.com/stretchr/testify")
        return expect_call(interpreter, method, args[1:], ">=") if is_testify else None
    method_args = materialize_values(interpreter, args[1:])
    interpreter.record_assertion(apply_matcher(_TESTIFY_MATCHER_NAMES[name], method, method_args))
    return NULL
