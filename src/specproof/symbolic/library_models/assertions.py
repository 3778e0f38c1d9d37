"""Assertions that are one call, such as `assertEquals(expected, actual)`."""

import re

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.exceptions import (
    assert_no_exception,
    assert_raises,
    match_exception,
)
from specproof.symbolic.interpreter.functions import (
    call_expecting_error,
    invoke_function,
    materialize_value,
)
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import TEST_CONTEXT, Function
from specproof.symbolic.matchers import (
    apply_matcher,
    find_matcher,
    match_expected,
    normalize_comparison,
    parse_matcher_name,
)
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import NULL, TRUE, Term, make_term

NON_ASSERTION_METHODS = terms.parse_word_set(
    "TempDir Name Setenv Context Deadline Failed Chdir timeout slow retries log diagnostic "
    "teardown after end"
)
"""The methods of a test context that assert nothing."""
_MESSAGE_KEYWORDS = frozenset({"msg", "err_msg", "message", "obj", "verbose"})
_EXPECTED_FIRST_KEYS = terms.parse_word_set(
    "equal equals same exactly arrayequals iterableequals equalvalues indelta inepsilon regexp "
    "type instance"
)
_VARIADIC_KEYS = terms.parse_word_set("anycall lastcalled calledexactlyonce calledexactly property")
_TOLERANCE_KEYS = terms.parse_word_set(
    "close approximately indelta inepsilon almostequal almostequals arrayalmostequal allclose"
)
_NO_EXCEPTION_NAMES = terms.parse_word_set(
    "doesNotThrow doesNotReject NotPanics notThrows notThrowsAsync"
)


class AssertionModel:
    """Models assertion functions. A language overrides the steps in which its libraries differ."""

    treats_true_as_truthy = True
    """Whether `assertTrue(value)` accepts every truthy value."""

    def model_call(self, interpreter: Interpreter, call: Call) -> Term | None:
        if not self.is_assertion(call):
            return None
        name = self.normalize_name(call)
        args = self.select_operands(
            name, tuple(arg for arg in call.args if arg is not TEST_CONTEXT)
        )
        args = tuple(
            arg for arg in args if not (arg.op is TermOp.KW and arg.text in _MESSAGE_KEYWORDS)
        )
        if args and (result := _model_callback_assertion(interpreter, name, args)):
            return result
        args = self.remove_message(
            call, tuple(materialize_value(interpreter, arg, is_unconditional=True) for arg in args)
        )
        if name == "assertAll":
            return interpreter.record_call(make_term(TermOp.CALL, "", terms.make_name(name)))
        is_soft = "Soft" in terms.get_callee_name(call.receiver or NULL)
        interpreter.record_assertion(
            self.build_predicate(interpreter, call, name, args), is_soft=is_soft
        )
        return args[1] if name == "assertInstanceOf" and len(args) > 1 else TRUE

    def is_assertion(self, call: Call) -> bool:
        if call.receiver is None and re.match(r"(verify|expect)[A-Z_]", call.name):
            return True
        return bool(re.match(r"_?assert(?![a-z])", call.name))

    def normalize_name(self, call: Call) -> str:
        """Return the name under which the matcher table lists the assertion `call`."""
        return call.name

    def select_operands(self, name: str, args: tuple[Term, ...]) -> tuple[Term, ...]:
        """Return the `args` to evaluate for the assertion `name`."""
        return args

    def remove_message(self, call: Call, args: tuple[Term, ...]) -> tuple[Term, ...]:
        """Return the evaluated `args` of `call` without a positional failure message."""
        return args

    def puts_expected_first(self, call: Call) -> bool:
        """Return whether the library of `call` takes the expected value before the actual one."""
        return False

    def build_predicate(
        self, interpreter: Interpreter, call: Call, name: str, args: tuple[Term, ...]
    ) -> Term:
        """Return the predicate that the assertion `name` states about `args`."""
        key, is_negated = parse_matcher_name(name)
        matcher, operands = find_matcher(name), terms.get_positional_args(args)
        if not matcher or len(operands) <= matcher.min_arg_count:
            return build_unknown_predicate(call, name, args)
        if key in ("true", "false") and self.treats_true_as_truthy:
            expects_true = (key == "true") != is_negated
            return (
                predicates.make_truthy(operands[0])
                if expects_true
                else predicates.negate_predicate(operands[0])
            )
        if key in _EXPECTED_FIRST_KEYS and "Error" not in name and self.puts_expected_first(call):
            operands = (operands[1], operands[0], *operands[2:])
        return self.relate_operands(interpreter, name, operands, _select_keyword_args(args))

    def relate_operands(
        self,
        interpreter: Interpreter,
        name: str,
        operands: tuple[Term, ...],
        options: tuple[Term, ...],
    ) -> Term:
        """Apply the matcher `name` to `operands`, the first of which is the subject."""
        key, matcher = parse_matcher_name(name)[0], find_matcher(name)
        arg_count = matcher.min_arg_count if matcher else 0
        subject, *remaining = operands
        matcher_args = remaining if key in _VARIADIC_KEYS else remaining[:arg_count]
        if key in _TOLERANCE_KEYS:
            matcher_args += [
                arg for arg in remaining[arg_count : arg_count + 2] if arg.op is not TermOp.STR
            ]
        return normalize_comparison(
            apply_matcher(name, subject, (*matcher_args, *options)),
            interpreter.traits.has_strict_booleans,
        )


def _select_keyword_args(args: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(arg for arg in args if arg.op is TermOp.KW)


def _model_callback_assertion(
    interpreter: Interpreter, name: str, args: tuple[Term, ...]
) -> Term | None:
    """Model the assertion `name` if it calls a function in `args`, as `assert.throws` does."""
    is_callback_last = name.startswith("Panics") and len(args) == 2 and args[-1].has_closure
    action = args[-1] if is_callback_last else args[0]
    if name in _NO_EXCEPTION_NAMES:
        return assert_no_exception(interpreter, action)
    if name in ("throws", "rejects", "throwsAsync") or name.startswith("Panics"):
        is_async = name in ("rejects", "throwsAsync")
        error = assert_raises(
            interpreter, call_expecting_error(interpreter, action), pending=is_async
        )
        expected = next((arg for arg in args if arg is not action), None)
        if isinstance(expected, Function):
            predicate = materialize_value(
                interpreter, invoke_function(interpreter, expected, (error,))
            )
            interpreter.record_assertion(predicate, is_pending=is_async)
        elif expected and (expected.op is not TermOp.STR or name.startswith("PanicsWith")):
            predicate = match_exception(error, materialize_value(interpreter, expected), exact=True)
            interpreter.record_assertion(predicate, is_pending=is_async)
        return error
    if name == "Eventually" and isinstance(action, Function):
        interpreter.record_assertion(
            materialize_value(interpreter, invoke_function(interpreter, action, ()))
        )
        return TRUE
    return None


def build_unknown_predicate(call: Call, name: str, args: tuple[Term, ...]) -> Term:
    """Return the predicate for an assertion `name` to which no row of the matcher table applies."""
    key = parse_matcher_name(name)[0]
    operands, options = terms.get_positional_args(args), _select_keyword_args(args)
    if not key and operands:
        if len(operands) > 1 and operands[1].op is TermOp.MATCHER:
            return match_expected(operands[0], operands[1])
        return predicates.make_truthy(operands[0])
    if key.endswith("equal") and len(operands) == 2 and name.startswith("assert_"):
        return _build_frame_equality(operands, options)
    receiver = None if call.is_static or call.receiver is TEST_CONTEXT else call.receiver
    if receiver and receiver.text != "self" and not receiver.has_closure:
        operands = (receiver, *operands)
    return make_term(TermOp.IS, name, *(operands or (NULL,)), *options)


def _build_frame_equality(operands: tuple[Term, ...], options: tuple[Term, ...]) -> Term:
    """Model pandas: `check_exact=True` strengthens an equality, `check_dtype=False` weakens it."""
    stricter_options = [
        option
        for option in options
        if option.args[0] is TRUE and re.match("check_(?!like)", option.text)
    ]
    if looser_options := [option for option in options if option not in stricter_options]:
        equality = make_term(TermOp.IS, "equalwith", *operands, *looser_options)
    else:
        equality = predicates.make_equality(operands[0], operands[1])
    return predicates.join_predicates(
        TermOp.AND,
        equality,
        *(make_term(TermOp.IS, option.text, *operands) for option in stricter_options),
    )
