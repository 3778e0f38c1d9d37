"""Python's assertion libraries: `pytest.raises`, unittest's context managers and pytest-check."""

from typing import override

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.exceptions import assert_expectation
from specproof.symbolic.interpreter.functions import call_expecting_error, materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_models.assertions import AssertionModel
from specproof.symbolic.library_terms import make_error_message
from specproof.symbolic.matchers import find_matcher
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import NULL, TRUE, Term, make_term

_WARNING_MANAGERS = terms.parse_word_set("warns assertWarns assertWarnsRegex deprecated_call")
_CONTEXT_MANAGERS = _WARNING_MANAGERS | terms.parse_word_set(
    "raises assertRaises assertRaisesRegex assertRaisesRegexp assertRaisesMessage"
)


class PythonAssertionModel(AssertionModel):
    @override
    def is_assertion(self, call: Call) -> bool:
        if call.receiver and call.receiver.text == "check":
            return (
                call.receiver.op in (TermOp.NAME, TermOp.LOCAL)
                and find_matcher(call.name) is not None
            )
        return super().is_assertion(call)


def model_exception_assertion(interpreter: Interpreter, call: Call) -> Term | None:
    """Model `raises`, `warns`, their unittest equivalents, and `ExceptionInfo.match`."""
    name, receiver = call.name, call.receiver
    if name in _CONTEXT_MANAGERS and (call.is_static or name.startswith("assert")):
        return _model_context_manager(interpreter, call)
    if name == "match" and receiver and receiver.op is TermOp.THROWN and call.args:
        interpreter.record_assertion(
            predicates.make_pattern_match(make_error_message(receiver), call.args[0])
        )
        return TRUE
    return None


def _model_context_manager(interpreter: Interpreter, call: Call) -> Term:
    """Return the expectation of `call`, or assert it at once if `call` passes a callable."""
    options = call.keyword_args
    expected_types, *remaining_args = call.positional_args or (
        options.get("expected_exception", NULL),
    )
    pattern = options.get("match") or options.get("expected_regex") or NULL
    if call.name.endswith(("Regex", "Regexp", "Message")) and remaining_args:
        pattern = remaining_args.pop(0)
    kind = "warns" if call.name in _WARNING_MANAGERS else ""
    expectation = make_term(
        TermOp.RAISING,
        kind,
        materialize_value(interpreter, expected_types),
        materialize_value(interpreter, pattern),
    )
    if not remaining_args:
        return expectation
    action, *action_args = remaining_args
    action_args += [arg for arg in call.args if arg.op is TermOp.KW and arg.text != "match"]
    return assert_expectation(
        interpreter, expectation, call_expecting_error(interpreter, action, tuple(action_args))
    )
