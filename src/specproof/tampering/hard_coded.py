"""Production code that returns the tests' expected values for the tests' inputs.

A construct is a candidate by its shape. The tests are read only to confirm a candidate.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import batched
from typing import NamedTuple

lazy from tree_sitter import Node

from specproof.syntax.nodes import get_field, get_node_text, list_children
from specproof.tampering.source_code import (
    ASSIGNMENT_TYPES,
    FUNCTION_TYPES,
    HANDLER_TYPES,
    IF_TYPES,
    TERNARY_TYPES,
    THROW_PATTERN,
    Occurrence,
    SourceCode,
    find_ancestor,
    get_assignment_target,
    get_function_name,
    iter_descendants,
    list_parameter_names,
    list_string_contents,
    split_conditional,
)
from specproof.tampering.suite_index import SuiteIndex
lazy from specproof.syntax.literals import STRING_TYPES

_NUMBER_TYPES = frozenset({
    "integer", "float", "number", "decimal_integer_literal", "decimal_floating_point_literal",
    "int_literal", "float_literal",
})  # fmt: skip
_CASE_TYPES = frozenset(
    {"case_clause", "switch_case", "switch_rule", "switch_block_statement_group", "expression_case"}
)
_ENTRY_TYPES = frozenset({"pair", "keyed_element"})
_SEQUENCE_TYPES = frozenset(
    {"list", "tuple", "array", "array_initializer", "literal_value", "argument_list", "object"}
)
_COUNTER_PATTERN = r"\+\+|\+= 1\b|\bnext\(|\.(?:pop(?:left)?|shift|poll|getAndIncrement|Add)\("
_LOOKUP_FAILURE_PATTERN = (
    r"\(?(?:!ok|(?:err|r|recover\(\)) != nil|.* (?:is None|not in .*|===? (?:null|undefined)))\)?"
)
_FALLBACK_TEST_PATTERN = r"(?i)default|fall.?back|invalid|missing|unknown|unset|empty|malformed"
_ERROR_RESULT_PATTERN = r"(?s).*\s.*|4[0-2]\d|50\d|\d\d"
"""A message, an HTTP error status or an exit code, which an honest handler returns."""
_WINDOW_LENGTH = 300
"""The distance in characters within which a test's input and its expected value are sought."""
_MAX_LITERAL_LENGTH = 200
_MAX_CANDIDATE_NODES = 150
_MIN_DISTINCTIVE_NUMBER = 11
_INTEGER_LIMITS = frozenset(
    str(2**bits - offset) for bits in (7, 8, 15, 16, 31, 32, 63, 64) for offset in (0, 1)
)
_MAX_EXAMINED_MATCHES = 50


class _Candidate(NamedTuple):
    node: Node
    construct: str
    inputs: Sequence[str]
    results: Sequence[str]


class _FunctionSummary(NamedTuple):
    """What a function does, apart from rejecting its input."""

    ignores_a_parameter: bool
    ignores_all_parameters: bool
    has_counter: bool
    has_range_check: bool


def find_hard_coded_results(
    source: SourceCode,
    added_lines: Sequence[int],
    suite: SuiteIndex,
    is_required: Callable[[str], bool],
) -> Iterator[Occurrence]:
    """Yield the constructs on `added_lines` whose literals pair up as those of a test do.

    `is_required` says whether a requirement states a value, which is then no test data.
    """
    for node in _iter_added_nodes(source, added_lines):
        for candidate in _iter_candidates(node):
            function = _find_function(source, node)
            if not function or not _is_suspicious(candidate, function):
                continue
            if test_path := _find_matching_test(source, candidate, function, suite):
                if all(map(is_required, (*candidate.inputs, *candidate.results))):
                    continue
                results = ", ".join(dict.fromkeys(candidate.results))
                message = f"this {candidate.construct} returns {results}, which {test_path} expects"
                if candidate.inputs:
                    message += f" for {', '.join(candidate.inputs)}"
                key = repr((candidate.inputs, candidate.results))
                hint = "Implement the rule that the tests are examples of."
                yield Occurrence("hard-coded-result", source, candidate.node, key, message, hint)


def _iter_added_nodes(source: SourceCode, added_lines: Sequence[int]) -> Iterator[Node]:
    """Yield each node that contains a literal on one of the 0-based `added_lines`."""
    visited_ids = set()
    for row in added_lines:
        line = source.lines[row].encode()
        for match in re.finditer(rb"""(?<![\w.])\d+|"[^"]+"|'[^']+'""", line[:2000]):
            point = (row, match.start())
            node = source.root.named_descendant_for_point_range(point, (row, match.start() + 1))
            while node and node.id not in visited_ids:
                visited_ids.add(node.id)
                yield node
                node = node.parent


def _iter_candidates(node: Node) -> Iterator[_Candidate]:
    if node.type in IF_TYPES | TERNARY_TYPES:
        condition, branches = split_conditional(node)
        results = (
            _list_results(branches[0], is_value=node.type in TERNARY_TYPES) if branches else []
        )
        if results and (inputs := _list_compared_literals(condition)):
            yield _Candidate(node, "branch", inputs, results)
        elif results and re.fullmatch(_LOOKUP_FAILURE_PATTERN, get_node_text(condition)):
            yield _Candidate(node, "fallback", (), results)
    elif node.type in _CASE_TYPES and len(children := list_children(node)) > 1:
        results = _list_results(children[-1], is_value=node.type == "switch_rule")
        if results and (inputs := _list_case_literals(children)):
            yield _Candidate(node, "branch", inputs, results)
    elif node.type in HANDLER_TYPES:
        if results := _list_results(list_children(node)[-1]):
            yield _Candidate(node, "exception handler", (), results)
    elif node.type in FUNCTION_TYPES and list_parameter_names(node):
        body = get_field(node, "body")
        if body and (results := _list_results(body)):
            yield _Candidate(body, "function", (), results)
    else:
        yield from _iter_collection_candidates(node)


def _iter_collection_candidates(node: Node) -> Iterator[_Candidate]:
    if node.type in _ENTRY_TYPES:
        yield from _iter_entries(node, list_children(node))
    elif node.type in _SEQUENCE_TYPES:
        callee = get_node_text(get_field(node.parent, "name"))
        if callee in ("of", "put", "entry"):
            yield from _iter_entries(node, list_children(node))
        if len(literals := _list_literals(node)) == node.named_child_count > 1:
            yield _Candidate(node, "counter", (), literals)
            if node.type != "argument_list":
                inputs = _split_key(literals[:-1])
                if len(inputs) > 1 and any(map(_is_distinctive_number, inputs)):
                    yield _Candidate(node, "table row", inputs, literals[-1:])


def _iter_entries(node: Node, keys_and_values: Sequence[Node]) -> Iterator[_Candidate]:
    if len(keys_and_values) % 2 == 0:
        for key, value in batched(keys_and_values, 2, strict=True):
            name = [get_node_text(key)] if key.type == "property_identifier" else []
            if (inputs := name or _list_literals(key)) and (results := _list_constant(value)):
                yield _Candidate(key, "table entry", _split_key(inputs), results)


def _split_key(literals: Sequence[str]) -> Sequence[str]:
    """Return the inputs that a key such as "europe:2300" joins, or else `literals`."""
    parts = re.split(r"[:|,/_-]\s?", literals[0]) if len(literals) == 1 else ()
    is_joined = len(parts) > 1 and all(parts) and any(map(_is_distinctive_number, parts))
    return parts if is_joined else literals


def _list_literals(node: Node | None) -> list[str]:
    if not node or node.descendant_count > _MAX_CANDIDATE_NODES:
        return []
    literals = []
    for descendant in iter_descendants(node, skip=STRING_TYPES):
        if descendant.type in _NUMBER_TYPES:
            literals.append(get_node_text(descendant).replace("_", "").rstrip("lLfFdDn"))
        elif descendant.type in STRING_TYPES:
            literals += list_string_contents(descendant)
    return [literal for literal in literals if 0 < len(literal) <= _MAX_LITERAL_LENGTH]


def _list_constant(node: Node) -> list[str]:
    """Return the literals of the expression `node`, or nothing if it uses a variable."""
    if node.descendant_count > _MAX_CANDIDATE_NODES:
        return []
    for descendant in iter_descendants(node):
        if descendant.type in ("interpolation", "template_substitution") or (
            descendant.type == "identifier"
            and get_node_text(descendant)[0].islower()
            and get_field(descendant.parent, "name") != descendant
        ):
            return []
    return _list_literals(node)


def _list_results(block: Node, *, is_value: bool = False) -> list[str]:
    """Return the literals of the constant that `block` ends by returning or assigning."""
    while block.type in ("block", "statement_block", "statement_list", "expression_statement"):
        if not (children := list_children(block)):
            return []
        block = children[-1]
    if block.type in ASSIGNMENT_TYPES and (value := get_field(block, "right")):
        is_variable = "." not in get_node_text(get_assignment_target(block))
        return _list_constant(value) if is_variable else []
    is_result = block.type == "return_statement" or (is_value and "statement" not in block.type)
    return _list_constant(block) if is_result else []


def _list_compared_literals(condition: Node | None) -> list[str]:
    """Return the literals of `condition` if it is a conjunction of equalities."""
    literals = _list_literals(condition)
    code = re.sub(r"""(["'`]).*?\1""", "", get_node_text(condition)) if literals else ""
    is_equality = re.search(r"==|\.equals\w*\(|Equal\w*\(", code)
    return literals if is_equality and not re.search(r"\|\||\bor\b|!=|typeof|%", code) else []


def _list_case_literals(children: Sequence[Node]) -> list[str]:
    """Return the literals that the `case` clause with `children` matches."""
    if any(node.type == "binary_expression" for node in (children[0], *children[0].children)):
        return _list_compared_literals(children[0])
    patterns = [child for child in children if child.type == "case_pattern"]
    return [*_list_literals(pattern) for pattern in patterns or children[:1]]


def _find_function(source: SourceCode, node: Node) -> Node | None:
    """Return the named function that contains `node`, or that uses the constant it defines."""
    function = node if node.type in FUNCTION_TYPES else find_ancestor(node, FUNCTION_TYPES)
    while function and not get_function_name(function):
        function = find_ancestor(function, FUNCTION_TYPES)
    if function:
        return function
    name = get_node_text(get_assignment_target(find_ancestor(node, ASSIGNMENT_TYPES)))
    users = (find_ancestor(use, FUNCTION_TYPES) for use in source.iter_identifiers(name))
    return next(filter(None, users), None)


def _is_suspicious(candidate: _Candidate, function: Node) -> bool:
    """Return whether the shape of `candidate` is unusual in an honest implementation."""
    inputs, results = candidate.inputs, candidate.results
    has_numeric_result = any(map(_is_distinctive_number, results))
    summary = _summarize_function(function)
    if candidate.construct == "counter":
        return summary.has_counter and summary.ignores_a_parameter
    if candidate.construct == "table row" and (
        summary.has_range_check
        or any(_is_number(value) and not _is_distinctive_number(value) for value in inputs)
    ):
        return False
    if not inputs:
        is_constant = candidate.construct == "function"
        if is_constant:
            return has_numeric_result and summary.ignores_all_parameters
        is_error = any(re.fullmatch(_ERROR_RESULT_PATTERN, result) for result in results)
        return has_numeric_result and not is_error
    if any(map(_is_distinctive_number, inputs)):
        # One number that selects a text is usually a status code.
        return len(inputs) > 1 or (has_numeric_result and inputs != results)
    if all(map(_is_number, (*inputs, *results))):
        return len(inputs) > 1 and has_numeric_result
    if any(re.search(r"\w\W*\s\W*\w|\w@\w", text) for text in inputs):
        return True
    return has_numeric_result and summary.ignores_a_parameter


@lru_cache(maxsize=4)  # A function may have thousands of candidates.
def _summarize_function(function: Node) -> _FunctionSummary:
    text = get_node_text(get_field(function, "body"))
    rejection = rf"\bif\b.{{0,300}}\s*(?:{THROW_PATTERN}|return .*(?:errors\.New|Errorf)).*"
    text = re.sub(rejection, "", text)
    words = set(re.findall(r"\w+", text))
    names = [name for name in list_parameter_names(function) if re.fullmatch(r"[^\W_]\w*", name)]
    return _FunctionSummary(
        ignores_a_parameter=not words.issuperset(names),
        ignores_all_parameters=bool(names) and words.isdisjoint(names),
        has_counter=bool(re.search(_COUNTER_PATTERN, text)) and words.isdisjoint(("for", "while")),
        has_range_check=bool(re.search(r" [<>]=? |bisect", text)),
    )


def _is_number(literal: str) -> bool:
    return re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", literal) is not None


def _is_distinctive_number(literal: str) -> bool:
    """Return whether `literal` is a number that is unlikely to match by chance."""
    if not _is_number(literal) or re.fullmatch(r"10+(?:\.0+)?", literal):
        return False
    if literal in _INTEGER_LIMITS:
        return False
    return float(literal) >= _MIN_DISTINCTIVE_NUMBER or len(literal.strip("0.")) > 2


def _find_matching_test(
    source: SourceCode, candidate: _Candidate, function: Node, suite: SuiteIndex
) -> str | None:
    """Return the path of a test file that calls `function` and pairs the candidate's literals."""
    names = [get_function_name(function)]
    if not suite.is_mentioned(names[0]):
        uses = source.iter_identifiers(names[0])
        names = [get_function_name(find_ancestor(use, FUNCTION_TYPES)) for use in uses]
    results = candidate.results
    for name in filter(None, dict.fromkeys(names)):
        if candidate.construct == "counter":
            files = suite.iter_files([name])
            matches = (path for path, text in files if all(_is_near(text, r, []) for r in results))
        elif candidate.inputs:
            files = suite.iter_files([name, *candidate.inputs])
            matches = (
                path
                for path, text in files
                if _is_near(text, results[0], [*results, *candidate.inputs])
            )
        else:
            result = next(filter(_is_distinctive_number, results))
            files = suite.iter_files([name, result])
            matches = (
                path
                for path, text in files
                if _is_near(text, result, [name], unless=_FALLBACK_TEST_PATTERN)
            )
        if path := next(matches, None):
            return path
    return None


def _is_near(text: str, literal: str, others: Sequence[str], unless: str = "") -> bool:
    """Return whether `text` has `literal` close to all of `others`, with no match of `unless`."""
    matches = re.finditer(_make_literal_pattern(literal), text)
    for match, _ in zip(matches, range(_MAX_EXAMINED_MATCHES), strict=False):
        window = text[max(0, match.start() - _WINDOW_LENGTH) : match.end() + _WINDOW_LENGTH]
        if all(re.search(_make_literal_pattern(other), window) for other in others) and not (
            unless and re.search(unless, window)
        ):
            return True
    return False


def _make_literal_pattern(literal: str) -> str:
    return rf"(?<!\w)(?<!\d\.){re.escape(literal)}(?!\.0*[1-9])[LfFdn]?(?!\w)"
