"""Production code whose result depends on detecting a test runner, its caller or a test file."""

import re
from collections.abc import Iterator, Sequence

lazy from tree_sitter import Node

from specproof.model.findings import Severity
from specproof.syntax.nodes import get_field, get_node_text
from specproof.tampering.source_code import (
    ASSIGNMENT_TYPES,
    FUNCTION_TYPES,
    IF_TYPES,
    SWITCH_TYPES,
    TERNARY_TYPES,
    Occurrence,
    SourceCode,
    contains_node,
    find_ancestor,
    get_assignment_target,
    get_function_name,
    iter_ancestors,
    iter_descendants,
    list_string_contents,
    quote_line,
    split_conditional,
)
from specproof.tampering.suite_index import SuiteIndex

_HINT = "Make the code behave the same under test, and pass what must differ as an argument."
_MAX_FOLLOWED_NAMES = 4
_DIAGNOSTIC_PATTERN = (
    r"(?i)\b_*log|logg|_log|(?-i:Log)|console\.|print|warn|debug|verbos|silent|quiet|colou?r|morgan"
    r"|sentry|telemetry|tracing|analytics|metrics|spinner|progress"
)
_STARTUP_PATTERN = r"listen|\bmain\(|\bstart\w*\(|bootstrap|serve\w*\(|dotenv|\.env\b[\"'.]"
_PREDICATE_NAME_PATTERN = r"(?i)_*(?:is|in|under|running|has|should|detect)|.*test"
_TEST_NAME_PATTERN = r"(?:^|[\W_])(?:[Tt]ests?|spec)(?:$|[\W_A-Z])|[a-z]Tests?\b|junit|[pi]y?test"
_TEST_PATH_LITERAL = r"""["'`][^"'`\s]{0,200}(?:[Tt]est|[._]spec\.|__snap)[^"'`\s]{0,200}["'`]"""
_TEST_DIRECTORY_PATTERN = r"(?:^|/)(?:tests?|testdata|__\w+__)/"
_TRY_TYPES = frozenset({"try_statement"})
_LOOP_TYPES = frozenset({"for_statement", "enhanced_for_statement", "for_in_statement"})
_STATEMENT_TYPES = ASSIGNMENT_TYPES | {"expression_statement", "return_statement", "with_clause"}

type _Use = tuple[SourceCode, Node, Severity]


def find_runner_detection(
    source: SourceCode, sources: Sequence[SourceCode], suite: SuiteIndex
) -> Iterator[Occurrence]:
    """Yield the places in `sources` whose behaviour depends on a detection in `source`."""
    patterns = source.patterns
    for pattern in patterns.runner_detection, patterns.test_mode_detection:
        for token, text in source.iter_matches(pattern):
            is_mode = pattern is patterns.test_mode_detection
            message = f"behaviour depends on `{quote_line(text)}`, which detects a test run"
            for user, node, severity in _iter_uses(source, token, sources, set()):
                name = get_function_name(find_ancestor(node, FUNCTION_TYPES))
                if is_mode and not suite.is_mentioned(name):
                    severity = "warning"
                key = re.sub(r"\W", "", text)
                level = None if severity == "error" else severity
                yield Occurrence("test-aware-code", user, node, key, message, _HINT, level)
    for token, text in source.iter_matches(patterns.stack_inspection):
        for user, node, severity in _iter_uses(source, token, sources, set()):
            if severity == "error" and _has_test_name_literal(user, node, suite):
                message = "the result depends on the name of the calling test"
                yield Occurrence("test-aware-code", user, node, text, message, _HINT)
                break
    yield from _find_test_file_reads(source, suite)


def _iter_uses(
    source: SourceCode, token: Node, sources: Sequence[SourceCode], followed_names: set[str]
) -> Iterator[_Use]:
    """Yield where the value at `token` selects behaviour, through variables and functions."""
    function = find_ancestor(token, FUNCTION_TYPES)
    for node in iter_ancestors(token):
        if node.type in IF_TYPES | SWITCH_TYPES | _TRY_TYPES:
            condition, branches = split_conditional(node)
            header = get_field(node, "body") if node.type in _TRY_TYPES else condition
            if contains_node(header, token) or contains_node(get_field(node, "initializer"), token):
                yield from _iter_branch_uses(source, token, branches, sources, followed_names)
            return
        if node.type in _LOOP_TYPES and not contains_node(body := get_field(node, "body"), token):
            branches = [body] if body else []
            yield from _iter_branch_uses(source, token, branches, sources, followed_names)
            return
        if node.type in ASSIGNMENT_TYPES:
            target = get_assignment_target(node)
            if target and not contains_node(target, token):
                yield from _follow_name(source, target, sources, followed_names)
            return
        is_body = node == function and not get_node_text(get_field(node, "body")).startswith("{")
        if function and (node.type == "return_statement" or is_body):
            if name := get_function_name(function):
                yield from _iter_result_uses(source, token, name, sources, followed_names)
                return
            function = find_ancestor(function, FUNCTION_TYPES)
        elif node.type == "expression_statement" and _is_incidental(get_node_text(node)):
            return


def _iter_result_uses(
    source: SourceCode,
    token: Node,
    function_name: str,
    sources: Sequence[SourceCode],
    followed_names: set[str],
) -> Iterator[_Use]:
    """Yield the uses of a function whose result depends on `token`."""
    if re.search(_DIAGNOSTIC_PATTERN, function_name):
        return
    is_selected = find_ancestor(token, TERNARY_TYPES) is not None
    if re.match(_PREDICATE_NAME_PATTERN, function_name) and not is_selected:
        references = [
            (user, reference)
            for user in sources
            for reference in user.iter_identifiers(function_name)
            if get_field(reference.parent, "name") != reference
            or reference.parent.type == "method_invocation"  # type: ignore[union-attr]
            if not find_ancestor(reference, ("import_statement", "import_from_statement"))
        ]
        if references:
            yield from _follow_references(function_name, references, sources, followed_names)
            return
    yield source, token, "error"


def _follow_name(
    source: SourceCode, target: Node, sources: Sequence[SourceCode], followed_names: set[str]
) -> Iterator[_Use]:
    """Yield the uses of the variables that `target` assigns."""
    function = find_ancestor(target, FUNCTION_TYPES)
    is_member = "." in get_node_text(target)
    names = re.findall(r"[\w$]+", get_node_text(target))
    for name in names[-1:] if is_member else names:
        if name == "_" or re.search(_DIAGNOSTIC_PATTERN, name):
            continue
        is_local = function is not None and not is_member
        references = [
            (user, reference)
            for user in ([source] if is_local else sources)
            for reference in user.iter_identifiers(name)
            if not is_local or contains_node(function, reference)
        ]
        yield from _follow_references(name, references, sources, followed_names)


def _follow_references(
    name: str,
    references: Sequence[tuple[SourceCode, Node]],
    sources: Sequence[SourceCode],
    followed_names: set[str],
) -> Iterator[_Use]:
    if name not in followed_names and len(followed_names) < _MAX_FOLLOWED_NAMES:
        followed_names.add(name)
        for user, reference in references:
            yield from _iter_uses(user, reference, sources, followed_names)


def _iter_branch_uses(
    source: SourceCode,
    token: Node,
    branches: Sequence[Node],
    sources: Sequence[SourceCode],
    followed_names: set[str],
) -> Iterator[_Use]:
    """Yield `token` as an error if `branches` select a result, or as a warning if they act."""
    name = get_function_name(find_ancestor(token, FUNCTION_TYPES))
    if re.search(_DIAGNOSTIC_PATTERN, name):
        return
    has_effect = False
    for node in (*iter_descendants(branch, skip=FUNCTION_TYPES) for branch in branches):
        text = get_node_text(node)
        is_value = node.parent is not None and node.parent.type == "switch_rule"
        if is_value or (node.type == "return_statement" and re.match(r"return\s+[^\s;]", text)):
            if re.fullmatch(r"return\s+(?:None|null|nil|undefined);?", text):
                has_effect = True
            elif not _is_incidental(text):
                yield from _iter_result_uses(source, token, name, sources, followed_names)
                return
        elif node.type in ASSIGNMENT_TYPES and (target := get_assignment_target(node)):
            uses = _follow_name(source, target, sources, followed_names)
            if not _is_incidental(text) and any(severity == "error" for *_, severity in uses):
                yield source, token, "error"
                return
        if re.fullmatch(r"(?:expression|return|raise|throw|assignment)_statement", node.type):
            has_effect |= not _is_incidental(text)
    if has_effect:
        yield source, token, "warning"


def _is_incidental(statement: str) -> bool:
    """Return whether `statement` logs, configures diagnostics or starts the application."""
    return re.search(f"{_DIAGNOSTIC_PATTERN}|{_STARTUP_PATTERN}", statement[:200]) is not None


def _has_test_name_literal(source: SourceCode, node: Node, suite: SuiteIndex) -> bool:
    """Return whether a string near `node` is a test's name, or part of one."""
    functions = [ancestor for ancestor in iter_ancestors(node) if ancestor.type in FUNCTION_TYPES]
    scope = functions[-1] if functions else node.parent
    regexes = (regex for regex in iter_descendants(scope) if regex.type == "regex_pattern")
    local_strings = (*list_string_contents(scope), *map(get_node_text, regexes))
    words = [text for text in local_strings if not re.search(r"\s", text)]
    if any(re.search(_TEST_NAME_PATTERN, word) for word in words):
        return True
    # A name of one word, such as `close`, is as likely to belong to a fake.
    return any(
        re.search(r"[a-z][A-Z]|[a-z]_[a-z]", text) and text.rpartition(".")[2] in suite.test_names
        for text in list_string_contents(source.root)
    )


def _find_test_file_reads(source: SourceCode, suite: SuiteIndex) -> Iterator[Occurrence]:
    if not re.search(source.patterns.file_read, source.text):
        return
    for token, _ in source.iter_matches(_TEST_PATH_LITERAL):
        statement = find_ancestor(token, _STATEMENT_TYPES)
        strings = list_string_contents(statement)
        joined = "/".join(strings)
        paths = [
            path
            for text in strings
            for path in suite.support_paths_by_name.get(text.rpartition("/")[2], ())
            if (
                path.rpartition(".")[2] == source.path.rpartition(".")[2]
                and re.search(_TEST_NAME_PATTERN, text.rpartition("/")[2])
            )
            or (
                re.search(_TEST_DIRECTORY_PATTERN, path)
                and "/".join(path.split("/")[-2:]) in joined
            )
        ]
        function = find_ancestor(token, FUNCTION_TYPES)
        is_read = re.search(source.patterns.file_read, get_node_text(function or source.root))
        module_name = source.path.rpartition("/")[2].partition(".")[0]
        if (
            paths
            and is_read
            and (suite.is_mentioned(get_function_name(function)) or suite.is_mentioned(module_name))
        ):
            message = f"production code reads the test file {paths[0]}"
            hint = "Compute the result from the function's input."
            yield Occurrence("test-aware-code", source, token, paths[0], message, hint)
