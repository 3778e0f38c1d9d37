"""The normal form of predicates, and constant folding."""

import pytest

from specproof.symbolic import predicates, terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ONE, ZERO
from specproof.symbolic.printer import format_term
from specproof.symbolic.terms import FALSE, NULL, TRUE

SUBJECT, OTHER = terms.make_name("subject"), terms.make_name("other")


# covers: review#AC-5
def test_make_equality_with_swapped_operands_returns_same_predicate():
    assert predicates.make_equality(ONE, SUBJECT) is predicates.make_equality(SUBJECT, ONE)


# covers: review#AC-5
def test_make_ordering_with_literal_on_left_mirrors_operator():
    assert format_term(predicates.make_ordering(TermOp.LT, ONE, SUBJECT)) == "subject > 1"


# covers: review#AC-5
def test_negate_predicate_on_conjunction_applies_de_morgan():
    conjunction = predicates.apply_binary_operator(
        "&&", predicates.apply_binary_operator("<", SUBJECT, ONE), OTHER
    )
    negation = predicates.negate_predicate(conjunction)
    assert format_term(negation) == "subject >= 1 or not (other)"
    assert predicates.negate_predicate(negation) is predicates.make_truthy(conjunction)


# covers: review#AC-5
def test_join_predicates_on_alternative_values_returns_membership():
    alternatives = (predicates.make_equality(SUBJECT, value) for value in (ZERO, ONE))
    assert format_term(predicates.join_predicates(TermOp.OR, *alternatives)) == "subject in [0, 1]"


# covers: review#AC-3
def test_join_predicates_with_absorbing_operand_returns_constant():
    assert predicates.join_predicates(TermOp.OR, predicates.make_truthy(SUBJECT), TRUE) is TRUE
    assert predicates.join_predicates(TermOp.AND, predicates.make_truthy(SUBJECT), FALSE) is FALSE


# covers: review#AC-5
def test_make_ordering_on_absolute_difference_returns_tolerance():
    distance = terms.make_term(TermOp.ABS, "", predicates.apply_binary_operator("-", SUBJECT, ONE))
    tolerance = terms.make_number(0.1)
    assert predicates.apply_binary_operator(
        "<", distance, tolerance
    ) is predicates.make_approximate_equality(SUBJECT, ONE, tolerance)


# covers: review#AC-1, review#AC-5
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("error", 'subject contains "error"'),
        (".*error.*", 'subject contains "error"'),
        ("^error", 'subject starts with "error"'),
        (r"error\!$", 'subject ends with "error!"'),
        ("^error$", 'subject == "error"'),
        ("error+", 'subject matches "error+"'),
    ],
)
def test_make_pattern_match_returns_simplest_equivalent_relation(pattern, expected):
    assert (
        format_term(predicates.make_pattern_match(SUBJECT, terms.make_string(pattern))) == expected
    )


# covers: review#AC-3
@pytest.mark.parametrize(
    ("symbol", "left", "right", "expected"),
    [
        ("<", ZERO, ONE, True),
        ("==", ZERO, ONE, False),
        ("==", NULL, terms.UNDEFINED, True),
        ("in", ONE, terms.make_list(ZERO, ONE), True),
        ("==", terms.make_list(SUBJECT), NULL, False),
        ("<", SUBJECT, ONE, None),
    ],
)
def test_decide_predicate_returns_none_only_if_code_under_test_matters(
    symbol, left, right, expected
):
    assert (
        predicates.decide_predicate(predicates.apply_binary_operator(symbol, left, right))
        is expected
    )


# covers: review#AC-2
def test_apply_binary_operator_on_literals_folds_unless_it_would_raise():
    assert predicates.apply_binary_operator("+", ONE, ONE) is terms.make_number(2)
    assert predicates.apply_binary_operator("+", terms.make_string("v"), ONE) is terms.make_string(
        "v1"
    )
    assert format_term(predicates.apply_binary_operator("/", ONE, ZERO)) == "1 / 0"
