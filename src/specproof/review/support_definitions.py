"""Splits a test file into named definitions, so that only affected tests are evaluated."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from specproof.symbolic.ir import IRNode, LazyBody
from specproof.symbolic.operations import NodeOp

ALL_TESTS = ""
"""The name of a definition that affects tests without being referenced, such as a hook."""
_IMPLICIT_NAME_PATTERN = r"(?i)(set_?up|tear_?down|asyncSetUp|pytest|__test__|TestMain)"
_PLUGIN_HOOK_PREFIX = "pytest_"
"""No test evaluates such a function. `ExclusionFinder` compares the tests that it deselects."""
_IMPLICIT_DECORATOR_PATTERN = r"autouse|Before|After|Mock|Rule|DataProvider|name="
_SUITE_CALL_PATTERN = r"(test\.)?(describe|context|suite)\("


class SupportDefinition(NamedTuple):
    name: str
    text: str
    is_import: bool = False


def extract_identifiers(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def format_decorators(node: IRNode) -> str:
    """Return the source text of the decorators of a function, class or field `node`."""
    return " ".join(decorator.source_text for decorator in node.args[2:])


def iter_support_definitions(
    node: IRNode, test_nodes: Collection[object], class_name: str = ""
) -> Iterator[SupportDefinition]:
    """Yield the definitions in `node`. `test_nodes` has the syntax nodes of the file's tests.

    A test that is a function is a definition too, because another test can call or inherit it.
    """
    if node.op is NodeOp.EMPTY or (node.syntax in test_nodes and node.op is not NodeOp.FUNCTION):
        return
    match node.op:
        case NodeOp.BLOCK:
            for statement in node.args:
                yield from iter_support_definitions(statement, test_nodes, class_name)
        case NodeOp.CLASS:
            yield _make_class_definition(node, test_nodes)
            yield from iter_support_definitions(node.args[1], test_nodes, node.text)
        case NodeOp.IMPORT:
            local_name, imported_name = (arg.text.removesuffix("()") for arg in node.args)
            yield SupportDefinition(local_name.strip("*"), f"{node.text} {imported_name}", True)
        case NodeOp.CALL if re.match(_SUITE_CALL_PATTERN, node.source_text[:20]):
            yield from _iter_suite_definitions(node, test_nodes)
        case NodeOp.ASSIGN if node.args[0].op is NodeOp.DICT and node.args[1].op is NodeOp.REQUIRE:
            for name in extract_identifiers(node.args[0].source_text):
                yield SupportDefinition(name, node.args[1].text)
        case _:
            decorators = format_decorators(node)
            name = _get_definition_name(node, class_name, decorators)
            yield SupportDefinition(name, f"{decorators} {node.source_text}")


def _make_class_definition(node: IRNode, test_nodes: Collection[object]) -> SupportDefinition:
    """Return the definition of a class: only its header if it contains tests, else all of it."""
    bases, body, *decorators = node.args
    header = " ".join(part.source_text for part in (*bases.args, *decorators))
    has_tests = any(
        member.syntax in test_nodes or member.op is NodeOp.CLASS for member in body.args
    )
    return SupportDefinition(node.text, header if has_tests else header + body.source_text)


def _iter_suite_definitions(
    call: IRNode, test_nodes: Collection[object]
) -> Iterator[SupportDefinition]:
    for argument in call.args[2:]:
        body = argument.args[1] if argument.op is NodeOp.FUNCTION else None
        if isinstance(body, LazyBody):
            yield from iter_support_definitions(body.get_body(), test_nodes)
        else:
            yield SupportDefinition(ALL_TESTS, argument.source_text)


def _get_definition_name(node: IRNode, class_name: str, decorators: str) -> str:
    """Return the name by which a test uses `node`, or `ALL_TESTS` if it applies implicitly."""
    target = node.args[0] if node.op in (NodeOp.ASSIGN, NodeOp.FIELD) else node
    if target.op not in (NodeOp.NAME, NodeOp.FUNCTION):
        return ALL_TESTS
    name = target.text.removesuffix("()").removeprefix("type ").rpartition(".")[2]
    is_plugin_hook = node.op is NodeOp.FUNCTION and name.startswith(_PLUGIN_HOOK_PREFIX)
    if (
        name == "_"
        or (re.match(_IMPLICIT_NAME_PATTERN, name) and not is_plugin_hook)
        or (node.op is not NodeOp.NAME and re.search(_IMPLICIT_DECORATOR_PATTERN, decorators))
    ):
        return ALL_TESTS
    return class_name if name in ("constructor", "__init__") else name


class ReferenceGraph:
    """Which of a file's `definitions` use each name."""

    def __init__(self, definitions: Iterable[SupportDefinition]) -> None:
        self._users_by_name: dict[str, set[str]] = defaultdict(set)
        for name, text, _ in set(definitions):
            for identifier in extract_identifiers(text):
                self._users_by_name[identifier].add(name)

    def add_dependent_names(self, names: set[str]) -> set[str]:
        """Return `names` and the names of the definitions that use them, transitively."""
        closure, pending_names = set(names), list(names)
        while pending_names:
            user_names = self._users_by_name.get(pending_names.pop(), set()) - closure
            closure |= user_names
            pending_names += user_names
        return closure
