"""Counts the parameter sets of a JUnit method whose annotations list them all."""

from tree_sitter import Node

from specproof.discovery.class_visitor import Annotation
from specproof.syntax.literals import STRING_TYPES, get_string_value
from specproof.syntax.nodes import list_children

_LITERAL_SOURCES = ("ValueSource", "CsvSource", "RepeatedTest")
# Any other annotation may be a source of more parameter sets.
_FIXED_COUNTS = frozendict(
    dict.fromkeys(
        ("ParameterizedTest", "DisplayName", "Tag", "Tags", "Timeout", "Order", "Covers"), 0
    ),
    NullSource=1,
    EmptySource=1,
    NullAndEmptySource=2,
)
_ARRAY_TYPES = ("element_value_array_initializer", "collection_literal")
_MAX_REPETITION_DIGITS = 9


def count_parameter_sets(annotations: list[Annotation], data: bytes) -> int:
    """Return how many parameter sets `annotations` provide, or 0 if that is unknown."""
    counts = [_count_for_annotation(annotation, data) for annotation in annotations]
    return 0 if None in counts else sum(filter(None, counts))


def _count_for_annotation(annotation: Annotation, data: bytes) -> int | None:
    if annotation.name not in _LITERAL_SOURCES:
        return _FIXED_COUNTS.get(annotation.name)
    total_count = 0
    for keyword, argument in annotation.arguments:
        value = argument
        if argument.type in ("element_value_pair", "value_argument"):
            value = (list_children(argument) or [argument])[-1]
        if keyword == "useHeadersInDisplayName":
            total_count -= value.text == b"true"
        elif keyword in ("value", "textBlock") or annotation.name == "ValueSource":
            value_count = _count_values(annotation.name, keyword, value, data)
            if not value_count:
                return None
            total_count += value_count
    return total_count


def _count_values(annotation_name: str, keyword: str, value: Node, data: bytes) -> int:
    """Return how many parameter sets the argument `keyword = value` lists, or 0 if unknown."""
    if annotation_name == "RepeatedTest":
        digits = data[value.start_byte : value.end_byte]
        return int(digits) if digits.isdigit() and len(digits) <= _MAX_REPETITION_DIGITS else 0
    if value.type in _ARRAY_TYPES:
        return len(list_children(value))
    if keyword == "textBlock" and value.type in STRING_TYPES:
        lines = map(str.strip, get_string_value(value, data).splitlines())
        return sum(line[:1] not in ("", "#") for line in lines)
    return int(value.type in STRING_TYPES or value.type.endswith("_literal"))
