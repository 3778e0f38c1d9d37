"""Searches a source file by regex, and parses it only to examine a match."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property
from typing import NamedTuple

lazy from tree_sitter import Node

from specproof.model.findings import Finding, Severity
from specproof.syntax.nodes import COMMENT_TYPES, get_field, get_line, get_node_text
from specproof.tampering.protocol import Tampering, TamperingKind, TamperingPatterns
lazy from specproof.syntax.literals import STRING_TYPES
lazy from specproof.syntax.parser import Grammar

FUNCTION_TYPES = frozenset({
    "function_definition", "function_declaration", "function_expression", "method_declaration",
    "method_definition", "constructor_declaration", "generator_function_declaration",
    "arrow_function", "func_literal", "lambda", "lambda_expression",
})  # fmt: skip
IF_TYPES = frozenset({"if_statement", "elif_clause"})
TERNARY_TYPES = frozenset({"conditional_expression", "ternary_expression"})
SWITCH_TYPES = frozenset(
    {"switch_expression", "switch_statement", "expression_switch_statement", "match_statement"}
)
HANDLER_TYPES = frozenset({"except_clause", "catch_clause"})
ASSIGNMENT_TYPES = frozenset({
    "assignment", "augmented_assignment", "assignment_expression", "assignment_statement",
    "augmented_assignment_expression", "variable_declarator", "short_var_declaration", "var_spec",
    "const_spec", "public_field_definition", "named_expression",
})  # fmt: skip
THROW_PATTERN = r"\b(?:raise|throw|panic)\b"
_TEXT_TYPES = frozenset({
    *COMMENT_TYPES, "string_content", "string_fragment", "multiline_string_fragment", "jsx_text",
    "interpreted_string_literal_content", "raw_string_literal_content", "regex_pattern",
})  # fmt: skip
_MAX_QUOTED_LENGTH = 160


class SourceCode:
    """One version of a source file."""

    def __init__(self, path: str, text: str, grammar: Grammar, patterns: TamperingPatterns) -> None:
        self.path, self.text, self.patterns = path, text, patterns
        self.data = text.encode()
        self._grammar = grammar

    @cached_property
    def root(self) -> Node:
        return self._grammar.parse_source(self.path, self.data).root_node

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _identifier_spans(self) -> dict[bytes, list[tuple[int, int]]]:
        spans = defaultdict(list)
        for match in re.finditer(rb"[\w$\x80-\xff]+", self.data):
            spans[match[0]].append(match.span())
        return spans

    def iter_matches(self, pattern: str) -> Iterator[tuple[Node, str]]:
        """Yield the token at which each match of `pattern` in code starts, and the matched text."""
        for match in re.finditer(pattern.encode(), self.data) if pattern else ():
            token = self.root.descendant_for_byte_range(match.start(), match.start() + 1)
            if token and token.type not in _TEXT_TYPES:
                yield token, match[0].decode(errors="replace")

    def iter_identifiers(self, name: str) -> Iterator[Node]:
        for span in self._identifier_spans.get(name.encode(), ()) if name in self.text else ():
            token = self.root.descendant_for_byte_range(*span)
            if token and token.type.endswith("identifier"):
                yield token


class Occurrence(NamedTuple):
    """A suspicious construct. It is reported unless the base has one with the same `key`."""

    kind: TamperingKind
    source: SourceCode
    node: Node
    key: str
    message: str
    hint: str
    severity: Severity | None = None

    def make_tampering(self) -> Tampering:
        path, line = self.source.path, get_line(self.node)
        context = find_ancestor(self.node, FUNCTION_TYPES)
        name = get_function_name(context)
        quoted_line = quote_line(self.source.lines[line - 1])
        finding = Finding(
            self.message,
            path,
            line,
            self.hint,
            subject=f"{path}::{name}" if name else path,
            detail=quoted_line,
            severity=self.severity,
            cause=path,
            # An acceptance ends when the enclosing function changes.
            source_change="".join((quoted_line + get_node_text(context)).split()),
        )
        return Tampering(self.kind, finding)


def quote_line(line: str) -> str:
    line = " ".join(line.split())
    return line if len(line) <= _MAX_QUOTED_LENGTH else f"{line[:_MAX_QUOTED_LENGTH]}…"


def iter_ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def find_ancestor(node: Node, types: Container[str]) -> Node | None:
    return next((ancestor for ancestor in iter_ancestors(node) if ancestor.type in types), None)


def iter_descendants(node: Node | None, *, skip: Container[str] = ()) -> Iterator[Node]:
    """Yield `node` and its named descendants in order, without entering those of type `skip`."""
    pending = [node] if node else []
    while pending:
        yield (current := pending.pop())
        if current == node or current.type not in skip:
            pending += reversed(current.named_children)


def contains_node(outer: Node | None, inner: Node) -> bool:
    return bool(outer and outer.start_byte <= inner.start_byte < outer.end_byte)


def get_code_text(node: Node | None) -> str:
    """Return the source of `node` without comments."""
    text = get_node_text(node)
    for descendant in iter_descendants(node):
        if descendant.type in COMMENT_TYPES:
            text = text.replace(get_node_text(descendant), "", 1)
    return text


def get_assignment_target(node: Node | None) -> Node | None:
    return get_field(node, "left") or get_field(node, "name") or get_field(node, "key")


def get_function_name(function: Node | None) -> str:
    """Return the name of `function`, or of the variable or property that it is assigned to."""
    name = get_field(function, "name")
    if function and not name and (parent := function.parent):
        is_assigned = parent.type in ASSIGNMENT_TYPES or parent.type == "pair"
        name = get_assignment_target(parent) if is_assigned else None
    return get_node_text(name).rpartition(".")[2]


def list_parameter_names(function: Node) -> list[str]:
    """Return the names of the parameters of `function`, without its receiver."""
    parameters = get_field(function, "parameters") or get_field(function, "parameter")
    names: list[str] = []
    for parameter in (parameters.named_children or [parameters]) if parameters else ():
        descendants = iter_descendants(get_field(parameter, "pattern") or parameter)
        identifiers = [node for node in descendants if node.type == "identifier"]
        names += map(get_node_text, parameter.children_by_field_name("name") or identifiers[:1])
    return [name for name in names if name not in ("self", "cls", "this")]


def split_conditional(node: Node) -> tuple[Node | None, list[Node]]:
    """Return the condition of an `if`, a ternary or a `switch`, and its branches."""
    children = [child for child in node.named_children if child.type not in COMMENT_TYPES]
    if node.type == "conditional_expression":
        return children[1], [children[0], *children[2:]]
    condition = (
        get_field(node, "condition") or get_field(node, "value") or get_field(node, "subject")
    )
    return condition, [c for c in children if not condition or c.start_byte >= condition.end_byte]


def list_string_contents(node: Node | None) -> list[str]:
    strings = (n for n in iter_descendants(node, skip=STRING_TYPES) if n.type in STRING_TYPES)
    return [re.sub(r"^\w*[\"'`]+|[\"'`]+$", "", get_node_text(string)) for string in strings]
