"""The parameter sets of JUnit 5's argument sources and TestNG's data providers."""

import csv
import re

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Function, Instance
from specproof.symbolic.operations import TermOp
from specproof.symbolic.symbolic_test import discard_assertions, run_step
from specproof.symbolic.terms import NULL, Term, make_term

_UNIT_SEPARATOR = "\x1f"
"""Replaces the delimiter, because `csv` accepts only a single character."""
_STRING_TYPES = ("String", "char", "Object", "CharSequence")


def find_parameter_sets(
    interpreter: Interpreter,
    instance: Instance,
    method: Function,
    annotation_name: str,
    attributes: dict[str, Term],
) -> Term | None:
    """Return the parameter sets that an annotation of `method` supplies, if any."""
    value = attributes.get("value")
    match annotation_name:
        case "ValueSource" if attributes:
            return terms.make_list(*terms.get_items(next(iter(attributes.values()))))
        case "CsvSource":
            return _parse_csv_source(attributes)
        case "NullSource":
            return terms.make_list(NULL)
        case "EmptySource":
            return terms.make_list(predicates.EMPTY_STRING)
        case "NullAndEmptySource":
            return terms.make_list(NULL, predicates.EMPTY_STRING)
        case "EnumSource" if "names" in attributes and "mode" not in attributes:
            names = terms.get_items(attributes["names"])
            return terms.make_list(*(terms.get_field(value or NULL, name.text) for name in names))
    if annotation_name == "MethodSource" or "dataProvider" in attributes:
        names = terms.get_items(
            attributes.get("dataProvider") or value or terms.make_string(method.text)
        )
        tables = [_call_provider(interpreter, instance, name.text) for name in names]
        if all(map(terms.is_literal_list, tables)):
            return terms.make_list(*[*table.args for table in tables])
        return make_term(TermOp.ROWS, "", *tables)
    return (
        make_term(TermOp.ROWS, annotation_name, *attributes.values())
        if annotation_name.endswith("Source")
        else None
    )


def _call_provider(interpreter: Interpreter, instance: Instance, provider_name: str) -> Term:
    """Return the result of the method or data provider `provider_name`, or else its name."""
    for test_class in instance.classes:
        for _, member in test_class.iter_members():
            if isinstance(member, Function) and _is_provider(member, provider_name):
                with discard_assertions(interpreter):
                    return run_step(interpreter, member.bind_receiver(instance))
    return terms.make_name(provider_name)


def _is_provider(method: Function, provider_name: str) -> bool:
    annotation = method.decorators.get("DataProvider")
    if annotation is not None and f'"{provider_name}"' in annotation.source_text:
        return True
    return method.text == provider_name and not method.parameters


def _parse_csv_source(attributes: dict[str, Term]) -> Term:
    if text_block := attributes.get("textBlock"):
        lines = text_block.text.splitlines()
    else:
        lines = [line.text for line in terms.get_items(attributes.get("value", NULL))]
    delimiter = (
        attributes.get("delimiter") or attributes.get("delimiterString") or terms.make_string(",")
    )
    records = (line.strip() for line in lines if line.strip()[:1] not in ("", "#"))
    return terms.make_list(*(_parse_csv_record(record, delimiter.text) for record in records))


def _parse_csv_record(record: str, delimiter: str) -> Term:
    line = re.sub(r"[\r\n]", " ", record.replace(delimiter, _UNIT_SEPARATOR))
    cells = next(
        csv.reader([line], delimiter=_UNIT_SEPARATOR, quotechar="'", skipinitialspace=True)
    )
    return terms.make_list(*(terms.make_string(cell.strip()) for cell in cells))


def unpack_parameter_set(parameter_set: Term | None, method: Function) -> tuple[Term, ...]:
    """Return the arguments of `method`. Without a `parameter_set`, the runner injects them."""
    parameters = method.parameters
    if parameter_set is None:
        return tuple(
            make_term(TermOp.LOCAL, parameter.args[0].text, terms.make_name(parameter.text))
            for parameter in parameters
        )
    is_argument_list = parameter_set.op is TermOp.LIST and (
        len(parameters) > 1 or len(parameter_set.args) == 1
    )
    values = parameter_set.args if is_argument_list else (parameter_set,)
    return tuple(
        _convert_argument(values[index], parameter.text)
        if index < len(values)
        else terms.get_member(parameter_set, terms.make_number(index))
        for index, parameter in enumerate(parameters)
    )


def _convert_argument(value: Term, type_name: str) -> Term:
    """Apply JUnit's implicit conversion of a string `value` to the parameter type `type_name`."""
    text = value.text
    if value.op is not TermOp.STR or type_name in _STRING_TYPES:
        return value
    if text in ("true", "false"):
        return make_term(TermOp.CONST, text)
    if re.fullmatch(r"-?\d{1,18}(\.\d+)?", text):
        return terms.make_number(float(text) if "." in text else int(text))
    return terms.get_field(terms.make_name(type_name), text) if text.isupper() else value
