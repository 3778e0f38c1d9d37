"""Assertions chained to an HTTP request: MockMvc, REST Assured and WebTestClient.

A chain is a `response` term. Its arguments are the response and the part that was last selected.
"""

import re

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_terms import find_status_code
from specproof.symbolic.matchers import apply_matcher, match_expected
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import NULL, Term, make_term

_NO_OP_METHODS = frozenset({"and", "assertThat", "log", "all", "ifValidationFails"})
_TERMINAL_METHODS = frozenset({"extract", "returnResult", "andReturn"})
_SELECTOR_METHODS = terms.parse_word_set(
    "expectStatus expectHeader expectBody expectBodyList jsonPath"
)


def model_response_assertion(interpreter: Interpreter, call: Call) -> Term | None:
    name, receiver = call.name, call.receiver
    if receiver is None or call.is_static:
        return None
    if name in ("andExpect", "andExpectAll"):
        for matcher in call.args:
            interpreter.record_assertion(
                _apply_result_matcher(
                    receiver, materialize_value(interpreter, matcher, is_unconditional=True)
                )
            )
        return receiver
    if name == "andDo":
        return receiver
    if receiver.op is TermOp.RESPONSE:
        return _model_response_link(interpreter, call, receiver)
    if name == "then" and not call.args and call.has_import("io.restassured"):
        return make_term(TermOp.RESPONSE, "", receiver, receiver)
    if re.match(r"expect[A-Z]|verify(Complete|Error)", name):
        return _model_response_link(
            interpreter, call, make_term(TermOp.RESPONSE, "", receiver, receiver)
        )
    return None


def _match_status(subject: Term, name: str) -> Term | None:
    """Return the predicate of a status matcher `name`, such as `isOk` or `is4xxClientError`."""
    if match := re.fullmatch(r"is(\d)xx\w+", name):
        min_code = int(match[1]) * 100
        return apply_matcher(
            "between", subject, (terms.make_number(min_code), terms.make_number(min_code + 99))
        )
    code = find_status_code(name) if subject.text == "status" else None
    return code and predicates.make_equality(subject, code)


def _select_part(response: Term, field_name: str, *keys: Term) -> Term:
    """Return the term `response.field_name[key]...` for `keys`."""
    part = terms.get_field(response, field_name)
    for key in keys:
        part = make_term(TermOp.INDEX, "", part, key)
    return part


def _apply_result_matcher(response: Term, matcher: Term) -> Term:
    """Return the predicate of a MockMvc `matcher`, such as `header().string(key, expected)`."""
    if matcher.op is not TermOp.CALL:
        return make_term(TermOp.IS, "matcher", response, matcher)
    function, *args = matcher.args
    if function.op is not TermOp.ATTR or (selector := function.args[0]).op is not TermOp.CALL:
        return match_expected(
            _select_part(response, function.text, *args[:-1]), args[-1] if args else NULL
        )
    subject = _select_part(response, terms.get_callee_name(selector), *selector.args[1:])
    return _build_predicate(subject, function.text, args)


def _build_predicate(subject: Term, name: str, args: list[Term]) -> Term:
    """Apply the matcher `name` to `subject`. The `args` before an expected value are keys."""
    if not args:
        return _match_status(subject, name) or apply_matcher(name, subject, ())
    if name in ("exists", "doesNotExist", "attributeExists"):
        entry = make_term(TermOp.INDEX, "", subject, terms.make_list(*args))
        return apply_matcher(name.removeprefix("attribute"), entry, ())
    if name in ("is", "value", "string", "isEqualTo", "valueEquals", "attribute"):
        for key in args[:-1]:
            subject = make_term(TermOp.INDEX, "", subject, key)
        return match_expected(subject, args[-1])
    return make_term(TermOp.IS, name, subject, *args)


def _model_response_link(interpreter: Interpreter, call: Call, chain: Term) -> Term:
    name, (response, selected_part) = call.name, chain.args
    args = [materialize_value(interpreter, arg, is_unconditional=True) for arg in call.args]
    if name in _TERMINAL_METHODS:
        return make_term(TermOp.CALL, "", terms.get_field(response, name))
    if name in _NO_OP_METHODS:
        return chain
    if name in _SELECTOR_METHODS:
        selected_part = _select_part(response, name.removeprefix("expect").lower(), *args)
        return make_term(TermOp.RESPONSE, "", response, selected_part)
    if name == "statusCode" and args:
        predicate = match_expected(terms.get_field(response, "status"), args[0])
    elif name not in ("body", "header", "cookie") or not args:
        predicate = _build_predicate(selected_part, name, args)
    elif len(args) == 1:
        predicate = match_expected(_select_part(response, name), args[0])
    else:
        entries = zip(args[::2], args[1::2], strict=False)
        predicate = predicates.join_predicates(
            TermOp.AND,
            *(match_expected(_select_part(response, name, key), value) for key, value in entries),
        )
    interpreter.record_assertion(predicate)
    return chain
