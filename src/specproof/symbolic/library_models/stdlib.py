"""Canonical terms for standard library calls: `len(items)` and `items.size()` are one term."""

import itertools
import math
import re
import textwrap
from collections.abc import Callable

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.loops import make_key_value_pairs
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_terms import (
    format_template,
    make_call_count,
    make_error_message,
    make_set,
    quantify_values,
)
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ONE, ZERO
from specproof.symbolic.terms import NULL, Term, make_term

type _Model = Callable[..., Term | None]
"""Takes the arguments of a call, after the receiver for a method. None leaves the call opaque."""

_VARIADIC = -1
_MAX_PRODUCT_SIZE = 200
_UTF8_ARGS = ((), (terms.make_string("utf-8"),), (terms.make_string("utf8"),))


def get_short_path(call: Call) -> str:
    """Return the last two components of the dotted name that `call` calls."""
    return ".".join(terms.get_dotted_name(call.function).split(".")[-2:])


def model_stdlib_call(interpreter: Interpreter, call: Call) -> Term | None:
    args, path = call.args, get_short_path(call)
    if path.rpartition(".")[2] in ("dict", "SimpleNamespace") and not call.positional_args:
        return terms.make_dict(
            {terms.make_string(key): value for key, value in call.keyword_args.items()}
        )
    if path in ("pytest.param", "param"):
        return make_term(TermOp.CALL, "", call.function, *args)
    if call.keyword_args:
        return None
    model = _FUNCTION_MODELS.get((path, len(args)))
    if model := model or (_FUNCTION_MODELS.get((path, _VARIADIC)) if args else None):
        return model(*args)
    model = _METHOD_MODELS.get((call.name, len(args))) or _METHOD_MODELS.get((call.name, _VARIADIC))
    return model(call.receiver, *args) if model and call.receiver not in (None, NULL) else None


def _make_range(*bounds: Term) -> Term:
    bounds = (ZERO, *bounds) if len(bounds) == 1 else bounds
    return make_term(
        TermOp.RANGE, "", *bounds[:2], *(step for step in bounds[2:] if step is not ONE)
    )


def _zip_lists(*lists: Term) -> Term | None:
    if not all(map(terms.is_literal_list, lists)):
        return None
    rows = zip(*(column.args for column in lists), strict=False)
    return terms.make_list(*(terms.make_list(*row) for row in rows))


def _join_strings(separator: Term, values: Term) -> Term | None:
    if separator.op is not TermOp.STR or not terms.is_literal_list(values) or not values.args:
        return None
    return predicates.concatenate_strings(*[*(separator, value) for value in values.args][1:])


def _join_varargs(separator: Term, *values: Term) -> Term | None:
    return _join_strings(separator, values[0] if len(values) == 1 else terms.make_list(*values))


def _concatenate_lists(*lists: Term) -> Term | None:
    if not all(map(terms.is_literal_list, lists)):
        return None
    return terms.make_list(*[*values.args for values in lists])


def _compute_product(*lists: Term) -> Term | None:
    factors = [values.args for values in lists]
    if (
        not all(map(terms.is_literal_list, lists))
        or math.prod(map(len, factors)) > _MAX_PRODUCT_SIZE
    ):
        return None
    return terms.make_list(*(terms.make_list(*row) for row in itertools.product(*factors)))


def _keep_literal(value: Term) -> Term | None:
    """Model a conversion, which leaves `value` unchanged if it is a literal."""
    return value if value.op in terms.SCALAR_OPS or value.op in terms.CONTAINER_OPS else None


def _make_binary_model(op: TermOp) -> _Model:
    return lambda left, right: make_term(op, "", left, right)


def _make_string_model(transform: Callable[[str], Term]) -> _Model:
    """Return a model that applies `transform` to the text of a string literal."""
    return lambda value: transform(value.text) if value.op is TermOp.STR else None


def _make_membership(container: Term, element: Term) -> Term:
    return predicates.make_membership(element, container)


def _convert_to_string(value: Term) -> Term | None:
    if value.op is TermOp.THROWN:
        return make_error_message(value)
    return value if value.op is TermOp.STR else None


def _list_keys(value: Term) -> Term | None:
    return terms.make_list(*terms.get_entries(value)) if value.op is TermOp.DICT else None


def _list_values(value: Term) -> Term | None:
    return terms.make_list(*terms.get_entries(value).values()) if value.op is TermOp.DICT else None


def _list_entries(value: Term) -> Term | None:
    return make_key_value_pairs(value) if value.op in (TermOp.DICT, TermOp.LIST) else None


def _make_map(*keys_and_values: Term) -> Term:
    return terms.make_dict(dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=False)))


def _append_elements(values: Term, *elements: Term) -> Term | None:
    return terms.make_list(*values.args, *elements) if values.op is TermOp.LIST else None


def _get_element(container: Term, key: Term) -> Term | None:
    return (
        terms.get_member(container, key)
        if key.op is TermOp.NUM or key in terms.get_entries(container)
        else None
    )


def _get_call_count(context: Term) -> Term | None:
    """Model node:test's `spy.mock.callCount()`, where `context` is `spy.mock`."""
    return (
        make_call_count(context.args[0])
        if context.op is TermOp.ATTR and context.text == "mock"
        else None
    )


def _search_regex(pattern: Term, subject: Term) -> Term | None:
    return predicates.make_pattern_match(subject, pattern) if pattern.op is TermOp.REGEX else None


def _encode_string(value: Term, *args: Term) -> Term | None:
    return value if value.op is TermOp.STR and args in _UTF8_ARGS else None


def _format_literal(template: Term, *values: Term) -> Term | None:
    return format_template(template, *values) if template.op is TermOp.STR else None


def _index_models(*rows: tuple[str, int, _Model]) -> frozendict[tuple[str, int], _Model]:
    """Index `rows` of (space-separated names, argument count, model) by name and count."""
    return frozendict(
        {(name, count): model for names, count, model in rows for name in names.split()}
    )


_FUNCTION_MODELS = _index_models(
    ("len", 1, terms.make_length),
    ("abs Math.abs math.Abs math.fabs", 1, lambda value: make_term(TermOp.ABS, "", value)),
    ("type reflect.TypeOf", 1, lambda value: make_term(TermOp.TYPEOF, "", value)),
    ("cast typing.cast t.cast", 2, lambda _, value: value),
    ("bool Boolean", 1, predicates.make_truthy),
    ("str string String", 1, _convert_to_string),
    ("list tuple Object.freeze Array.from Arrays.stream ArrayList", 1, _keep_literal),
    ("Long.valueOf Integer.valueOf", 1, _keep_literal),
    ("int int32 int64 uint uint8 uint32 uint64 float float32 float64", 1, _keep_literal),
    ("Promise.all Promise.resolve jest.mocked vi.mocked Named.of", 1, lambda value: value),
    ("nullcontext contextlib.nullcontext", 1, lambda value: value),
    (
        "re.compile regexp.MustCompile Pattern.compile RegExp",
        1,
        _make_string_model(lambda text: make_term(TermOp.REGEX, text)),
    ),
    ("re.escape", 1, _make_string_model(lambda text: terms.make_string(re.escape(text)))),
    ("re.search", 2, lambda pattern, subject: predicates.make_pattern_match(subject, pattern)),
    ("isinstance errors.Is errors.As", 2, predicates.make_type_test),
    ("Array.isArray", 1, lambda value: predicates.make_type_test(value, terms.make_name("Array"))),
    (
        "reflect.DeepEqual cmp.Equal bytes.Equal slices.Equal maps.Equal",
        2,
        predicates.make_equality,
    ),
    ("Objects.equals Arrays.equals", 2, predicates.make_equality),
    ("strings.Join", 2, lambda values, separator: _join_strings(separator, values)),
    ("String.join", _VARIADIC, _join_varargs),
    ("bytes.Compare strings.Compare", 2, _make_binary_model(TermOp.DIFF)),
    ("cmp.Diff", 2, lambda expected, actual: make_term(TermOp.DIFF, "", actual, expected)),
    ("strings.Contains bytes.Contains slices.Contains", 2, _make_membership),
    ("strings.HasPrefix", 2, _make_binary_model(TermOp.STARTS)),
    ("strings.HasSuffix", 2, _make_binary_model(TermOp.ENDS)),
    ("all", 1, lambda values: quantify_values(TermOp.AND, values)),
    ("any", 1, lambda values: quantify_values(TermOp.OR, values)),
    ("enumerate Object.entries", 1, _list_entries),
    ("Object.keys", 1, _list_keys),
    ("Object.values", 1, _list_values),
    ("zip", _VARIADIC, _zip_lists),
    ("chain itertools.chain Stream.concat", _VARIADIC, _concatenate_lists),
    ("product itertools.product", _VARIADIC, _compute_product),
    ("range IntStream.range", _VARIADIC, _make_range),
    ("append", _VARIADIC, _append_elements),
    ("List.of Arrays.asList asList Stream.of IntStream.of", _VARIADIC, terms.make_list),
    ("ImmutableList.of Lists.newArrayList Collections.singletonList", _VARIADIC, terms.make_list),
    ("Arguments.of Arguments.arguments arguments of singletonList", _VARIADIC, terms.make_list),
    (
        "textwrap.dedent dedent",
        1,
        _make_string_model(lambda text: terms.make_string(textwrap.dedent(text))),
    ),
    (
        "Arrays.asList asList",
        1,
        lambda value: terms.make_list(value) if value.op is not TermOp.LIST else value,
    ),
    ("Collections.emptyList emptyList ArrayList List.of Stream.of", 0, terms.make_list),
    ("Set.of ImmutableSet.of", _VARIADIC, make_set),
    ("Map.of ImmutableMap.of", _VARIADIC, _make_map),
    ("HashMap LinkedHashMap", 0, _make_map),
    ("fmt.Sprintf String.format", _VARIADIC, format_template),
)
_METHOD_MODELS = _index_models(
    ("size length count", 0, terms.make_length),
    ("isEmpty", 0, lambda value: predicates.make_equality(terms.make_length(value), ZERO)),
    ("callCount", 0, _get_call_count),
    (
        "isPresent",
        0,
        lambda value: predicates.make_ordering(TermOp.GT, terms.make_length(value), ZERO),
    ),
    ("getMessage Error", 0, make_error_message),
    ("stream toList", 0, _keep_literal),
    ("encode", _VARIADIC, _encode_string),
    ("value", 0, lambda value: value if value.op is TermOp.NUM else None),
    ("items entries", 0, _list_entries),
    ("keys", 0, _list_keys),
    ("values", 0, _list_values),
    ("compareTo Cmp", 1, _make_binary_model(TermOp.DIFF)),
    ("equals Equal", 1, predicates.make_equality),
    ("join", 1, lambda receiver, arg: _join_strings(receiver, arg) or _join_strings(arg, receiver)),
    ("contains includes containsKey", 1, _make_membership),
    ("startsWith startswith", 1, _make_binary_model(TermOp.STARTS)),
    ("endsWith endswith", 1, _make_binary_model(TermOp.ENDS)),
    ("test MatchString", 1, _search_regex),
    ("get", 1, _get_element),
    ("format formatted", _VARIADIC, _format_literal),
)
