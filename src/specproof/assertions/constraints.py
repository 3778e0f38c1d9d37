"""Reduces the predicates of assertions to constraints: how tightly each fixes which value."""

import math
import re
from collections.abc import Iterator, Sequence

from specproof.model.assertions import Constraint, ConstraintKind
from specproof.model.matrix import AssertionSource
from specproof.symbolic import predicates, terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import Assertion
from specproof.symbolic.terms import Term
from specproof.text.tokenizer import split_identifier
from specproof.text.value_keywords import SECONDS_BY_UNIT

MAX_STRING_LENGTH = 2000

_MISSING_VALUES = (terms.NULL, terms.UNDEFINED)
_DATA_NOUNS = terms.parse_word_set(
    "status code state body id token message data value count total name text json header headers "
    "url amount items price fee cents date at number reason content payload email"
)
"""A truthiness test of a member with such a name is not a test of a boolean."""
_LOOKUP_PATTERN = r"(?i)^(?:query|find|get\w*By|search|match|select|locator|lookup|closest|index)"
_KEY_PATTERN = r"(?i)(?:have|has)\.?Property|containsKey"
_ERROR_TEST_PATTERN = r"\b\w*[eE]rr\d? [!=]= nil|\.(?:No)?Error\(|, err\b"
_MEMBER_TESTS = frozenset({"hasattr", "hasOwn", "hasOwnProperty"})
_ERROR_NAMES = frozenset({"err", "error", "errors"})
_MODELED_MATCHERS = terms.parse_word_set(
    "calledwith lastcalledwith nthcalledwith zero subset only interactions moreinteractions "
    "inorder exact property counted anyorder"
)
_VALUE_BUILDERS = frozenset({"call", "str", "approx", "valueOf"})


def build_constraints(assertions: Sequence[tuple[Assertion, AssertionSource]]) -> list[Constraint]:
    """Return the constraints of `assertions`. The bounds of one subject become one range."""
    constraints = []
    ranges: dict[Term, Constraint] = {}
    origins: dict[Term, int] = {}
    subterms = set(terms.iter_subterms(*(assertion.predicate for assertion, _ in assertions)))
    has_assertion_count = any(term.op is TermOp.IS and term.text == "counted" for term in subterms)
    for assertion, source in assertions:
        constraint, subject = _build_constraint(assertion, source)
        predicate = assertion.predicate
        # `"id" in body` tests a key if the test also reads `body["id"]`.
        if predicate.op is TermOp.CONTAINS and terms.get_member(*predicate.args) in subterms:
            constraint.kind = "existence"
        # `expect.assertions(1)` fails the test unless the exception handler runs.
        if constraint.kind == "conditional" and has_assertion_count:
            constraint.kind = "exact"
        constraint.origin = origins.setdefault(_find_origin(subject), len(origins))
        if constraint.kind != "range" or ranges.setdefault(subject, constraint) is constraint:
            constraints.append(constraint)
        else:
            merged = ranges[subject]
            merged.minimum = max(merged.minimum, constraint.minimum)
            merged.maximum = min(merged.maximum, constraint.maximum)
            merged.numbers += constraint.numbers
    relations = {(term.op, *term.args[:1]) for term in subterms}
    for subject, constraint in ranges.items():
        is_open = {(TermOp.GT, subject), (TermOp.LT, subject)} <= relations  # `2 < count < 4`
        if constraint.maximum - constraint.minimum <= (2 if is_open else 1) + 1e-9:
            constraint.kind = "exact"
            constraint.numbers += [(constraint.minimum + constraint.maximum) / 2] * is_open
        elif constraint.maximum == math.inf and constraint.minimum in (-1, 0, 1):
            is_call_count = constraint.subject.endswith(" calls")
            constraint.kind = "range" if is_call_count else "existence"
    return constraints


def _build_constraint(assertion: Assertion, source: AssertionSource) -> tuple[Constraint, Term]:
    predicate = assertion.predicate
    is_negated = predicate.op is TermOp.NOT
    relation = predicate.args[0] if is_negated else predicate
    subject, *expected = relation.args or (relation,)
    if relation.op is TermOp.OR:  # A choice of types.
        subject, expected = subject.args[0], [arg.args[-1] for arg in relation.args]
    elif relation.op is TermOp.NEAR:
        expected = expected[:1]
    elif _is_literal_choice(relation):
        subject, expected = expected[0], [subject]
    elif _is_pattern_choice(relation):
        expected = list(map(terms.make_string, re.findall(r"\w+", expected[0].text)))
    for condition in _list_disjuncts(assertion):
        expected += predicates.negate_predicate(condition).args[1:]
    constraint = Constraint(_get_kind(assertion, relation), source, _describe_subject(subject))
    _add_expected_values(constraint, expected, is_type=relation.op in (TermOp.TYPE, TermOp.OR))
    constraint.expects_error = relation.op is TermOp.RAISES or any(
        term.op is TermOp.THROWN for term in _iter_owners(subject)
    )
    constraint.is_member_test = terms.get_callee_name(subject) in _MEMBER_TESTS
    constraint.is_scalar = (
        relation.op is TermOp.EQ
        and terms.is_constant(expected[0])
        and (expected[0].op not in terms.CONTAINER_OPS)
    )
    constraint.is_absence = (
        is_negated
        or relation.text == "zero"
        or any(
            value in predicates.FALSY_VALUES or (value.op in terms.CONTAINER_OPS and not value.args)
            for value in expected
        )
    )
    if constraint.kind == "exact" and not is_negated and constraint.numbers:
        _set_bounds(constraint, relation)
    return constraint, subject


def _get_kind(assertion: Assertion, relation: Term) -> ConstraintKind:
    op, args, is_negated = relation.op, relation.args, relation is not assertion.predicate
    conditions = assertion.path_conditions
    if not args or any(condition.kind == "foreign" for condition in conditions):
        return "unknown"
    if op is TermOp.IS and relation.text not in _MODELED_MATCHERS:
        return "existence" if relation.text in ("blank", "nan") and is_negated else "unknown"
    if op is TermOp.RAISES and re.search(r"\bcheck ?=", assertion.node.source_text):
        return "unknown"  # The interpreter does not evaluate the predicate of `pytest.raises`.
    if op is TermOp.RUNS:
        return "unknown" if relation.text else "no-error"
    is_null_test = op is TermOp.EQ and args[1] in _MISSING_VALUES
    # A function's only result is an error if the test names it so.
    is_error = args[0].text in _ERROR_NAMES or (
        is_null_test and re.search(_ERROR_TEST_PATTERN, assertion.node.source_text)
    )
    if is_error and (is_null_test or op is TermOp.TRUTHY):
        return "no-error" if is_negated != is_null_test else "exact"
    if any(
        condition.kind == "handler" and not is_null_test and _has_op(args[0], TermOp.THROWN)
        for condition in conditions
    ):
        return "conditional"
    if _list_disjuncts(assertion):
        return "choice"
    is_key_test = op is TermOp.CONTAINS and re.search(_KEY_PATTERN, assertion.node.source_text)
    if _is_existence_test(relation, is_negated=is_negated) or (is_key_test and not is_negated):
        return "existence"
    if is_negated:
        return "exclusion" if op in (TermOp.EQ, TermOp.IN) and args[1].is_literal else "exact"
    is_choice = _is_literal_choice(relation) or _is_pattern_choice(relation)
    return "choice" if is_choice or op in (TermOp.IN, TermOp.OR) else "exact"


def _list_disjuncts(assertion: Assertion) -> list[Term]:
    """Return the negated alternatives of `assert a or b`, which are path conditions."""
    return [
        condition.condition
        for condition in assertion.path_conditions
        if condition.kind == "if" and condition.cause is assertion.node
    ]


def _is_literal_choice(relation: Term) -> bool:
    """Return whether `relation` is `[200, 429] contains status`."""
    if relation.op is not TermOp.CONTAINS:
        return False
    choices, subject = relation.args
    is_list = choices.op in (TermOp.LIST, TermOp.SET) and len(choices.args) > 1
    return is_list and all(map(terms.is_constant, choices.args)) and not subject.is_literal


def _is_pattern_choice(relation: Term) -> bool:
    return relation.op is TermOp.MATCHES and bool(
        re.fullmatch(r"\^?\(?\w+(?:\|\w+)+\)?\$?", relation.args[1].text)
    )


def _is_any_value(value: Term) -> bool:
    """Return whether `value` is `expect.any(String)`, or an object of only such matchers."""
    if entries := terms.get_entries(value):
        return all(map(_is_any_value, entries.values()))
    return value.op is TermOp.MATCHER and value.text in ("any", "anything")


def _is_existence_test(relation: Term, *, is_negated: bool) -> bool:
    op, (subject, *expected) = relation.op, relation.args
    if any(
        re.search(_LOOKUP_PATTERN, terms.get_callee_name(owner)) or owner.op is TermOp.THROWN
        for owner in list(_iter_owners(subject))[:3]
    ):
        return False
    if is_negated:
        is_empty = op is TermOp.EQ and expected[0] in predicates.FALSY_VALUES - {terms.FALSE}
        return is_empty or (op is TermOp.IS and relation.text == "zero")
    if op is TermOp.TRUTHY:
        if terms.get_callee_name(subject) in _MEMBER_TESTS:
            return True
        if terms.get_callee_name(subject) == "get" and len(subject.args) == 2:
            subject = subject.args[1]
        words = split_identifier(subject.text.lower() if subject.text.isupper() else subject.text)
        return bool(words) and words[-1].lower() in _DATA_NOUNS and words[0] not in ("is", "has")
    return op is TermOp.TYPE or (op is TermOp.EQ and _is_any_value(expected[0]))


def _set_bounds(constraint: Constraint, relation: Term) -> None:
    """Make `constraint` a range if `relation` is an ordering or tolerance with literal operands."""
    operands = [terms.get_numeric_value(arg) for arg in relation.args[1:]]
    numbers = [number for number in operands if number is not None]
    if len(numbers) < len(operands):
        return
    if relation.op is TermOp.NEAR:
        center, absolute, relative = numbers
        tolerance = max(absolute, abs(center * relative) if relative >= 0.05 else 0)
        constraint.minimum, constraint.maximum = center - tolerance, center + tolerance
    elif relation.op in (TermOp.GT, TermOp.GE):
        constraint.minimum = numbers[0]
    elif relation.op in (TermOp.LT, TermOp.LE):
        constraint.maximum = numbers[0]
    else:
        return
    constraint.kind = "range"


def _add_expected_values(constraint: Constraint, expected: list[Term], *, is_type: bool) -> None:
    pending, visited = list(expected), set()
    while pending:
        if (value := pending.pop()) in visited:
            continue
        visited.add(value)
        if value.op is TermOp.MATCHER and _is_any_value(value):
            continue
        if (seconds := _find_duration_seconds(value)) is not None:
            constraint.numbers.append(seconds)
        elif value.op is TermOp.NUM:
            constraint.numbers.append(float(value.text))
        elif value.op in (TermOp.STR, TermOp.REGEX, TermOp.CONST):
            constraint.strings.append(value.text[:MAX_STRING_LENGTH])
        elif is_type and terms.get_dotted_name(value):
            constraint.strings.append(value.text)
        elif value.op in (TermOp.NAME, TermOp.ATTR) and terms.is_constant(value):
            constraint.constants.append(terms.get_dotted_name(value))
        elif terms.get_callee_name(value) in _VALUE_BUILDERS:
            pending += value.args[1:]
        else:
            is_structure = value.op in terms.CONTAINER_OPS | {TermOp.KW, TermOp.MATCHER}
            constraint.is_computed |= not is_structure
            constraint.strings += [value.text] if value.text else []
            pending += value.args if is_structure or value.op is not TermOp.ATTR else ()


def _find_duration_seconds(value: Term) -> float | None:
    """Return the length of `5 * time.Minute`, `Duration.ofMinutes(5)` or `timedelta(minutes=5)`."""
    if len(value.args) != 2 or value.op not in (TermOp.OP, TermOp.CALL):
        return None
    unit, count = value.args
    if value.op is TermOp.OP:
        if value.text != "*":
            return None
        unit, count = (count, unit) if unit.op is TermOp.NUM else (unit, count)
    elif unit.text == "timedelta" and count.op is TermOp.KW:
        unit, count = count, count.args[0]
    name = unit.text.removeprefix("of").lower()
    if count.op is not TermOp.NUM or len(name) < len("day"):
        return None
    units = SECONDS_BY_UNIT.items()
    return next((float(count.text) * size for key, size in units if re.fullmatch(key, name)), None)


def _iter_owners(value: Term) -> Iterator[Term]:
    """Yield `value`, then each term from which it is read."""
    yield value
    while value.args and value.op not in terms.CONTAINER_OPS | {TermOp.MOCK}:
        value = value.args[1 if value.op is TermOp.CHOICE else 0]
        yield value


def _find_origin(subject: Term) -> Term:
    owners = _iter_owners(subject)
    return next((owner for owner in owners if owner.op is TermOp.CALL and owner.args[1:]), subject)


def _describe_subject(subject: Term) -> str:
    names = [owner.text for owner in _iter_owners(subject) if owner.text][:2]
    if subject.op is TermOp.CALL:
        names[1:] = [arg.text for arg in subject.args[1:2] if arg.op is TermOp.STR]
    suffix = {TermOp.COUNT: ["calls"], TermOp.LEN: ["count"]}.get(subject.op, [])
    return " ".join(name[:60] for name in (*reversed(names), *suffix))


def _has_op(value: Term, op: TermOp) -> bool:
    return any(term.op is op for term in terms.iter_subterms(value))
