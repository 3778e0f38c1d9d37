"""Fluent assertions, such as `expect(value).not.toBe(1)` and `assertThat(value).isIn(1, 2)`.

A chain is an `expect` term. Its first argument is the subject, and its text lists the modifiers
read so far, such as `not`.
"""

import re

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.calls import materialize_values
from specproof.symbolic.interpreter.exceptions import (
    ROOT_EXCEPTION_NAMES,
    assert_no_exception,
    assert_raises,
    match_exception,
)
from specproof.symbolic.interpreter.functions import (
    call_expecting_error,
    invoke_function,
    materialize_value,
)
from specproof.symbolic.interpreter.loops import evaluate_loop
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Function
from specproof.symbolic.library_terms import make_awaited, make_error_message, make_thrown
from specproof.symbolic.matchers import (
    apply_matcher,
    find_matcher,
    match_expected,
    normalize_comparison,
    parse_matcher_name,
)
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import ANY_MATCHER, NULL, TRUE, Term, make_term

NO_OP_LINKS = terms.parse_word_set(
    "as describedAs described_as withFailMessage overridingErrorMessage withMessage named and "
    "WithOffset WithTimeout WithPolling asString asList asInstanceOf usingRecursiveComparison "
    "withContext"
)
"""The methods of a chain that change neither its subject nor what it asserts."""
_ENTRY_POINTS = terms.parse_word_set(
    "expect assertThat assert_that Expect Ω assertThatCode expectTypeOf Eventually Consistently "
    "assertThatObject"
)
_PROJECTION_PATTERN = (
    r"extracting|flatExtracting|filteredOn|first|last|element|get|rootCause|size"
    r"|ignoring\w+|using\w+|comparing\w+|map|withEquals\w+|withComparator\w+"
)
_ASYNC_MODIFIERS = frozenset({"resolves", "rejects", "eventually", "later"})
_MATCHER_PACKAGES = ("org.hamcrest", "hamcrest", "github.com/onsi/gomega")
_MATCHER_NAMESPACES = terms.parse_word_set("Matchers CoreMatchers hamcrest gomega ArgumentMatchers")
_UNLISTED_MATCHERS = frozenset({"MatchError", "Panic", "anything"})
"""The matchers that have no row in the matcher table."""
_BUILTIN_NAMES = terms.parse_word_set("len string type any all error close Entry String")
"""The names that resemble a matcher, and that no wildcard import of a matcher library binds."""


class AssertionChainModel:
    """Models fluent assertions. A language overrides the steps in which its libraries differ."""

    def model_call(self, interpreter: Interpreter, call: Call) -> Term | None:
        """Model a `call` that starts or continues a chain."""
        if call.receiver and call.receiver.op is TermOp.EXPECT:
            return self.model_link(interpreter, call, call.receiver)
        return self.start_chain(interpreter, call)

    def is_entry_point(self, call: Call) -> bool:
        if call.qualifier == "expect" and call.name in ("soft", "poll", "element"):
            return True
        if call.name == "expect":
            return call.is_static or (call.receiver or NULL).op is TermOp.TEST_CONTEXT
        return call.name in _ENTRY_POINTS

    def start_chain(self, interpreter: Interpreter, call: Call) -> Term | None:
        name, args = call.name, call.args
        if not self.is_entry_point(call) or not args or args[0].op is TermOp.TEST_CONTEXT:
            return None
        if name == "Eventually" and len(args) > 1 and not call.has_import("github.com/onsi"):
            return None
        if name in ("assertThat", "assert_that") and len(call.positional_args) > 1:
            self.assert_hamcrest_matcher(
                interpreter, materialize_values(interpreter, call.positional_args)
            )
            return TRUE
        subject = args[0]
        if name in ("poll", "Eventually", "Consistently") and isinstance(subject, Function):
            subject = invoke_function(interpreter, subject, ())
        if name == "Consistently":
            interpreter.record_assertion(
                make_term(TermOp.IS, "lasting", materialize_value(interpreter, subject))
            )
        modifiers = ["later"] if name == "poll" else []
        if "Soft" in terms.get_callee_name(call.receiver or NULL):
            modifiers.append("soft")
        return make_term(TermOp.EXPECT, " ".join(modifiers), subject)

    def assert_hamcrest_matcher(self, interpreter: Interpreter, args: tuple[Term, ...]) -> None:
        """Record `assertThat(subject, matcher)`, or a condition with a failure message."""
        subject, matcher = args[:2]
        if matcher.op is TermOp.STR:
            interpreter.record_assertion(subject)
        elif subject.op is TermOp.STR and predicates.is_predicate(matcher):
            interpreter.record_assertion(matcher)
        elif matcher.op is TermOp.MATCHER:
            interpreter.record_assertion(
                normalize_comparison(
                    match_expected(subject, matcher), interpreter.traits.has_strict_booleans
                )
            )
        else:
            interpreter.record_assertion(make_term(TermOp.IS, "matcher", subject, matcher))

    def model_matcher(self, interpreter: Interpreter, call: Call) -> Term | None:
        """Model a `call` that creates a matcher: a value that equals everything it accepts."""
        name, receiver = call.name, call.receiver or NULL
        if terms.get_dotted_name(receiver) in ("expect", "expect.not", "jasmine"):
            name = {"closeTo": "closeDigits", "anything": "exists"}.get(name, name)
            name = f"not_{name}" if receiver.text == "not" else name
        elif name in ("isclose", "allclose", "array_equal") and len(call.positional_args) > 1:
            args = materialize_values(interpreter, call.args)
            return apply_matcher(
                "arrayEqual" if name == "array_equal" else "allclose", args[0], args[1:]
            )
        elif name != "approx" and not _is_library_matcher(call):
            return None
        if name == "anything":
            return ANY_MATCHER
        return make_term(
            TermOp.MATCHER,
            self.normalize_matcher_name(name),
            *materialize_values(interpreter, call.args),
        )

    def normalize_matcher_name(self, name: str) -> str:
        """Return the name under which the matcher table lists the standalone matcher `name`."""
        return name

    def model_link(self, interpreter: Interpreter, call: Call, chain: Term) -> Term:
        """Model the method `call` on `chain`, and return the chain that follows it."""
        if call.name in NO_OP_LINKS:
            return chain
        return _model_navigation(interpreter, call, chain) or self.assert_link(
            interpreter, chain, call.name, call.args
        )

    def implies_exception(self, subject: Term) -> bool:
        """Return whether every assertion about `subject` is about the exception that it raises."""
        return False

    def assert_link(
        self,
        interpreter: Interpreter,
        chain: Term,
        name: str,
        args: tuple[Term, ...],
        *,
        is_async: bool = False,
    ) -> Term:
        """Assert the matcher `name` with `args` on `chain`, and return the next chain."""
        modifiers, subject = chain.text.split(), chain.args[0]
        is_negated, is_soft = modifiers.count("not") % 2 == 1, "soft" in modifiers
        is_async = is_async or not _ASYNC_MODIFIERS.isdisjoint(modifiers)
        args = materialize_values(interpreter, args)
        is_throw_matcher = re.match(r"(to)?[tT]hrow|rejected", name)
        if is_throw_matcher and is_negated and not args:
            assert_no_exception(interpreter, subject)
            return chain
        if is_throw_matcher or "rejects" in modifiers or self.implies_exception(subject):
            is_async = is_async or name.startswith("rejected")
            action_call = call_expecting_error(interpreter, subject)
            if is_throw_matcher and is_negated:
                subject = make_thrown(action_call)
            else:
                subject = assert_raises(interpreter, action_call, pending=is_async)
        elif "resolves" in modifiers or "eventually" in modifiers:
            subject = make_awaited(subject)
        subject = materialize_value(interpreter, subject)
        if is_throw_matcher:
            predicate = predicates.join_predicates(
                TermOp.AND, *(match_exception(subject, arg) for arg in args)
            )
        else:
            predicate = self.build_predicate(interpreter, modifiers, name, subject, args)
        interpreter.record_assertion(
            predicates.negate_predicate(predicate) if is_negated else predicate,
            is_pending=is_async,
            is_soft=is_soft,
        )
        if name == "property" and len(args) == 1:
            subject = terms.get_member(subject, args[0])
        return make_term(TermOp.EXPECT, "soft" if is_soft else "", subject)

    def build_predicate(
        self,
        interpreter: Interpreter,
        modifiers: list[str],
        name: str,
        subject: Term,
        args: tuple[Term, ...],
    ) -> Term:
        """Return the predicate of the matcher `name`, ignoring a `not` among `modifiers`."""
        is_type_matcher = parse_matcher_name(name) == ("instance", False)
        if (
            subject.op is TermOp.THROWN
            and is_type_matcher
            and args
            and args[0].text in ROOT_EXCEPTION_NAMES
        ):
            return TRUE
        return normalize_comparison(
            apply_matcher(name, subject, args), interpreter.traits.has_strict_booleans
        )


def _is_library_matcher(call: Call) -> bool:
    """Return whether `call` calls a function of Hamcrest or Gomega."""
    name, module = call.name, call.environment.module
    if call.receiver is not None:
        return call.qualifier in _MATCHER_NAMESPACES
    if (origin := module.specifiers_by_name.get(name)) is not None:
        return origin.startswith(_MATCHER_PACKAGES)
    if name.startswith("assert") or name in _BUILTIN_NAMES:
        return False
    matcher = find_matcher(name)
    is_matcher = name in _UNLISTED_MATCHERS or bool(
        matcher and len(call.args) >= matcher.min_arg_count
    )
    return is_matcher and any(
        package.startswith(_MATCHER_PACKAGES) for package in module.wildcard_imports
    )


def _model_navigation(interpreter: Interpreter, call: Call, chain: Term) -> Term | None:
    """Model a `call` that changes the subject of `chain`, or passes the subject to a callback."""
    name, args, subject = call.name, call.args, chain.args[0]
    action = args[0] if args else NULL
    if name == "isThrownBy" and args:
        if subject.text == "NoException":
            return assert_no_exception(interpreter, action)
        return make_term(
            TermOp.EXPECT,
            "",
            assert_raises(interpreter, call_expecting_error(interpreter, action), subject),
        )
    if name == "doesNotThrowAnyException":
        return assert_no_exception(interpreter, subject)
    if name in ("satisfies", "allSatisfy") and isinstance(action, Function):
        elements = terms.make_list(subject) if name == "satisfies" else subject
        evaluate_loop(
            interpreter,
            elements,
            lambda element: invoke_function(interpreter, action, (element,)),
            interpreter.statement,
        )
        return chain
    if name == "allMatch" and isinstance(action, Function):
        condition = materialize_value(
            interpreter,
            invoke_function(interpreter, action, (make_term(TermOp.EACH, "", subject),)),
        )
        interpreter.record_assertion(
            make_term(TermOp.EVERY, "", subject, predicates.make_truthy(condition))
        )
        return chain
    if name in ("cause", "getCause", "hasCauseThat"):
        return make_term(TermOp.EXPECT, chain.text, terms.get_field(subject, "cause"))
    if name == "hasMessageThat":
        return make_term(TermOp.EXPECT, chain.text, make_error_message(subject))
    if re.fullmatch(_PROJECTION_PATTERN, name):
        projection = make_term(TermOp.STEP, name, subject, *materialize_values(interpreter, args))
        return make_term(
            TermOp.EXPECT, chain.text, terms.make_length(subject) if name == "size" else projection
        )
    return None
