"""How the interpreter evaluates JavaScript and TypeScript and resolves their imports."""

import posixpath
import re
from typing import override

from specproof.languages.javascript.lowering import LOWERING_RULES
from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.expressions import apply_operator, evaluate_operands
from specproof.symbolic.interpreter.handlers import CORE_HANDLERS
from specproof.symbolic.interpreter.state import EvaluationRules, Interpreter
from specproof.symbolic.interpreter.values import Class, Environment, Function, Namespace
from specproof.symbolic.ir import IRNode
from specproof.symbolic.operations import NodeOp
from specproof.symbolic.source_files import SourceFiles
from specproof.symbolic.summary import PathCondition
from specproof.symbolic.terms import NULL, Term
from specproof.symbolic.traits import LanguageTraits
from specproof.text.paths import get_file_name, get_parent_directory


def _evaluate_operator(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    if node.text in ("&&", "||"):
        return _evaluate_short_circuit(interpreter, node, environment)
    left, right = evaluate_operands(interpreter, node, environment)
    if node.text in ("==", "!=") and NULL not in (left, right):
        equality = predicates.make_equality(left, right, "loose")
        return equality if node.text == "==" else predicates.negate_predicate(equality)
    return apply_operator(interpreter, node.text, left, right)


def _evaluate_short_circuit(
    interpreter: Interpreter, node: IRNode, environment: Environment
) -> Term:
    """Evaluate `&&` or `||`. In `ok && expect(...)`, `ok` is a path condition."""
    left = interpreter.evaluate_node(node.args[0], environment)
    condition = (
        predicates.make_truthy(left) if node.text == "&&" else predicates.negate_predicate(left)
    )
    evaluates_right = predicates.decide_predicate(condition)
    if evaluates_right is False:
        return left
    start_index = len(interpreter.assertions)
    right = interpreter.evaluate_node(node.args[1], environment)
    if evaluates_right is None:
        interpreter.add_condition_since(start_index, PathCondition("if", condition, node.args[0]))
    return predicates.apply_binary_operator(node.text, left, right)


def _evaluate_require(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    importer, specifier = environment.module, node.text
    importer.imports.add(specifier)
    if module := importer.load_import(importer, specifier):
        exported = module.variables.get("default")
        return exported if isinstance(exported, Function | Class) else Namespace(module, specifier)
    module_path = specifier.removeprefix("node:").removesuffix("/strict")
    external_name = get_file_name(module_path).strip(".") or "index"
    importer.specifiers_by_name[external_name] = specifier
    return terms.make_name(external_name)


class JavaScriptEvaluation(EvaluationRules):
    name = "javascript"
    traits = LanguageTraits(
        has_positional_fields=False, has_undefined_members=True, has_assertion_count=True
    )
    lowering_rules = LOWERING_RULES
    handlers = CORE_HANDLERS | {NodeOp.OP: _evaluate_operator, NodeOp.REQUIRE: _evaluate_require}

    @override
    def model_store(
        self,
        interpreter: Interpreter,
        owner: Term,
        key: Term,
        value: Term,
        environment: Environment,
    ) -> bool:
        """Evaluate an assignment to CommonJS exports."""
        owner_name, exports = terms.get_dotted_name(owner), environment.module.variables
        if owner_name in ("exports", "module.exports"):
            exports[key.text] = value
        elif owner_name == "module" and key.text == "exports":
            exports.update({name.text: member for name, member in terms.get_entries(value).items()})
            exports["default"] = value
        else:
            return False
        return True

    @override
    def resolve_import(self, files: SourceFiles, importer_path: str, specifier: str) -> list[str]:
        if specifier.startswith("."):
            path = posixpath.normpath(
                posixpath.join(get_parent_directory(importer_path), specifier)
            )
            specifier = "./" + re.sub(r"\.(?:[cm]?[jt]s|[jt]sx)$", "", path)
        paths = files.module_resolver.resolve_import(importer_path, specifier)
        return [path for path in paths if "__mocks__/" not in path]

    @override
    def get_external_name(self, specifier: str, local_name: str) -> str:
        return "assert" if specifier.removeprefix("node:").startswith("assert") else local_name
