"""Decides whether an edited subject is the same value with another setup, or another value."""

from enum import Enum, auto
from typing import NamedTuple

from specproof.review.equivalence import MISSING, TermEquivalence
from specproof.review.production_diff import count_identifiers
from specproof.symbolic import terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import TestSummary
from specproof.symbolic.terms import NULL, Term

_ACCESS_OPS = frozenset({
    TermOp.ATTR, TermOp.INDEX, TermOp.LEN, TermOp.MESSAGE, TermOp.AWAIT, TermOp.THROWN,
    TermOp.WARNED, TermOp.RESULT, TermOp.COUNT, TermOp.PRINTED, TermOp.STEP,
})  # fmt: skip
"""Operations that read from their first argument."""
_TRANSPARENT_OPS = frozenset({TermOp.OTHER, TermOp.ABS, TermOp.TYPEOF, TermOp.TEXT})
"""Operations whose change is that of their one changed operand."""
_COMPUTING_OPS = frozenset(
    {TermOp.OP, TermOp.CHOICE, TermOp.OR, TermOp.AND, TermOp.ABS, TermOp.MAPPED, TermOp.CHANGED}
)
_CALL_RECORD_NAMES = frozenset({"calls", "call_args", "call_args_list", "mock_calls"})
_ROUTE_REGISTRATION_NAMES = frozenset(
    {"route", "get", "post", "GET", "POST", "Get", "Post", "Handle", "HandleFunc", "use"}
)
_MAX_LITERAL_DEPTH = 5


class SubjectChange(Enum):
    SETUP = auto()
    """The same value, obtained in another way. This is the only change that is no weakening."""
    INPUT = auto()
    OTHER_VALUE = auto()
    CONSTANT = auto()
    """A value that the test supplies, independent of the code under test."""
    MOCK = auto()


class SplitSubject(NamedTuple):
    accesses: list[Term]
    """The reads that lead from the result of `action` to the subject, outermost first."""
    action: Term
    """The call that receives the test's input."""


def split_subject(subject: Term) -> SplitSubject:
    accesses = []
    while subject.args:
        is_getter_call = (
            subject.op is TermOp.CALL
            and len(subject.args) == 1
            and subject.args[0].op is TermOp.ATTR
            and not terms.get_dotted_name(subject.args[0])
        )
        if subject.op not in _ACCESS_OPS and not is_getter_call:
            break
        if subject.op not in (TermOp.CALL, TermOp.AWAIT):
            accesses.append(subject)
        subject = subject.args[0]
    return SplitSubject(accesses, subject)


def collect_names(*values: Term) -> set[str]:
    """Return the variable and attribute names in `values`."""
    return {
        part.text for part in terms.iter_subterms(*values) if part.op in (TermOp.NAME, TermOp.ATTR)
    }


def is_distinctive_literal(value: Term) -> bool:
    """Return whether `value` is a string or number that is unlikely to recur by coincidence."""
    return value.op in (TermOp.STR, TermOp.NUM) and value.text not in ("", "0", "1")


class SubjectClassifier:
    """Classifies the edited subjects of one test, whose old version is `old_summary`."""

    def __init__(self, old_summary: TestSummary, equivalence: TermEquivalence) -> None:
        self._old_summary = old_summary
        self._equivalence = equivalence
        self._production = equivalence.production

    def classify_change(
        self, old: Term, new: Term, expected: Term, has_same_text: bool = False
    ) -> SubjectChange:
        """Classify the change from subject `old` to `new` in an assertion of `expected`.

        `has_same_text` means that the assertion statement itself is unchanged.
        """
        old_root, new_root = get_access_path(old)[-1], get_access_path(new)[-1]
        if (new.is_literal and not old.is_literal) or (new_root is NULL and old_root is not NULL):
            return SubjectChange.CONSTANT
        if old.is_literal and new.is_literal and old.op in terms.SCALAR_OPS:
            return SubjectChange.INPUT
        if (_is_mock_value(new) and not _is_mock_value(old)) or _shadows_class(old_root, new_root):
            return SubjectChange.MOCK
        if old.op in _TRANSPARENT_OPS and _has_same_shape(old, new) and old.text == new.text:
            changed_operands = [
                operands
                for operands in zip(old.args, new.args, strict=True)
                if not self._equivalence.is_equivalent(*operands)
            ]
            if len(changed_operands) == 1:
                return self.classify_change(*changed_operands[0], expected, has_same_text)
        return self._classify_action_change(old, new, expected, has_same_text)

    def _classify_action_change(
        self, old: Term, new: Term, expected: Term, has_same_text: bool
    ) -> SubjectChange:
        old_accesses, old_action = split_subject(old)
        new_accesses, new_action = split_subject(new)
        old_calls = self._old_summary.calls
        if _injects_expected_value(old_action, new_action, expected) and not any(
            expected in call.args[1:] for call in old_calls
        ):
            return SubjectChange.CONSTANT
        has_same_accesses = self._has_same_accesses(old_accesses, new_accesses)
        are_calls = old_action.op is new_action.op is TermOp.CALL
        if (
            has_same_accesses
            and are_calls
            and self._has_same_name(old_action.args[0], new_action.args[0])
        ):
            return self._classify_argument_change(old_action, new_action, old_accesses)
        if (
            _is_function_to_method(old, new)
            or self._follows_production_change(old, new)
            or (old_accesses and has_same_accesses and new_action.op is TermOp.CHOICE)
            or terms.make_term(TermOp.LAMBDA, "", new) in terms.iter_subterms(old)
        ):
            return SubjectChange.SETUP
        # A value that the old test already had, or one that is derived from the old result.
        if (
            new_action in old_calls
            or old_action in terms.iter_subterms(new)
            or new_action in terms.iter_subterms(old_action)
            or (are_calls and self._substitutes_method_result(old_action, new_action))
        ):
            return SubjectChange.OTHER_VALUE
        if old.op in _COMPUTING_OPS or new_action.op in _COMPUTING_OPS:
            is_setup = has_same_text and old_action.op in _COMPUTING_OPS
        elif are_calls and not old_accesses and old_action.args[1:] == new_action.args[1:]:
            # Only the callee was replaced.
            is_setup = False
        else:
            # With no part in common, it is the same assertion through another interface.
            is_setup = has_same_text or self._has_same_accesses(old_accesses[:1], new_accesses[:1])
        return SubjectChange.SETUP if is_setup else SubjectChange.OTHER_VALUE

    def _classify_argument_change(
        self, old_call: Term, new_call: Term, accesses: list[Term]
    ) -> SubjectChange:
        """Classify two calls of one function, whose result is read through `accesses`."""
        # A constructor's arguments are setup, unless the constructor itself is under test.
        is_setup = (
            self._is_constructor_call(old_call)
            and accesses
            and accesses[-1].op is not TermOp.THROWN
        )
        if not is_setup and self.has_changed_input(old_call, new_call):
            return SubjectChange.INPUT
        old_calls, predicate_parts = self._old_summary.calls, _collect_predicate_parts(old_call)
        for old, new in self._equivalence.find_differences(old_call, new_call):
            is_other_result = (
                old in old_calls and new in old_calls and new not in terms.iter_subterms(old)
            )
            if old in predicate_parts or is_other_result:
                return SubjectChange.OTHER_VALUE
        return SubjectChange.SETUP

    def has_changed_input(self, old_call: Term, new_call: Term) -> bool:
        """Return whether two calls of one function differ in a literal in their arguments."""
        old_arguments, new_arguments = (
            terms.make_term(TermOp.CALL, "", NULL, *call.args[1:]) for call in (old_call, new_call)
        )
        literals = {*_list_literal_parts(argument) for argument in old_call.args[1:]}
        has_new_signature = self._production.is_edited(terms.get_callee_name(old_call)) or (
            len(new_call.args) > len(old_call.args)
        )
        return any(
            old in literals
            and (
                new.is_literal
                or new.op is TermOp.REGEX
                or (new is MISSING and not has_new_signature)
            )
            and not self._is_renamed_string(old, new, old_call)
            for old, new in self._equivalence.find_differences(old_arguments, new_arguments)
        )

    def _is_renamed_string(self, old: Term, new: Term, action: Term) -> bool:
        """Return whether the strings name something that the code or the test's setup renamed."""
        if old.op is not TermOp.STR or new.op is not TermOp.STR:
            return False
        if "\n" in old.text.strip() and old.text.strip("\n") == new.text.strip("\n"):
            return True
        is_registered_route = any(
            old in call.args and terms.get_callee_name(call) in _ROUTE_REGISTRATION_NAMES
            for call in self._old_summary.calls
            if call is not action
        )
        changed_words = count_identifiers(old.text).keys() ^ count_identifiers(new.text).keys()
        return is_registered_route or any(
            len(word) > 2 and self._production.is_edited(word) for word in changed_words
        )

    def _has_same_name(self, old: Term, new: Term) -> bool:
        return self._equivalence.is_equivalent(terms.make_name(old.text), terms.make_name(new.text))

    def _has_same_accesses(self, old_accesses: list[Term], new_accesses: list[Term]) -> bool:
        return len(old_accesses) == len(new_accesses) and all(
            _has_same_shape(old, new)
            and self._has_same_name(old, new)
            and all(map(self._equivalence.is_equivalent, old.args[1:], new.args[1:], strict=True))
            for old, new in zip(old_accesses, new_accesses, strict=True)
        )

    def _is_constructor_call(self, call: Term) -> bool:
        name = terms.get_callee_name(call)
        return name.startswith("New") or (
            name[:1].isupper()
            and bool(terms.get_dotted_name(call.args[0]))
            and not self._equivalence.traits.has_capitalized_functions
        )

    def _substitutes_method_result(self, old_call: Term, new_call: Term) -> bool:
        """Return whether a method call became a sibling call or an object built of literals."""
        method, new_arguments = old_call.args[0], new_call.args[1:]
        if method.op is not TermOp.ATTR or terms.get_dotted_name(method):
            return False
        return method.args == new_call.args[0].args or (
            bool(new_arguments)
            and self._is_constructor_call(new_call)
            and all(argument.is_literal for argument in new_arguments)
        )

    def _follows_production_change(self, old: Term, new: Term) -> bool:
        """Return whether the subject changed by a name that production code gained or lost."""
        if new.op in _COMPUTING_OPS and old.op is not new.op:
            return False
        old_names, new_names = collect_names(old), collect_names(new)
        return any(map(self._production.is_added, new_names - old_names)) or any(
            map(self._production.is_removed, old_names - new_names)
        )


def _has_same_shape(old: Term, new: Term) -> bool:
    return old.op is new.op and len(old.args) == len(new.args)


def _shadows_class(old_root: Term, new_root: Term) -> bool:
    """Return whether a class in the test code has taken the name of the imported one."""
    return (
        old_root.op is TermOp.NAME
        and new_root.op is TermOp.LOCAL
        and old_root.text == new_root.text
        and not new_root.args
        and new_root.text[:1].isupper()
    )


def _is_function_to_method(old: Term, new: Term) -> bool:
    """Return whether a plain function call became a call with the same name and arguments."""
    return (
        terms.get_callee_name(old) == terms.get_callee_name(new) != ""
        and old.args[0].op is TermOp.NAME
        and old.args[1:] == new.args[1:]
    )


def _is_mock_value(subject: Term) -> bool:
    """Return whether a mock determines `subject`, which is not so for its call record."""
    access_path = get_access_path(subject)
    return access_path[-1].op in (TermOp.MOCK, TermOp.STUBBING) and all(
        part.text not in _CALL_RECORD_NAMES for part in access_path
    )


def _injects_expected_value(old_action: Term, new_action: Term, expected: Term) -> bool:
    """Return whether `new_action` contains the literal `expected` and `old_action` does not."""
    if new_action.op is TermOp.CALL:
        inputs = [value for value in new_action.args[1:] if value.depth <= _MAX_LITERAL_DEPTH]
    else:
        inputs = [new_action]
    return (
        is_distinctive_literal(expected)
        and expected in terms.iter_subterms(*inputs)
        and expected not in terms.iter_subterms(old_action)
    )


def _collect_predicate_parts(call: Term) -> set[Term]:
    """Return the relations and bounds in the predicate passed to `any`, `some` or `anyMatch`."""
    pending_parts = [
        argument.args[-1]
        for argument in call.args[1:]
        if argument.op in (TermOp.LAMBDA, TermOp.MAPPED) and argument.args
    ]
    parts = set()
    while pending_parts:
        part = pending_parts.pop()
        if part.op in terms.LOGICAL_OPS:
            pending_parts += part.args
        if part.op in terms.LOGICAL_OPS or part.op in terms.RELATION_OPS:
            parts |= {part, *part.args[1:]}
    return parts


def _list_literal_parts(argument: Term) -> list[Term]:
    """List the literals and containers in `argument`, without descending into calls."""
    if argument.op in terms.CONTAINER_OPS or argument.op is TermOp.KW:
        if argument.depth > _MAX_LITERAL_DEPTH:
            return []
        return [argument, *(*_list_literal_parts(item) for item in argument.args)]
    return [argument] if argument.is_literal or argument.op is TermOp.REGEX else []
