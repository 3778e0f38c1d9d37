"""The visitor of Java tests under JUnit 3 to 5, TestNG and jqwik."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from specproof.discovery.class_visitor import Annotation, ClassVisitor, make_case_pattern
from specproof.discovery.config import DEFAULT_DISCOVERY_CONFIG, DiscoveryConfig
from specproof.discovery.protocol import DiscoveryPatterns
from specproof.languages.jvm import conventions
from specproof.languages.jvm.conventions import PARAMETRIZING_ANNOTATIONS
from specproof.languages.jvm.grammar import JAVA_GRAMMAR
from specproof.languages.jvm.meta_annotations import AnnotationConfig
from specproof.languages.jvm.parameter_counts import count_parameter_sets
from specproof.model.sources import WILDCARD, TestContainer, TestDefinition
from specproof.syntax.nodes import find_child, get_field, list_children

EXTRA_ASSERTIONS = (
    rb"\b(?:then\w*|andExpect\w*|await|is[A-Z]\w*|has[A-Z]\w*|inOrder|dynamicTest|require\w*)\s?[({<]"
    rb"|\bsuper\.|\b(?:should|must)[A-Z]\w*"
)
_DEFAULT_CASE_PATTERNS = frozendict(
    ParameterizedTest=f"[{WILDCARD}] {WILDCARD}",
    RepeatedTest=f"repetition {WILDCARD} of {WILDCARD}",
)
_PARAMETRIZED_CLASS = re.compile(conventions.PARAMETRIZED_CLASS_PATTERN)


class JavaVisitor(ClassVisitor):
    patterns = DiscoveryPatterns(
        "java",
        JAVA_GRAMMAR,
        extra_assertions=EXTRA_ASSERTIONS,
        run_mode_statements=conventions.RUN_MODE_STATEMENTS,
    )
    class_types = frozenset({"class_declaration", "interface_declaration", "record_declaration"})
    package_types = frozenset({"package_declaration"})
    base_list_types = frozenset({"superclass", "super_interfaces", "extends_interfaces"})

    def __init__(
        self, path: str, data: bytes, config: DiscoveryConfig = DEFAULT_DISCOVERY_CONFIG
    ) -> None:
        super().__init__(path, data)
        self._meta_annotations = config.get_language_config(AnnotationConfig).test_annotations
        self._extra_test_annotations = set(self._meta_annotations)
        if b"jqwik" in data or b"quickcheck" in data:
            self._extra_test_annotations |= conventions.PROPERTY_TEST_ANNOTATIONS
        self._may_use_junit3 = b"junit.framework" in data or not re.search(
            rb"junit|testng|@Test", data
        )
        self._testng_containers: set[int] = set()
        self._parametrized_containers: set[int] = set()

    def list_annotations(self, declaration: Node) -> list[Annotation]:
        return [
            self.parse_annotation(node, get_field(node, "arguments"))
            for node in list_children(find_child(declaration, "modifiers"))
            if node.type.endswith("annotation")
        ]

    def iter_annotation_types(self, offsets: list[int]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield the name and meta-annotations of the annotation types declared at `offsets`."""
        for offset in offsets:
            node = self.builder.root.descendant_for_byte_range(offset, offset + 1)
            while node is not None and node.parent and not node.type.endswith("_declaration"):
                node = None if "comment" in node.type or "string" in node.type else node.parent
            if node is not None and (name := self.get_identifier(get_field(node, "name"))):
                yield name, tuple(map(self._get_meta_name, self.list_annotations(node)))

    def _get_meta_name(self, annotation: Annotation) -> str:
        # With a custom `name`, its test cases can have any name, like those of a template.
        if annotation.name in PARAMETRIZING_ANNOTATIONS and self.has_argument(annotation, "name"):
            return "TestTemplate"
        return annotation.name

    def configure_container(self, class_node: Node, index: int) -> None:
        super().configure_container(class_node, index)
        if self.containers[index].parent in self._parametrized_containers:
            self._parametrized_containers.add(index)
        for annotation in self.list_annotations(class_node):
            if annotation.name == "Test":
                self._testng_containers.add(index)
            elif _PARAMETRIZED_CLASS.search(self.builder.get_text(annotation.node)[:80]):
                self._parametrized_containers.add(index)

    def visit_method(self, method: Node, container_index: int) -> TestDefinition | None:
        test = super().visit_method(method, container_index)
        if test and (defect := self._find_collection_defect(method)):
            test.uncollected_reason = f"JUnit does not run {defect}"
        if test and container_index in self._parametrized_containers:
            test.is_parametrized = True
        elif test and test.is_parametrized:
            test.parameter_set_count = count_parameter_sets(
                self.list_annotations(method), self.data
            )
        return test

    def _find_collection_defect(self, method: Node) -> str:
        """Return what keeps JUnit from running the test `method`, or an empty string."""
        names = {annotation.name for annotation in self.list_annotations(method)}
        if names.isdisjoint(conventions.COMPOSABLE_TEST_ANNOTATIONS) or b"testng" in self.data:
            return ""
        modifiers = self.get_modifiers(method)
        if invalid_modifiers := modifiers & {"private", "static"}:
            return f"a {min(invalid_modifiers)} method"
        if "TestFactory" not in names and self.has_return_value(method):
            return "a method that returns a value"
        return self._find_class_defect(method.parent.parent if method.parent else None)

    def _find_class_defect(self, class_node: Node | None) -> str:
        if class_node is None or class_node.type != "class_declaration":
            return ""
        modifiers = self.get_modifiers(class_node)
        is_member = class_node.parent is not None and class_node.parent.type == "class_body"
        if not (is_member and self.is_inner_class(modifiers) and b"junit.jupiter" in self.data):
            return ""
        # Another annotation may be composed from `@Nested`, and a subclass may have it.
        may_be_nested = self._has_subclass(class_node) or any(
            annotation.name not in ("DisplayName", "Tag")
            for annotation in self.list_annotations(class_node)
        )
        return "" if may_be_nested else "an inner class without `@Nested`"

    def _has_subclass(self, class_node: Node) -> bool:
        return self.get_identifier(get_field(class_node, "name")) in self._base_names

    @cached_property
    def _base_names(self) -> set[str]:
        return set(
            re.findall(r"(?:extends|:)\s+(?:\w+\.)*(\w+)", self.data.decode(errors="replace"))
        )

    def is_inner_class(self, modifiers: set[str]) -> bool:
        """Return whether a member class with `modifiers` needs an instance of its outer class."""
        return "static" not in modifiers

    def has_return_value(self, method: Node) -> bool:
        return find_child(method, "void_type") is None

    def is_test(
        self, name: str, method: Node, annotations: list[Annotation], container_index: int
    ) -> bool:
        if any(
            conventions.is_test_annotation(annotation.name)
            or annotation.name in self._extra_test_annotations
            for annotation in annotations
        ):
            return True
        if container_index in self._testng_containers:
            return self.is_public_void(method) and not any(
                annotation.name.startswith(conventions.TESTNG_NON_TEST_PREFIXES)
                for annotation in annotations
            )
        return (
            self._may_use_junit3
            and name.startswith(conventions.JUNIT3_TEST_PREFIX)
            and container_index >= 0
            and any("Test" in base for base in self.containers[container_index].bases)
            and not list_children(get_field(method, "parameters"))
            and self.is_public_void(method)
        )

    def is_public_void(self, method: Node) -> bool:
        """Return whether `method` is a public instance method without a return value."""
        modifiers = self.get_modifiers(method)
        is_public_instance = "public" in modifiers and "static" not in modifiers
        return is_public_instance and find_child(method, "void_type") is not None

    def apply_annotation(
        self, annotation: Annotation, owner: TestDefinition | TestContainer
    ) -> None:
        name = annotation.name
        if (
            name not in conventions.TEST_ANNOTATIONS
            and name != conventions.COMPOSABLE_SKIP_ANNOTATION
        ):
            for meta_name in self._meta_annotations.get(name, ()):
                self.apply_annotation(Annotation(meta_name, annotation.node, []), owner)
        if name in conventions.SKIP_ANNOTATIONS:
            owner.mode = "skip"
        elif name == conventions.XFAIL_ANNOTATION:
            owner.mode = "xfail"
        elif name in ("DisplayName", "Label"):
            self.set_display_name(
                owner, annotation, self.list_string_arguments(annotation) or [WILDCARD]
            )
        elif name == "Test":
            self._apply_testng_arguments(annotation, owner)
        elif name in PARAMETRIZING_ANNOTATIONS and isinstance(owner, TestDefinition):
            self._apply_parametrization(annotation, owner)
        else:
            self.add_tag(owner, annotation, name, self.list_string_arguments(annotation))

    def _apply_parametrization(self, annotation: Annotation, test: TestDefinition) -> None:
        test.is_parametrized = True
        default_pattern = _DEFAULT_CASE_PATTERNS.get(annotation.name, "")
        test.case_pattern = WILDCARD if self.has_argument(annotation, "name") else default_pattern
        for template in self.list_string_arguments(annotation, "name"):
            test.case_pattern = make_case_pattern(template).replace("''", "'")
            text = test.case_pattern.replace(WILDCARD, " ")
            test.tag_texts += self.builder.make_tag_texts(text, annotation.node, "title")

    def _apply_testng_arguments(
        self, annotation: Annotation, owner: TestDefinition | TestContainer
    ) -> None:
        if not annotation.arguments:
            return
        if self.has_argument(annotation, "enabled", "false"):
            owner.mode = "skip"
        for keyword in ("groups", "description", "testName"):
            if values := self.list_string_arguments(annotation, keyword):
                self.add_tag(owner, annotation, "tag", values)
        if isinstance(owner, TestDefinition):
            keywords = {keyword for keyword, _ in annotation.arguments}
            owner.is_parametrized |= not keywords.isdisjoint(("dataProvider", "invocationCount"))
