"""Implication between the predicates of two revisions."""

import operator

import pytest

from specproof.languages import registry
from specproof.symbolic import predicates, terms
from specproof.symbolic.implication import ImplicationChecker
from specproof.symbolic.printer import format_term
from specproof.symbolic.terms import NULL, Term

SUBJECT = terms.make_name("subject")


def is_implied(new: Term, old: Term, language: str = "python") -> bool:
    traits = registry.get_language(language).semantics.traits
    checker = ImplicationChecker(operator.is_, operator.is_, traits, lambda name, base_name: False)
    return checker.implies(new, old)


def make_comparison(symbol: str, value: float, subject: Term = SUBJECT) -> Term:
    return predicates.apply_binary_operator(symbol, subject, terms.make_number(value))


def make_tolerance(tolerance: float) -> Term:
    return predicates.make_approximate_equality(
        SUBJECT, predicates.ONE, terms.make_number(tolerance)
    )


def make_match(pattern: str) -> Term:
    return predicates.make_pattern_match(SUBJECT, terms.make_string(pattern))


# covers: review#AC-1, review#AC-5
@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        (make_comparison(">", 5), make_comparison(">", 4)),
        (make_comparison("<", 4), make_comparison("<", 5)),
        (make_comparison(">", 5), make_comparison(">=", 5)),
        (make_comparison("==", 5), make_comparison(">", 0)),
        (make_comparison("!=", 1), terms.TRUE),
        (make_comparison("==", 5), make_comparison("!=", 4)),
        (make_comparison("==", 1), make_tolerance(0.1)),
        (make_tolerance(0.01), make_tolerance(0.1)),
        (make_match("^not found$"), make_match("^not")),
        (make_match("not found"), make_match("found")),
        (
            predicates.negate_predicate(make_match("found")),
            predicates.negate_predicate(make_match("not found")),
        ),
        (
            make_comparison("==", 1, terms.get_field(SUBJECT, "id")),
            predicates.apply_binary_operator("!=", SUBJECT, NULL),
        ),
        (
            predicates.make_equality(SUBJECT, terms.make_list(predicates.ONE)),
            make_comparison("==", 1, terms.make_length(SUBJECT)),
        ),
        (
            make_comparison("==", 1),
            predicates.make_membership(SUBJECT, terms.make_list(predicates.ZERO, predicates.ONE)),
        ),
    ],
    ids=format_term,
)
def test_implies_holds_only_from_stronger_to_weaker(stronger, weaker):
    assert is_implied(stronger, weaker)
    assert not is_implied(weaker, stronger)


# covers: review#AC-2
def test_implies_with_other_value_or_subject_is_false():
    old = make_comparison("==", 1)
    assert not is_implied(make_comparison("==", 2), old)
    assert not is_implied(make_comparison("==", 1, terms.make_name("other")), old)


# covers: review#AC-1
@pytest.mark.parametrize(
    ("language", "subtype", "base_type"),
    [("python", "KeyError", "LookupError"), ("java", "IllegalStateException", "RuntimeException")],
)
def test_implies_follows_builtin_exception_hierarchy(language, subtype, base_type):
    narrow, broad = (
        predicates.make_type_test(SUBJECT, terms.make_name(name)) for name in (subtype, base_type)
    )
    assert is_implied(narrow, broad, language)
    assert not is_implied(broad, narrow, language)


# covers: review#AC-1, review#AC-5
@pytest.mark.parametrize(("language", "expected"), [("python", True), ("javascript", False)])
def test_implies_equates_falsy_with_empty_only_if_language_does(language, expected):
    is_empty = make_comparison("==", 0, terms.make_length(SUBJECT))
    assert is_implied(predicates.negate_predicate(SUBJECT), is_empty, language) is expected
