"""Static discovery of Rust's `#[test]` functions, and those of tokio, rstest and the like."""

import re

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.discovery.protocol import DiscoveryPatterns, SourceInput, TestDiscovery
from specproof.discovery.tag_annotations import format_annotation_tag
from specproof.languages.rust import conventions
from specproof.languages.rust.grammar import GRAMMAR
from specproof.model.sources import SourceFile, TestDefinition
from specproof.syntax.literals import list_string_values
from specproof.syntax.nodes import COMMENT_TYPES, find_child, get_field, list_children

_PATTERNS = DiscoveryPatterns(
    "rust",
    GRAMMAR,
    extra_assertions=rb"\.unwrap\w*\(|\?\s*[;.)]|\b(?:panic|unreachable|bail)!|\.run\(",
)
_ATTRIBUTE_NAME = re.compile(rb"#\s*\[\s*(?:\w+::)*(\w*)")
_TEST_ATTRIBUTE = re.compile(conventions.TEST_ATTRIBUTE_PATTERN)


def _discover_tests(source: SourceInput) -> SourceFile:
    builder = SourceFileBuilder(source.path, source.data, _PATTERNS)
    _visit_items(builder, builder.root, -1)
    return builder.build_file()


def _visit_items(builder: SourceFileBuilder, scope: Node, container_index: int) -> None:
    attributes: list[Node] = []
    for node in scope.named_children:
        if node.type == "attribute_item":
            attributes.append(node)
        elif node.type not in COMMENT_TYPES:
            _visit_item(builder, node, attributes, container_index)
            attributes = []


def _visit_item(
    builder: SourceFileBuilder, item: Node, attributes: list[Node], container_index: int
) -> None:
    if item.is_error:
        _visit_items(builder, item, container_index)
    macro = find_child(item, "macro_invocation") or item
    if builder.get_field_text(macro, "macro").endswith(conventions.PROPERTY_TEST_MACRO):
        tokens = list_children(find_child(macro, "token_tree"))
        _visit_property_tests(builder, tokens, container_index)
    name_node, body = get_field(item, "name"), get_field(item, "body")
    if name_node is None or body is None:
        return
    name = builder.get_text(name_node).removeprefix("r#")
    start = (attributes[0] if attributes else item).start_byte
    if item.type == "mod_item":
        module_index = builder.add_container(name, name_node, item, container_index, start)
        _visit_items(builder, body, module_index)
    elif item.type == "function_item":
        attribute_names = [_get_attribute_name(builder, attribute) for attribute in attributes]
        if any(map(_TEST_ATTRIBUTE.fullmatch, attribute_names)):
            test = builder.add_test(name, name_node, item, body, container_index, start)
            test.is_parametrized = "#[" in builder.get_field_text(item, "parameters")
            for attribute_name, attribute in zip(attribute_names, attributes, strict=True):
                _apply_attribute(builder, attribute_name, attribute, test)


def _visit_property_tests(
    builder: SourceFileBuilder, tokens: list[Node], container_index: int
) -> None:
    """Add the tests in the `tokens` of a macro: attributes, a name, parameters and a body each."""
    attributes: list[Node] = []
    name_node = None
    for token in tokens:
        first_byte = builder.data[token.start_byte : token.start_byte + 1]
        if token.type == "identifier":
            name_node = name_node or token
        elif first_byte == b"[" and builder.data[token.start_byte - 1] == ord("#"):
            attributes.append(token)
        elif first_byte == b"{":
            attribute_texts = [builder.get_text(attribute) for attribute in attributes]
            if name_node and "[test]" in attribute_texts:
                name, start = builder.get_text(name_node), attributes[0].start_byte - 1
                test = builder.add_test(name, name_node, token, token, container_index, start)
                if any(text.startswith(conventions.SKIP_ATTRIBUTE, 1) for text in attribute_texts):
                    test.mode = "skip"
            attributes, name_node = [], None


def _get_attribute_name(builder: SourceFileBuilder, attribute: Node) -> str:
    match = _ATTRIBUTE_NAME.match(builder.data, attribute.start_byte)
    return match[1].decode() if match else ""


def _apply_attribute(
    builder: SourceFileBuilder, name: str, attribute: Node, test: TestDefinition
) -> None:
    if name == conventions.SKIP_ATTRIBUTE:
        test.mode = "skip"
    elif name in conventions.PARAMETRIZING_ATTRIBUTES or builder.data.startswith(
        b"#[case::", attribute.start_byte
    ):
        test.is_parametrized = True
    elif values := list_string_values(attribute, builder.data):
        text = format_annotation_tag(name, values)
        test.tag_texts += builder.make_tag_texts(text, attribute, "annotation")


DISCOVERY = TestDiscovery(_discover_tests)
