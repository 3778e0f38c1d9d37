"""Call dispatch: evaluate test code, apply a library model, or record the call."""

import re
from collections.abc import Callable, Iterable

from specproof.symbolic import terms
from specproof.symbolic.interpreter.assignments import assign_target
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.expressions import evaluate_arguments
from specproof.symbolic.interpreter.functions import (
    construct_instance,
    invoke_function,
    materialize_value,
    read_member,
)
from specproof.symbolic.interpreter.loops import evaluate_loop
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Class, Environment, Function, Instance
from specproof.symbolic.ir import IRNode
from specproof.symbolic.library_terms import quantify_values
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import make_flag_condition
from specproof.symbolic.terms import NULL, Term, make_term

type CallModel = Callable[[Interpreter, Call], Term | None]
"""Records the effects of a call and returns its result, or returns None to decline it."""

_APPEND_METHODS = frozenset({"append", "push", "add"})
_MUTATING_METHODS = _APPEND_METHODS | terms.parse_word_set(
    "pop remove clear extend insert update put addAll splice shift unshift sort reverse set "
    "setdefault removeIf"
)
_ITERATION_METHODS = frozenset({"forEach", "map", "each", "every", "allMatch"})
_WRAPPER_NAME_PATTERN = (
    r"(?i)(with|using|run|in(?![a-z])|do|exec|test|act$|wait|step|within|eventually|retry|try"
    r"|transaction|assert|check|verify|expect|Promise$|suppress|capture|use(?=Fake))"
)
"""Matches the names of functions that always call their callback."""
_MODELED_LIBRARY_PATTERN = (
    r"(org\.(junit|testng|assertj|hamcrest|springframework)|junit|com\.google\.common\.truth"
    r"|(node:)?assert|chai|expect|vitest|bun:test|@(jest|playwright|std)|numpy|pandas|hamcrest"
    r"|assertpy|playwright|github\.com/(stretchr|onsi)|gotest\.tools)([./]|$)"
)


class CallEvaluator:
    """Evaluates call nodes. A language may override the `resolve_` methods."""

    def __init__(self, *models: CallModel) -> None:
        """`models` are tried in order for every call that the test code does not define."""
        self._models = models

    def evaluate_call(
        self, interpreter: Interpreter, node: IRNode, environment: Environment
    ) -> Term:
        callee_node, first_index = node.args[0], len(interpreter.assertions)
        on_yield, interpreter.on_yield = interpreter.on_yield, None
        if callee_node.op is NodeOp.ATTR:
            receiver = interpreter.evaluate_node(callee_node.args[0], environment)
            function = self.resolve_method(interpreter, receiver, callee_node.text, environment)
        else:
            receiver, function = None, interpreter.evaluate_node(callee_node, environment)
        args = evaluate_arguments(interpreter, node.args[1:], environment)
        function = self.resolve_callable(function)
        if terms.get_dotted_name(function) in ("partial", "functools.partial") and args:
            return make_term(TermOp.PARTIAL, "", *args)
        if function.op is TermOp.PARTIAL:
            function, args = function.args[0], (*function.args[1:], *args)
        if interpreter.intercept_call and (
            result := interpreter.intercept_call(function, args, node)
        ):
            return result
        if isinstance(function, Function):
            interpreter.on_yield = on_yield
            return invoke_function(interpreter, function, args)
        if isinstance(function, Class):
            return construct_instance(interpreter, function, args)
        if receiver is None and function.op is TermOp.ATTR:
            receiver = function.args[0]
        external_receiver = receiver.opaque if isinstance(receiver, Instance) else receiver
        call = Call(function, external_receiver, args, environment, first_index)
        if (
            receiver
            and callee_node.op is NodeOp.ATTR
            and receiver.op in (TermOp.LIST, TermOp.DICT, TermOp.SET)
        ):
            _mutate_collection(interpreter, callee_node.args[0], call)
        result = _evaluate_iteration(interpreter, call) or _evaluate_external_call(
            interpreter, call, self._models
        )
        if origin := _find_unknown_assertion_origin(callee_node, environment):
            interpreter.add_condition_since(first_index, make_flag_condition("foreign", origin))
        return result

    def resolve_callable(self, value: Term) -> Term:
        """Return the function that a call of `value` runs."""
        return value

    def resolve_method(
        self, interpreter: Interpreter, receiver: Term, name: str, environment: Environment
    ) -> Term:
        """Return the method `name` of `receiver`, bound if the test code defines it."""
        if is_super_reference(receiver):
            return _resolve_super_method(interpreter, name, environment)
        if receiver.op is TermOp.DICT and terms.make_string(name) not in terms.get_entries(
            receiver
        ):
            return make_term(TermOp.ATTR, name.removesuffix("()"), receiver)
        method = read_member(interpreter, receiver, terms.make_string(name))
        if (
            isinstance(receiver, Class)
            and isinstance(method, Function)
            and "classmethod" in method.decorators
        ):
            return method.bind_receiver(receiver)
        return method


def is_super_reference(receiver: Term) -> bool:
    return terms.get_callee_name(receiver) == "super" or receiver is terms.make_name("super")


def _resolve_super_method(interpreter: Interpreter, name: str, environment: Environment) -> Term:
    caller, instance = interpreter.frames[-1].function, environment.find_variable("this")
    caller_class = caller.environment.owner if caller else None
    if isinstance(caller_class, Class) and instance:
        for base_class in caller_class.get_mro()[1:]:
            if isinstance(method := base_class.variables.get(name), Function):
                return method.bind_receiver(instance)
    return make_term(TermOp.ATTR, name.removesuffix("()"), terms.make_name("super"))


def _find_unknown_assertion_origin(callee_node: IRNode, environment: Environment) -> str:
    """Return the module that an assertion is imported from, if its behavior is unknown.

    Return the empty string for test code, a modeled library, and a call that is not an assertion.
    """
    root = callee_node
    while root.op in (NodeOp.ATTR, NodeOp.CALL):
        root = root.args[0]
    if root.op is not NodeOp.NAME or not re.match(r"(?i)assert|(expect|require)$", root.text):
        return ""
    module = environment.module
    imported_name = terms.get_dotted_name(environment.find_variable(root.text) or NULL).partition(
        "."
    )[0]
    origin = module.specifiers_by_name.get(imported_name, "")
    if (
        not origin
        or re.match(_MODELED_LIBRARY_PATTERN, origin)
        or module.load_import(module, origin)
    ):
        return ""
    return origin


def _mutate_collection(interpreter: Interpreter, target: IRNode, call: Call) -> None:
    """Assign to `target` the value that its collection has after `call`."""
    collection = call.receiver or NULL
    if call.name not in _MUTATING_METHODS or target.op not in (NodeOp.NAME, NodeOp.ATTR):
        return
    if call.name in _APPEND_METHODS and collection.op is TermOp.LIST and len(call.args) == 1:
        new_value = terms.make_list(*collection.args, *call.args)
    elif call.name == "put" and collection.op is TermOp.DICT and len(call.args) == 2:
        new_value = terms.make_dict(terms.get_entries(collection) | {call.args[0]: call.args[1]})
    else:
        new_value = make_term(TermOp.CHANGED, call.name, collection, *call.args)
    if (
        target.op is NodeOp.NAME
        and (variables := call.environment.find_defining_scope(target.text)) is not None
    ):
        interpreter.set_variable(variables, target.text, new_value)
    else:
        assign_target(interpreter, target, new_value, call.environment)


def _evaluate_iteration(interpreter: Interpreter, call: Call) -> Term | None:
    """Evaluate `call` as a loop if it is `forEach`, `map` or a similar method."""
    callback, iterable = call.args[0] if call.args else NULL, call.receiver or NULL
    if not isinstance(callback, Function) or call.name not in _ITERATION_METHODS:
        return None
    if iterable.op is TermOp.EXPECT:
        return None
    if (
        terms.get_callee_name(iterable) == "stream"
        and iterable.args[0].args
        and len(iterable.args) == 1
    ):
        iterable = iterable.args[0].args[0]
    results: list[Term] = []
    first_index = len(interpreter.assertions)

    def run_iteration(element: Term) -> Term:
        results.append(
            invoke_function(interpreter, callback, (element, terms.make_number(len(results))))
        )
        return NULL

    is_unrolled = evaluate_loop(interpreter, iterable, run_iteration, interpreter.statement)
    for assertion in interpreter.assertions[first_index:]:
        if assertion.is_pending and call.name == "forEach":
            assertion.path_conditions += (make_flag_condition("unawaited", interpreter.statement),)
    values = (
        terms.make_list(*results)
        if is_unrolled
        else make_term(TermOp.MAPPED, "", iterable, *results)
    )
    return quantify_values(TermOp.AND, values) if call.name in ("every", "allMatch") else values


def _evaluate_external_call(
    interpreter: Interpreter, call: Call, models: Iterable[CallModel]
) -> Term:
    """Apply the first of `models` that accepts `call`, or record a call of the code under test."""
    for model in models:
        if result := model(interpreter, call):
            return result
    is_wrapper = bool(re.match(_WRAPPER_NAME_PATTERN, call.name))
    function = materialize_value(interpreter, call.function)
    args = (materialize_value(interpreter, arg, is_unconditional=is_wrapper) for arg in call.args)
    return interpreter.record_call(make_term(TermOp.CALL, "", function, *args))


def materialize_values(interpreter: Interpreter, values: Iterable[Term]) -> tuple[Term, ...]:
    """Return `values` as external code receives them, evaluating the callbacks among them."""
    return tuple(materialize_value(interpreter, value) for value in values)
