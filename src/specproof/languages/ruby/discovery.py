"""Static discovery of RSpec and Minitest tests, including Rails' `test "title"`."""

import re

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.discovery.protocol import DiscoveryPatterns, SourceInput, TestDiscovery
from specproof.discovery.tag_annotations import format_annotation_tag
from specproof.languages.ruby import conventions
from specproof.languages.ruby.conventions import RUN_MODE_MARKERS
from specproof.languages.ruby.grammar import GRAMMAR
from specproof.model.sources import WILDCARD, SourceFile, TestContainer, TestDefinition
from specproof.syntax.literals import evaluate_title, list_string_values
from specproof.syntax.nodes import filter_by_offsets, get_field, list_children

_PATTERNS = DiscoveryPatterns(
    "ruby",
    GRAMMAR,
    comment_start=rb"(?m)#(?!\{)|^=begin",
    common_assertions=(b"expect(", b"assert"),
    extra_assertions=rb"\b(?:(?:assert|refute|must|wont|should|verify|check|expect)\w*|flunk"
    rb"|is_expected)\b",
    run_mode_statements=conventions.RUN_MODE_STATEMENTS,
)
_PREFIXABLE_METHODS = conventions.TEST_METHODS | conventions.CONTAINER_METHODS
_CONTAINER_METHODS = conventions.CONTAINER_METHODS | conventions.SHARED_CONTAINER_METHODS
_NAME_TYPES = frozenset({"constant", "scope_resolution", "simple_symbol"})
_CANDIDATE = re.compile(
    rb"\b[xf]?(?:%b)\b|\b(?:shared_|it_|include|def test_|class )"
    % "|".join(sorted(_PREFIXABLE_METHODS)).encode()
)


class _RubyVisitor:
    """A `_visit_*` method returns the container index for the node's children; None skips them."""

    def __init__(self, source: SourceInput) -> None:
        self._builder = SourceFileBuilder(source.path, source.data, _PATTERNS)
        self._containers = self._builder.file.containers
        self._test_methods: dict[tuple[int, str], TestDefinition] = {}

    def visit_file(self) -> SourceFile:
        candidate_offsets = self._builder.find_offsets(_CANDIDATE)
        pending = [(self._builder.root, -1, False)]
        while pending:
            node, container_index, is_repeated = pending.pop()
            inner_index: int | None = container_index
            if node.type == "call":
                inner_index = self._visit_call(node, container_index, is_repeated)
                is_repeated |= inner_index == container_index
            elif node.type == "method":
                inner_index = self._visit_method(node, container_index)
                is_repeated = True
            elif node.type in ("class", "module"):
                inner_index = self._visit_class(node, container_index)
            if inner_index is not None:
                children = filter_by_offsets(node.named_children, candidate_offsets)
                pending += reversed([(child, inner_index, is_repeated) for child in children])
        return self._builder.build_file()

    def _visit_class(self, node: Node, parent_index: int) -> int:
        name_node = get_field(node, "name") or node
        name = self._get_constant_name(name_node)
        index = self._builder.add_container(name, name_node, node, parent_index)
        container = self._containers[index]
        base_nodes = list_children(get_field(node, "superclass"))
        container.bases = tuple(map(self._get_constant_name, base_nodes))
        container.collected = bool(container.bases)
        return index

    def _get_constant_name(self, node: Node) -> str:
        return self._builder.get_text(node).replace("::", ".").lstrip(".")

    def _visit_method(self, method: Node, container_index: int) -> int | None:
        name_node, body = get_field(method, "name"), get_field(method, "body")
        name = self._builder.get_text(name_node)
        is_test_name = name.startswith(conventions.TEST_METHOD_PREFIX)
        if name_node is None or container_index < 0 or not is_test_name:
            return container_index
        if list_children(get_field(method, "parameters")):
            return None
        test = self._builder.add_test(name, name_node, method, body, container_index)
        if body is None:
            test.body = "empty"
        if previous_test := self._test_methods.get((container_index, name)):
            previous_test.shadowed = True
        self._test_methods[container_index, name] = test
        return None

    def _visit_call(self, call: Node, container_index: int, is_repeated: bool) -> int | None:
        builder = self._builder
        prefix, name = _split_method_name(builder.get_field_text(call, "method"))
        body, arguments = get_field(call, "block"), list_children(get_field(call, "arguments"))
        is_in_container = container_index >= 0
        if builder.get_field_text(call, "receiver").lstrip(":") not in ("", "RSpec"):
            if body and is_in_container:
                builder.add_span(call)
            return container_index
        if name in conventions.INCLUDE_METHODS and arguments and is_in_container:
            get_base_name = self._get_constant_name if name == "include" else self._get_title
            self._containers[container_index].bases += (get_base_name(arguments[0]),)
            return container_index
        if body and name in _CONTAINER_METHODS:
            description = self._get_description(arguments)
            index = builder.add_container(description, call, call, container_index)
            self._containers[index].collected = name not in conventions.SHARED_CONTAINER_METHODS
            self._configure_owner(self._containers[index], prefix, name, arguments, index)
            return index
        is_definition = body or (arguments and name not in RUN_MODE_MARKERS)
        if name in conventions.TEST_METHODS and is_in_container and is_definition:
            title = self._get_description(arguments[:1])
            # The runner generates the title of a one-liner, and the end of that of `its`.
            title = f"{title} {WILDCARD}" if name == "its" else title or WILDCARD
            test = builder.add_test(title, call, call, body, container_index)
            test.is_parametrized = is_repeated
            self._configure_owner(test, prefix, name, arguments, container_index)
            if body is None:
                test.mode, test.body = "todo", "empty"
            return None
        return None if name in conventions.HOOK_METHODS else container_index

    def _get_title(self, argument: Node) -> str:
        if argument.type in _NAME_TYPES:
            return self._builder.get_text(argument).lstrip(":")
        return evaluate_title(argument, self._builder.data)

    def _get_description(self, arguments: list[Node]) -> str:
        """Return the description in the first two `arguments`, joined as RSpec joins them."""
        if not arguments or arguments[0].type == "pair":
            return ""
        subject = self._get_title(arguments[0])
        if len(arguments) < 2 or arguments[1].type != "string":
            return subject
        detail = self._get_title(arguments[1])
        is_member = arguments[0].type in _NAME_TYPES and detail.startswith(("#", ".", "::"))
        return subject + detail if is_member else f"{subject} {detail}"

    def _configure_owner(
        self,
        owner: TestDefinition | TestContainer,
        prefix: str,
        method_name: str,
        arguments: list[Node],
        container_index: int,
    ) -> None:
        """Set the tags, run mode and focus of `owner` from the call that defines it."""
        owner.has_string_title = True
        markers = (method_name, *self._apply_metadata(arguments, owner))
        if prefix == conventions.SKIP_PREFIX:
            owner.mode = "skip"
        elif modes := [RUN_MODE_MARKERS[name] for name in markers if name in RUN_MODE_MARKERS]:
            owner.mode = modes[0]
        if prefix == conventions.FOCUS_PREFIX or conventions.FOCUS_MARKER in markers:
            self._builder.set_focus(owner, container_index)

    def _apply_metadata(
        self, arguments: list[Node], owner: TestDefinition | TestContainer
    ) -> list[str]:
        """Give `owner` the tags in `arguments`. Return the keys that are unconditionally true."""
        builder = self._builder
        enabled_keys = []
        for index, argument in enumerate(arguments):
            value = get_field(argument, "value")
            if value is None and (index == 0 or argument.type != "simple_symbol"):
                continue
            key = builder.get_text(get_field(argument, "key") or argument).strip(":\"'")
            if value is None or value.type in ("true", "string"):
                enabled_keys.append(key)
            values = list_string_values(value, builder.data) if value else []
            if value and value.type in ("string_array", "symbol_array", "simple_symbol"):
                items = list_children(value) or [value]
                values = [builder.get_text(item).lstrip(":") for item in items]
            text = format_annotation_tag(key, values)
            owner.tag_texts += builder.make_tag_texts(text, argument, "annotation")
        return enabled_keys


def _split_method_name(name: str) -> tuple[str, str]:
    """Split `name` into its skip or focus prefix, if any, and the rest: `xit` is `x` and `it`."""
    prefixes = (conventions.SKIP_PREFIX, conventions.FOCUS_PREFIX)
    if name.startswith(prefixes) and name[1:] in _PREFIXABLE_METHODS:
        return name[0], name[1:]
    return "", name


DISCOVERY = TestDiscovery(lambda source: _RubyVisitor(source).visit_file())
