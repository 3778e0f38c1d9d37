"""The mutation operators: the replacements for one expression or statement."""

import ast
import copy
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from specproof.languages.python.mutation.constants import ConstantIndex, Scalar, get_last_name
from specproof.mutation.named_values import format_number
from specproof.mutation.report import (
    DISTANT_NUMBER,
    NEXT_NUMBER,
    PREVIOUS_NUMBER,
    STATEMENT_REMOVAL,
)

_OPERATOR_SWAPS: frozendict[type, type] = frozendict({
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult,
    ast.FloorDiv: ast.Div, ast.Mod: ast.FloorDiv, ast.And: ast.Or, ast.Or: ast.And,
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In,
    ast.Is: ast.IsNot, ast.IsNot: ast.Is,
})  # fmt: skip
_FUNCTION_SWAPS = frozendict(
    min="max", max="min", any="all", all="any", ceil="floor", floor="ceil", round="int",
    lower="upper", upper="lower", startswith="endswith", endswith="startswith",
)  # fmt: skip
_REMOVABLE_METHODS = frozenset({"strip", "lstrip", "rstrip", "casefold", "copy"})
_LOGGING_CALL = re.compile(r"(?i:.*\b_?(?:log|logger|logging)\.\w+|warnings\.warn)")
_MAX_VALUE_LENGTH = 200


class Replacement(NamedTuple):
    operator: str
    text: str
    values: tuple[str, ...] = ()
    symbol: str = ""
    branch_end_line: int = 0


def is_logging(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function)):
            return bool(_LOGGING_CALL.fullmatch(ast.unparse(function)))
    return False


def iter_statement_replacements(node: ast.stmt, local_names: set[str]) -> Iterator[Replacement]:
    """Yield the mutants of the simple statement `node`. `local_names` are already bound."""
    match node:
        case ast.Assign([ast.Name(name)]) if name not in local_names:
            pass  # Removing a variable's first assignment only raises NameError.
        case ast.Assign([ast.Tuple() | ast.List()]) | ast.Expr(ast.Constant()):
            pass
        case ast.Assign([target, *_]) | ast.AugAssign(target):
            symbol = "" if isinstance(target, ast.Name) else get_last_name(target)
            yield Replacement(STATEMENT_REMOVAL, "pass", symbol=symbol)
        case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(attr=name), "append" | "add"))):
            yield Replacement(STATEMENT_REMOVAL, "pass", symbol=name)
        case ast.Expr() | ast.Raise() | ast.Delete() | ast.Break() | ast.Continue():
            yield Replacement(STATEMENT_REMOVAL, "pass")
        case ast.Return(None | ast.Constant(None)):
            yield Replacement(STATEMENT_REMOVAL, "pass")
        case ast.Return(value) if not isinstance(value, ast.Constant):
            yield Replacement("ReturnValue", "return None")
    if isinstance(node, ast.AugAssign) and type(node.op) in _OPERATOR_SWAPS:
        yield Replacement("AssignmentOperator", _replace_operator(node))
    if isinstance(node, ast.Raise) and node.exc:
        name = get_last_name(node.exc.func if isinstance(node.exc, ast.Call) else node.exc)
        if name[:1].isupper() and name != "Exception":
            yield Replacement("ExceptionType", "raise Exception()", (name,))


def iter_operator_replacements(node: ast.expr) -> Iterator[Replacement]:
    match node:
        case ast.BinOp(left, op, right) if type(op) in _OPERATOR_SWAPS:
            # Arithmetic on text only raises TypeError.
            if not (_is_text(left) or _is_text(right)):
                yield Replacement("ArithmeticOperator", _replace_operator(node))
        case ast.BoolOp():
            yield Replacement("LogicalOperator", _replace_operator(node))
        case ast.Compare(_, operators):
            for index, comparison in enumerate(operators):
                mutated = copy.copy(node)
                mutated.ops = operators.copy()
                mutated.ops[index] = _OPERATOR_SWAPS[type(comparison)]()
                yield Replacement("EqualityOperator", ast.unparse(mutated))
        case ast.UnaryOp(ast.Not() | ast.USub(), operand) if not isinstance(operand, ast.Constant):
            yield Replacement("UnaryOperator", f"({ast.unparse(operand)})")
        case ast.Call(ast.Attribute(receiver, name), []) if name in _REMOVABLE_METHODS:
            yield Replacement("MethodExpression", f"({ast.unparse(receiver)})")
        case ast.Name(name) | ast.Attribute(_, name) if name in _FUNCTION_SWAPS:
            text = ast.unparse(node).removesuffix(name) + _FUNCTION_SWAPS[name]
            yield Replacement("MethodExpression", text)
        case ast.JoinedStr(parts):
            text = " ".join(str(part.value) for part in parts if isinstance(part, ast.Constant))
            yield Replacement("StringLiteral", '"XX"', (text[:_MAX_VALUE_LENGTH],))


def iter_value_replacements(node: ast.expr, constants: ConstantIndex) -> Iterator[Replacement]:
    """Yield the mutants of a literal, a use of a constant, or an enum member.

    A constant is mutated where it is used, so a test that imports it keeps the original value.
    """
    symbol = get_last_name(node)
    members = (
        constants.enums.get(get_last_name(node.value)) if isinstance(node, ast.Attribute) else None
    )
    if members and symbol in members and len(members) > 1:
        sibling = next(name for name in reversed(members) if name != symbol)
        value = members[symbol]
        values = (symbol,) if value is None else (symbol, _format_value(value))
        text = ast.unparse(node).removesuffix(symbol) + sibling
        yield Replacement("EnumMember", text, values, symbol)
    elif not isinstance(node, ast.BinOp) and (value := constants.get_value(node)) is not None:
        yield from iter_scalar_replacements(value, symbol)


def iter_scalar_replacements(value: Scalar, symbol: str) -> Iterator[Replacement]:
    values = (_format_value(value), *filter(None, [symbol]))
    if isinstance(value, bool):
        yield Replacement("BooleanLiteral", repr(not value), (), symbol)
    elif isinstance(value, str):
        yield Replacement("StringLiteral", '"YY"' if value == "XX" else '"XX"', values, symbol)
    elif abs(value) < 1e18:
        yield Replacement(NEXT_NUMBER, repr(value + 1), values, symbol)
        if value not in (0, 1):
            yield Replacement(PREVIOUS_NUMBER, repr(value - 1), values, symbol)
            yield Replacement(DISTANT_NUMBER, "0", values, symbol)
            yield Replacement(DISTANT_NUMBER, repr(value * 10), values, symbol)


def _format_value(value: Scalar) -> str:
    is_number = isinstance(value, int | float) and abs(value) < 1e18
    return format_number(float(value)) if is_number else str(value)[:_MAX_VALUE_LENGTH]


def _replace_operator(node: Any) -> str:
    mutated = copy.copy(node)
    mutated.op = _OPERATOR_SWAPS[type(node.op)]()
    return ast.unparse(mutated)


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.Constant(str() | bytes()) | ast.JoinedStr():
            return True
    return isinstance(node, ast.BinOp) and (_is_text(node.left) or _is_text(node.right))
