"""Decides whether an old and a new term are the same value, apart from a neutral refactoring."""

import re

from specproof.review.production_diff import ProductionDiff
from specproof.symbolic import terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import Term
from specproof.symbolic.traits import LanguageTraits

type Differences = tuple[tuple[Term, Term], ...]
"""Pairs of an old and a new subterm."""

MISSING = terms.make_term(TermOp.MISSING)
"""In a difference, the counterpart of a subterm that only one revision has."""
_MAX_DIFFERENCES = 8


class TermEquivalence:
    def __init__(
        self, production: ProductionDiff, traits: LanguageTraits, shared_names: frozenset[str]
    ) -> None:
        """`shared_names` occur in both versions of the test, so none is a rename of another."""
        self.production = production
        self.traits = traits
        self._shared_names = shared_names
        self._cache: dict[tuple[Term, Term, bool], Differences] = {}

    def is_equivalent(self, old: Term, new: Term) -> bool:
        return old is new or not self.find_differences(old, new)

    def find_differences(self, old: Term, new: Term, is_argument: bool = False) -> Differences:
        """Return the smallest subterms that differ. If `is_argument`, `new` may gain fields."""
        if old is new:
            return ()
        key = (old, new, is_argument)
        if key not in self._cache:
            differences = self._compare_terms(_unwrap_value(old), _unwrap_value(new), is_argument)
            self._cache[key] = differences[:_MAX_DIFFERENCES]
        return self._cache[key]

    def _compare_terms(self, old: Term, new: Term, is_argument: bool) -> Differences:
        if old.op is new.op is TermOp.CALL:
            callee_differences = self.find_differences(old.args[0], new.args[0])
            return callee_differences + self._compare_arguments(old.args[1:], new.args[1:])
        if old.op is new.op is TermOp.DICT:
            return self._compare_fields(old, new, is_argument)
        if TermOp.CALL in (old.op, new.op):
            return self._compare_accessors(old, new)
        if old.op is not new.op:
            # `Status.OPEN` and an imported `OPEN` are the same name.
            is_requalified = (
                terms.get_dotted_name(old)
                and terms.get_dotted_name(new)
                and self._has_same_name(old, new)
            )
            return () if is_requalified else ((old, new),)
        if len(old.args) != len(new.args) or not self._has_same_name(old, new):
            return ((old, new),)
        return tuple(
            *self.find_differences(old_operand, new_operand, is_argument)
            for old_operand, new_operand in zip(old.args, new.args, strict=True)
        )

    def _compare_accessors(self, old: Term, new: Term) -> Differences:
        """Compare a call with a non-call. `x.size`, `x.size()` and `x.getSize()` are equivalent."""
        old_member, new_member = (
            value.args[0] if value.op is TermOp.CALL and len(value.args) == 1 else value
            for value in (old, new)
        )
        if old_member.op is new_member.op is TermOp.ATTR:
            return self.find_differences(old_member, new_member)
        return ((old, new),)

    def _has_same_name(self, old: Term, new: Term) -> bool:
        if old.text == new.text:
            return True
        if old.op in (TermOp.LOCAL, TermOp.MOCK):
            return not {old.text, new.text} <= self._shared_names
        return old.op in (TermOp.NAME, TermOp.ATTR, TermOp.KW, TermOp.NEW) and (
            _normalize_name(old.text) == _normalize_name(new.text)
            or self.production.is_renamed(old.text, new.text)
        )

    def _compare_arguments(self, old: tuple[Term, ...], new: tuple[Term, ...]) -> Differences:
        """Compare argument lists. Arguments may be added, and may gain or lose their keyword."""
        old_keywords, new_keywords = terms.get_keyword_args(old), terms.get_keyword_args(new)
        shared_keys = [key for key in old_keywords if key in new_keywords]
        differences = [
            *self.find_differences(old_keywords[key], new_keywords[key], True)
            for key in shared_keys
        ]
        removed_keys = old_keywords.keys() - shared_keys
        added_keys = new_keywords.keys() - shared_keys
        if len(removed_keys) == len(added_keys) == 1 and len(old) == len(new):
            old_key = terms.make_term(TermOp.KW, removed_keys.pop())
            new_key = terms.make_term(TermOp.KW, added_keys.pop())
            if not self._has_same_name(old_key, new_key):
                differences.append((old_key, new_key))
        old_values, new_values = (
            [
                argument.args[0] if argument.op is TermOp.KW else argument
                for argument in arguments
                if not (argument.op is TermOp.KW and argument.text in shared_keys)
            ]
            for arguments in (old, new)
        )
        return (*differences, *self._compare_by_position(old_values, new_values))

    def _compare_by_position(self, old_values: list[Term], new_values: list[Term]) -> Differences:
        """Compare argument values in order. Both lists are modified."""
        if (
            self.traits.passes_array_as_varargs
            and _ends_with_list(old_values)
            and not _ends_with_list(new_values)
        ):
            old_values[-1:] = old_values[-1].args
        if len(old_values) != len(new_values):
            for old in list(old_values):
                equivalents = (
                    new for new in new_values if not self.find_differences(old, new, True)
                )
                if equivalent := next(equivalents, None):
                    old_values.remove(old)
                    new_values.remove(equivalent)
        return (
            *(
                *self.find_differences(old, new, True)
                for old, new in zip(old_values, new_values, strict=False)
            ),
            *((old, MISSING) for old in old_values[len(new_values) :]),
        )

    def _compare_fields(self, old: Term, new: Term, is_argument: bool) -> Differences:
        old_fields, new_fields = terms.get_entries(old), terms.get_entries(new)
        added_keys = [key for key in new_fields if key not in old_fields]
        differences: list[tuple[Term, Term]] = []
        for key, value in old_fields.items():
            new_key = key if key in new_fields else self._find_renamed_key(key, added_keys, old)
            if new_key is None:
                differences.append((value, MISSING))
                continue
            differences += self.find_differences(value, new_fields[new_key], is_argument)
            if new_key is not key:
                added_keys.remove(new_key)
        if not is_argument:
            # A struct that gained a field has it whether or not the test names it.
            differences += [
                (MISSING, new_fields[key])
                for key in added_keys
                if not (new.text and self.production.is_added(key.text))
            ]
        old_spreads, new_spreads = (
            terms.make_list(*(item for item in value.args if item.op is not TermOp.PAIR))
            for value in (old, new)
        )
        return (*differences, *self.find_differences(old_spreads, new_spreads))

    def _find_renamed_key(self, old_key: Term, added_keys: list[Term], owner: Term) -> Term | None:
        """Return the one of `added_keys` that replaces `old_key` of the struct or map `owner`."""
        for new_key in added_keys:
            # A struct's fields are identifiers, which may change case. A map's keys are data.
            is_recased = owner.text and old_key.text.lower() == new_key.text.lower()
            if is_recased or self.production.is_renamed(old_key.text, new_key.text):
                return new_key
        return None


def _ends_with_list(values: list[Term]) -> bool:
    return bool(values) and values[-1].op is TermOp.LIST


def _unwrap_value(value: Term) -> Term:
    """Return `value` without any `await`, `&`, `list()` or `Optional.get()` around it."""
    while True:
        name = terms.get_callee_name(value)
        if value.op in (TermOp.AWAIT, TermOp.NEW):
            value = value.args[0]
        elif name in ("get", "orElseThrow") and len(value.args) == 1 and value.args[0].args:
            value = value.args[0].args[0]
        elif name == "list" and value.args[0].op is TermOp.NAME and len(value.args) == 2:
            value = value.args[1]
        elif name == "get" and _is_key_lookup(value):
            return terms.get_member(value.args[0].args[0], value.args[1])
        else:
            return value


def _is_key_lookup(call: Term) -> bool:
    """Return whether `call` is like `map.get("name")`, and not like `client.get("/path")`."""
    return (
        len(call.args) == 2
        and bool(call.args[0].args)
        and call.args[1].op is TermOp.STR
        and call.args[1].text.isidentifier()
    )


def _normalize_name(name: str) -> str:
    """Return `name` without an accessor prefix, underscores or case. Constants are unchanged."""
    name = re.sub(r"^(find|query)(?=(All)?By[A-Z])", "get", name)
    if name.isupper():
        return name
    return re.sub(r"^(get|Get|is|to)(?=[A-Z])|^get_|_|Seq$", "", name).lower()
