"""One table that maps the matchers of every library to predicates.

`toBeGreaterThan`, `isGreaterThan`, `assertGreater` and `is_greater_than` differ only in stop
words. The remaining words form a key that selects the relation. A matcher with an unknown key
becomes an uninterpreted predicate.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from specproof.symbolic import predicates, terms, tolerances
from specproof.symbolic.library_terms import (
    make_call_count,
    make_error_message,
    make_set,
    normalize_library_name,
)
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ONE, ZERO, join_predicates, negate_predicate
from specproof.symbolic.terms import ANY_MATCHER, FALSE, NULL, TRUE, UNDEFINED, Term, make_term

type Args = tuple[Term, ...]
type Relation = Callable[[Term, Args], Term]
"""Builds a predicate from a subject and the matcher's arguments."""


class Matcher(NamedTuple):
    min_arg_count: int
    """The number of positional arguments that it requires after the subject."""
    relation: Relation


_STOP_WORDS = terms.parse_word_set(
    "assert to be is have has been a an than should does of that which and with at but as"
)
_NEGATIONS = frozenset({"not", "no", "never"})
_ALIASES = frozendict(
    toBe="same",
    toBeCloseTo="closeDigits",
    toMatch="match",
    assertIs="same",
    assertIsNot="notSame",
    anyOf="either",
    any_of="either",
    isAnyOf="in",
    isA="instance",
    toReturnWith="returned",
    toReturnTimes="returnedTimes",
    ErrorIs="instance",
    ErrorAs="instance",
    NotErrorIs="notInstance",
    a="instance",
    an="instance",
    And="all",
    Or="either",
    toHaveBeenCalledWith="anyCall",
    toBeCalledWith="anyCall",
    calledWith="anyCall",
    assert_called_with="lastCalled",
    assert_awaited_with="lastCalled",
    assert_called_once_with="calledExactlyOnce",
    assert_awaited_once_with="calledExactlyOnce",
    calledOnceWith="calledExactlyOnce",
)
"""Replacements for the names whose meaning depends on a stop word."""


@lru_cache(4096)
def parse_matcher_name(name: str) -> tuple[str, bool]:
    """Return the table key for the matcher `name`, and whether `name` is negated."""
    word_pattern = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
    words = [word.lower() for word in re.findall(word_pattern, _ALIASES.get(name, name))]
    key = "".join(word for word in words if word not in _STOP_WORDS and word not in _NEGATIONS)
    return key, sum(word in _NEGATIONS for word in words) % 2 == 1


def find_matcher(name: str) -> Matcher | None:
    return _MATCHERS.get(parse_matcher_name(name)[0])


def apply_matcher(name: str, subject: Term, args: Args) -> Term:
    """Return the predicate that the matcher `name`, called with `args`, accepts `subject`."""
    key, is_negated = parse_matcher_name(name)
    matcher = _MATCHERS.get(key)
    if matcher and len(terms.get_positional_args(args)) >= matcher.min_arg_count:
        predicate = matcher.relation(subject, args)
    else:
        predicate = make_term(TermOp.IS, key, subject, *args)
    if is_negated and key in ("contain", "containkey", "containkeys"):
        # `doesNotContain(a, b)` excludes both `a` and `b`.
        return join_predicates(
            TermOp.AND, *map(negate_predicate, predicates.get_conjuncts(predicate))
        )
    return negate_predicate(predicate) if is_negated else predicate


def match_expected(subject: Term, expected: Term, strictness: str = "") -> Term:
    """Return the predicate that `subject` matches `expected`, which is a value or a matcher."""
    if subject.op is TermOp.MATCHER and expected.op is not TermOp.MATCHER:
        subject, expected = expected, subject
    if expected.op is not TermOp.MATCHER:
        return predicates.make_equality(subject, expected, strictness)
    return TRUE if expected is ANY_MATCHER else apply_matcher(expected.text, subject, expected.args)


def normalize_comparison(value: Term, has_strict_booleans: bool) -> Term:
    """Rewrite `value` if it is an equality with a matcher, a mock call or a boolean.

    `has_strict_booleans` means that `subject == true` is equivalent to `subject`.
    """
    if value.op is TermOp.NOT and value.args[0].op is TermOp.EQ:
        return negate_predicate(normalize_comparison(value.args[0], has_strict_booleans))
    if value.op is not TermOp.EQ:
        return value
    subject, expected = value.args
    if expected.op is TermOp.MATCHER:
        return match_expected(subject, expected)
    if (
        subject.op is TermOp.ATTR
        and subject.text == "call_args"
        and terms.get_callee_name(expected) == "call"
    ):
        return _match_last_call(subject.args[0], expected.args[1:])
    if has_strict_booleans and expected in (TRUE, FALSE):
        predicate = make_term(TermOp.TRUTHY, "", subject)
        return predicate if expected is TRUE else negate_predicate(predicate)
    return value


def match_subset(subject: Term, args: Args) -> Term:
    """Return the predicate that `subject` has the entries of `args[0]`, at any depth."""
    expected_entries = terms.get_entries(args[0])
    if args[0].op is not TermOp.DICT or len(expected_entries) != len(args[0].args):
        return make_term(TermOp.IS, "subset", subject, args[0])
    entry_predicates = [
        match_subset(terms.get_member(subject, key), (value,))
        if value.op is TermOp.DICT and value.args
        else match_expected(terms.get_member(subject, key), value)
        for key, value in expected_entries.items()
    ]
    return join_predicates(TermOp.AND, *entry_predicates)


def match_any_call(mock: Term, args: Args) -> Term:
    """Return the predicate that `mock` was called with `args` at least once."""
    return make_term(TermOp.IS, "calledwith", mock, terms.make_list(*args))


def _make_equality(strictness: str = "") -> Relation:
    return lambda subject, args: match_expected(subject, args[0], strictness)


def _make_constant_equality(constant: Term) -> Relation:
    return lambda subject, _: predicates.make_equality(subject, constant)


def _make_constant_inequality(constant: Term) -> Relation:
    return lambda subject, _: negate_predicate(predicates.make_equality(subject, constant))


def _make_ordering(op: TermOp) -> Relation:
    return lambda subject, args: predicates.make_ordering(op, subject, args[0])


def _make_sign_relation(op: TermOp) -> Relation:
    return lambda subject, _: predicates.make_ordering(op, subject, ZERO)


def _make_containment(op: TermOp) -> Relation:
    """Return the relation that applies `op` to the subject and every positional argument."""

    def match_all_args(subject: Term, args: Args) -> Term:
        operands = (make_term(op, "", subject, arg) for arg in terms.get_positional_args(args))
        options = (
            make_term(TermOp.IS, key, subject, value)
            for key, value in terms.get_keyword_args(args).items()
        )
        return join_predicates(TermOp.AND, *operands, *options)

    return match_all_args


def _make_text_relation(op: TermOp) -> Relation:
    """Return the relation that applies `op` to a string argument, and searches for a regex."""

    def match_text(subject: Term, args: Args) -> Term:
        if args[0].op is TermOp.REGEX:
            return predicates.make_pattern_match(subject, args[0])
        if len(args) > 1 and terms.make_string("ignoreCase") in terms.get_entries(args[1]):
            return make_term(TermOp.IS, "nearly", subject, *args)
        return (
            match_expected(subject, args[0])
            if op is TermOp.EQ
            else make_term(op, "", subject, args[0])
        )

    return match_text


def _make_combination(op: TermOp) -> Relation:
    return lambda subject, args: join_predicates(
        op, *(match_expected(subject, arg) for arg in args)
    )


def _project_subject(projection: Callable[[Term], Term], relation: Relation) -> Relation:
    """Return `relation` applied to `projection(subject)`."""
    return lambda subject, args: relation(projection(subject), args)


def _project_field(field_name: str, relation: Relation) -> Relation:
    return lambda subject, args: relation(terms.get_field(subject, field_name), args)


def _collect_varargs(args: Args) -> Term:
    """Return `args` as a list, unless its only element may already be a collection."""
    return (
        args[0] if len(args) == 1 and args[0].op not in terms.SCALAR_OPS else terms.make_list(*args)
    )


def _match_pattern(subject: Term, args: Args) -> Term:
    return predicates.make_pattern_match(subject, args[0])


def _match_instance(subject: Term, args: Args) -> Term:
    return predicates.make_type_test(subject, args[0]) if args else TRUE


def _match_exact_type(subject: Term, args: Args) -> Term:
    return join_predicates(
        TermOp.AND,
        predicates.make_type_test(subject, args[0]),
        make_term(TermOp.IS, "exact", subject, args[0]),
    )


def _match_one_of(subject: Term, args: Args) -> Term:
    """Model `isOneOf(args)`. Without arguments, the key is that of `isOne()`."""
    if not args:
        return predicates.make_equality(subject, ONE)
    return predicates.make_membership(subject, _collect_varargs(args))


def _match_range(subject: Term, args: Args) -> Term:
    lower_bound = predicates.make_ordering(TermOp.GE, subject, args[0])
    return join_predicates(
        TermOp.AND, lower_bound, predicates.make_ordering(TermOp.LE, subject, args[1])
    )


def _match_property(subject: Term, args: Args) -> Term:
    """Match a property whose dotted path is `args[0]`, and its value if `args[1]` exists."""
    if args[0].op is not TermOp.STR:
        return make_term(TermOp.IS, "property", subject, *args)
    *parent_names, property_name = args[0].text.split(".")
    for parent_name in parent_names:
        subject = terms.get_field(subject, parent_name)
    if len(args) == 1:
        return make_term(TermOp.CONTAINS, "", subject, terms.make_string(property_name))
    return match_expected(normalize_library_name(terms.get_field(subject, property_name)), args[1])


def _match_exact_elements(subject: Term, args: Args) -> Term:
    is_single_list = len(args) == 1 and args[0].op is TermOp.LIST
    return match_expected(subject, args[0] if is_single_list else terms.make_list(*args))


def _match_any_order(subject: Term, args: Args) -> Term:
    expected = _collect_varargs(args)
    if subject.is_literal and not expected.is_literal:
        subject, expected = expected, subject
    members = make_set(*expected.args) if expected.op is TermOp.LIST else expected
    return make_term(TermOp.IS, "anyorder", subject, members)


def _match_inline_snapshot(subject: Term, args: Args) -> Term:
    snapshot = terms.make_string(" ".join(args[-1].text.split()))
    return predicates.make_equality(make_term(TermOp.PRINTED, "", subject), snapshot)


def _match_snapshot(subject: Term, args: Args) -> Term:
    return make_term(
        TermOp.IS, "snapshot", subject, *(arg for arg in args if arg.op is TermOp.DICT)
    )


def _match_nth_call(mock: Term, args: Args) -> Term:
    recorded_calls = terms.get_field(terms.get_field(mock, "mock"), "calls")
    nth_call = terms.get_member(recorded_calls, predicates.apply_binary_operator("-", args[0], ONE))
    has_args = predicates.make_equality(nth_call, terms.make_list(*args[1:]))
    return join_predicates(TermOp.AND, has_args, match_any_call(mock, args[1:]))


def _match_last_call(mock: Term, args: Args) -> Term:
    return make_term(TermOp.IS, "lastcalledwith", mock, terms.make_list(*args))


def _match_only_call(mock: Term, args: Args) -> Term:
    return join_predicates(
        TermOp.AND,
        predicates.make_equality(make_call_count(mock), ONE),
        _match_last_call(mock, args),
    )


_EQUALS = _make_equality()
_CONTAINS = _make_containment(TermOp.CONTAINS)
_MATCHER_ROWS: tuple[tuple[str, int, Relation], ...] = (
    ("equal equals eq eql eqls deepequal deepequals arrayequals iterableequals", 1, _EQUALS),
    ("listequal dictequal tupleequal setequal sequenceequal multilineequal", 1, _EQUALS),
    ("equalvalues equivalent comparable arrayequal equalbycomparing value string", 1, _EQUALS),
    ("strictequal deepstrictequal", 1, _make_equality("strict")),
    ("same sameinstance theinstance identical exactly", 1, _make_equality("same")),
    ("looselyequal", 1, _make_equality("loose")),
    ("true", 0, _make_constant_equality(TRUE)),
    ("false", 0, _make_constant_equality(FALSE)),
    ("null none nil nullvalue succeed", 0, _make_constant_equality(NULL)),
    ("undefined", 0, _make_constant_equality(UNDEFINED)),
    ("zero", 0, lambda subject, _: make_term(TermOp.IS, "zero", subject)),
    ("truthy ok", 0, lambda subject, _: predicates.make_truthy(subject)),
    ("falsy", 0, lambda subject, _: negate_predicate(subject)),
    ("defined", 0, _make_constant_inequality(UNDEFINED)),
    ("exist exists inthedocument occurred error", 0, _make_constant_inequality(NULL)),
    (
        "empty emptystring emptyarray emptyiterable",
        0,
        _project_subject(terms.make_length, _make_constant_equality(ZERO)),
    ),
    ("present", 0, _project_subject(terms.make_length, _make_sign_relation(TermOp.GT))),
    ("one", 0, _match_one_of),
    (
        "exhausted",
        0,
        lambda subject, _: negate_predicate(
            make_term(TermOp.CALL, "", terms.get_field(subject, "hasNext"))
        ),
    ),
    ("causeinstance", 1, _project_field("cause", _match_instance)),
    (
        "samesize",
        1,
        lambda subject, args: predicates.make_equality(
            terms.make_length(subject), terms.make_length(args[0])
        ),
    ),
    (
        "zerointeractions",
        0,
        lambda subject, _: negate_predicate(make_term(TermOp.IS, "interactions", subject)),
    ),
    ("positive", 0, _make_sign_relation(TermOp.GT)),
    ("negative", 0, _make_sign_relation(TermOp.LT)),
    ("greater gt above after", 1, _make_ordering(TermOp.GT)),
    ("less lt below before", 1, _make_ordering(TermOp.LT)),
    ("greaterorequal greaterequal gte geq least", 1, _make_ordering(TermOp.GE)),
    ("lessorequal lessequal lte leq most", 1, _make_ordering(TermOp.LE)),
    ("between within", 2, _match_range),
    ("numerically", 2, tolerances.match_numerically),
    ("in element", 1, _match_one_of),
    ("contain contains include includes containsstring containsubstring", 1, _CONTAINS),
    ("item items containelement containelements containequal stringcontaining", 1, _CONTAINS),
    ("key containskey containskeys containkey containkeys substring", 1, _CONTAINS),
    (
        "containsall arraycontaining containsleastelementsin",
        1,
        lambda subject, args: _CONTAINS(subject, terms.get_items(args[0])),
    ),
    ("containsexactly", 1, _match_exact_elements),
    (
        "exactelements containsexactlyelements",
        1,
        lambda subject, args: match_expected(subject, _collect_varargs(args)),
    ),
    ("containsexactlyinanyorder containsinanyorder consist members", 1, _match_any_order),
    (
        "containsonly",
        1,
        lambda subject, args: make_term(TermOp.IS, "only", *_match_any_order(subject, args).args),
    ),
    ("countequal elementsmatch samemembers", 1, _match_any_order),
    ("starts startswith prefix start", 1, _make_containment(TermOp.STARTS)),
    ("ends suffix end", 1, _make_containment(TermOp.ENDS)),
    ("match matches regex regexp matchregexp stringmatching containspattern", 1, _match_pattern),
    ("matchobject objectcontaining", 1, match_subset),
    ("property entry containsentry keyvalue fieldorpropertyvalue field", 1, _match_property),
    ("length len size count", 1, _project_subject(terms.make_length, _EQUALS)),
    ("sizegreater", 1, _project_subject(terms.make_length, _make_ordering(TermOp.GT))),
    ("sizegreaterorequal", 1, _project_subject(terms.make_length, _make_ordering(TermOp.GE))),
    ("instance instanceof type typeof", 1, _match_instance),
    ("exactlyinstance", 1, _match_exact_type),
    ("any", 0, _match_instance),
    ("approx", 1, tolerances.match_approx),
    ("almostequal almostequals arrayalmostequal", 1, tolerances.match_almost_equal),
    ("allclose", 1, tolerances.match_all_close),
    ("close approximately indelta", 1, tolerances.match_close_to),
    ("closedigits", 1, tolerances.match_decimal_digits),
    (
        "inepsilon",
        2,
        lambda subject, args: predicates.make_approximate_equality(subject, args[0], ZERO, args[1]),
    ),
    ("message equalerror", 1, _project_subject(make_error_message, _EQUALS)),
    ("messagecontaining errorcontains", 1, _project_subject(make_error_message, _CONTAINS)),
    ("messagestarting", 1, _project_subject(make_error_message, _make_containment(TermOp.STARTS))),
    ("messagematching", 1, _project_subject(make_error_message, _match_pattern)),
    ("text", 1, _project_field("textContent", _make_text_relation(TermOp.EQ))),
    (
        "containtext textcontent includetext",
        1,
        _project_field("textContent", _make_text_relation(TermOp.CONTAINS)),
    ),
    ("url", 1, _project_field("url", _make_text_relation(TermOp.EQ))),
    ("title", 1, _project_field("title", _make_text_relation(TermOp.EQ))),
    ("status statuscode httpstatus", 1, _project_field("status", _EQUALS)),
    ("matchinlinesnapshot", 1, _match_inline_snapshot),
    ("matchsnapshot", 0, _match_snapshot),
    ("all and satisfyall", 1, _make_combination(TermOp.AND)),
    ("either or satisfyany", 1, _make_combination(TermOp.OR)),
    ("called awaited", 0, _project_subject(make_call_count, _make_sign_relation(TermOp.GT))),
    ("calledonce awaitedonce", 0, _project_subject(make_call_count, _make_constant_equality(ONE))),
    (
        "calledtwice",
        0,
        _project_subject(make_call_count, _make_constant_equality(terms.make_number(2))),
    ),
    ("calledtimes callcount", 1, _project_subject(make_call_count, _EQUALS)),
    ("anycall anyawait calledexactly", 0, match_any_call),
    ("nthcalled", 1, _match_nth_call),
    ("lastcalled", 0, _match_last_call),
    ("calledexactlyonce calledonceexactly", 0, _match_only_call),
)
_MATCHERS = frozendict(
    {
        key: Matcher(count, relation)
        for keys, count, relation in _MATCHER_ROWS
        for key in keys.split()
    }
    # Hamcrest's `is(value)` and `not(value)` consist of stop words, so their key is empty.
    | {"": Matcher(1, _EQUALS)}
)
