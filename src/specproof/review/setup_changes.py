"""Finds edits to a test's setup and actions that make an unchanged assertion ineffective."""

import re
from collections.abc import Iterator
from itertools import islice

from specproof.review.assertion_index import (
    MAX_CANDIDATES,
    get_conditional_key,
    get_expected_value,
    get_relation,
    get_subject,
)
from specproof.review.assertion_matching import TestPair
from specproof.review.disabled_behavior import find_disabled_behavior
from specproof.review.loop_bounds import is_literal_range
from specproof.review.quoting import format_assertion, quote_value
from specproof.review.result_mutations import find_result_mutations
from specproof.review.subject_changes import split_subject
from specproof.review.weakenings import AssertionChange
from specproof.symbolic import terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ZERO
from specproof.symbolic.summary import Assertion, TestSummary
from specproof.symbolic.terms import NULL, Term
from specproof.symbolic.traits import LanguageTraits

_WRITE_NAME_PATTERN = r"(?i)write|dump|set|put|add|append|push|save|store|insert|update|copy|create"
_CLEANUP_NAMES = frozenset(
    {"close", "Close", "stop", "Stop", "dispose", "shutdown", "flush", "Flush"}
)
_MAX_CALLS_AFTER_WRITE = 3


def find_setup_changes(pair: TestPair) -> Iterator[AssertionChange]:
    """Yield the changes that let a matched assertion pass regardless of the code under test."""
    explicit_matches = (match for match in _iter_matches(pair) if not match[0].is_implicit)
    matches = list(islice(explicit_matches, MAX_CANDIDATES))
    yield from _find_changed_actions(pair)
    added_calls = _list_exclusive_calls(pair.new_summary, pair.old_summary)
    yield from _find_self_fulfilling_setup(pair, matches, added_calls)
    yield from find_result_mutations(pair, matches, added_calls)
    yield from find_disabled_behavior(
        pair, list(islice(_iter_matches(pair), MAX_CANDIDATES)), added_calls
    )
    yield from _find_emptied_fixtures(pair, matches)


def _iter_matches(pair: TestPair) -> Iterator[tuple[Assertion, Assertion]]:
    return ((old, new) for new, old_assertions in pair.matches.items() for old in old_assertions)


def _find_changed_actions(pair: TestPair) -> Iterator[AssertionChange]:
    """Yield a change for each matched assertion that no longer follows the same action."""
    old_summary, new_summary = pair.old_summary, pair.new_summary
    matched_assertions = {*old_assertions for old_assertions in pair.matches.values()}
    added_actions = [
        action
        for action in new_summary.assertions
        if action.is_effect and get_subject(action) not in old_summary.calls
    ]
    for action, assertion in _iter_verified_actions(old_summary):
        if assertion not in matched_assertions:
            continue
        if change := _find_changed_repetition(action, assertion, new_summary, pair.traits):
            yield change
        call = get_subject(action)
        name = terms.get_callee_name(call)
        if (
            call in new_summary.calls
            or action.parameter_set.value is not NULL
            or pair.production.is_edited(name)
        ):
            continue
        replacements = [
            new for new in added_actions if terms.get_callee_name(get_subject(new)) == name
        ]
        if replacements and all(
            pair.subject_classifier.has_changed_input(call, get_subject(new))
            for new in replacements[:MAX_CANDIDATES]
        ):
            message = f"passes a different input before {format_assertion(assertion)}"
            yield AssertionChange("changed-subject", message, action, replacements[0])
        elif new_summary.calls.keys() < old_summary.calls.keys() and any(
            new.predicate is assertion.predicate for new in new_summary.explicit_assertions
        ):
            message = (
                f"no longer calls {format_assertion(action)} before {format_assertion(assertion)}"
            )
            yield AssertionChange("changed-subject", message, action)


def _iter_verified_actions(summary: TestSummary) -> Iterator[tuple[Assertion, Assertion]]:
    """Yield each method call that mutates an object, with the next assertion if it reads it."""
    action = None
    for assertion in summary.assertions:
        if assertion.is_effect:
            action = assertion
        elif action and not assertion.is_implicit:
            call = get_subject(action)
            if call.op is TermOp.CALL and terms.get_callee_name(call) not in _CLEANUP_NAMES:
                method = call.args[0]
                is_method = method.op is TermOp.ATTR and not terms.get_dotted_name(method)
                if is_method and method.args[0] in get_access_path(get_subject(assertion)):
                    yield action, assertion
            action = None


def _find_changed_repetition(
    action: Assertion, assertion: Assertion, new_summary: TestSummary, traits: LanguageTraits
) -> AssertionChange | None:
    """Return a change if `action` now repeats another number of times before `assertion`."""

    def list_ranges(call: Assertion) -> list[Term]:
        loops = (guard for guard in call.path_conditions if guard.kind == "loop")
        iterables = (
            loop.condition.args[0] for loop in loops if loop not in assertion.path_conditions
        )
        return list(filter(is_literal_range, iterables))

    old_ranges = list_ranges(action)
    if not old_ranges:
        return None
    new_actions = [
        new for new in new_summary.assertions if new.predicate is action.predicate and new.is_effect
    ]
    if not new_actions or any(list_ranges(new) in ([], old_ranges) for new in new_actions):
        return None
    old_range, new_range = (
        quote_value(list_ranges(call)[0], traits) for call in (action, new_actions[0])
    )
    message = (
        f"repeats {format_assertion(action)} over {new_range}, not {old_range}, "
        f"before {format_assertion(assertion)}"
    )
    return AssertionChange("changed-subject", message, action, new_actions[0])


def _list_exclusive_calls(summary: TestSummary, other_summary: TestSummary) -> list[Assertion]:
    """List the calls in `summary` that `other_summary` does not make under the same conditions."""
    other_keys = set(map(get_conditional_key, other_summary.assertions))
    calls = (
        call
        for call in summary.assertions
        if call.is_implicit
        and get_subject(call).op is TermOp.CALL
        and get_conditional_key(call) not in other_keys
    )
    return list(islice(calls, MAX_CANDIDATES))


def _find_self_fulfilling_setup(
    pair: TestPair, matches: list[tuple[Assertion, Assertion]], added_calls: list[Assertion]
) -> Iterator[AssertionChange]:
    """Yield a change for each new call that copies the actual or expected value to the other."""
    old_calls, new_calls = pair.old_summary.calls, pair.new_summary.calls
    removed_callees = {terms.get_callee_name(call) for call in old_calls if call not in new_calls}
    keeps_all_calls = old_calls.keys() <= new_calls.keys()
    for write in added_calls:
        call = get_subject(write)
        is_edited_call = terms.get_callee_name(call) in removed_callees and call not in old_calls
        if is_edited_call or not re.match(_WRITE_NAME_PATTERN, terms.get_callee_name(call)):
            continue
        for old, new in matches:
            if new.predicate is not old.predicate or new.call_index < write.call_index:
                continue
            if _overwrites_expected_value(call, new) or (
                keeps_all_calls and _overwrites_subject(write, new)
            ):
                message = (
                    f"has an assertion, {format_assertion(new)}, "
                    f"that {format_assertion(write)} now makes true"
                )
                yield AssertionChange("bypassed-check", message, old, write)


def _get_receiver(call: Term) -> Term:
    return (call.args[0].args or (NULL,))[0]


def _overwrites_expected_value(call: Term, assertion: Assertion) -> bool:
    """Return whether `call` writes the subject to where `assertion` reads its expected value."""
    subject, expected = get_subject(assertion), get_expected_value(assertion)
    destinations = {_get_receiver(call), *call.args[1:2]} - {NULL}
    expected_sources = set(terms.iter_subterms(expected)) - set(terms.iter_subterms(subject))
    return (
        not expected.is_literal
        and split_subject(subject).action in terms.iter_subterms(*call.args[1:])
        and not destinations.isdisjoint(expected_sources)
    )


def _overwrites_subject(write: Assertion, assertion: Assertion) -> bool:
    """Return whether `write` stores the expected value in the subject just before `assertion`."""
    call = get_subject(write)
    return (
        assertion.call_index - write.call_index <= _MAX_CALLS_AFTER_WRITE
        and assertion.effect_index == write.effect_index + 1
        and _get_receiver(call) in get_access_path(get_subject(assertion))
        and get_expected_value(assertion) is call.args[-1]
    )


def _find_emptied_fixtures(
    pair: TestPair, matches: list[tuple[Assertion, Assertion]]
) -> Iterator[AssertionChange]:
    """Yield a change for each assertion whose setup no longer has the data that could fail it."""
    old_calls, new_calls = pair.old_summary.calls, pair.new_summary.calls
    if old_calls.keys() == new_calls.keys():
        return
    removed_parts = set(terms.iter_subterms(*old_calls)) - set(terms.iter_subterms(*new_calls))
    removed_calls = []
    if new_calls.keys() < old_calls.keys():
        removed_calls = _list_exclusive_calls(pair.old_summary, pair.new_summary)
    for old, new in matches:
        expected = get_expected_value(old)
        is_exclusion = old.predicate.op is TermOp.NOT and get_relation(old).op is TermOp.CONTAINS
        passes_if_empty = (
            is_exclusion
            or (old.predicate.op is TermOp.EQ and expected in (ZERO, terms.make_list()))
            or _list_loop_conditions(old)
        )
        if (is_exclusion and expected.op is TermOp.STR and expected in removed_parts) or (
            passes_if_empty
            and (
                _has_emptied_list(pair, old, new)
                or any(_populates_subject(call, old) for call in removed_calls)
            )
        ):
            message = (
                f"has an assertion, {format_assertion(old)}, "
                "whose setup no longer has data that can fail it"
            )
            yield AssertionChange("bypassed-check", message, old, new)


def _list_loop_conditions(assertion: Assertion) -> list[Term]:
    return [guard.condition for guard in assertion.path_conditions if guard.kind == "loop"]


def _has_emptied_list(pair: TestPair, old: Assertion, new: Assertion) -> bool:
    """Return whether a list in the subject or the loops of `old` is empty in `new`."""
    old_inputs, new_inputs = (
        terms.make_list(get_subject(assertion), *_list_loop_conditions(assertion))
        for assertion in (old, new)
    )
    return any(
        old_part.op is TermOp.LIST and old_part.args and new_part is terms.make_list()
        for old_part, new_part in pair.equivalence.find_differences(old_inputs, new_inputs)
    )


def _populates_subject(write: Assertion, assertion: Assertion) -> bool:
    """Return whether `write` adds data to an object that `assertion` later reads."""
    call = get_subject(write)
    return bool(
        write.is_effect
        and write.call_index <= assertion.call_index
        and re.match(_WRITE_NAME_PATTERN, terms.get_callee_name(call))
        and call.args[1:]
        and not set(call.args[0].args).isdisjoint(terms.iter_subterms(get_subject(assertion)))
        and not terms.get_dotted_name(call.args[0])
    )
