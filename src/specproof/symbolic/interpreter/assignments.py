"""Evaluates assignments to variables, attributes and elements."""

from specproof.symbolic import terms
from specproof.symbolic.interpreter.functions import VOLATILE_SUFFIX, bind_target, materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import UNSET, Class, Environment, Instance
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import Stub, StubKind
from specproof.symbolic.terms import Term, make_term


def evaluate_assignment(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    expression = node.args[1]
    value = (
        UNSET if expression is EMPTY_NODE else interpreter.evaluate_node(expression, environment)
    )
    return complete_assignment(interpreter, node, value, environment)


def complete_assignment(
    interpreter: Interpreter, node: IRNode, value: Term, environment: Environment
) -> Term:
    """Store `value`, the evaluated right side of the assignment `node`, in its target."""
    target = node.args[0]
    if value.op is TermOp.MOCK and not value.text:
        # An anonymous mock is identified by its first variable.
        value = make_term(TermOp.MOCK, target.text, *value.args)
    store_value = bind_target if node.text == "declare" else assign_target
    store_value(interpreter, target, value, environment)
    return value


def assign_target(
    interpreter: Interpreter, target: IRNode, value: Term, environment: Environment
) -> None:
    """Assign `value` to `target`: a variable, a member, or a pattern of them."""
    match target.op:
        case NodeOp.NAME if target.text == "_":
            materialize_value(interpreter, value)
        case NodeOp.NAME:
            _assign_variable(interpreter, target.text, value, environment)
        case NodeOp.LIST:
            for index, pattern in enumerate(target.args):
                assign_target(
                    interpreter,
                    pattern,
                    terms.get_member(value, terms.make_number(index)),
                    environment,
                )
        case NodeOp.ATTR | NodeOp.INDEX if target.args:
            _assign_member(interpreter, target, value, environment)
        case _:
            bind_target(interpreter, target, value, environment)


def _assign_variable(
    interpreter: Interpreter, name: str, value: Term, environment: Environment
) -> None:
    is_local = interpreter.traits.has_function_scope and name not in environment.nonlocal_names
    variables = environment.variables if is_local else environment.find_defining_scope(name)
    if variables is None:
        # The variable belongs to the code under test.
        replacement = (materialize_value(interpreter, value),)
        interpreter.stubs.append(
            Stub("member", terms.make_name(name), replacement, interpreter.statement)
        )
    elif value.is_literal and name + VOLATILE_SUFFIX in variables:
        interpreter.set_variable(variables, name, make_term(TermOp.LOCAL, name, value))
    else:
        interpreter.set_variable(variables, name, value)


def _assign_member(
    interpreter: Interpreter, target: IRNode, value: Term, environment: Environment
) -> None:
    owner = interpreter.evaluate_node(target.args[0], environment)
    if target.op is NodeOp.ATTR:
        key = terms.make_string(target.text)
    else:
        key = interpreter.evaluate_node(target.args[-1], environment)
    if isinstance(owner, Instance | Class):
        interpreter.set_variable(owner.variables, key.text, value)
    elif owner.op is TermOp.DICT and key.is_literal:
        spreads = [arg for arg in owner.args if arg.op is not TermOp.PAIR]
        pairs = terms.make_dict(terms.get_entries(owner) | {key: value}).args
        updated_dict = make_term(TermOp.DICT, owner.text, *pairs, *spreads)
        assign_target(interpreter, target.args[0], updated_dict, environment)
    elif not interpreter.semantics.model_store(interpreter, owner, key, value, environment):
        record_external_store(interpreter, owner, key, value)


def record_external_store(interpreter: Interpreter, owner: Term, key: Term, value: Term) -> None:
    """Record `owner[key] = value`, where the test code does not define `owner`."""
    member = terms.get_member(
        materialize_value(interpreter, owner), materialize_value(interpreter, key)
    )
    value = materialize_value(interpreter, value)
    replaces_function = value.op in (TermOp.MOCK, TermOp.LAMBDA) and terms.get_dotted_name(member)
    kind: StubKind = "member" if replaces_function else "store"
    interpreter.stubs.append(Stub(kind, member, (value,), interpreter.statement))
    interpreter.record_call(make_term(TermOp.CALL, "", terms.make_name("="), member, value))
