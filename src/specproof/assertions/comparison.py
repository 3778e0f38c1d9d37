"""Compares a criterion's text with the constraints of all its tests. In doubt, it is silent."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from msgspec.structs import replace

from specproof.assertions.value_matching import (
    fold_text,
    is_in_constraint,
    is_in_inputs,
    is_in_range,
)
from specproof.model.assertions import Constraint, TestEvidence
from specproof.model.matrix import AssertionSource
from specproof.text import value_keywords as keywords
from specproof.text.named_values import (
    NamedValue,
    find_named_values,
    has_keyword,
    split_clauses,
)
from specproof.text.tokenizer import extract_terms, split_identifier

type MismatchKind = Literal[
    "omitted-value", "omitted-clause", "alternative", "existence", "optional-error"
]

_SUBJECT_PATTERNS = frozendict(
    {
        "status": r"status|code$|codigo$",
        "result": r"status|state|estado|statut",
        "exit-code": r"exit|code$|^main|status",
        "duration": r"delay|sleep|wait|timeout|ttl|backoff|duration|interval|second|milli|_ms|day",
        "amount": r"fee|cost|price|cents|amount|charge"
        r"|\b(?:cargo|tarifa|precio|importe|preco|taxa|prix|montant|preis|betrag|gebuehr)",
        "number": r"count|calls$|attempts|retries",
    }
)
"""The names of the subjects that have each kind of number."""
_NON_LITERAL_PATTERN = (
    r"[/(){}<>\[\]=:$…*|]|\.\w|\.\.|^-|^\W*$|^(?i:true|false|null|nil|none|undefined|error)$"
)
"""Matches paths, calls, placeholders and structures, and keywords that matchers spell otherwise."""
_MAX_VALUES = 40
"""A criterion with more is a table or a listing, whose values no single test is expected to fix."""
_LOOSE_KINDS = frozenset({"existence", "range", "choice", "exclusion", "conditional"})


class Mismatch(NamedTuple):
    kind: MismatchKind
    text: str
    """The value or clause, as the criterion writes it. Empty if it concerns no single one."""
    sources: tuple[AssertionSource, ...]
    """The assertions that show the mismatch."""


class CriterionComparison:
    def __init__(
        self,
        criterion_text: str,
        evidences: Sequence[TestEvidence],
        find_constant_values: Callable[[str], list[str]],
    ) -> None:
        self._text = criterion_text
        self._evidences = evidences
        self._find_constant_values = find_constant_values
        self._constraints = [
            constraint
            for evidence in evidences
            for constraint in evidence.constraints
            if constraint.kind != "no-error"
        ]
        self._values = find_named_values(criterion_text)
        self._outcomes = [
            value for value in self._values if value.role != "input" and not value.is_excluded
        ]

    def find_mismatch(self) -> Mismatch | None:
        """Return the most specific way in which the tests assert less than the criterion says."""
        if len(self._values) > _MAX_VALUES:
            return None
        if not all(evidence.is_complete for evidence in self._evidences) or any(
            constraint.kind == "unknown" for constraint in self._constraints
        ):
            return None
        unfixed = [value for value in self._outcomes if not self._is_fixed(value)]
        return (
            self._find_optional_error()
            or next(filter(None, map(self._find_alternative, unfixed)), None)
            or self._find_loose_test(unfixed)
            or self._find_omitted_values(unfixed)
            or self._find_omitted_clause()
        )

    def _is_fixed(self, value: NamedValue) -> bool:
        """Return whether a constraint requires `value`, or an alternative in the criterion."""
        alternatives, constraints = self._alternatives[value], self._constraints
        if value.kind == "status":
            # In "403 and the error `forbidden`", the reason phrase is an outcome of its own.
            texts = {other.text for other in self._values if other.number is None}
            constraints = [
                replace(item, strings=[text for text in item.strings if text not in texts])
                for item in constraints
            ]
        return any(
            is_in_constraint(alternative, constraint)
            for constraint in constraints
            if constraint.kind == "exact"
            or len(alternatives) > 1
            or (constraint.kind == "existence" and value.number is None)
            or (constraint.kind == "range" and (value.is_bound or value.kind == "duration"))
            for alternative in alternatives
        )

    @cached_property
    def _alternatives(self) -> dict[NamedValue, list[NamedValue]]:
        """For each value, those that "or" joins it with, and itself."""
        groups = [self._values[:1]]
        for previous, following in pairwise(self._values):
            separator = self._text[previous.end : following.start]
            if len(separator) < 24 and has_keyword(keywords.ALTERNATIVE, separator):
                groups[-1].append(following)
            else:
                groups.append([following])
        return {value: group for group in groups for value in group}

    def _make_mismatch(
        self, kind: MismatchKind, text: str, constraints: Sequence[Constraint]
    ) -> Mismatch:
        sources = dict.fromkeys(constraint.source for constraint in constraints)
        return Mismatch(kind, text, tuple(sources))

    def _find_optional_error(self) -> Mismatch | None:
        """Find assertions that run only in an exception handler, which need not be entered."""
        conditional = [item for item in self._constraints if item.kind == "conditional"]
        others = [item for item in self._constraints if item.kind != "conditional"]
        names_error = any(value.kind == "error-type" for value in self._outcomes)
        if conditional and (not others or (names_error and not _has_expected_error(others))):
            return self._make_mismatch("optional-error", "", conditional)
        return None

    def _find_alternative(self, value: NamedValue) -> Mismatch | None:
        """Find a constraint that accepts `value` and a different one."""
        for constraint in self._constraints:
            if constraint.kind == "choice":
                is_accepted = (
                    value.kind != "text"
                    and is_in_constraint(value, constraint)
                    and not self._is_named_choice(constraint)
                )
            elif constraint.kind == "range" and value.kind != "duration" and not value.is_bound:
                is_accepted = (
                    not value.is_operand
                    and (value.role == "outcome" or not self._is_input(value))
                    and is_in_range(value, constraint)
                    and self._is_subject_of(value, constraint)
                )
            else:
                is_accepted = (
                    constraint.kind == "exclusion"
                    and value.kind in ("status", "result")
                    and self._is_subject_of(value, constraint)
                    and not is_in_constraint(value, constraint)
                    and not self._may_be_asserted(value)
                )
            if is_accepted:
                return self._make_mismatch("alternative", value.text, [constraint])
        return None

    def _is_named_choice(self, constraint: Constraint) -> bool:
        """Return whether the criterion names every value that `constraint` accepts."""
        choices = [
            *(Constraint("exact", constraint.source, numbers=[n]) for n in constraint.numbers),
            *(
                Constraint("exact", constraint.source, strings=[text])
                for text in (*constraint.strings, *constraint.constants)
            ),
        ]
        return len(choices) > 1 and all(
            any(is_in_constraint(value, choice) for value in self._values) for choice in choices
        )

    def _find_loose_test(self, unfixed: list[NamedValue]) -> Mismatch | None:
        """Find tests in which no constraint fixes any value."""
        constraints = self._constraints
        kinds = {constraint.kind for constraint in constraints}
        if not kinds or not kinds <= _LOOSE_KINDS:
            return None
        exact_values = [
            value
            for value in unfixed
            if not value.is_bound
            and (value.is_operand or not self._is_input(value))
            and value.kind not in ("text", "duration")
            and not (value.kind == "status" and value.number == 200)
        ]
        if kinds == {"existence"}:
            if exact_values:
                return self._make_mismatch("existence", exact_values[0].text, constraints)
            is_type_named = any(
                text.casefold() in self._text.casefold()
                for constraint in constraints
                for text in constraint.strings
                if len(text) > 3
            )
            is_existence_required = has_keyword(keywords.EXISTENCE, self._text) or all(
                item.is_member_test for item in constraints
            )
            has_count = any(
                item.numbers and not item.subject.endswith(" count") for item in constraints
            )
            has_other_value = any(
                value.kind != "text" or value not in unfixed or self._is_input(value)
                for value in self._outcomes
            )
            if not (is_type_named or is_existence_required or has_count or has_other_value):
                return self._make_mismatch("existence", "", constraints)
        elif (
            kinds <= {"existence", "range"}
            and any(value.kind == "amount" or value.is_operand for value in exact_values)
            and not has_keyword(keywords.APPROXIMATION, self._text)
        ):
            return self._make_mismatch("alternative", "", constraints)
        return None

    def _find_omitted_values(self, unfixed: list[NamedValue]) -> Mismatch | None:
        omitted = [
            value.text
            for value in unfixed
            if self._is_expected_literally(value)
            and not self._is_input(value)
            and not self._may_be_asserted(value)
        ]
        text = "`, `".join(dict.fromkeys(omitted))
        return self._make_mismatch("omitted-value", text, self._constraints) if text else None

    def _is_input(self, value: NamedValue) -> bool:
        if value.role == "outcome" and value.kind in ("exit-code", "number"):
            return False  # A small number is often an unrelated argument too.
        return any(is_in_inputs(value, evidence) for evidence in self._evidences)

    def _is_expected_literally(self, value: NamedValue) -> bool:
        """Return whether a sound test of the criterion would have to assert `value` itself."""
        same_subject = [
            constraint
            for constraint in self._constraints
            if constraint.kind == "exact" and self._is_subject_of(value, constraint)
        ]
        match value.kind:
            case "status":
                # An exception may be what another layer maps to the code, and success is implied.
                return bool(same_subject) or not (
                    value.number == 200 or _has_expected_error(self._constraints)
                )
            case "exit-code":
                # Most tests call the code below the entry point, which has no exit code.
                return bool(same_subject) or any(
                    value.number and re.search(r"(?m)^(?:main|subprocess)$", evidence.input_text)
                    for evidence in self._evidences
                )
            case "error-type":
                return True
            case "result":
                return not re.search(_NON_LITERAL_PATTERN, value.text)
            case "text":
                return not re.search(_NON_LITERAL_PATTERN, value.text) and self._is_field(value)
        has_other_number = any(
            constraint.numbers or constraint.constants for constraint in same_subject
        )
        return has_other_number and not (value.is_bound or value.is_operand)

    def _is_field(self, value: NamedValue) -> bool:
        """Return whether `value` ends a clause, after a noun that names an asserted field."""
        noun = re.search(r"(\w+) \W$", self._text[max(0, value.start - 40) : value.start])
        if not noun or not re.match(r"\W(?:[,.;]|$| and )", self._text[value.end : value.end + 6]):
            return False
        return any(
            name.isidentifier() and split_identifier(name)[-1:] == [noun[1].lower()]
            for constraint in self._constraints
            for name in (constraint.subject.rpartition(" ")[2], *constraint.strings)
        )

    def _is_subject_of(self, value: NamedValue, constraint: Constraint) -> bool:
        """Return whether the subject of `constraint` is the quantity that `value` measures."""
        if not has_keyword(_SUBJECT_PATTERNS.get(value.kind, "$^"), constraint.subject):
            return (
                value.kind in ("status", "exit-code")
                and constraint.is_scalar
                and (value.kind == "status" and any(200 <= n < 600 for n in constraint.numbers))
            )
        if value.kind != "number":
            return True
        # The noun after a count must name the subject, unless it is in another script.
        noun = re.match(r"\W*(\w*)", self._text[value.end : value.end + 40])
        stems = extract_terms(noun[1]) if noun else []
        if value.text in keywords.NUMBER_WORDS and value.text.endswith("ce"):
            return constraint.subject.endswith(" calls") and constraint.kind == "range"
        if (noun and noun[1].startswith(tuple("回次회번"))) or stems == ["tim"]:
            return value.role != "input" and has_keyword(r"call|attempt|retr", constraint.subject)
        return not set(stems).isdisjoint(extract_terms(constraint.subject))

    def _may_be_asserted(self, value: NamedValue) -> bool:
        """Return whether a computed value or a constant of a constraint may be `value`."""
        for constraint in self._constraints:
            if constraint.kind != "exact":
                continue
            if constraint.is_computed and (
                value.kind not in ("status", "exit-code", "error-type")
                or self._is_subject_of(value, constraint)
                or not any(self._is_subject_of(value, other) for other in self._constraints)
            ):
                return True
            for name in constraint.constants:
                if literals := self._find_constant_values(name):
                    numbers = [float(text) for text in literals if _is_number(text)]
                    resolved = replace(constraint, strings=literals, numbers=numbers)
                    if is_in_constraint(value, resolved):
                        return True
                elif value.number is not None or not _is_enum_member(name, value):
                    return True
        return False

    def _find_omitted_clause(self) -> Mismatch | None:
        """Find a second outcome, if the tests assert only the value in the first."""
        constraints = self._constraints
        if not (constraints and self._outcomes) or len(self._evidences) > 1:
            return None
        clause = next(
            (item for item in reversed(split_clauses(self._text)) if item.role == "outcome"), None
        )
        if clause is None:
            return None
        separator = re.compile(keywords.CONJUNCTION).search(self._text, clause.start, clause.end)
        if separator is None:
            return None
        second = self._text[separator.end() : clause.end].strip(" .。")
        first_values = [
            value
            for value in self._outcomes
            if clause.start <= value.start < separator.start()
            and value.kind in ("status", "exit-code", "error-type", "result")
        ]
        if not any(map(self._is_fixed, first_values)) or len(extract_terms(second)) < 2:
            return None
        if any(
            value.start >= separator.end() and self._is_fixed(value) for value in self._outcomes
        ):
            return None
        # A sentence that the criterion does not quote may state the second outcome.
        texts = (*item.strings for item in constraints if item.is_scalar)
        if any(" " in text and fold_text(text) not in fold_text(self._text) for text in texts):
            return None
        fixes_only_first = all(
            (constraint.is_scalar or constraint.expects_error)
            and (
                any(is_in_constraint(value, constraint) for value in first_values)
                or (constraint.expects_error and not constraint.strings)
            )
            for constraint in constraints
        )
        fixes_one_subject = len({item.subject for item in constraints}) == 1 and all(
            item.is_scalar and not item.is_absence for item in constraints
        )
        omits_effect = (
            has_keyword(keywords.NO_EFFECT, second)
            and len({constraint.origin for constraint in constraints}) == 1
            and not any(item.is_absence or item.is_computed for item in constraints)
        )
        if ((fixes_only_first or fixes_one_subject) and len(constraints) <= 2) or omits_effect:
            return self._make_mismatch("omitted-clause", second, constraints)
        return None


def _has_expected_error(constraints: Sequence[Constraint]) -> bool:
    return any(constraint.expects_error for constraint in constraints)


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-?\d+(?:\.\d+)?", text) is not None


def _is_enum_member(dotted_name: str, value: NamedValue) -> bool:
    """Return whether `dotted_name` has no value but its name, which is unlike `value`."""
    owner, _, name = dotted_name.rpartition(".")
    is_word = re.fullmatch(r"[\w-]+", value.text, re.ASCII) is not None
    shares_word = not set(extract_terms(name)).isdisjoint(extract_terms(value.text))
    return owner[:1].isupper() and name.isupper() and is_word and not shares_word
