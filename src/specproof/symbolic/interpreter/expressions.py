"""Evaluates expressions, except calls."""

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.functions import bind_target, read_member
from specproof.symbolic.interpreter.loops import evaluate_loop
from specproof.symbolic.interpreter.state import Handler, Interpreter
from specproof.symbolic.interpreter.values import UNSET, Environment
from specproof.symbolic.ir import IRNode
from specproof.symbolic.library_terms import (
    format_template,
    make_awaited,
    make_set,
    normalize_library_name,
)
from specproof.symbolic.matchers import normalize_comparison
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import PathCondition
from specproof.symbolic.terms import NULL, Term, make_term


def evaluate_operands(
    interpreter: Interpreter, node: IRNode, environment: Environment
) -> list[Term]:
    return [interpreter.evaluate_node(arg, environment) for arg in node.args]


def _make_structural_handler(op: TermOp) -> Handler:
    """Return a handler that copies a node's text and evaluated operands to an `op` term."""
    return lambda interpreter, node, environment: make_term(
        op, node.text, *evaluate_operands(interpreter, node, environment)
    )


def _make_literal_handler(op: TermOp) -> Handler:
    return lambda interpreter, node, environment: make_term(op, node.text)


def _evaluate_name(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    name = node.text
    value = environment.find_variable(name)
    if value is None:
        return normalize_library_name(terms.make_name(name.removesuffix("()")))
    if (
        interpreter.intercept_call
        and name in ("it", "test", "describe")
        and terms.get_callee_name(value) == "assign"
    ):
        # A wrapper that `Object.assign` builds from the runner's function declares tests too.
        return terms.make_name(name)
    interpreter.reads_variable = True
    return make_term(TermOp.LOCAL, name) if value is UNSET else value


def _evaluate_attribute(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    owner = interpreter.evaluate_node(node.args[0], environment)
    modeled_value = interpreter.semantics.model_attribute(interpreter, owner, node.text)
    return modeled_value or normalize_library_name(
        read_member(interpreter, owner, terms.make_string(node.text))
    )


def _evaluate_index(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    owner, *keys = evaluate_operands(interpreter, node, environment)
    return read_member(interpreter, owner, keys[0] if len(keys) == 1 else terms.make_list(*keys))


def _evaluate_operator(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    left, right = evaluate_operands(interpreter, node, environment)
    return apply_operator(interpreter, node.text, left, right)


def apply_operator(interpreter: Interpreter, symbol: str, left: Term, right: Term) -> Term:
    if symbol == "%" and left.op is TermOp.STR:
        return format_template(left, *terms.get_items(right))
    return normalize_comparison(
        predicates.apply_binary_operator(symbol, left, right),
        interpreter.traits.has_strict_booleans,
    )


def _evaluate_not(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    return predicates.negate_predicate(interpreter.evaluate_node(node.args[0], environment))


def evaluate_arguments(
    interpreter: Interpreter, nodes: tuple[IRNode, ...], environment: Environment
) -> tuple[Term, ...]:
    """Evaluate the arguments or elements `nodes`, expanding each spread of a literal."""
    values: list[Term] = []
    for node in nodes:
        value = interpreter.evaluate_node(node, environment)
        operand = value.args[0] if value.op is TermOp.SPREAD and value.args else NULL
        if operand.op is TermOp.LIST:
            values += operand.args
        elif operand.op is TermOp.DICT and value.text == "**":
            values += (
                make_term(TermOp.KW, key.text, arg)
                for key, arg in terms.get_entries(operand).items()
            )
        else:
            values.append(value)
    # A list can double at each step, so its length counts toward the step limit.
    interpreter.step_count += len(values) - len(nodes)
    return tuple(values)


def _evaluate_list(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    elements = evaluate_arguments(interpreter, node.args, environment)
    return (
        make_set(*elements) if node.text == "set" else make_term(TermOp.LIST, node.text, *elements)
    )


def evaluate_dict(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    entries: dict[Term, Term] = {}
    spreads = []
    for operand in evaluate_operands(interpreter, node, environment):
        if operand.op is TermOp.PAIR:
            entries[operand.args[0]] = operand.args[1]
        elif operand.args and operand.args[0].op is TermOp.DICT:
            entries |= terms.get_entries(operand.args[0])
            spreads += [arg for arg in operand.args[0].args if arg.op is not TermOp.PAIR]
        else:
            spreads.append(operand)
    return make_term(TermOp.DICT, node.text, *terms.make_dict(entries).args, *spreads)


def _evaluate_text(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    return predicates.concatenate_strings(*evaluate_operands(interpreter, node, environment))


def _evaluate_choice(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    test, if_true, if_false = node.args
    condition = predicates.make_truthy(interpreter.evaluate_node(test, environment))
    is_true = predicates.decide_predicate(condition)
    if is_true is not None:
        return interpreter.evaluate_node(if_true if is_true else if_false, environment)
    true_branch = interpreter.evaluate_branch(
        PathCondition("if", condition, test),
        lambda: interpreter.evaluate_node(if_true, environment),
    )
    false_branch = interpreter.evaluate_branch(
        PathCondition("if", predicates.negate_predicate(condition), test),
        lambda: interpreter.evaluate_node(if_false, environment),
    )
    interpreter.merge_branches(true_branch, false_branch, is_exhaustive=True)
    return predicates.make_choice(condition, true_branch.value, false_branch.value)


def _evaluate_comprehension(
    interpreter: Interpreter, node: IRNode, environment: Environment
) -> Term:
    target, iterable_node, filter_node, element_node = node.args
    loop_environment = environment.create_child()
    results = []

    def run_iteration(element: Term) -> Term:
        bind_target(interpreter, target, element, loop_environment)
        condition = predicates.make_truthy(interpreter.evaluate_node(filter_node, loop_environment))
        is_included = predicates.decide_predicate(condition)
        if is_included is not False:
            value = interpreter.evaluate_node(element_node, loop_environment)
            results.append(
                value if is_included else make_term(TermOp.FILTERED, "", value, condition)
            )
        return NULL

    iterable = interpreter.evaluate_node(iterable_node, environment)
    if not evaluate_loop(interpreter, iterable, run_iteration, iterable_node):
        return make_term(TermOp.MAPPED, "", iterable, *results)
    if element_node.op is NodeOp.EACH:
        return terms.make_list(*[*terms.get_items(result) for result in results])
    return terms.make_list(*results)


def _evaluate_await(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    start_index = len(interpreter.assertions)
    value = interpreter.evaluate_node(node.args[0], environment) if node.args else NULL
    for assertion in interpreter.assertions[start_index:]:
        assertion.is_pending = False
    return make_awaited(value)


EXPRESSION_HANDLERS: frozendict[NodeOp, Handler] = frozendict(
    {
        NodeOp.EMPTY: lambda interpreter, node, environment: NULL,
        NodeOp.STR: _make_literal_handler(TermOp.STR),
        NodeOp.NUM: _make_literal_handler(TermOp.NUM),
        NodeOp.CONST: _make_literal_handler(TermOp.CONST),
        NodeOp.REGEX: _make_literal_handler(TermOp.REGEX),
        NodeOp.OTHER: _make_structural_handler(TermOp.OTHER),
        NodeOp.KW: _make_structural_handler(TermOp.KW),
        NodeOp.SPREAD: _make_structural_handler(TermOp.SPREAD),
        NodeOp.PAIR: _make_structural_handler(TermOp.PAIR),
        NodeOp.TYPEOF: _make_structural_handler(TermOp.TYPEOF),
        NodeOp.PARAM: _make_structural_handler(TermOp.PARAM),
        NodeOp.ANNOTATION: _make_structural_handler(TermOp.ANNOTATION),
        NodeOp.NAME: _evaluate_name,
        NodeOp.ATTR: _evaluate_attribute,
        NodeOp.INDEX: _evaluate_index,
        NodeOp.OP: _evaluate_operator,
        NodeOp.NOT: _evaluate_not,
        NodeOp.LIST: _evaluate_list,
        NodeOp.DICT: evaluate_dict,
        NodeOp.TEXT: _evaluate_text,
        NodeOp.CHOICE: _evaluate_choice,
        NodeOp.EACH: _evaluate_comprehension,
        NodeOp.AWAIT: _evaluate_await,
    }
)
