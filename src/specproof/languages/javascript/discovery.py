"""Static discovery for Jest, Vitest, Mocha, Jasmine, node:test, Playwright, Cypress and Bun."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from specproof.discovery.builder import SourceFileBuilder
from specproof.discovery.protocol import DiscoveryPatterns, SourceInput, TestDiscovery
from specproof.discovery.tag_annotations import format_annotation_tag
from specproof.languages.javascript import conventions
from specproof.languages.javascript.conventions import (
    CONDITIONAL_SKIP_MODIFIERS,
    CONTAINER_FUNCTIONS,
    PARAMETRIZING_MODIFIERS,
    RUN_MODE_MODIFIERS,
)
from specproof.languages.javascript.grammar import GRAMMAR
from specproof.languages.javascript.skipped_steps import SKIP_SUBSTRING, has_only_skipped_assertions
from specproof.model.sources import WILDCARD, SourceFile, TestContainer, TestDefinition
from specproof.syntax.literals import STRING_TYPES, evaluate_title, list_string_values
from specproof.syntax.nodes import (
    contains_offset,
    filter_by_offsets,
    find_child,
    get_field,
    list_children,
)

_PATTERNS = DiscoveryPatterns(
    "javascript",
    GRAMMAR,
    common_assertions=(b"expect(", b"assert"),
    extra_assertions=rb"\bshould\b|\b(?:expect|assert)\w*`|\b(?:get|find)(?:All)?By[A-Z]\w*\("
    rb"|\bcy\.\w+\(|\bdone\b[,)]|\bdone\(\w"
    rb"|\.(?:ok|(?:not|deep|strict|Deep|Strict)*[eE]quals?|rejects|match)\("
    rb"|\b(?:ok|(?:not|deep|strict|Deep|Strict)*[eE]quals?|rejects|match)\("
    rb"|\bt\.(?!test|skip|todo|diagnostic|log|mock)\w+\(|\bsatisfies\b",
    run_mode_statements=conventions.RUN_MODE_STATEMENTS,
)
_FUNCTION_TYPES = frozenset({"arrow_function", "function_expression", "generator_function"})
_REFERENCE_TYPES = frozenset({"identifier", "call_expression", "member_expression"})
_REPEATING_TYPES = _FUNCTION_TYPES | {
    "for_statement", "for_in_statement", "while_statement", "do_statement",
    "function_declaration", "method_definition",
}  # fmt: skip
_CALL_WRAPPER_TYPES = frozenset({"expression_statement", "await_expression", "unary_expression"})
_GROUPING_STATEMENT_TYPES = frozenset(
    {"for_statement", "for_in_statement", "if_statement", "expression_statement"}
)
_CURRIED_MODIFIERS = frozenset({*PARAMETRIZING_MODIFIERS, *CONDITIONAL_SKIP_MODIFIERS})
_SKIPPING_CALLS = frozenset(
    (modifier, "true" if value else "false")
    for modifier, value in CONDITIONAL_SKIP_MODIFIERS.items()
)
_MAX_MODIFIER_COUNT = 8
_ALIAS_SUBSTRINGS = (b".extend", b"test as ", b"{ it as ", b"? it", b"? test", b"t.fail")
_ALIAS_PATTERN = (
    rb"\b(?:test|it) as (\w+)|\b(?:const|let) (\w+)(?::[^=\n]{1,80})? = "
    rb"(?:(?:\w*[tT]est|it|base)\.extend\b|(?:it|test)\.fail(?:s|ing)\b(?![.(])"
    rb"|[^;\n?]{1,200}\? (?:it|test)(?:\.\w+)? :[^;\n]{0,40})"
)
_XFAIL_FUNCTION_PATTERN = r"\b(?:it|test)\.fail(?:s|ing)?\b"
# A project's wrapper: `itWithDatabase("title", ...)`, `describeOnLinux(...)`, `adminTest(...)`.
_WRAPPER_NAME = re.compile(r"(describe)[A-Z]\w*|(?:it|test)[A-Z]\w*|[a-z]\w*Test")
_CANDIDATE_TEMPLATE = rb"(?:%b)(?:\s*[.(<)]|[A-Z]\w{0,40}\(\s*['\"`])|Test\(\s*['\"`]"
_EMPTY_TABLE = re.compile(r"\.(?:each|for)(?:<[^()]*>)?\(\s*\[\s*(?://.*\s*)*+\](?: as \w+)?\s*\)$")
_TITLE_FORMAT_FIELD = re.compile(r"%%|%[sdifjoOpc#$]|\$(?:#|\w+(?:\.\w+)*)")


class _Context(NamedTuple):
    """What encloses a node."""

    container_index: int = -1
    test_index: int = -1
    is_repeated: bool = False
    """The node is in a loop, or in a function that may be called more than once."""
    uncollected_reason: str = ""
    """Why the node is never evaluated, if that is certain."""


class _Callee(NamedTuple):
    """`test.skip.each(rows)` has the name `test`, and the modifiers `each` and `skip`."""

    name: str
    modifiers: list[str]


class _JavaScriptVisitor:
    def __init__(self, source: SourceInput) -> None:
        data = source.data
        self._builder = SourceFileBuilder(source.path, data, _PATTERNS)
        self._data = data
        self._has_skipped_step = SKIP_SUBSTRING in data
        self._modifiers_by_alias: dict[str, list[str]] = {}
        if any(substring in data for substring in _ALIAS_SUBSTRINGS):
            for match in re.finditer(_ALIAS_PATTERN, data):
                modifiers = _list_implied_modifiers(match[0].decode(errors="replace"))
                self._modifiers_by_alias[(match[1] or match[2]).decode()] = modifiers
        self._declaring_names = {
            *conventions.TEST_FUNCTIONS,
            *CONTAINER_FUNCTIONS,
            *self._modifiers_by_alias,
        }
        alternatives = "|".join(sorted(self._declaring_names)).encode()
        self._candidate_offsets = self._builder.find_offsets(
            re.compile(_CANDIDATE_TEMPLATE % alternatives)
        )
        self._pending: list[tuple[Node, _Context]] = []

    def visit_file(self) -> SourceFile:
        self._push_children(self._builder.root, _Context())
        while self._pending:
            statement, context = self._pending.pop()
            node = statement
            while node.type in _CALL_WRAPPER_TYPES and (children := list_children(node)):
                node = children[0]
            if node.type == "call_expression" and self._visit_call(node, statement, context):
                continue
            if statement.type in _GROUPING_STATEMENT_TYPES and context.test_index < 0:
                self._builder.add_span(statement)
            if node.type in _REPEATING_TYPES:
                context = context._replace(is_repeated=True)
            if reason := self._find_dead_code_reason(node):
                context = context._replace(uncollected_reason=reason)
            self._push_children(node, context)
        return self._builder.build_file()

    def _find_dead_code_reason(self, node: Node) -> str:
        parent = node.parent if node.type in ("statement_block", "function_declaration") else None
        if parent is None:
            return ""
        if node.type == "function_declaration":
            name = self._builder.get_field_text(node, "name")
            is_module = b"import " in self._data or b"require(" in self._data
            is_unused = (
                is_module and parent.type != "export_statement" and self._word_counts[name] == 1
            )
            return f"nothing calls `{name}`, which defines it" if is_unused else ""
        is_dead = parent.type == "if_statement" and self._builder.get_field_text(
            parent, "condition"
        ) in ("(false)", "(0)")
        return "it is defined under a condition that is never true" if is_dead else ""

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(re.findall(r"[\w$]+", self._data.decode(errors="replace")))

    def _push_children(self, node: Node, context: _Context) -> None:
        """Schedule the children of `node` that may define a test, in source order."""
        if contains_offset(node, self._candidate_offsets):
            children = filter_by_offsets(node.named_children, self._candidate_offsets)
            self._pending += reversed([(child, context) for child in children])

    def _push_body(self, body: Node, context: _Context) -> None:
        if body.type == "statement_block":
            self._push_children(body, context)
        elif contains_offset(body, self._candidate_offsets):
            self._pending.append((body, context))

    def _visit_call(self, call: Node, statement: Node, context: _Context) -> bool:
        """Record `call` if it defines or skips a test or container. Return whether it does."""
        callee = self._parse_callee(call, context)
        if callee is None:
            return False
        builder, modifiers = self._builder, callee.modifiers
        arguments = list_children(call.child_by_field_name("arguments"))
        callback = next((node for node in arguments if node.type in _FUNCTION_TYPES), None)
        if not _is_definition(callee, arguments, callback, context):
            return self._apply_scope_mode(callee, arguments, statement, context)
        title = self._get_title(arguments[0], modifiers)
        body = get_field(callback or self._find_wrapped_callback(arguments[-1]), "body")
        is_repeated = context.is_repeated or not PARAMETRIZING_MODIFIERS.isdisjoint(modifiers)
        reason = context.uncollected_reason
        if is_repeated and _EMPTY_TABLE.search(builder.get_field_text(call, "function")):
            reason = "its table has no rows"
        if callee.name in CONTAINER_FUNCTIONS or not conventions.CONTAINER_MODIFIERS.isdisjoint(
            modifiers
        ):
            index = builder.add_container(title, call, statement, context.container_index)
            owner: TestDefinition | TestContainer = builder.file.containers[index]
            body_context = _Context(index, -1, is_repeated, reason)
        else:
            test = builder.add_test(title, call, statement, body, context.container_index)
            test.is_parametrized, test.parent = is_repeated, context.test_index
            test.uncollected_reason = reason
            if self._has_skipped_step and body and has_only_skipped_assertions(body):
                test.mode, test.has_unreported_skip = "skip", True
            if callback is None and _REFERENCE_TYPES.isdisjoint(
                node.type for node in arguments[1:]
            ):
                test.mode, test.body = "todo", "empty"
            owner, test_index = test, len(builder.file.tests) - 1
            body_context = _Context(context.container_index, test_index, is_repeated, reason)
        owner.has_string_title = True
        if len(arguments) > 2 or callback is None:
            modifiers = modifiers + self._apply_options(arguments, owner)
        self._apply_modifiers(owner, callee.name, modifiers, body_context.container_index)
        if body is not None:
            self._push_body(body, body_context)
        return True

    def _parse_callee(self, call: Node, context: _Context) -> _Callee | None:
        """Return the callee of `call` if it is a test or container function."""
        builder = self._builder
        modifiers: list[str] = []
        argument_text = ""
        node = call.child_by_field_name("function")
        while node is not None and node.type != "identifier":
            if node.type == "call_expression":
                argument_text = builder.get_field_text(node, "arguments")[1:-1].strip()
                node = get_field(node, "function")
                if builder.get_field_text(node, "property") not in _CURRIED_MODIFIERS:
                    return None
            elif node.type == "member_expression" and len(modifiers) < _MAX_MODIFIER_COUNT:
                name = builder.get_field_text(node, "property")
                modifiers.append("skip" if (name, argument_text) in _SKIPPING_CALLS else name)
                node = get_field(node, "object")
            elif node.type == "parenthesized_expression":
                return self._parse_conditional_callee(node, modifiers)
            else:
                return None
        name = builder.get_text(node)
        is_in_test = context.test_index >= 0
        # `regex.test(text)` passes here too, but it has no callback.
        if modifiers[-1:] == ["test"] and (is_in_test or name in conventions.TEST_NAMESPACES):
            name = modifiers.pop()
        if name not in self._declaring_names:
            return None if modifiers or is_in_test else _parse_wrapper_callee(name, call)
        modifiers += self._modifiers_by_alias.get(name, ())
        return _Callee(name, modifiers) if conventions.MODIFIERS.issuperset(modifiers) else None

    def _parse_conditional_callee(self, node: Node, modifiers: list[str]) -> _Callee | None:
        """Parse `(ready ? it : it.skip)`, which defines a test that may run."""
        source_text = self._builder.get_text(node)[-200:]
        branch = re.search(r"[?:]\s*(\w+)\s*[:)]", source_text)
        if branch is None or branch[1] not in self._declaring_names:
            return None
        return _Callee(branch[1], modifiers + _list_implied_modifiers(source_text))

    def _apply_scope_mode(
        self, callee: _Callee, arguments: list[Node], statement: Node, context: _Context
    ) -> bool:
        """Apply Playwright's bare `test.skip()` to its container or file. Return if it is one."""
        mode = RUN_MODE_MODIFIERS.get(callee.modifiers[0]) if len(callee.modifiers) == 1 else None
        is_unconditional = not arguments or arguments[0].type == "true"
        if mode is None or not is_unconditional or context.test_index >= 0 or context.is_repeated:
            return False
        parent = statement.parent or statement
        if parent.type == "program":
            self._builder.file_mode = mode
        elif context.container_index >= 0 and (parent.parent or parent).type in _FUNCTION_TYPES:
            self._builder.file.containers[context.container_index].mode = mode
        return True

    def _get_title(self, argument: Node, modifiers: list[str]) -> str:
        if argument.type in _FUNCTION_TYPES:
            return self._builder.get_field_text(argument, "name")
        title = evaluate_title(argument, self._data)
        if PARAMETRIZING_MODIFIERS.isdisjoint(modifiers):
            return title
        return _TITLE_FORMAT_FIELD.sub(lambda match: "%" if match[0] == "%%" else WILDCARD, title)

    def _find_wrapped_callback(self, argument: Node) -> Node | None:
        """Return the callback in an Angular wrapper such as `fakeAsync(() => ...)`."""
        wrapper_name = self._builder.get_field_text(argument, "function")
        if wrapper_name in ("fakeAsync", "waitForAsync", "inject"):
            return find_child(get_field(argument, "arguments"), *_FUNCTION_TYPES)
        return None

    def _apply_options(
        self, arguments: list[Node], owner: TestDefinition | TestContainer
    ) -> list[str]:
        """Give `owner` the tags in an options object. Return the modifiers that it enables."""
        modifiers = []
        for pair in [*list_children(node) for node in arguments if node.type == "object"]:
            key, value = self._get_property_key(pair), get_field(pair, "value")
            if value is None:
                continue
            if key in RUN_MODE_MODIFIERS or key == conventions.FOCUS_MODIFIER:
                if value.type == "true" or (value.type in STRING_TYPES and value.named_child_count):
                    modifiers.append(key)
            elif key in ("annotation", "annotations", "meta"):
                for annotation in list_children(value) if value.type == "array" else [value]:
                    self._apply_annotation(annotation, owner)
            else:
                self._add_tag(owner, key, list_string_values(value, self._data), value)
        return modifiers

    def _apply_annotation(self, annotation: Node, owner: TestDefinition | TestContainer) -> None:
        """Tag `owner` with `{ type: "covers", description: "AC-1" }` or `{ covers: "AC-1" }`."""
        values_by_key = {
            self._get_property_key(pair): list_string_values(value, self._data)
            for pair in list_children(annotation)
            if (value := get_field(pair, "value"))
        }
        if annotation_types := values_by_key.get("type"):
            values_by_key = {annotation_types[0]: values_by_key.get("description", [])}
        for key, values in values_by_key.items():
            self._add_tag(owner, key, values, annotation)

    def _get_property_key(self, pair: Node) -> str:
        return self._builder.get_field_text(pair, "key").strip("'\"")

    def _add_tag(
        self, owner: TestDefinition | TestContainer, name: str, values: list[str], node: Node
    ) -> None:
        text = format_annotation_tag(name, values)
        owner.tag_texts += self._builder.make_tag_texts(text, node, "annotation")

    def _apply_modifiers(
        self,
        owner: TestDefinition | TestContainer,
        function_name: str,
        modifiers: list[str],
        container_index: int,
    ) -> None:
        modes = [RUN_MODE_MODIFIERS[name] for name in modifiers if name in RUN_MODE_MODIFIERS]
        if "skip" in modes or function_name in conventions.SKIPPED_FUNCTIONS:
            owner.mode = "skip"
        elif modes:
            owner.mode = modes[0]
        if (
            conventions.FOCUS_MODIFIER in modifiers
            or function_name in conventions.FOCUSED_FUNCTIONS
        ):
            self._builder.set_focus(owner, container_index)


def _list_implied_modifiers(source_text: str) -> list[str]:
    """Return `fails` if the test function in `source_text` may be an expected failure.

    Runners report such a test as passed in either case, so its result is no evidence.
    """
    return ["fails"] if re.search(_XFAIL_FUNCTION_PATTERN, source_text) else []


def _parse_wrapper_callee(name: str, call: Node) -> _Callee | None:
    """Return the callee that `name` wraps, if `call` passes it a title and a callback."""
    match = _WRAPPER_NAME.fullmatch(name)
    types = [node.type for node in list_children(get_field(call, "arguments"))] if match else []
    if match and len(types) == 2 and types[0] in STRING_TYPES and types[1] in _FUNCTION_TYPES:
        return _Callee(match[1] or "test", [])
    return None


def _is_definition(
    callee: _Callee, arguments: list[Node], callback: Node | None, context: _Context
) -> bool:
    """Return whether calling `callee` with `arguments` defines a test or container."""
    if not arguments:
        return False
    is_in_test = context.test_index >= 0
    if callback is not None:
        # In Playwright's `test.skip(({ browserName }) => ..., "reason")`, it is a condition.
        can_omit_title = "describe" in callee.modifiers or not callee.modifiers
        return callback != arguments[0] or (can_omit_title and not is_in_test)
    if is_in_test:
        return False
    has_title = arguments[0].type in STRING_TYPES
    other_types = [node.type for node in arguments[1:] if node.type != "object"]
    if other_types:
        return other_types[0] in _REFERENCE_TYPES and (
            has_title or RUN_MODE_MODIFIERS.keys().isdisjoint(callee.modifiers)
        )
    return has_title or "todo" in callee.modifiers


DISCOVERY = TestDiscovery(lambda source: _JavaScriptVisitor(source).visit_file())
