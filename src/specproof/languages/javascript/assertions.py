"""JavaScript's assertions: node:assert, AVA, Jest, Chai, Playwright, Cypress, supertest."""

import re
from typing import override

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.functions import invoke_function, materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import DONE_CALLBACK, TEST_CONTEXT, Function
from specproof.symbolic.library_models.assertion_chains import NO_OP_LINKS, AssertionChainModel
from specproof.symbolic.library_models.assertions import NON_ASSERTION_METHODS, AssertionModel
from specproof.symbolic.library_terms import make_awaited
from specproof.symbolic.matchers import apply_matcher, find_matcher, match_subset
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import NULL, Term, make_term

CUSTOM_MATCHER_PREFIX = "expect."
"""The prefix of the module variables that store the matchers passed to `expect.extend`."""
_ASSERTION_ALIASES = frozendict(
    {"strictEqual": "same", "notStrictEqual": "notSame", "is": "same", "not": "notSame"}
    | {"ifError": "falsy", "assert": "ok"}
)
_CHAI_PROPERTY_ASSERTIONS = terms.parse_word_set(
    "true false null undefined ok exist empty NaN called calledOnce calledTwice fulfilled "
    "rejected finite frozen visible"
)
_PLAYWRIGHT_MATCHER_PATTERN = (
    r"toBe(Visible|Hidden|Enabled|Disabled|Checked|Attached|Editable|Focused|Empty|OK)"
    r"|toPass|to(Have|Contain)(Text|URL|Title|Value|Count|Attribute|Class|CSS|Screenshot)"
)


class JavaScriptAssertionModel(AssertionModel):
    treats_true_as_truthy = False

    @override
    def is_assertion(self, call: Call) -> bool:
        name, receiver = call.name, call.receiver
        if receiver is TEST_CONTEXT:
            is_matcher = find_matcher(name) is not None and name not in NON_ASSERTION_METHODS
            return is_matcher or name.startswith(("throws", "notThrows"))
        if receiver and "assert" in (receiver.text, *terms.get_dotted_name(receiver).split(".")):
            return True
        return super().is_assertion(call)

    @override
    def normalize_name(self, call: Call) -> str:
        is_strict = (call.receiver or NULL).text == "strict" or any(
            name.endswith("assert/strict") for name in call.environment.module.imports
        )
        if call.name in ("equal", "notEqual"):
            prefix = "not" if call.name == "notEqual" else ""
            return prefix + (
                "Same" if is_strict or call.receiver is TEST_CONTEXT else "LooselyEqual"
            )
        if call.name == "deepEqual" and is_strict:
            return "deepStrictEqual"
        return _ASSERTION_ALIASES.get(call.name, call.name)


class JavaScriptChainModel(AssertionChainModel):
    def model_attribute(self, interpreter: Interpreter, owner: Term, name: str) -> Term | None:
        """Model reading the attribute `name` of `owner`, if it starts or continues a chain."""
        if owner.op is not TermOp.EXPECT:
            return make_term(TermOp.EXPECT, "", owner) if name == "should" else None
        if name in _CHAI_PROPERTY_ASSERTIONS:
            return self.assert_link(interpreter, owner, name, ())
        return make_term(TermOp.EXPECT, f"{owner.text} {name}", *owner.args)

    @override
    def model_link(self, interpreter: Interpreter, call: Call, chain: Term) -> Term:
        name, args, subject = call.name, call.args, chain.args[0]
        if name in NO_OP_LINKS:
            return chain
        if isinstance(
            custom_matcher := call.environment.find_variable(CUSTOM_MATCHER_PREFIX + name), Function
        ):
            result = invoke_function(interpreter, custom_matcher, (subject, *args))
            passes = materialize_value(interpreter, terms.get_field(result, "pass"))
            interpreter.record_assertion(
                predicates.negate_predicate(passes) if "not" in chain.text.split() else passes
            )
            return chain
        if name in ("equal", "equals", "eq") and "deep" not in chain.text:
            name = "same"
        elif name == "toMatch" and args and args[0].op is TermOp.STR:
            name = "contain"
        if is_async := _is_playwright_matcher(call, subject):
            args = tuple(arg for arg in args if not _is_timeout_option(arg))
        return self.assert_link(interpreter, chain, name, args, is_async=is_async)

    @override
    def build_predicate(
        self,
        interpreter: Interpreter,
        modifiers: list[str],
        name: str,
        subject: Term,
        args: tuple[Term, ...],
    ) -> Term:
        if "length" in modifiers or "lengthOf" in modifiers:
            subject = terms.make_length(subject)
        if (
            name in ("include", "includes", "contain")
            and args
            and args[0].op is TermOp.DICT
            and modifiers
        ):
            return match_subset(subject, args)
        if name in ("members", "keys") and "any" in modifiers:
            name = "anyKeys"
        if name == "members" and "ordered" in modifiers and "include" not in modifiers:
            name = "eql"
        if name in ("members", "keys") and {"include", "contain"} & set(modifiers) and args:
            elements = args[0] if args[0].op is TermOp.LIST else terms.make_list(*args)
            return apply_matcher("containsAll", subject, (elements,))
        if name in ("same", "eql", "above", "below", "lengthOf"):
            # Chai's second argument is the failure message.
            args = args[:1]
        return super().build_predicate(interpreter, modifiers, name, subject, args)

    def model_cypress_call(self, interpreter: Interpreter, call: Call) -> Term | None:
        """Model Cypress's `contains`, `should` and `and`."""
        receiver = call.receiver
        if not receiver:
            return None
        if call.name == "contains" and call.args and is_cypress_command(receiver):
            args = [
                materialize_value(interpreter, arg)
                for arg in call.args
                if not _is_timeout_option(arg)
            ]
            element = (
                make_term(TermOp.CALL, "", terms.get_field(receiver, "get"), *args[:-1])
                if args[1:]
                else receiver
            )
            interpreter.record_assertion(apply_matcher("containText", element, tuple(args[-1:])))
            return make_term(TermOp.CALL, "", call.function, *args)
        if call.name not in ("should", "and"):
            return None
        chainer = call.args[0] if call.args else NULL
        if isinstance(chainer, Function):
            invoke_function(interpreter, chainer, (receiver,))
        elif chainer.op is TermOp.STR:
            *modifiers, name = chainer.text.split(".")
            name = "containText" if name == "contain" or modifiers[-1:] == ["contain"] else name
            self.assert_link(
                interpreter,
                make_term(TermOp.EXPECT, " ".join(modifiers), receiver),
                name,
                call.args[1:],
            )
        return receiver


def is_cypress_command(value: Term) -> bool:
    return terms.make_name("cy") in terms.iter_subterms(value)


def _is_playwright_matcher(call: Call, subject: Term) -> bool:
    if not re.fullmatch(_PLAYWRIGHT_MATCHER_PATTERN, call.name):
        return False
    return call.has_import("@playwright") or make_term(TermOp.LOCAL, "page") in terms.iter_subterms(
        subject
    )


def _is_timeout_option(arg: Term) -> bool:
    """Return whether `arg` only sets a retry timeout, which is not part of the assertion."""
    return [key.text for key in terms.get_entries(arg)] == ["timeout"]


def model_discarded_query(interpreter: Interpreter, value: Term) -> None:
    """Record an assertion if `value` is a Testing Library query, which throws without a match."""
    query = value.args[0] if value.op is TermOp.AWAIT else value
    if re.match(r"(get|find)(All)?By[A-Z]", terms.get_callee_name(query)):
        interpreter.record_assertion(
            predicates.negate_predicate(predicates.make_equality(value, NULL))
        )


def model_matcher_registration(interpreter: Interpreter, call: Call) -> Term | None:
    """Model `expect.extend`."""
    if call.name != "extend" or call.qualifier != "expect" or not call.args:
        return None
    for key, matcher in terms.get_entries(call.args[0]).items():
        call.environment.module.variables[CUSTOM_MATCHER_PREFIX + key.text] = matcher
    return NULL


def model_supertest_call(interpreter: Interpreter, call: Call) -> Term | None:
    """Model `request.expect(...)` with a status, a body, a header or a callback."""
    request = call.receiver
    if call.name != "expect" or request is None or call.is_static or not call.args:
        return None
    response, first_index = make_awaited(request), len(interpreter.assertions)
    callbacks = [arg for arg in call.args if isinstance(arg, Function)]
    args = [
        materialize_value(interpreter, arg)
        for arg in call.args
        if DONE_CALLBACK not in (arg, *arg.args) and arg not in callbacks
    ]
    if args and args[0].op is TermOp.NUM:
        interpreter.record_assertion(
            predicates.make_equality(terms.get_field(response, "status"), args.pop(0))
        )
    if args:
        if len(args) > 1:
            subject = terms.get_field(terms.get_field(response, "headers"), args[0].text.lower())
        else:
            subject = terms.get_field(
                response, "body" if args[0].op in terms.CONTAINER_OPS else "text"
            )
        relation = (
            predicates.make_pattern_match
            if args[-1].op is TermOp.REGEX
            else predicates.make_equality
        )
        interpreter.record_assertion(relation(subject, args[-1]))
    # After another argument, a callback ends the request and receives its error first.
    error_args = (make_term(TermOp.RESULT, "error", request),) if len(call.args) > 1 else ()
    for callback in callbacks:
        invoke_function(interpreter, callback, (*error_args, response))
        interpreter.exit_kind = ""
    for assertion in interpreter.assertions[first_index:]:
        assertion.is_pending = True
    return request
