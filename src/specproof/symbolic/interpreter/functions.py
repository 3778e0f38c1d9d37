"""Calls functions of the test code, and passes them to code that is not evaluated."""

import re
from collections.abc import Callable

from specproof.symbolic import terms
from specproof.symbolic.interpreter.state import Frame, Interpreter
from specproof.symbolic.interpreter.values import (
    TEST_CONTEXT,
    Class,
    Environment,
    Function,
    Instance,
    Namespace,
    force_value,
)
from specproof.symbolic.ir import EMPTY_NODE, IRNode, LazyBody
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import make_flag_condition
from specproof.symbolic.terms import NULL, UNDEFINED, Term, make_term

MAX_CALL_DEPTH = 16
VOLATILE_SUFFIX = " volatile?"
"""Marks a variable that a callback assigns, and may assign again at any later point."""
_ESCAPED_KEY = "escaped?"
"""Marks an object that the code under test has received, and may have modified."""
_ASSERTION_PATTERN = r"\b(assert|expect\(|t\.\w+\()"


def bind_target(
    interpreter: Interpreter, target: IRNode, value: Term, environment: Environment
) -> None:
    """Declare the variables of `target`, destructuring `value` if `target` is a pattern."""
    match target.op:
        case NodeOp.NAME:
            interpreter.set_variable(environment.variables, target.text, value)
        case NodeOp.PARAM:
            if value is UNDEFINED and target.args[1] is not EMPTY_NODE:
                value = interpreter.evaluate_node(target.args[1], environment)
            bind_target(interpreter, target.args[0], value, environment)
        case NodeOp.LIST:
            for index, pattern in enumerate(target.args):
                get_part = _get_rest if pattern.op is NodeOp.SPREAD else _get_element
                bind_target(interpreter, pattern, get_part(value, index), environment)
        case NodeOp.DICT:
            for pattern in target.args:
                member = value
                if pattern.op is NodeOp.PAIR:
                    member = read_member(
                        interpreter, value, interpreter.evaluate_node(pattern.args[0], environment)
                    )
                bind_target(interpreter, pattern.args[-1], member, environment)
        case NodeOp.SPREAD if target.args:
            bind_target(interpreter, target.args[0], value, environment)


def _get_element(sequence: Term, index: int) -> Term:
    if terms.is_literal_list(sequence) and 0 < len(sequence.args) <= index:
        return UNDEFINED
    return terms.get_member(sequence, terms.make_number(index))


def _get_rest(sequence: Term, start_index: int) -> Term:
    if sequence.op is TermOp.LIST:
        return terms.make_list(*sequence.args[start_index:])
    return make_term(TermOp.REST, "", sequence)


def read_member(interpreter: Interpreter, owner: Term, key: Term) -> Term:
    """Return `owner[key]`, where `owner` may be an object, class or module of the test code."""
    if isinstance(owner, (Instance, Class, Namespace)):
        value = owner.find_member(key.text) if key.op is TermOp.STR else None
        if isinstance(value, Function) and "property" in value.decorators:
            return invoke_function(interpreter, value, ())
        has_escaped = isinstance(owner, Instance) and _ESCAPED_KEY in owner.variables
        if value and not (has_escaped and value.is_literal):
            return value
        owner = _get_opaque_term(owner)
    elif owner.op is TermOp.DICT and _is_undefined_member(interpreter, owner, key):
        return UNDEFINED
    if key.op is TermOp.STR and key.text.endswith("()"):
        key = terms.make_string(key.text.removesuffix("()"))
    return terms.get_member(owner, key)


def _is_undefined_member(interpreter: Interpreter, literal: Term, key: Term) -> bool:
    """Return whether `key` is an optional column that `literal`, in a parameter set, lacks."""
    return (
        interpreter.traits.has_undefined_members
        and interpreter.parameter_sets[-1].value is not NULL
        and key.op is TermOp.STR
        and bool(literal.args)
        and all(pair.op is TermOp.PAIR and pair.args[0] is not key for pair in literal.args)
    )


def _get_opaque_term(value: Term) -> Term:
    return value.opaque if isinstance(value, Instance) else make_term(TermOp.LOCAL, value.text)


def invoke_function(interpreter: Interpreter, function: Function, args: tuple[Term, ...]) -> Term:
    """Evaluate the body of `function` with `args`, and return its result."""
    function = _select_overload(function, args)
    on_yield, interpreter.on_yield = interpreter.on_yield, None
    if _is_call_too_deep(interpreter, function):
        opaque_args = (NULL if arg.has_closure else arg for arg in args)
        call = make_term(TermOp.CALL, "", make_term(TermOp.LOCAL, function.text), *opaque_args)
        return interpreter.record_call(call)
    frame = Frame(function, len(interpreter.path_conditions), on_yield=on_yield)
    statement, path, start_index = (
        interpreter.statement,
        interpreter.path,
        len(interpreter.assertions),
    )
    frame.call_sites = (*interpreter.frames[-1].call_sites, (path, statement))
    interpreter.frames.append(frame)
    environment = _create_call_environment(interpreter, function, args)
    body = function.node.args[1]
    interpreter.evaluate_node(body.get_body() if isinstance(body, LazyBody) else body, environment)
    interpreter.clear_exits(frame.condition_count, "return", "continue", "break")
    # If any path of the function returns, its caller continues.
    exit_kind, interpreter.exit_kind = "" if frame.results else interpreter.exit_kind, ""
    for run_deferred in reversed(frame.deferred):
        run_deferred()
    interpreter.frames.pop()
    interpreter.statement, interpreter.path = statement, path
    interpreter.exit_kind, interpreter.reads_variable = exit_kind, True
    if "async" in function.decorators:
        for assertion in interpreter.assertions[start_index:]:
            assertion.is_pending = True
    named_results = [environment.variables[name] for name in _get_result_names(function)]
    if named_results and all(value is UNDEFINED for _, value in frame.results):
        values = [force_value(result) for result in named_results]
        return values[0] if len(values) == 1 else terms.make_list(*values)
    if frame.yielded_values:
        return terms.make_list(*frame.yielded_values)
    return interpreter.semantics.merge_results(frame.results)


def _is_call_too_deep(interpreter: Interpreter, function: Function) -> bool:
    """Return whether calling `function` exceeds the call depth or one level of recursion."""
    callers = [frame.function.node for frame in interpreter.frames if frame.function]
    return callers.count(function.node) > 1 or len(interpreter.frames) > MAX_CALL_DEPTH


def _get_result_names(function: Function) -> list[str]:
    decorators = function.node.args[2:]
    return [name.text for node in decorators if node.op is NodeOp.RESULTS for name in node.args]


def _select_overload(function: Function, args: tuple[Term, ...]) -> Function:
    """Return the overload that best matches the number of `args`, then their string types."""
    if not function.overloads:
        return function

    def score_overload(overload: Function) -> tuple[bool, int]:
        match_count = sum(
            (parameter.text == "String") == (arg.op in (TermOp.STR, TermOp.TEXT))
            for parameter, arg in zip(overload.parameters, args, strict=False)
        )
        return len(overload.parameters) == len(args), match_count

    return max((function, *function.overloads), key=score_overload)


def _create_call_environment(
    interpreter: Interpreter, function: Function, args: tuple[Term, ...]
) -> Environment:
    parent, receiver, traits = function.environment, function.receiver, interpreter.traits
    if receiver and traits.has_explicit_receiver:
        args = (receiver, *args)
    elif isinstance(receiver, Instance) and traits.has_implicit_receiver:
        parent = Environment(parent.module, parent, receiver.variables, receiver)
    environment = parent.create_child()
    if receiver:
        environment.variables["this"] = receiver
    positional_args, keyword_args = (
        list(terms.get_positional_args(args)),
        terms.get_keyword_args(args),
    )
    for parameter in function.parameters:
        target = parameter.args[0]
        if target.op is NodeOp.SPREAD and target.text == "**":
            value = terms.make_dict(
                {terms.make_string(key): arg for key, arg in keyword_args.items()}
            )
        elif target.op is NodeOp.SPREAD:
            is_array = len(positional_args) == 1 and positional_args[0].op is TermOp.LIST
            if is_array and traits.passes_array_as_varargs:
                value = positional_args[0]
            else:
                value = terms.make_list(*positional_args)
            positional_args = []
        elif positional_args:
            value = positional_args.pop(0)
        else:
            value = keyword_args.pop(target.text, UNDEFINED)
        bind_target(interpreter, parameter, value, environment)
    for name in _get_result_names(function):
        environment.variables[name] = make_term(TermOp.LOCAL, name)
    return environment


def make_unknown_arguments(function: Function) -> tuple[Term, ...]:
    """Return a placeholder for each parameter of `function` that has no default."""
    context_pattern = function.environment.module.traits.test_context_type_pattern
    return tuple(
        TEST_CONTEXT
        if context_pattern and re.fullmatch(context_pattern, parameter.text)
        else make_term(TermOp.UNKNOWN_ARGUMENT, str(index))
        for index, parameter in enumerate(function.parameters)
        if parameter.args[1] is EMPTY_NODE
    )


def construct_instance(
    interpreter: Interpreter, class_value: Class, args: tuple[Term, ...]
) -> Term:
    """Create an instance of `class_value`, and evaluate its constructor with `args`."""
    materialized_args = [materialize_value(interpreter, arg) for arg in args]
    external_bases = [
        base
        for ancestor in class_value.get_mro()
        for base in ancestor.bases
        if not base.has_closure
    ]
    interpreter.external_bases.update(external_bases)
    opaque_class = make_term(TermOp.LOCAL, class_value.text, *external_bases)
    instance = Instance([class_value], make_term(TermOp.CALL, "", opaque_class, *materialized_args))
    constructor = instance.find_member("__init__") or instance.find_member("constructor")
    if isinstance(constructor, Function):
        invoke_function(interpreter, constructor, args)
    elif interpreter.traits.has_positional_fields:
        body = class_value.node.args[1]
        field_names = [node.args[0].text for node in body.args if node.op is NodeOp.FIELD]
        instance.variables.update(zip(field_names, terms.get_positional_args(args), strict=False))
        instance.variables.update(terms.get_keyword_args(args))
    return instance


def materialize_value(
    interpreter: Interpreter, value: Term, *, is_unconditional: bool = False
) -> Term:
    """Return `value` as the code under test receives it, without closures.

    A function in `value` is evaluated as a callback, because that code may call it.
    `is_unconditional` states that it does call it.
    """
    if not value.has_closure:
        return value
    materialized = interpreter.materialized_values
    if isinstance(value, Instance) and value.opaque is not TEST_CONTEXT:
        interpreter.set_variable(value.variables, _ESCAPED_KEY, terms.TRUE)
    if isinstance(value, Function):
        if value not in materialized:
            # Assigned first, so that a callback that passes itself on terminates.
            materialized[value] = make_term(TermOp.LOCAL, value.text)
            stack, key = interpreter.callback_stack, (value.node, _list_captured_closures(value))
            # A method such as `clone` returns a new copy of itself. Evaluate one level of that.
            if key not in stack or len(set(stack)) == len(stack):
                stack.append(key)
                result = _run_callback(interpreter, value, is_unconditional)
                materialized[value] = make_term(
                    TermOp.LAMBDA, "", materialize_value(interpreter, result)
                )
                stack.pop()
        return materialized[value]
    if not value.args:
        _run_asserting_methods(interpreter, value)
        return _get_opaque_term(value)
    if value not in materialized:
        args = [materialize_value(interpreter, arg) for arg in value.args]
        materialized[value] = make_term(value.op, value.text, *args)
    return materialized[value]


def _list_captured_closures(function: Function) -> tuple[Term, ...]:
    """Return the values with closures in the local scopes that enclose `function`."""
    closures: list[Term] = []
    environment = function.environment
    while environment.parent:
        values = environment.variables.values()
        closures += (value for value in values if isinstance(value, Term) and value.has_closure)
        environment = environment.parent
    return tuple(closures)


def _run_asserting_methods(interpreter: Interpreter, fake: Term) -> None:
    """Evaluate the methods of `fake` that assert how the code under test calls it."""
    if isinstance(fake, Instance) and fake.opaque.op is TermOp.CALL and fake.classes:
        fake = fake.classes[0]
    if not isinstance(fake, Class) or fake in interpreter.materialized_values:
        return
    opaque_class = interpreter.materialized_values[fake] = _get_opaque_term(fake)
    for _, method in fake.iter_members():
        if isinstance(method, Function) and re.search(_ASSERTION_PATTERN, method.node.source_text):
            materialize_value(interpreter, method.bind_receiver(Instance([fake], opaque_class)))


def _run_callback(interpreter: Interpreter, function: Function, is_unconditional: bool) -> Term:
    args = make_unknown_arguments(function)
    start_index, last_call = len(interpreter.assertions), interpreter.last_call
    is_called = make_flag_condition("callback", interpreter.statement)
    branch = interpreter.evaluate_branch(
        is_called, lambda: invoke_function(interpreter, function, args)
    )
    if is_unconditional:
        interpreter.merge_branches(branch._replace(exit_kind=""))
        interpreter.remove_condition_since(start_index, is_called)
    else:
        interpreter.merge_branches(branch.discard_exits())
        for (_, name), (variables, _) in branch.changes.items():
            interpreter.set_variable(variables, name + VOLATILE_SUFFIX, terms.TRUE)
        for assertion in interpreter.assertions[start_index:]:
            assertion.is_pending = False
        if interpreter.ends_synchronously:
            interpreter.add_condition_since(start_index, make_flag_condition("unawaited"))
    interpreter.last_call = last_call
    return branch.value


def call_expecting_error(
    interpreter: Interpreter, action: Term, args: tuple[Term, ...] = ()
) -> Term:
    """Call `action` with `args`, expecting an exception. Return the call that should raise it."""
    if isinstance(action, Function):
        return evaluate_expecting_error(
            interpreter, lambda: invoke_function(interpreter, action, args)
        )
    if action.op is TermOp.CALL:
        return action
    if action.op in (TermOp.AWAIT, TermOp.LAMBDA):
        return action.args[0]
    operands = [materialize_value(interpreter, operand) for operand in (action, *args)]
    return interpreter.record_call(make_term(TermOp.CALL, "", *operands))


def evaluate_expecting_error(interpreter: Interpreter, evaluate: Callable[[], Term]) -> Term:
    """Call `evaluate`, expecting an exception. Return the expression that should raise it."""
    start_index, interpreter.last_call = len(interpreter.assertions), NULL
    is_swallowed = make_flag_condition("swallowed", interpreter.statement)
    branch = interpreter.evaluate_branch(is_swallowed, evaluate)
    interpreter.merge_branches(branch.discard_exits(), is_exhaustive=True)
    # An assertion before the raising call does run, and its failure is not caught.
    for assertion in interpreter.assertions[start_index:]:
        if assertion.call_index < interpreter.call_index and not assertion.is_implicit:
            assertion.path_conditions = tuple(
                other for other in assertion.path_conditions if other != is_swallowed
            )
    if interpreter.last_call is NULL or branch.value.op in (TermOp.ATTR, TermOp.INDEX, TermOp.OP):
        return materialize_value(interpreter, branch.value)
    return interpreter.last_call
