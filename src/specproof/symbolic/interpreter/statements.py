"""Evaluates blocks, branches, loops and jumps, which determine whether an assertion runs."""

import copy
import re

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.functions import bind_target, materialize_value
from specproof.symbolic.interpreter.loops import (
    ARBITRARY_INDEX,
    evaluate_loop,
    expand_index_range,
    get_known_elements,
    make_key_value_pairs,
)
from specproof.symbolic.interpreter.state import Handler, Interpreter
from specproof.symbolic.interpreter.values import Environment
from specproof.symbolic.ir import EMPTY_NODE, IRNode, make_block_node
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import Assertion, PathCondition, make_flag_condition
from specproof.symbolic.terms import FALSE, NULL, TRUE, UNDEFINED, Term, make_term

_VERIFIER_NAME_PATTERN = r"(?i:verify\w*)|check|done|validate|raise_for_status"
_DISCARDED_OPS = frozenset({NodeOp.CALL, NodeOp.ATTR, NodeOp.OP, NodeOp.CHOICE})
"""The expressions whose value is lost when they are used as a statement."""
_CALL_OPS = frozenset({NodeOp.CALL, NodeOp.AWAIT})


def _evaluate_block(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    if node.text == "scoped":
        environment = environment.create_child()
    value = NULL
    for statement in node.args:
        if interpreter.exit_kind:
            break
        if statement.syntax:
            interpreter.statement, interpreter.path = statement, environment.module.path
            interpreter.reads_variable = False
        start_index = len(interpreter.assertions)
        value = interpreter.evaluate_node(statement, environment)
        if statement.op in _CALL_OPS and interpreter.last_call in (value, *value.args[:1]):
            interpreter.effect_index += 1
            if len(interpreter.assertions) > start_index and interpreter.assertions[-1].is_implicit:
                _record_effect_call(interpreter, interpreter.assertions[-1])
        if statement.op in _DISCARDED_OPS:
            interpreter.semantics.model_discarded_value(interpreter, value)
            _mark_unawaited_assertions(interpreter, start_index, statement)
        elif statement.op is NodeOp.AWAIT:
            interpreter.semantics.model_discarded_value(interpreter, value)
    return value


def _record_effect_call(interpreter: Interpreter, call: Assertion) -> None:
    """Mark `call` as made for its side effect. One named like `verify` is also an assertion."""
    call.is_effect = True
    if (
        re.fullmatch(_VERIFIER_NAME_PATTERN, terms.get_callee_name(call.predicate.args[0]))
        and not interpreter.try_blocks
        and all(condition.kind != "swallowed" for condition in call.path_conditions)
    ):
        predicate = make_term(TermOp.RUNS, "verifies", *call.predicate.args)
        interpreter.assertions.append(
            copy.replace(call, predicate=predicate, is_implicit=False, is_effect=False)
        )


def _mark_unawaited_assertions(
    interpreter: Interpreter, start_index: int, statement: IRNode
) -> None:
    for assertion in interpreter.assertions[start_index:]:
        if assertion.is_pending and not interpreter.waits_for_done:
            assertion.is_pending = False
            assertion.path_conditions += (make_flag_condition("unawaited", statement),)


def evaluate_body(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    """Evaluate `node`, a block or a single statement, as a block."""
    block = node if node.op is NodeOp.BLOCK else make_block_node([node])
    return _evaluate_block(interpreter, block, environment)


def _evaluate_if(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    test, then_body, else_body = node.args
    value = interpreter.evaluate_node(test, environment)
    condition = predicates.make_truthy(value)
    is_true = predicates.decide_predicate(condition)
    if is_true is None and value.has_closure:
        condition = predicates.make_truthy(materialize_value(interpreter, value))
        is_true = predicates.decide_predicate(condition)
    if is_true is not None:
        return evaluate_body(interpreter, then_body if is_true else else_body, environment)
    then_branch = interpreter.evaluate_branch(
        PathCondition("if", condition, test),
        lambda: evaluate_body(interpreter, then_body, environment),
    )
    else_condition, else_index = (
        PathCondition("if", predicates.negate_predicate(condition), test),
        len(interpreter.assertions),
    )
    else_branch = interpreter.evaluate_branch(
        else_condition, lambda: evaluate_body(interpreter, else_body, environment)
    )
    if then_branch.exit_kind == "fail":
        # Every passing run takes the `else` branch.
        interpreter.remove_condition_since(else_index, else_condition)
    interpreter.merge_branches(then_branch, else_branch, is_exhaustive=True)
    return NULL


def _evaluate_for(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    target, iterable_node, body = node.args
    iterable = interpreter.evaluate_node(iterable_node, environment)
    binds_pairs = node.text == "pairs"
    if binds_pairs and iterable is NULL:
        return NULL
    if binds_pairs and iterable.op is TermOp.NUM:
        iterable = make_term(TermOp.RANGE, "", predicates.ZERO, iterable)
    if iterable.op is TermOp.RANGE and re.search(
        r"\b(len|length|size)\b", iterable_node.source_text
    ):
        iterable = expand_index_range(iterable)
    has_unknown_keys = binds_pairs and get_known_elements(iterable) is None

    def run_iteration(element: Term) -> Term:
        has_function_scope = interpreter.traits.has_function_scope
        body_environment = environment if has_function_scope else environment.create_child()
        if has_unknown_keys:
            # An iterator function yields its elements first, with no index.
            is_iterator = terms.get_callee_name(iterable).endswith(("Seq", "Keys", "Values"))
            key = element if is_iterator and len(target.args) == 1 else ARBITRARY_INDEX
            element = terms.make_list(key, element)
        bind_target(interpreter, target, element, body_environment)
        return evaluate_body(interpreter, body, body_environment)

    evaluate_loop(
        interpreter,
        make_key_value_pairs(iterable) if binds_pairs else iterable,
        run_iteration,
        iterable_node,
    )
    return NULL


def _evaluate_while(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    test, body = node.args
    condition = (
        TRUE
        if test is EMPTY_NODE
        else predicates.make_truthy(interpreter.evaluate_node(test, environment))
    )
    if predicates.decide_predicate(condition) is not False:
        iterable = make_term(TermOp.WHILE, "", materialize_value(interpreter, condition))
        evaluate_loop(
            interpreter, iterable, lambda _: evaluate_body(interpreter, body, environment), test
        )
    return NULL


def _evaluate_assert(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    value = (
        materialize_value(interpreter, interpreter.evaluate_node(node.args[0], environment))
        if node.args
        else TRUE
    )
    if not interpreter.reads_variable and predicates.make_truthy(value) is FALSE:
        interpreter.record_failure()
    else:
        interpreter.record_assertion(value)
    return NULL


def _evaluate_return(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    frame = interpreter.frames[-1]
    value = interpreter.evaluate_node(node.args[0], environment) if node.args else UNDEFINED
    if node.args and node.args[0].op in _DISCARDED_OPS:
        interpreter.semantics.model_discarded_value(interpreter, value)
    if not interpreter.has_failed:
        conditions = [
            path_condition.condition
            for path_condition in interpreter.path_conditions[frame.condition_count :]
            if not path_condition.exit_kind
        ]
        frame.results.append((predicates.join_predicates(TermOp.AND, *conditions), value))
    interpreter.exit_kind = interpreter.exit_kind or "return"
    return value


def _evaluate_yield(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    frame = interpreter.frames[-1]
    value = interpreter.evaluate_node(node.args[0], environment) if node.args else NULL
    if frame.on_yield:
        on_yield, frame.on_yield = frame.on_yield, None
        on_yield(value)
    frame.yielded_values.append(value)
    return NULL


def _evaluate_jump(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    interpreter.exit_kind = node.op.value
    return NULL


STATEMENT_HANDLERS: frozendict[NodeOp, Handler] = frozendict(
    {
        NodeOp.BLOCK: _evaluate_block,
        NodeOp.IF: _evaluate_if,
        NodeOp.FOR: _evaluate_for,
        NodeOp.WHILE: _evaluate_while,
        NodeOp.ASSERT: _evaluate_assert,
        NodeOp.RETURN: _evaluate_return,
        NodeOp.YIELD: _evaluate_yield,
        NodeOp.BREAK: _evaluate_jump,
        NodeOp.CONTINUE: _evaluate_jump,
    }
)
