"""Evaluates `try` and `throw`, which determine whether a failure reaches the runner."""

from specproof.symbolic import terms
from specproof.symbolic.interpreter import exceptions
from specproof.symbolic.interpreter.functions import bind_target, materialize_value
from specproof.symbolic.interpreter.state import Interpreter, TryBlock
from specproof.symbolic.interpreter.statements import evaluate_body
from specproof.symbolic.interpreter.values import Environment
from specproof.symbolic.ir import IRNode
from specproof.symbolic.library_terms import make_thrown
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import PathCondition, make_flag_condition
from specproof.symbolic.terms import NULL, Term, make_term


def evaluate_try(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    body, else_body, finally_body, *handlers = node.args
    start_index, had_failed = len(interpreter.assertions), interpreter.has_failed
    failures: list[IRNode] = []
    constant_index = len(interpreter.constant_assertions)
    if handlers:
        interpreter.try_blocks.append(TryBlock(len(interpreter.path_conditions), failures))
    interpreter.last_call = NULL
    evaluate_body(interpreter, body, environment)
    action_call, end_index = interpreter.last_call, len(interpreter.assertions)
    constant_assertions = interpreter.constant_assertions[constant_index:]
    evaluate_body(interpreter, else_body, environment)
    if handlers:
        interpreter.try_blocks.pop()
        interpreter.has_failed = had_failed
        if failures or interpreter.exit_kind == "throw":
            interpreter.exit_kind = ""
    for handler in handlers:
        exit_kind, interpreter.exit_kind = interpreter.exit_kind, ""
        can_pass = _evaluate_handler(interpreter, handler, environment, action_call, bool(failures))
        interpreter.exit_kind = interpreter.exit_kind or exit_kind
        if can_pass:
            # A call that is expected to raise does not hide the assertions before it.
            catches_assertions = _can_catch_assertions(interpreter, handler)
            hides_assertions = not failures or catches_assertions
            # A handler that starts to catch failed assertions adds a condition.
            keys = ("", "assertions") if catches_assertions else ("",)
            conditions = tuple(make_flag_condition("swallowed", handler, key) for key in keys)
            for assertion in interpreter.assertions[start_index:end_index] + constant_assertions:
                if hides_assertions or assertion.is_implicit:
                    assertion.path_conditions += conditions
    exit_kind, interpreter.exit_kind = interpreter.exit_kind, ""
    evaluate_body(interpreter, finally_body, environment)
    if interpreter.exit_kind == "return":
        interpreter.add_condition_since(start_index, make_flag_condition("swallowed", finally_body))
    interpreter.exit_kind = interpreter.exit_kind or exit_kind
    return NULL


def _evaluate_handler(
    interpreter: Interpreter,
    handler: IRNode,
    environment: Environment,
    action_call: Term,
    body_fails: bool,
) -> bool:
    """Evaluate `handler` for an error from `action_call`. Return whether the test can then pass.

    `body_fails` states that the `try` body fails the test unless `action_call` raises.
    """
    types_node, target, body = handler.args
    caught_types = materialize_value(
        interpreter, interpreter.evaluate_node(types_node, environment)
    )
    bind_target(interpreter, target, make_thrown(action_call), environment)
    has_raised = PathCondition("handler", make_term(TermOp.RAISES, "", action_call), handler)
    start_index = len(interpreter.assertions)
    branch = interpreter.evaluate_branch(
        has_raised, lambda: evaluate_body(interpreter, body, environment)
    )
    can_pass = branch.exit_kind not in ("fail", "throw")
    if not (can_pass and (body_fails or _has_assertion_count(interpreter))):
        interpreter.merge_branches(branch)
        return can_pass
    # Every passing run enters the handler, so the test expects the error.
    interpreter.remove_condition_since(start_index, has_raised)
    has_assertions = any(
        not assertion.is_implicit for assertion in interpreter.assertions[start_index:]
    )
    if has_assertions or not _can_catch_assertions(interpreter, handler):
        interpreter.statement, interpreter.reads_variable = handler, True
        exceptions.assert_raises(interpreter, action_call, caught_types)
    interpreter.merge_branches(branch._replace(exit_kind=""), is_exhaustive=True)
    return True


def _can_catch_assertions(interpreter: Interpreter, handler: IRNode) -> bool:
    return exceptions.can_catch_assertions(
        handler, interpreter.traits.exception_includes_assertions
    )


def _has_assertion_count(interpreter: Interpreter) -> bool:
    """Return whether the test has declared how many assertions must run."""
    return interpreter.traits.has_assertion_count and any(
        assertion.predicate.text == "counted" for assertion in interpreter.assertions
    )


def evaluate_throw(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    last_call = interpreter.last_call
    error = interpreter.evaluate_node(node.args[0], environment) if node.args else NULL
    # The error's constructor is not the call that raises it.
    interpreter.last_call = last_call
    type_name = terms.get_callee_name(error) or error.text
    may_be_caught = interpreter.try_blocks or any(
        condition.kind in ("callback", "swallowed") for condition in interpreter.path_conditions
    )
    if type_name in exceptions.SKIP_EXCEPTION_NAMES:
        interpreter.record_skip()
    elif type_name.startswith("Assertion") or (type_name == "Error" and not may_be_caught):
        interpreter.record_failure()
    else:
        interpreter.exit_kind = "throw"
    return NULL
