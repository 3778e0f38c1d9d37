"""Interning, truncation and release of terms."""

import weakref

from specproof.symbolic import terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import Term


def make_attribute_chain(root_name: str, length: int) -> Term:
    value = terms.make_name(root_name)
    for _ in range(length):
        value = terms.get_field(value, "next")
    return value


# covers: review#AC-5
def test_make_dict_with_reordered_keys_returns_same_term():
    first, second, value = terms.make_string("a"), terms.make_string("b"), terms.make_number(1)
    assert terms.make_dict({first: value, second: value}) is terms.make_dict(
        {second: value, first: value}
    )


# covers: review#AC-2
def test_make_term_beyond_depth_limit_keeps_different_terms_distinct():
    length = terms.MAX_DEPTH * 3
    chain = make_attribute_chain("a", length)
    assert chain.depth <= terms.MAX_DEPTH + 1
    assert chain is make_attribute_chain("a", length)
    assert chain is not make_attribute_chain("b", length)


# covers: review#AC-5
def test_release_terms_frees_unused_terms_and_keeps_used_ones_interned():
    used = terms.get_field(terms.make_name("used"), "value")
    unused = weakref.ref(terms.get_field(terms.make_name("unused"), "value"))
    assert unused() is not None
    terms.release_terms()
    assert unused() is None
    assert terms.get_field(terms.make_name("used"), "value") is used
    assert terms.make_term(TermOp.CONST, "true") is terms.TRUE


# covers: review#AC-6
def test_term_op_repr_equals_string_repr_that_acceptances_hash():
    assert ascii([TermOp.EQ, TermOp.UNKNOWN_ARGUMENT]) == "['eq', 'given']"
