"""The names, modules and files that a statement refers to."""

import re
from functools import cache

lazy from tree_sitter import Node

from specproof.symbols.declarations import (
    IDENTIFIER_TYPES,
    find_declared_identifiers,
    find_parameter_identifiers,
)
from specproof.symbols.model import MODULE_IMPORT, Span, Symbol
from specproof.symbols.protocol import SymbolRules
from specproof.syntax.nodes import get_node_text
from specproof.syntax.token_literals import DIRECTIVE
from specproof.syntax.tokens import is_no_op

_LOCAL_DECLARATION_TYPES = frozenset(
    {"lexical_declaration", "local_variable_declaration", "short_var_declaration"}
)
_SCOPE_TYPES = frozenset({
    "block", "statement_block", "statement_list", "if_statement", "for_statement",
    "function_definition", "function_declaration", "method_declaration", "arrow_function",
    "func_literal",
})  # fmt: skip
_PARAMETER_LIST_TYPES = frozenset({"parameters", "formal_parameters", "parameter_list"})
_SKIPPED_TYPES = frozenset({"integer", "number", "string_start", "string_end"})
_ANNOTATION_TYPES = frozenset({"decorator", "annotation", "attribute_list"})
_FILE_NAME = re.compile(r"[\w./-]{0,200}\w\.[a-z]\w{1,7}")


@cache
def _needs_inspection(node_type: str) -> bool:
    """Return whether a node of `node_type` can be a reference, apart from its children."""
    pattern = r"^(?:parameters|import_|comment|preproc_arg|call)|symbol|string_(?:con|frag|lit)"
    pattern += "|str_text"
    return node_type in _ANNOTATION_TYPES or bool(re.search(pattern, node_type))


class ReferenceCollector:
    """Collects the references of one symbol, excluding its local variables."""

    def __init__(self, rules: SymbolRules, path: str, data: bytes):
        self._rules, self._path, self._data = rules, path, data
        self._free_names: set[str] = set()
        self._member_names: set[str] = set()
        self._requested_names: set[str] = set()
        self._imports: set[tuple[str, str]] = set()
        self._file_names: set[str] = set()

    def record_references(
        self, symbol: Symbol, nodes: list[Node], span: Span, excluded_spans: list[Span]
    ) -> None:
        """Store in `symbol` the references of `nodes` within `span`, outside `excluded_spans`."""
        start, end = span
        excluded_ends = dict(excluded_spans)
        has_locals = not re.search(rb"\b(?:global|nonlocal) ", self._data[start:end])
        has_fixtures = b"fixture" in self._data[start:end]
        has_implicit_declarations = self._rules.has_implicit_declarations
        stack = [(node, frozenset[str](), False) for node in nodes]
        binding_offsets = {
            identifier.start_byte
            for identifier in find_declared_identifiers(nodes[0])
            if get_node_text(identifier) == symbol.name
        }
        excluded_start = excluded_end = -1
        self._free_names.update(
            get_node_text(node) for node in nodes if node.type in IDENTIFIER_TYPES
        )
        while stack:
            node, local_names, in_annotation = stack.pop()
            node_type, offset = node.type, node.start_byte
            if offset in excluded_ends:
                excluded_start, excluded_end = offset, excluded_ends[offset]
            if (
                offset >= end
                or (node_end := node.end_byte) <= start
                or excluded_start <= offset < node_end <= excluded_end
            ):
                continue
            if _needs_inspection(node_type) and (node_type != "call" or has_fixtures):
                in_annotation = self._inspect_node(node) or in_annotation
                self._inspect_string(node, in_annotation)
            children = []
            is_scope = has_locals and node_type in _SCOPE_TYPES
            previous_type = ""
            for child in node.children:
                child_type = child.type
                if previous_type == "for" and is_scope and has_implicit_declarations:
                    targets = find_declared_identifiers(child)
                    local_names = local_names.union(map(get_node_text, targets))
                if node_type == "keyword_argument" and not previous_type:
                    self._member_names.add(get_node_text(child))
                elif child_type in IDENTIFIER_TYPES and not child.child_count:
                    offset = child.start_byte
                    if (
                        offset not in binding_offsets
                        and start <= offset < end
                        and not excluded_start <= offset < excluded_end
                    ):
                        self._record_identifier(child, child_type, previous_type, local_names)
                elif child.is_named and child_type not in _SKIPPED_TYPES:
                    children.append((child, local_names, in_annotation))
                    if is_scope and (bindings := self._find_local_bindings(child, child_type)):
                        binding_offsets.update(binding.start_byte for binding in bindings)
                        local_names = local_names.union(map(get_node_text, bindings))
                previous_type = child_type
            stack += reversed(children)
        symbol.free_names = tuple(sorted(self._free_names))
        symbol.member_names = tuple(sorted(self._member_names))
        symbol.requested_names = tuple(sorted(self._requested_names))
        symbol.file_names = tuple(sorted(self._file_names))
        symbol.imports = tuple(sorted(self._imports))

    def _find_local_bindings(self, node: Node, node_type: str) -> list[Node]:
        """Return the identifiers that `node` binds for the statements or the body after it."""
        if node_type in _PARAMETER_LIST_TYPES:
            return [*find_parameter_identifiers(parameter) for parameter in node.named_children]
        if node_type == "range_clause":
            is_declaration = any(child.type == ":=" for child in node.children)
            return find_declared_identifiers(node.children[0]) if is_declaration else []
        may_assign = node_type == "expression_statement" and self._rules.has_implicit_declarations
        if node_type in _LOCAL_DECLARATION_TYPES or (
            may_assign and node.children[0].type == "assignment"
        ):
            # In `const { a } = await import("./b")`, `a` is also a reference to an export of `b`.
            return [] if b"import(" in (node.text or b"") else find_declared_identifiers(node)
        return []

    def _record_identifier(
        self, node: Node, node_type: str, previous_type: str, local_names: frozenset[str]
    ) -> None:
        rules = self._rules
        name = self._data[node.start_byte : node.end_byte].decode(errors="replace")
        if previous_type in rules.member_operators or node_type.startswith(
            ("property_", "private_", "field_")
        ):
            may_be_class = rules.has_qualified_class_names and name[:1].isupper()
            is_qualified = may_be_class or previous_type == "::"
            (self._free_names if is_qualified else self._member_names).add(name)
        elif name not in local_names or (
            rules.has_method_namespace and self._data.startswith(b"(", node.end_byte)
        ):
            self._free_names.add(name)

    def _inspect_node(self, node: Node) -> bool:
        """Record the parameters and imports of `node`. Return whether its strings may be names."""
        node_type = node.type
        if node_type == "parameters" and self._rules.has_fixture_parameters:
            parameters = (
                child.children[0] if child.type == "typed_parameter" else child
                for child in node.children
            )
            self._requested_names.update(
                get_node_text(name) for name in parameters if name.type == "identifier"
            )
        elif node_type.startswith("import_"):
            imports = self._rules.parse_imports(node, self._path)
            self._imports.update((entry.module, entry.imported_name) for entry in imports)
        elif node_type == "comment":
            directives = " ".join(DIRECTIVE.findall(get_node_text(node)))
            self._requested_names.update(re.findall(r"\w+", directives))
            self._file_names.update(_FILE_NAME.findall(directives))
        elif node_type == "preproc_arg":
            self._free_names.update(re.findall(r"\w+", get_node_text(node)))
        elif node_type == "call_expression":
            if module := self._rules.parse_dynamic_import(node, self._path):
                self._imports.add((module, MODULE_IMPORT))
        elif node_type == "call":
            return b"fixture" in self._data[node.start_byte : node.children[0].end_byte][-20:]
        return node_type in _ANNOTATION_TYPES

    def _inspect_string(self, node: Node, in_annotation: bool) -> None:
        """Record the names and file names in `node`, if it is a string or a symbol literal."""
        interpolation_pattern = self._rules.interpolated_name_pattern
        if node.type == "simple_symbol":
            self._member_names.add(get_node_text(node)[1:])
        elif interpolation_pattern and node.type.endswith("string_literal"):
            self._free_names.update(re.findall(interpolation_pattern, get_node_text(node)))
        elif node.type.endswith(
            ("string_content", "string_fragment", "literal_content", "str_text")
        ):
            text = get_node_text(node)
            if in_annotation and re.fullmatch(r"[\w.#$]{1,200}", text):
                self._requested_names.update(re.findall(r"\w+", text))
            if "." in text and _FILE_NAME.fullmatch(text):
                statement = node.parent and node.parent.parent
                if not (statement and statement.parent and is_no_op(statement, statement.parent)):
                    self._file_names.add(text)
