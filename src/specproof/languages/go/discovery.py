"""Static discovery for Go's `testing` package, with subtests, table tests and testify suites."""

import re
from bisect import bisect_left
from collections import ChainMap, defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.discovery.protocol import DiscoveryPatterns, SourceInput, TestDiscovery
from specproof.discovery.tag_annotations import format_annotation_tag
from specproof.languages.go import conventions
from specproof.languages.go.build_constraints import find_unbuilt_reason, list_excluded_systems
from specproof.languages.go.grammar import GRAMMAR
from specproof.languages.go.table_tests import TableResolver, Variables
from specproof.model.errors import InputError
from specproof.model.limits import MAX_SUBTESTS
from specproof.model.sources import WILDCARD, SourceFile, TestDefinition
from specproof.syntax.literals import evaluate_title
from specproof.syntax.nodes import (
    contains_offset,
    filter_by_offsets,
    find_child,
    get_field,
    get_line,
    list_children,
)

_PATTERNS = DiscoveryPatterns(
    "go",
    GRAMMAR,
    common_assertions=(b"t.Error", b"t.Fatal", b"assert", b"require."),
    extra_assertions=rb"\.(?:Error|Fatal|Fail)\w*\([^)]|\.Fail(?:Now)?\("
    rb"|\b(?:require|is|qt|So|panic)[.(]|[(,]\s*&?(?:t|tb|f|\w+\.T\(\))\s*[,)]|:\s*t\s*[,}]"
    rb"|\.(?:Run|Fuzz)\((?![^\n]*func\()|\.Fuzz\("
    rb"|\b(?:s|suite|ts)\.(?!T\(|Run\()[A-Z]\w*\(|\bEventually\(",
    run_mode_statements=conventions.RUN_MODE_STATEMENTS,
)
_TEST_NAME_PREFIX = re.compile(conventions.TEST_NAME_PREFIX_PATTERN)
_TEST_PARAMETERS = re.compile(r"\(\s*\w*\s*\*\s*(?:\w+\.)?[TF],?\s*\)")
_EXAMPLE_OUTPUT = re.compile(conventions.EXAMPLE_OUTPUT_PATTERN.encode())
_SUITE_RUN_CALL = re.compile(rb"\bsuite\.Run\(\s*\w+,\s*(?:new\(|&)(\w+)")
_RUN_CALL = re.compile(rb"\.Run\(")
_ATTRIBUTE_CALL = re.compile(rb"\.Attr\(")


class _GoVisitor:
    def __init__(self, source: SourceInput) -> None:
        self._builder = SourceFileBuilder(source.path, source.data, _PATTERNS)
        self._data = source.data
        self._tests = self._builder.file.tests
        self._tables = TableResolver(self._builder)
        self._run_offsets = self._builder.find_offsets(_RUN_CALL)
        """The offsets of `Run` calls, and of references to the helpers that contain one."""
        self._suite_indexes: dict[str, int] = {}
        self._package_variables: dict[str, Node] = {}
        self._helper_bodies: dict[str, Node] = {}
        self._helper_subtest_starts: set[int] = set()
        self._subtests_by_node_id: dict[int, list[TestDefinition]] = defaultdict(list)
        self._table_subtests: list[tuple[TestDefinition, list[TestDefinition]]] = []
        """The subtest of each `Run` call, with the subtests of its table's rows."""

    def visit_file(self) -> SourceFile:
        builder, file = self._builder, self._builder.file
        functions = []
        for node in _iter_declarations(builder.root):
            if node.type == "package_clause":
                file.package = builder.get_text(find_child(node, "package_identifier"))
            elif node.type in ("function_declaration", "method_declaration"):
                functions.append(node)
            else:
                self._tables.record_declaration(node, self._package_variables)
        self._index_helpers(functions)
        # In any other file only a suite's methods can run, through a suite that embeds it.
        is_test_file = file.path.endswith(conventions.TEST_FILE_SUFFIX)
        for node in functions:
            if is_test_file or (node.type == "method_declaration" and b"suite" in self._data):
                self._visit_function(node)
        for name, index in self._suite_indexes.items():
            if name in self._tables.type_specs:
                self._configure_suite(index, self._tables.type_specs[name])
        builder.build_file()
        self._add_attribute_tags()
        self._share_tag_texts()
        self._remove_example_output()
        file.excluded_systems = list_excluded_systems(file.path, self._data)
        if reason := find_unbuilt_reason(file.path, self._data):
            for test in self._tests:
                test.uncollected_reason = reason
        return file

    def _visit_function(self, function: Node) -> None:
        builder = self._builder
        name_node, body = get_field(function, "name"), get_field(function, "body")
        name = builder.get_text(name_node)
        prefix = _TEST_NAME_PREFIX.match(name)
        if prefix is None or name_node is None or body is None:
            return
        parameters = builder.get_field_text(function, "parameters")
        container_index = -1
        if function.type == "method_declaration":
            if prefix[1] != "Test" or parameters != "()" or get_field(function, "result"):
                return
            words = re.findall(r"\w+", builder.get_field_text(function, "receiver").split("[")[0])
            container_index = self._ensure_suite(words[-1] if words else "", name_node)
        elif prefix[1] == "Example":
            if _EXAMPLE_OUTPUT.search(self._data, body.start_byte, body.end_byte):
                builder.add_test(name, name_node, function, None, -1)
            return
        elif not _TEST_PARAMETERS.fullmatch(parameters):
            return
        test = builder.add_test(name, name_node, function, body, container_index)
        test.is_parametrized = prefix[1] == "Fuzz"
        if suite_call := _SUITE_RUN_CALL.search(self._data, body.start_byte, body.end_byte):
            suite_index = self._ensure_suite(suite_call[1].decode(), name_node)
            builder.file.containers[suite_index].display_name = name
        self._visit_subtests(body, len(self._tests) - 1)

    def _ensure_suite(self, name: str, name_node: Node) -> int:
        """Return the container index of the testify suite `name`, adding it on first use."""
        if name not in self._suite_indexes:
            self._suite_indexes[name] = self._builder.add_container(name, name_node, None, -1)
        return self._suite_indexes[name]

    def _configure_suite(self, index: int, type_spec: Node) -> None:
        """Set the line, span and bases of the suite at `index` from its `type_spec`."""
        container = self._builder.file.containers[index]
        declaration = type_spec.parent or type_spec
        is_only_spec = len(list_children(declaration)) == 1
        self._builder.add_span(declaration if is_only_spec else type_spec, container)
        container.line = get_line(type_spec)
        field_list = find_child(get_field(type_spec, "type"), "field_declaration_list")
        embedded_types = (
            self._builder.get_field_text(field, "type")
            for field in list_children(field_list)
            if not get_field(field, "name")
        )
        container.bases = tuple(name for name in embedded_types if name != "suite.Suite")

    def _index_helpers(self, functions: list[Node]) -> None:
        """Record the `functions` with tagged subtests. Each is visited in every calling test."""
        for function in functions:
            name, body = self._builder.get_field_text(function, "name"), get_field(function, "body")
            if (
                function.type == "function_declaration"
                and not _TEST_NAME_PREFIX.match(name)
                and body
                and contains_offset(body, self._run_offsets)
                and self._tables.may_contain_tag(body)
            ):
                self._helper_bodies[name] = body
        if self._helper_bodies:
            helper_name = re.compile("|".join(map(re.escape, self._helper_bodies)).encode())
            self._run_offsets = sorted(self._run_offsets + self._builder.find_offsets(helper_name))

    def _visit_subtests(self, body: Node, test_index: int) -> None:
        variables = ChainMap({}, self._package_variables)
        pending: list[tuple[Node, int, Node | None, bool]] = [(body, test_index, None, False)]
        while pending:
            node, parent_index, loop, is_in_helper = pending.pop()
            if node.type == "call_expression" and (arguments := self._list_run_arguments(node)):
                first_index = len(self._tests)
                parent_index = self._visit_run_call(node, arguments, parent_index, loop, variables)
                node = arguments[1]
                if is_in_helper:
                    subtests = self._tests[first_index:]
                    self._helper_subtest_starts.update(subtest.start for subtest in subtests)
            elif node.type == "for_statement":
                loop = node
            if node.type == "identifier" and not is_in_helper:
                node = self._helper_bodies.get(self._builder.get_text(node), node)
                is_in_helper = True
            if contains_offset(node, self._run_offsets):
                children = node.named_children
                if node.type == "statement_list":
                    for child in children:
                        self._tables.record_declaration(child, variables)
                candidates = filter_by_offsets(children, self._run_offsets)
                pending += reversed(
                    [(child, parent_index, loop, is_in_helper) for child in candidates]
                )

    def _list_run_arguments(self, call: Node) -> list[Node]:
        """Return the arguments of `call` if it is `t.Run(name, function)`."""
        builder = self._builder
        callee = get_field(call, "function")
        arguments = list_children(get_field(call, "arguments"))
        if builder.get_field_text(callee, "field") != "Run" or len(arguments) != 2:
            return []
        receiver = builder.get_field_text(callee, "operand")
        if receiver == "t" or receiver.endswith(".T()"):
            return arguments
        parameters = builder.get_field_text(arguments[1], "parameters")
        is_suite_subtest = parameters == "()" and self._tests[-1].container_index >= 0
        return arguments if is_suite_subtest or "testing.T" in parameters else []

    def _visit_run_call(
        self,
        call: Node,
        arguments: list[Node],
        parent_index: int,
        loop: Node | None,
        variables: Variables,
    ) -> int:
        """Add the subtests of `call`. Return the index of the parent of its nested subtests."""
        title, function = arguments
        name = self._tables.evaluate_name(title)
        rows = (
            self._tables.iter_named_rows(title, loop, variables)
            if loop and WILDCARD in name
            else ()
        )
        row_subtests = [self._add_subtest(*row, function, parent_index) for row in rows]
        if row_subtests or name == WILDCARD:
            self._tests[parent_index].is_parametrized = True
            if not contains_offset(function, self._run_offsets):
                return parent_index
        subtest = self._add_subtest(name, title, call, function, parent_index)
        subtest.is_parametrized = loop is not None
        self._table_subtests.append((subtest, row_subtests))
        return len(self._tests) - 1

    def _add_subtest(
        self, name: str, name_node: Node, definition: Node, function: Node, parent_index: int
    ) -> TestDefinition:
        if len(self._tests) > MAX_SUBTESTS:
            path = self._builder.file.path
            raise InputError(f"{path}: over the limit of {MAX_SUBTESTS:,} subtests in one file")
        body, container_index = (
            get_field(function, "body"),
            self._tests[parent_index].container_index,
        )
        subtest = self._builder.add_test(name, name_node, definition, body, container_index)
        subtest.parent, subtest.has_string_title = parent_index, True
        self._subtests_by_node_id[definition.id].append(subtest)
        return subtest

    def _add_attribute_tags(self) -> None:
        """Give the tag of each `t.Attr("covers", "AC-1")` to the innermost test around it."""
        offsets = self._builder.find_offsets(_ATTRIBUTE_CALL)
        tests = sorted(self._tests, key=lambda test: (test.start, -test.end)) if offsets else []
        owners = {
            offset: test
            for test in tests
            for offset in offsets[bisect_left(offsets, test.start) : bisect_left(offsets, test.end)]
        }
        for offset, test in owners.items():
            dot = self._builder.root.descendant_for_byte_range(offset, offset + 1)
            call = dot.parent.parent if dot and dot.type == "." and dot.parent else None
            arguments = list_children(get_field(call, "arguments"))
            if call and len(arguments) == 2:
                key, value = (evaluate_title(argument, self._data) for argument in arguments)
                text = format_annotation_tag(key, [value])
                test.tag_texts += self._builder.make_tag_texts(text, call, "annotation")

    def _share_tag_texts(self) -> None:
        """Copy tag texts from a `Run` call to its rows, and among the subtests of one node."""
        for subtest, row_subtests in self._table_subtests:
            for row_subtest in row_subtests:
                row_subtest.tag_texts += subtest.tag_texts
        for subtests in self._subtests_by_node_id.values():
            first = subtests[0]
            if first.start in self._helper_subtest_starts and WILDCARD not in first.name:
                first.case_pattern = (
                    f"{WILDCARD}/{first.name}"  # Other files may call the helper too.
                )
            if len(subtests) > 1:
                tag_texts = tuple(dict.fromkeys([*subtest.tag_texts for subtest in subtests]))
                for subtest in subtests:
                    subtest.tag_texts = tag_texts

    def _remove_example_output(self) -> None:
        """Remove the expected output of examples from their tag texts."""
        for test in self._tests:
            if test.name.startswith("Example"):
                test.tag_texts = tuple(
                    tag_text
                    for tag_text in test.tag_texts
                    if not _EXAMPLE_OUTPUT.match(f"//{tag_text.text}".encode())
                )


def _iter_declarations(root: Node) -> Iterator[Node]:
    for node in root.named_children:
        if node.is_error:
            yield from _iter_declarations(node)
        else:
            yield node


DISCOVERY = TestDiscovery(
    lambda source: _GoVisitor(source).visit_file(), allows_suites_in_any_file=True
)
