"""Recognizes a test whose input and expected value gain data, or rename it, together."""

import unicodedata
from functools import cached_property

from specproof.review.assertion_index import get_expected_value, get_relation, get_subject
from specproof.review.assertion_matching import TestPair
from specproof.review.equivalence import MISSING, Differences
from specproof.review.value_tokens import iter_changed_ranges, list_value_tokens
from specproof.symbolic import terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import Assertion, TestSummary
from specproof.symbolic.terms import Term

_MAX_SHRINK_FACTOR = 3


class DataExtension:
    """Compares the assertions of `pair`, given that both have the same relation."""

    def __init__(self, pair: TestPair) -> None:
        self._pair = pair

    def is_extended(self, old: Assertion, new: Assertion) -> bool:
        """Return whether `new` expects all that `old` did, and more for the added input."""
        old_value, new_value = map(_get_operands, (old, new))
        differences = self._pair.equivalence.find_differences(old_value, new_value)
        is_exact = old.predicate.op is TermOp.EQ or old.predicate.text.endswith("calledwith")
        if not (is_exact and differences and self._is_input_retained(old, new)):
            return False
        # An empty collection has no earlier value: `[]` to `[error]` is another outcome.
        if not all(
            list_value_tokens(old_part) or old_part is MISSING for old_part, _ in differences
        ) or not self._are_extensions(differences):
            return False
        added_words = _collect_words(new_value) - _collect_words(old_value)
        if not added_words.isdisjoint(self._added_input_words):
            return True
        has_no_text = all(old_part.op is not TermOp.STR for old_part, _ in differences)
        return has_no_text and bool(self._find_subject_differences(old, new))

    def is_adapted(self, old: Assertion, new: Assertion) -> bool:
        """Return whether `new` is `old` for an extended input: the same value, or a larger size."""
        if not self._is_input_retained(old, new):
            return False
        old_value, new_value = get_expected_value(old), get_expected_value(new)
        if get_subject(old).op is TermOp.LEN and old_value.op is new_value.op is TermOp.NUM:
            return old.predicate.op is TermOp.EQ and 0 < float(old_value.text) <= float(
                new_value.text
            )
        return self._pair.equivalence.is_equivalent(_get_operands(old), _get_operands(new))

    def is_added_input_asserted(self) -> bool:
        """Return whether a new assertion expects a value that the test's input gained."""
        old_words, new_words = (
            _collect_words(*map(get_expected_value, summary.explicit_assertions))
            for summary in (self._pair.old_summary, self._pair.new_summary)
        )
        return not self._added_input_words.isdisjoint(new_words - old_words)

    def _find_subject_differences(self, old: Assertion, new: Assertion) -> Differences:
        return self._pair.equivalence.find_differences(get_subject(old), get_subject(new))

    def _is_input_retained(self, old: Assertion, new: Assertion) -> bool:
        return self._has_all_input_words and self._are_extensions(
            self._find_subject_differences(old, new)
        )

    def _are_extensions(self, differences: Differences) -> bool:
        return all(self._is_extension(old, new) for old, new in differences)

    def _is_extension(self, old: Term, new: Term) -> bool:
        """Return whether `new` has the elements or tokens of `old`, in the same order."""
        if old is MISSING:
            return True
        if old.op is new.op is TermOp.STR:
            old_tokens, new_tokens = list_value_tokens(old), list_value_tokens(new)
            remaining_tokens = iter(new_tokens)
            return len(new_tokens) > len(old_tokens) and all(
                token in remaining_tokens for token in old_tokens
            )
        if old.op is not new.op or old.op not in (TermOp.LIST, TermOp.SET):
            return False
        remaining_items, is_equivalent = iter(new.args), self._pair.equivalence.is_equivalent
        return all(
            any(is_equivalent(old_item, new_item) for new_item in remaining_items)
            for old_item in old.args
        )

    @cached_property
    def _input_words(self) -> tuple[set[str], set[str]]:
        return collect_input_words(self._pair.old_summary), collect_input_words(
            self._pair.new_summary
        )

    @cached_property
    def _added_input_words(self) -> set[str]:
        return self._input_words[1] - self._input_words[0]

    @cached_property
    def _has_all_input_words(self) -> bool:
        return self._input_words[0] <= self._input_words[1]


def is_renamed_data(pair: TestPair, old: Assertion, new: Assertion) -> bool:
    """Return whether the input and the expected value replace the same words, and nothing else.

    Each string must keep its kinds of character, because they are often what a test is about.
    """
    replacements = []
    for get_operand in (get_subject, _get_operands):
        edits = set()
        for old_part, new_part in pair.equivalence.find_differences(
            get_operand(old), get_operand(new)
        ):
            if not old_part.op is new_part.op is TermOp.STR:
                return False
            old_tokens, new_tokens = list_value_tokens(old_part), list_value_tokens(new_part)
            if _classify_characters(old_part.text) != _classify_characters(new_part.text) or (
                len(old_part.text) > _MAX_SHRINK_FACTOR * len(new_part.text)
            ):
                return False
            edits |= {
                ("".join(old_tokens[old_range]), "".join(new_tokens[new_range]))
                for old_range, new_range in iter_changed_ranges(old_tokens, new_tokens)
            }
        replacements.append(edits)
    input_edits, expected_edits = replacements
    has_only_words = not any(text[:1].isdigit() for edit in input_edits for text in edit)
    return bool(expected_edits) and expected_edits <= input_edits and has_only_words


def _get_operands(assertion: Assertion) -> Term:
    """Return all that the subject is compared with, such as each argument of a call."""
    return terms.make_list(*get_relation(assertion).args[1:])


def _classify_characters(text: str) -> set[tuple[str, bool] | str]:
    return {
        (unicodedata.category(character), character.isascii()) if character.isalnum() else character
        for character in text
    } - {"-"}


def collect_input_words(summary: TestSummary) -> set[str]:
    """Return the words in the literals that the test passes to code, stubs included."""
    assertions = summary.explicit_assertions
    expected_parts = set(terms.iter_subterms(*map(get_expected_value, assertions)))
    return _collect_words(
        *(call for call in summary.calls if call not in expected_parts),
        *(*stub.replacements for stub in summary.stubs),
    )


def _collect_words(*values: Term) -> set[str]:
    literals = (
        part for part in terms.iter_subterms(*values) if part.op in (TermOp.STR, TermOp.NUM)
    )
    tokens = (*list_value_tokens(literal) for literal in literals)
    return {token for token in tokens if token[0].isalnum() or token[0] == "_"}
