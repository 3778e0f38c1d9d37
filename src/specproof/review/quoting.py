"""Quotes assertions and values in messages, in the user's notation only."""

from collections.abc import Sequence

from specproof.review.equivalence import MISSING
from specproof.symbolic import terms
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.printer import format_term, quote_code
from specproof.symbolic.summary import Assertion
from specproof.symbolic.terms import Term
from specproof.symbolic.traits import LanguageTraits
lazy from specproof.review.assertion_matching import TestPair

SOURCE_OPS = frozenset({
    *terms.SCALAR_OPS, *terms.CONTAINER_OPS, TermOp.REGEX, TermOp.NAME, TermOp.LOCAL, TermOp.ATTR,
    TermOp.INDEX, TermOp.CALL, TermOp.KW, TermOp.OP, TermOp.TEXT,
})  # fmt: skip
"""The operations that print as they are written."""
_ELLIPSIS = terms.make_name("…")
_MAX_PRINTED_DEPTH = 7
_CONTEXT_LENGTH = 15
_MAX_CONDITION_LENGTH = 80


def format_value(value: Term, traits: LanguageTraits) -> str:
    """Format `value` like source code, with an ellipsis for each part that has no such form."""

    def convert_part(part: Term, depth: int) -> Term:
        if part.op is TermOp.CONST:
            return terms.make_name(traits.constant_names.get(part.text, part.text))
        if not depth or (part.op not in SOURCE_OPS and part.op is not TermOp.RANGE):
            return _ELLIPSIS
        args = (convert_part(arg, depth - 1) for arg in part.args[:_MAX_PRINTED_DEPTH])
        return terms.make_term(part.op, part.text, *args)

    return "nothing" if value is MISSING else format_term(convert_part(value, _MAX_PRINTED_DEPTH))


def quote_value(value: Term, traits: LanguageTraits) -> str:
    return quote_code(format_value(value, traits))


def format_assertion(assertion: Assertion) -> str:
    """Quote the source of `assertion`. A bare condition is shown with its failure."""
    source_text = " ".join(assertion.node.display_text.split())
    is_failure_condition = (
        assertion.node.op in (NodeOp.OP, NodeOp.NOT) and assertion.predicate.op is not TermOp.RUNS
    )
    if is_failure_condition and len(source_text) <= _MAX_CONDITION_LENGTH:
        return quote_code(f"if {source_text} {{ fail }}")
    return quote_code(source_text or assertion.node.text or "…")


def find_value_change(pair: TestPair, old: Assertion, new: Assertion) -> tuple[str, str] | None:
    """Return a value of `old` and the one that replaces it in `new`, if both are printable."""
    for old_part, new_part in reversed(
        pair.equivalence.find_differences(old.predicate, new.predicate)
    ):
        parts = terms.iter_subterms(old_part, new_part)
        if all(part.op in SOURCE_OPS or part is MISSING for part in parts):
            if old_part is MISSING:
                new_part = _find_entry(new_part, new.predicate, old.predicate)
            elif new_part is MISSING:
                old_part = _find_entry(old_part, old.predicate, new.predicate)
            old_text, new_text = (
                format_value(part, pair.traits) for part in _drop_common_prefix(old_part, new_part)
            )
            if old_text != new_text:
                return old_text, new_text
    return None


def _find_entry(value: Term, predicate: Term, other_predicate: Term) -> Term:
    """Return `value` with its key, if it is in a dict entry that only `predicate` has."""
    other_parts = set(terms.iter_subterms(other_predicate))
    entries = (part for part in terms.iter_subterms(predicate) if part.op is TermOp.PAIR)
    return next(
        (item for item in entries if item.args[1] is value and item not in other_parts), value
    )


def format_difference(pair: TestPair, old: Assertion, new: Assertion) -> str:
    """Return `from OLD to NEW`, with the differing values if the source text does not show them."""
    old_text, new_text = (" ".join(item.node.display_text.split()) for item in (old, new))
    if old_text != new_text:
        difference = f"from {format_assertion(old)} to {format_assertion(new)}"
        if "…" not in difference:
            return difference
    if values := find_value_change(pair, old, new):
        old_value, new_value = (
            value if value == "nothing" else quote_code(value) for value in values
        )
        return f"from {old_value} to {new_value} in {format_assertion(new)}"
    if old_text == new_text:
        return f"the values in {format_assertion(new)} are defined differently"
    old_text, new_text = _trim_common_prefix(old_text, new_text)
    return f"from {quote_code(old_text)} to {quote_code(new_text)}"


def _drop_common_prefix(old: Term, new: Term) -> tuple[Term, ...]:
    """Shorten two strings or lists so that they start shortly before their first difference."""
    if old.op is new.op is TermOp.STR:
        return tuple(map(terms.make_string, _trim_common_prefix(old.text, new.text)))
    if old.op is new.op is TermOp.LIST:
        start = _count_common_prefix(old.args, new.args) - 1
        if start > 0:
            return tuple(terms.make_list(_ELLIPSIS, *value.args[start:]) for value in (old, new))
    return old, new


def _count_common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    differences = (index for index, (left, right) in pairs if left != right)
    return next(differences, min(len(first), len(second)))


def _trim_common_prefix(old_text: str, new_text: str) -> tuple[str, str]:
    start = _count_common_prefix(old_text, new_text) - _CONTEXT_LENGTH
    return (f"…{old_text[start:]}", f"…{new_text[start:]}") if start > 0 else (old_text, new_text)
