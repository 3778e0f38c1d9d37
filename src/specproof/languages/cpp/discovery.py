"""Static discovery of GoogleTest, Catch2 and doctest tests."""

import re

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.discovery.protocol import DiscoveryPatterns, SourceInput, TestDiscovery
from specproof.languages.cpp import conventions
from specproof.languages.cpp.grammar import GRAMMAR
from specproof.model.sources import SourceFile
from specproof.syntax.literals import evaluate_title
from specproof.syntax.nodes import filter_by_offsets, get_field, list_children

_PATTERNS = DiscoveryPatterns(
    "cpp",
    GRAMMAR,
    common_assertions=(b"EXPECT_", b"ASSERT_"),
    extra_assertions=rb"\b(?:\w*(?:REQUIRE|CHECK|FAIL|VERIFY|TEST)\w*|SUCCEED"
    rb"|(?:Test|Expect|Check)[A-Z]\w*)\s*[(<]",
    run_mode_statements=conventions.RUN_MODE_STATEMENTS,
)
_GOOGLETEST_CALL = re.compile(
    conventions.GOOGLETEST_MACRO_PATTERN + rb"\s*\(\s*(\w+)\s*,\s*([^\s()]+)\s*\)"
)
_TEST_MACRO_CALL = re.compile(
    rb"(?m)^[ \t]*(%b|%b\s*\()" % (_GOOGLETEST_CALL.pattern, conventions.CATCH_MACRO_PATTERN)
)
_MAX_REPORTED_ERRORS = 20


def _discover_tests(source: SourceInput) -> SourceFile:
    data = source.data
    builder = SourceFileBuilder(source.path, data, _PATTERNS)
    macro_offsets = [match.start(1) for match in _TEST_MACRO_CALL.finditer(data)]
    macro_offset_set = set(macro_offsets)
    suite_indexes: dict[str, int] = {}
    pending = [builder.root]
    while pending:
        node = pending.pop()
        if node.start_byte in macro_offset_set and node.type == "function_definition":
            _visit_googletest_macro(builder, node, suite_indexes)
        elif node.start_byte in macro_offset_set and node.type == "expression_statement":
            _visit_catch_macro(builder, node)
        elif not _is_disabled_branch(builder, node):
            pending += reversed(list(filter_by_offsets(node.named_children, macro_offsets)))
    file = builder.build_file()
    # Macros cause parse errors in most valid C++, so only those that hide a test are reported.
    test_starts = {test.start for test in file.tests}
    unparsed_offsets = [
        offset
        for offset in macro_offsets
        if offset not in test_starts and _is_active_identifier(builder, offset)
    ]
    file.syntax_errors = tuple(
        data.count(b"\n", 0, offset) + 1 for offset in unparsed_offsets[:_MAX_REPORTED_ERRORS]
    )
    return file


def _is_disabled_branch(builder: SourceFileBuilder, node: Node) -> bool:
    """Return whether `node` is an `#if 0` without an `#else`."""
    return (
        node.type == "preproc_if"
        and builder.get_field_text(node, "condition") == "0"
        and get_field(node, "alternative") is None
    )


def _is_active_identifier(builder: SourceFileBuilder, offset: int) -> bool:
    """Return whether `offset` is in an identifier outside every `#if 0`."""
    node = builder.root.descendant_for_byte_range(offset, offset + 1)
    if node is None or "identifier" not in node.type:
        return False
    while node is not None and not _is_disabled_branch(builder, node):
        node = node.parent
    return node is None


def _visit_googletest_macro(
    builder: SourceFileBuilder, definition: Node, suite_indexes: dict[str, int]
) -> None:
    match = _GOOGLETEST_CALL.match(builder.data, definition.start_byte)
    if match is None:
        return
    suite, name = (group.decode(errors="replace") for group in match.groups())
    if suite not in suite_indexes:
        suite_indexes[suite] = builder.add_container(suite, definition, None, -1)
    name_node = definition.descendant_for_byte_range(*match.span(2)) or definition
    body = get_field(definition, "body")
    test = builder.add_test(name, name_node, definition, body, suite_indexes[suite])
    macro = match[0].partition(b"(")[0].strip()
    test.is_parametrized = macro.startswith(b"TYPED_") or macro.endswith(b"_P")
    if any(part.startswith(conventions.GOOGLETEST_SKIP_PREFIX) for part in (suite, name)):
        test.mode = "skip"


def _visit_catch_macro(builder: SourceFileBuilder, statement: Node) -> None:
    """Add `TEST_CASE("title") { ... }`, which parses as the call `statement` and then a block."""
    data, start = builder.data, statement.start_byte
    body = statement.next_named_sibling
    while body is not None and body.type == "comment":
        body = body.next_named_sibling
    arguments = list_children(get_field(statement.named_child(0), "arguments"))
    strings = [argument for argument in arguments if "string" in argument.type]
    if body is None or body.type != "compound_statement" or not strings:
        return
    title = evaluate_title(strings[0], data)
    if data.startswith(b"SCENARIO", start):
        title = f"Scenario: {title}"
    test = builder.add_test(title, strings[0], body, body, -1, start)
    test.has_string_title = True
    has_sections = b"SECTION" in data[body.start_byte : body.end_byte]
    test.is_parametrized = has_sections or data.startswith((b"TEMPLATE_", b"SCENARIO"), start)
    if len(strings) > 1:
        tags = re.findall(r"\[([^\[\]]*)\]", evaluate_title(strings[1], data))
        test.tag_texts += builder.make_tag_texts(", ".join(tags), strings[1], "annotation")
        if conventions.CATCH_XFAIL_TAG in tags:
            test.mode = "xfail"


DISCOVERY = TestDiscovery(_discover_tests)
