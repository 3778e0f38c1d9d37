"""The values of a project's constants and enum members, by name."""

import ast
import operator
import re
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Any

type Scalar = bool | int | float | str

_OPERATORS: frozendict[type, Callable[[Any, Any], Any]] = frozendict(
    {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
)


class ConstantIndex:
    """A constant is known if all modules that define its name agree on the value."""

    def __init__(self, modules: Iterable[ast.Module]) -> None:
        self._values: dict[str, Scalar | None] = {}
        self.enums: dict[str, dict[str, Scalar | None]] = {
            "HTTPStatus": {status.name: status.value for status in HTTPStatus}
        }
        for module in modules:
            self._add_block(module.body)

    def _add_block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if isinstance(statement, ast.ClassDef):
                self._add_class(statement)
            elif (assignment := get_assignment(statement)) and assignment[0].isupper():
                name, value = assignment[0], self.get_value(assignment[1])
                self._values[name] = value if self._values.get(name, value) == value else None

    def _add_class(self, node: ast.ClassDef) -> None:
        if not any(re.search("Enum|Flag|Choices", ast.unparse(base)) for base in node.bases):
            self._add_block(node.body)
            return
        assignments = filter(None, map(get_assignment, node.body))
        self.enums[node.name] = {
            name: self.get_value(value) for name, value in assignments if name[0] != "_"
        }

    def get_value(self, node: ast.expr) -> Scalar | None:
        """Return the value of a literal, a known constant, or simple arithmetic on numbers."""
        match node:
            case ast.Constant(value=bool() | int() | float() | str() as value):
                return value
            case ast.Name(id=name) | ast.Attribute(attr=name):
                status_code = re.match(r"HTTP_(\d{3})_", name)
                return int(status_code[1]) if status_code else self._values.get(name)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                operands = self.get_value(left), self.get_value(right)
                if all(
                    isinstance(operand, int | float) and abs(operand) < 1e18 for operand in operands
                ):
                    return _OPERATORS[type(op)](*operands)  # type: ignore[no-any-return]
        return None


def get_assignment(statement: ast.stmt) -> tuple[str, ast.expr] | None:
    """Return the name and the value, if `statement` assigns to one plain name."""
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
            ast.Name(name), _, ast.expr() as value
        ):
            return name, value
    return None


def get_last_name(node: ast.AST) -> str:
    """Return `c` for `a.b.c`, `c` or `a["c"]`, and "" for any other expression."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str() as name)):
            return name
    return ""
