"""Reads the tags and run modes in pytest markers and unittest decorators."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.discovery.tag_annotations import format_annotation_tag
from specproof.languages.python import conventions
from specproof.model.sources import RunMode, TagText, TestContainer, TestDefinition
from specproof.syntax.literals import list_string_values
from specproof.syntax.nodes import find_child, get_field, list_children

_MARKER_NAME = re.compile(rb"@?\s*(?:\w+\.)*(\w+)")
_BOOLEAN_LITERALS = frozendict({"True": True, "1": True, "False": False, "0": False})


class Marker(NamedTuple):
    name: str
    """The last component: `skip` for `pytest.mark.skip(...)`."""
    expression: Node


class MarkerParser:
    def __init__(self, builder: SourceFileBuilder) -> None:
        self._builder = builder
        self._data = builder.data
        self.aliases: dict[str, Node] = {}
        """The variables that hold a marker: `slow = pytest.mark.skip(...)`."""

    def parse_decorators(self, definition: Node) -> list[Marker]:
        markers = []
        for child in definition.named_children:
            if child.type == "decorator" and (expression := child.named_child(0)):
                if expression.type == "identifier":
                    expression = self.aliases.get(self._builder.get_text(expression), expression)
                markers.append(self._parse_marker(expression))
        return markers

    def parse_marker_list(self, value: Node) -> list[Marker]:
        """Parse `value`, which is one marker or a list or tuple of them."""
        expressions = list_children(value) if value.type in ("list", "tuple") else [value]
        return [self._parse_marker(expression) for expression in expressions]

    def apply_marker(self, marker: Marker, owner: TestDefinition | TestContainer) -> bool:
        """Give `owner` the tags and run mode of `marker`. Return whether it parametrizes."""
        expression = marker.expression
        if marker.name in conventions.PARAMETRIZING_DECORATORS:
            if self._data.find(b"marks", expression.start_byte, expression.end_byte) >= 0:
                owner.tag_texts += tuple(self._iter_parameter_set_tags(expression))
            elif marker.name == "parametrize":
                self._apply_row_count(expression, owner)
            return True
        if mode := self._get_run_mode(marker):
            owner.mode = mode if owner.mode != "skip" else "skip"
        else:
            owner.tag_texts += self._make_tag_texts(marker)
        return False

    def _apply_row_count(self, expression: Node, owner: TestDefinition | TestContainer) -> None:
        """Record how many rows the `parametrize` marker `expression` lists, if it is literal."""
        call = find_child(expression, "call") or expression
        arguments = list_children(get_field(call, "arguments"))
        if len(arguments) < 2 or arguments[1].type not in ("list", "tuple"):
            return
        rows = list_children(arguments[1])
        if not rows:
            owner.mode = "skip"  # pytest skips a test that has no parameter set.
        elif isinstance(owner, TestDefinition) and not any("splat" in row.type for row in rows):
            owner.parameter_set_count = (owner.parameter_set_count or 1) * len(rows)

    def _parse_marker(self, expression: Node) -> Marker:
        match = _MARKER_NAME.match(self._data, expression.start_byte, expression.end_byte)
        return Marker(match[1].decode() if match else "", expression)

    def _get_run_mode(self, marker: Marker) -> RunMode | None:
        """Return the run mode that `marker` sets unconditionally, if any."""
        if marker.name == conventions.XFAIL_MARKER:
            return "xfail" if self._find_condition(marker) in (None, "True") else None
        skipping_value = conventions.CONDITIONAL_SKIP_MARKERS.get(marker.name)
        if skipping_value is None:
            return conventions.UNCONDITIONAL_MARKERS.get(marker.name)
        condition = self._find_condition(marker)
        is_skipped = condition is None or _BOOLEAN_LITERALS.get(condition) is skipping_value
        return "skip" if is_skipped else None

    def _find_condition(self, marker: Marker) -> str | None:
        """Return the source text of the condition argument of `marker`."""
        for argument in _list_arguments(marker):
            if argument.type != "keyword_argument":
                return self._builder.get_text(argument)
            if self._builder.get_field_text(argument, "name") == "condition":
                return self._builder.get_field_text(argument, "value")
        return None

    def _make_tag_texts(self, marker: Marker) -> tuple[TagText, ...]:
        values = [
            *list_string_values(argument, self._data)
            for argument in _list_arguments(marker)
            if not self._data.startswith(b"reason", argument.start_byte)
        ]
        text = format_annotation_tag(marker.name, values)
        return self._builder.make_tag_texts(text, marker.expression, "annotation")

    def _iter_parameter_set_tags(self, parametrize_call: Node) -> Iterator[TagText]:
        """Yield the tags in each `pytest.param(..., marks=...)` that runs normally."""
        pending = [parametrize_call]
        while pending:
            node = pending.pop()
            is_keyword = node.type == "keyword_argument"
            if not is_keyword or self._builder.get_field_text(node, "name") != "marks":
                pending += reversed(node.named_children)
            elif value := get_field(node, "value"):
                markers = self.parse_marker_list(value)
                if not any(map(self._get_run_mode, markers)):
                    for marker in markers:
                        yield from self._make_tag_texts(marker)


def _list_arguments(marker: Marker) -> list[Node]:
    return list_children(marker.expression.child_by_field_name("arguments"))
