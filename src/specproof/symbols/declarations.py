"""The identifiers that a statement declares, in any grammar."""

import re

lazy from tree_sitter import Node

IDENTIFIER_TYPES = frozenset({
    "identifier", "type_identifier", "package_identifier", "namespace_identifier", "constant",
    "name", "shorthand_property_identifier", "shorthand_property_identifier_pattern",
    "property_identifier", "private_property_identifier", "field_identifier", "simple_identifier",
})  # fmt: skip
_DECLARATION_CONTAINER_TYPES = frozenset({
    "expression_statement", "lexical_declaration", "variable_declaration", "template_declaration",
    "pattern_list", "tuple_pattern", "list_pattern", "object_pattern", "array_pattern",
    "rest_pattern", "expression_list", "const_declaration", "var_declaration", "var_spec_list",
    "const_element", "variable_name", "reference_declarator", "left_assignment_list", "pattern",
})  # fmt: skip
_DECLARING_FIELDS = ("definition", "declaration", "declarator", "name", "left", "property")
_DECLARATION_TYPE = re.compile(
    r"(?:definition|declaration|declarator|_item|_spec|_specifier|_def|assignment|method|element"
    r"|^class|^module|^export_statement|^type_alias)$"
)


def find_declared_identifiers(node: Node) -> list[Node]:
    """Return the identifiers that the statement `node` binds."""
    if node.type in IDENTIFIER_TYPES:
        return [node]
    if node.type in _DECLARATION_CONTAINER_TYPES:
        children = node.named_children
    elif node.type == "pair_pattern":
        children = node.children_by_field_name("value")
    elif node.type == "object_assignment_pattern" or _DECLARATION_TYPE.search(node.type):
        field_children = filter(None, map(node.children_by_field_name, _DECLARING_FIELDS))
        children = next(field_children, []) or [
            child for child in node.named_children if _DECLARATION_TYPE.search(child.type)
        ]
    else:
        return []
    return [*find_declared_identifiers(child) for child in children]


def find_parameter_identifiers(parameter: Node) -> list[Node]:
    if parameter.type == "typed_parameter":
        parameter = parameter.children[0]
    names = parameter.children_by_field_name("name") or parameter.children_by_field_name("pattern")
    return [name for name in names or [parameter] if name.type == "identifier"]
