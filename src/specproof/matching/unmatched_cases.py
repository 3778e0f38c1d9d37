"""Turns the cases that match no test definition into tests without source."""

import re

from specproof.matching.name_normalization import is_node_test, list_suite_names
from specproof.matching.outcomes import aggregate_case_outcomes
from specproof.model.matrix import TracedTest
from specproof.model.results import FAILING_OUTCOMES, JUnitReport, SuiteFailure, TestCaseResult

type UnmatchedCase = tuple[JUnitReport, TestCaseResult, tuple[str, ...]]
"""A case with its report, and the source paths of its class or suite where those are known."""

_PARAMETERS = re.compile(r"(?<=\w)[(\[{].*[)\]}]$| with data set .*", re.DOTALL)
_POSSIBLE_ID = re.compile(r"[A-Za-z]{2}[-_ #]?\d")
_MAX_PARAMETRIZED_NAME_LENGTH = 1000


def build_sourceless_tests(
    unmatched_cases: list[UnmatchedCase], used_ids: set[str]
) -> list[TracedTest]:
    """Return one test for each name in `unmatched_cases`, with an id that is not in `used_ids`.

    The parameter sets of one name form one test. A failing test carries in `blocked_by` the
    failure that `split_sourceless_failures` reports if the test turns out to have no tag.
    """
    tests: dict[str, TracedTest] = {}
    for report, case, source_paths in unmatched_cases:
        name = _strip_parameters(case.name)
        owner = case.classname
        if is_node_test(case) or not owner:
            enclosing_suites = list_suite_names(report.suites, case.suite)
            owner = "::".join(enclosing_suites if owner else enclosing_suites[-1:])
        test_id = f"{owner}::{name}"
        if test_id in used_ids:
            test_id += " (report)"
        if test_id not in tests:
            tests[test_id] = TracedTest(test_id, name, joined_by="no source")
        test = tests[test_id]
        test.cases.append(case)
        if case.outcome in FAILING_OUTCOMES and not test.blocked_by:
            test.blocked_by = SuiteFailure(
                test_id.removeprefix("::"), case.message, report.path, source_paths
            )
        if report.path not in test.reports:
            test.reports += (report.path,)
    for test in tests.values():
        aggregate_case_outcomes(test)
    return [tests[test_id] for test_id in sorted(tests)]


def _strip_parameters(name: str) -> str:
    """Return `name` without its parameter values, unless those may contain a tag."""
    match = _PARAMETERS.search(name) if len(name) < _MAX_PARAMETRIZED_NAME_LENGTH else None
    return name[: match.start()] if match and not _POSSIBLE_ID.search(match[0]) else name
