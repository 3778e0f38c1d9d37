"""The base visitor for languages whose tests are annotated methods of classes."""

import re
from functools import cached_property
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.discovery.protocol import DiscoveryPatterns
from specproof.discovery.tag_annotations import format_annotation_tag
from specproof.model.sources import WILDCARD, SourceFile, TestContainer, TestDefinition
from specproof.syntax.literals import list_string_values
from specproof.syntax.nodes import get_field, list_children
from specproof.text.patterns import compile_lazily

_ANNOTATION_NAME = compile_lazily(rb"@?\s*(?:\w*[.\\:])*([\w\x80-\xff]+)")
_ARGUMENT_KEYWORD = compile_lazily(rb"(\w+)\s*[=:](?![=:])\s*")
_TYPE_NAME = compile_lazily(r"[\w.\\]+")
_IMPORT_PATTERN = rb"(?m)\b(?:import|use) +\\?([\w.\\]+[.\\](\w+))(?: +as +(\w+))? *;?\s*?$"
_NAME_TEMPLATE_FIELD = compile_lazily(r"\{\w+(?:,[^{}]*)?\}")
_ID_CONSTANT_PATTERN = r"\b[A-Za-z]+_?\d\w*\b(?!\.[a-zA-Z]{6})"


class Annotation(NamedTuple):
    name: str
    node: Node
    arguments: list[tuple[str, Node]]
    """Each argument with its keyword, which is `value` for a positional one."""


class ClassVisitor:
    """Traverses the declarations. A subclass sets the node types and interprets annotations."""

    patterns: ClassVar[DiscoveryPatterns]
    class_types: ClassVar[frozenset[str]]
    method_type: ClassVar[str] = "method_declaration"
    package_types: ClassVar[frozenset[str]]
    base_list_types: ClassVar[frozenset[str]]
    wrapper_types: ClassVar[frozenset[str]] = frozenset()
    """Other nodes that may contain declarations."""

    def __init__(self, path: str, data: bytes) -> None:
        self.builder = SourceFileBuilder(path, data, self.patterns)
        self.data = data
        self.containers = self.builder.file.containers

    def list_annotations(self, declaration: Node) -> list[Annotation]:
        raise NotImplementedError

    def is_test(
        self, name: str, method: Node, annotations: list[Annotation], container_index: int
    ) -> bool:
        raise NotImplementedError

    def apply_annotation(
        self, annotation: Annotation, owner: TestDefinition | TestContainer
    ) -> None:
        """Set the run mode, display name, parametrization or tags of `owner`."""
        raise NotImplementedError

    def get_body(self, declaration: Node) -> Node | None:
        return declaration.child_by_field_name("body")

    def visit_file(self) -> SourceFile:
        self._visit_members(self.builder.root, -1)
        return self.builder.build_file()

    def _visit_members(self, scope: Node, container_index: int) -> None:
        for node in scope.named_children:
            node_type = node.type
            if node_type == self.method_type:
                self.visit_method(node, container_index)
            elif node_type in self.class_types:
                self._visit_class(node, container_index)
            elif node_type in self.package_types:
                self._visit_package(node, container_index)
            elif node_type in self.wrapper_types or node_type == "ERROR":
                self._visit_members(node, container_index)

    def _visit_package(self, node: Node, container_index: int) -> None:
        file = self.builder.file
        name_nodes = (
            child
            for child in list_children(node)
            if "name" in child.type or "identifier" in child.type
        )
        name = self.builder.get_text(next(name_nodes, None)).replace("\\", ".")
        if not self.containers:
            is_nested = file.package and node.parent != self.builder.root
            file.package = f"{file.package}.{name}" if is_nested else name
        self._visit_members(get_field(node, "body") or node, container_index)

    def _visit_class(self, node: Node, parent_index: int) -> None:
        name_node = get_field(node, "name")
        if name_node is None:
            return
        name = self.get_identifier(name_node)
        index = self.builder.add_container(name, name_node, node, parent_index)
        container = self.containers[index]
        container.bases = tuple(
            self._qualified_names.get(base, base) for base in self.list_bases(node)
        )
        container.collected = self.get_modifiers(node).isdisjoint(
            ("abstract", "interface", "trait")
        )
        self.configure_container(node, index)
        if body := self.get_body(node):
            self._visit_members(body, index)

    @cached_property
    def _qualified_names(self) -> dict[str, str]:
        """The qualified name of each imported class, which disambiguates a base class."""
        return {
            (alias or name).decode(): qualified_name.decode().replace("\\", ".")
            for qualified_name, name, alias in re.findall(_IMPORT_PATTERN, self.data)
        }

    def configure_container(self, class_node: Node, index: int) -> None:
        """Apply the annotations of `class_node` to the container at `index`."""
        for annotation in self.list_annotations(class_node):
            self.apply_annotation(annotation, self.containers[index])

    def visit_method(self, method: Node, container_index: int) -> TestDefinition | None:
        """Add and return the test that `method` defines, if any."""
        name_node = method.child_by_field_name("name")
        annotations = self.list_annotations(method)
        name = self.get_identifier(name_node)
        if name_node is None or not self.is_test(name, method, annotations, container_index):
            return None
        body = self.get_body(method)
        test = self.builder.add_test(name, name_node, method, body, container_index)
        for annotation in annotations:
            self.apply_annotation(annotation, test)
        return test

    def get_identifier(self, node: Node | None) -> str:
        """Return the text of `node` without the characters that quote an identifier."""
        return self.builder.get_text(node).strip("`@")

    def list_bases(self, class_node: Node) -> tuple[str, ...]:
        base_nodes = []
        for base_list in class_node.named_children:
            if base_list.type in self.base_list_types:
                for item in list_children(base_list):
                    base_nodes += list_children(item) if item.type == "type_list" else [item]
        matches = (_TYPE_NAME.match(self.builder.get_text(base)) for base in base_nodes)
        return tuple(match[0].replace("\\", ".").lstrip(".") for match in matches if match)

    def get_modifiers(self, declaration: Node) -> set[str]:
        """Return the modifiers and other keywords of `declaration`."""
        keywords = set()
        for child in declaration.children:
            for token in child.children if child.type == "modifiers" else [child]:
                if not token.is_named or token.type.endswith("modifier"):
                    keywords.add(self.builder.get_text(token))
        return keywords

    def parse_annotation(self, node: Node, argument_list: Node | None) -> Annotation:
        name = _ANNOTATION_NAME.match(self.data, node.start_byte, node.end_byte)
        arguments = []
        for argument in list_children(argument_list):
            keyword = _ARGUMENT_KEYWORD.match(self.data, argument.start_byte, argument.end_byte)
            arguments.append((keyword[1].decode() if keyword else "value", argument))
        return Annotation(name[1].decode(errors="replace") if name else "", node, arguments)

    def list_string_arguments(self, annotation: Annotation, *keywords: str) -> list[str]:
        """Return the strings in the arguments of `annotation` with `keywords`, or in all."""
        return [
            *list_string_values(argument, self.data)
            for keyword, argument in annotation.arguments
            if not keywords or keyword in keywords
        ]

    def has_argument(self, annotation: Annotation, keyword: str, value: str = "") -> bool:
        """Return whether `annotation` has the argument `keyword`, and it ends with `value`."""
        return any(
            argument_keyword == keyword and self.builder.get_text(argument).endswith(value)
            for argument_keyword, argument in annotation.arguments
        )

    def add_tag(
        self,
        owner: TestDefinition | TestContainer,
        annotation: Annotation,
        name: str,
        values: list[str],
    ) -> None:
        """Give `owner` the tag text of `@name(values)`, located at `annotation`."""
        if not values and annotation.arguments:
            # The name of a constant can be an id: `@Covers(AC_1)`.
            source_text = " ".join(self.builder.get_text(node) for _, node in annotation.arguments)
            values = re.findall(_ID_CONSTANT_PATTERN, source_text)
            if not values:
                return
        text = format_annotation_tag(name, values)
        owner.tag_texts += self.builder.make_tag_texts(text, annotation.node, "annotation")

    def set_display_name(
        self, owner: TestDefinition | TestContainer, annotation: Annotation, values: list[str]
    ) -> None:
        """Make the first of `values`, if any, the display name of `owner`."""
        if values:
            owner.display_name = values[0].strip()
            text = values[0].replace(WILDCARD, " ")
            owner.tag_texts += self.builder.make_tag_texts(text, annotation.node, "title")


def make_case_pattern(name_template: str) -> str:
    """Replace each field of `name_template`, such as `{0}`, with `WILDCARD`."""
    return _NAME_TEMPLATE_FIELD.sub(WILDCARD, name_template)
