"""Collects a visitor's tests and containers, and runs the language-neutral steps on them."""

import re

from tree_sitter import Node

from specproof.discovery.body_classifier import BodyClassifier
from specproof.discovery.comment_attachment import CommentAttacher, Span
from specproof.discovery.protocol import DiscoveryPatterns
from specproof.discovery.tag_texts import COVERS_KEYWORD, may_contain_tag, parse_docstring
from specproof.model.sources import (
    RunMode,
    SourceFile,
    TagSource,
    TagText,
    TestContainer,
    TestDefinition,
)
from specproof.syntax.nodes import get_line
from specproof.syntax.parser import find_error_lines


class SourceFileBuilder:
    """Parses a file and builds its `SourceFile`. A container index of -1 means the file."""

    def __init__(self, path: str, data: bytes, patterns: DiscoveryPatterns) -> None:
        self.data = data
        self.root = patterns.grammar.parse_source(path, data).root_node
        self.file = SourceFile(path, patterns.language, [], [])
        self.file_mode: RunMode = "run"
        """The run mode that the file sets for all of its tests."""
        self._patterns = patterns
        self._spans: list[Span] = []
        self._test_bodies: list[tuple[TestDefinition, Node]] = []
        self._focused_containers: set[int] = set()

    def get_text(self, node: Node | None) -> str:
        """Return the unmasked source text of `node`, or an empty string for None."""
        if node is None:
            return ""
        return self.data[node.start_byte : node.end_byte].decode(errors="replace")

    def get_field_text(self, node: Node | None, field_name: str) -> str:
        return "" if node is None else self.get_text(node.child_by_field_name(field_name))

    def find_offsets(self, pattern: re.Pattern[bytes]) -> list[int]:
        return [match.start() for match in pattern.finditer(self.data)]

    def add_test(
        self,
        name: str,
        name_node: Node,
        definition: Node,
        body: Node | None,
        container_index: int,
        start: int = -1,
    ) -> TestDefinition:
        """Add and return a test. Pass `start` if its annotations precede the node `definition`.

        A `body` of None means that the test's code is elsewhere. It is assumed to assert.
        """
        if start < 0:
            start = definition.start_byte
        line, end_line = name_node.start_point[0] + 1, definition.end_point[0] + 1
        test = TestDefinition(name, line, start, definition.end_byte, end_line, (), container_index)
        self.file.tests.append(test)
        self._spans.append(Span(start, test.end, test))
        if body is not None:
            self._test_bodies.append((test, body))
        return test

    def add_container(
        self,
        name: str,
        name_node: Node,
        definition: Node | None,
        parent_index: int,
        start: int = -1,
    ) -> int:
        """Add a container and return its index. `start` is as in `add_test`."""
        container = TestContainer(name, get_line(name_node), parent_index)
        self.file.containers.append(container)
        if definition is not None:
            start = definition.start_byte if start < 0 else start
            self._spans.append(Span(start, definition.end_byte, container))
        return len(self.file.containers) - 1

    def add_span(self, node: Node, owner: TestContainer | None = None) -> None:
        """Record `node` as a loop or conditional around tests, or as a declaration of `owner`."""
        self._spans.append(Span(node.start_byte, node.end_byte, owner))

    def set_focus(self, owner: TestDefinition | TestContainer, container_index: int) -> None:
        """Mark `owner` as `.only`. If it is a container, `container_index` is its index."""
        if isinstance(owner, TestDefinition):
            owner.only = True
        else:
            self._focused_containers.add(container_index)

    def make_tag_texts(self, text: str, node: Node, tag_source: TagSource) -> tuple[TagText, ...]:
        """Return `text` as a tag text at `node`, or nothing if it has no tag or spec hint."""
        if tag_source == "docstring":
            return parse_docstring(text, get_line(node))
        return (TagText(text, get_line(node), tag_source),) if may_contain_tag(text) else ()

    def build_file(self) -> SourceFile:
        """Classify the bodies, propagate run modes, attach comments and return the result."""
        self.file.syntax_errors = find_error_lines(self.root)
        self._classify_bodies()
        self._propagate_run_modes()
        attacher = CommentAttacher(self.data, self.root, self._patterns, self.file, self._spans)
        attacher.attach_comments()
        self._report_tags_of_empty_containers()
        return self.file

    def _classify_bodies(self) -> None:
        classifier = BodyClassifier(self.data, self.root, self._patterns, self.file.tests)
        previous_test, previous_body = None, None
        for test, body in self._test_bodies:
            # The rows of a table test share one body.
            if previous_test and test.parent >= 0 and body == previous_body:
                test.body, test.mode = previous_test.body, previous_test.mode
            else:
                classifier.classify_test(test, body)
                previous_test, previous_body = test, body

    def _propagate_run_modes(self) -> None:
        containers, tests = self.file.containers, self.file.tests
        for index, container in enumerate(containers):
            if container.mode == "run":
                is_nested = container.parent >= 0
                container.mode = containers[container.parent].mode if is_nested else self.file_mode
            if container.parent in self._focused_containers:
                self._focused_containers.add(index)
        for test in tests:
            inherited_mode = (
                containers[test.container_index].mode
                if test.container_index >= 0
                else self.file_mode
            )
            if test.parent >= 0:
                inherited_mode = tests[test.parent].mode
            if inherited_mode != "run" and (test.mode == "run" or inherited_mode == "skip"):
                test.mode = inherited_mode
            if test.container_index in self._focused_containers:
                test.only = True

    def _report_tags_of_empty_containers(self) -> None:
        """List as unattached the `covers:` comments of containers that have or inherit no test."""
        file = self.file
        non_empty_indexes = {test.container_index for test in file.tests}
        for index in reversed(range(len(file.containers))):
            container = file.containers[index]
            if index in non_empty_indexes or container.bases:
                non_empty_indexes.add(container.parent)
            else:
                file.unattached_tags += tuple(
                    tag_text
                    for tag_text in container.tag_texts
                    if tag_text.place == "comment" and COVERS_KEYWORD.search(tag_text.text)
                )
