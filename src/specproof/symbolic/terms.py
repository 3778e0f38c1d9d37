"""Symbolic values. Terms are interned, so equal terms are identical and compare in O(1)."""

import gc
import itertools
import weakref
from collections.abc import Callable, Iterator
from functools import cache
from typing import cast

from specproof.symbolic.operations import TermOp

MAX_DEPTH = 48
MAX_TEXT_LENGTH = 100_000

SCALAR_OPS = frozenset({TermOp.STR, TermOp.NUM, TermOp.CONST})
CONTAINER_OPS = frozenset({TermOp.LIST, TermOp.DICT, TermOp.PAIR, TermOp.NEW, TermOp.SET})
NEGATED_ORDERINGS = frozendict(
    {TermOp.LT: TermOp.GE, TermOp.LE: TermOp.GT, TermOp.GT: TermOp.LE, TermOp.GE: TermOp.LT}
)
MIRRORED_ORDERINGS = frozendict(
    {TermOp.LT: TermOp.GT, TermOp.LE: TermOp.GE, TermOp.GT: TermOp.LT, TermOp.GE: TermOp.LE}
)
RELATION_OPS = frozenset(
    {*NEGATED_ORDERINGS, TermOp.EQ, TermOp.IN, TermOp.NEAR, TermOp.TYPE, TermOp.TRUTHY}
    | {TermOp.CONTAINS, TermOp.STARTS, TermOp.ENDS, TermOp.MATCHES}
    | {TermOp.RAISES, TermOp.RUNS, TermOp.IS}
)
"""The predicates whose first argument is their subject."""
LOGICAL_OPS = frozenset({TermOp.NOT, TermOp.AND, TermOp.OR})


class Term:
    """A symbolic value. Create one with `make_term`, which interns it."""

    __slots__ = ("__weakref__", "args", "depth", "has_closure", "is_literal", "op", "text")

    def __init__(self, op: TermOp, text: str = "", args: tuple[Term, ...] = ()) -> None:
        depth, has_closure = 0, False
        is_literal = op in CONTAINER_OPS
        for arg in args:
            depth = max(depth, arg.depth)
            is_literal = is_literal and arg.is_literal
            has_closure = has_closure or arg.has_closure
        self.op = op
        self.text = text
        self.args = args
        self.depth: int = depth + 1
        self.is_literal: bool = is_literal or op in SCALAR_OPS
        """It consists of literals only, so it does not depend on the code under test."""
        self.has_closure: bool = has_closure
        """It contains a function or object of the test code, which is specific to one revision."""


_interned_terms: dict[tuple[str, str, tuple[Term, ...]], Term] = {}
_cache_clearers: list[Callable[[], None]] = []
_truncation_ids = itertools.count()


def register_cache(clear_cache: Callable[[], None]) -> None:
    """Make `release_terms` call `clear_cache`."""
    _cache_clearers.append(clear_cache)


def cache_terms[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Memoize `function`, whose arguments or results contain terms, until `release_terms`."""
    cached_function = cache(function)
    register_cache(cached_function.cache_clear)
    return cast("Callable[P, R]", cached_function)


def release_terms() -> None:
    """Free the terms that only caches refer to. A long-lived process calls this between reviews.

    Terms that are still in use, such as module-level constants, stay interned.
    """
    references = [weakref.ref(value) for value in _interned_terms.values()]
    _interned_terms.clear()
    for clear_cache in _cache_clearers:
        clear_cache()
    # Closures and their environments form reference cycles.
    gc.collect()
    for reference in references:
        if (value := reference()) is not None:
            _interned_terms[value.op, value.text, value.args] = value


def make_term(op: TermOp, text: str = "", /, *args: Term) -> Term:
    """Return the unique term that has this `op`, `text` and `args`."""
    return _interned_terms.get((op, text, args)) or _intern_term(op, text, args)


def _intern_term(op: TermOp, text: str, args: tuple[Term, ...]) -> Term:
    value = Term(op, text, args)
    if value.depth > MAX_DEPTH + 1:
        return make_term(
            op, text, *(_truncate_term(arg) if arg.depth > MAX_DEPTH else arg for arg in args)
        )
    _interned_terms[op, text, args] = value
    return value


@cache_terms
def _truncate_term(deep_term: Term) -> Term:
    """Return a leaf that replaces `deep_term` and no other term."""
    return make_term(TermOp.TRUNCATED, str(next(_truncation_ids)))


TRUE = make_term(TermOp.CONST, "true")
FALSE = make_term(TermOp.CONST, "false")
NULL = make_term(TermOp.CONST, "null")
UNDEFINED = make_term(TermOp.CONST, "undefined")
ANY_MATCHER = make_term(TermOp.MATCHER, "anything")


def parse_word_set(text: str) -> frozenset[str]:
    """Split `text` at whitespace into a set of words."""
    return frozenset(text.split())


def make_string(text: str) -> Term:
    return make_term(TermOp.STR, text)


def make_number(value: float) -> Term:
    is_integer = isinstance(value, int) or (value.is_integer() and abs(value) < 1e18)
    return make_term(TermOp.NUM, str(int(value)) if is_integer else repr(value))


def make_name(text: str) -> Term:
    return make_term(TermOp.NAME, text)


def make_list(*elements: Term) -> Term:
    return make_term(TermOp.LIST, "", *elements)


def make_dict(values_by_key: dict[Term, Term], type_name: str = "") -> Term:
    """Return a dict term with sorted keys, so that their order in the source is irrelevant."""
    keys = sorted(values_by_key, key=lambda key: key.text)
    pairs = [make_term(TermOp.PAIR, "", key, values_by_key[key]) for key in keys]
    return make_term(TermOp.DICT, type_name, *pairs)


def get_entries(value: Term) -> dict[Term, Term]:
    """Return the key-value pairs of `value`, or an empty dict if it is not a dict term."""
    if value.op is not TermOp.DICT:
        return {}
    return {pair.args[0]: pair.args[1] for pair in value.args if pair.op is TermOp.PAIR}


def get_items(value: Term) -> tuple[Term, ...]:
    """Return the elements of `value` if it is a list, otherwise `value` alone."""
    return value.args if value.op is TermOp.LIST else (value,)


def is_literal_list(value: Term) -> bool:
    """Return whether `value` is a list whose length is known."""
    return value.op is TermOp.LIST and all(arg.op is not TermOp.SPREAD for arg in value.args)


def get_numeric_value(value: Term) -> float | None:
    return float(value.text) if value.op is TermOp.NUM else None


@cache_terms
def get_member(owner: Term, key: Term) -> Term:
    """Return `owner[key]`, folded if `owner` is a literal. `a.b` and `a["b"]` are one term."""
    if owner.op is TermOp.CHOICE and owner.args[1].op in (TermOp.DICT, TermOp.LIST, TermOp.CHOICE):
        condition = owner.args[0]
        if_true, if_false = (get_member(alternative, key) for alternative in owner.args[1:])
        if if_true is if_false:
            return if_true
        return make_term(TermOp.CHOICE, "", condition, if_true, if_false)
    if (value := get_entries(owner).get(key)) is not None:
        return value
    if key.op is TermOp.NUM and key.text.lstrip("-").isdigit() and is_literal_list(owner):
        index = int(key.text)
        if -len(owner.args) <= index < len(owner.args):
            return owner.args[index]
    if key.op is TermOp.STR:
        return make_term(TermOp.ATTR, key.text, owner)
    return make_term(TermOp.INDEX, "", owner, key)


def get_field(owner: Term, key: str) -> Term:
    return get_member(owner, make_string(key))


def make_length(value: Term) -> Term:
    """Return the length of `value`, folded to a number for a non-empty literal list."""
    if value.args and is_literal_list(value):
        return make_number(len(value.args))
    return make_term(TermOp.LEN, "", value)


def get_callee_name(value: Term) -> str:
    """Return the unqualified name that `value` calls, or "" if it is not a call."""
    return value.args[0].text if value.op is TermOp.CALL else ""


def get_dotted_name(value: Term) -> str:
    """Return `a.b.c` if `value` is a chain of attributes on a name, otherwise ""."""
    if value.op is TermOp.ATTR:
        owner_name = get_dotted_name(value.args[0])
        return owner_name and f"{owner_name}.{value.text}"
    return value.text if value.op is TermOp.NAME else ""


def is_constant(value: Term) -> bool:
    """Return whether `value` is a literal or a capitalized name such as `Status.OPEN`."""
    return value.is_literal or (value.text[:1].isupper() and bool(get_dotted_name(value)))


def iter_subterms(*roots: Term) -> Iterator[Term]:
    """Yield each distinct subterm of `roots` once, in pre-order."""
    visited = set()
    stack = list(reversed(roots))
    while stack:
        subterm = stack.pop()
        if subterm not in visited:
            visited.add(subterm)
            yield subterm
            stack.extend(reversed(subterm.args))


@cache_terms
def erase_closures(value: Term) -> Term:
    """Return `value` with each closure replaced by its name, to compare it across revisions."""
    if not value.has_closure:
        return value
    if not value.args:
        return make_term(TermOp.LOCAL, value.text)
    return make_term(value.op, value.text, *map(erase_closures, value.args))


def get_positional_args(args: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(arg for arg in args if arg.op is not TermOp.KW)


def get_keyword_args(args: tuple[Term, ...]) -> dict[str, Term]:
    return {arg.text: arg.args[0] for arg in args if arg.op is TermOp.KW}
