"""Normalizes the reports of runners that record an outcome or a name in their own way."""

import re
from collections import defaultdict

from specproof.model.results import FAILING_OUTCOMES, JUnitReport, Suite, TestCaseResult

_NODE_FILE_PATTERN = r"(?:/|[A-Za-z]:[\\/]|file:).*\.[cm]?[jt]sx?"


def mark_unstarted_cases(cases: list[TestCaseResult], durations: list[str]) -> None:
    """Mark as skipped the tests that Vitest's `--bail` writes as passes with a duration of 0."""
    has_precise_clock = any(len(duration.partition(".")[2]) > 3 for duration in durations)
    if has_precise_clock and any(case.outcome in FAILING_OUTCOMES for case in cases):
        for case, duration in zip(cases, durations, strict=True):
            if duration == "0" and case.outcome == "passed":
                case.outcome, case.message = "skipped", "the run stopped before it started"


def normalize_node_classnames(report: JUnitReport, *, has_summary: bool) -> None:
    """Set the `classname` of each of node:test's cases to `test`, which identifies the runner.

    Older versions write `test` everywhere. Node.js 26 writes it only at the top level, and
    elsewhere the names of the enclosing suites, joined by dots. Merging reports drops the summary
    comments, and then the absolute `file` of a case identifies the runner.
    """
    for case in report.cases:
        is_node_case = has_summary or (
            case.file
            and case.line is None
            and not case.file.endswith(case.classname)
            and re.fullmatch(_NODE_FILE_PATTERN, case.file)
        )
        if is_node_case and _has_suite_path_as_classname(case, report.suites):
            case.classname = "test"


def _has_suite_path_as_classname(case: TestCaseResult, suites: list[Suite]) -> bool:
    remainder, suite_index = f".{case.classname}", case.suite
    while suite_index >= 0 and remainder.endswith(suffix := f".{suites[suite_index].name}"):
        remainder, suite_index = remainder.removesuffix(suffix), suites[suite_index].parent
    return suite_index < 0 and not remainder


def merge_go_reruns(report: JUnitReport) -> None:
    """Drop the failures that gotestsum's `--rerun-fails` cleared, and mark those tests flaky.

    `-count=2` writes the same cases for a test that passed and then failed. It also repeats every
    other test, so only a passed test with a single case shows that the repetitions are reruns.
    """
    attempts: dict[tuple[int, str], list[TestCaseResult]] = defaultdict(list)
    for case in report.cases:
        if case.suite >= 0 and report.suites[case.suite].system:
            attempts[case.suite, case.name].append(case)
    stable_counts = {
        len(cases)
        for (_, name), cases in attempts.items()
        if "/" not in name and all(case.outcome == "passed" for case in cases)
    }
    if stable_counts != {1}:
        return
    failing_keys = set()
    for (suite_index, name), cases in attempts.items():
        outcomes = {case.outcome for case in cases}
        if "passed" not in outcomes and not outcomes.isdisjoint(FAILING_OUTCOMES):
            # A parent is rerun for each failed subtest, and may pass in one of those runs.
            parts = name.split("/")
            failing_keys |= {(suite_index, "/".join(parts[: end + 1])) for end in range(len(parts))}
    cleared_ids: set[int] = set()
    for key, cases in attempts.items():
        failures = [case for case in cases if case.outcome in FAILING_OUTCOMES]
        if failures and key not in failing_keys:
            cleared_ids.update(map(id, failures))
            for case in cases:
                case.flaky = case.outcome == "passed"
    report.cases = [case for case in report.cases if id(case) not in cleared_ids]


def mark_bun_attempts(cases: list[TestCaseResult]) -> None:
    """Mark the failures that Bun 1.3 writes directly before a pass of the same definition."""
    passed_key = None
    for case in reversed(cases):
        key = (case.file, case.line, case.suite, case.name)
        if case.outcome in FAILING_OUTCOMES and key == passed_key and case.line:
            case.may_be_retried = True
        else:
            passed_key = key if case.outcome == "passed" else None
