"""Attaches assertions to tests, and compares them with their criteria."""

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache

from specproof.languages import registry
from specproof.languages.base import Language
from specproof.model.assertions import TestEvidence
from specproof.model.findings import Finding
from specproof.model.languages import LanguageRegistry
from specproof.model.matrix import Matrix, TracedItem, TracedTest
from specproof.model.sources import SourceFile, TestDefinition
from specproof.project.project import Project
from specproof.project.settings import Settings
from specproof.project.tree import FileTree
from specproof.rules.assertions import RULES, AssertionContext
from specproof.rules.lint import apply_suppressions
lazy from specproof.assertions.constants import ConstantIndex
lazy from specproof.assertions.loader import EvidenceLoader


def attach_assertions(
    project: Project, tests: Iterable[TracedTest]
) -> dict[TracedTest, TestEvidence]:
    """Set `assertions` on each of `tests` that can be evaluated, and return their evidence."""
    definitions = {test: (test.file, test.source) for test in tests if test.file and test.source}
    jobs: dict[str, tuple[SourceFile, list[TestDefinition]]] = {}
    for file, definition in definitions.values():
        jobs.setdefault(file.path, (file, []))[1].append(definition)
    evidence_by_path = EvidenceLoader(project.tree, _get_registry).load_evidence(jobs.values())
    evidence_by_test = {}
    for test, (file, definition) in definitions.items():
        if evidence := evidence_by_path[file.path][definition.start]:
            test.assertions = evidence.sources
            evidence_by_test[test] = evidence
    return evidence_by_test


def check_assertions(
    project: Project,
    matrix: Matrix,
    tests: Container[TracedTest] | None = None,
    settings: Settings | None = None,
) -> list[Finding]:
    """Attach assertions, and return the findings on each item with one of `tests`, or any test.

    `settings` override those of `project` for the severities.
    """
    items = [
        item
        for item in _list_checked_items(matrix)
        if tests is None or any(link.test in tests for link in item.links)
    ]
    evidence = attach_assertions(project, (link.test for item in items for link in item.links))
    matrix.has_checked_assertions = tests is None
    return _run_rules(project, settings or project.settings, items, evidence)


def check_constant_assertions(project: Project, matrix: Matrix) -> list[Finding]:
    """Return the findings that need no evaluation, because discovery has found their cause."""
    return _run_rules(project, project.settings, _list_checked_items(matrix), {})


def count_unevaluated_tests(matrix: Matrix) -> int:
    """Return how many of the tests that `check_assertions` judges have no assertions attached."""
    links = (*item.links for item in _list_checked_items(matrix))
    return len({link.test for link in links if link.test.assertions is None})


def select_changed_tests(
    tests: Iterable[TracedTest], old_tree: FileTree, new_tree: FileTree
) -> Iterator[TracedTest]:
    """Yield the `tests` of `new_tree` whose source is not in the same file of `old_tree`."""

    @cache
    def read_versions(path: str) -> tuple[bytes, bytes]:
        old_data = old_tree.read_bytes(path) if old_tree.has_path(path) else b""
        return b"".join(old_data.split()), new_tree.read_bytes(path)

    for test in tests:
        if test.path and test.source:
            old_code, new_data = read_versions(test.path)
            if b"".join(new_data[test.source.start : test.source.end].split()) not in old_code:
                yield test


def _get_registry() -> LanguageRegistry[Language]:
    return registry


def _list_checked_items(matrix: Matrix) -> list[TracedItem]:
    return [
        item
        for spec in matrix.specs
        for item in spec.items
        if item.gated and not item.item.mark and any(not link.inferred for link in item.links)
    ]


def _run_rules(
    project: Project,
    settings: Settings,
    items: list[TracedItem],
    evidence: Mapping[TracedTest, TestEvidence],
) -> list[Finding]:
    constants = ConstantIndex(project.tree, filter(registry.detect_language, project.tree.paths))
    context = AssertionContext(items, evidence, constants.find_values)
    findings = list(RULES.run_rules(context, settings))
    apply_suppressions(findings, {item.spec.path: item.spec for item in items}.values())
    return findings
