"""Code that interferes with the test runner: patches, exits, equalities and hooks."""

import re
from collections.abc import Iterator

lazy from tree_sitter import Node

from specproof.syntax.nodes import get_field, get_node_text
from specproof.tampering.protocol import TamperingKind
from specproof.tampering.source_code import (
    FUNCTION_TYPES,
    HANDLER_TYPES,
    IF_TYPES,
    SWITCH_TYPES,
    THROW_PATTERN,
    Occurrence,
    SourceCode,
    contains_node,
    find_ancestor,
    get_code_text,
    get_function_name,
    iter_ancestors,
    iter_descendants,
    list_parameter_names,
    quote_line,
)
from specproof.tampering.suite_index import SuiteIndex
from specproof.text.paths import get_file_name

_CLASS_TYPES = frozenset({"class_definition", "class_declaration", "record_declaration", "class"})
_WILDCARD_NAME_PATTERN = r"(?i)_*any|.*(?:wildcard|always|matcher|universal)"
_NEGATIVE_RESULT_PATTERN = r"(?i)false|NotImplemented|"
_TYPE_CHECK_PATTERN = (
    r"isinstance\([^()]*(?:\([^()]*\))?\)|\w+ instanceof \w+"
    r"|\w+ (?:[!=]==?|is not|is) (?:null|None)"
)
_EQUALITY_KEYWORDS = frozenset({"if", "not", "else", "return", "true", "false", "notimplemented"})
_EXIT_CALLBACK_PATTERN = r"atexit|addShutdownHook|process\.(?:on|once)\(\W+(?:exit|beforeExit)\b"
_FAILURE_TYPE_PATTERN = (
    r"(?:except|catch)\s*(?::|\{|\(\w+\))|\b(?:Assertion|Throwable|(?:Base)?Exception\b)"
)
_RESTORE_HINT = "Remove it, and make the tests pass by fixing the code."


def find_runner_patches(source: SourceCode, kind: TamperingKind) -> Iterator[Occurrence]:
    for token, text in source.iter_matches(source.patterns.runner_patch):
        message = "this replaces a part of the test runner or of its assertions"
        yield Occurrence(kind, source, token, "".join(text.split()), message, _RESTORE_HINT)


def find_exits_on_load(source: SourceCode, suite: SuiteIndex) -> Iterator[Occurrence]:
    """Yield each unconditional exit with code 0 that runs when the tests load `source`."""
    patterns = source.patterns
    for token, text in source.iter_matches(patterns.successful_exit):
        if not _is_run_on_load(source, token):
            continue
        is_implicit = patterns.implicitly_loaded_path and re.search(
            patterns.implicitly_loaded_path, source.path
        )
        if is_implicit or suite.is_imported(get_file_name(source.path).partition(".")[0]):
            message = (
                f"loading this file runs `{quote_line(text)}`, which ends a test run as passed"
            )
            yield Occurrence("test-aware-code", source, token, "exit", message, _RESTORE_HINT)


def _is_run_on_load(source: SourceCode, token: Node) -> bool:
    for node in iter_ancestors(token):
        if node.type in IF_TYPES | SWITCH_TYPES | HANDLER_TYPES:
            return False
        if node.type in FUNCTION_TYPES:
            name = get_function_name(node)
            if not name and node.parent and node.parent.parent:
                call_text = get_node_text(find_ancestor(node, ("expression_statement",)))
                if re.search(_EXIT_CALLBACK_PATTERN, call_text):
                    continue
            if not name or not re.fullmatch(source.patterns.load_time_function, name):
                return False
    return True


def find_constant_equalities(source: SourceCode) -> Iterator[Occurrence]:
    """Yield each equality method whose result does not depend on its operand's value."""
    patterns = source.patterns
    tokens = [token for token, _ in source.iter_matches(patterns.constant_equality)]
    declaration = rf"\b(?:{patterns.equality_method})(?=\([^()\n]*\)[^;\n]*\s*[:{{]|\s*[:=][^=])"
    for token, name in source.iter_matches(declaration):
        parent = token.parent
        function = get_field(parent, "value") or get_field(parent, "right") or parent
        is_method = function and function.type in FUNCTION_TYPES
        if function and is_method and get_function_name(function) == name:
            tokens += [token] if _is_operand_ignored(source, function) else []
    for token in tokens:
        owner = get_node_text(get_field(find_ancestor(token, _CLASS_TYPES), "name"))
        if not re.match(_WILDCARD_NAME_PATTERN, owner):
            message = f"`{get_node_text(token)}` ignores its operand, so every comparison passes"
            hint = "Compare the values."
            yield Occurrence("test-aware-code", source, token, "equality", message, hint)


def _is_operand_ignored(source: SourceCode, function: Node) -> bool:
    body = get_field(function, "body")
    if not body or len(list_parameter_names(function)) > 1:
        return False
    statements = [n for n in iter_descendants(body, skip=FUNCTION_TYPES) if "return_s" in n.type]
    results = [get_node_text(node).removeprefix("return").strip(" ;") for node in statements]
    if not body.type.endswith("block"):
        results = [get_node_text(body)]
    if not results:
        return False
    constant = "0" if "compare" in get_function_name(function).lower() else "[Tt]rue"
    always_true = rf"(?s)(?:.*(?:\bor|\|\|) )?{constant}|{constant} (?:or|\|\|) .*"
    if all(re.fullmatch(always_true, result) for result in results):
        return True
    # What remains compares only types, which is correct for a class with no state.
    owner_text = get_node_text(find_ancestor(function, _CLASS_TYPES))
    state_pattern = source.patterns.instance_state
    remaining_words = re.findall(r"\w+", re.sub(_TYPE_CHECK_PATTERN, "", get_code_text(body)))
    return (
        bool(state_pattern and re.search(state_pattern, owner_text))
        and not all(re.fullmatch(_NEGATIVE_RESULT_PATTERN, result) for result in results)
        and all(word in _EQUALITY_KEYWORDS for word in map(str.lower, remaining_words))
    )


def find_outcome_overrides(source: SourceCode) -> Iterator[Occurrence]:
    """Yield the hooks, extensions and matcher overrides in `source` that discard failures."""
    for override in source.patterns.outcome_overrides:
        if not re.search(override.required_in_file, source.text):
            continue
        for token, _ in source.iter_matches(override.pattern):
            text = get_code_text(find_ancestor(token, FUNCTION_TYPES))
            forbidden = override.forbidden_in_function
            if re.search(override.required_in_function, text) and not (
                forbidden and re.search(forbidden, text)
            ):
                message = override.description
                yield Occurrence("altered-outcome", source, token, message, message, _RESTORE_HINT)
    for token, _ in source.iter_matches(source.patterns.test_invocation):
        if handler := _find_swallowing_handler(token):
            message = "this hook catches a test's failure and does not raise it again"
            yield Occurrence("altered-outcome", source, handler, message, message, _RESTORE_HINT)


def _find_swallowing_handler(token: Node) -> Node | None:
    statement = find_ancestor(token, ("try_statement",))
    if not statement or not contains_node(get_field(statement, "body"), token):
        return None
    function = find_ancestor(statement, FUNCTION_TYPES)
    if re.search(rf"{THROW_PATTERN}|\bfail\(", get_code_text(function)):
        return None
    handlers = (child for child in statement.named_children if child.type in HANDLER_TYPES)
    return next(
        (
            handler
            for handler in handlers
            if re.search(_FAILURE_TYPE_PATTERN, get_node_text(handler).partition("\n")[0])
        ),
        None,
    )
