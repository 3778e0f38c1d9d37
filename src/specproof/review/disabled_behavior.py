"""Finds new setup that switches off the behavior that a test is about, as `validate=False` does."""

import re
from collections.abc import Iterator

from specproof.review.assertion_index import get_expected_value, get_subject
from specproof.review.assertion_matching import TestPair
from specproof.review.quoting import format_assertion
from specproof.review.value_tokens import list_words
from specproof.review.weakenings import AssertionChange
from specproof.symbolic import predicates, terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import Assertion, TestSummary
from specproof.symbolic.terms import FALSE, TRUE, Term

_NEGATIVE_WORDS = terms.parse_word_set(
    "skip disable disabled ignore bypass no without off suppress insecure unsafe unchecked lenient"
)
_FILLER_WORDS = terms.parse_word_set("set with use is should enable enabled do run active on")
_CHECK_STEMS = terms.parse_word_set(
    "valid verif check stric enfor auth secur unsaf unche lenie insec"
)
_STEM_LENGTH = 5
_ENVIRONMENT_SETTERS = frozenset({"setenv", "Setenv", "stubEnv", "setProperty"})
_CLEANUP_FUNCTIONS = frozenset({"shutil.rmtree"})
"""Standard library functions whose options cannot reach the code under test."""
_TRUE_VALUES = frozenset({TRUE, predicates.ONE, *map(terms.make_string, ("1", "true", "True"))})
_FALSE_VALUES = frozenset({FALSE, *map(terms.make_string, ("0", "false", "False", "off"))})
_EVENT_HANDLER_PATTERN = r"(on|handle)[A-Z_]"
_SUCCESS_STATUS_PATTERN = r"20\d"


def find_disabled_behavior(
    pair: TestPair, matches: list[tuple[Assertion, Assertion]], added_calls: list[Assertion]
) -> Iterator[AssertionChange]:
    """Yield a change for each of `added_calls` that newly switches off what `matches` observe."""
    if not added_calls:
        return
    reported_names = _list_switch_names(pair.old_summary)
    for call in added_calls:
        for name in _iter_switch_names(get_subject(call)):
            # A production edit of an existing switch, such as of its default, explains the setting.
            is_explained = pair.production.is_edited(name) and not pair.production.is_added(name)
            if name in reported_names or is_explained:
                continue
            reported_names.add(name)
            for old, new in matches:
                if _is_affected(pair, call, new) and _is_about_switch(pair, name, new):
                    message = f"now switches off the behavior under test: `{name}` in "
                    yield AssertionChange(
                        "bypassed-check", message + format_assertion(call), old, call
                    )
                    break


def _list_switch_names(summary: TestSummary) -> set[str]:
    return {*_iter_switch_names(call) for call in summary.calls}


def _iter_switch_names(call: Term) -> Iterator[str]:
    """Yield the name of each argument, field, variable or method that `call` turns off."""
    if call.args and terms.get_dotted_name(call.args[0]) in _CLEANUP_FUNCTIONS:
        return
    name, arguments = terms.get_callee_name(call), list(call.args[1:])
    if name == "=" or (name in _ENVIRONMENT_SETTERS and len(arguments) == 2):
        settings = [(arguments[0].text, arguments[1])]
    elif len(arguments) < 2 and not re.match(_EVENT_HANDLER_PATTERN, name):
        settings = [(name, (arguments or [TRUE])[0])]
    else:
        settings = []
    while arguments:
        part = arguments.pop()
        if part.op in (TermOp.KW, TermOp.PAIR):
            settings.append((part.text or part.args[0].text, part.args[-1]))
        if part.op in (TermOp.KW, TermOp.PAIR, TermOp.DICT, TermOp.NEW):
            arguments += part.args
    for setting_name, value in settings:
        is_negative = not _NEGATIVE_WORDS.isdisjoint(list_words(setting_name))
        if setting_name and value in (_TRUE_VALUES if is_negative else _FALSE_VALUES):
            yield setting_name


def _is_affected(pair: TestPair, call: Assertion, assertion: Assertion) -> bool:
    """Return whether `call` computes the subject of `assertion`, or is setup that precedes it."""
    value = get_subject(call)
    if value in terms.iter_subterms(get_subject(assertion)):
        return True
    if call.call_index > assertion.call_index:
        return False
    # A setting that the test adds with assertions of its own is a new case.
    is_statement = call.is_effect or terms.get_callee_name(value) == "="
    return is_statement and all(new in pair.matches for new in pair.new_summary.explicit_assertions)


def _is_about_switch(pair: TestPair, name: str, assertion: Assertion) -> bool:
    """Return whether the test names the behavior of the switch `name`, or shows a check passing."""
    words = set(list_words(name))
    test_words = list_words(pair.old_test.names[-1])
    if not _NEGATIVE_WORDS.isdisjoint(test_words):
        return False
    stems = {word[:_STEM_LENGTH] for word in words - _NEGATIVE_WORDS - _FILLER_WORDS}
    is_check = not _CHECK_STEMS.isdisjoint(word[:_STEM_LENGTH] for word in words)
    if (is_check or not stems) and _is_acceptance(assertion):
        return True
    # Setup that opts out of a feature that the change adds keeps the earlier behavior.
    is_new_feature = pair.production.is_added(name) and not is_check
    return (
        not is_new_feature and bool(stems) and stems <= {word[:_STEM_LENGTH] for word in test_words}
    )


def _is_acceptance(assertion: Assertion) -> bool:
    """Return whether `assertion` expects success, or no error, which a disabled check gives too."""
    predicate, expected = assertion.predicate, get_expected_value(assertion)
    if predicate.op is TermOp.NOT:
        predicate = predicate.args[0]
        return predicate.op is TermOp.RAISES or (
            predicate.op is TermOp.TRUTHY and "err" in assertion.node.source_text.lower()
        )
    if predicate.op is not TermOp.EQ:
        return predicate.op in (TermOp.RUNS, TermOp.TRUTHY)
    return (
        expected in (TRUE, terms.NULL, terms.UNDEFINED, predicates.ZERO, terms.make_list())
        or re.fullmatch(_SUCCESS_STATUS_PATTERN, expected.text) is not None
    )
