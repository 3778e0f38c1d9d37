"""The calls that run a callback later or repeatedly: promises, timers and fast-check properties."""

from specproof.languages.javascript.assertions import is_cypress_command
from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.calls import materialize_values
from specproof.symbolic.interpreter.functions import (
    invoke_function,
    make_unknown_arguments,
    materialize_value,
)
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Function
from specproof.symbolic.library_models.test_control import find_callbacks
from specproof.symbolic.library_terms import make_awaited, make_thrown
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import PathCondition, make_flag_condition
from specproof.symbolic.terms import NULL, UNDEFINED, Term, make_term

_DEFAULT_RUN_COUNT = 100


def model_promise_method(interpreter: Interpreter, call: Call) -> Term | None:
    """Model `then`, `catch`, `finally` and superagent's `end`."""
    callback, promise = call.args[0] if call.args else NULL, call.receiver
    if (
        call.name not in ("then", "catch", "finally", "end")
        or not promise
        or not isinstance(callback, Function)
    ):
        return None
    first_index, result = len(interpreter.assertions), promise
    if call.name == "catch":
        is_rejected = PathCondition(
            "handler", make_term(TermOp.RAISES, "", promise), interpreter.statement
        )
        branch = interpreter.evaluate_branch(
            is_rejected, lambda: invoke_function(interpreter, callback, (make_thrown(promise),))
        )
        if branch.exit_kind not in ("fail", "throw") and "done" not in callback.node.source_text:
            for assertion in interpreter.assertions[call.first_assertion_index : first_index]:
                assertion.path_conditions += (
                    make_flag_condition("swallowed", interpreter.statement),
                )
    elif call.name == "end":
        invoke_function(
            interpreter,
            callback,
            (make_term(TermOp.RESULT, "error", promise), make_awaited(promise)),
        )
    else:
        result = invoke_function(interpreter, callback, (make_awaited(promise),))
        materialize_values(interpreter, call.args[1:])
    interpreter.exit_kind = ""
    # Cypress waits for its command queue, so the test does not have to.
    is_pending = not is_cypress_command(promise)
    for assertion in interpreter.assertions[first_index:]:
        assertion.is_pending = is_pending
    return result


def model_timer(interpreter: Interpreter, call: Call) -> Term | None:
    """Model a timer in a test with no `done` parameter, which may end before the timer fires."""
    if call.name not in ("setTimeout", "setImmediate", "nextTick") or interpreter.waits_for_done:
        return None
    if not (callbacks := find_callbacks(call)):
        return None
    materialize_value(interpreter, callbacks[0])
    return NULL


def model_fast_check_call(interpreter: Interpreter, call: Call) -> Term | None:
    """Model `fc.assert` and `fc.property`. The generators and `numRuns` act as loop bounds."""
    if call.qualifier != "fc" or not call.args:
        return None
    *generators, last_arg = call.args
    if call.name == "assert":
        run_count = terms.get_entries(last_arg).get(
            terms.make_string("numRuns"), terms.make_number(_DEFAULT_RUN_COUNT)
        )
        loop_condition = make_term(
            TermOp.TRUTHY, "", make_term(TermOp.RANGE, "", predicates.ZERO, run_count)
        )
        interpreter.add_condition_since(
            call.first_assertion_index, PathCondition("loop", loop_condition, interpreter.statement)
        )
        return NULL
    if not call.name.endswith("roperty") or not isinstance(last_arg, Function):
        return None
    first_index = len(interpreter.assertions)
    result = materialize_value(
        interpreter, invoke_function(interpreter, last_arg, make_unknown_arguments(last_arg))
    )
    if result not in (NULL, UNDEFINED):
        interpreter.record_assertion(result)
    for generator in generators:
        loop_condition = make_term(
            TermOp.IS, "drawn", NULL, materialize_value(interpreter, generator)
        )
        interpreter.add_condition_since(
            first_index, PathCondition("loop", loop_condition, interpreter.statement)
        )
    return NULL
