"""The visitor of Kotlin tests under JUnit, TestNG and kotlin.test. Annotations are as in Java."""

from tree_sitter import Node

from specproof.discovery.class_visitor import Annotation
from specproof.languages.jvm.grammar import KOTLIN_GRAMMAR
from specproof.languages.jvm.java_visitor import EXTRA_ASSERTIONS, JavaVisitor
from specproof.syntax.nodes import find_child, list_children


class KotlinVisitor(JavaVisitor):
    patterns = JavaVisitor.patterns._replace(
        language="kotlin",
        grammar=KOTLIN_GRAMMAR,
        extra_assertions=EXTRA_ASSERTIONS + rb"|\bshould\b|\berror\(",
    )
    class_types = frozenset({"class_declaration", "object_declaration"})
    method_type = "function_declaration"
    package_types = frozenset({"package_header"})
    base_list_types = frozenset({"delegation_specifiers"})

    def list_annotations(self, declaration: Node) -> list[Annotation]:
        return [
            self.parse_annotation(
                node, find_child(find_child(node, "constructor_invocation"), "value_arguments")
            )
            for node in list_children(find_child(declaration, "modifiers"))
            if node.type == "annotation"
        ]

    def get_body(self, declaration: Node) -> Node | None:
        """Return the body of `declaration`, or the lambda of `= runTest { ... }`."""
        function_body = find_child(declaration, "function_body")
        if function_body is None:
            return find_child(declaration, "class_body")
        body = next(iter(list_children(function_body)), function_body)
        if self.data.startswith((b"runTest", b"runBlocking"), body.start_byte):
            return find_child(find_child(body, "annotated_lambda"), "lambda_literal") or body
        return body

    def is_inner_class(self, modifiers: set[str]) -> bool:
        return "inner" in modifiers

    def has_return_value(self, method: Node) -> bool:
        return_type = self.builder.get_text(find_child(method, "user_type", "nullable_type"))
        return return_type.rpartition(".")[2] not in ("", "Unit", "TestResult")

    def is_public_void(self, method: Node) -> bool:
        is_public = self.get_modifiers(method).isdisjoint(("private", "protected", "override"))
        return is_public and find_child(method, "user_type", "nullable_type") is None
