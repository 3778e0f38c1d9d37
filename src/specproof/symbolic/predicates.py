"""Builds predicates in one normal form, and folds operators whose operands are literals."""

import operator
import re
from collections.abc import Callable

from specproof.symbolic import terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import FALSE, NULL, TRUE, UNDEFINED, Term, make_term

ZERO, ONE, EMPTY_STRING = terms.make_number(0), terms.make_number(1), terms.make_string("")
FALSY_VALUES = frozenset({FALSE, NULL, UNDEFINED, ZERO, EMPTY_STRING})

_MAX_CONCATENATED_PARTS = 200
_MAX_CONCATENATED_ELEMENTS = 5000
_PREDICATE_OPS = terms.RELATION_OPS | terms.LOGICAL_OPS | {TermOp.EVERY}
_CONNECTIVES = frozenset({TermOp.AND, TermOp.OR})
_REGEX_METACHARACTERS = frozenset("*+?[](){}|\\^$")
_ORDERINGS = frozendict({"<": TermOp.LT, "<=": TermOp.LE, ">": TermOp.GT, ">=": TermOp.GE})
_ARITHMETIC: frozendict[str, Callable[[float, float], float]] = frozendict(
    {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "**": pow}
)
_STRING_RELATIONS: frozendict[TermOp, Callable[[str, str], bool]] = frozendict(
    {TermOp.CONTAINS: str.__contains__, TermOp.STARTS: str.startswith, TermOp.ENDS: str.endswith}
)


def is_predicate(value: Term) -> bool:
    return value.op in _PREDICATE_OPS


def make_truthy(value: Term) -> Term:
    """Return the predicate that `value` is truthy."""
    op, args = value.op, value.args
    if op in _CONNECTIVES:
        return join_predicates(op, *map(make_truthy, args))
    if op in terms.SCALAR_OPS:
        return FALSE if value in FALSY_VALUES else TRUE
    if op is TermOp.CHOICE and (TRUE in args[1:] or FALSE in args[1:]) and not _is_flag(value):
        return _make_conditional(args[0], make_truthy(args[1]), make_truthy(args[2]))
    if op is TermOp.LEN:
        return make_ordering(TermOp.GT, value, ZERO)
    return value if op in _PREDICATE_OPS else make_term(TermOp.TRUTHY, "", value)


def _is_flag(choice: Term) -> bool:
    """Return whether `choice` is a boolean variable that a loop or callback may have set."""
    condition, *alternatives = choice.args
    return condition.op in (TermOp.TRUTHY, TermOp.RAISES) and all(
        alternative.op is TermOp.CONST for alternative in alternatives
    )


def negate_predicate(value: Term) -> Term:
    """Return the predicate that `value` is falsy, with the negation pushed inward."""
    predicate = make_truthy(value)
    op, args = predicate.op, predicate.args
    if op is TermOp.CONST:
        return FALSE if predicate is TRUE else TRUE
    if op is TermOp.NOT:
        return args[0]
    if op in terms.NEGATED_ORDERINGS:
        return make_ordering(terms.NEGATED_ORDERINGS[op], *args)
    if op in _CONNECTIVES:
        return join_predicates(
            TermOp.OR if op is TermOp.AND else TermOp.AND, *map(negate_predicate, args)
        )
    if op is TermOp.EQ and args[1] is ZERO and args[0].op in (TermOp.LEN, TermOp.COUNT):
        return make_ordering(TermOp.GT, *args)
    return make_term(TermOp.NOT, "", predicate)


def join_predicates(op: TermOp, *operands: Term) -> Term:
    """Return the flattened conjunction or disjunction of `operands`; `op` is `AND` or `OR`."""
    identity, absorbing = (TRUE, FALSE) if op is TermOp.AND else (FALSE, TRUE)
    flattened = [*(operand.args if operand.op is op else (operand,)) for operand in operands]
    distinct = [operand for operand in dict.fromkeys(flattened) if operand is not identity]
    if absorbing in distinct:
        return absorbing
    if len(distinct) < 2:
        return distinct[0] if distinct else identity
    if op is TermOp.OR and all(
        operand.op is TermOp.EQ and operand.args[0] is distinct[0].args[0] for operand in distinct
    ):
        return make_membership(
            distinct[0].args[0], terms.make_list(*(operand.args[1] for operand in distinct))
        )
    return make_term(op, "", *distinct)


def get_conjuncts(predicate: Term) -> tuple[Term, ...]:
    return predicate.args if predicate.op is TermOp.AND else (predicate,)


def _rank_as_expected(value: Term) -> int:
    """Rank `value` by how constant it is. The higher side of a comparison is the expected one."""
    if value.op is TermOp.MATCHER:
        return 4
    if value.is_literal:
        return 3
    return 2 if terms.is_constant(value) else int(value.op in terms.CONTAINER_OPS)


def make_equality(subject: Term, expected: Term, strictness: str = "") -> Term:
    """Return the predicate `subject == expected`, with the more constant side as the expected.

    `strictness` is "loose", "", "strict" or "same" (identity), from weakest to strongest, or
    "either" where the operator means identity for some types and equality for others.
    """
    if _rank_as_expected(subject) > _rank_as_expected(expected):
        subject, expected = expected, subject
    if expected in (TRUE, FALSE) and is_predicate(subject):
        return make_truthy(subject) if expected is TRUE else negate_predicate(subject)
    if not subject.is_literal and _are_lists_of_equal_length(subject, expected):
        return join_predicates(
            TermOp.AND, *map(make_equality, subject.args, expected.args, strict=True)
        )
    if subject.op is TermOp.CHOICE and expected is NULL and (no_error := _make_no_error(subject)):
        return no_error
    if subject.op is TermOp.DIFF and expected in (EMPTY_STRING, ZERO):
        return make_equality(subject.args[0], subject.args[1])
    if subject.op is TermOp.TYPEOF and (type_test := _make_type_comparison(subject, expected)):
        return type_test
    if (
        strictness != "loose"
        and terms.is_constant(expected)
        and expected.op not in terms.CONTAINER_OPS
    ):
        strictness = ""
    return make_term(TermOp.EQ, strictness, subject, expected)


def _are_lists_of_equal_length(left: Term, right: Term) -> bool:
    return (
        terms.is_literal_list(left)
        and terms.is_literal_list(right)
        and len(left.args) == len(right.args)
    )


def _make_type_comparison(typeof: Term, expected: Term) -> Term | None:
    """Return `typeof == expected` as a type test, if `expected` identifies a type."""
    value = typeof.args[0]
    if expected.op in (TermOp.STR, TermOp.NAME, TermOp.ATTR):
        return make_type_test(value, expected)
    if expected.op is TermOp.TYPEOF:
        # A struct literal on exactly one side is an example of the expected type.
        other = expected.args[0]
        if (value.op is TermOp.DICT) != (other.op is TermOp.DICT):
            return (
                make_type_test(other, value)
                if value.op is TermOp.DICT
                else make_type_test(value, other)
            )
    return None


def _make_no_error(result: Term) -> Term | None:
    """Return the condition for `result` to be null, if each alternative is null or an error."""
    if result is NULL:
        return TRUE
    if result.op is not TermOp.CHOICE:
        return FALSE if terms.get_callee_name(result) in ("Errorf", "New") else None
    if_true, if_false = map(_make_no_error, result.args[1:])
    return if_true and if_false and _make_conditional(result.args[0], if_true, if_false)


def _make_conditional(condition: Term, if_true: Term, if_false: Term) -> Term:
    """Return the predicate `if_true if condition else if_false`, as a conjunction."""
    if if_true is FALSE:
        return join_predicates(TermOp.AND, negate_predicate(condition), if_false)
    if if_false is FALSE:
        return join_predicates(TermOp.AND, condition, if_true)
    return join_predicates(
        TermOp.AND,
        join_predicates(TermOp.OR, negate_predicate(condition), if_true),
        join_predicates(TermOp.OR, condition, if_false),
    )


def make_ordering(op: TermOp, subject: Term, bound: Term) -> Term:
    """Return the ordering `subject op bound`, with the more constant side as the bound."""
    if _rank_as_expected(subject) > _rank_as_expected(bound):
        op, subject, bound = terms.MIRRORED_ORDERINGS[op], bound, subject
    if subject.op is TermOp.ABS and subject.args[0].text == "-" and len(subject.args[0].args) == 2:
        left, right = subject.args[0].args
        within_bound = make_approximate_equality(left, right, bound)
        return within_bound if op in (TermOp.LT, TermOp.LE) else negate_predicate(within_bound)
    if subject.op is TermOp.LEN:
        if (op, bound) in ((TermOp.LE, ZERO), (TermOp.LT, ONE)):
            return make_equality(subject, ZERO)
        if op is TermOp.GE and bound is ONE:
            return make_term(TermOp.GT, "", subject, ZERO)
    return make_term(op, "", subject, bound)


def make_approximate_equality(
    subject: Term, expected: Term, absolute: Term = ZERO, relative: Term = ZERO
) -> Term:
    """Return the predicate `subject == expected`, within an `absolute` or `relative` tolerance."""
    if _rank_as_expected(subject) > _rank_as_expected(expected):
        subject, expected = expected, subject
    if absolute is ZERO and relative is ZERO:
        return make_equality(subject, expected)
    return make_term(TermOp.NEAR, "", subject, expected, absolute, relative)


def make_membership(element: Term, collection: Term) -> Term:
    """Return the predicate `element in collection`. Its subject is the less constant of the two."""
    if collection.op is TermOp.SET:
        collection = terms.make_list(*collection.args)
    if not terms.is_literal_list(collection) or (element.is_literal and not collection.is_literal):
        return make_term(TermOp.CONTAINS, "", collection, element)
    if len(collection.args) == 1:
        return make_equality(element, collection.args[0])
    return make_term(TermOp.IN, "", element, collection)


def make_type_test(subject: Term, types: Term) -> Term:
    """Return the predicate that `subject` has one of `types`, a type or a list of types."""
    names = map(_normalize_type, terms.get_items(types))
    return join_predicates(
        TermOp.OR, *(make_term(TermOp.TYPE, "", subject, name) for name in names)
    )


def _normalize_type(type_term: Term) -> Term:
    if type_term.op is TermOp.STR:
        return terms.make_name(type_term.text.capitalize())
    is_example = type_term.op in (TermOp.DICT, TermOp.NEW) and type_term.text
    return (
        terms.make_name(type_term.text)
        if is_example or terms.get_dotted_name(type_term)
        else type_term
    )


def normalize_error_presence(predicate: Term) -> Term:
    """Rewrite a null test on a caught error as `RUNS` or `RAISES` on the call."""
    is_negated = predicate.op is TermOp.NOT
    relation = predicate.args[0] if is_negated else predicate
    if (
        relation.op is TermOp.EQ
        and relation.args[0].op is TermOp.THROWN
        and relation.args[1] is NULL
    ):
        return make_term(TermOp.RAISES if is_negated else TermOp.RUNS, "", *relation.args[0].args)
    return predicate


def make_pattern_match(subject: Term, pattern: Term) -> Term:
    """Return the predicate that `subject` matches `pattern`.

    A pattern with no metacharacters but anchors and dots becomes the equivalent string relation.
    """
    if pattern.op not in (TermOp.STR, TermOp.REGEX) or pattern.args:
        return make_term(TermOp.MATCHES, "", subject, pattern)
    has_start, has_end = pattern.text.startswith("^"), pattern.text.endswith("$")
    body = pattern.text.removeprefix("^").removesuffix("$")
    if not has_start and not has_end and len(body) > 4:
        body = re.sub(r"^\.\*|(?<!\\)\.\*$", "", body)
    if not _REGEX_METACHARACTERS.isdisjoint(re.sub(r"\\\W", "", body)):
        return make_term(TermOp.MATCHES, "", subject, terms.make_string(pattern.text))
    if has_start:
        op = TermOp.EQ if has_end else TermOp.STARTS
    else:
        op = TermOp.ENDS if has_end else TermOp.CONTAINS
    return make_term(op, "", subject, terms.make_string(re.sub(r"\\(\W)", r"\1", body)))


def decide_predicate(predicate: Term) -> bool | None:
    """Return the truth value of `predicate`, or None if it depends on the code under test."""
    op, args = predicate.op, predicate.args
    if op is TermOp.CONST:
        return predicate is TRUE
    if op is TermOp.NOT:
        operand_value = decide_predicate(args[0])
        return None if operand_value is None else not operand_value
    if op in _CONNECTIVES:
        absorbing = op is TermOp.OR
        values = {decide_predicate(arg) for arg in args}
        if absorbing in values:
            return absorbing
        return None if None in values else not absorbing
    if op is TermOp.TRUTHY:
        is_object = args[0].op in (TermOp.FUNCTION, TermOp.LIST, TermOp.DICT)
        return True if is_object and (args[0].args or args[0].has_closure) else None
    if len(args) != 2:
        return None
    left, right = args
    object_ops = (TermOp.FUNCTION, TermOp.LIST, TermOp.DICT, TermOp.NEW)
    if op is TermOp.EQ and right is NULL and left.op in object_ops:
        return False
    return (
        _decide_literal_relation(op, left, right) if left.is_literal and right.is_literal else None
    )


def _decide_literal_relation(op: TermOp, left: Term, right: Term) -> bool | None:
    if op is TermOp.EQ:
        return left is right or {left, right} == {NULL, UNDEFINED}
    if op in terms.NEGATED_ORDERINGS and left.op is right.op is TermOp.NUM:
        return bool(getattr(operator, op)(float(left.text), float(right.text)))
    if op is TermOp.IN:
        return left in right.args
    if op in _STRING_RELATIONS and left.op is right.op is TermOp.STR:
        return _STRING_RELATIONS[op](left.text, right.text)
    return right in left.args if op is TermOp.CONTAINS and left.op is TermOp.LIST else None


def make_choice(condition: Term, if_true: Term, if_false: Term) -> Term:
    """Return `if_true if condition else if_false`, folded if `condition` is decidable."""
    is_true = decide_predicate(condition)
    if is_true is None and if_true is not if_false:
        return make_term(TermOp.CHOICE, "", condition, if_true, if_false)
    return if_false if is_true is False else if_true


def concatenate_strings(*operands: Term) -> Term:
    """Return the string concatenation of `operands`, with adjacent literals merged."""
    parts: list[Term] = []
    for part in [
        *(operand.args if operand.op is TermOp.TEXT else (operand,)) for operand in operands
    ]:
        if part.op is TermOp.NUM:
            part = terms.make_string(part.text)
        follows_literal = parts and parts[-1].op is part.op is TermOp.STR
        if follows_literal and len(parts[-1].text) < terms.MAX_TEXT_LENGTH:
            parts[-1] = terms.make_string(parts[-1].text + part.text)
        elif part is not EMPTY_STRING:
            parts.append(part)
    if len(parts) > _MAX_CONCATENATED_PARTS:
        return make_term(TermOp.OP, "+", *operands)
    if len(parts) == 1 and parts[0].op is TermOp.STR:
        return parts[0]
    return make_term(TermOp.TEXT, "", *parts) if parts else EMPTY_STRING


def apply_binary_operator(symbol: str, left: Term, right: Term) -> Term:
    """Return the value of the binary operator `symbol` on `left` and `right`."""
    if symbol in _ORDERINGS:
        return make_ordering(_ORDERINGS[symbol], left, right)
    if symbol in _BINARY_OPERATORS:
        return _BINARY_OPERATORS[symbol](left, right)
    if symbol in _ARITHMETIC and left.op is right.op is TermOp.NUM:
        try:
            return terms.make_number(
                float(_ARITHMETIC[symbol](float(left.text), float(right.text)))
            )
        except ArithmeticError, TypeError:
            pass
    if symbol == "+":
        if {left.op, right.op} & {TermOp.STR, TermOp.TEXT}:
            return concatenate_strings(left, right)
        element_count = len(left.args) + len(right.args)
        if left.op is right.op is TermOp.LIST and element_count < _MAX_CONCATENATED_ELEMENTS:
            return terms.make_list(*left.args, *right.args)
    return make_term(TermOp.OP, symbol, left, right)


def _apply_or(left: Term, right: Term) -> Term:
    is_truthy = decide_predicate(make_truthy(left))
    if is_truthy is None:
        return join_predicates(TermOp.OR, left, right)
    return left if is_truthy else right


def _apply_and(left: Term, right: Term) -> Term:
    is_truthy = decide_predicate(make_truthy(left))
    if is_truthy is None:
        return join_predicates(TermOp.AND, left, right)
    return right if is_truthy else left


def _coalesce_null(left: Term, right: Term) -> Term:
    if left in (NULL, UNDEFINED):
        return right
    return left if left.is_literal else make_term(TermOp.OP, "??", left, right)


_BINARY_OPERATORS: frozendict[str, Callable[[Term, Term], Term]] = frozendict(
    {
        "==": make_equality,
        "!=": lambda left, right: negate_predicate(make_equality(left, right)),
        "===": lambda left, right: make_equality(left, right, "same"),
        "!==": lambda left, right: negate_predicate(make_equality(left, right, "same")),
        "in": make_membership,
        "not in": lambda left, right: negate_predicate(make_membership(left, right)),
        "instanceof": make_type_test,
        "&&": _apply_and,
        "||": _apply_or,
        "??": _coalesce_null,
    }
)
