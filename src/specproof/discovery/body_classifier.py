"""Determines whether a test's body asserts anything or skips the test, mostly by text search."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property

from tree_sitter import Node

from specproof.discovery.protocol import DiscoveryPatterns
from specproof.model.sources import PLACEHOLDER, BodyKind, TestDefinition
from specproof.syntax.nodes import COMMENT_TYPES, get_field, list_children
from specproof.text.patterns import compile_lazily

_ASSERTION_PATTERN = (
    rb"(?:[aA]ssert|ASSERT|EXPECT|[vV]erif(?:y|ies)|[sS]hould|[sS]napshot|[aA]pprov(?:e|als)\b"
    rb"|(?:[eE]xpects?|[cC]hecks?|[eE]nsure|[vV]alidate|[mM]ust|[cC]ompare|[rR]aises|[tT]hrows"
    rb"|[wW]ait_?(?:[fF]or|[uU]ntil)|[fF]ail|\btest|_test|Tests?|Tester)(?![a-z]))\w{0,80}\s{0,40}[(.<{!]"
    rb"|\b(?:assert|throw|raise)\b|_tests\(|Assert[A-Z]"
)
# An annotation with which the runner makes the assertion.
_ASSERTING_ANNOTATION_PATTERN = (
    rb"\b(?:expected(?:Exceptions)?|ExpectedResult)\s*=[^=]|\bshould_panic\b|ExpectedException"
    rb"|@Property\b|quickcheck\]"
)
_CONSTANT_ASSERTION_PATTERN = (
    rb"(?:\b\w+\.)?\b(?:(?i:assert|require|expect)(?i:[._]?(?:is)?(?:true|ok|that))?!?"
    rb"(?:\((?:t, )?(?:[tT]rue|1|1 ===? 1)(?:, ?[\"'][^\"'\n]*[\"'])?\)"
    rb"(?:\.(?:(?:toBe|toEqual|to\.equal|isEqualTo)\((?:true|1)\)|(?:toBeTruthy|isTrue)\(\)))?"
    rb"| (?:[tT]rue|1|1 == 1)(?:, [\"'][^\n]*)?)"
    rb"|(?i:assert[._]?(?:are|strict)?eq(?:uals?)?)!?\((?:t, )?([tT]rue|1), ?\1\))"
    rb"(?=[ \t]*(?:[;}\r\n\#]|//|\Z))"
)
_CONSTANT_SUBSTRINGS = (
    b"(true",
    b"(True",
    b"t True",
    b"t true",
    b"t, true",
    b"t 1",
    b"(1)",
    b"1, 1)",
)
"""Most files contain none of these, which spares them the search for the pattern."""
_CALL = compile_lazily(rb"\b(\w+)\s?[(!<]")
_NO_OP_STATEMENT = compile_lazily(
    rb"(?:pass|\.\.\.|return(?: None)?|nil|null|undefined|Unit|\(\)|Ok\(\(\)\)|t\.Parallel\(\)"
    # The stubs that editors generate.
    rb"|raise NotImplementedError(?:\(.*\))?|(?:throw new \w+|(?:\w+\.)?(?:[fF]ail|Fatal))"
    rb"\([\"'](?i:not (?:yet )?implemented)[^\"']*[\"']\))?;?"
)
_STATEMENT_LIST_TYPES = frozenset({"statement_list", "body_statement", "block_body", "statements"})
_BLOCK_TYPES = _STATEMENT_LIST_TYPES | {
    "block", "statement_block", "compound_statement", "do_block", "lambda_literal",
}  # fmt: skip
_FUNCTION_TYPE = compile_lazily(r"function|method|declarator|macro_definition")
_PLACEHOLDER_BYTES = PLACEHOLDER.encode()

_compile_pattern = cache(re.compile)


class BodyClassifier:
    def __init__(
        self, data: bytes, root: Node, patterns: DiscoveryPatterns, tests: list[TestDefinition]
    ) -> None:
        self._data, self._root, self._patterns, self._tests = data, root, patterns, tests
        self._run_mode_statements = [
            (substring, pattern, mode)
            for substring, pattern, mode in patterns.run_mode_statements
            if substring in data
        ]
        self._has_placeholder = _PLACEHOLDER_BYTES in data
        self._has_stub = b"mplemented" in data
        self._has_constant = any(substring in data for substring in _CONSTANT_SUBSTRINGS)

    def classify_test(self, test: TestDefinition, body: Node) -> None:
        """Set the body kind of `test`, and its run mode if `body` sets one unconditionally."""
        data, start, end = self._data, body.start_byte, body.end_byte
        if self._has_placeholder and data.find(_PLACEHOLDER_BYTES, test.start, test.end) >= 0:
            test.body = "placeholder"
        elif (self._has_stub or data.find(b"return", start, end) >= 0) and self._is_empty(body):
            test.body = "empty"
        elif self._has_constant and self._asserts_only_constants(body):
            test.body = "constant"
        else:
            for substring in self._patterns.common_assertions:
                if (offset := data.rfind(substring, start, end)) >= 0 and _is_code(body, offset):
                    break
            else:
                test.body = self._classify_by_patterns(test, body)
        for substring, pattern, mode in self._run_mode_statements:
            if data.find(substring, start, end) >= 0 and self._is_unconditional(pattern, body):
                test.mode = mode
                break

    def _classify_by_patterns(self, test: TestDefinition, body: Node) -> BodyKind:
        """Classify a `body` that has none of the language's common assertions."""
        if self._is_empty(body):
            return "empty"
        start, end = body.start_byte, body.end_byte
        if test.parent < 0 and _compile_pattern(_ASSERTING_ANNOTATION_PATTERN).search(
            self._data, test.start, max(test.start, start)
        ):
            return "checks"
        return "checks" if self._has_assertion(start, end) else "no-check"

    def _has_assertion(self, start: int, end: int) -> bool:
        return self._has_code_match(self._assertion_pattern, start, end) or any(
            call[1] in self._asserting_helpers and _is_code(self._root, call.start())
            for call in _CALL.finditer(self._data, start, end)
        )

    def _asserts_only_constants(self, body: Node) -> bool:
        """Return whether `body` has an assertion such as `assert True`, and no other."""
        start, end = body.start_byte, body.end_byte
        if all(self._data.find(substring, start, end) < 0 for substring in _CONSTANT_SUBSTRINGS):
            return False
        for match in _compile_pattern(_CONSTANT_ASSERTION_PATTERN).finditer(self._data, start, end):
            if _is_code(body, match.start()):
                if self._has_assertion(start, match.start()):
                    return False
                start = match.end()
        return start > body.start_byte and not self._has_assertion(start, end)

    def _is_empty(self, body: Node) -> bool:
        """Return whether `body` has only no-ops before its end or a bare `return`."""
        if body.text != self._data[body.start_byte : body.end_byte]:
            return False  # The tree omits an unparsed region.
        for statement in _iter_statements(body):
            if not self._is_no_op(statement):
                return False
            if self._data.startswith(b"return", statement.start_byte):
                break
        return True

    def _is_no_op(self, statement: Node) -> bool:
        if _NO_OP_STATEMENT.fullmatch(self._data, statement.start_byte, statement.end_byte):
            return True
        return statement.type == "expression_statement" and all(
            child.type == "string" for child in statement.named_children
        )

    def _is_unconditional(self, pattern: bytes, body: Node) -> bool:
        """Return whether a top-level statement of `body` matches `pattern` before any `return`."""
        for statement in _iter_statements(body):
            start, end = statement.start_byte, statement.end_byte
            if _compile_pattern(pattern).match(self._data, start, end):
                return not statement.type.endswith("_modifier")  # Ruby's `skip if slow`
            if self._has_code_match(_compile_pattern(rb"\breturn\b"), start, end):
                return False
        return False

    def _has_code_match(self, pattern: re.Pattern[bytes], start: int, end: int) -> bool:
        """Return whether `pattern` matches from `start` to `end`, outside strings and comments."""
        matches = pattern.finditer(self._data, start, end)
        return any(_is_code(self._root, match.start()) for match in matches)

    @cached_property
    def _assertion_pattern(self) -> re.Pattern[bytes]:
        alternatives = filter(None, (_ASSERTION_PATTERN, self._patterns.extra_assertions))
        return _compile_pattern(b"|".join(alternatives))

    @cached_property
    def _asserting_helpers(self) -> set[bytes]:
        """The names of the file's functions that assert, directly or through another."""
        names = set()
        callers_by_callee: dict[bytes, list[bytes]] = {}
        for name, start, end in self._iter_helpers():
            if self._has_code_match(self._assertion_pattern, start, end):
                names.add(name)
            else:
                for callee in set(_CALL.findall(self._data, start, end)):
                    callers_by_callee.setdefault(callee, []).append(name)
        pending = list(names)
        while pending:
            callers = callers_by_callee.pop(pending.pop(), [])
            names.update(callers)
            pending += callers
        return names

    def _iter_helpers(self) -> Iterator[tuple[bytes, int, int]]:
        """Yield the name, and the range after it, of each outermost function without a test."""
        test_starts = sorted(test.start for test in self._tests)
        test_ranges = {(test.start, test.end) for test in self._tests}
        pending = [self._root]
        while pending:
            node = pending.pop()
            start, end = node.start_byte, node.end_byte
            if (start, end) in test_ranges:
                continue
            has_test = bisect_right(test_starts, start) < bisect_right(test_starts, end - 1)
            is_helper = not has_test and _FUNCTION_TYPE.search(node.type)
            name_node = _find_function_name(node) if is_helper else None
            if name_node is None:
                pending += (child for child in node.named_children if child.named_child_count > 0)
            else:
                name = self._data[name_node.start_byte : name_node.end_byte].rpartition(b"::")[2]
                yield name, name_node.end_byte, end


def _find_function_name(function: Node) -> Node | None:
    return get_field(function, "name") or get_field(get_field(function, "declarator"), "declarator")


def _iter_statements(body: Node) -> Iterator[Node]:
    """Yield the top-level statements of `body`. An expression body is its only statement."""
    if body.type not in _BLOCK_TYPES:
        yield body
        return
    for child in list_children(body):
        if child.type in _STATEMENT_LIST_TYPES:
            yield from list_children(child)
        elif child.type != "block_parameters":
            yield child


def _is_code(ancestor: Node, offset: int) -> bool:
    """Return whether `offset`, within `ancestor`, is outside strings and comments."""
    node = ancestor.descendant_for_byte_range(offset, offset + 1)
    return node is not None and _is_code_type(node.type)


@cache
def _is_code_type(node_type: str) -> bool:
    return node_type not in COMMENT_TYPES and not any(
        word in node_type for word in ("string", "comment", "heredoc")
    )
