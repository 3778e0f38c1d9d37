"""Adds what only `run` knows to the findings of `check`."""

from collections.abc import Sequence

from specproof.model.findings import Finding
from specproof.model.matrix import Matrix
from specproof.model.results import FAILING_OUTCOMES
from specproof.model.runs import CommandRecord
from specproof.project.run_manifest import RUN_DIRECTORY
from specproof.project.settings import Settings
from specproof.rules.runs import RULES, RunContext

_FAILURE_RULES = ("failed-criterion", "failed-test", "suite-failure", "ambiguous-result")


def add_suite_findings(
    findings: list[Finding], matrix: Matrix, commands: Sequence[CommandRecord], settings: Settings
) -> list[Finding]:
    """Return `findings` with an error for each failure in the suite, as `green` requires."""
    findings = [finding for finding in findings if finding.rule != "failed-orphan"]
    for finding in findings:
        if finding.rule == "suite-failure" and not finding.accepted:
            finding.severity = "error"
    reported_refs = {finding.subject for finding in _list_errors(findings, "failed-criterion")}
    reported_tests = {
        *(link.test for cited in (item, *item.criteria) for link in cited.links)
        for spec in matrix.specs
        for item in spec.items
        if item.ref in reported_refs
    }
    failed_tests = [
        test for test in matrix.all_tests if test.outcome == "failed" and test not in reported_tests
    ]
    findings += RULES.run_rules(RunContext(failed_tests=failed_tests), settings)
    failing_reports = {
        report.path.removeprefix(f"{RUN_DIRECTORY}/")
        for report in (matrix.reports if _list_errors(findings, *_FAILURE_RULES) else ())
        if any(case.outcome in FAILING_OUTCOMES for case in report.cases)
    }
    failed_commands = [
        command
        for command in commands
        if command.exit_code and failing_reports.isdisjoint(command.reports)
    ]
    return [*findings, *RULES.run_rules(RunContext(failed_commands=failed_commands), settings)]


def find_undetected_runners(matrix: Matrix, paths: list[str], settings: Settings) -> list[Finding]:
    context = RunContext(unassigned_paths=list_paths_without_results(matrix, paths))
    return list(RULES.run_rules(context, settings))


def list_paths_without_results(matrix: Matrix, paths: list[str]) -> list[str]:
    """Return the test files among `paths` that no runner ran, even as part of another package."""
    reported_paths = {test.path for test in matrix.all_tests if test.cases or test.blocked_by}
    return [path for path in paths if path not in reported_paths]


def find_unproven_tests(base: Matrix, control: Matrix, settings: Settings) -> list[Finding]:
    """Report the linked tests that fail in `base` and do not pass in `control`."""
    failing_ids = {
        link.test.id
        for spec in base.specs
        for item in spec.items
        for link in item.links
        if link.test.outcome == "failed" or link.test.blocked_by
    }
    tests = [
        test
        for test in control.all_tests
        if test.id in failing_ids
        and test.outcome != "passed"
        and (test.outcome != "skipped" or test.blocked_by)
    ]
    return list(RULES.run_rules(RunContext(unproven_tests=tests), settings))


def _list_errors(findings: list[Finding], *rules: str) -> list[Finding]:
    return [item for item in findings if item.rule in rules and item.severity == "error"]
