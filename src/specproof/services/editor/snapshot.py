"""One analysis of a project with the text of its unsaved files."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import override

from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.matrix import BrokenTag, Status, TracedItem, TracedSpec, TracedTest
from specproof.project.decoding import decode_text
from specproof.project.edits import split_lines
from specproof.project.overlay_tree import OverlayTree
from specproof.project.project import Project
from specproof.project.tree import FileTree
from specproof.rules.lint import run_lint_rules
from specproof.services.assertions import attach_assertions
from specproof.services.check import run_rules
from specproof.services.editor.references import ItemReference, ReferenceLocator
from specproof.services.editor.results import LastResults
from specproof.services.trace import TraceOptions, build_matrix


class _BufferTree(OverlayTree):
    """Records each unreadable file, so that the other files are still analyzed."""

    def __init__(self, base: FileTree, contents: Mapping[str, bytes]) -> None:
        super().__init__(base, contents)
        self.read_errors: dict[str, str] = {}

    @override
    def handle_read_error(self, path: str, error: InputError) -> None:
        self.read_errors[path] = str(error)


class ProjectSnapshot:
    """The links and findings of `saved_project`, with `buffers` as the text of those paths.

    `last_results` are those of `saved_project`. Paths are relative to its root.
    """

    def __init__(
        self, saved_project: Project, buffers: Mapping[str, str], last_results: LastResults
    ) -> None:
        saved_tree = saved_project.tree
        unsaved = {
            path: text.encode(errors="replace")
            for path, text in buffers.items()
            if _is_unsaved(saved_tree, path, text)
        }
        tree = _BufferTree(saved_tree, unsaved)
        self.project = Project(tree, saved_project.root)
        self.matrix = build_matrix(self.project, TraceOptions(stage="links", require_spec=False))
        self.read_errors = tree.read_errors
        self.unsaved_paths = sorted(unsaved)
        self.has_current_results = last_results.is_current and not unsaved
        self.specs_by_path = {traced.spec.path: traced for traced in self.matrix.specs}
        self._last_results = last_results
        self._lines_by_path: dict[str, list[str]] = {}
        self._references_by_path: dict[str, list[ItemReference]] = {}

    def list_findings(self, paths: Iterable[str]) -> dict[str, list[Finding]]:
        """Return the findings of `lint` and `check` in each of `paths`; none without a spec."""
        findings_by_path: dict[str, list[Finding]] = {path: [] for path in paths}
        if not self.matrix.specs:
            return findings_by_path
        all_specs = [traced.spec for traced in self.matrix.specs]
        specs = [spec for spec in all_specs if spec.path in findings_by_path]
        findings = run_rules(self.project, self.matrix)
        if specs:
            findings += run_lint_rules(specs, self.project.settings, all_specs=all_specs)
        if self.has_current_results:
            findings += self._last_results.findings
        for finding in findings:
            file_findings = findings_by_path.get(finding.path or "")
            if file_findings is not None:
                file_findings.append(finding)
        return {
            # `check` repeats the errors of `lint`.
            path: list({(each.rule, each.line, each.message): each for each in findings}.values())
            for path, findings in findings_by_path.items()
        }

    def get_last_status(self, item: TracedItem) -> Status | None:
        """Return the status of `item` in the last results, if they had a test for it."""
        status = self._last_results.statuses_by_ref.get(item.ref)
        has_result = status in ("passed", "failed", "skipped", "ambiguous")
        return status if has_result and item.status == "linked" else None

    def get_last_result(self, test: TracedTest) -> TracedTest | None:
        """Return `test` with its outcome in the last results, if it was in them."""
        result = self._last_results.tests_by_id.get(test.id)
        return result if result and result.outcome != "not-run" else None

    def get_tests(self, path: str) -> list[TracedTest]:
        return self._tests_by_path.get(path, [])

    def get_linked_spec_keys(self, path: str) -> set[str]:
        return {link.target.spec.key for test in self.get_tests(path) for link in test.links}

    def get_lines(self, path: str) -> list[str]:
        """Return the lines of `path`, without their line endings."""
        if path not in self._lines_by_path:
            tree = self.project.tree
            lines = split_lines(tree.read_bytes(path) if tree.is_file(path) else b"")
            self._lines_by_path[path] = [line.rstrip("\r\n") for line in lines]
        return self._lines_by_path[path]

    def get_references(self, path: str) -> list[ItemReference]:
        """Return the definitions, citations and tags in `path`, in order."""
        if path not in self._references_by_path:
            references: Iterable[ItemReference] = ()
            tests, broken_tags = self.get_tests(path), self._broken_tags_by_path.get(path, [])
            if spec := self.specs_by_path.get(path):
                references = self._locator.iter_spec_references(spec, self.get_lines(path))
            elif tests or broken_tags:
                lines = self.get_lines(path)
                references = self._locator.iter_tag_references(tests, broken_tags, lines)
            self._references_by_path[path] = sorted(
                references, key=lambda reference: (reference.line, reference.column)
            )
        return self._references_by_path[path]

    def attach_assertions(self, tests: Iterable[TracedTest]) -> None:
        """Evaluate those of `tests` that have no assertions yet. Call `release_terms` later."""
        attach_assertions(self.project, [test for test in tests if test.assertions is None])

    def get_spec(self, key: str) -> TracedSpec | None:
        return next((traced for traced in self.matrix.specs if traced.spec.key == key), None)

    @cached_property
    def _locator(self) -> ReferenceLocator:
        return ReferenceLocator(self.matrix.specs, self.project.settings.id_patterns)

    @cached_property
    def _tests_by_path(self) -> dict[str | None, list[TracedTest]]:
        return _group_by_path(self.matrix.tests)

    @cached_property
    def _broken_tags_by_path(self) -> dict[str | None, list[BrokenTag]]:
        return _group_by_path(self.matrix.broken_tags)


def _group_by_path[T: (TracedTest, BrokenTag)](records: list[T]) -> dict[str | None, list[T]]:
    groups: dict[str | None, list[T]] = defaultdict(list)
    for record in records:
        groups[record.path].append(record)
    return groups


def _is_unsaved(tree: FileTree, path: str, text: str) -> bool:
    if not tree.get_stat(path):
        return True
    if not tree.has_path(path):
        return False  # git ignores it.
    # An editor may change the line endings of a file that it opens.
    saved_text = decode_text(path, tree.read_bytes(path), is_strict=False)
    return saved_text.splitlines() != text.removeprefix("\ufeff").splitlines()
