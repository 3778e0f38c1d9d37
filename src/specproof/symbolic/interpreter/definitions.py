"""Evaluates the statements that define functions, classes, constants and imports."""

from specproof.symbolic import terms
from specproof.symbolic.interpreter.functions import bind_target
from specproof.symbolic.interpreter.state import EvaluationRules, Handler, Interpreter
from specproof.symbolic.interpreter.values import (
    Class,
    Environment,
    Function,
    LazyValue,
    Module,
    Namespace,
)
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.library_terms import normalize_library_name
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.terms import NULL, Term, make_term


def create_function(interpreter: Interpreter, node: IRNode, environment: Environment) -> Function:
    """Return the closure that `node` defines, without binding its name."""
    function = Function(node, environment)
    function.path_conditions = tuple(interpreter.path_conditions)
    previous = environment.variables.get(node.text)
    if interpreter.traits.has_overloads and isinstance(previous, Function):
        function.overloads = (*previous.overloads, previous)
    return function


def _evaluate_function(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    function = create_function(interpreter, node, environment)
    if node.text:
        interpreter.set_variable(environment.variables, node.text, function)
    return function


def _evaluate_class(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    class_value = Class(node, environment)
    interpreter.set_variable(environment.variables, node.text, class_value)
    journal_length = len(interpreter.journal)
    class_environment = Environment(
        environment.module, environment, class_value.variables, class_value
    )
    interpreter.evaluate_node(node.args[1], class_environment)
    # The members belong to the class, so the end of a branch must not revert them.
    del interpreter.journal[journal_length:]
    return class_value


def evaluate_field(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    target, initializer = node.args[:2]
    name = target.text
    if initializer is EMPTY_NODE:
        environment.variables[name] = make_term(TermOp.LOCAL, name, terms.make_name(node.text))
    elif target.op is NodeOp.NAME and name != "_":
        environment.variables[name] = LazyValue(
            name, lambda: interpreter.evaluate_isolated(initializer, environment)
        )
    else:
        bind_target(
            interpreter, target, interpreter.evaluate_node(initializer, environment), environment
        )
    return NULL


def _evaluate_import(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    semantics, module, specifier = interpreter.semantics, environment.module, node.text
    local_name, imported_name = (arg.text for arg in node.args)
    module.imports.add(specifier)
    if local_name == "*":
        module.wildcard_imports.append(specifier)
        module.fallback_resolvers.append(
            lambda name: _resolve_wildcard_name(semantics, module, specifier, name)
        )
        return NULL
    # Code that is not evaluated has the same name under any alias.
    if imported_name in ("", "default"):
        external_name = semantics.get_external_name(specifier, local_name)
    else:
        external_name = imported_name.removesuffix("()")
    module.specifiers_by_name[external_name] = specifier

    def resolve_value() -> Term:
        value = _resolve_imported_name(semantics, module, specifier, imported_name)
        return value or normalize_library_name(terms.make_name(external_name))

    environment.variables[local_name] = LazyValue(external_name, resolve_value)
    return NULL


def _resolve_imported_name(
    semantics: EvaluationRules, importer: Module, specifier: str, name: str
) -> Term | None:
    """Return `name` from the test code at `specifier`, or the module itself if `name` is empty."""
    module = importer.load_import(importer, specifier)
    if not name:
        return Namespace(module, specifier) if module else None
    if not (module and name in module.variables):
        submodule_specifier = semantics.get_submodule_specifier(specifier, name)
        if submodule_specifier and (
            submodule := importer.load_import(importer, submodule_specifier)
        ):
            return Namespace(submodule, name)
    if module is None:
        return None
    value = _find_export(module, specifier, name)
    return value or (Namespace(module, specifier) if name == "default" else None)


def _find_export(module: Module, specifier: str, name: str) -> Term | None:
    """Find `name` in `module`, or among the static members of the class that `specifier` names."""
    if value := module.find_variable(name):
        return value
    owner = module.variables.get(specifier.rpartition(".")[2])
    return owner.find_member(name) if isinstance(owner, Class) else None


def _resolve_wildcard_name(
    semantics: EvaluationRules, importer: Module, specifier: str, name: str
) -> Term | None:
    if module := importer.load_import(importer, specifier):
        return _find_export(module, specifier, name)
    member_specifier = semantics.get_wildcard_specifier(specifier, name)
    if member_specifier and (module := importer.load_import(importer, member_specifier)):
        return module.find_variable(name)
    return None


DEFINITION_HANDLERS: frozendict[NodeOp, Handler] = frozendict(
    {
        NodeOp.FUNCTION: _evaluate_function,
        NodeOp.CLASS: _evaluate_class,
        NodeOp.FIELD: evaluate_field,
        NodeOp.IMPORT: _evaluate_import,
    }
)
