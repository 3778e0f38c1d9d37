"""Recognizes a new assertion that looks equal to an old one, but passes without the value."""

from specproof.review.assertion_index import get_expected_value, get_subject
from specproof.review.production_diff import ProductionDiff
from specproof.symbolic import terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import Assertion
from specproof.symbolic.terms import FALSE, NULL, UNDEFINED

_INEXACT_OPTION = terms.make_term(TermOp.PAIR, "", terms.make_string("exact"), FALSE)


def is_vacuous_match(old: Assertion, new: Assertion, production: ProductionDiff) -> bool:
    """Return whether `new` passes vacuously, although its subject is equivalent to the old one.

    The subject may be an unawaited promise, a lookup that tolerates a missing entry, or a lookup
    that defaults to the expected value.
    """
    old_subject, new_subject = get_subject(old), get_subject(new)
    expected, callee_name = get_expected_value(old), terms.get_callee_name(new_subject)
    if (
        old.predicate.op in (TermOp.TRUTHY, TermOp.NOT, TermOp.RAISES)
        and old_subject.op is TermOp.AWAIT
        and new_subject.op is TermOp.CALL
        and not callee_name.startswith("get")
        and not production.is_edited(callee_name)
    ):
        return True
    is_new_query = (
        callee_name.startswith("query") and terms.get_callee_name(old_subject) != callee_name
    )
    if expected is UNDEFINED and is_new_query:
        return True
    if expected is NULL and old_subject.op is TermOp.ATTR and callee_name == "get":
        return old.predicate.op is TermOp.EQ
    if _INEXACT_OPTION in terms.iter_subterms(*new_subject.args[1:]) and (
        _INEXACT_OPTION not in terms.iter_subterms(old_subject)
    ):
        return True
    return (
        callee_name in ("get", "getattr", "getOrDefault", "pop")
        and expected not in (NULL, UNDEFINED)
        and new_subject.args[-1] is expected
        and expected not in old_subject.args
    )
