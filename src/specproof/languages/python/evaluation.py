"""How the interpreter evaluates Python and resolves its imports."""

import builtins
import posixpath
import re
from typing import override

from specproof.languages.python.lowering import LOWERING_RULES
from specproof.symbolic import terms
from specproof.symbolic.interpreter import exceptions
from specproof.symbolic.interpreter.definitions import create_function
from specproof.symbolic.interpreter.functions import (
    bind_target,
    evaluate_expecting_error,
    materialize_value,
)
from specproof.symbolic.interpreter.handlers import CORE_HANDLERS
from specproof.symbolic.interpreter.state import EvaluationRules, Interpreter
from specproof.symbolic.interpreter.statements import evaluate_body
from specproof.symbolic.interpreter.values import Class, Environment, get_decorators
from specproof.symbolic.ir import ASYNC_MODIFIER, EMPTY_NODE, IRNode
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.source_files import SourceFiles
from specproof.symbolic.summary import Stub, make_flag_condition
from specproof.symbolic.terms import NULL, Term, make_term
from specproof.symbolic.traits import LanguageTraits
from specproof.text.paths import get_parent_directory


def _evaluate_function(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    value: Term = create_function(interpreter, node, environment)
    if len(interpreter.frames) > 1 and not isinstance(environment.owner, Class):
        # Inside a test, a decorator passes the function to the code under test.
        for decorator in reversed(node.args[2:]):
            if decorator is not ASYNC_MODIFIER and not re.search(
                "contextmanager|wraps", decorator.source_text
            ):
                callee = materialize_value(
                    interpreter, interpreter.evaluate_node(decorator, environment)
                )
                value = interpreter.record_call(
                    make_term(TermOp.CALL, "", callee, materialize_value(interpreter, value))
                )
    decorators = get_decorators(node)
    if node.text:
        # BDD steps often share one function name, so the step text identifies them.
        step = decorators.get("then")
        interpreter.set_variable(
            environment.variables, step.source_text.lstrip("@") if step else node.text, value
        )
    for option in decorators.get("fixture", EMPTY_NODE).args[1:]:
        if option.text == "name":
            fixture_name = interpreter.evaluate_node(option.args[0], environment).text
            interpreter.set_variable(environment.variables, fixture_name, value)
    return value


def _evaluate_with(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    expression, target, body = node.args
    has_entered = False

    def run_body(value: Term) -> None:
        nonlocal has_entered
        has_entered = True
        bind_target(interpreter, target, value, environment)
        evaluate_body(interpreter, body, environment)

    # A generator of the test code runs the body at its `yield`.
    interpreter.on_yield = run_body if expression.op is NodeOp.CALL else None
    manager = interpreter.evaluate_node(expression, environment)
    interpreter.on_yield = None
    if has_entered:
        return NULL
    if manager.op is TermOp.RAISING:
        _evaluate_raising_block(interpreter, manager, node, environment)
        return NULL
    start_index = len(interpreter.assertions)
    run_body(manager)
    if terms.get_callee_name(manager) == "suppress":
        for key in ("", "assertions") if _suppresses_assertions(manager) else ("",):
            condition = make_flag_condition("swallowed", expression, key)
            interpreter.add_condition_since(start_index, condition)
    return NULL


def _suppresses_assertions(manager: Term) -> bool:
    names = {argument.text for argument in manager.args[1:]}
    return not names.isdisjoint(("AssertionError", "Exception", "BaseException"))


def _evaluate_raising_block(
    interpreter: Interpreter, manager: Term, node: IRNode, environment: Environment
) -> None:
    """Evaluate the `with` statement `node`, whose `manager` expects an exception or a warning."""
    expression, target, body = node.args
    start_index, path, statement = (
        len(interpreter.assertions),
        interpreter.path,
        interpreter.statement,
    )
    action_call = evaluate_expecting_error(
        interpreter, lambda: evaluate_body(interpreter, body, environment)
    )
    if manager.text == "warns":
        # A warning does not end the block, and nothing catches a failure in it.
        interpreter.remove_condition_since(start_index, make_flag_condition("swallowed", statement))
    interpreter.statement, interpreter.path = expression, path
    error = exceptions.assert_expectation(interpreter, manager, action_call)
    bind_target(interpreter, target, error, environment)


def _evaluate_nonlocal(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    environment.nonlocal_names += tuple(name.text for name in node.args)
    return NULL


def _is_builtin_subtype(name: str, base_name: str) -> bool:
    subtype, base = getattr(builtins, name, None), getattr(builtins, base_name, None)
    return isinstance(subtype, type) and isinstance(base, type) and issubclass(subtype, base)


class PythonEvaluation(EvaluationRules):
    name = "python"
    traits = LanguageTraits(
        has_explicit_receiver=True,
        has_function_scope=True,
        constant_names=frozendict(true="True", false="False", null="None"),
        has_falsy_empty_collections=True,
        is_builtin_subtype=_is_builtin_subtype,
    )
    lowering_rules = LOWERING_RULES
    handlers = CORE_HANDLERS | {
        NodeOp.FUNCTION: _evaluate_function,
        NodeOp.WITH: _evaluate_with,
        NodeOp.OUTER: _evaluate_nonlocal,
    }

    @override
    def model_store(
        self,
        interpreter: Interpreter,
        owner: Term,
        key: Term,
        value: Term,
        environment: Environment,
    ) -> bool:
        if terms.get_dotted_name(owner) != "sys.modules":
            return False
        interpreter.stubs.append(Stub("module", key, (), interpreter.statement))
        return True

    @override
    def resolve_import(self, files: SourceFiles, importer_path: str, specifier: str) -> list[str]:
        if specifier.startswith("."):
            module_name = specifier.lstrip(".")
            parents = "../" * (len(specifier) - len(module_name) - 1)
            directory = get_parent_directory(importer_path)
            specifier = posixpath.normpath(posixpath.join(directory, parents, module_name))
        return files.module_resolver.resolve_import(importer_path, specifier)

    @override
    def get_external_name(self, specifier: str, local_name: str) -> str:
        return specifier.rpartition(".")[2]

    @override
    def get_submodule_specifier(self, specifier: str, name: str) -> str | None:
        return specifier + name if specifier.endswith(".") else f"{specifier}.{name}"
