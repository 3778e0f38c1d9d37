"""Finds new statements that sort, trim or overwrite a result before the test asserts on it."""

import re
from collections.abc import Iterator

from specproof.review.assertion_index import get_expected_value, get_subject
from specproof.review.assertion_matching import TestPair
from specproof.review.quoting import format_assertion
from specproof.review.weakenings import AssertionChange
from specproof.symbolic import terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import Assertion
from specproof.symbolic.terms import Term

_SORT_PATTERN = r"(?i)(^|\.)sort"
_EDIT_PATTERN = (
    r"=|(?i:pop|popitem|shift|splice|clear|discard|update|assign|setdefault|delattr)"
    r"|(?i:remove|delete|retain|put|set)([A-Z_]\w*)?"
)
_STATIC_EDIT_NAMES = frozenset({"delete", "clear", "delattr", "assign", "DeleteFunc", "setField"})
"""Functions that edit their first argument."""


def find_result_mutations(
    pair: TestPair, matches: list[tuple[Assertion, Assertion]], added_calls: list[Assertion]
) -> Iterator[AssertionChange]:
    """Yield a change for each of `added_calls` that hides a difference from a matched assertion."""
    if not added_calls:
        return
    old_kinds = set(map(_get_mutation_kind, pair.old_summary.calls))
    # A value that the test takes out of the result and asserts on is not ignored.
    asserted_parts = set(
        terms.iter_subterms(*map(get_subject, pair.new_summary.explicit_assertions))
    )
    for mutation in added_calls:
        call = get_subject(mutation)
        is_statement = mutation.is_effect or terms.get_callee_name(call) in ("=", "pop")
        if not is_statement or call in asserted_parts or _get_mutation_kind(call) in old_kinds:
            continue
        for old, new in matches:
            if new.call_index >= mutation.call_index and _can_hide_difference(call, new):
                message = (
                    f"now changes the result with {format_assertion(mutation)} "
                    f"before {format_assertion(new)}"
                )
                yield AssertionChange("bypassed-check", message, old, mutation)
                break


def _get_mutation_kind(call: Term) -> str:
    """Return a key that is equal for an old mutation and its edited form."""
    name = terms.get_callee_name(call)
    if name == "=":
        return f"={call.args[1].text}"
    return "sort" if _is_sort(call) else name


def _is_sort(call: Term) -> bool:
    name = terms.get_dotted_name(call.args[0]) or terms.get_callee_name(call) if call.args else ""
    return bool(re.search(_SORT_PATTERN, name))


def _get_target(call: Term) -> Term | None:
    """Return the object that `call` modifies."""
    callee, arguments = call.args[0], call.args[1:]
    if callee.text == "=":
        return next(iter(arguments[0].args), None)
    if not terms.get_dotted_name(callee):
        return next(iter(callee.args), None)
    return (
        arguments[0]
        if arguments and (_is_sort(call) or callee.text in _STATIC_EDIT_NAMES)
        else None
    )


def _can_hide_difference(call: Term, assertion: Assertion) -> bool:
    target, subject = _get_target(call), get_subject(assertion)
    if target is None or terms.get_dotted_name(target) or assertion.predicate.op is not TermOp.EQ:
        return False
    if _is_sort(call):
        access_path = get_access_path(subject)
        reads_element = any(
            part.args[0] is target and (part.op is TermOp.INDEX or part.text in ("get", "at"))
            for part in access_path[:-1]
        )
        return subject is target or reads_element
    if not re.fullmatch(_EDIT_PATTERN, terms.get_callee_name(call)):
        return False
    # Only a comparison of the whole value: a member is often read after a call that sets state.
    target_path = get_access_path(target)
    return subject in target_path or (
        get_expected_value(assertion) in target_path
        and subject in terms.iter_subterms(*call.args[1:])
    )
