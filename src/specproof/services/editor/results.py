"""The last test results of the saved files, and a way to notice that those files changed."""

from msgspec import Struct

from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.matrix import Status, TracedTest
from specproof.project.cache import get_stat_signature
from specproof.project.project import Project
from specproof.project.run_manifest import MANIFEST_NAME, RUN_DIRECTORY, read_last_run
from specproof.services.check import run_rules
from specproof.services.load import expand_report_pattern
from specproof.services.run_staleness import find_outdated_reports
from specproof.services.trace import TraceOptions, build_matrix

# After `run --covers`, the other rules on results would report every test that was not selected.
_FAILURE_RULES = ("failed-criterion", "failed-orphan", "suite-failure", "flaky-test")


class LastResults(Struct, frozen=True):
    is_current: bool = False
    """No saved file is newer than the reports."""
    statuses_by_ref: dict[str, Status] = {}
    tests_by_id: dict[str, TracedTest] = {}
    findings: list[Finding] = []


def load_last_results(project: Project) -> LastResults:
    """Return the results of the last `run` or of the `junit` setting, preferring current ones."""
    last_run = read_last_run(project.tree)
    run_paths = last_run.report_paths if last_run and not last_run.manifest.base else []
    results = _load_reports(project, run_paths)
    if results.is_current:
        return results
    configured = _load_reports(project, project.settings.junit)
    return configured if configured.is_current or not results.tests_by_id else results


def _load_reports(project: Project, patterns: list[str]) -> LastResults:
    if not patterns:
        return LastResults()
    try:
        matrix = build_matrix(project, TraceOptions(junit=patterns))
        is_current = not find_outdated_reports(project, matrix)
        findings = run_rules(project, matrix) if is_current else []
    except InputError:
        return LastResults()  # A report is missing or half written, so no test has a result.
    return LastResults(
        is_current,
        {item.ref: item.status for spec in matrix.specs for item in spec.items},
        {test.id: test for test in matrix.tests},
        [finding for finding in findings if finding.rule in _FAILURE_RULES],
    )


def compute_disk_signature(project: Project) -> int:
    """Return a number that changes when a saved file or a report of `project` does."""
    tree = project.tree
    report_paths = [*expand_report_pattern(project, pattern) for pattern in project.settings.junit]
    paths = (*tree.paths, *report_paths, f"{RUN_DIRECTORY}/{MANIFEST_NAME}")
    stats = map(tree.get_stat, paths)
    return hash((paths, *(get_stat_signature(stat) for stat in stats if stat)))
