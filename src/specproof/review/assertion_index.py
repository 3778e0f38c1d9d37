"""Accessors for the parts of an assertion, and an index of assertions by those parts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, islice

from specproof.symbolic import terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.summary import Assertion
from specproof.symbolic.terms import FALSE, NULL, Term

MAX_CANDIDATES = 150
"""The most new assertions to try for each old one. The limit keeps the run time linear."""


def get_relation(assertion: Assertion) -> Term:
    """Return the first relation of the predicate, below any `not`, `and` or `or`."""
    relation = assertion.predicate
    while relation.op in terms.LOGICAL_OPS:
        relation = relation.args[0]
    return relation


def get_subject(assertion: Assertion) -> Term:
    """Return the value under test. For an implicit assertion, that is the call."""
    return (get_relation(assertion).args or (NULL,))[0]


def get_expected_value(assertion: Assertion) -> Term:
    return (get_relation(assertion).args[1:] or (NULL,))[0]


def get_conditional_key(assertion: Assertion) -> tuple[Term, ...]:
    """Return the predicate of `assertion`, followed by its path conditions."""
    return (assertion.predicate, *(guard.condition for guard in assertion.path_conditions))


def is_reachable(assertion: Assertion) -> bool:
    return all(guard.condition is not FALSE for guard in assertion.path_conditions)


class AssertionIndex:
    """Looks up the new assertions that are most likely to match an old one."""

    def __init__(self, assertions: Iterable[Assertion]) -> None:
        self.assertions = list(assertions)
        self._assertions_by_key: dict[Hashable, list[Assertion]] = defaultdict(list)
        for assertion in self.assertions:
            for key in _list_keys(assertion):
                self._assertions_by_key[key].append(assertion)

    def iter_identical(self, assertion: Assertion) -> Iterator[Assertion]:
        """Yield the assertions with the same predicate, those of the same parameter set first."""
        return self._iter_by_keys(_list_keys(assertion)[:2])

    def list_candidates(self, assertion: Assertion) -> list[Assertion]:
        """List up to `MAX_CANDIDATES` assertions, the most similar to `assertion` first."""
        keys = [*_list_keys(assertion), *get_access_path(get_subject(assertion))[1:]]
        candidates = chain(self._iter_by_keys(keys), self.assertions)
        return list(dict.fromkeys(islice(candidates, MAX_CANDIDATES)))

    def _iter_by_keys(self, keys: list[Hashable]) -> Iterator[Assertion]:
        return (*self._assertions_by_key.get(key, ()) for key in keys)


def _list_keys(assertion: Assertion) -> list[Hashable]:
    """List the index keys of `assertion`, from the most to the least specific."""
    subject, parameters = get_subject(assertion), assertion.parameter_set.value
    expectation = (get_relation(assertion).op, get_expected_value(assertion))
    keys: list[Hashable] = [(assertion.predicate, parameters), assertion.predicate, subject]
    if parameters is not NULL:
        keys += [("parameters", parameters), assertion.parameter_set.ordinal]
    return [*keys, (*expectation, terms.get_callee_name(subject) or subject.text), expectation]
