"""Module mocks, spies and network stubs of Jest, Vitest, Sinon, node:test and Cypress."""

import re

from specproof.symbolic import terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_models.mocks import STUB_METHOD_PATTERN, expect_call, record_stub
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import NULL, Term, make_term

_MODULE_MOCK_FUNCTIONS = frozenset({"mock", "doMock", "unstable_mockModule"})
_MEMBER_STUB_FUNCTIONS = frozenset({"spyOn", "stub", "method", "replace", "replaceProperty"})


def model_stub_call(interpreter: Interpreter, call: Call) -> Term | None:
    """Model a `call` that replaces a module, a member or a network response.

    A network stub is recorded, and is still a call of external code, so the result is None.
    """
    name, args, receiver = call.name, call.args, call.receiver
    if name in _MODULE_MOCK_FUNCTIONS and call.qualifier in ("jest", "vi") and args:
        module_name = call.environment.module.specifiers_by_name.get(args[0].text, args[0].text)
        record_stub(interpreter, "module", terms.make_string(module_name), args[1:])
        return NULL
    if (
        name in _MEMBER_STUB_FUNCTIONS
        and len(args) > 1
        and args[1].op is TermOp.STR
        and args[0].op not in (TermOp.STR, TermOp.REGEX)
    ):
        target = terms.get_member(materialize_value(interpreter, args[0]), args[1])
        # A Jest or Vitest spy calls the original function until it gets a return value.
        if name != "spyOn" or not call.qualifier:
            record_stub(interpreter, "member", target, args[2:])
        return make_term(TermOp.STUBBING, "", target)
    if receiver and name.startswith("mock") and re.fullmatch(STUB_METHOD_PATTERN, name):
        record_stub(interpreter, "member", receiver, args)
        return receiver
    if name in ("fulfill", "reply") or (
        name == "intercept" and len(args) > 1 and args[-1].op is TermOp.DICT
    ):
        request_args = (
            receiver.args[1:] if receiver and name == "reply" and receiver.op is TermOp.CALL else ()
        )
        accepted_args = terms.make_list(*request_args) if request_args else NULL
        record_stub(interpreter, "network", terms.make_name(name), args, accepted_args)
    if name == "expects" and receiver and args:
        return expect_call(
            interpreter,
            terms.get_member(materialize_value(interpreter, receiver), args[0]),
            (),
            "==",
        )
    return None
