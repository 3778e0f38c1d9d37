"""Resolves the rows of a Go table test, and the subtest name that `Run` gives each."""

import re
from collections.abc import Callable, Iterator, MutableMapping

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.model.sources import WILDCARD
from specproof.syntax.literals import STRING_TYPES, get_string_value, iter_concatenation_operands
from specproof.syntax.nodes import find_child, get_field, list_children

_FORMAT_VERB = re.compile(r"%%|%[-+# 0-9.\[\]]{0,8}[a-zA-Z]")
_STRING_VERB_TEMPLATES = frozendict({"%s": "{}", "%v": "{}", "%q": '"{}"'})
_TAG_CANDIDATE = re.compile(rb"(?i:covers|validates|requirements?:)|\b[A-Z]{2,}[-_]?\d")

type Variables = MutableMapping[str, Node]
"""The initializer of each variable in scope."""


class TableResolver:
    def __init__(self, builder: SourceFileBuilder) -> None:
        self._builder = builder
        self._expanded_table_ids: set[int] = set()
        self.type_specs: dict[str, Node] = {}

    def record_declaration(self, node: Node, variables: Variables) -> None:
        """Add what `node` declares, if anything, to `variables` or `type_specs`."""
        if node.type == "short_var_declaration":
            variables[self._builder.get_field_text(node, "left")] = get_field(node, "right") or node
        elif node.type in ("var_declaration", "type_declaration"):
            for spec in list_children(find_child(node, "var_spec_list") or node):
                name = self._builder.get_field_text(spec, "name")
                if spec.type == "type_spec":
                    self.type_specs[name] = spec
                elif value := get_field(spec, "value"):
                    variables[name] = value

    def may_contain_tag(self, node: Node) -> bool:
        return _TAG_CANDIDATE.search(self._builder.data, node.start_byte, node.end_byte) is not None

    def evaluate_name(
        self, title: Node, resolve_literal: Callable[[Node], Node | None] = lambda _: None
    ) -> str:
        """Return the subtest name that `title` computes, with `WILDCARD` for each unknown part.

        `resolve_literal` returns the string literal that an expression has in one row.
        """

        def evaluate_text(expression: Node) -> str:
            operands = (
                resolve_literal(operand) or operand
                for operand in iter_concatenation_operands(expression)
            )
            return "".join(
                get_string_value(node, self._builder.data)
                if node.type in STRING_TYPES
                else WILDCARD
                for node in operands
            )

        def format_verb(verb: re.Match[str]) -> str:
            if verb[0] == "%%":
                return "%"
            value = next(values, None)
            if value is None:
                return WILDCARD
            return _STRING_VERB_TEMPLATES.get(verb[0], WILDCARD).format(evaluate_text(value))

        arguments = list_children(get_field(title, "arguments"))
        if not arguments or self._builder.get_field_text(title, "function") != "fmt.Sprintf":
            return re.sub(f"{WILDCARD}+", WILDCARD, evaluate_text(title))
        template = evaluate_text(arguments[0])
        values = iter(() if "%[" in template else arguments[1:])
        return _FORMAT_VERB.sub(format_verb, template)

    def iter_named_rows(
        self, title: Node, loop: Node, variables: Variables
    ) -> Iterator[tuple[str, Node, Node]]:
        """Yield the name, name literal and node of each row of `loop` that `title` can name."""
        builder = self._builder
        range_clause = find_child(loop, "range_clause")
        table = range_operand = get_field(range_clause, "right")
        if table is not None and table.type == "identifier":
            table = find_child(variables.get(builder.get_text(table)), "composite_literal")
        if table is None or table.type != "composite_literal":
            return
        # The results of an untagged row only count for its parent test, so it need not be listed.
        is_first_use = table.id not in self._expanded_table_ids
        if not (
            (is_first_use and self.evaluate_name(title) == WILDCARD) or self.may_contain_tag(table)
        ):
            return
        self._expanded_table_ids.add(table.id)
        loop_variables = builder.get_field_text(range_clause, "left").replace(" ", "")
        key_name, _, value_name = loop_variables.partition(",")
        subscript = (
            f"{builder.get_text(range_operand)}[{key_name}]" if range_operand != table else ""
        )
        row_references = {value_name, subscript}
        field_names = self._list_field_names(get_field(table, "type"))
        name_literals: list[Node] = []

        def resolve_literal(expression: Node) -> Node | None:
            field_name = builder.get_field_text(expression, "field")
            operand = builder.get_text(get_field(expression, "operand") or expression)
            cell = None
            if operand == key_name and not field_name:
                cell = get_field(row, "key")
            elif row_references & {operand, builder.get_text(variables.get(operand)) or operand}:
                cell = _unwrap_element(get_field(row, "value") or row)
                cell = self._find_cell(cell, field_name, field_names) if field_name else cell
            if cell is None or _unwrap_element(cell).type not in STRING_TYPES:
                return None
            name_literals.append(_unwrap_element(cell))
            return name_literals[-1]

        for row in list_children(get_field(table, "body")):
            name_literals.clear()
            name = self.evaluate_name(title, resolve_literal)
            if name_literals:
                yield name, name_literals[0], row

    def _list_field_names(self, table_type: Node | None) -> list[str]:
        """Return the field names of the row struct of `table_type`, in order."""
        row_type = get_field(table_type, "element") or get_field(table_type, "value")
        type_spec = self.type_specs.get(self._builder.get_text(row_type).lstrip("*"))
        field_list = find_child(get_field(type_spec, "type") or row_type, "field_declaration_list")
        return [
            self._builder.get_text(name)
            for field in list_children(field_list)
            for name in field.children_by_field_name("name")
        ]

    def _find_cell(self, row: Node, field_name: str, field_names: list[str]) -> Node | None:
        """Return the value of `field_name` in `row`, a keyed or positional struct literal."""
        row = get_field(row, "operand") or row
        for index, cell in enumerate(list_children(get_field(row, "body") or row)):
            if cell.type != "keyed_element":
                if field_names[index : index + 1] == [field_name]:
                    return cell
            elif self._builder.get_field_text(cell, "key") == field_name:
                return get_field(cell, "value")
        return None


def _unwrap_element(node: Node) -> Node:
    return (node.named_child(0) or node) if node.type == "literal_element" else node
