"""Static discovery of pytest and unittest tests."""

import re

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.discovery.protocol import DiscoveryPatterns, SourceInput, TestDiscovery
from specproof.discovery.sniffing import has_covers_comment
from specproof.languages.python import conventions
from specproof.languages.python.config import PytestConfig
from specproof.languages.python.conventions import matches_name_pattern
from specproof.languages.python.grammar import GRAMMAR
from specproof.languages.python.markers import MarkerParser
from specproof.model.sources import SourceFile, TagSource, TagText, TestContainer, TestDefinition
from specproof.syntax.literals import get_string_value
from specproof.syntax.nodes import get_field, list_children

_PATTERNS = DiscoveryPatterns(
    "python",
    GRAMMAR,
    comment_start=rb"#",
    has_significant_indentation=True,
    extra_assertions=rb"\b(?:warns|deprecated_call|fnmatch_lines|match_lines|raise_for_status"
    rb"|benchmark)\w*\(|\bsuper\(\)\.|\bself\._\w+\(|\bself\.(?:run|do)_?\w*\(",
    run_mode_statements=conventions.RUN_MODE_STATEMENTS,
)
_BRANCH_TYPES = frozenset({
    "if_statement", "try_statement", "with_statement", "for_statement", "block", "ERROR",
    "elif_clause", "else_clause", "except_clause", "finally_clause",
})  # fmt: skip
_TEST_CASE_NAME = re.compile(r"Test|Case$")
_NON_TEST_BASES = frozenset({"ABC", "Generic", "Protocol"})
_FALSE_CONDITION = re.compile(rb"if (?:False|0|TYPE_CHECKING|__name__ == .__main__.):")

type _Bindings = dict[str, list[TestDefinition | int]]
"""The definitions of each name in one scope: tests, or the container indexes of classes."""


class _PythonVisitor:
    def __init__(self, source: SourceInput) -> None:
        path, data = source.path, source.data
        name_patterns = source.config.get_language_config(PytestConfig).find_name_patterns(path)
        self._builder = SourceFileBuilder(path, data, _PATTERNS)
        self._markers = MarkerParser(self._builder)
        self._data = data
        self._containers = self._builder.file.containers
        self._function_patterns = (conventions.TEST_FUNCTION_PREFIX, *name_patterns.functions)
        self._class_patterns = (conventions.TEST_CLASS_PREFIX, *name_patterns.classes)
        self._has_test_name = source.has_test_name
        self._is_test_module = source.has_test_name or (
            not path.endswith(conventions.CONFTEST_FILE_NAME)
            and (has_covers_comment(data) or b"mark.covers" in data)
        )
        self._module = TestContainer("", 0)
        """Receives the module's `pytestmark` and `__test__`."""
        self._qualified_names: dict[str, str] = {}
        self._class_names: set[str] = set()
        self._unittest_class_names: set[str] = set()
        self._disabled_class_names: set[str] = set()
        self._parametrized_containers: set[int] = set()
        self._shadowed_containers: set[int] = set()

    def visit_file(self) -> SourceFile:
        builder, file = self._builder, self._builder.file
        file.header = self._parse_docstring(builder.root, "header")
        self._visit_scope(builder.root, -1, {})
        file.header += self._module.tag_texts
        builder.file_mode = self._module.mode if self._module.collected else "skip"
        for index, container in enumerate(self._containers):
            for indexes in (self._shadowed_containers, self._parametrized_containers):
                if container.parent in indexes:
                    indexes.add(index)
        if self._shadowed_containers or self._parametrized_containers:
            for test in file.tests:
                test.shadowed |= test.container_index in self._shadowed_containers
                test.is_parametrized |= test.container_index in self._parametrized_containers
        return builder.build_file()

    def _visit_scope(self, scope: Node, container_index: int, bindings: _Bindings) -> None:
        for statement in scope.named_children:
            node, node_type = statement, statement.type
            if node_type == "decorated_definition":
                node = statement.child_by_field_name("definition") or statement
                node_type = node.type
            if node_type == "function_definition":
                self._visit_function(node, statement, container_index, bindings)
            elif node_type == "class_definition":
                self._visit_class(node, statement, container_index, bindings)
            elif node_type == "expression_statement":
                self._visit_expression_statement(node, scope, container_index, bindings)
            elif node_type == "import_from_statement":
                self._visit_import(node, container_index, bindings)
            elif node_type in _BRANCH_TYPES:
                self._visit_branch(node, scope, container_index, bindings)

    def _visit_branch(
        self, node: Node, parent: Node, container_index: int, bindings: _Bindings
    ) -> None:
        """Visit code that may not run. Its definitions shadow no other, but can be shadowed."""
        if node.type.endswith("_statement"):
            self._builder.add_span(node)
        branch_bindings: _Bindings = {}
        self._visit_scope(node, container_index, branch_bindings)
        is_unreachable = (
            node.type == "block"
            and parent.type == "if_statement"
            and _FALSE_CONDITION.match(self._data, parent.start_byte)
        )
        for name, definitions in branch_bindings.items():
            bindings.setdefault(name, []).extend(definitions)
            if is_unreachable:
                self._disable_definitions(definitions)

    def _visit_import(self, statement: Node, container_index: int, bindings: _Bindings) -> None:
        """Record the qualified name of each imported name, and the imports that may be tests."""
        builder = self._builder
        relative_name = builder.get_field_text(statement, "module_name")
        module = relative_name.lstrip(".")
        package = builder.file.path.split("/")[: len(module) - len(relative_name)]
        module = ".".join(filter(None, (*package, module)))
        for node in statement.children_by_field_name("name") or list_children(statement)[-1:]:
            name = builder.get_text(get_field(node, "name") or node)
            alias = builder.get_field_text(node, "alias") or name
            self._qualified_names[alias] = f"{module}.{name}".lstrip(".")
            self._unbind_name(alias, bindings)
            if (
                container_index < 0
                and self._has_test_name
                and (name == "*" or matches_name_pattern(alias, self._function_patterns))
            ):
                builder.file.imports += ((module, name, alias),)

    def _qualify_base_name(self, base: str) -> str:
        root_name, dot, attributes = base.partition(".")
        if root_name in self._class_names:
            return base
        return self._qualified_names.get(root_name, root_name) + dot + attributes

    def _visit_function(
        self, function: Node, definition: Node, container_index: int, bindings: _Bindings
    ) -> None:
        """Add `function` if it is a test. `definition` also spans its decorators."""
        name_node = function.child_by_field_name("name")
        name = self._builder.get_text(name_node)
        is_decorated = definition is not function
        if container_index >= 0:
            container = self._containers[container_index]
            if (name == "__init__" and not container.bases) or (
                is_decorated and self._is_abstract(function, definition)
            ):
                container.collected = False
        elif not self._is_test_module:
            return
        if name_node is None or not self._is_test_name(name, container_index):
            return
        markers = self._markers.parse_decorators(definition) if is_decorated else []
        if markers and any(marker.name in conventions.NON_TEST_DECORATORS for marker in markers):
            return
        body = function.child_by_field_name("body")
        # pytest-bdd's `@scenario` runs steps that are defined elsewhere.
        is_scenario = markers and any(marker.name == "scenario" for marker in markers)
        test = self._builder.add_test(
            name, name_node, definition, None if is_scenario else body, container_index
        )
        for marker in markers:
            test.is_parametrized |= self._markers.apply_marker(marker, test)
        test.tag_texts += self._parse_docstring(body)
        self._bind_name(name, test, bindings)

    def _is_test_name(self, name: str, container_index: int) -> bool:
        if name.startswith(conventions.TEST_FUNCTION_PREFIX):
            return True
        if container_index >= 0:
            if name == conventions.UNITTEST_DEFAULT_METHOD:
                return True
            if self._containers[container_index].name in self._unittest_class_names:
                return False
        return matches_name_pattern(name, self._function_patterns)

    def _is_abstract(self, function: Node, definition: Node) -> bool:
        return self._data.find(b"abstractmethod", definition.start_byte, function.start_byte) >= 0

    def _visit_class(
        self, class_node: Node, definition: Node, parent_index: int, bindings: _Bindings
    ) -> None:
        name_node, body = get_field(class_node, "name"), get_field(class_node, "body")
        if name_node is None or body is None:
            return
        name = self._builder.get_text(name_node)
        index = self._builder.add_container(name, name_node, definition, parent_index)
        container = self._containers[index]
        arguments = map(
            self._builder.get_text, list_children(get_field(class_node, "superclasses"))
        )
        bases = [
            text.partition("[")[0] for text in arguments if "=" not in text and text != "object"
        ]
        if any(self._is_test_case_base(base.rpartition(".")[2], name) for base in bases):
            self._unittest_class_names.add(name)
        else:
            is_parent_collected = (
                self._containers[parent_index].collected
                if parent_index >= 0
                else self._is_test_module
            )
            container.collected = is_parent_collected and matches_name_pattern(
                name, self._class_patterns
            )
        if not self._disabled_class_names.isdisjoint(bases):
            self._set_test_attribute(container, is_enabled=False)
        for marker in self._markers.parse_decorators(definition):
            if self._markers.apply_marker(marker, container):
                self._parametrized_containers.add(index)
        container.tag_texts += self._parse_docstring(body)
        container.bases = tuple(map(self._qualify_base_name, bases))
        self._bind_name(name, index, bindings)
        self._visit_scope(body, index, {})
        self._class_names.add(name)

    def _is_test_case_base(self, base: str, subclass: str) -> bool:
        """Return whether `base` derives from `TestCase`. If imported, only the names can tell."""
        if base in self._class_names or base in _NON_TEST_BASES:
            return base in self._unittest_class_names
        if base.endswith("TestCase"):
            return True
        return "Mixin" not in base + subclass and any(map(_TEST_CASE_NAME.search, (base, subclass)))

    def _set_test_attribute(self, container: TestContainer, *, is_enabled: bool) -> None:
        """Apply `__test__ = is_enabled` to `container` and its later subclasses."""
        container.collected = is_enabled
        if is_enabled:
            self._disabled_class_names.discard(container.name)
        else:
            self._disabled_class_names.add(container.name)

    def _bind_name(self, name: str, definition: TestDefinition | int, bindings: _Bindings) -> None:
        self._unbind_name(name, bindings)
        bindings[name] = [definition]

    def _unbind_name(self, name: str, bindings: _Bindings) -> None:
        """Mark the definitions of `name` in `bindings` as shadowed."""
        for definition in bindings.pop(name, ()):
            if isinstance(definition, int):
                self._shadowed_containers.add(definition)
            else:
                definition.shadowed = True

    def _visit_expression_statement(
        self, statement: Node, scope: Node, container_index: int, bindings: _Bindings
    ) -> None:
        """Handle `pytestmark`, `__test__`, `pytest.skip()`, a marker alias or a rebound name."""
        owner = self._containers[container_index] if container_index >= 0 else self._module
        expression = statement.named_child(0) if statement.named_child_count else None
        is_unconditional = (
            scope.type == "module" or (scope.parent or scope).type == "class_definition"
        )
        value = get_field(expression, "right")
        if value is None:
            if is_unconditional and self._data.startswith(b"pytest.skip(", statement.start_byte):
                owner.mode = "skip"
            return
        target = self._builder.get_field_text(expression, "left")
        if target == "pytestmark":
            previous_mode = owner.mode
            for marker in self._markers.parse_marker_list(value):
                if self._markers.apply_marker(marker, owner):
                    self._parametrized_containers.add(container_index)
            owner.mode = owner.mode if is_unconditional else previous_mode
        elif target.endswith(".__test__") and value.type == "false":
            self._disable_definitions(bindings.get(target.removesuffix(".__test__"), []))
        elif is_unconditional:
            self._visit_assignment(target, value, container_index, bindings)

    def _visit_assignment(
        self, target: str, value: Node, container_index: int, bindings: _Bindings
    ) -> None:
        """Handle the unconditional assignment `target = value`."""
        owner = self._containers[container_index] if container_index >= 0 else self._module
        if target == "__test__":
            self._set_test_attribute(owner, is_enabled=value.type != "false")
        elif self._data.startswith((b"pytest.mark.", b"unittest.skip"), value.start_byte):
            self._markers.aliases[target] = value
        elif target in bindings and target not in re.findall(r"\w+", self._builder.get_text(value)):
            self._unbind_name(target, bindings)
        elif value.type == "none" and self._is_test_name(target, container_index):
            owner.overridden_tests += (target,)

    def _disable_definitions(self, definitions: list[TestDefinition | int]) -> None:
        for definition in definitions:
            if isinstance(definition, int):
                self._set_test_attribute(self._containers[definition], is_enabled=False)
            else:
                definition.mode = "skip"

    def _parse_docstring(
        self, body: Node | None, tag_source: TagSource = "docstring"
    ) -> tuple[TagText, ...]:
        statement = body.named_child(0) if body is not None and body.named_child_count else None
        while statement is not None and statement.type == "comment":
            statement = statement.next_named_sibling
        if statement is None or statement.type != "expression_statement":
            return ()
        string = statement.named_child(0)
        if string is None or string.type != "string":
            return ()
        text = get_string_value(string, self._data, is_raw=True)
        tag_texts = self._builder.make_tag_texts(text, string, "docstring")
        return tuple(TagText(tag_text.text, tag_text.line, tag_source) for tag_text in tag_texts)


DISCOVERY = TestDiscovery(lambda source: _PythonVisitor(source).visit_file())
