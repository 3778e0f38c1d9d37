"""Formats terms as pseudocode, and source text for messages."""

import json

from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import Term
from specproof.text.formatting import truncate_text

_MAX_ARGUMENTS = 6
_MAX_STRING_LENGTH = 60
_MAX_CODE_LENGTH = 90
_ATOM_OPS = frozenset({TermOp.NUM, TermOp.CONST, TermOp.NAME, TermOp.LOCAL, TermOp.REGEX})
_INFIX_OPERATORS = frozendict(
    {
        TermOp.EQ: "==",
        TermOp.LT: "<",
        TermOp.LE: "<=",
        TermOp.GT: ">",
        TermOp.GE: ">=",
        TermOp.IN: "in",
        TermOp.TYPE: "is a",
        TermOp.CONTAINS: "contains",
        TermOp.STARTS: "starts with",
        TermOp.ENDS: "ends with",
        TermOp.MATCHES: "matches",
    }
)
_TEMPLATES = frozendict(
    {
        TermOp.TRUTHY: "{0}",
        TermOp.NOT: "not ({0})",
        TermOp.NEAR: "{0} == {1} within {2} or a share of {3}",
        TermOp.RAISES: "{0} raises",
        TermOp.RUNS: "{0} does not raise",
        TermOp.THROWN: "the error",
        TermOp.MESSAGE: "{0}'s message",
        TermOp.RESULT: "a result of {0}",
        TermOp.COUNT: "calls of {0}",
        TermOp.INDEX: "{0}[{1}]",
        TermOp.PAIR: "{0}: {1}",
        TermOp.AWAIT: "{0}",
        TermOp.NEW: "{0}",
        TermOp.MISSING: "nothing",
        TermOp.CHOICE: "{1}",
    }
)
"""Stored acceptances hash this wording."""


def format_term(value: Term, depth: int = 6) -> str:
    """Format `value` as pseudocode, with an ellipsis for subterms below `depth`."""
    op = value.op
    if op is TermOp.STR:
        return json.dumps(truncate_text(value.text, _MAX_STRING_LENGTH), ensure_ascii=False)
    if op in _ATOM_OPS:
        return value.text
    if not depth or op is TermOp.TRUNCATED:
        return "…"
    args = [format_term(arg, depth - 1) for arg in value.args[:_MAX_ARGUMENTS]]
    if len(value.args) > _MAX_ARGUMENTS:
        args.append("…")
    template = _TEMPLATES.get(op)
    if template and len(args) >= template.count("{") + (op is TermOp.CHOICE):
        return template.format(*args)
    if op in _INFIX_OPERATORS or op in (TermOp.OP, TermOp.AND, TermOp.OR, TermOp.TEXT):
        operator = _INFIX_OPERATORS.get(op) or value.text or ("+" if op is TermOp.TEXT else op)
        return f" {operator} ".join(args)
    return _format_compound(value, args)


def _format_compound(value: Term, args: list[str]) -> str:
    joined_args = ", ".join(args)
    match value.op:
        case TermOp.ATTR:
            return f"{joined_args}.{value.text}"
        case TermOp.KW:
            return f"{value.text}={joined_args}"
        case TermOp.LIST:
            return f"[{joined_args}]"
        case TermOp.DICT:
            return f"{{{joined_args}}}"
        case TermOp.CALL:
            return f"{''.join(args[:1])}({', '.join(args[1:])})"
        case _:
            return f"{value.text or value.op}({joined_args})"


def quote_code(code: str) -> str:
    """Format `code` as one shortened line in backticks."""
    return f"`{truncate_text(' '.join(code.split()).rstrip(';'), _MAX_CODE_LENGTH)}`"


def format_before_after(before: str, after: str) -> str:
    """Format `before` and `after` as aligned, labeled blocks. An empty `before` is omitted."""
    blocks = [("before: ", before)] if before else []
    blocks.append(("after:  ", after or "(nothing)"))
    return "\n".join(label + text.replace("\n", "\n" + " " * len(label)) for label, text in blocks)
