"""`mutate`: runs each criterion's tests against mutants of the code that they execute."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from specproof import __version__
from specproof.languages import registry
from specproof.model.errors import InputError
from specproof.model.matrix import Matrix, TracedItem
from specproof.model.mutation import MutateSummary
from specproof.mutation.evidence import MutationEvidence
from specproof.mutation.planner import MutationPlanner, list_executed_mutants
from specproof.mutation.protocol import MutationSession, SessionRequest
from specproof.mutation.report import MutationReport, RunRecord
from specproof.project.atomic_write import write_atomically
from specproof.project.file_digests import compute_digests, list_differences, list_test_inputs
from specproof.project.git import find_merge_base
from specproof.project.globs import make_path_matcher
from specproof.project.project import Project
from specproof.project.run_manifest import RUN_DIRECTORY
from specproof.project.tree import WorkingTree
from specproof.runners.process import run_process
from specproof.services.mutation_reports import (
    build_evidence,
    find_changed_lines,
    is_item_edited,
    list_testable_items,
    read_report,
)

REPORT_PATH = f"{RUN_DIRECTORY}/mutation.json"


class MutateOptions(Struct, frozen=True, kw_only=True):
    base: str | None = None
    """Mutate only the lines that changed since the merge base with this ref."""
    all_lines: bool = False
    """Mutate every executed line, and not only the criteria's own code."""
    worker_count: int | None = None


def run_mutations(
    project: Project,
    matrix: Matrix,
    options: MutateOptions,
    on_progress: Callable[[int, int], None] = lambda _finished, _planned: None,
) -> MutateSummary:
    """Write the report on the selected specs of `matrix`, unless `REPORT_PATH` is current."""
    items = list_testable_items(matrix.specs)
    commit = find_merge_base(project.root, options.base) if options.base is not None else None
    links = [(item.ref, item.item.text, [link.test.id for link in item.links]) for item in items]
    record = RunRecord(
        format=1,
        request_digest=_compute_digest((__version__, commit, options.all_lines, links)),
        files=compute_digests(project.tree, list_test_inputs(project.tree)),
        criteria={item.ref: item.item.text for item in items},
        statement_lines={},
    )
    if report := _find_reusable_report(project, record):
        return _summarize_report(report, is_reused=True)
    with tempfile.TemporaryDirectory(prefix="specproof-", ignore_cleanup_errors=True) as directory:
        session = _start_session(project, matrix, items, options, Path(directory))
        record.statement_lines = session.statement_lines
        thresholds: dict[str, int | None] = {"high": 80, "low": 60}
        report = MutationReport(
            "2", thresholds, session.files, session.test_files, specproof=record
        )
        evidence = build_evidence(matrix, report)
        if commit:
            _narrow_to_changes(record, evidence, find_changed_lines(project, commit))
            evidence = build_evidence(matrix, report)
        criteria = [c for c in evidence.criteria if c.item.ref not in record.unchanged_refs]
        further_mutants = []
        if options.all_lines:
            further_mutants = list_executed_mutants(
                evidence, record.changed_lines if commit else None
            )
        MutationPlanner(evidence, session, on_progress).run_mutants(criteria, further_mutants)
    _write_report(project, report, record)
    return _summarize_report(report, is_reused=False)


def _compute_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _find_reusable_report(project: Project, record: RunRecord) -> MutationReport | None:
    if project.tree.cache_dir is None or not (project.root / REPORT_PATH).exists():
        return None
    try:
        report = read_report(_open_uncached_project(project), REPORT_PATH)
    except InputError:
        return None
    previous = report.specproof
    if not previous or previous.request_digest != record.request_digest:
        return None
    has_failure = any(
        test.execution and test.execution.outcome == "failed"
        for file in report.test_files.values()
        for test in file.tests
    )  # Its cause may be outside the project's files.
    changed_paths = set(list_differences(previous.files, record.files)) - set(previous.outputs)
    return None if changed_paths or has_failure else report


def _open_uncached_project(project: Project) -> Project:
    """Return `project` with a tree that has not memoized any file's status."""
    return Project(WorkingTree(project.root, project.tree.cache_dir), project.start_directory)


def _start_session(
    project: Project,
    matrix: Matrix,
    items: Sequence[TracedItem],
    options: MutateOptions,
    temporary_directory: Path,
) -> MutationSession:
    tests = {link.test for item in items for link in item.links}
    languages = sorted({test.file.language for test in tests if test.file})
    supported = [name for name in languages if registry.get_language(name).mutation]
    if not languages:
        raise InputError("no criterion has a test. `specproof check` lists the gaps")
    if not supported:
        raise InputError(
            f"`mutate` runs pytest tests, and the linked tests are in {', '.join(languages)}. For "
            "JavaScript and TypeScript, run StrykerJS and give its report to `check --mutations`"
        )
    language = supported[0]
    files = [file for file in matrix.files if file.language == language and file.tests]
    if options.all_lines and not matrix.is_filtered:
        tests = set(matrix.all_tests)
    selected_paths = {test.path for test in tests}
    deselected = [test.id for test in matrix.all_tests if test not in tests]
    # Another file's class may inherit a selected test.
    deselected += (
        file.path
        for file in files
        if file.path not in selected_paths and not any(block.bases for block in file.containers)
    )
    request = SessionRequest(
        project.tree,
        _list_production_paths(project, language, {file.path for file in files}),
        [file for file in files if file.path in selected_paths],
        deselected,
        options.worker_count or os.process_cpu_count() or 1,
        temporary_directory,
        run_process,
    )
    start_session = registry.get_language(language).mutation
    assert start_session
    return start_session(request)


def _list_production_paths(project: Project, language: str, test_paths: set[str]) -> list[str]:
    is_excluded = make_path_matcher(project.settings.exclude)
    return [
        path
        for path in project.tree.paths
        if registry.detect_language(path) == language
        and not (path in test_paths or registry.is_test_code(path) or is_excluded(path))
        and not registry.is_third_party(path, language)
    ]


def _narrow_to_changes(
    record: RunRecord, evidence: MutationEvidence, changed_lines: dict[str, set[int]]
) -> None:
    """Record in `record` which criteria the change affects, and which only in their code."""
    record.changed_lines = {path: sorted(lines) for path, lines in changed_lines.items()}
    for criterion in evidence.criteria:
        if not is_item_edited(criterion.item, changed_lines) and not criterion.failed_cases:
            has_changed_code = any(
                line in changed_lines.get(path, ()) for path, line in criterion.own_lines
            )
            refs = record.narrowed_refs if has_changed_code else record.unchanged_refs
            refs.append(criterion.item.ref)


def _write_report(project: Project, report: MutationReport, record: RunRecord) -> None:
    tree = _open_uncached_project(project).tree
    differences = list_differences(record.files, compute_digests(tree, list_test_inputs(tree)))
    # A source file that changed during the run makes the report stale.
    record.outputs = [path for path in differences if not registry.detect_language(path)]
    write_atomically(project.root / RUN_DIRECTORY / ".gitignore", b"*\n")
    write_atomically(project.root / REPORT_PATH, msgspec.json.encode(report))


def _summarize_report(report: MutationReport, *, is_reused: bool) -> MutateSummary:
    statuses = [mutant.status for file in report.files.values() for mutant in file.mutants]
    return MutateSummary(
        report_path=REPORT_PATH,
        killed_count=statuses.count("Killed") + statuses.count("Timeout"),
        survived_count=statuses.count("Survived"),
        unchanged_count=len(report.specproof.unchanged_refs) if report.specproof else 0,
        is_reused=is_reused,
    )
