"""How the interpreter evaluates Go and resolves its imports."""

from typing import override

from specproof.languages.go.lowering import LOWERING_RULES, get_struct_variable_name
from specproof.symbolic import terms
from specproof.symbolic.interpreter.assignments import complete_assignment, evaluate_assignment
from specproof.symbolic.interpreter.expressions import evaluate_dict
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.handlers import CORE_HANDLERS
from specproof.symbolic.interpreter.state import ConditionalResult, EvaluationRules, Interpreter
from specproof.symbolic.interpreter.values import Environment
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.source_files import SourceFiles
from specproof.symbolic.summary import make_flag_condition
from specproof.symbolic.terms import NULL, Term, make_term
from specproof.symbolic.traits import LanguageTraits


def _evaluate_composite_literal(
    interpreter: Interpreter, node: IRNode, environment: Environment
) -> Term:
    """Evaluate `node`. A struct of the package gets all its fields, by name."""
    literal = evaluate_dict(interpreter, node, environment)
    entries = terms.get_entries(literal)
    struct = environment.find_variable(get_struct_variable_name(node.text)) if entries else None
    if struct is None:
        return literal
    zero_values = terms.get_entries(make_term(TermOp.DICT, "", *struct.args))
    names_by_index = {terms.make_string(str(index)): name for index, name in enumerate(zero_values)}
    values = {names_by_index.get(key, key): value for key, value in entries.items()}
    return terms.make_dict(zero_values | values, node.text)


def _evaluate_assignment(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    target, expression = node.args
    if target.op is not NodeOp.LIST or expression is EMPTY_NODE:
        return evaluate_assignment(interpreter, node, environment)
    value = interpreter.evaluate_node(expression, environment)
    if value.op is TermOp.CALL:
        # The error is identified by name, so that adding a result before it changes no term.
        extra_results = (
            make_term(
                TermOp.RESULT, "error" if "err" in variable.text.lower() else str(index), value
            )
            for index, variable in enumerate(target.args[1:], start=1)
        )
        value = terms.make_list(value, *extra_results)
    return complete_assignment(interpreter, node, value, environment)


def _evaluate_address(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    """Evaluate `&operand`. A variable becomes unknown, since the pointer can modify it."""
    operand = node.args[0]
    value = materialize_value(interpreter, interpreter.evaluate_node(operand, environment))
    variables = environment.find_defining_scope(operand.text) if operand.op is NodeOp.NAME else None
    if variables is not None and (value.op in terms.SCALAR_OPS or value.op in terms.CONTAINER_OPS):
        value = make_term(TermOp.LOCAL, operand.text, value)
        interpreter.set_variable(variables, operand.text, value)
    return make_term(TermOp.NEW, value.text, value) if value.op is TermOp.DICT else value


def _evaluate_defer(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    start_index, statement = len(interpreter.assertions), interpreter.statement

    def run_deferred_call() -> None:
        end_index, last_call = len(interpreter.assertions), interpreter.last_call
        interpreter.statement, interpreter.has_recovered = statement, False
        interpreter.evaluate_node(node.args[0], environment)
        has_assertions = any(
            not assertion.is_implicit for assertion in interpreter.assertions[end_index:]
        )
        if interpreter.has_recovered and not has_assertions:
            # An unchecked `recover` turns a panic into a pass.
            for assertion in interpreter.assertions[start_index:end_index]:
                assertion.path_conditions += (make_flag_condition("swallowed", node),)
        interpreter.last_call = last_call

    interpreter.frames[-1].deferred.append(run_deferred_call)
    return NULL


def _evaluate_goroutine(interpreter: Interpreter, node: IRNode, environment: Environment) -> Term:
    branch = interpreter.evaluate_branch(
        make_flag_condition("callback", node),
        lambda: interpreter.evaluate_node(node.args[0], environment),
    )
    interpreter.merge_branches(branch.discard_exits())
    return NULL


class GoEvaluation(EvaluationRules):
    name = "go"
    traits = LanguageTraits(
        has_explicit_receiver=True,
        has_package_scope=True,
        has_strict_booleans=True,
        constant_names=frozendict(null="nil"),
        has_nil_collections=True,
        has_error_results=True,
        has_capitalized_functions=True,
        test_context_type_pattern=r"testing\.(T|TB|B|F)|\w+\.(TestingT|CollectT)|(gomega\.)?Gomega",
    )
    lowering_rules = LOWERING_RULES
    handlers = CORE_HANDLERS | {
        NodeOp.DICT: _evaluate_composite_literal,
        NodeOp.ASSIGN: _evaluate_assignment,
        NodeOp.ADDRESS: _evaluate_address,
        NodeOp.DEFER: _evaluate_defer,
        NodeOp.BACKGROUND: _evaluate_goroutine,
    }

    @override
    def merge_results(self, results: list[ConditionalResult]) -> Term:
        """Merge multiple results by position, ignoring the values that accompany an error."""
        merge_column = super().merge_results
        counts = {len(value.args) if value.op is TermOp.LIST else 0 for _, value in results}
        successes = [result for result in results if result[1].args[-1:] == (NULL,)]
        if len(counts) != 1 or counts == {0} or not successes:
            return merge_column(results)
        columns = [
            [(condition, value.args[index]) for condition, value in successes]
            for index in range(counts.pop() - 1)
        ]
        errors = [(condition, value.args[-1]) for condition, value in results]
        return terms.make_list(*map(merge_column, [*columns, errors]))

    @override
    def resolve_import(self, files: SourceFiles, importer_path: str, specifier: str) -> list[str]:
        return files.module_resolver.resolve_import(importer_path, specifier)

    @override
    def find_package_files(self, files: SourceFiles, path: str, name: str) -> list[str]:
        identifier = name.rpartition(".")[2].encode()
        return [
            sibling_path
            for sibling_path in files.list_sibling_files(path)
            if sibling_path.endswith(".go") and identifier in files.read_bytes(sibling_path)
        ]
