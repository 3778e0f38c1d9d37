"""Compares each affected old test with the new test that it became."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from functools import cache, cached_property

from specproof.model.findings import Finding
from specproof.review.assertion_index import AssertionIndex, get_conditional_key
from specproof.review.assertion_matching import TestPair
from specproof.review.classification import classify_changes
from specproof.review.exclusions import find_new_command_exclusion
from specproof.review.impact_analysis import ImpactAnalysis
from specproof.review.intent import IntentAnalysis
from specproof.review.production_diff import ProductionDiff
from specproof.review.protocol import get_review_rules
from specproof.review.quoting import find_value_change, format_assertion, quote_value
from specproof.review.support_definitions import extract_identifiers
from specproof.review.test_pairing import pair_tests
from specproof.review.violations import Violation
from specproof.review.weakenings import AssertionChange, ChangedTest
from specproof.symbolic.summary import Assertion, make_flag_condition
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.symbolic.terms import NULL, Term, iter_subterms

_MAX_TESTS_PER_WORD = 50
_MAX_DUPLICATE_CANDIDATES = 10


class TestComparison:
    def __init__(self, impact: ImpactAnalysis, skipped_paths: Container[str | None]) -> None:
        """Pair the tests that `impact` selects, except in `skipped_paths`, and match assertions."""
        self._impact = impact
        self._get_behavior = cache(_extract_behavior)
        self._get_tests_by_word = cache(self._index_tests_by_word)
        paths = [path for path in impact.affected_paths if path not in skipped_paths]
        old_tests = [*impact.old.get_tests(path) for path in paths]
        self._new_tests = [*impact.new.get_tests(path) for path in paths]
        new_by_old, added_tests = pair_tests(old_tests, self._new_tests)
        production = ProductionDiff(impact.read_production_versions)
        self._pairs = []
        for old_test in old_tests:
            new_test = new_by_old.get(old_test)
            if new_test:
                self._add_command_exclusion(old_test, new_test)
            if new_test is None or self._may_differ(old_test, new_test):
                rules = get_review_rules(old_test.path, impact.languages)
                is_subclass = impact.new.is_exception_subclass
                self._pairs.append(TestPair(old_test, new_test, production, rules, is_subclass))
        self._match_assertions(added_tests)

    def _add_command_exclusion(self, old_test: SymbolicTest, new_test: SymbolicTest) -> None:
        """Add a path condition to `new_test` if a command ran `old_test` and no longer does."""
        reason = find_new_command_exclusion(
            self._impact.old.exclusions.find_exclusion_reasons(old_test),
            self._impact.new.exclusions.find_exclusion_reasons(new_test),
        )
        if reason:
            new_test.path_conditions.append(make_flag_condition("excluded", reason, "command"))

    def _may_differ(self, old_test: SymbolicTest, new_test: SymbolicTest) -> bool:
        old_key, new_key = (
            (
                test.id,
                test.source_text,
                test.parameter_set,
                [guard.condition for guard in test.path_conditions],
            )
            for test in (old_test, new_test)
        )
        return old_key != new_key or self._impact.is_test_affected(old_test)

    def _match_assertions(self, added_tests: list[SymbolicTest]) -> None:
        """Match each old assertion in its own test first, then among those other tests gained."""
        for pair in self._pairs:
            pair.match_in_same_test()
        if not any(pair.unmatched for pair in self._pairs):
            return
        added_assertions = [
            assertion
            for pair in self._pairs
            for assertion in pair.new_summary.explicit_assertions
            if assertion not in pair.matches
        ]
        added_assertions += [*test.summary.explicit_assertions for test in added_tests]
        index = AssertionIndex(added_assertions)
        for pair in self._pairs:
            pair.match_in_other_tests(index)
            pair.match_heuristically_in_same_test()
        used_assertions: set[Assertion] = {*pair.matches for pair in self._pairs}
        for pair in self._pairs:
            pair.match_heuristically_in_other_tests(index, used_assertions)

    def iter_changed_pairs(self, intent: IntentAnalysis) -> Iterator[ChangedTest]:
        """Yield each old test that has a weakened or rewritten assertion."""
        for pair in self._pairs:
            is_deleted = pair.new_test is None and pair.unmatched
            if is_deleted and (
                _is_old_test_ineffective(pair) or self._has_duplicate(pair.old_test)
            ):
                continue
            changes = [
                self._describe_change(pair, change)
                for change in classify_changes(pair, intent.explain_changes(pair))
            ]
            if changes:
                yield ChangedTest(pair.old_test, pair.new_test, changes)

    def iter_incomplete_tests(self) -> Iterator[Violation]:
        """Yield a violation for each test whose evaluation exceeded the interpreter's limits."""
        for pair in self._pairs:
            test = pair.new_test
            if test and not (pair.old_summary.is_complete and pair.new_summary.is_complete):
                finding = Finding(
                    f"{test.names[-1]} is too large to analyze completely",
                    test.path,
                    test.node.line,
                    "Read its diff, or split the test.",
                    pair.old_test.id,
                    severity="warning"
                    if pair.old_test.source_text == test.source_text
                    else "error",
                )
                yield Violation("unreadable-test", finding)

    def _has_duplicate(self, old_test: SymbolicTest) -> bool:
        """Return whether a test in the same file makes every call and assertion of `old_test`."""
        behavior = self._get_behavior(old_test)
        # Evaluating every test of a large file takes seconds, so the source text selects a few.
        tests_by_word = self._get_tests_by_word(old_test.path)
        shared_counts = Counter(
            *tests_by_word[word][:_MAX_TESTS_PER_WORD] for word in sorted(_extract_words(old_test))
        )
        candidates = shared_counts.most_common(_MAX_DUPLICATE_CANDIDATES)
        return any(behavior <= self._get_behavior(new_test) for new_test, _ in candidates)

    def _index_tests_by_word(self, path: str) -> dict[str, list[SymbolicTest]]:
        tests_by_word = defaultdict(list)
        for test in self._impact.new.get_tests(path):
            for word in _extract_words(test):
                tests_by_word[word].append(test)
        return tests_by_word

    @cached_property
    def _new_sources_and_ids(self) -> set[str]:
        return {*(test.source_text, test.id) for test in self._new_tests}

    def _describe_change(self, pair: TestPair, change: AssertionChange) -> AssertionChange:
        if change.kind == "deleted-test" and not change.message:
            return self._describe_deletion(pair, change)
        old, new = change.old, change.new
        if old and new and old.node.source_text == new.node.source_text:
            return change._replace(values=find_value_change(pair, old, new))
        return change

    def _describe_deletion(self, pair: TestPair, change: AssertionChange) -> AssertionChange:
        """Return `change` with a message, as a dropped row if its parametrized test remains."""
        test = pair.old_test
        if (
            test.parameter_set is not NULL
            and {test.source_text, test.id} & self._new_sources_and_ids
        ):
            message = f"no longer runs the row {quote_value(test.parameter_set, pair.traits)}"
            return change._replace(kind="dropped-row", message=message)
        body = pair.rules.get_test_body(test.source_text)
        old_text, new_text = (
            tree.loader.read_text(test.path) for tree in (self._impact.old, self._impact.new)
        )
        is_uncollected = (
            body and body in new_text and new_text.count(body) >= old_text.count(body) > 0
        )
        state = (
            "still exists, but the runner no longer collects it"
            if is_uncollected
            else "was deleted"
        )
        message = f"{state}, and no other test asserts {format_assertion(pair.unmatched[-1])}"
        return change._replace(message=message, cause=self._find_deleted_container(test))

    def _find_deleted_container(self, test: SymbolicTest) -> str:
        """Describe the directory, file, class or block that was deleted with `test`, if any."""
        if not self._impact.new.tree.has_path(test.path):
            return f"{self._impact.new.find_deleted_root(test.path)} was deleted"
        for length in range(len(test.names)):
            if (test.path, *test.names[:length]) not in self._new_containers:
                return f"{'::'.join((test.path, *test.names[:length]))} has no test left"
        return ""

    @cached_property
    def _new_containers(self) -> set[tuple[str, ...]]:
        return {
            (test.path, *test.names[:length])
            for test in self._new_tests
            for length in range(len(test.names))
        }


def _is_old_test_ineffective(pair: TestPair) -> bool:
    """Return whether the old test had no explicit assertion and no runner collected it."""
    is_excluded = any(guard.kind == "excluded" for guard in pair.old_test.path_conditions)
    return pair.unmatched[0].is_implicit and is_excluded


def _extract_words(test: SymbolicTest) -> set[str]:
    literals = (part.text for part in iter_subterms(test.parameter_set))
    return extract_identifiers(" ".join((test.source_text, *literals)))


def _extract_behavior(test: SymbolicTest) -> frozenset[tuple[Term, ...]]:
    """Return each call and assertion of `test` as its predicate and its path conditions."""
    return frozenset(map(get_conditional_key, test.summary.assertions))
