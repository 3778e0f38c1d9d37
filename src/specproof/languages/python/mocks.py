"""`unittest.mock`, pytest-mock and `monkeypatch`."""

import re
from functools import reduce

from specproof.symbolic import terms
from specproof.symbolic.interpreter.assignments import record_external_store
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.calls import materialize_values
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_models.mocks import record_stub
from specproof.symbolic.matchers import apply_matcher
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import NULL, Term, make_term


def model_patch(interpreter: Interpreter, call: Call) -> Term | None:
    """Model `patch`, `patch.object` and `setattr`."""
    name, receiver, args = call.name, call.receiver, call.positional_args
    if not args:
        return None
    if name == "setattr" and not receiver and len(args) == 3:
        record_external_store(interpreter, *args)
        return interpreter.last_call
    if name == "patch" and (not receiver or "mock" in receiver.text):
        # An HTTP client's `patch` takes a URL.
        if args[0].op not in (TermOp.STR, TermOp.TEXT) or "/" in args[0].text:
            return None
        target, replacement = _parse_dotted_name(args[0].text), call.args[1:]
    elif name != "setattr" and not (name == "object" and receiver and receiver.text == "patch"):
        return None
    elif args[0].op is TermOp.STR or len(args) < 2:
        target, replacement = _parse_dotted_name(args[0].text), call.args[1:]
    else:
        target, replacement = (
            terms.get_member(materialize_value(interpreter, args[0]), args[1]),
            call.args[2:],
        )
    if "wraps" not in terms.get_keyword_args(replacement):
        record_stub(interpreter, "member", target, replacement)
    return make_term(TermOp.MOCK, target.text)


def model_call_assertion(interpreter: Interpreter, call: Call) -> Term | None:
    """Model a mock's `assert_called_with` and similar methods."""
    if not call.receiver or not re.match(r"assert_(not_)?(called|awaited|any_|has_)", call.name):
        return None
    mock = materialize_value(interpreter, call.receiver)
    interpreter.record_assertion(
        apply_matcher(call.name, mock, materialize_values(interpreter, call.args))
    )
    return NULL


def _parse_dotted_name(dotted_name: str) -> Term:
    root_name, *attribute_names = dotted_name.split(".")
    return reduce(terms.get_field, attribute_names, terms.make_name(root_name))
