"""Lists the mutants of one module, each with the condition under which a test executes it."""

import ast
import re
from typing import NamedTuple

from specproof.languages.python.mutation.constants import (
    ConstantIndex,
    get_assignment,
    get_last_name,
)
from specproof.languages.python.mutation.operators import (
    Replacement,
    is_logging,
    iter_operator_replacements,
    iter_statement_replacements,
    iter_value_replacements,
)
from specproof.mutation.report import BRANCH_REMOVAL, NEXT_NUMBER

type Branch = tuple[int, int, bool]
"""The line and column of a condition, and its value."""
type Function = ast.FunctionDef | ast.AsyncFunctionDef

_ENVIRONMENT_CONDITION = re.compile(
    r"TYPE_CHECKING|__name__|isEnabledFor|version_info|sys\.platform"
)
_UNIT_FACTORS = (24, 60, 100, 1000, 1024, 3600)


class Reach(NamedTuple):
    """A test executes a mutant if it executes one of `lines` and takes all of `branches`."""

    lines: range
    branches: tuple[Branch, ...] = ()
    is_import_time: bool = False
    name: str = ""
    """For a module or class attribute, the name that a test must use instead of `lines`."""

    def add_branch(self, condition: ast.expr, value: bool) -> Reach:
        branch = (condition.lineno, condition.col_offset, value)
        return self._replace(branches=(*self.branches, branch))


class Candidate(NamedTuple):
    node: ast.expr | ast.stmt
    replacement: Replacement
    reach: Reach


def get_lines(node: ast.expr | ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def get_header_lines(node: ast.stmt) -> range:
    """Return the lines of `node` that precede its first nested statement."""
    children = getattr(node, "body", None) or [case.pattern for case in getattr(node, "cases", ())]
    if not children:
        return get_lines(node)
    return range(node.lineno, max(children[0].lineno, node.lineno + 1))


class MutantGenerator:
    def __init__(self, module: ast.Module, constants: ConstantIndex) -> None:
        self.candidates: list[Candidate] = []
        self._constants = constants
        self._local_names: set[str] = set()
        self._function_end_line = 0
        self._visit_definitions(module.body)

    def _visit_definitions(self, statements: list[ast.stmt]) -> None:
        """Visit statements that run on import."""
        for statement in statements:
            if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
                self._visit_defaults(statement)
                self._visit_function(statement)
            elif isinstance(statement, ast.ClassDef) and statement.name in self._constants.enums:
                self._visit_definitions(
                    [node for node in statement.body if not get_assignment(node)]
                )
            elif assignment := get_assignment(statement):
                self._visit_constant(*assignment)
            else:
                for field in ("body", "orelse"):
                    self._visit_definitions(getattr(statement, field, []))

    def _visit_constant(self, name: str, value: ast.expr) -> None:
        is_mutated_where_used = self._constants.get_value(ast.Name(name)) is not None
        if not name.startswith("__") and not is_mutated_where_used:
            self._visit_expression(value, Reach(range(0), is_import_time=True, name=name))

    def _visit_defaults(self, function: Function) -> None:
        body_lines = range(function.body[0].lineno, get_lines(function).stop)
        for default in filter(None, (*function.args.defaults, *function.args.kw_defaults)):
            self._visit_expression(default, Reach(body_lines, is_import_time=True))

    def _visit_function(self, function: Function) -> None:
        outer_state = self._local_names, self._function_end_line
        self._function_end_line = get_lines(function)[-1]
        self._local_names = {
            node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)
        }
        self._visit_block(function.body, Reach(range(0)))
        self._local_names, self._function_end_line = outer_state

    def _visit_block(self, statements: list[ast.stmt], outer_reach: Reach) -> None:
        for statement in statements:
            if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
                self._visit_function(statement)
            else:
                self._visit_statement(
                    statement, outer_reach._replace(lines=get_header_lines(statement))
                )

    def _visit_statement(self, node: ast.stmt, reach: Reach) -> None:
        match node:
            case ast.If(condition, body, orelse) | ast.While(condition, body, orelse):
                has_effect = bool(orelse) or not all(map(is_logging, body))
                if has_effect and not _ENVIRONMENT_CONDITION.search(ast.unparse(condition)):
                    self._visit_condition(condition, reach, self._get_branch_ends(node))
                # Lines do not show whether a body on the condition's own line was executed.
                is_inline = body[0].lineno in get_lines(condition)
                self._visit_block(body, reach.add_branch(condition, True) if is_inline else reach)
                self._visit_block(orelse, reach)
            case ast.For(_, iterable, body) if not all(map(is_logging, body)):
                body_reach = reach._replace(lines=get_lines(body[0]))
                removal = Replacement(BRANCH_REMOVAL, "()", branch_end_line=get_lines(node)[-1])
                self._add_candidate(iterable, removal, body_reach)
                self._visit_children(node, reach)
            case ast.Assert() | ast.Expr(ast.Constant()):
                pass
            case _:
                for replacement in iter_statement_replacements(node, self._local_names):
                    self._add_candidate(node, replacement, reach)
                if not is_logging(node):
                    self._visit_children(node, reach)
                if assignment := get_assignment(node):
                    self._local_names.add(assignment[0])

    def _visit_children(self, node: ast.AST, reach: Reach) -> None:
        for field, value in ast.iter_fields(node):
            if field in ("annotation", "pattern", "format_spec", "decorator_list", "type_params"):
                continue
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.stmt):
                    self._visit_block([child], reach)
                elif field == "ifs" and not reach.is_import_time:
                    self._visit_condition(child, reach, [child.end_lineno] * 2)
                elif isinstance(child, ast.expr):
                    self._visit_expression(child, reach, is_called=field == "func")
                elif isinstance(child, ast.AST):
                    self._visit_children(child, reach)

    def _get_branch_ends(self, node: ast.If | ast.While) -> list[int]:
        """Return the last line of the true branch and, except for a loop, of the false one."""
        true_end = get_lines(node.body[-1])[-1]
        if isinstance(node, ast.While):
            return [true_end]
        return [true_end, get_lines(node)[-1] if node.orelse else self._function_end_line]

    def _visit_condition(self, node: ast.expr, reach: Reach, branch_ends: list[int]) -> None:
        if isinstance(node, ast.Constant):
            return
        binds_name = any(isinstance(child, ast.NamedExpr) for child in ast.walk(node))
        for value, end_line in zip((True, False), branch_ends, strict=False):
            text = str(not value)
            if binds_name:
                operand = ast.unparse(node)
                operand = operand if isinstance(node, ast.NamedExpr) else f"({operand})"
                text = f"{operand} {'and' if value else 'or'} {text}"
            removal = Replacement(BRANCH_REMOVAL, text, branch_end_line=end_line)
            self._add_candidate(node, removal, reach.add_branch(node, value))
        self._visit_expression(node, reach)

    def _visit_expression(self, node: ast.expr, reach: Reach, *, is_called: bool = False) -> None:
        if isinstance(node, ast.Lambda):
            self._visit_expression(node.body, Reach(get_lines(node.body)))
            return
        if isinstance(node, ast.IfExp) and not reach.is_import_time:
            self._visit_condition(node.test, reach, [get_lines(node)[-1]] * 2)
            self._visit_expression(node.body, reach.add_branch(node.test, True))
            self._visit_expression(node.orelse, reach.add_branch(node.test, False))
            return
        replacements: list[Replacement] = []
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            replacements += iter_value_replacements(node, self._constants)
        if not reach.is_import_time and (is_called or not get_last_name(node)):
            replacements += iter_operator_replacements(node)
        for replacement in replacements:
            self._add_candidate(node, replacement, reach)
        if isinstance(node, ast.BinOp):
            for operand in (node.left, node.right):
                self._visit_operand(operand, reach)
        elif not isinstance(node, ast.JoinedStr | ast.TemplateStr):
            self._visit_children(node, reach)

    def _visit_operand(self, node: ast.expr, reach: Reach) -> None:
        if isinstance(node, ast.Constant) and node.value in _UNIT_FACTORS:
            # It has no `values`, because a criterion that names this number means another one.
            self._add_candidate(node, Replacement(NEXT_NUMBER, f"({node.value!r} + 1)"), reach)
        else:
            self._visit_expression(node, reach)

    def _add_candidate(
        self, node: ast.expr | ast.stmt, replacement: Replacement, reach: Reach
    ) -> None:
        if reach.name:
            replacement = replacement._replace(symbol=reach.name)
        self.candidates.append(Candidate(node, replacement, reach))
