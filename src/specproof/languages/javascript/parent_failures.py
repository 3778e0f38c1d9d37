"""Failures of node:test parents. Such a test is written as a suite, and fails only in a count."""

from specproof.matching.containers import ReportContainer, TestInstance
from specproof.matching.name_normalization import (
    NODE_TEST_CLASSNAME,
    list_suite_names,
    normalize_title,
)
from specproof.model.results import FAILING_OUTCOMES, JUnitReport, TestCaseResult

_FAILURE_MESSAGE = (
    "it failed after its subtests passed. node:test writes only a count; see its own output"
)
_AMBIGUITY_REASON = (
    "node:test counts a test that failed after its subtests passed, and does not write which. "
    "See its own output"
)


def attribute_failures_to_parents(report: JUnitReport, all_tests: ReportContainer) -> None:
    """Assign the failures that `report` counts, but has no case for, to tests with subtests."""
    failed_cases = [case for case in report.cases if case.outcome in FAILING_OUTCOMES]
    suites_with_failures: set[int] = set()
    for case in failed_cases:
        suite_index = case.suite
        while suite_index >= 0:
            suites_with_failures.add(suite_index)
            suite_index = report.suites[suite_index].parent
    unexplained_count = report.counted_failures - len(failed_cases)
    candidate_parents: list[list[TestInstance]] = []
    for suite_index, suite in enumerate(report.suites if unexplained_count > 0 else ()):
        title = normalize_title(" ".join(list_suite_names(report.suites, suite_index)))
        instances = all_tests.instances_by_name.get(title, [])
        if suite.error or (not instances and title in all_tests.instances_by_block_title):
            continue
        instances = instances or [
            *matches for matches in all_tests.name_patterns.find_best_matches(title)
        ]
        if suite_index in suites_with_failures:
            unexplained_count -= bool(instances)  # A parent fails along with its subtest.
        elif not instances or any(instance.source.mode == "run" for instance in instances):
            candidate_parents.append(instances)
    for instances in candidate_parents if unexplained_count > 0 else ():
        for instance in instances:
            if len(candidate_parents) == unexplained_count and len(instances) == 1:
                case = TestCaseResult(
                    instance.source.name, NODE_TEST_CLASSNAME, "failed", message=_FAILURE_MESSAGE
                )
                instance.add_case(case, report.path, "elimination")
            else:
                instance.ambiguity_reason = _AMBIGUITY_REASON
