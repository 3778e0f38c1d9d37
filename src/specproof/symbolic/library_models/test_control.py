"""Calls that control a test: exits, failures, skips, assumptions, subtests and assertion groups."""

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.functions import (
    invoke_function,
    make_unknown_arguments,
    materialize_value,
)
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import DONE_CALLBACK, TEST_CONTEXT, Function
from specproof.symbolic.matchers import apply_matcher
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import PathCondition
from specproof.symbolic.terms import NULL, TRUE, Term, make_term

TEST_INSTANCE = make_term(TermOp.LOCAL, "self")
"""The instance of a test class, for the members that it inherits from a library's base class."""
NO_OP_FUNCTIONS = terms.parse_word_set("Log Logf Helper Parallel print println Println Printf")
_RUNNER_QUALIFIERS = terms.parse_word_set(
    "pytest test it assert Assert Assertions expect should"
) | {""}
_SKIP_FUNCTIONS = terms.parse_word_set("skip skipTest xfail fixme fail todo pending abort")
_GROUP_FUNCTIONS = terms.parse_word_set(
    "assertAll assertSoftly untilAsserted waitFor assertTimeout assertTimeoutPreemptively step "
    "EventuallyWithT Cleanup"
)
_EXIT_FUNCTIONS = terms.parse_word_set(
    "sys.exit os._exit pytest.exit process.exit System.exit runtime.Goexit"
)
_MILLISECONDS_PER_UNIT = frozendict(ofMillis=1, ofSeconds=1000, ofMinutes=60_000)


def model_exit(interpreter: Interpreter, call: Call) -> Term | None:
    """Model the `done` callback, and a process exit with status 0, which skips the rest."""
    if call.function is DONE_CALLBACK:
        if call.args and any(condition.kind == "if" for condition in interpreter.path_conditions):
            interpreter.exit_kind = "fail"
        return NULL
    if terms.get_dotted_name(call.function) not in _EXIT_FUNCTIONS or call.args[:1] not in (
        (),
        (predicates.ZERO,),
    ):
        return None
    # In a callback, the exit is usually the behavior that the test expects.
    if any(
        condition.kind in ("callback", "swallowed") for condition in interpreter.path_conditions
    ):
        return None
    interpreter.record_skip()
    return NULL


def model_logging(interpreter: Interpreter, call: Call) -> Term | None:
    return NULL if call.name in NO_OP_FUNCTIONS or call.qualifier == "console" else None


def model_runner_call(
    interpreter: Interpreter, call: Call, *, has_conditional_skip: bool = False
) -> Term | None:
    """Model a `call` that fails or skips the test, counts its assertions or starts a subtest.

    `has_conditional_skip` means that a skip function accepts a condition as its first argument.
    """
    name, args = call.name, call.args
    is_context_method = call.receiver in (
        TEST_CONTEXT,
        DONE_CALLBACK,
        TEST_INSTANCE,
        terms.get_field(TEST_CONTEXT, "assert"),
    )
    if name.startswith("assum") and (call.is_static or is_context_method) and args:
        return _model_assumption(interpreter, call)
    if not is_context_method and not (call.is_static and call.qualifier in _RUNNER_QUALIFIERS):
        return None
    if name in ("fail", "unreachable") and call.qualifier != "test":
        interpreter.record_failure()
    elif name in _SKIP_FUNCTIONS:
        is_conditional = has_conditional_skip and args and args[0].op is not TermOp.STR
        interpreter.record_skip(materialize_value(interpreter, args[0]) if is_conditional else TRUE)
    elif name == "importorskip" and args:
        interpreter.record_skip(make_term(TermOp.MISSING, "", args[0]))
        return terms.make_name(args[0].text.rpartition(".")[2])
    elif name in ("assertions", "hasAssertions", "plan"):
        interpreter.record_assertion(make_term(TermOp.IS, "counted", NULL))
    elif name == "test" and is_context_method and args and isinstance(args[-1], Function):
        run_subtest(interpreter, args[-1])
    else:
        return None
    return NULL


def run_subtest(interpreter: Interpreter, function: Function) -> None:
    """Evaluate the subtest `function`. A skip or failure in it does not end the parent test."""
    condition_count, had_failed = len(interpreter.path_conditions), interpreter.has_failed
    invoke_function(interpreter, function, (TEST_CONTEXT,))
    interpreter.clear_exits(condition_count, "skip", "fail", "throw")
    interpreter.has_failed = had_failed


def _model_assumption(interpreter: Interpreter, call: Call) -> Term | None:
    subject, *remaining_args = call.args
    if (
        call.name == "assumingThat"
        and remaining_args
        and isinstance(action := remaining_args[0], Function)
    ):
        path_condition = PathCondition(
            "if",
            predicates.make_truthy(materialize_value(interpreter, subject)),
            interpreter.statement,
        )
        interpreter.merge_branches(
            interpreter.evaluate_branch(
                path_condition, lambda: invoke_function(interpreter, action, ())
            )
        )
    elif call.name in ("assume", "assumeTrue", "assumeFalse"):
        condition = materialize_value(
            interpreter, next((arg for arg in call.args if arg.op is not TermOp.STR), subject)
        )
        interpreter.record_skip(
            condition if call.name == "assumeFalse" else predicates.negate_predicate(condition)
        )
    elif call.name.startswith(("assumeThat", "assumeNo")):
        interpreter.record_skip(
            predicates.negate_predicate(
                apply_matcher(call.name, materialize_value(interpreter, subject), ())
            )
        )
    else:
        return None
    return make_term(TermOp.LOCAL, "assumption")


def find_callbacks(call: Call) -> list[Function]:
    """Return the functions of the test code that `call` receives, directly or in a list."""
    return [
        value for arg in call.args for value in terms.get_items(arg) if isinstance(value, Function)
    ]


def model_assertion_group(
    interpreter: Interpreter, call: Call, *, is_async: bool = False
) -> Term | None:
    """Model a `call` that runs its callbacks and reports their failures, as `assertAll` does.

    `is_async` means that the call returns a promise, which the test must await.
    """
    has_timeout = call.name.startswith("assertTimeout")
    if not (has_timeout or call.name in _GROUP_FUNCTIONS) or not (
        callbacks := find_callbacks(call)
    ):
        return None
    first_index = len(interpreter.assertions)
    if has_timeout:
        interpreter.record_assertion(
            predicates.make_ordering(
                TermOp.LE, terms.make_name("duration"), _convert_to_milliseconds(call.args[0])
            )
        )
    if call.name not in _GROUP_FUNCTIONS:
        return None
    condition_count = len(interpreter.path_conditions)
    # Playwright passes a step a context, whose `skip` ends only that step.
    context_args = (TEST_CONTEXT,) if call.name == "step" else ()
    results = [
        invoke_function(interpreter, callback, context_args or make_unknown_arguments(callback))
        for callback in callbacks
    ]
    if context_args:
        interpreter.clear_exits(condition_count, "skip")
    interpreter.exit_kind = ""
    for assertion in interpreter.assertions[first_index:]:
        assertion.is_pending, assertion.is_soft = is_async, False
    return results[-1]


def _convert_to_milliseconds(duration: Term) -> Term:
    factor = _MILLISECONDS_PER_UNIT.get(terms.get_callee_name(duration))
    return (
        predicates.apply_binary_operator("*", duration.args[-1], terms.make_number(factor))
        if factor
        else duration
    )
