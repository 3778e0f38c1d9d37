"""Splitting of one file of test code into symbols. One traversal serves every grammar."""

import re
from bisect import bisect_left
from typing import NamedTuple

lazy from tree_sitter import Node

from specproof.model.sources import WILDCARD, TestDefinition
from specproof.symbols.model import (
    FILE_SCOPE,
    MODULE_IMPORT,
    FileSymbols,
    Import,
    Role,
    Span,
    Symbol,
)
from specproof.symbols.protocol import SymbolLanguage, SymbolRules
from specproof.symbols.references import ReferenceCollector
from specproof.symbols.roles import is_inert_statement, make_statement
from specproof.symbols.unparsed_code import UnparsedCode
from specproof.syntax.nodes import get_node_text
from specproof.syntax.parser import find_error_lines
from specproof.syntax.token_literals import DIRECTIVE

_BODY_TYPES = frozenset({
    "block", "statement_block", "class_body", "interface_body", "declaration_list",
    "field_declaration_list", "body_statement", "block_body", "compound_statement",
    "enum_class_body",
})  # fmt: skip
_CLASS_TYPES = frozenset({
    "class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration",
    "object_declaration", "companion_object", "trait_declaration", "class_specifier",
    "struct_specifier", "class", "module", "mod_item",
})  # fmt: skip
_NAMESPACE_TYPES = frozenset({
    "namespace_definition", "namespace_declaration", "file_scoped_namespace_declaration",
    "package_declaration", "package_header", "package_clause",
})  # fmt: skip
_LABEL = r"""\W*(\w+(?: \. \w+){0,3})(?: ['"`]([^'"`\n\\$]{1,60}))?"""
_MAX_LABEL_TOKENS = 12
_FALLBACK_LABEL = "set-up"
"""Approvals store this as the name of a definition, so its spelling must not change."""
_FILE_DIRECTIVE = re.compile(r"go:build|\+build|-environment")


class _Container(NamedTuple):
    """The class or block that the traversal is in."""

    symbol_index: int = FILE_SCOPE
    class_name: str | None = None
    header: str = ""


_TOP_LEVEL = _Container()


def extract_symbols(
    path: str, data: bytes, language: SymbolLanguage, tests: list[TestDefinition]
) -> FileSymbols:
    """Return the symbols in `data`, the content of `path`, in which discovery found `tests`."""
    assert language.grammar
    tree, regions = language.grammar.parse_with_regions(path, data)
    root = tree.root_node
    extractor = _SymbolExtractor(path, data, language.symbols, tests, UnparsedCode(data, regions))
    extractor.visit_file(root)
    return FileSymbols(language.name, extractor.symbols, extractor.package, find_error_lines(root))


class _SymbolExtractor:
    def __init__(
        self,
        path: str,
        data: bytes,
        rules: SymbolRules,
        tests: list[TestDefinition],
        unparsed_code: UnparsedCode,
    ):
        self._path, self._data, self._rules = path, data, rules
        self._unparsed_code = unparsed_code
        self._tests = tests
        self._sorted_tests = sorted(tests, key=lambda test: (test.start, -test.end))
        self._test_offsets = [test.start for test in self._sorted_tests]
        self._newline_offsets = [match.start() for match in re.finditer(b"\n", data)]
        self.symbols: list[Symbol] = []
        self.package = ""

    def visit_file(self, root: Node) -> None:
        self._visit_statements(root.named_children, _TOP_LEVEL)
        for call in self._rules.find_hoisted_calls(root, self._data):
            span = (call.start_byte, call.end_byte)
            self._add_symbol("setup", _make_label(call), call, span, [], _TOP_LEVEL)
        extracted_offsets = {symbol.test_offset for symbol in self.symbols}
        for test in self._tests:
            if test.start not in extracted_offsets:  # The test is inside a syntax error.
                self._add_test(test, root, _TOP_LEVEL, test.start)
        self.symbols += self._unparsed_code.assign_regions()

    def _visit_statements(self, statements: list[Node], container: _Container) -> None:
        prefix_start = None  # Of the attributes and directives that precede the next statement.
        for node in statements:
            if "comment" in node.type:
                for directive in DIRECTIVE.findall(get_node_text(node)):
                    if _FILE_DIRECTIVE.search(directive):
                        self._add_file_directive(directive, node.start_byte)
                    elif prefix_start is None:
                        prefix_start = node.start_byte
                continue
            start = node.start_byte if prefix_start is None else prefix_start
            start = self._unparsed_code.extend_start(start)
            if node.type == "attribute_item":
                prefix_start = start
            else:
                self._visit_statement(node, start, container)
                prefix_start = None

    def _visit_statement(self, node: Node, start: int, container: _Container) -> None:
        rules = self._rules
        span = (start, node.end_byte)
        tests = self._find_outermost_tests(span)
        if imports := list(rules.parse_imports(node, self._path)):
            for entry in imports:
                self._add_import(entry, start, container)
        elif node.type in _NAMESPACE_TYPES:
            self._visit_namespace(node, container)
        elif len(tests) == 1 and self._is_entire_statement(tests[0], node):
            self._add_test(tests[0], node, container, min(start, tests[0].start))
        elif rules.is_declaration_group(node):
            self._visit_statements(node.named_children, container)
        elif not tests and is_inert_statement(node, rules.inert_statement_pattern):
            return
        elif tests or _find_class_node(node):
            self._visit_container(node, span, tests, container)
        else:
            statement = make_statement(node, container.class_name, container.header)
            role, names = rules.classify_statement(statement)
            name = names[0] if names else _make_label(node)
            symbol = self._add_symbol(role, name, node, span, [], container)
            symbol.bound_names = rules.get_bound_names(node, names)

    def _visit_namespace(self, node: Node, container: _Container) -> None:
        """Visit the body of `node`. A namespace is no symbol, so code can move between them."""
        match = re.match(r"\w+\s+([\w.\\:]+)", get_node_text(node))
        self.package = self.package or (match[1] if match else "")
        body = node.child_by_field_name("body")
        self._visit_statements(body.named_children if body else node.named_children[1:], container)

    def _visit_container(
        self, node: Node, span: Span, tests: list[TestDefinition], container: _Container
    ) -> None:
        """Add the class or block `node`, which contains `tests`, and visit its statements."""
        class_node = _find_class_node(node)
        body = _find_class_body(class_node) if class_node else _find_body_containing(node, tests)
        names = self._rules.get_container_names(node)
        label = names[0] if names else _make_label(node)
        if not body and tests:
            self._add_test_wrapper(tests, node, span, label, container).bound_names = names
            return
        statements = body.named_children if body else []
        excluded_spans = []
        if body and class_node and self._rules.has_indented_blocks:
            # Comments after the class header are outside the body node.
            excluded_spans.append((body.start_byte, span[1]))
        elif statements:
            body_end = _skip_separator(self._data, statements[-1].end_byte)
            excluded_spans.append((statements[0].start_byte, body_end))
        role: Role = "class" if class_node else "block"
        symbol = self._add_symbol(role, label, node, span, excluded_spans, container)
        symbol.bound_names = names + ("default",) * symbol.source.startswith("export default")
        symbol_index = len(self.symbols) - 1
        class_name = label if class_node else None
        if class_node and class_node.type == self._rules.companion_type:
            symbol.role, symbol_index = "setup", container.symbol_index
        if class_node and class_node.type == self._rules.submodule_type:
            symbol.imports, class_name = (() if body else ((label, MODULE_IMPORT),)), None
        self._visit_statements(statements, _Container(symbol_index, class_name, symbol.source))

    def _is_entire_statement(self, test: TestDefinition, node: Node) -> bool:
        """Return whether `node` contains only `test`, comments and separators."""
        remainder = self._data[node.start_byte : test.start] + self._data[test.end : node.end_byte]
        return not re.sub(rb"//.*|/\*[\s\S]*?\*/", b"", remainder).strip(b"; \t\r\n")

    def _find_outermost_tests(
        self, span: Span, excluded_test: TestDefinition | None = None
    ) -> list[TestDefinition]:
        """Return the outermost tests that end within `span`, apart from `excluded_test`."""
        tests: list[TestDefinition] = []
        first_index = max(0, bisect_left(self._test_offsets, span[0]) - 1)
        for test in self._sorted_tests[first_index : bisect_left(self._test_offsets, span[1])]:
            is_contained = span[0] < test.end <= span[1] and test is not excluded_test
            if is_contained and (not tests or test.start >= tests[-1].end):
                tests.append(test)
        return tests

    def _add_file_directive(self, directive: str, offset: int) -> None:
        source = "// " + directive.removeprefix("//").strip(" */\r")
        source = source.replace("// go:", "//go:")
        self.symbols.append(Symbol("setup", "directive", self._get_line(offset), source))

    def _add_import(self, entry: Import, offset: int, container: _Container) -> None:
        self.symbols.append(
            Symbol(
                "import",
                entry.bound_name or entry.module,
                self._get_line(offset),
                entry.statement,
                container.symbol_index,
                bound_names=(entry.bound_name,),
                free_names=entry.name_parts,
                imports=((entry.module, entry.imported_name),) if entry.module else (),
                is_deferred=entry.is_deferred,
            )
        )

    def _add_test(
        self, test: TestDefinition, node: Node, container: _Container, start: int
    ) -> None:
        name = test.name.replace(WILDCARD, "…")
        span = (start, test.end)
        symbol = self._add_symbol("test", name, node, span, [], container)
        symbol.test_offset, symbol.line = test.start, test.line
        symbol.bound_names = () if test.has_string_title else (test.name,)
        parent = self._tests[test.parent] if test.parent >= 0 else test
        if not parent.start <= test.start < parent.end:
            symbol.free_names += (parent.name,)  # A row of a table declared outside its test.
        nested_tests = self._find_outermost_tests(span, test)
        if subtests := [subtest for subtest in nested_tests if subtest.start > test.start]:
            self._add_test_wrapper(subtests, node, span, name, container)

    def _add_test_wrapper(
        self, tests: list[TestDefinition], node: Node, span: Span, name: str, container: _Container
    ) -> Symbol:
        """Add `node`, which contains `tests` outside a statement list: a table, branch or test."""
        test_spans = [(test.start, _skip_separator(self._data, test.end)) for test in tests]
        symbol = self._add_symbol("block", name, node, span, test_spans, container)
        wrapper = _Container(len(self.symbols) - 1)
        for test in tests:
            test_node = node.descendant_for_byte_range(test.start, test.end) or node
            self._add_test(test, test_node, wrapper, test.start)
        return symbol

    def _add_symbol(
        self,
        role: Role,
        name: str,
        node: Node,
        span: Span,
        excluded_spans: list[Span],
        container: _Container,
    ) -> Symbol:
        """Add and return a symbol whose source is `span` without `excluded_spans`."""
        data = self._data
        offsets = [span[0], *(*excluded for excluded in excluded_spans), span[1]]
        retained_spans = list(zip(offsets[::2], offsets[1::2], strict=True))
        content = b"".join(data[start:end] for start, end in retained_spans)
        line_prefix = data[data.rfind(b"\n", 0, span[0]) + 1 : span[0]]
        indentation = b"" if line_prefix.strip() else line_prefix
        # Bytes that are not UTF-8 stay distinct, and can still be stored.
        text = (indentation + content).decode(errors="backslashreplace")
        source = text.replace("\r\n", "\n").rstrip()
        symbol = Symbol(role, name, self._get_line(node.start_byte), source, container.symbol_index)
        nodes = [node]  # With the attributes and directives before it.
        while span[0] < nodes[-1].start_byte and (sibling := nodes[-1].prev_sibling):
            nodes.append(sibling)
        collector = ReferenceCollector(self._rules, self._path, data)
        collector.record_references(symbol, nodes, span, excluded_spans)
        self._unparsed_code.add_symbol(symbol, retained_spans)
        self.symbols.append(symbol)
        return symbol

    def _get_line(self, offset: int) -> int:
        return bisect_left(self._newline_offsets, offset) + 1


def _skip_separator(data: bytes, offset: int) -> int:
    """Return `offset`, advanced past a comma or semicolon at that position in `data`."""
    return offset + (data[offset : offset + 1] in (b",", b";"))


def _find_class_node(node: Node) -> Node | None:
    """Return the class that `node` is, decorates or exports."""
    declaration = (
        node.child_by_field_name("definition") or node.child_by_field_name("declaration") or node
    )
    return declaration if declaration.type in _CLASS_TYPES else None


def _find_class_body(class_node: Node) -> Node | None:
    return next((child for child in class_node.named_children if child.type in _BODY_TYPES), None)


def _find_body_containing(node: Node, tests: list[TestDefinition]) -> Node | None:
    """Return the outermost statement list under `node` that contains all `tests`."""
    body = None
    descendant = node.descendant_for_byte_range(tests[0].start, tests[-1].end)
    while descendant and descendant != node:
        # A Ruby `block` has its statements in a `block_body`.
        if descendant.type in _BODY_TYPES and not descendant.child_by_field_name("body"):
            body = descendant
        descendant = descendant.parent
    return body


def _make_label(statement: Node) -> str:
    """Return a name for the anonymous `statement`: its callee or target, and any title."""
    tokens: list[str] = []
    stack = [statement]
    while stack and len(tokens) < _MAX_LABEL_TOKENS:
        node = stack.pop()
        if node.child_count and "string" not in node.type:
            stack += reversed(node.children)
        elif "comment" not in node.type and node.type not in ("(", ";"):
            tokens.append(get_node_text(node))
    match = re.match(_LABEL, " ".join(tokens))
    return f"{match[1].replace(' ', '')} {match[2] or ''}".strip() if match else _FALLBACK_LABEL
