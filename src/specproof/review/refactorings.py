"""Recognizes rewrites through unknown interfaces, which can be proven neither equal nor weaker.

A rewrite counts as a refactoring only if it keeps every literal, adds none, and adds no operation
that is known to discard a difference.
"""

import re

from specproof.review.production_diff import ProductionDiff
from specproof.review.subject_changes import split_subject
from specproof.symbolic import terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import TestSummary
from specproof.symbolic.terms import Term

_PLACEHOLDER_LITERALS = frozenset(
    {terms.NULL, terms.UNDEFINED, terms.make_string(""), terms.make_number(-1)}
)
_LOSSY_NAME_PATTERN = (
    r"(?i)sort|set$|lower|upper|fold|strip|trim|round|floor|ceil|trunc|abs|min|max|clamp|int$|intv"
    r"|bool|len|size|count|first|last|distinct|uniq|filter|revers|keys|date|norm|fixed|precision"
    r"|class|type|any|some|sum|ignor|contain|includ|match|like|close|near|approx|subset|partial"
    r"|least|most|order|default|else|omit|pick|slice|split|replace|negat|scale|compact|flat"
    r"|^(?:head|tail|number|str|string|float)$|stringify|parsefloat"
)
"""Words in the names of functions and matchers that map different values to one result."""
_NAMED_OPS = frozenset({TermOp.NAME, TermOp.ATTR, TermOp.IS, TermOp.KW})
_LOOSENING_OPS = frozenset({TermOp.MATCHER, TermOp.OPTION, TermOp.CHOICE, TermOp.OR, TermOp.MOCK})
_LOSSY_OPS = _LOOSENING_OPS | {
    TermOp.OP, TermOp.ABS, TermOp.LEN, TermOp.TYPEOF, TermOp.FILTERED, TermOp.CHANGED, TermOp.SET,
    TermOp.STEP, TermOp.OTHER, TermOp.INDEX,
}  # fmt: skip


def is_value_refactoring(old: Term, new: Term, subject: Term, production: ProductionDiff) -> bool:
    """Return whether expected value `new` is a refactoring of `old` in an assertion on `subject`.

    `Must(Parse("a"))` to `MustParse("a")` is one. `ofSeconds(5)` to `ofMinutes(5)` is not.
    """
    literals, old_callee = _list_literals(old), terms.get_callee_name(old)
    if literals != _list_literals(new):
        return False
    if not (
        literals
        or old_callee == terms.get_callee_name(new) != ""
        or production.is_removed(old_callee)
    ):
        return False
    old_parts, new_parts = set(terms.iter_subterms(old)), set(terms.iter_subterms(new))
    is_conversion = old in new_parts or new in old_parts or old.is_literal or new.is_literal
    return (
        (_is_redeclared(subject, production) if is_conversion else _list_ops(old) != _list_ops(new))
        and (new_parts - old_parts).isdisjoint(get_access_path(subject))
        and not _adds_lossy_operation(old, new, _LOOSENING_OPS)
    )


def is_subject_refactoring(
    old: Term, new: Term, old_summary: TestSummary, production: ProductionDiff
) -> bool:
    """Return whether subject `new` is a refactoring of `old` that preserves its literals.

    Replacing one name, or using another value that `old_summary` already had, is not one.
    """
    if _adds_lossy_operation(old, new) or new in terms.iter_subterms(old):
        return False
    if old in terms.iter_subterms(new):
        return set(_list_literals(old)) == set(_list_literals(new))
    action = split_subject(new).action
    is_existing_value = action in old_summary.calls or action in terms.iter_subterms(old)
    if action is not split_subject(old).action and is_existing_value:
        return False
    part_pairs = zip(terms.iter_subterms(old), terms.iter_subterms(new), strict=False)
    changed_name_count = sum(old_part.text != new_part.text for old_part, new_part in part_pairs)
    return (
        _list_ops(old) != _list_ops(new)
        or changed_name_count > 1
        or _is_redeclared(old, production)
    )


def is_matcher_refactoring(old: Term, new: Term, old_summary: TestSummary) -> bool:
    """Return whether the predicates only move a step between the subject and a named matcher."""
    if old.op is new.op is TermOp.NOT:
        return is_matcher_refactoring(new.args[0], old.args[0], old_summary)
    if old.op is TermOp.EQ and new.text == "anyorder":
        sort_calls = (
            call
            for call in old_summary.calls
            if re.search(
                "(?i)sort", terms.get_dotted_name(call.args[0]) or terms.get_callee_name(call)
            )
        )
        return set(_list_literals(old)) == set(_list_literals(new)) and any(
            new.args[0] in terms.iter_subterms(call) or new.args[1] in terms.iter_subterms(call)
            for call in sort_calls
        )
    operations = {old.op, new.op}
    if TermOp.IS not in operations or not operations <= {TermOp.IS, TermOp.EQ, TermOp.TRUTHY}:
        return False
    matcher, relation = (old, new) if old.op is TermOp.IS else (new, old)
    return (
        matcher.args[0] not in relation.args
        and set(matcher.args) <= set(terms.iter_subterms(*relation.args))
        and set(_list_literals(old)) - {terms.TRUE} == set(_list_literals(new)) - {terms.TRUE}
        and not _adds_lossy_operation(old, new)
    )


def _list_literals(value: Term) -> list[Term]:
    """List the scalar literals and named constants in `value`, in order."""
    parts = list(terms.iter_subterms(value))
    callee_parts = {*get_access_path(part.args[0]) for part in parts if part.op is TermOp.CALL}
    return [
        part
        for part in parts
        if (part.op is TermOp.REGEX or terms.is_constant(part))
        and part.op not in terms.CONTAINER_OPS
        and part not in _PLACEHOLDER_LITERALS
        and part not in callee_parts
    ]


def _list_ops(value: Term) -> list[TermOp]:
    return [part.op for part in terms.iter_subterms(value)]


def _adds_lossy_operation(old: Term, new: Term, lossy_ops: frozenset[TermOp] = _LOSSY_OPS) -> bool:
    def collect_lossy_steps(value: Term) -> set[object]:
        steps: set[object] = set()
        for part in terms.iter_subterms(value):
            if part.op in _NAMED_OPS:
                steps.update(map(str.lower, re.findall(_LOSSY_NAME_PATTERN, part.text)))
            if part.op in lossy_ops:
                steps.add((part.op, part.text, len(part.args)))
        return steps

    return not collect_lossy_steps(new) <= collect_lossy_steps(old)


def _is_redeclared(subject: Term, production: ProductionDiff) -> bool:
    """Return whether the change redeclares a function or type on the access path of `subject`."""
    return any(
        production.is_redeclared(part.text) for part in get_access_path(subject) if part.text
    )
