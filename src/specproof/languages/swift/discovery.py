"""Static discovery of XCTest and Swift Testing tests."""

import re

from tree_sitter import Node

from specproof.discovery.class_visitor import Annotation, ClassVisitor
from specproof.discovery.protocol import DiscoveryPatterns, TestDiscovery
from specproof.languages.swift import conventions
from specproof.languages.swift.grammar import GRAMMAR
from specproof.model.sources import TestContainer, TestDefinition
from specproof.syntax.literals import get_string_value
from specproof.syntax.nodes import find_child, list_children

_SKIP_TRAIT = re.compile(conventions.SKIP_TRAIT_PATTERN)
_TAGS_TRAIT = re.compile(r"\.tags\((.*)\)", re.DOTALL)


class _SwiftVisitor(ClassVisitor):
    patterns = DiscoveryPatterns(
        "swift",
        GRAMMAR,
        common_assertions=(b"XCTAssert", b"#expect"),
        extra_assertions=rb"#require\b|\bXCT(?:Fail|Unwrap)\(|\bIssue\.record\(|\bsuper\."
        rb"|\b(?:confirmation|fulfillment|wait|measure)\s?[({]|\.(?:send|receive)\(",
        run_mode_statements=conventions.RUN_MODE_STATEMENTS,
    )
    class_types = frozenset({"class_declaration"})  # Also structs, enums, actors and extensions.
    method_type = "function_declaration"
    package_types = frozenset()
    base_list_types = frozenset({"inheritance_specifier"})

    def list_annotations(self, declaration: Node) -> list[Annotation]:
        return [
            Annotation(
                self.builder.get_text(children[0]).rpartition(".")[2],
                node,
                [("value", argument) for argument in children[1:]],
            )
            for node in list_children(find_child(declaration, "modifiers"))
            if node.type == "attribute" and (children := list_children(node))
        ]

    def get_body(self, declaration: Node) -> Node | None:
        body = super().get_body(declaration)
        return find_child(body, "statements") if declaration.type == self.method_type else body

    def is_test(
        self, name: str, method: Node, annotations: list[Annotation], container_index: int
    ) -> bool:
        if any(annotation.name == conventions.TEST_ATTRIBUTE for annotation in annotations):
            return True
        return (
            name.startswith(conventions.XCTEST_METHOD_PREFIX)
            and container_index >= 0
            and not any(child.type in ("parameter", "->") for child in method.children)
            and self._may_be_test_case(method, container_index)
            and self.get_modifiers(method).isdisjoint(conventions.XCTEST_HIDING_MODIFIERS)
        )

    def _may_be_test_case(self, method: Node, container_index: int) -> bool:
        """Return whether the type around `method` may be a subclass of `XCTestCase`."""
        declaration = method.parent.parent if method.parent else None
        keywords = self.get_modifiers(declaration) if declaration else set()
        container = self.containers[container_index]
        if "extension" in keywords:
            is_private = not keywords.isdisjoint(conventions.XCTEST_HIDING_MODIFIERS)
            return not is_private and "Test" in container.name and container.name != "XCTestCase"
        has_test_base = any(re.search("Test|Case", base) for base in container.bases)
        return "class" in keywords and (
            has_test_base or (bool(container.bases) and "Test" in container.name)
        )

    def visit_method(self, method: Node, container_index: int) -> TestDefinition | None:
        test = super().visit_method(method, container_index)
        if test:
            test.has_unreported_skip = True  # As `swift test --xunit-output` does for XCTest.
            test.is_parametrized = find_child(method, "parameter") is not None
            if self.get_body(method) is None:
                test.body = "empty"
        return test

    def apply_annotation(
        self, annotation: Annotation, owner: TestDefinition | TestContainer
    ) -> None:
        if annotation.name not in (conventions.TEST_ATTRIBUTE, conventions.SUITE_ATTRIBUTE):
            return
        for index, (_, argument) in enumerate(annotation.arguments):
            text = self.builder.get_text(argument)
            if index == 0 and argument.type.endswith("string_literal"):
                self.set_display_name(owner, annotation, [get_string_value(argument, self.data)])
            elif _SKIP_TRAIT.match(text):
                owner.mode = "skip"
            elif tags := _TAGS_TRAIT.fullmatch(text):
                self.add_tag(owner, annotation, "tag", re.findall(r"\w+", tags[1]))


DISCOVERY = TestDiscovery(lambda source: _SwiftVisitor(source.path, source.data).visit_file())
