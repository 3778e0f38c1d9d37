"""Other forms of an old predicate that the rest of the change makes equal to it."""

from collections.abc import Iterator, Mapping, Set
from functools import cache

from specproof.symbolic import predicates, terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import TestSummary
from specproof.symbolic.terms import NULL, Term, make_term


def collect_pinned_values(summary: TestSummary) -> dict[Term, Term]:
    """Map each value that `summary` always asserts to equal a constant to that constant."""
    return {
        predicate.args[0]: predicate.args[1]
        for assertion in summary.explicit_assertions
        if (predicate := assertion.predicate).op is TermOp.EQ
        and predicate.text != "loose"
        and not assertion.path_conditions
        and terms.is_constant(predicate.args[1])
    }


def substitute_pinned_value(predicate: Term, pinned_values: Mapping[Term, Term]) -> Term | None:
    """Return `a == 3` for `a == b`, if another assertion pins `b` to 3."""
    if predicate.op is TermOp.NOT:
        relation = substitute_pinned_value(predicate.args[0], pinned_values)
        return relation and make_term(TermOp.NOT, "", relation)
    if predicate.op not in terms.RELATION_OPS or len(predicate.args) < 2:
        return None
    subject, expected, *options = predicate.args
    # One value that is read twice, as before and after an action, is one term.
    if subject is expected or expected not in pinned_values:
        return None
    return make_term(predicate.op, predicate.text, subject, pinned_values[expected], *options)


def assume_conditions(predicate: Term, conditions: Set[Term]) -> Term:
    """Return `predicate` with each value that depends on one of `conditions` decided.

    A variable that a handler assigns is the exception, once the test asserts that it is raised.
    """

    @cache
    def convert_part(part: Term) -> Term:
        if part.op is TermOp.CHOICE and part.args[0] in conditions:
            return convert_part(part.args[1])
        return make_term(part.op, part.text, *map(convert_part, part.args)) if part.args else part

    return convert_part(predicate)


def iter_optional_forms(predicate: Term) -> Iterator[Term]:
    """Yield `predicate` as it is written once its nullable subject has become an `Optional`."""
    relation = predicate.args[0] if predicate.op is TermOp.NOT else predicate
    if relation.op is not TermOp.EQ:
        return
    subject, expected = relation.args
    length = terms.make_length(subject)
    if relation is not predicate:
        if expected is NULL:
            yield predicates.make_ordering(TermOp.GT, length, predicates.ZERO)
        return
    factory = terms.get_field(terms.make_name("Optional"), "empty" if expected is NULL else "of")
    arguments = () if expected is NULL else (expected,)
    yield make_term(TermOp.EQ, "", subject, make_term(TermOp.CALL, "", factory, *arguments))
    if expected is NULL:
        yield make_term(TermOp.EQ, "", length, predicates.ZERO)
    else:
        yield make_term(TermOp.CONTAINS, "", subject, expected)
