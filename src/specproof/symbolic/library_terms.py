"""Canonical terms for concepts that every library spells differently, such as a call count."""

import re
from collections.abc import Callable
from functools import cache
lazy from http import HTTPStatus

from specproof.symbolic import predicates, terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ONE, ZERO
from specproof.symbolic.terms import ANY_MATCHER, Term, make_term

_STATUS_NAMESPACES = terms.parse_word_set(
    "HTTPStatus HttpStatus http status codes StatusCodes HttpStatusCode HttpServletResponse "
    "HttpURLConnection Status httpStatus"
)


@cache
def _load_status_codes() -> dict[str, int]:
    return {
        name.replace("_", "").lower(): status.value
        for name, status in HTTPStatus.__members__.items()
    }


def find_status_code(name: str) -> Term | None:
    """Return the HTTP status code for a `name` such as `StatusOK`, `SC_OK` or `isOk`."""
    phrase = re.sub(r"^(Status|SC_|HTTP_(\d{3}_)?|is)", "", name).replace("_", "").lower()
    code = _load_status_codes().get(phrase)
    return terms.make_number(code) if code else None


def make_call_count(mock: Term) -> Term:
    return make_term(TermOp.COUNT, "", mock)


def make_error_message(error: Term) -> Term:
    return make_term(TermOp.MESSAGE, "", error)


def make_thrown(action_call: Term) -> Term:
    """Return the term for the exception that `action_call` raises."""
    return make_term(TermOp.THROWN, "", action_call)


def make_awaited(value: Term) -> Term:
    """Return the result of awaiting `value`. Only a call can return a promise."""
    return make_term(TermOp.AWAIT, "", value) if value.op is TermOp.CALL else value


def make_set(*members: Term) -> Term:
    """Return a set term that does not depend on the order of `members`."""
    return make_term(TermOp.SET, "", *sorted(members, key=lambda member: member.text))


_ATTRIBUTE_MODELS: frozendict[str, Callable[[Term], Term]] = frozendict(
    length=terms.make_length,
    message=make_error_message,
    statusCode=lambda response: terms.get_field(response, "status"),
    call_count=make_call_count,
    callCount=make_call_count,
    await_count=make_call_count,
    called=lambda mock: predicates.make_ordering(TermOp.GT, make_call_count(mock), ZERO),
    calledOnce=lambda mock: predicates.make_equality(make_call_count(mock), ONE),
)


def normalize_library_name(value: Term) -> Term:
    """Return the canonical term for `value` if it is a library's name or attribute."""
    if terms.get_dotted_name(value) and (
        value.text in ("ANY", "Anything") or terms.get_dotted_name(value).endswith("match.any")
    ):
        return ANY_MATCHER
    if value.op is not TermOp.ATTR:
        return value
    owner = value.args[0]
    if (
        owner.text in _STATUS_NAMESPACES
        and terms.get_dotted_name(owner)
        and value.text[:1].isupper()
    ):
        is_project_enum = owner.text == "Status" and owner.op is TermOp.NAME
        return value if is_project_enum else find_status_code(value.text) or value
    if owner.op is TermOp.THROWN and value.text in ("value", "exception"):
        return owner
    if value.text == "value" and owner.op is TermOp.NUM:
        return owner
    if value.text == "length" and owner.op is TermOp.ATTR and owner.text == "calls":
        return make_call_count(owner.args[0].args[0] if owner.args[0].text == "mock" else owner)
    model = _ATTRIBUTE_MODELS.get(value.text)
    return model(owner) if model else value


def format_template(template: Term, *values: Term) -> Term:
    """Substitute `values` for the `%s`, `%d`, `%v` and `{}` placeholders of `template`."""
    literals = re.split(r"%[sdv]|\{\}", template.text)
    if template.op is not TermOp.STR or len(literals) != len(values) + 1:
        return make_term(TermOp.TEXT, "format", template, *values)
    pairs = zip(literals, values, strict=False)
    parts = [*(terms.make_string(literal), value) for literal, value in pairs]
    return predicates.concatenate_strings(*parts, terms.make_string(literals[-1]))


def quantify_values(op: TermOp, values: Term) -> Term | None:
    """Return the predicate that all (`op` is AND) or any (OR) of `values` are truthy.

    Return None if `values` is neither a literal list nor, for AND, a mapped sequence.
    """
    if op is TermOp.AND and values.op is TermOp.MAPPED and len(values.args) == 2:
        return make_term(TermOp.EVERY, "", values.args[0], predicates.make_truthy(values.args[1]))
    if terms.is_literal_list(values):
        return predicates.join_predicates(op, *map(predicates.make_truthy, values.args))
    return None
