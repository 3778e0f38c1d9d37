"""The mapping from matcher names to predicates."""

import pytest

from specproof.symbolic import predicates, terms
from specproof.symbolic.matchers import apply_matcher, parse_matcher_name
from specproof.symbolic.operations import TermOp

SUBJECT = terms.make_name("total")
ONE, TWO = terms.make_number(1), terms.make_number(2)


# covers: review#AC-5
@pytest.mark.parametrize(
    ("name", "expected_key", "expected_negation"),
    [
        ("toBeGreaterThan", "greater", False),
        ("is_greater_than", "greater", False),
        ("isNotEqualTo", "equal", True),
        ("assertIsNot", "same", True),
    ],
)
def test_parse_matcher_name_removes_stop_words(name, expected_key, expected_negation):
    assert parse_matcher_name(name) == (expected_key, expected_negation)


# covers: review#AC-1
def test_apply_matcher_with_unknown_name_keeps_arguments():
    predicate = apply_matcher("toBeDivisibleBy", SUBJECT, (TWO,))
    assert predicate is terms.make_term(TermOp.IS, "divisibleby", SUBJECT, TWO)


# covers: review#AC-1
def test_apply_matcher_with_negated_containment_excludes_every_argument():
    assert predicates.get_conjuncts(apply_matcher("doesNotContain", SUBJECT, (ONE, TWO))) == (
        apply_matcher("doesNotContain", SUBJECT, (ONE,)),
        apply_matcher("doesNotContain", SUBJECT, (TWO,)),
    )
