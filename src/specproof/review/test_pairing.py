"""Finds the new test that each old test became."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from specproof.review.assertion_index import get_subject
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.text.paths import get_parent_directory

_PAIRING_KEYS: tuple[Callable[[SymbolicTest], Hashable], ...] = (
    lambda test: (test.id, test.parameter_set, test.source_text),
    lambda test: (test.id, test.parameter_set),
    lambda test: (test.id, test.source_text),
    lambda test: test.id,
    lambda test: (test.names, test.source_text),
    lambda test: test.source_text.partition("\n")[2] or test,
    lambda test: (get_parent_directory(test.path), test.names),
    lambda test: test.names[-1],
    lambda test: re.sub(r"^test|^should|_", "", test.names[-1].lower()) or test,
)
"""From the most to the least specific. A key that is the test itself matches no other test."""
_MIN_SIMILARITY = 0.5
_MAX_TESTS_PER_FEATURE = 50
_MAX_CANDIDATES_PER_TEST = 3
_MIN_FEATURE_LINE_LENGTH = 9


def pair_tests(
    old_tests: list[SymbolicTest], new_tests: list[SymbolicTest]
) -> tuple[dict[SymbolicTest, SymbolicTest], list[SymbolicTest]]:
    """Return the new test for each old test that has one, and the new tests that match no key.

    Tests are paired by id, source text or name, and the remaining ones by similarity.
    """
    new_by_old: dict[SymbolicTest, SymbolicTest] = {}
    for get_key in _PAIRING_KEYS:
        candidates_by_key = defaultdict(list)
        for test in reversed(_list_unpaired(new_tests, new_by_old)):
            candidates_by_key[get_key(test)].append(test)
        for test in old_tests:
            if test not in new_by_old and (candidates := candidates_by_key[get_key(test)]):
                new_by_old[test] = candidates.pop()
    added_tests = _list_unpaired(new_tests, new_by_old)
    removed_tests = [test for test in old_tests if test not in new_by_old]
    if removed_tests and added_tests:
        new_by_old |= _pair_by_similarity(removed_tests, added_tests)
    return new_by_old, added_tests


def _list_unpaired(
    new_tests: list[SymbolicTest], new_by_old: dict[SymbolicTest, SymbolicTest]
) -> list[SymbolicTest]:
    paired_tests = set(new_by_old.values())
    return [test for test in new_tests if test not in paired_tests]


def _pair_by_similarity(
    old_tests: list[SymbolicTest], new_tests: list[SymbolicTest]
) -> dict[SymbolicTest, SymbolicTest]:
    """Pair tests that were renamed and edited at once, by the fraction of shared features."""
    tests_by_feature = defaultdict(list)
    for new_test in new_tests:
        for feature in _extract_features(new_test):
            tests_by_feature[feature].append(new_test)
    scored_pairs = []
    for old_test in old_tests:
        features = _extract_features(old_test)
        shared_counts = Counter(
            *tests_by_feature[feature][:_MAX_TESTS_PER_FEATURE] for feature in features
        )
        for new_test, shared_count in shared_counts.most_common(_MAX_CANDIDATES_PER_TEST):
            scored_pairs.append((shared_count / len(features), old_test, new_test))
    new_by_old: dict[SymbolicTest, SymbolicTest] = {}
    paired_tests = set()
    for similarity, old_test, new_test in sorted(scored_pairs, key=lambda pair: -pair[0]):
        is_available = old_test not in new_by_old and new_test not in paired_tests
        if similarity >= _MIN_SIMILARITY and is_available:
            new_by_old[old_test] = new_test
            paired_tests.add(new_test)
    return new_by_old


def _extract_features(test: SymbolicTest) -> list[Hashable]:
    """Return the distinct lines, assertion subjects, predicates and words of `test`."""
    lines = ("".join(line.split()) for line in test.source_text.splitlines()[1:])
    assertions = test.summary.explicit_assertions
    features = (
        *(line for line in lines if len(line) >= _MIN_FEATURE_LINE_LENGTH),
        *map(get_subject, assertions),
        *(assertion.predicate for assertion in assertions),
        *re.findall(r"\w+", test.source_text.partition("\n")[2]),
    )
    return list(dict.fromkeys(features))
