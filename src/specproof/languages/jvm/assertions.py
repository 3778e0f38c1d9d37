"""Java's assertion libraries: JUnit, TestNG, AssertJ, Truth, Hamcrest and Awaitility."""

import re
from typing import override

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.exceptions import (
    assert_expectation,
    assert_no_exception,
    assert_raises,
)
from specproof.symbolic.interpreter.functions import (
    call_expecting_error,
    invoke_function,
    materialize_value,
)
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Function
from specproof.symbolic.library_models.assertion_chains import AssertionChainModel
from specproof.symbolic.library_models.assertions import AssertionModel
from specproof.symbolic.library_models.test_control import find_callbacks
from specproof.symbolic.library_terms import make_thrown
from specproof.symbolic.matchers import find_matcher, match_expected, parse_matcher_name
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import NULL, TRUE, Term, make_term

_MESSAGE_FIRST_PACKAGES = ("org.junit.Assert", "junit.framework")
_MESSAGE_LAST_PACKAGES = ("org.junit.jupiter", "org.testng")
_TRUTH_BUILDERS = ("assertWithMessage", "assert_")


class JavaAssertionModel(AssertionModel):
    @override
    def puts_expected_first(self, call: Call) -> bool:
        return not call.has_import("org.testng")

    @override
    def remove_message(self, call: Call, args: tuple[Term, ...]) -> tuple[Term, ...]:
        """JUnit 3 and 4 take the message first; JUnit 5 and TestNG take it last."""
        matcher = find_matcher(call.name)
        if not matcher or len(args) <= matcher.min_arg_count + 1:
            return args
        if origin := call.environment.module.specifiers_by_name.get(call.name):
            is_message_first = origin.startswith(_MESSAGE_FIRST_PACKAGES)
        else:
            is_message_first = call.has_import(_MESSAGE_FIRST_PACKAGES)
        starts_with_text, ends_with_text = (
            arg.op in (TermOp.STR, TermOp.TEXT) for arg in (args[0], args[-1])
        )
        if is_message_first or (
            starts_with_text and not ends_with_text and not call.has_import(_MESSAGE_LAST_PACKAGES)
        ):
            # Three numbers are two values and a delta.
            return (
                args[1:]
                if starts_with_text or len(args) > 3 or args[-1].op is not TermOp.NUM
                else args
            )
        return args if terms.is_constant(args[-1]) and not ends_with_text else args[:-1]

    @override
    def relate_operands(
        self,
        interpreter: Interpreter,
        name: str,
        operands: tuple[Term, ...],
        options: tuple[Term, ...],
    ) -> Term:
        key, is_negated = parse_matcher_name(name)
        if key in ("equals", "arrayequals") and len(operands) == 3 and not is_negated:
            actual, expected, delta = operands
            return predicates.make_approximate_equality(actual, expected, delta)
        return super().relate_operands(interpreter, name, operands, options)


class JavaChainModel(AssertionChainModel):
    @override
    def start_chain(self, interpreter: Interpreter, call: Call) -> Term | None:
        if match := re.fullmatch(r"assertThat(\w+Exception|ExceptionOfType)", call.name):
            expected_type = (
                materialize_value(interpreter, call.args[0])
                if call.args
                else terms.make_name(match[1])
            )
            return make_term(TermOp.EXPECT, "", expected_type)
        if call.name in _TRUTH_BUILDERS:
            return make_term(TermOp.CALL, "", call.function)
        return super().start_chain(interpreter, call)

    @override
    def is_entry_point(self, call: Call) -> bool:
        if call.name == "then":
            return call.is_static
        if call.name == "that":
            return terms.get_callee_name(call.receiver or NULL) in _TRUTH_BUILDERS
        return super().is_entry_point(call)

    @override
    def assert_hamcrest_matcher(self, interpreter: Interpreter, args: tuple[Term, ...]) -> None:
        has_reason = len(args) == 3
        super().assert_hamcrest_matcher(interpreter, args[1:] if has_reason else args)

    @override
    def normalize_matcher_name(self, name: str) -> str:
        return "containsExactly" if name == "contains" else name

    @override
    def model_link(self, interpreter: Interpreter, call: Call, chain: Term) -> Term:
        if call.name == "withMessage" and chain.args[0].op is TermOp.THROWN:
            return self.assert_link(interpreter, chain, call.name, call.args)
        return _model_truth_link(interpreter, call, chain) or super().model_link(
            interpreter, call, chain
        )

    @override
    def implies_exception(self, subject: Term) -> bool:
        return isinstance(subject, Function)

    @override
    def build_predicate(
        self,
        interpreter: Interpreter,
        modifiers: list[str],
        name: str,
        subject: Term,
        args: tuple[Term, ...],
    ) -> Term:
        if name == "hasToString" and args:
            return match_expected(_make_method_call(subject, "toString"), args[0])
        if name == "exists":
            return make_term(TermOp.IS, "onfile", subject)
        name = re.sub(r"^withMessage", "hasMessage", name)
        is_modeled = find_matcher(name) is not None or "Interactions" in name
        if not is_modeled and (predicate := _build_getter_predicate(name, subject, args)):
            return predicate
        return super().build_predicate(interpreter, modifiers, name, subject, args)


def _make_method_call(receiver: Term, method_name: str) -> Term:
    return make_term(TermOp.CALL, "", terms.get_field(receiver, method_name))


def _build_getter_predicate(name: str, subject: Term, args: tuple[Term, ...]) -> Term | None:
    """Interpret the AssertJ matcher `name` as a call of the getter of `subject` with that name."""
    if not (match := re.fullmatch(r"(is|has)(Not)?([A-Z]\w*)", name)):
        return None
    verb, negation, property_name = match.groups()
    if not args:
        value = _make_method_call(subject, verb + property_name)
        return predicates.negate_predicate(value) if negation else predicates.make_truthy(value)
    if verb == "has" and len(args) == 1 and "Same" not in name:
        return match_expected(_make_method_call(subject, f"get{property_name}"), args[0])
    return None


def _model_truth_link(interpreter: Interpreter, call: Call, chain: Term) -> Term | None:
    """Model Truth's assertions of two calls. `chain.args[1]` stores the first call's argument."""
    name, subject, first_arg = call.name, chain.args[0], (*call.args, NULL)[0]
    if (
        name in ("containsExactly", "containsExactlyElementsIn")
        and call.has_import("com.google.common.truth")
        and not call.has_import("org.assertj")
    ):
        # Unlike AssertJ, Truth accepts any order unless `inOrder` follows.
        expected = materialize_value(
            interpreter, first_arg if name.endswith("In") else terms.make_list(*call.args)
        )
        members = (
            make_term(TermOp.SET, "", *expected.args) if expected.op is TermOp.LIST else expected
        )
        interpreter.record_assertion(
            make_term(TermOp.IS, "anyorder", materialize_value(interpreter, subject), members)
        )
        return make_term(TermOp.EXPECT, chain.text, subject, expected)
    if name == "inOrder" and len(chain.args) == 2:
        interpreter.record_assertion(
            match_expected(materialize_value(interpreter, subject), chain.args[1])
        )
        return chain
    if name == "isWithin" and call.args:
        return make_term(TermOp.EXPECT, chain.text, subject, first_arg)
    if name == "of" and len(chain.args) == 2 and call.args:
        interpreter.record_assertion(
            predicates.make_approximate_equality(subject, first_arg, chain.args[1])
        )
        return chain
    return None


def model_wait_until(interpreter: Interpreter, call: Call) -> Term | None:
    """Model Awaitility's `until(condition)`."""
    if call.name != "until" or len(call.args) != 1 or not (callbacks := find_callbacks(call)):
        return None
    interpreter.record_assertion(
        materialize_value(interpreter, invoke_function(interpreter, callbacks[0], ()))
    )
    return NULL


def model_exception_assertion(interpreter: Interpreter, call: Call) -> Term | None:
    """Model `assertThrows`, `assertThatThrownBy`, `catchThrowable` and `ExpectedException`."""
    if not call.args:
        return None
    action = call.args[0]
    match call.name:
        case "assertThrows" | "assertThrowsExactly" | "expectThrows":
            return _model_assert_throws(interpreter, call)
        case "catchThrowable" | "catchException":
            return make_thrown(call_expecting_error(interpreter, action))
        case "assertThatThrownBy" | "thenThrownBy":
            return make_term(
                TermOp.EXPECT,
                "",
                assert_raises(interpreter, call_expecting_error(interpreter, action)),
            )
        case "assertDoesNotThrow":
            return assert_no_exception(interpreter, action)
        case "expect" | "expectMessage" if terms.get_callee_name(call.receiver or NULL) == "none":
            _defer_expected_exception(interpreter, call)
            return TRUE
    return None


def _model_assert_throws(interpreter: Interpreter, call: Call) -> Term:
    has_message = len(call.args) > 1 and call.args[0].op in (TermOp.STR, TermOp.TEXT, TermOp.CONST)
    args = call.args[1:] if has_message else call.args
    expected_type, action = args[:2] if len(args) > 1 else (NULL, args[0])
    error = assert_raises(
        interpreter,
        call_expecting_error(interpreter, action),
        materialize_value(interpreter, expected_type),
    )
    if call.name.endswith("Exactly"):
        interpreter.record_assertion(
            make_term(TermOp.IS, "exact", error, materialize_value(interpreter, expected_type))
        )
    return error


def _defer_expected_exception(interpreter: Interpreter, call: Call) -> None:
    """Model JUnit 4's `ExpectedException` rule, which applies to the last call of the test."""
    expected = call.args[0]
    if call.name == "expect":
        expectation = make_term(TermOp.RAISING, "", expected, NULL)
    else:
        matcher = (
            expected
            if expected.op is TermOp.MATCHER
            else make_term(TermOp.MATCHER, "contains", expected)
        )
        expectation = make_term(TermOp.RAISING, "", NULL, matcher)
    test_frame = interpreter.frames[:2][-1]
    test_frame.deferred.append(
        lambda: assert_expectation(
            interpreter, materialize_value(interpreter, expectation), interpreter.last_call
        )
    )
