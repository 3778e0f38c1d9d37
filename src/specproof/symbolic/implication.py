"""Decides whether one predicate is at least as strong as another."""

import copy
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from specproof.symbolic import predicates, terms
from specproof.symbolic.consequences import get_access_path, get_emptiness, iter_consequences
from specproof.symbolic.matchers import match_expected
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ZERO
from specproof.symbolic.terms import ANY_MATCHER, FALSE, NULL, TRUE, UNDEFINED, Term, make_term
from specproof.symbolic.traits import LanguageTraits

type TermComparator = Callable[[Term, Term], bool]
"""Returns whether an old term and a new term, in that order, are equivalent."""

_MAX_SEARCHED_LENGTH = 200
_STRICTNESS_RANKS = frozendict({"loose": 0, "": 1, "strict": 2, "same": 3})
_PLACEHOLDER = terms.make_name("value")
_STRUCTURAL_OPS = frozenset({TermOp.LIST, TermOp.DICT, TermOp.PAIR, TermOp.KW})
_STRONGER_MATCHERS = frozendict(
    {
        "calledwith": "lastcalledwith",
        "interactions": "moreinteractions",
        "only": "anyorder",
        "attached": "visible",
    }
)
_LITERAL_TYPE_NAMES = frozendict(
    {
        TermOp.NUM: ("int", "float", "Number"),
        TermOp.STR: ("str", "String"),
        TermOp.LIST: ("list", "Array"),
        TermOp.DICT: ("dict", "Object"),
    }
)


@dataclass(frozen=True)
class ImplicationChecker:
    """Checks implication between a predicate of the new revision and one of the old."""

    is_same_subject: TermComparator
    is_same_value: TermComparator
    """Compares expected values."""
    traits: LanguageTraits
    is_subclass: Callable[[str, str], bool]
    """Returns whether one class of the project is a subclass of another."""

    def swap_revisions(self) -> ImplicationChecker:
        """Return a checker in which the old and the new revision have changed roles."""
        return copy.replace(
            self,
            is_same_subject=lambda old, new: self.is_same_subject(new, old),
            is_same_value=lambda old, new: self.is_same_value(new, old),
        )

    def implies(self, new: Term, old: Term) -> bool:
        """Return whether `old` is provably true whenever `new` is."""
        if new is old or old is TRUE or new is FALSE:
            return True
        if old.op is TermOp.AND:
            return all(self.implies(new, conjunct) for conjunct in old.args)
        if new.op is TermOp.OR:
            return all(self.implies(disjunct, old) for disjunct in new.args)
        if old.op is TermOp.OR:
            return any(self.implies(new, disjunct) for disjunct in old.args)
        if new.op is TermOp.AND:
            return any(self.implies(conjunct, old) for conjunct in new.args)
        if not new.args or not old.args:
            return False
        if new.op is old.op is TermOp.NOT:
            is_contrapositive = self.swap_revisions().implies(old.args[0], new.args[0])
            return is_contrapositive or self._implies_emptiness(new, old)
        return (
            self._implies_relation(new, old)
            or (new.op in (TermOp.EQ, TermOp.IN) and self._implies_by_substitution(new, old))
            or self._implies_presence(new, old)
            or any(self.implies(consequence, old) for consequence in iter_consequences(new, old))
            or self._implies_emptiness(new, old)
        )

    def matches_expected(self, new: Term, old: Term) -> bool:
        """Return whether a value that equals `new` equals `old`. Both may contain matchers."""
        if old is ANY_MATCHER or self.is_same_value(old, new):
            return True
        if old.op is TermOp.MATCHER:
            return self._implies_on_same_subject(
                match_expected(_PLACEHOLDER, new), match_expected(_PLACEHOLDER, old)
            )
        if old.op is not new.op or old.op not in _STRUCTURAL_OPS or old.text != new.text:
            return False
        return len(new.args) == len(old.args) and all(
            map(self.matches_expected, new.args, old.args, strict=True)
        )

    def _implies_on_same_subject(self, new: Term, old: Term) -> bool:
        return copy.replace(self, is_same_subject=operator.is_).implies(new, old)

    def _implies_relation(self, new: Term, old: Term) -> bool:
        """Compare two relations that are not negated, by the rule for their operations."""
        if new.op is TermOp.NOT or old.op is TermOp.NOT:
            return False
        new_subject, old_subject = new.args[0], old.args[0]
        if old.op is TermOp.RAISES and new.op is not TermOp.RAISES:
            root = get_access_path(new_subject)[-1]
            return root.op is TermOp.THROWN and self.is_same_subject(old_subject, root.args[0])
        if old.op is TermOp.RUNS:
            return any(
                self.is_same_subject(old_subject, access) for access in get_access_path(new_subject)
            )
        if new.op is old.op is TermOp.EQ and self._is_swapped_equality(new, old):
            return True
        rule = _RULES.get(
            (new.op, old.op), ImplicationChecker._implies_arguments if new.op is old.op else None
        )
        return (
            rule is not None
            and rule(self, new, old)
            and self.is_same_subject(old_subject, new_subject)
        )

    def _is_swapped_equality(self, new: Term, old: Term) -> bool:
        return (
            not old.args[1].is_literal
            and not new.args[1].is_literal
            and self.is_same_subject(old.args[0], new.args[1])
            and self.is_same_value(old.args[1], new.args[0])
            and _is_as_strict(new, old)
        )

    def _implies_arguments(self, new: Term, old: Term) -> bool:
        is_same_relation = (
            new.text == old.text
            or new.text == _STRONGER_MATCHERS.get(old.text)
            or (
                old.op is TermOp.IS
                and self.is_same_value(terms.make_name(old.text), terms.make_name(new.text))
            )
        )
        return (
            is_same_relation
            and len(new.args) == len(old.args)
            and all(map(self.matches_expected, new.args[1:], old.args[1:], strict=True))
        )

    def _implies_equality(self, new: Term, old: Term) -> bool:
        return _is_as_strict(new, old) and self.matches_expected(new.args[1], old.args[1])

    def _implies_bound(self, new: Term, old: Term) -> bool:
        is_as_strict = new.op is old.op or new.op in (TermOp.GT, TermOp.LT)
        new_bound, old_bound = (
            terms.get_numeric_value(new.args[1]),
            terms.get_numeric_value(old.args[1]),
        )
        if new_bound is None or old_bound is None:
            return is_as_strict and self.is_same_value(old.args[1], new.args[1])
        if new_bound == old_bound:
            return is_as_strict
        return new_bound > old_bound if old.op in (TermOp.GT, TermOp.GE) else new_bound < old_bound

    def _implies_tolerance(self, new: Term, old: Term) -> bool:
        if not self.is_same_value(old.args[1], new.args[1]):
            return False
        if new.op is TermOp.EQ or all(
            map(self.is_same_value, old.args[2:], new.args[2:], strict=False)
        ):
            return True
        new_tolerance, old_tolerance = _compute_tolerance(new), _compute_tolerance(old)
        if new_tolerance is None or old_tolerance is None:
            return False
        return new_tolerance <= old_tolerance * (1 + 1e-9)

    def _implies_substring(self, new: Term, old: Term) -> bool:
        if new.args[1].op is old.args[1].op is TermOp.STR:
            return bool(
                predicates.decide_predicate(make_term(old.op, "", new.args[1], old.args[1]))
            )
        return self.matches_expected(new.args[1], old.args[1])

    def _implies_type(self, new: Term, old: Term) -> bool:
        new_type, old_type = new.args[1], old.args[1]
        return (
            self.is_same_value(old_type, new_type)
            or self.traits.is_builtin_subtype(new_type.text, old_type.text)
            or self.is_subclass(new_type.text, old_type.text)
        )

    def _implies_by_substitution(self, new: Term, old: Term) -> bool:
        """Return whether `old` is true for each value that `new` allows its subject to have."""
        relation = old.args[0] if old.op is TermOp.NOT else old
        if not relation.args or new.text == "loose":
            return False
        allowed_values = new.args[1].args if new.op is TermOp.IN else new.args[1:]
        for allowed_value in allowed_values:
            value = self._substitute_value(relation.args[0], new.args[0], allowed_value)
            # `_implies_equality` has already compared two equalities on the same subject.
            is_compared = value is allowed_value and old.op is new.op is TermOp.EQ
            if value is None or is_compared or not self._is_satisfied_by(old, value):
                return False
        return bool(allowed_values)

    def _substitute_value(self, old_subject: Term, new_subject: Term, value: Term) -> Term | None:
        """Return the value of `old_subject`, if it is read from `new_subject`, which is `value`."""
        if self.is_same_subject(old_subject, new_subject):
            return value
        if old_subject.op not in (TermOp.ATTR, TermOp.INDEX, TermOp.LEN):
            return None
        owner = self._substitute_value(old_subject.args[0], new_subject, value)
        if owner is None:
            return None
        if old_subject.op is TermOp.LEN:
            return self._get_literal_length(owner)
        if owner.op is TermOp.NEW:
            owner = owner.args[0]
        key = (
            terms.make_string(old_subject.text)
            if old_subject.op is TermOp.ATTR
            else old_subject.args[1]
        )
        if owner.op is TermOp.CALL:
            member = terms.get_keyword_args(owner.args).get(key.text)
        else:
            member = terms.get_member(owner, key)
        # A member that is still an access on `owner` has no known value.
        return None if member is None or member.args[:1] == (owner,) else member

    def _get_literal_length(self, value: Term) -> Term | None:
        if value is NULL and self.traits.has_nil_collections:
            return ZERO
        if value.op is TermOp.STR:
            return terms.make_number(len(value.text))
        if value.op in (TermOp.DICT, TermOp.SET) or terms.is_literal_list(value):
            return terms.make_number(len(value.args))
        return None

    def _is_satisfied_by(self, old: Term, value: Term) -> bool:
        """Return whether `old` is true if its subject is `value`."""
        is_negated = old.op is TermOp.NOT
        relation = old.args[0] if is_negated else old
        if value.op is TermOp.MATCHER:
            return self._implies_on_same_subject(match_expected(relation.args[0], value), old)
        if old.op is TermOp.EQ:
            return (old.text != "same" or value.op in terms.SCALAR_OPS) and self.matches_expected(
                value, old.args[1]
            )
        if is_negated and _is_null_test(relation):
            return value not in (NULL, UNDEFINED) and value.op is not TermOp.LOCAL
        return self._decide_relation(relation, value) is (not is_negated)

    def _decide_relation(self, relation: Term, value: Term) -> bool | None:
        """Return the truth value of `relation` if its subject is `value`, or None if unknown."""
        op, args = relation.op, relation.args
        if op is TermOp.TRUTHY:
            if value.op in terms.SCALAR_OPS:
                return value not in predicates.FALSY_VALUES
            return bool(value.args) or None
        if op is TermOp.CONTAINS and value.op in (TermOp.LIST, TermOp.SET, TermOp.DICT):
            elements = tuple(terms.get_entries(value)) if value.op is TermOp.DICT else value.args
            if any(self.matches_expected(element, args[1]) for element in elements):
                return True
            return False if value.is_literal and args[1].is_literal else None
        if op is TermOp.NEAR and value.op is args[1].op is TermOp.NUM:
            tolerance = _compute_tolerance(relation)
            distance = abs(float(value.text) - float(args[1].text))
            return None if tolerance is None else distance <= tolerance
        if op is TermOp.MATCHES and value.op is args[1].op is TermOp.STR:
            return _search_pattern(args[1].text, value.text)
        if op is TermOp.IS:
            return _decide_matcher(relation, value)
        if op is TermOp.TYPE:
            type_names = _LITERAL_TYPE_NAMES.get(
                value.op, (terms.get_callee_name(value) or value.text,)
            )
            return args[1].text in type_names or None
        return predicates.decide_predicate(make_term(op, relation.text, value, *args[1:]))

    def _implies_presence(self, new: Term, old: Term) -> bool:
        """Return whether `old` only asserts that a value exists, and `new` inspects that value."""
        is_not_null = old.op is TermOp.NOT and _is_null_test(old.args[0])
        if not is_not_null and (old.op is not TermOp.TRUTHY or new.args[0].op is TermOp.LEN):
            return False
        if new.op in (TermOp.NOT, TermOp.RUNS) or _is_null_test(new):
            return False
        old_subject = old.args[0].args[0] if is_not_null else old.args[0]
        requires_own_subject = (
            new.op in (TermOp.CONTAINS, TermOp.STARTS, TermOp.ENDS, TermOp.TYPE)
            or (is_not_null and new.op not in (TermOp.EQ, TermOp.IN, TermOp.IS))
            or (new.op is TermOp.IS and new.text == "visible")
        )
        present_values = get_access_path(new.args[0])[0 if requires_own_subject else 1 :]
        return any(self.is_same_subject(old_subject, value) for value in present_values)

    def _implies_emptiness(self, new: Term, old: Term) -> bool:
        """Return whether both assert that the same collection is empty, or that it is not."""
        new_emptiness = get_emptiness(new, self.traits)
        old_emptiness = new_emptiness and get_emptiness(old, self.traits)
        if new_emptiness is None or old_emptiness is None:
            return False
        return new_emptiness[1] == old_emptiness[1] and self.is_same_subject(
            old_emptiness[0], new_emptiness[0]
        )


def _is_null_test(predicate: Term) -> bool:
    return predicate.op is TermOp.EQ and predicate.args[1] in (NULL, UNDEFINED)


def _is_as_strict(new: Term, old: Term) -> bool:
    if "either" in (new.text, old.text):
        return True
    return _STRICTNESS_RANKS[new.text] >= _STRICTNESS_RANKS[old.text]


def _decide_matcher(relation: Term, value: Term) -> bool | None:
    if relation.text in ("anyorder", "only") and value.op is TermOp.LIST:
        return sorted(map(id, value.args)) == sorted(map(id, relation.args[1].args)) or None
    if relation.text == "zero" and value.is_literal:
        fields = terms.get_entries(value).values() if value.op is TermOp.DICT else (value,)
        return predicates.FALSY_VALUES.issuperset(fields)
    return None


def _search_pattern(pattern: str, text: str) -> bool | None:
    """Return whether `pattern` occurs in `text`, or None if it is invalid or could be slow."""
    # A repeated group can cause exponential backtracking.
    if re.search(r"\)[*+{]", pattern) or len(text) > _MAX_SEARCHED_LENGTH:
        return None
    try:
        return bool(re.search(pattern, text))
    except re.error:
        return None


def _compute_tolerance(predicate: Term) -> float | None:
    """Return the absolute tolerance of a `NEAR` predicate, or None if it is not a literal."""
    expected, absolute, relative = map(terms.get_numeric_value, predicate.args[1:])
    if absolute is None or relative is None:
        return None
    return max(absolute, relative * abs(1 if expected is None else expected))


_RULES: frozendict[tuple[TermOp, TermOp], Callable[[ImplicationChecker, Term, Term], bool]] = (
    frozendict(
        {
            (TermOp.EQ, TermOp.EQ): ImplicationChecker._implies_equality,
            (TermOp.TYPE, TermOp.TYPE): ImplicationChecker._implies_type,
            (TermOp.NEAR, TermOp.NEAR): ImplicationChecker._implies_tolerance,
            (TermOp.EQ, TermOp.NEAR): ImplicationChecker._implies_tolerance,
            **dict.fromkeys(
                product((TermOp.GT, TermOp.GE), (TermOp.GT, TermOp.GE)),
                ImplicationChecker._implies_bound,
            ),
            **dict.fromkeys(
                product((TermOp.LT, TermOp.LE), (TermOp.LT, TermOp.LE)),
                ImplicationChecker._implies_bound,
            ),
            **{
                (new_op, old_op): ImplicationChecker._implies_substring
                for new_op in (TermOp.CONTAINS, TermOp.STARTS, TermOp.ENDS)
                for old_op in (new_op, TermOp.CONTAINS)
            },
        }
    )
)
"""The rule for a new and an old operation. Any other pair needs equal operations and arguments."""
