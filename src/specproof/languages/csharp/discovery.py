"""Static discovery of xUnit, NUnit and MSTest tests."""

import re

from tree_sitter import Node

from specproof.discovery.class_visitor import Annotation, ClassVisitor, make_case_pattern
from specproof.discovery.protocol import DiscoveryPatterns, TestDiscovery
from specproof.languages.csharp import conventions
from specproof.languages.csharp.grammar import GRAMMAR
from specproof.model.sources import WILDCARD, TestContainer, TestDefinition
from specproof.syntax.nodes import find_child, get_field, list_children

_TEST_ATTRIBUTE = re.compile(conventions.TEST_ATTRIBUTE_PATTERN)


class _CSharpVisitor(ClassVisitor):
    patterns = DiscoveryPatterns(
        "csharp",
        GRAMMAR,
        comment_start=rb"/[/*]|#(?:end)?region",
        common_assertions=(b"Assert", b".Should"),
        extra_assertions=rb"\b(?:Received|DidNotReceive|MustHave)\w*\(|\bbase\.",
        run_mode_statements=conventions.RUN_MODE_STATEMENTS,
    )
    class_types = frozenset({"class_declaration", "record_declaration", "interface_declaration"})
    package_types = frozenset({"namespace_declaration", "file_scoped_namespace_declaration"})
    base_list_types = frozenset({"base_list"})
    wrapper_types = frozenset({"preproc_if", "preproc_else", "preproc_elif"})

    def list_annotations(self, declaration: Node) -> list[Annotation]:
        attributes = (
            self.parse_annotation(node, find_child(node, "attribute_argument_list"))
            for attribute_list in declaration.named_children
            if attribute_list.type == "attribute_list"
            for node in list_children(attribute_list)
        )
        return [
            attribute._replace(name=attribute.name.removesuffix("Attribute"))
            for attribute in attributes
        ]

    def is_test(
        self, name: str, method: Node, annotations: list[Annotation], container_index: int
    ) -> bool:
        return any(_TEST_ATTRIBUTE.fullmatch(annotation.name) for annotation in annotations)

    def visit_method(self, method: Node, container_index: int) -> TestDefinition | None:
        test = super().visit_method(method, container_index)
        if test and list_children(get_field(method, "parameters")):
            test.is_parametrized = True
        # xUnit.net also runs non-public methods.
        if test and "public" not in self.get_modifiers(method) and container_index >= 0:
            names = {annotation.name for annotation in self.list_annotations(method)}
            is_in_class = self.containers[container_index].collected
            if is_in_class and not names.isdisjoint(("TestMethod", "DataTestMethod")):
                test.uncollected_reason = "MSTest does not run a method that is not public"
        return test

    def apply_annotation(
        self, annotation: Annotation, owner: TestDefinition | TestContainer
    ) -> None:
        name, values = annotation.name, self.list_string_arguments(annotation)
        if name == conventions.SKIP_ATTRIBUTE:
            owner.mode = "skip"
        elif name in conventions.KEY_VALUE_ATTRIBUTES and len(values) == 2:
            tag_name = "covers" if values[0].lower() == "covers" else "tag"
            self.add_tag(owner, annotation, tag_name, values[1:])
        elif name in conventions.PARAMETRIZING_ATTRIBUTES or name.startswith(
            conventions.PARAMETRIZING_ATTRIBUTE_PREFIX
        ):
            if isinstance(owner, TestDefinition):
                self._apply_parameter_set(annotation, owner)
        elif name == conventions.FIXTURE_ATTRIBUTE or _TEST_ATTRIBUTE.fullmatch(name):
            self._apply_test_arguments(annotation, owner)
        else:
            self.add_tag(owner, annotation, name, values)

    def _apply_parameter_set(self, annotation: Annotation, test: TestDefinition) -> None:
        test.is_parametrized = True
        for template in self.list_string_arguments(annotation, "TestName", "DisplayName"):
            # Only a wildcard matches parameter sets with different name templates.
            pattern = make_case_pattern(template)
            test.case_pattern = pattern if test.case_pattern in ("", pattern) else WILDCARD

    def _apply_test_arguments(
        self, annotation: Annotation, owner: TestDefinition | TestContainer
    ) -> None:
        is_conditional = any(
            keyword in conventions.SKIP_CONDITION_ARGUMENTS for keyword, _ in annotation.arguments
        )
        if not is_conditional and self.list_string_arguments(
            annotation, *conventions.SKIP_ARGUMENTS
        ):
            owner.mode = "skip"
        positional = ("value",) if annotation.name.endswith("TestMethod") else ()
        display_names = self.list_string_arguments(annotation, "DisplayName", *positional)
        self.set_display_name(owner, annotation, display_names)
        if values := self.list_string_arguments(annotation, "Description", "Category"):
            self.add_tag(owner, annotation, "tag", values)


DISCOVERY = TestDiscovery(lambda source: _CSharpVisitor(source.path, source.data).visit_file())
