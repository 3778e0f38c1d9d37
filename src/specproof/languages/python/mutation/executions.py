"""Interprets the lines that the plugin recorded for a test."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from specproof.languages.python.mutation.constants import get_last_name
from specproof.languages.python.mutation.generator import get_header_lines, get_lines
from specproof.languages.python.mutation.plugin.protocol import TestRecord
from specproof.mutation.named_values import format_number
from specproof.mutation.report import TestExecution

_ASSERTION_NAME = re.compile(r"_?(?i:assert|check|verify|expect|fail|should)|(?:raises|warns)$")
_ENVIRONMENT_CONDITION = re.compile(r"\b(?:sys|os|platform)\.|version|[A-Z]{3}")


class ParsedModule:
    def __init__(self, path: str, source: str, tree: ast.Module) -> None:
        self.path, self.source, self.tree = path, source, tree

    @cached_property
    def _statements(self) -> list[ast.stmt]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.stmt)]

    @cached_property
    def first_lines(self) -> dict[int, int]:
        """The first line of the innermost statement on each line."""
        return {line: node.lineno for node in self._statements for line in get_header_lines(node)}

    @cached_property
    def terms(self) -> dict[int, set[str]]:
        """The case-folded identifiers and literals of each statement, by its first line."""
        terms: dict[int, set[str]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.expr) and (term := _get_term(node)):
                line = self.first_lines.get(node.lineno, node.lineno)
                terms.setdefault(line, set()).add(term.casefold())
        return terms

    @cached_property
    def class_terms(self) -> set[str]:
        return {node.name.casefold() for node in self._statements if isinstance(node, ast.ClassDef)}

    @cached_property
    def assertion_lines(self) -> set[int]:
        """The first lines of the statements that can fail a test, or that guard one that does."""
        lines: set[int] = set()
        for node in ast.walk(self.tree):
            if _is_assertion(node) or (
                isinstance(node, ast.If | ast.Try) and any(map(_is_failure, ast.walk(node)))
            ):
                line = getattr(node, "lineno", 0)
                lines.add(self.first_lines.get(line, line))
        return lines

    @cached_property
    def conditional_assertions(self) -> dict[int, int]:
        """For each assertion directly in a loop or an `if` with no `else`, the header's line."""
        return {
            child.lineno: node.lineno
            for node in self._statements
            if isinstance(node, ast.For)
            or (
                isinstance(node, ast.If)
                and not node.orelse
                and not _ENVIRONMENT_CONDITION.search(ast.unparse(node.test))
            )
            for child in node.body
            if _is_assertion(child.value if isinstance(child, ast.Expr) else child)
            and not any(map(_is_failure, ast.walk(child)))
        }

    def list_statement_lines(self) -> list[int]:
        """Return the first line of each statement in a function that produces a line event."""
        functions = (node for node in self._statements if _is_function(node))
        return sorted({
            node.lineno
            for function in functions
            for node in ast.walk(function)
            if isinstance(node, ast.stmt) and _is_executable(node)
        })  # fmt: skip

    def get_executed_statements(self, lines: list[int]) -> set[int]:
        return {self.first_lines.get(line, line) for line in lines}

    def find_test_lines(self, name: str, executed_lines: set[int]) -> range:
        """Return the lines of the function called `name` that contains one of `executed_lines`."""
        spans = (get_lines(node) for node in self._functions_by_name.get(name, ()))
        return next((span for span in spans if not executed_lines.isdisjoint(span)), range(0))

    @cached_property
    def _functions_by_name(self) -> dict[str, list[ast.stmt]]:
        functions: dict[str, list[ast.stmt]] = {}
        for node in filter(_is_function, self._statements):
            functions.setdefault(getattr(node, "name", ""), []).append(node)
        return functions


def describe_execution(
    record: TestRecord, production: dict[str, ParsedModule], modules: dict[str, ParsedModule]
) -> TestExecution:
    """Return what `record` shows. Those of `modules` that are not in `production` are test code."""
    execution = TestExecution(record["outcome"], {}, has_assertion=False)
    terms: set[str] = set()
    for path, lines in record["lines"].items():
        if module := production.get(path):
            execution.lines[path] = sorted({*lines, *module.get_executed_statements(lines)})
        elif module := modules.get(path):
            statements = module.get_executed_statements(lines)
            terms.update(*(module.terms.get(line, ()) for line in statements))
            execution.has_assertion |= not statements.isdisjoint(module.assertion_lines)
            execution.skipped_assertions += _iter_skipped_assertions(record, module, statements)
    execution.terms = sorted(terms)
    if calls := record["external_calls"]:
        execution.has_untraced_code = "python" in calls
        action = "opens a socket" if calls == ["socket"] else "starts a subprocess"
        execution.limitation = f"{action}, and code in another process is not mutated"
    return execution


def _iter_skipped_assertions(
    record: TestRecord, module: ParsedModule, statements: set[int]
) -> Iterator[str]:
    name = record["nodeid"].partition("[")[0].rpartition("::")[2]
    for line in module.find_test_lines(name, statements):
        if module.conditional_assertions.get(line) in statements and line not in statements:
            yield f"{module.path}:{line}"


def _get_term(node: ast.expr) -> str:
    match node:
        case ast.Constant(str() as text):
            return text if len(text) < 80 else ""
        case ast.Constant(int() | float() as number):
            return format_number(number) if abs(number) < 1e18 else ""
    return get_last_name(node)


def _is_function(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)


def _is_executable(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return False
    return not (_is_function(node) or isinstance(node, ast.Global | ast.Nonlocal | ast.Pass))


def _is_assertion(node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Call) and _ASSERTION_NAME.match(get_last_name(node.func))
    return isinstance(node, ast.Assert) or bool(is_call)


def _is_failure(node: ast.AST) -> bool:
    """Return whether `node` fails a test whenever it is executed."""
    match node:
        case ast.Raise() | ast.Assert(ast.Constant(False | 0)):
            return True
    return isinstance(node, ast.Call) and get_last_name(node.func) == "fail"
