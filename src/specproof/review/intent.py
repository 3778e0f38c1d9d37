"""Explains unmatched assertions by the production change, or by data that the test gained."""

import copy
import re
from collections.abc import Callable, Iterator
from functools import cached_property

from specproof.review.assertion_index import get_expected_value, get_relation, get_subject
from specproof.review.assertion_matching import TestPair
from specproof.review.equivalence import MISSING
from specproof.review.extensions import DataExtension, collect_input_words, is_renamed_data
from specproof.review.impact_analysis import ImpactAnalysis
from specproof.review.protocol import TestGuards
from specproof.review.quoting import SOURCE_OPS, format_assertion, format_difference
from specproof.review.removed_symbols import RemovedSymbol, RemovedSymbols
from specproof.review.subject_changes import SubjectChange
from specproof.review.value_edits import Hunk, TestVocabulary, ValueEdits
from specproof.review.value_tokens import list_value_tokens
from specproof.review.weakenings import AssertionChange
from specproof.symbolic import terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import Assertion
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.symbolic.terms import Term

type Explanations = dict[Assertion, AssertionChange | None]
"""The finding that replaces the error for an old assertion. None if there is no finding."""

_ERROR_LIST_PATTERN = r"(?i)err|violation|problem|issue|failure|reject|invalid|denied"
_BROAD_TYPE_NAMES = frozenset({"Exception", "BaseException", "Error", "Throwable", "Object"})


class IntentAnalysis:
    def __init__(self, impact: ImpactAnalysis, guards: TestGuards) -> None:
        self._impact, self.guards = impact, guards
        self._removed_symbols = RemovedSymbols(impact)
        self.value_edits = ValueEdits(impact)

    def explain_changes(self, pair: TestPair) -> Explanations:
        """Explain what it can of `pair.unmatched`, and add the edited forms to `pair.matches`."""
        if pair.new_test is None:
            return self._explain_deletion(pair)
        if not pair.unmatched:
            return {}
        explanations: Explanations = dict.fromkeys(self._match_extensions(pair))
        matcher = _EditedValueMatcher(pair, self.value_edits)
        for old in pair.unmatched:
            if old not in explanations and (
                change := self._explain_edited_value(pair, old, matcher)
                or self._explain_removed_assertion(pair, old)
                or self._explain_renamed_data(pair, old, matcher)
            ):
                explanations[old] = change
        return explanations

    def _explain_deletion(self, pair: TestPair) -> Explanations:
        test = pair.old_test
        symbols = []
        for old in pair.unmatched:
            if (symbol := self._removed_symbols.find_tested_symbol(old, test)) is None:
                return {}
            symbols.append(symbol)
        if not symbols or self.guards.is_approved(test):
            return {}
        message = f"was deleted with `{symbols[0].name}`, which it tested"
        cause = self._describe_removal(symbols[0])
        return {
            old: AssertionChange("deleted-test", message, old, severity="note", cause=cause)
            for old in pair.unmatched
        }

    def _describe_removal(self, symbol: RemovedSymbol) -> str:
        if self._impact.new.tree.has_path(symbol.path):
            return f"production code was removed from {symbol.path}"
        return f"the production code {self._impact.new.find_deleted_root(symbol.path)} was deleted"

    def _match_extensions(self, pair: TestPair) -> list[Assertion]:
        """Match the assertions whose data was extended, and return the old ones."""
        extension = DataExtension(pair)

        def match_assertions(is_match: Callable[[Assertion, Assertion], bool]) -> None:
            for old in pair.unmatched:
                candidates = () if old in matched else _iter_edited_forms(pair, old)
                new = next((new for new in candidates if is_match(old, new)), None)
                if new and not self.guards.is_approved(pair.old_test):
                    pair.matches[new].append(old)
                    matched[old] = None

        matched: dict[Assertion, None] = {}
        match_assertions(extension.is_extended)
        if matched or extension.is_added_input_asserted():
            match_assertions(extension.is_adapted)
        return list(matched)

    def _explain_edited_value(
        self, pair: TestPair, old: Assertion, matcher: _EditedValueMatcher
    ) -> AssertionChange | None:
        for new in _iter_edited_forms(pair, old):
            if hunk := matcher.find_hunk(old, new):
                if self.is_guarded(pair.old_test):
                    return None
                pair.matches[new].append(old)
                location = f"{hunk.path}:{hunk.line}"
                return AssertionChange(
                    "changed-expectation",
                    f"follows an edit of {location}: {format_difference(pair, old, new)}",
                    old,
                    new,
                    severity="warning",
                    cause=hunk.cause,
                )
        return None

    def _explain_removed_assertion(self, pair: TestPair, old: Assertion) -> AssertionChange | None:
        """Explain an assertion on a removed symbol, unless another assertion replaces it."""
        symbol = self._removed_symbols.find_accessed_symbol(get_subject(old), pair.old_test)
        if not symbol or symbol.name in pair.new_summary.names:
            return None
        has_replacement = any(
            new not in pair.matches for new in pair.new_summary.explicit_assertions
        )
        if has_replacement or self.is_guarded(pair.old_test):
            return None
        message = (
            f"no longer asserts {format_assertion(old)}, "
            f"and production code no longer has `{symbol.name}`"
        )
        cause = self._describe_removal(symbol)
        return AssertionChange("removed-check", message, old, severity="warning", cause=cause)

    def _explain_renamed_data(
        self, pair: TestPair, old: Assertion, matcher: _EditedValueMatcher
    ) -> AssertionChange | None:
        for new in _iter_edited_forms(pair, old):
            is_renamed = is_renamed_data(pair, old, new) or (
                get_relation(old).args[1:] == get_relation(new).args[1:]
                and matcher.has_renamed_input(old, new)
            )
            if is_renamed and not self.is_guarded(pair.old_test):
                pair.matches[new].append(old)
                message = f"uses other sample text: {format_difference(pair, old, new)}"
                return AssertionChange("changed-setup", message, old, new)
        return None

    def is_guarded(self, test: SymbolicTest) -> bool:
        return self.guards.is_approved(test) or self.guards.has_unchanged_criterion(test)


def _iter_edited_forms(pair: TestPair, old: Assertion) -> Iterator[Assertion]:
    """Yield the unused new assertions with the relation of `old` that run whenever it did."""
    candidates = [new for new in pair.list_candidates(old) if new not in pair.matches]
    for new in candidates[: pair.candidate_limit]:
        if (
            not new.is_implicit
            and _get_shape(new) == _get_shape(old)
            and not pair.find_added_condition(old, new)
        ):
            yield new


def _get_shape(assertion: Assertion) -> tuple[object, ...]:
    """Return what an edit of values leaves unchanged: the relation, and any tolerance."""
    predicate = assertion.predicate
    relation = predicate.args[0] if predicate.op is TermOp.NOT else predicate
    if relation.op not in terms.RELATION_OPS:
        return (predicate,)
    tolerance = relation.args[2:] if relation.op is TermOp.NEAR else ()
    return predicate.op, relation.op, relation.text, len(relation.args), tolerance


class _EditedValueMatcher:
    """Finds the production edit that an edited expected value of `pair` follows."""

    def __init__(self, pair: TestPair, value_edits: ValueEdits) -> None:
        self._pair, self._value_edits = pair, value_edits

    @cached_property
    def _input_words(self) -> set[str]:
        return collect_input_words(self._pair.old_summary)

    def find_hunk(self, old: Assertion, new: Assertion) -> Hunk | None:
        pair, old_relation, new_relation = self._pair, get_relation(old), get_relation(new)
        differences = [
            *pair.equivalence.find_differences(old_value, new_value)
            for old_value, new_value in zip(
                old_relation.args[1:], new_relation.args[1:], strict=True
            )
        ]
        if not differences or not all(
            _is_value_edit(old_part, new_part, new) for old_part, new_part in differences
        ):
            return None
        if not self._has_same_subject(old, new) or self._is_loosened(old, new):
            return None
        text = f"{pair.old_test.names[-1]} {old.node.source_text}"
        vocabulary = TestVocabulary(pair.old_summary.names, text, self._input_words)
        # A dict's differences omit its keys, so the whole values are compared.
        old_tokens, new_tokens = (
            list_value_tokens(terms.make_list(*relation.args[1:]))
            for relation in (old_relation, new_relation)
        )
        if len(new_tokens) < len(old_tokens) and not _may_shrink(old, old_tokens, new_tokens):
            return None
        return self._value_edits.find_hunk(old_tokens, new_tokens, vocabulary)

    def _has_same_subject(self, old: Assertion, new: Assertion) -> bool:
        pair, subjects = self._pair, (get_subject(old), get_subject(new))
        return (
            pair.equivalence.is_equivalent(*subjects)
            or pair.subject_classifier.classify_change(*subjects, get_expected_value(new))
            is SubjectChange.SETUP
            or self.has_renamed_input(old, new)
        )

    def has_renamed_input(self, old: Assertion, new: Assertion) -> bool:
        """Return whether the subjects differ only in text that production code replaces too."""
        differences = self._pair.equivalence.find_differences(get_subject(old), get_subject(new))
        return bool(differences) and all(
            old_part.op is new_part.op
            and old_part.op in (TermOp.STR, TermOp.REGEX)
            and self._value_edits.is_renamed(*map(list_value_tokens, (old_part, new_part)))
            for old_part, new_part in differences
        )

    def _is_loosened(self, old: Assertion, new: Assertion) -> bool:
        """Return whether `new` accepts all that `old` did, whatever the setup of its subject."""
        checker = copy.replace(self._pair.checker.swap_revisions(), is_same_subject=lambda *_: True)
        return get_expected_value(new).text in _BROAD_TYPE_NAMES or checker.implies(
            old.predicate, new.predicate
        )


def _is_value_edit(old: Term, new: Term, assertion: Assertion) -> bool:
    """Return whether `new` is data like `old`, and not a matcher or a result of the code."""
    new_parts = set(terms.iter_subterms(new))
    return (
        all(part.op in SOURCE_OPS or part is MISSING for part in new_parts)
        and (new.is_literal or new is MISSING or not old.is_literal)
        and get_subject(assertion) not in new_parts
    )


def _may_shrink(old: Assertion, old_tokens: list[str], new_tokens: list[str]) -> bool:
    """Return whether the expected value of `old` can lose tokens and still reject as much."""
    if set(new_tokens) - set(old_tokens):
        return True
    expected = get_expected_value(old)
    is_exact = old.predicate.op is TermOp.EQ and all(
        part.op is not TermOp.MATCHER for part in terms.iter_subterms(expected)
    )
    lists_errors = expected.op is not TermOp.STR and re.search(
        _ERROR_LIST_PATTERN, old.node.source_text
    )
    return is_exact and bool(new_tokens) and not lists_errors
