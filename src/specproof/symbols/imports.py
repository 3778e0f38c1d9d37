"""Import parsing that several languages share."""

import re
from collections.abc import Iterator

lazy from tree_sitter import Node

from specproof.symbols.model import WILDCARD_IMPORT, Import
lazy from specproof.syntax.nodes import get_node_text

_NAMESPACE_IMPORT_KEYWORDS = ("using", "global")


def get_field_text(node: Node, field_name: str) -> str:
    """Return the text of the child `field_name` of `node` without whitespace, or empty."""
    child = node.child_by_field_name(field_name)
    return "".join(get_node_text(child).split()) if child else ""


def parse_qualified_imports(node: Node) -> Iterator[Import]:
    """Yield each qualified name that `node` imports, expanding groups such as `a::{b, c as d}`."""
    keyword, _, text = " ".join(get_node_text(node).rstrip("; \n").split()).partition(" ")
    prefixes = [""]
    previous_token = ""
    for token in re.split(r"\s*([{},])\s*", re.sub(r"//.*|/\*.*?\*/", "", text) + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + previous_token)
        elif token in ("}", ","):
            qualified_name = prefixes[-1] + previous_token if previous_token else ""
            if name_parts := tuple(re.findall(r"\w+|\*", qualified_name)):
                bound_name = name_parts[-2] if name_parts[-1] == "self" else name_parts[-1]
                if keyword in _NAMESPACE_IMPORT_KEYWORDS:
                    bound_name = get_field_text(node, "name") or WILDCARD_IMPORT
                yield Import(bound_name, f"{keyword} {qualified_name}", name_parts=name_parts)
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        previous_token = token
