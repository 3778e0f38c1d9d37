"""Derives weaker predicates from a predicate, so that two assertion styles can be compared."""

from collections.abc import Iterator

from specproof.symbolic import predicates, terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import EMPTY_STRING, ZERO
from specproof.symbolic.terms import NULL, TRUE, UNDEFINED, Term, make_term
from specproof.symbolic.traits import LanguageTraits

_ACCESS_OPS = frozenset(
    {TermOp.ATTR, TermOp.INDEX, TermOp.LEN, TermOp.MESSAGE, TermOp.CALL, TermOp.AWAIT}
)
"""The terms whose first argument is the value that they are read from."""
_UNBOXING_METHODS = frozenset({"intValue", "longValue", "doubleValue"})


def get_access_path(subject: Term) -> list[Term]:
    """Return `subject`, then each value that it is read from: `a.b()`, `a.b`, `a`."""
    access_path = [subject]
    while access_path[-1].op in _ACCESS_OPS and access_path[-1].args:
        access_path.append(access_path[-1].args[0])
    return access_path


def iter_consequences(new: Term, old: Term) -> Iterator[Term]:
    """Yield the predicates that follow from `new` and have the form of `old`."""
    if new.op is TermOp.IS:
        yield from _iter_matcher_consequences(new, old)
    if new.op is TermOp.EQ:
        yield from _iter_equality_consequences(new, old)
    unwraps_optional = old.op is TermOp.EQ and terms.get_callee_name(old.args[0]) in (
        "get",
        "orElseThrow",
    )
    if new.op is TermOp.CONTAINS and unwraps_optional:
        yield make_term(TermOp.EQ, "", *new.args)
    bounds_length = old.op is TermOp.GT and old.args[0].op is TermOp.LEN
    if bounds_length and new.op in (TermOp.CONTAINS, TermOp.EQ, TermOp.STARTS):
        for collection in _iter_non_empty_collections(new):
            yield predicates.make_ordering(TermOp.GT, terms.make_length(collection), ZERO)


def _iter_non_empty_collections(predicate: Term) -> Iterator[Term]:
    subject = predicate.args[0]
    for access in get_access_path(subject):
        if access.op is TermOp.INDEX or (access.op is TermOp.ATTR and access.text == "get"):
            yield access.args[0]
    if predicate.op is TermOp.CONTAINS:
        yield subject


def _iter_matcher_consequences(new: Term, old: Term) -> Iterator[Term]:
    subject, old_subject = new.args[0], old.args[0]
    if new.text.endswith("calledwith"):
        yield predicates.make_ordering(TermOp.GT, make_term(TermOp.COUNT, "", subject), ZERO)
    requires_order = (
        old.op is TermOp.EQ and old_subject is subject and old.args[1].op is not TermOp.SET
    )
    if new.text in ("anyorder", "only") and old.op is not TermOp.IS and not requires_order:
        yield make_term(TermOp.EQ, "", subject, new.args[1])
    if new.text == "zero" and old.op is TermOp.EQ and old.args[1] in predicates.FALSY_VALUES:
        yield make_term(TermOp.EQ, "", subject, old.args[1])
    # The matcher `visible` implies that `isVisible()` is true.
    getter = terms.get_callee_name(
        old_subject.args[0] if old_subject.op is TermOp.AWAIT else old_subject
    )
    if len(new.args) == 1 and getter.lower() == f"is{new.text}":
        yield predicates.make_equality(
            make_term(TermOp.CALL, "", terms.get_field(subject, getter)), TRUE
        )


def _iter_equality_consequences(new: Term, old: Term) -> Iterator[Term]:
    (subject, expected), old_subject = new.args, old.args[0]
    old_method = terms.get_callee_name(old_subject)
    if old_method in _UNBOXING_METHODS and not terms.get_callee_name(subject).endswith("Value"):
        yield make_term(
            TermOp.EQ,
            "",
            make_term(TermOp.CALL, "", terms.get_field(subject, old_method)),
            expected,
        )
    if old.text in ("equalwith", "anyorder"):
        yield make_term(TermOp.IS, old.text, *new.args, *old.args[2:])
    if _is_ignoring_step(old_subject) and not _is_ignoring_step(subject):
        relaxed_subject = make_term(TermOp.STEP, old_subject.text, subject, *old_subject.args[1:])
        yield make_term(TermOp.EQ, "", relaxed_subject, expected)
    if old.op is TermOp.CONTAINS and expected not in (NULL, UNDEFINED):
        for access in get_access_path(subject):
            if access.op is TermOp.ATTR:
                yield make_term(TermOp.CONTAINS, "", access.args[0], terms.make_string(access.text))


def _is_ignoring_step(subject: Term) -> bool:
    """Return whether `subject` excludes fields from a comparison, as `ignoringFields` does."""
    return subject.op is TermOp.STEP and subject.text.startswith("ignoring")


def get_emptiness(predicate: Term, traits: LanguageTraits) -> tuple[Term, bool] | None:
    """Return the collection that `predicate` tests, and whether it asserts that it is empty."""
    op, args = predicate.op, predicate.args
    if op is TermOp.NOT:
        emptiness = get_emptiness(args[0], traits)
        return emptiness and (emptiness[0], not emptiness[1])
    if op in (TermOp.EQ, TermOp.GT) and args[0].op is TermOp.LEN and args[1] is ZERO:
        return args[0].args[0], op is TermOp.EQ
    if traits.has_falsy_empty_collections:
        # There, `x == []` also asserts the type, so it is stronger than `not x`.
        return (args[0], False) if op is TermOp.TRUTHY else None
    if op is TermOp.EQ and _is_empty_literal(args[1]):
        return args[0], True
    return None


def _is_empty_literal(value: Term) -> bool:
    return value is EMPTY_STRING or (value.op in (TermOp.LIST, TermOp.DICT) and not value.args)
