"""Classifies what happened to each old assertion that has no match."""

import re
from collections.abc import Iterator
from itertools import islice

from specproof.review.assertion_index import (
    get_conditional_key,
    get_expected_value,
    get_relation,
    get_subject,
    is_reachable,
)
from specproof.review.assertion_matching import TestPair, is_same_execution
from specproof.review.intent import Explanations
from specproof.review.quoting import format_assertion, format_difference, quote_value
from specproof.review.setup_changes import find_setup_changes
from specproof.review.stub_changes import find_added_stubs, find_loosened_stubs
from specproof.review.subject_changes import SubjectChange
from specproof.review.support_definitions import extract_identifiers
from specproof.review.violations import WeakeningKind
from specproof.review.weakenings import AssertionChange
from specproof.symbolic import terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.printer import quote_code
from specproof.symbolic.summary import Assertion, PathCondition
from specproof.symbolic.terms import FALSE, NULL, Term

_MIN_EDIT_SIMILARITY = 0.4
_CONDITION_MESSAGES = frozendict(
    {
        "if": "now runs only under a condition, {}",
        "loop": "now runs only for each element of {}, which may omit cases",
        "handler": "now runs only if an exception is raised",
        "callback": "now runs only if a callback is called",
        "swallowed": "cannot fail the test: {} swallows the failure",
        "unawaited": "is no longer awaited, so the test ends before it settles",
        "foreign": "now uses a function from {}, which is neither test code nor a known library",
        "unreported": "is collected, but its failure is never reported",
    }
)
_SUBJECT_MESSAGES: frozendict[SubjectChange, tuple[WeakeningKind, str]] = frozendict(
    {
        SubjectChange.INPUT: ("changed-subject", "now passes a different input"),
        SubjectChange.OTHER_VALUE: ("changed-subject", "now has a different subject"),
        SubjectChange.SETUP: ("changed-subject", "now has a different subject"),
        SubjectChange.CONSTANT: (
            "bypassed-check",
            "now has a subject that the test supplies",
        ),
        SubjectChange.MOCK: ("mocked-subject", "now has a mock as its subject"),
    }
)


def classify_changes(pair: TestPair, explanations: Explanations) -> Iterator[AssertionChange]:
    """Yield each way in which the new test of `pair` may detect less than the old one."""
    # `expect.assertions(n)` matters only if an assertion might not run.
    needs_count = any(new.path_conditions for new in pair.new_summary.explicit_assertions)
    for old in pair.unmatched:
        if old in explanations:
            yield from filter(None, [explanations[old]])
        elif pair.new_test is None:
            yield AssertionChange("deleted-test", "", old)
        elif needs_count or old.predicate.text != "counted":
            yield _classify_unmatched(pair, old)
    if pair.new_test is not None:
        yield from find_added_stubs(pair)
        yield from find_loosened_stubs(pair)
        if len(explanations) == len(pair.unmatched):
            yield from find_setup_changes(pair)
    for old, new in pair.heuristic_matches[:1]:
        message = f"asserts {format_assertion(old)} with a different setup"
        yield AssertionChange("changed-setup", message, old, new)


def _classify_unmatched(pair: TestPair, old: Assertion) -> AssertionChange:
    candidates = [new for new in pair.list_candidates(old) if new not in pair.matches]
    del candidates[pair.candidate_limit :]
    for new in candidates:
        is_match = pair.is_subsumed_by(old, new) or pair.is_heuristic_match(old, new)
        if is_match and (guard := pair.find_added_condition(old, new)):
            return _classify_added_condition(pair, old, new, guard)
    if _is_obsolete_assertion(pair, old):
        message = f"no longer makes the call that {format_assertion(old)} guarded"
        return AssertionChange("changed-setup", message, old)
    candidates = [new for new in candidates if not new.is_implicit]
    same_subject_candidates = [
        new
        for new in candidates
        if pair.equivalence.is_equivalent(get_subject(old), get_subject(new))
    ]
    if (
        old.parameter_set.value is not NULL
        and old.parameter_set.value not in pair.new_summary.parameter_values
        and not any(
            new.parameter_set.inputs >= old.parameter_set.inputs for new in same_subject_candidates
        )
        and not any(new.parameter_set.literals >= old.parameter_set.inputs for new in candidates)
    ):
        message = f"no longer runs the row {quote_value(old.parameter_set.value, pair.traits)}"
        return AssertionChange("dropped-row", message, old)
    if same_subject_candidates:
        operation = get_relation(old).op
        new = max(same_subject_candidates, key=lambda new: get_relation(new).op is operation)
        return _classify_predicate_change(pair, old, new)
    return _classify_replacement(pair, old, candidates) or _classify_removal(pair, old)


def _classify_added_condition(
    pair: TestPair, old: Assertion, new: Assertion, guard: PathCondition
) -> AssertionChange:
    """Classify `new`, which matches `old` but runs or fails only under the condition `guard`."""
    cause = quote_code(guard.source_text) if guard.source_text else "pytestmark"
    if guard.kind == "excluded":
        message = f"is excluded by {guard.source_text}"
        return AssertionChange("excluded-test", message, cause_text=guard.source_text)
    if guard.kind == "skip":
        new_assertions = pair.new_summary.explicit_assertions
        if old.parameter_set.value is not NULL and any(
            guard not in other.path_conditions for other in new_assertions
        ):
            message = f"skips the row {quote_value(old.parameter_set.value, pair.traits)}"
            return AssertionChange(
                "dropped-row", message, cause_text=guard.source_text, cause_value=guard.condition
            )
        is_unconditional = guard.condition is FALSE or isinstance(guard.cause, str)
        message = f"{'is' if is_unconditional else 'may be'} skipped: {cause}"
        return AssertionChange(
            "disabled-test", message, cause_text=guard.source_text, cause_value=guard.condition
        )
    if guard.kind == "if" and guard.cause is new.node:
        message = f"accepts an alternative: {format_difference(pair, old, new)}"
        return AssertionChange("loosened-check", message, old, new)
    if guard.exit_kind:
        reason = f"now comes after a {guard.exit_kind} under {cause}"
    else:
        reason = _CONDITION_MESSAGES[guard.kind].format(cause)
    message = f"has an assertion, {format_assertion(old)}, that {reason}"
    return AssertionChange(
        "bypassed-check", message, old, new, guard.source_text.partition("\n")[0]
    )


def _is_obsolete_assertion(pair: TestPair, old: Assertion) -> bool:
    """Return whether `old` only asserted that a call succeeds, and the call is no longer needed."""
    subject = get_subject(old)
    if old.is_implicit:
        has_new_call = any(
            not new.path_conditions and get_subject(new) not in pair.old_summary.calls
            for new in pair.new_summary.assertions
        )
        return has_new_call or any(
            not new.is_implicit and is_reachable(new)
            for new in pair.new_summary.explicit_assertions
        )
    if old.predicate.text == "unreached" and subject is NULL and pair.new_test:
        return old.node.op is NodeOp.THROW and old.node.source_text in pair.new_test.source_text
    is_null_comparison = old.predicate.op is TermOp.EQ and get_expected_value(old) is NULL
    return (
        pair.traits.has_error_results
        and is_null_comparison
        and _is_obsolete_error_result(pair, subject)
    )


def _is_obsolete_error_result(pair: TestPair, error: Term) -> bool:
    """Return whether the call that returned `error` was removed or no longer returns an error."""
    call = error.args[0] if error.op is TermOp.RESULT else error
    specifier = pair.old_test.module.specifiers_by_name.get(get_access_path(call)[-1].text, ".")
    if pair.rules.is_standard_library(specifier) and call not in pair.new_summary.calls:
        # The standard library is not the code under test.
        return True
    name = terms.get_callee_name(call)
    if not name or not pair.matches:
        return False
    if name not in pair.new_summary.names and (
        error.op is TermOp.RESULT or pair.production.is_edited(name)
    ):
        return True
    return pair.production.is_redeclared(name) and any(
        pair.rules.declares_error_result(old_text, name)
        and not pair.rules.declares_error_result(new_text, name)
        for old_text, new_text in pair.production.versions
    )


def _classify_predicate_change(pair: TestPair, old: Assertion, new: Assertion) -> AssertionChange:
    """Classify `new`, which is the edited form of `old` and does not imply it."""
    kind: WeakeningKind = "loosened-check"
    if _is_self_referential(new) and not _is_self_referential(old):
        kind, summary = "bypassed-check", "compares a value with itself"
    else:
        is_looser = pair.checker.swap_revisions().implies(old.predicate, new.predicate)
        if not is_looser and old.predicate.op is new.predicate.op is not TermOp.TYPE:
            kind, summary = "changed-expectation", "expects a different value"
        elif new.predicate.op is TermOp.NEAR:
            summary = "widens a tolerance"
        else:
            summary = "loosens an assertion" if is_looser else "replaces an assertion"
    return AssertionChange(kind, f"{summary}: {format_difference(pair, old, new)}", old, new)


def _is_self_referential(assertion: Assertion) -> bool:
    return get_subject(assertion) in terms.iter_subterms(get_expected_value(assertion))


def _classify_replacement(
    pair: TestPair, old: Assertion, candidates: list[Assertion]
) -> AssertionChange | None:
    """Classify the candidate that replaces `old` with another subject, if there is one."""
    subject, expected = get_subject(old), get_expected_value(old)
    for new in candidates:
        if new.predicate.op is old.predicate.op and pair.equivalence.is_equivalent(
            expected, get_expected_value(new)
        ):
            change = pair.subject_classifier.classify_change(subject, get_subject(new), expected)
            kind, reason = _SUBJECT_MESSAGES[change]
            return AssertionChange(
                kind, f"has an assertion, {format_assertion(old)}, that {reason}", old, new
            )
    subject_parts = set(get_access_path(subject)[:-1]) or {subject}
    for new in candidates:
        has_same_text = new.node.source_text == old.node.source_text
        if (has_same_text and get_relation(new).op is get_relation(old).op) or (
            new.effect_index == old.effect_index
            and not subject_parts.isdisjoint(terms.iter_subterms(*get_conditional_key(new)))
        ):
            return _classify_predicate_change(pair, old, new)
    return None


def _classify_removal(pair: TestPair, old: Assertion) -> AssertionChange:
    """Classify `old`, which no new assertion replaces."""
    old_text = old.node.source_text
    if _is_dead_code(pair, old_text):
        message = (
            f"has an assertion, {format_assertion(old)}, that remains but never runs or cannot fail"
        )
        return AssertionChange("bypassed-check", message, old)
    for new, matches in pair.matches.items():
        if (
            any(is_same_execution(match, old) for match in matches)
            and new.node.source_text != old_text
        ):
            message = f"drops a part of an assertion: {format_difference(pair, old, new)}"
            return AssertionChange("loosened-check", message, old, new)
    description = format_assertion(old)
    if old.path != pair.old_test.path:
        description += f" in {old.path}"
    if edited := _find_edited_statement(pair, old):
        description += f", and {format_assertion(edited)} does not imply it"
    return AssertionChange("removed-check", f"no longer asserts {description}", old, edited=edited)


def _find_edited_statement(pair: TestPair, old: Assertion) -> Assertion | None:
    """Return the new assertion whose source is most like that of `old`, if any is similar."""
    old_words = extract_identifiers(old.node.source_text)

    def compute_similarity(new: Assertion) -> float:
        new_words = extract_identifiers(new.node.source_text)
        return len(old_words & new_words) / max(1, len(old_words | new_words))

    candidates = (
        new
        for new in pair.list_candidates(old)
        if not new.is_implicit and new.node.normalized_text not in pair.old_statements
    )
    edited = max(islice(candidates, pair.candidate_limit), key=compute_similarity, default=None)
    if edited is None or compute_similarity(edited) < _MIN_EDIT_SIMILARITY:
        return None
    return edited


def _is_dead_code(pair: TestPair, assertion_text: str) -> bool:
    """Return whether the new test still contains `assertion_text` but never evaluates it."""
    if not assertion_text or not pair.new_test:
        return False
    code = re.sub(r"(?m)^\s*(#|//).*|(?s:/\*.*?\*/)", "", pair.new_test.source_text)
    old_count = max(1, pair.old_test.source_text.count(assertion_text))
    return code.count(assertion_text) >= old_count and all(
        new.node.source_text != assertion_text for new in pair.new_summary.explicit_assertions
    )
