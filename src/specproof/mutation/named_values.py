"""Finds the mutants that change a value or an attribute that a criterion names."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from specproof.mutation.report import (
    DISTANT_NUMBER,
    NEXT_NUMBER,
    PREVIOUS_NUMBER,
    STATEMENT_REMOVAL,
    Mutant,
)
from specproof.text.named_values import NamedValue, find_named_values

_MIN_DISTINCTIVE_NUMBER = 10
_FACTORS_BY_SUFFIX: frozendict[str, tuple[float, ...]] = frozendict({
    "%": (1, 0.01), "％": (1, 0.01), "万": (1e4,), "만": (1e4,), "K": (1, 1e3, 2**10),
    "M": (1, 1e6, 2**20),
})  # fmt: skip


class ValueSites(NamedTuple):
    """The mutants of each occurrence of one named value in production code."""

    text: str
    mutants: list[Mutant]
    must_be_executed: bool
    """The criterion requires the value, and a match is unlikely to be a coincidence."""


class ValueIndex:
    def __init__(self, mutants: Iterable[Mutant]) -> None:
        self._mutants_by_value: dict[str, list[Mutant]] = {}
        self._removals_by_attribute: dict[str, list[Mutant]] = {}
        for mutant in mutants:
            for value in {value.casefold() for value in mutant.values}:
                self._mutants_by_value.setdefault(value, []).append(mutant)
            if mutant.symbol and mutant.mutator_name == STATEMENT_REMOVAL:
                self._removals_by_attribute.setdefault(mutant.symbol, []).append(mutant)

    def find_values(self, criterion_text: str) -> list[ValueSites]:
        sites = []
        for value in filter(_is_checkable, find_named_values(criterion_text)):
            if mutants := self._find_mutants(value, _list_aliases(value, criterion_text)):
                sites.append(ValueSites(value.text, mutants, _must_be_executed(value, mutants)))
        return sites

    def _find_mutants(self, value: NamedValue, aliases: list[str]) -> list[Mutant]:
        if value.number is None and " " in value.text:  # It may be part of a message.
            aliases = [text for text in self._mutants_by_value if aliases[0] in text]
        mutants = [*self._mutants_by_value.get(alias, ()) for alias in aliases]
        # A test of a limit or a duration need not be at the boundary.
        is_exact = value.kind in ("status", "exit-code") or (
            value.role == "outcome" and not (value.is_bound or value.kind == "duration")
        )
        ignored_mutators = (DISTANT_NUMBER,) if is_exact else (NEXT_NUMBER, PREVIOUS_NUMBER)
        return [
            mutant
            for mutant in dict.fromkeys(mutants)
            if _is_specific(mutant) and mutant.mutator_name not in ignored_mutators
        ]

    def find_attributes(self, criterion_text: str) -> list[ValueSites]:
        """Return the assignments of each attribute that the text spells out or puts in code."""
        words = _normalize_words(criterion_text)
        code_spans = {value.text for value in find_named_values(criterion_text)}
        return [
            ValueSites(name, mutants, False)
            for name, mutants in self._removals_by_attribute.items()
            if name in code_spans or ("_" in name.strip("_") and _normalize_words(name) in words)
        ]


def _is_checkable(value: NamedValue) -> bool:
    """Return False for a negated value, and for "twice", which rarely is a literal in the code."""
    return not value.is_excluded and not (value.kind == "number" and value.number == 2)


def _must_be_executed(value: NamedValue, mutants: list[Mutant]) -> bool:
    if value.number is not None and value.number < _MIN_DISTINCTIVE_NUMBER:
        return False
    # A number in a condition identifies code only if a constant defines it.
    is_constant = value.number is not None and all(mutant.symbol for mutant in mutants)
    return value.role != "input" or (is_constant and value.kind != "status")


def _is_specific(mutant: Mutant) -> bool:
    """Return False for a number that occurs in most code, unless a constant gives it a meaning."""
    return mutant.values[0] not in (("0", "1") if mutant.symbol else ("0", "1", "2"))


def _normalize_words(text: str) -> str:
    words = re.findall(r"[a-z\d]+", text.casefold())
    return f" {' '.join(word.removesuffix('s') for word in words)} "


def format_number(number: float) -> str:
    """Return the text of `number` in `Mutant.values`."""
    return f"{number:.12g}"


def _list_aliases(value: NamedValue, criterion_text: str) -> list[str]:
    if value.number is None:
        text = value.text.casefold()
        return [text, text.strip("\"'"), text.rpartition(".")[2]]
    if value.kind == "duration":
        return list(map(format_number, value.equivalent_numbers))
    suffix = criterion_text[value.end :].lstrip()[:1]
    factors = _FACTORS_BY_SUFFIX.get(suffix, (1, 100) if value.kind == "amount" else (1,))
    return [format_number(value.number * factor) for factor in factors]
