"""Static discovery of PHPUnit tests, with attributes or doc comments."""

import re

from tree_sitter import Node

from specproof.discovery.class_visitor import Annotation, ClassVisitor
from specproof.discovery.protocol import DiscoveryPatterns, TestDiscovery
from specproof.languages.php import conventions
from specproof.languages.php.grammar import GRAMMAR
from specproof.model.sources import TestContainer, TestDefinition
from specproof.syntax.nodes import get_field, list_children

_DOC_TAG = re.compile(r"@(\w+)")


class _PhpVisitor(ClassVisitor):
    patterns = DiscoveryPatterns(
        "php",
        GRAMMAR,
        comment_start=rb"/[/*]|#(?!\[)",
        extra_assertions=rb"(?:->|::)(?:expect[A-Z]|should[A-Z]|see|addToAssertionCount)\w*\("
        rb"|\bparent::",
        run_mode_statements=conventions.RUN_MODE_STATEMENTS,
    )
    class_types = frozenset({"class_declaration", "trait_declaration"})
    package_types = frozenset({"namespace_definition"})
    base_list_types = frozenset({"base_clause"})

    def list_annotations(self, declaration: Node) -> list[Annotation]:
        return [
            self.parse_annotation(node, get_field(node, "parameters"))
            for attribute_group in list_children(get_field(declaration, "attributes"))
            for node in list_children(attribute_group)
        ]

    def list_bases(self, class_node: Node) -> tuple[str, ...]:
        """Return the base class and the traits of `class_node`."""
        traits = (
            self.builder.get_text(node).replace("\\", ".").lstrip(".")
            for member in list_children(get_field(class_node, "body"))
            if member.type == "use_declaration"
            for node in list_children(member)
            if "name" in node.type
        )
        return (*super().list_bases(class_node), *traits)

    def configure_container(self, class_node: Node, index: int) -> None:
        super().configure_container(class_node, index)
        # PHPUnit runs only subclasses of TestCase.
        self.containers[index].collected &= bool(super().list_bases(class_node))

    def is_test(
        self, name: str, method: Node, annotations: list[Annotation], container_index: int
    ) -> bool:
        return self.get_modifiers(method).isdisjoint(("private", "protected", "static")) and (
            name.startswith(conventions.TEST_METHOD_PREFIX)
            or any(annotation.name == conventions.TEST_ATTRIBUTE for annotation in annotations)
            or conventions.TEST_DOC_TAG in self._list_doc_tags(method)
        )

    def visit_method(self, method: Node, container_index: int) -> TestDefinition | None:
        test = super().visit_method(method, container_index)
        if test and not conventions.PARAMETRIZING_DOC_TAGS.isdisjoint(self._list_doc_tags(method)):
            test.is_parametrized = True
        return test

    def _list_doc_tags(self, method: Node) -> list[str]:
        sibling = method.prev_named_sibling
        while sibling is not None and sibling.type == "comment":
            if (text := self.builder.get_text(sibling)).startswith("/**"):
                return _DOC_TAG.findall(text)
            sibling = sibling.prev_named_sibling
        return []

    def apply_annotation(
        self, annotation: Annotation, owner: TestDefinition | TestContainer
    ) -> None:
        name = annotation.name
        is_parametrizing = name.startswith(conventions.PARAMETRIZING_ATTRIBUTE_PREFIXES)
        if name == conventions.DISPLAY_NAME_ATTRIBUTE:
            self.set_display_name(owner, annotation, self.list_string_arguments(annotation))
        elif is_parametrizing and isinstance(owner, TestDefinition):
            owner.is_parametrized = True
        elif not name.startswith("Covers") or name == "Covers":  # `CoversClass` names code.
            self.add_tag(owner, annotation, name, self.list_string_arguments(annotation))


DISCOVERY = TestDiscovery(lambda source: _PhpVisitor(source.path, source.data).visit_file())
