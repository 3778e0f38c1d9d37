"""Mockito and BDDMockito: stubbing, verification and argument matchers."""

import re

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.calls import materialize_values
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_models.mocks import model_mock_call, record_stub
from specproof.symbolic.library_terms import make_call_count
from specproof.symbolic.matchers import apply_matcher, match_any_call
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ONE, ZERO
from specproof.symbolic.terms import ANY_MATCHER, NULL, Term, make_term

_COUNTED_MODES = frozendict(times="==", atLeast=">=", atMost="<=")
_FIXED_MODES = frozendict(never=("==", ZERO), atLeastOnce=(">=", ONE), atMostOnce=("<=", ONE))


def model_mockito_call(interpreter: Interpreter, call: Call) -> Term | None:
    receiver = call.receiver or NULL
    if call.name == "mock":
        return make_term(TermOp.MOCK, "", *materialize_values(interpreter, call.args))
    if result := model_mock_call(interpreter, call):
        return result
    if receiver.op is TermOp.VERIFYING:
        _verify_method_call(interpreter, call, receiver)
        return NULL
    if receiver.op is TermOp.ANSWERING:
        return _continue_stubber(interpreter, call, receiver)
    return (
        _start_stubbing(interpreter, call)
        or _start_verification(interpreter, call)
        or _model_argument_matcher(call)
    )


def _start_stubbing(interpreter: Interpreter, call: Call) -> Term | None:
    name, args = call.name, call.args
    if name in ("when", "given") and len(args) == 1:
        method, *method_args = args[0].args if args[0].op is TermOp.CALL else args
        return make_term(
            TermOp.STUBBING,
            "",
            materialize_value(interpreter, method),
            terms.make_list(*method_args),
        )
    if re.fullmatch(r"(do|will)(Return|Throw|Answer|Nothing)", name) and call.is_static:
        return make_term(TermOp.ANSWERING, "", *materialize_values(interpreter, args))
    if name in ("mockStatic", "mockConstruction") and args:
        record_stub(interpreter, "type", args[0], ())
    return None


def _continue_stubber(interpreter: Interpreter, call: Call, stubber: Term) -> Term:
    """Model the second or third `call` of `doReturn(value).when(mock).method(args)`."""
    if call.name == "when" and call.args:
        return make_term(
            TermOp.ANSWERING, "on", materialize_value(interpreter, call.args[0]), *stubber.args
        )
    if stubber.text == "on":
        method = terms.get_field(stubber.args[0], call.name)
        record_stub(interpreter, "member", method, stubber.args[1:], terms.make_list(*call.args))
    return stubber


def _start_verification(interpreter: Interpreter, call: Call) -> Term | None:
    name, args, receiver = call.name, call.args, call.receiver or NULL
    is_ordered = terms.get_callee_name(receiver) == "inOrder"
    is_mockito = call.qualifier in ("", "Mockito") and (call.is_static or is_ordered)
    if name == "verify" and args and is_mockito and call.has_import("org.mockito"):
        return make_term(
            TermOp.VERIFYING,
            "ordered" if is_ordered else "",
            *materialize_values(interpreter, args[:2]),
        )
    if name == "should" and receiver.op is TermOp.EXPECT:
        return make_term(TermOp.VERIFYING, "", receiver.args[0], *args[:1])
    if name in ("verifyNoInteractions", "verifyZeroInteractions", "verifyNoMoreInteractions"):
        for mock in args:
            interpreter.record_assertion(
                apply_matcher(name.removeprefix("verify"), materialize_value(interpreter, mock), ())
            )
        return NULL
    return None


def _model_argument_matcher(call: Call) -> Term | None:
    if not call.is_static:
        return None
    if re.fullmatch(r"any([A-Z]\w+)?", call.name) and call.name != "anyOf":
        return ANY_MATCHER
    return call.args[0] if call.name == "eq" and len(call.args) == 1 else None


def _verify_method_call(interpreter: Interpreter, call: Call, verification: Term) -> None:
    """Record the assertions of `verify(mock, mode).method(args)`, where `call` is the last part."""
    mock, mode = verification.args[0], verification.args[-1]
    method, mode_name = terms.get_field(mock, call.name), terms.get_callee_name(mode)
    call_predicate = match_any_call(method, materialize_values(interpreter, call.args))
    operator, expected_count = _FIXED_MODES.get(mode_name, ("==", ONE))
    if mode_name in _COUNTED_MODES and len(mode.args) > 1:
        operator, expected_count = _COUNTED_MODES[mode_name], mode.args[1]
    if expected_count is ZERO and operator == "==":
        interpreter.record_assertion(predicates.negate_predicate(call_predicate))
        return
    interpreter.record_assertion(
        predicates.apply_binary_operator(operator, make_call_count(method), expected_count)
    )
    if operator != "<=" and expected_count is not ZERO:
        interpreter.record_assertion(call_predicate)
    if mode_name == "only":
        interpreter.record_assertion(apply_matcher("NoMoreInteractions", mock, ()))
    if verification.text == "ordered":
        interpreter.record_assertion(make_term(TermOp.IS, "inorder", method))
