"""Language-neutral heuristics for the role of a statement in test code."""

import re
from typing import NamedTuple

lazy from tree_sitter import Node

from specproof.symbols.declarations import find_declared_identifiers
from specproof.symbols.model import Classification
from specproof.syntax.nodes import get_node_text
from specproof.syntax.tokens import is_no_op

STEP_DEFINITION = re.compile(
    r"""(?:@|\b)(?i:given|when|then|and|but|step)\s*\(\s*[\w.(@]{0,20}\s*(['"`/])(.+?)(?<!\\)\1"""
)
"""A step definition of a BDD framework. Group 2 is the step's pattern."""

_INERT_TYPES = frozenset({
    "php_tag", "pass_statement", "empty_statement", "access_specifier", "hash_bang_line",
    "future_import_statement", "preproc_include", "shebang", "preproc_region", "preproc_endregion",
    "preproc_pragma",
})  # fmt: skip
_FUNCTION_TYPES = frozenset({
    "function_definition", "function_declaration", "function_item", "method_declaration",
    "decorated_definition", "method_definition",
})  # fmt: skip
# Names that some framework calls implicitly. The pattern is deliberately wider than the hooks of
# any one language: a missed hook lets a change pass, and an extra one only asks for a review.
_LIFECYCLE_NAME = re.compile(
    r"(?i:(?:async)?(?:set_?up|tear_?down)_?(?:class|module|method|function|suite|all|test|subtest"
    r"|testdata|testsuite|testcase|beforeclass|afterclass)?)|pytest_\w+|pytestmark|collect_ignore\w*"
    r"|fixtures|databases|load_tests|__\w+|constructor|initialize|(?:Initialize|Dispose)(?:Async)?|"
    r"(?:Before|After)Test|(?:before|after)(?:_\w+|Each|All)"
)
_PASSIVE_ANNOTATIONS = (
    r"SuppressWarnings|Suppress|SafeVarargs|Deprecated|JvmStatic|JvmField|Nullable|NotNull|NonNull"
    r"|SneakyThrows|Autowired|Inject|TempDir|LocalServerPort|Captor|Value|Step|Given|When|Then|And"
    r"|Test|ParameterizedTest|Fact|Theory"
)
_ACTIVE_ANNOTATION = re.compile(
    rf"(?:^|\s)(?:override\b|(?:@|#?\[)(?!(?:{_PASSIVE_ANNOTATIONS})\b)\w)"
)
_PATCHING_CALL = re.compile(
    r"\b(?:spyOn|stubGlobal|stubEnv|useFakeTimers|sinon\s*\.stub|importorskip|setattr)\("
    r"|\A(?=.*\bpatch[.(]).*\.start\(",
    re.DOTALL,
)
_FUNCTION_ASSIGNMENT = r"[^(]*=\s*(?:async\s*)?(?:function\b|\(|\w+\s*=>|lambda\b)"
_TEST_BLOCK_CALL = r"(?:describe|context|suite)\s*[('\"]"


class Statement(NamedTuple):
    """A statement to classify."""

    node: Node
    text: str
    names: tuple[str, ...]
    """The names that it declares."""
    prefix: str
    """The text before the first declared name: annotations, modifiers and type."""
    class_name: str | None
    """The name of the enclosing class, or None outside a class."""
    container_header: str
    """The source of the enclosing class or block, without its body."""


def make_statement(node: Node, class_name: str | None, container_header: str) -> Statement:
    text = get_node_text(node)
    identifiers = find_declared_identifiers(node)
    prefix_length = identifiers[0].start_byte - node.start_byte if identifiers else 0
    prefix = text.encode()[:prefix_length].decode(errors="replace")
    names = tuple(map(get_node_text, identifiers))
    return Statement(node, text, names, prefix, class_name, container_header)


def is_inert_statement(node: Node, inert_pattern: str) -> bool:
    """Return whether `node` cannot affect a test, by its type or by matching `inert_pattern`."""
    if node.type in _INERT_TYPES or (node.parent and is_no_op(node, node.parent)):
        return True
    return bool(inert_pattern and re.match(inert_pattern, get_node_text(node)))


def classify_anonymous_statement(statement: Statement) -> Classification:
    # A step definition, or a block of tests defined elsewhere, does not affect sibling tests.
    is_isolated = STEP_DEFINITION.match(statement.text) or re.match(
        _TEST_BLOCK_CALL, statement.text
    )
    return ("named" if is_isolated else "setup"), ()


def is_instance_member(statement: Statement) -> bool:
    return not (
        statement.class_name is None
        or re.search(r"\b(?:static|const|staticmethod)\b", statement.prefix)
        or re.match(r"object \w+ \{", statement.container_header)
    )


def is_lifecycle_name(name: str) -> bool:
    return bool(_LIFECYCLE_NAME.fullmatch(name))


def has_active_annotation(statement: Statement) -> bool:
    """Return whether `statement` overrides a member or has an annotation that may invoke it."""
    return bool(_ACTIVE_ANNOTATION.search(re.sub(r"\w\[", "", statement.prefix)))


def has_immediate_effect(statement: Statement) -> bool:
    """Return whether evaluating the declaration `statement` patches shared state."""
    return (
        statement.node.type not in _FUNCTION_TYPES
        and not re.match(_FUNCTION_ASSIGNMENT, statement.text)
        and bool(_PATCHING_CALL.search(statement.text))
    )


def get_receiver_names(node: Node) -> tuple[str, ...]:
    """Return the name of the type that `node` adds methods to, as a tuple of at most one."""
    receiver = node.child_by_field_name("receiver") or node.child_by_field_name("type") or node
    return tuple(re.findall(r"\w+", re.split(r"[\[<]", get_node_text(receiver))[0])[-1:])
