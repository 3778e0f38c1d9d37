"""Derives specproof's own report fields from what StrykerJS records."""

import re

from specproof.mutation.report import BRANCH_REMOVAL, Mutant, MutationReport, TestExecution
from specproof.mutation.sources import split_at_mutant, split_lines

_RUNTIME_ERROR = re.compile(
    r"(?:TypeError|ReferenceError|RangeError)\b|Cannot (?:read|set|destructure) propert"
    r"|\S+ is not (?:a function|iterable|defined)"
)


def complete_report(report: MutationReport) -> None:
    """Set each mutant's `survived_by`, `crashed_by` and `values`, and each test's `execution`."""
    has_all_kills = bool(report.config and report.config.disable_bail)
    lines_by_test: dict[str, dict[str, set[int]]] = {}
    for path, file in report.files.items():
        source_lines = split_lines(file.source)
        for mutant in file.mutants:
            _complete_mutant(mutant, source_lines, has_all_kills=has_all_kills)
            for test_id in mutant.covered_by:
                lines = lines_by_test.setdefault(test_id, {}).setdefault(path, set())
                lines.add(mutant.location.start.line)
    for test_file in report.test_files.values():
        for test in test_file.tests:
            test_lines = lines_by_test.get(test.id, {})
            test.execution = TestExecution(
                "passed",
                {path: sorted(lines) for path, lines in test_lines.items()},
                has_assertion=True,
                limitation="covers no mutant in the report",
            )


def _complete_mutant(mutant: Mutant, source_lines: list[str], *, has_all_kills: bool) -> None:
    if mutant.status == "Survived" or (mutant.status == "Killed" and has_all_kills):
        # Otherwise Stryker stopped at the first failure, and the other tests' results are unknown.
        mutant.survived_by = tuple(set(mutant.covered_by).difference(mutant.killed_by))
    if mutant.status == "Timeout":
        mutant.killed_by = mutant.crashed_by = mutant.covered_by
    elif _RUNTIME_ERROR.match(mutant.status_reason):  # It describes only the first failure.
        mutant.crashed_by = mutant.killed_by[:1]
    if mutant.mutator_name == "BlockStatement":
        mutant.mutator_name = BRANCH_REMOVAL
        mutant.branch_end_line = (mutant.location.end or mutant.location.start).line
    elif mutant.mutator_name == "StringLiteral":
        mutant.values = (split_at_mutant(source_lines, mutant)[1][1:-1],)
