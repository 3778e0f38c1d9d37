"""How the interpreter evaluates Java and resolves its imports."""

from typing import override

from specproof.languages.jvm.lowering import LOWERING_RULES
from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.definitions import evaluate_field
from specproof.symbolic.interpreter.expressions import apply_operator, evaluate_operands
from specproof.symbolic.interpreter.functions import materialize_value, read_member
from specproof.symbolic.interpreter.handlers import CORE_HANDLERS
from specproof.symbolic.interpreter.state import EvaluationRules, Interpreter
from specproof.symbolic.interpreter.values import Environment, Function, get_decorators
from specproof.symbolic.ir import IRNode
from specproof.symbolic.matchers import normalize_comparison
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.source_files import SourceFiles
from specproof.symbolic.summary import Stub
from specproof.symbolic.terms import NULL, Term, make_term
from specproof.symbolic.traits import LanguageTraits
from specproof.text.paths import get_parent_directory

_MOCK_ANNOTATIONS = frozenset({"Mock", "MockBean", "MockitoBean", "InjectMock", "Mocked"})
_UNCHECKED_PREFIXES = ("Illegal", "NullPointer", "Unsupported", "NoSuchElement", "Arithmetic")
_EXCEPTION_BASES = frozendict(
    {"NumberFormatException": "IllegalArgumentException", "FileNotFoundException": "IOException"}
)


def _evaluate_operator(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    left, right = evaluate_operands(interpreter, node, environment)
    if node.text not in ("==", "!="):
        return apply_operator(interpreter, node.text, left, right)
    # `==` is identity for objects and equality for primitives, and the types are unknown.
    equality = normalize_comparison(
        predicates.make_equality(left, right, "either"), has_strict_booleans=True
    )
    return equality if node.text == "==" else predicates.negate_predicate(equality)


def _evaluate_field(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    if _MOCK_ANNOTATIONS.isdisjoint(get_decorators(node)):
        return evaluate_field(interpreter, node, environment)
    name, mocked_type = node.args[0].text, terms.make_name(node.text)
    environment.variables[name] = make_term(TermOp.MOCK, name, mocked_type)
    environment.module.stubs.append(Stub("type", mocked_type, (), node))
    return NULL


def _evaluate_method_reference(
    interpreter: Interpreter, node: IRNode, environment: Environment
) -> Term:
    owner = interpreter.evaluate_node(node.args[0], environment)
    return read_member(interpreter, owner, terms.make_string(f"{node.text}()"))


def _evaluate_anonymous_class(
    interpreter: Interpreter, node: IRNode, environment: Environment
) -> Term:
    """Evaluate the constructor call in `node`, and record each overridden method as a stub."""
    constructor_call, body = node.args
    instance = materialize_value(
        interpreter, interpreter.evaluate_node(constructor_call, environment)
    )
    for member in body.args:
        if member.op is NodeOp.FUNCTION:
            replacement = materialize_value(interpreter, Function(member, environment))
            method = terms.get_field(instance, member.text.removesuffix("()"))
            interpreter.stubs.append(Stub("store", method, (replacement,), interpreter.statement))
    return instance


def _is_builtin_subtype(name: str, base_name: str) -> bool:
    is_unchecked = base_name == "RuntimeException" and name.startswith(_UNCHECKED_PREFIXES)
    return is_unchecked or _EXCEPTION_BASES.get(name) == base_name


def _get_package_path(path: str) -> str:
    return get_parent_directory(path).rpartition("/java/")[2]


class JavaEvaluation(EvaluationRules):
    name = "java"
    traits = LanguageTraits(
        has_implicit_receiver=True,
        has_package_scope=True,
        has_overloads=True,
        has_strict_booleans=True,
        passes_array_as_varargs=True,
        exception_includes_assertions=False,
        is_builtin_subtype=_is_builtin_subtype,
    )
    lowering_rules = LOWERING_RULES
    handlers = CORE_HANDLERS | {
        NodeOp.OP: _evaluate_operator,
        NodeOp.FIELD: _evaluate_field,
        NodeOp.REFERENCE: _evaluate_method_reference,
        NodeOp.SUBCLASS: _evaluate_anonymous_class,
    }

    @override
    def resolve_import(self, files: SourceFiles, importer_path: str, specifier: str) -> list[str]:
        suffix = f"/{specifier.replace('.', '/')}.java"
        paths = files.module_resolver.find_class_files(importer_path, specifier.rpartition(".")[2])
        return [path for path in paths if f"/{path}".endswith(suffix)]

    @override
    def find_package_files(self, files: SourceFiles, path: str, name: str) -> list[str]:
        class_paths = (
            files.module_resolver.find_class_files(path, name) if name[:1].isupper() else []
        )
        return [
            class_path
            for class_path in class_paths
            if _get_package_path(class_path) == _get_package_path(path)
        ]

    @override
    def get_wildcard_specifier(self, specifier: str, name: str) -> str | None:
        return f"{specifier}.{name}" if name[:1].isupper() else None
