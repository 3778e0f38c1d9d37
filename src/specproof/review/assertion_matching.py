"""Matches each old assertion of a test to a new one that is as strong and still runs."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import islice

from specproof.review import loop_bounds, refactorings, rewrites
from specproof.review.assertion_index import (
    MAX_CANDIDATES,
    AssertionIndex,
    get_expected_value,
    get_relation,
    get_subject,
    is_reachable,
)
from specproof.review.equivalence import MISSING, TermEquivalence
from specproof.review.production_diff import ProductionDiff
from specproof.review.protocol import ReviewRules
from specproof.review.subject_changes import SubjectChange, SubjectClassifier
from specproof.review.vacuous_matches import is_vacuous_match
from specproof.symbolic import predicates, terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.implication import ImplicationChecker
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import Assertion, PathCondition, TestSummary
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.symbolic.terms import FALSE, NULL, Term

_MAX_HEURISTIC_COMPARISONS = 2000
_MAX_COMPETING_MATCHES = 4
"""How many of a new assertion's latest matches to examine before it is used again."""
_MAX_LITERAL_PARTS = 60
_LITERAL_EXPECTATION_OPS = frozenset(
    {TermOp.MATCHER, TermOp.OPTION, *terms.CONTAINER_OPS, *terms.RELATION_OPS, *terms.LOGICAL_OPS}
)
_TEST_STATE_OPS = frozenset({TermOp.LOCAL, TermOp.MOCK, TermOp.LAMBDA, TermOp.EACH})


class TestPair:
    """An old test, the new test that replaces it if any, and the matches of their assertions."""

    def __init__(
        self,
        old_test: SymbolicTest,
        new_test: SymbolicTest | None,
        production: ProductionDiff,
        rules: ReviewRules,
        is_subclass: Callable[[str, str], bool],
    ) -> None:
        self.old_test, self.new_test = old_test, new_test
        self.old_summary = old_test.summary
        self.new_summary = new_test.summary if new_test else TestSummary()
        self.production, self.rules = production, rules
        self.traits = old_test.module.traits
        shared_names = self.old_summary.names & self.new_summary.names
        self.equivalence = TermEquivalence(production, self.traits, shared_names)
        self.subject_classifier = SubjectClassifier(self.old_summary, self.equivalence)
        self._is_subclass = is_subclass
        self._get_rewritten_predicates = cache(lambda old: [*self._iter_rewritten_predicates(old)])
        is_equivalent = self.equivalence.is_equivalent
        self.checker = ImplicationChecker(is_equivalent, is_equivalent, self.traits, is_subclass)
        self._exact_checker = ImplicationChecker(
            operator.is_, operator.is_, self.traits, is_subclass
        )
        self.matches: dict[Assertion, list[Assertion]] = defaultdict(list)
        """For each new assertion, the old assertions that it matches."""
        self.heuristic_matches: list[tuple[Assertion, Assertion]] = []
        """The `(old, new)` matches that are plausible refactorings, but not proven."""
        distinct_assertions = {
            (
                assertion.predicate,
                assertion.path_conditions,
                assertion.call_index,
                assertion.node,
            ): assertion
            for assertion in filter(is_reachable, self.old_summary.explicit_assertions)
        }
        self.unmatched = list(distinct_assertions.values())
        """The old assertions that have no match yet."""

    @cached_property
    def _explicit_index(self) -> AssertionIndex:
        return AssertionIndex(new for new in self.new_summary.assertions if not new.is_implicit)

    @cached_property
    def _implicit_index(self) -> AssertionIndex:
        return AssertionIndex(new for new in self.new_summary.assertions if new.is_implicit)

    @cached_property
    def old_statements(self) -> set[str]:
        """The normalized source text of each old assertion."""
        return {old.node.normalized_text for old in self.old_summary.explicit_assertions}

    @property
    def candidate_limit(self) -> int:
        """How many candidates to compare heuristically, which is slow, with each old assertion."""
        return max(3, _MAX_HEURISTIC_COMPARISONS // max(1, len(self.unmatched)))

    def list_candidates(self, old: Assertion) -> list[Assertion]:
        """List the assertions of the new test that may match `old`, the most similar first."""
        calls = self._implicit_index.list_candidates(old) if old.predicate.op is TermOp.RUNS else []
        return calls + self._explicit_index.list_candidates(old)

    def match_in_same_test(self) -> None:
        self._match_assertions(self._explicit_index.iter_identical, lambda old, new: True)
        self._match_assertions(self.list_candidates, self.is_subsumed_by)

    def match_in_other_tests(self, index: AssertionIndex) -> None:
        self._match_assertions(index.list_candidates, self.is_subsumed_by)

    def match_heuristically_in_same_test(self) -> None:
        def is_unused(new: Assertion, old: Assertion) -> bool:
            # A match of one statement cannot also be a heuristic match of another.
            matches = self.matches.get(new, ())[-_MAX_COMPETING_MATCHES:]
            return all(is_same_execution(match, old) for match in matches)

        def iter_candidates(old: Assertion) -> Iterator[Assertion]:
            candidates = (new for new in self.list_candidates(old) if is_unused(new, old))
            return islice(candidates, self.candidate_limit)

        self.heuristic_matches = self._match_assertions(iter_candidates, self.is_heuristic_match)

    def match_heuristically_in_other_tests(
        self, index: AssertionIndex, used_assertions: set[Assertion]
    ) -> None:
        """Match assertions in `index` with the same text, and add them to `used_assertions`."""

        def iter_candidates(old: Assertion) -> Iterator[Assertion]:
            candidates = (
                new
                for new in index.list_candidates(old)
                if new.node.normalized_text == old.node.normalized_text
                and new not in used_assertions
                and new not in self.matches
            )
            return islice(candidates, self.candidate_limit)

        self.heuristic_matches += self._match_assertions(iter_candidates, self.is_heuristic_match)
        used_assertions.update(self.matches)

    def _match_assertions(
        self,
        find_candidates: Callable[[Assertion], Iterable[Assertion]],
        is_match: Callable[[Assertion, Assertion], bool],
    ) -> list[tuple[Assertion, Assertion]]:
        """Match each unmatched assertion to its first valid candidate. Return the new matches."""
        matches, unmatched = [], []
        for old in self.unmatched:
            for new in find_candidates(old):
                if (
                    self._is_available(new, old)
                    and is_match(old, new)
                    and _has_same_inputs(old, new)
                    and not self.find_added_condition(old, new)
                ):
                    self.matches[new].append(old)
                    matches.append((old, new))
                    break
            else:
                unmatched.append(old)
        self.unmatched = unmatched
        return matches

    def _is_available(self, new: Assertion, old: Assertion) -> bool:
        """Return whether `new` can match `old` in addition to its existing matches.

        Assertions at two stages of a test, or about two values, need two new assertions.
        """
        for match in self.matches.get(new, ())[-_MAX_COMPETING_MATCHES:]:
            if match.parameter_set is not old.parameter_set:
                continue
            if match.effect_index != old.effect_index or match.predicate is old.predicate:
                return False
            is_unchanged = match.predicate is new.predicate and match.node is not old.node
            if is_unchanged and not self._exact_checker.implies(new.predicate, old.predicate):
                return False
        return True

    def is_subsumed_by(self, old: Assertion, new: Assertion) -> bool:
        """Return whether `old` passes whenever `new` passes."""
        if self.checker.implies(new.predicate, old.predicate):
            return not is_vacuous_match(old, new, self.production)
        # `a or b` is represented as `b` under the condition `not a`, so `a` implies it too.
        alternatives = (
            predicates.negate_predicate(guard.condition)
            for guard in old.path_conditions
            if guard.kind == "if" and guard.cause is old.node
        )
        return any(
            self.checker.implies(new.predicate, predicate)
            for predicate in (*alternatives, *self._get_rewritten_predicates(old))
        )

    @cached_property
    def _pinned_values(self) -> dict[Term, Term]:
        return rewrites.collect_pinned_values(self.new_summary)

    @cached_property
    def _raised_conditions(self) -> set[Term]:
        assertions = (new for new in self.new_summary.assertions if not new.path_conditions)
        return {new.predicate for new in assertions if new.predicate.op is TermOp.RAISES}

    def _iter_rewritten_predicates(self, old: Assertion) -> Iterator[Term]:
        if self._raised_conditions:
            predicate = rewrites.assume_conditions(old.predicate, self._raised_conditions)
            yield from {predicate} - {old.predicate}
        if pinned := rewrites.substitute_pinned_value(old.predicate, self._pinned_values):
            yield pinned
        name = terms.get_callee_name(get_subject(old))
        if name and self.production.has_new_property(self.rules.has_optional_result, name):
            yield from rewrites.iter_optional_forms(old.predicate)

    def is_heuristic_match(self, old: Assertion, new: Assertion) -> bool:
        """Return whether `new` asserts the relation of `old` about a value with another setup."""
        has_same_text = old.node.normalized_text == new.node.normalized_text
        if old.predicate.text == "verifies" and not has_same_text:
            return _list_called_names(old) == _list_called_names(new)
        if refactorings.is_matcher_refactoring(old.predicate, new.predicate, self.old_summary):
            return True
        is_self_comparison = get_subject(new) is get_expected_value(new) and (
            get_subject(old) is not get_expected_value(old)
        )
        if get_relation(old).op is not get_relation(new).op or is_self_comparison:
            return False
        heuristics = _HeuristicEquivalence(self, old, new, has_same_text)
        checker = ImplicationChecker(
            heuristics.is_same_subject, heuristics.is_same_value, self.traits, self._is_subclass
        )
        return checker.implies(new.predicate, old.predicate) and not is_vacuous_match(
            old, new, self.production
        )

    def find_added_condition(self, old: Assertion, new: Assertion) -> PathCondition | None:
        """Return the first condition that keeps `new` from running or failing where `old` did."""
        return next(
            (guard for guard in new.path_conditions if not self._is_satisfied(guard, old)), None
        )

    def _is_satisfied(self, guard: PathCondition, old: Assertion) -> bool:
        """Return whether the new path condition `guard` is true whenever `old` ran."""
        if guard.condition is FALSE:
            return False
        old_conditions = [old_guard.condition for old_guard in old.path_conditions]
        if guard.condition in old_conditions or any(
            self._implies_condition(old_guard, guard) for old_guard in old.path_conditions
        ):
            return True
        if guard.kind == "callback":
            return old.is_implicit
        if guard.kind == "loop":
            return loop_bounds.is_new_parametrization(guard, old)
        if guard.kind not in ("if", "skip"):
            return False
        old_kinds = {old_guard.kind for old_guard in old.path_conditions}
        if guard.exit_kind == "return" and {"callback", "if"} <= old_kinds:
            # A fake server that handles an additional route still asserts on the others.
            return True
        assertions = self._explicit_index.assertions[:MAX_CANDIDATES]
        unconditional_predicates = (new.predicate for new in assertions if not new.path_conditions)
        premise = predicates.join_predicates(TermOp.AND, *old_conditions, *unconditional_predicates)
        return self.checker.swap_revisions().implies(premise, guard.condition)

    def _implies_condition(self, old: PathCondition, new: PathCondition) -> bool:
        if old.kind == new.kind == "loop":
            return loop_bounds.covers_iterations(
                old.condition, new.condition, self.equivalence
            ) or (
                old.source_text == new.source_text
                and not loop_bounds.has_literal_bounds(new.condition)
                and self._has_same_operands(old, new)
            )
        if (
            {old.kind, new.kind} <= {"if", "skip"}
            and old.source_text == new.source_text
            and new.source_text
        ):
            return self._has_same_operands(old, new)
        return old.kind == new.kind and (
            new.kind == "handler"
            or self.checker.swap_revisions().implies(old.condition, new.condition)
        )

    def _has_same_operands(self, old: PathCondition, new: PathCondition) -> bool:
        """Return whether the conditions differ in no literal that a relation compares directly."""
        operands = {
            *part.args
            for part in terms.iter_subterms(old.condition)
            if part.op in terms.RELATION_OPS
        }
        differences = self.equivalence.find_differences(old.condition, new.condition)
        return not any(old_part.is_literal and old_part in operands for old_part, _ in differences)


class _HeuristicEquivalence:
    """Compares the operands of the assertions `old` and `new`, and tolerates another setup."""

    def __init__(self, pair: TestPair, old: Assertion, new: Assertion, has_same_text: bool) -> None:
        self._pair, self._old, self._new = pair, old, new
        self._old_subject, self._new_subject = get_subject(old), get_subject(new)
        self._has_same_text = has_same_text

    def is_same_subject(self, old: Term, new: Term) -> bool:
        pair, expected = self._pair, get_expected_value(self._old)
        if pair.equivalence.is_equivalent(old, new):
            return True
        change = pair.subject_classifier.classify_change(old, new, expected, self._has_same_text)
        if change is not SubjectChange.OTHER_VALUE:
            return change is SubjectChange.SETUP
        # `@Test(expected = ...)` accepted an exception from any call in the test.
        is_annotation = self._old.node.op is NodeOp.ANNOTATION
        if is_annotation and get_relation(self._new).op in (TermOp.RAISES, TermOp.TYPE):
            return True
        # A weaker relation is true of many values, so another subject may prove less.
        return (
            self._old.predicate.op in (TermOp.EQ, TermOp.NEAR, TermOp.TYPE)
            and expected is not NULL
            and refactorings.is_subject_refactoring(old, new, pair.old_summary, pair.production)
        )

    def is_same_value(self, old: Term, new: Term) -> bool:
        pair = self._pair
        # The result of a round trip through the subject is not a literal expectation.
        if (
            self._has_same_text
            and old.op is new.op is TermOp.CALL
            and self._old_subject in terms.iter_subterms(old)
            and self._new_subject in terms.iter_subterms(new)
        ):
            return True
        if refactorings.is_value_refactoring(old, new, self._new_subject, pair.production):
            return True
        find_differences = pair.equivalence.find_differences
        subject_differences = find_differences(self._old_subject, self._new_subject)
        literal_parts = _collect_literal_parts(old)
        return all(
            (old_part, new_part) in subject_differences
            or (self._has_same_text and old_part not in literal_parts and old_part is not MISSING)
            or self._is_computed_part(old_part, new_part, old)
            for old_part, new_part in find_differences(old, new)
        )

    def _is_computed_part(self, old_part: Term, new_part: Term, old_value: Term) -> bool:
        """Return whether both parts of the expected value come from setup, not from a literal."""
        if not (self._has_same_text or _is_restructured_part(old_part, new_part, old_value)):
            return False
        if any(
            terms.is_constant(part) or part.op in _LITERAL_EXPECTATION_OPS or part is MISSING
            for part in (old_part, new_part)
        ):
            return False
        added_parts = set(terms.iter_subterms(new_part)) - set(terms.iter_subterms(old_part))
        return added_parts.isdisjoint(get_access_path(self._new_subject)[:3])


def is_same_execution(first: Assertion, second: Assertion) -> bool:
    """Return whether both assertions come from one statement and one parameter set."""
    return first.node is second.node and first.parameter_set is second.parameter_set


def _is_restructured_part(old_part: Term, new_part: Term, old_value: Term) -> bool:
    """Return whether a proper part of `old_value` changed in more than a member's name."""
    is_renamed_member = (
        old_part.op in (TermOp.ATTR, TermOp.KW)
        and old_part.op is new_part.op
        and old_part.args == new_part.args
    )
    return old_part is not old_value and not is_renamed_member


def _list_called_names(assertion: Assertion) -> list[str]:
    return re.findall(r"(\w+)\(", assertion.node.source_text)


def _collect_literal_parts(expected: Term) -> set[Term]:
    """Return the parts of `expected`, without the setup objects that some of them are read from."""
    parts, pending_parts = set(), [expected]
    while pending_parts:
        part = pending_parts.pop()
        if part in parts:
            continue
        parts.add(part)
        is_read = part.op in (
            TermOp.ATTR,
            TermOp.INDEX,
            TermOp.LAMBDA,
        ) and not terms.get_dotted_name(part)
        if (
            not is_read
            or part.args[0].op in (TermOp.STR, TermOp.TEXT)
            or _is_built_from_literals(part.args[0])
        ):
            pending_parts += part.args
    return parts


def _is_built_from_literals(value: Term) -> bool:
    """Return whether `value`, such as a builder chain, uses no object that the test set up."""
    parts = list(islice(terms.iter_subterms(value), _MAX_LITERAL_PARTS))
    return len(parts) < _MAX_LITERAL_PARTS and not any(part.op in _TEST_STATE_OPS for part in parts)


def _has_same_inputs(old: Assertion, new: Assertion) -> bool:
    """Return whether the inputs of the old parameter set still reach the code under test.

    They may reach it through an earlier call, and so not appear in the subject.
    """
    if old.parameter_set.value is NULL or old.parameter_set.value is new.parameter_set.value:
        return True
    return old.parameter_set.inputs <= new.parameter_set.literals.union(
        terms.iter_subterms(new.predicate)
    )
