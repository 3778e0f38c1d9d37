"""The effects of a test's decorators and markers: skips, parameter sets, patches and Hypothesis."""

from collections.abc import Iterator
from typing import NamedTuple

from specproof.languages.python import conventions
from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.calls import materialize_values
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import (
    Class,
    Environment,
    Function,
    Module,
    force_value,
    get_decorator_name,
)
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import PathCondition
from specproof.symbolic.symbolic_test import discard_assertions, run_step
from specproof.symbolic.terms import NULL, TRUE, Term, make_term

_DEFAULT_MAX_EXAMPLES = 100
_UNMODELED_DECORATORS = ("skip", conventions.XFAIL_MARKER, *conventions.PARAMETER_SET_DECORATORS)
"""No call model may see these: as a statement, `skip("reason")` would skip the test at once."""


class ParameterTable(NamedTuple):
    names: list[str]
    rows: Term
    node: IRNode


def list_required_parameters(function: Function) -> list[str]:
    """Return the parameters of `function` that have no default, except `self` and `cls`."""
    names = [
        parameter.args[0].text
        for parameter in function.parameters
        if parameter.args[0].op is NodeOp.NAME and parameter.args[1] is EMPTY_NODE
    ]
    return names[1:] if names[:1] in (["self"], ["cls"]) else names


class MarkerEvaluator:
    def __init__(self, interpreter: Interpreter, test: Function) -> None:
        self._interpreter, self._test = interpreter, test
        self.decorated_test = test
        """The function that the runner calls, after the decorators of the test code wrap it."""
        self.used_fixture_names: list[str] = []
        self.injected_mocks: list[Term] = []
        """The mocks that `patch` decorators pass as the first arguments."""

    def apply_markers(self, classes: list[Class], module: Module) -> list[ParameterTable]:
        """Apply the markers of the test, `classes` and `module`, and return their tables."""
        tables = (
            self._apply_marker(marker, node) for marker, node in self._iter_markers(classes, module)
        )
        return [table for table in tables if table]

    def bind_row(self, table: ParameterTable, row: Term) -> dict[str, Term]:
        """Return the parameter values in `row` of `table`, and apply the markers of a `param`."""
        column_count = len(table.names)
        cells: tuple[Term, ...] = ()
        if terms.get_callee_name(row) == "param":
            cells = terms.get_positional_args(row.args[1:])
            for marker in terms.get_items(terms.get_keyword_args(row.args).get("marks", NULL)):
                self._apply_marker(marker, table.node)
        elif column_count > 1 and row.op is TermOp.LIST:
            cells = row.args
        elif column_count > 1 or (
            row.op is TermOp.LIST and "expand" in table.node.source_text[:30]
        ):
            cells = tuple(
                terms.get_member(row, terms.make_number(index)) for index in range(column_count)
            )
        return dict(zip(table.names, cells or (row,), strict=False))

    def _iter_markers(self, classes: list[Class], module: Module) -> Iterator[tuple[Term, IRNode]]:
        """Yield each marker with its decorator node, which is empty for one in `pytestmark`."""
        definitions: list[Class | Function] = [self._test, *classes]
        for definition in definitions:
            for node in reversed(definition.node.args[2:]):
                self._interpreter.statement = node
                with discard_assertions(self._interpreter):
                    marker = self._evaluate_decorator(node, definition.environment)
                yield marker, node
        for variables in (*(test_class.variables for test_class in classes), module.variables):
            if "pytestmark" in variables:
                yield from (
                    (marker, EMPTY_NODE)
                    for marker in terms.get_items(force_value(variables["pytestmark"]))
                )

    def _evaluate_decorator(self, node: IRNode, environment: Environment) -> Term:
        if node.op is NodeOp.CALL and get_decorator_name(node) in _UNMODELED_DECORATORS:
            args = (self._interpreter.evaluate_node(arg, environment) for arg in node.args[1:])
            return make_term(TermOp.CALL, "", terms.make_name(get_decorator_name(node)), *args)
        return self._interpreter.evaluate_node(node, environment)

    def _apply_marker(self, marker: Term, node: IRNode) -> ParameterTable | None:
        name = terms.get_callee_name(marker) or marker.text
        args = marker.args[1:] if marker.op is TermOp.CALL else ()
        positional_args = terms.get_positional_args(args)
        if isinstance(marker, Function):
            self._apply_decorator(marker, node)
        elif marker.op is TermOp.MOCK:
            # A patch passes its mock to the test unless it has a replacement argument.
            target_arg_count = 2 if get_decorator_name(node) == "object" else 1
            if sum(arg.op is not NodeOp.KW for arg in node.args[1:]) <= target_arg_count:
                self.injected_mocks.append(marker)
        elif name == "usefixtures":
            self.used_fixture_names += [arg.text for arg in positional_args]
        elif name in conventions.PARAMETER_SET_DECORATORS:
            return self._parse_table(name, args, node)
        elif (
            name == "filterwarnings"
            and positional_args
            and positional_args[0].text.startswith("error")
        ):
            self._interpreter.record_assertion(
                make_term(TermOp.IS, "warnings", terms.make_name("warnings"), positional_args[0])
            )
        elif name in ("example", "given", "settings"):
            _apply_hypothesis_decorator(self._interpreter, name, args)
        else:
            _apply_skip_marker(self._interpreter, name, args, node)
        return None

    def _parse_table(
        self, marker_name: str, args: tuple[Term, ...], node: IRNode
    ) -> ParameterTable:
        positional_args, options = terms.get_positional_args(args), terms.get_keyword_args(args)
        has_positional_names = marker_name == "parametrize" and positional_args
        argnames = positional_args[0] if has_positional_names else options.get("argnames", NULL)
        rows = options.get("argvalues") or (positional_args[-1] if positional_args else NULL)
        if argnames is NULL:
            return ParameterTable(list_required_parameters(self._test), rows, node)
        names = [
            name.strip() for item in terms.get_items(argnames) for name in item.text.split(",")
        ]
        return ParameterTable([name for name in names if name], rows, node)

    def _apply_decorator(self, decorator: Function, node: IRNode) -> None:
        """Apply a `decorator` of the test code, which either wraps the test or marks it."""
        with discard_assertions(self._interpreter):
            result = run_step(self._interpreter, decorator, (self.decorated_test,))
        self._interpreter.materialized_values.clear()
        if isinstance(result, Function):
            self.decorated_test = result
        elif result.op is TermOp.CALL:
            self._apply_marker(result.args[0], node)


def _apply_skip_marker(
    interpreter: Interpreter, name: str, args: tuple[Term, ...], node: IRNode
) -> None:
    """Add the path condition of the marker `name`, if it skips the test or expects it to fail."""
    condition = materialize_value(
        interpreter,
        terms.get_keyword_args(args).get("condition")
        or (*terms.get_positional_args(args), TRUE)[0],
    )
    source_node = node if node is not EMPTY_NODE else IRNode(NodeOp.NAME, "pytestmark")
    is_xfail = name == conventions.XFAIL_MARKER
    if name in conventions.UNCONDITIONAL_MARKERS or (is_xfail and condition.op is TermOp.STR):
        interpreter.record_skip(TRUE, source_node)
    elif is_xfail or conventions.CONDITIONAL_SKIP_MARKERS.get(name):
        # pytest evaluates a string condition as an expression.
        interpreter.record_skip(
            terms.make_name(condition.text) if condition.op is TermOp.STR else condition,
            source_node,
        )
    elif name in conventions.CONDITIONAL_SKIP_MARKERS:
        interpreter.record_skip(predicates.negate_predicate(condition), source_node)


def _apply_hypothesis_decorator(
    interpreter: Interpreter, name: str, args: tuple[Term, ...]
) -> None:
    """Apply `example`, `given` or `settings`. Strategies and `max_examples` are loop bounds."""
    if name == "example":
        interpreter.reads_variable = True
        interpreter.record_assertion(
            make_term(TermOp.IS, "example", NULL, *materialize_values(interpreter, args))
        )
    elif name == "given":
        for arg in args:
            strategy = materialize_value(interpreter, arg.args[0] if arg.op is TermOp.KW else arg)
            interpreter.path_conditions.append(
                PathCondition(
                    "loop", make_term(TermOp.IS, "drawn", NULL, strategy), interpreter.statement
                )
            )
        if not any(map(_is_range_loop, interpreter.path_conditions)):
            _set_max_examples(interpreter, terms.make_number(_DEFAULT_MAX_EXAMPLES))
    elif max_examples := terms.get_keyword_args(args).get("max_examples"):
        _set_max_examples(interpreter, max_examples)


def _is_range_loop(path_condition: PathCondition) -> bool:
    return path_condition.kind == "loop" and path_condition.condition.args[0].op is TermOp.RANGE


def _set_max_examples(interpreter: Interpreter, max_examples: Term) -> None:
    loop_condition = make_term(
        TermOp.TRUTHY, "", make_term(TermOp.RANGE, "", predicates.ZERO, max_examples)
    )
    interpreter.path_conditions[:] = [
        condition for condition in interpreter.path_conditions if not _is_range_loop(condition)
    ]
    interpreter.path_conditions.append(PathCondition("loop", loop_condition, interpreter.statement))
