"""Cases whose name matches several tests, and the further evidence that may identify one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import cached_property
from math import gcd

from specproof.matching.containers import TestInstance
from specproof.matching.name_normalization import is_node_test, split_path
from specproof.model.results import FAILING_OUTCOMES, TestCaseResult

_STACK_FRAME = r"([\w.-]{1,200}\.[a-z]{1,7})(?::line |:|\", line )(\d{1,7})"
_SUBSEQUENT_INVOCATION = re.compile(r"\[(?!1\])\d+\]|^repetition (?!1 )\d+ of ")
_MAX_INSTANCES_PER_FILE_NAME = 100

type ReportSignatureGetter = Callable[[str], Hashable]
"""Maps a report's path to a value that is equal for reports that list the same cases."""


class AmbiguousMatch:
    """The instances that share a name or pattern, and the cases that match it."""

    def __init__(self, instances: list[TestInstance]) -> None:
        self.instances = instances
        for instance in instances:
            instance.has_ambiguous_match = True
        self._cases_by_run: dict[tuple[str, int], list[TestCaseResult]] = defaultdict(list)
        """The cases by report path and suite index."""
        self._located_instances: set[TestInstance] = set()
        """The instances that a line number or stack trace identified."""
        self._unassigned: list[tuple[str, TestCaseResult]] = []

    def add_case(self, case: TestCaseResult, report_path: str) -> None:
        # node:test reports its files consecutively, with no suite around each.
        self._cases_by_run[report_path, -1 if is_node_test(case) else case.suite].append(case)

    def assign_identified_cases(self) -> None:
        """Assign each case to the test that its order, line number or stack trace identifies."""
        for (report_path, _), cases in self._cases_by_run.items():
            if self._is_in_source_order(cases):
                ordered_instances = sorted(
                    self.instances,
                    key=lambda instance: (instance.container.file.path, instance.source.line),
                )
                for instance, case in zip(ordered_instances, cases, strict=True):
                    instance.add_case(case, report_path, "name and order")
                continue
            for case in cases:
                if located := self._find_by_location(case):
                    located.add_case(case, report_path, "name and position")
                    self._located_instances.add(located)
                else:
                    self._unassigned.append((report_path, case))

    def resolve_remaining_cases(
        self, identified_instances: set[TestInstance], get_report_signature: ReportSignatureGetter
    ) -> None:
        """Distribute the unassigned cases if that cannot cause a false pass; else mark ambiguity.

        That is safe if one candidate remains, or if all cases passed and suffice for every test.
        """
        if not self._unassigned:
            return
        # A test that is not parametrized cannot own a second case.
        candidates = [
            instance
            for instance in self.instances
            if instance.source.is_parametrized or instance not in identified_instances
        ] or self.instances
        runnable = [
            instance for instance in candidates if instance.source.mode != "skip"
        ] or candidates
        unassigned = self._unassigned
        if len(runnable) < len(candidates):
            unassigned = self._assign_skipped_cases(candidates)
        all_passed = all(case.outcome == "passed" for _, case in unassigned)
        required_count = len(self._located_instances.union(runnable))
        has_enough_cases = self._check_row_counts(
            runnable, default=self._count_distinct_tests(get_report_signature) >= required_count
        )
        report_paths = {report_path for report_path, _ in unassigned}
        is_only_candidate = (
            len(runnable) == 1
            and (has_enough_cases or not self._located_instances)
            and all(
                report_paths.issubset(instance.report_paths)
                for instance in set(self.instances) - set(candidates)
            )
        )
        if is_only_candidate or (all_passed and has_enough_cases):
            _distribute_cases(runnable, unassigned)
        elif unassigned:
            for instance in runnable:
                instance.ambiguity_reason = self._format_reason(instance, runnable, all_passed)

    def _assign_skipped_cases(
        self, candidates: list[TestInstance]
    ) -> list[tuple[str, TestCaseResult]]:
        """Assign skipped cases to the first candidate that its source skips. Return the others."""
        skipped_instance = next(
            instance for instance in candidates if instance.source.mode == "skip"
        )
        executed = []
        for report_path, case in self._unassigned:
            if case.outcome == "skipped":
                skipped_instance.add_case(case, report_path, "name and its skip")
            else:
                executed.append((report_path, case))
        return executed

    def _check_row_counts(self, instances: list[TestInstance], *, default: bool) -> bool:
        """Return whether the case count shows that all `instances` ran.

        Return `default` unless the source lists every parameter set.
        """
        sources = [instance.source for instance in instances]
        row_counts = [
            source.parameter_set_count if source.is_parametrized else 1 for source in sources
        ]
        has_row_counts = all(row_counts) and any(source.parameter_set_count for source in sources)
        if self._located_instances or not (self._is_one_container and has_row_counts):
            return default
        expected_count = sum(row_counts)
        runs = [
            Counter(case.name for case in cases if case.outcome != "skipped")
            for cases in self._cases_by_run.values()
        ]
        # If every name occurs twice, one test may have run twice.
        if any(run.total() == expected_count and gcd(*run.values()) == 1 for run in runs):
            return True
        return default and (
            any(_SUBSEQUENT_INVOCATION.search(name) for run in runs for name in run)
            or max(run.total() for run in runs) >= expected_count
        )

    @cached_property
    def _is_one_container(self) -> bool:
        return len({instance.container for instance in self.instances}) == 1

    def _is_in_source_order(self, cases: list[TestCaseResult]) -> bool:
        return (
            len(cases) == len(self.instances)
            and self.instances[0].container.rules.reports_in_source_order
            and (self._is_one_container or is_node_test(cases[0]))
            and not any(instance.source.is_parametrized for instance in self.instances)
        )

    @cached_property
    def _instances_by_file_name(self) -> dict[str, list[TestInstance]]:
        instances_by_name: dict[str, list[TestInstance]] = defaultdict(list)
        for instance in self.instances:
            instances = instances_by_name[(instance.test.path or "").rpartition("/")[2]]
            if len(instances) < _MAX_INSTANCES_PER_FILE_NAME:
                instances.append(instance)
        return instances_by_name

    def _find_by_location(self, case: TestCaseResult) -> TestInstance | None:
        """Return the only instance that contains a stack frame of `case`, or else its line."""
        frames = re.findall(_STACK_FRAME, case.trace) if case.outcome in FAILING_OUTCOMES else []
        matches = {
            instance
            for file_name, line in frames
            for instance in self._instances_by_file_name.get(file_name, ())
            if instance.source.line <= int(line) <= instance.source.end_line
        }
        if not matches:
            file_name = case.file.replace("\\", "/").rpartition("/")[2]
            matches = set(self._instances_by_file_name.get(file_name, ()))
            # A runner's line may be that of a decorator, above the name.
            if case.line is not None:
                following = [match for match in matches if match.source.end_line >= case.line]
                first_line = min((match.source.line for match in following), default=0)
                matches = {match for match in following if match.source.line == first_line}
        if len(matches) > 1:
            text = f"{case.trace} /{'/'.join(split_path(case.file))}.".replace("\\", "/")
            matches = {
                match
                for match in matches
                if f"/{(match.test.path or '').rpartition('.')[0]}." in text
            }
        return matches.pop() if len(matches) == 1 else None

    def _count_distinct_tests(self, get_report_signature: ReportSignatureGetter) -> int:
        """Return how many different tests the cases prove, given that runs can repeat a test."""
        first_instance = self.instances[0]
        rules = first_instance.container.rules
        if self._is_one_container:  # A test factory yields any number of cases.
            may_yield_many_cases = not rules.uses_titles and first_instance.matches_any_name
        else:  # A suite belongs to one file, however many parameter sets it has.
            may_yield_many_cases = any(
                instance.source.is_parametrized for instance in self.instances
            )
        is_one_test_per_suite = may_yield_many_cases or rules.has_unique_names
        counts_by_report: dict[str, Counter[int]] = defaultdict(Counter)
        for (report_path, suite_index), cases in self._cases_by_run.items():
            count = sum(
                case.outcome != "skipped" and not _SUBSEQUENT_INVOCATION.search(case.name)
                for case in cases
            )
            counts_by_report[report_path][suite_index] = (
                min(1, count) if is_one_test_per_suite else count
            )
        if self._is_one_container:
            return max(max(counts.values()) for counts in counts_by_report.values())
        # Reports that list the same cases are one CI matrix over the same tests.
        totals = {
            get_report_signature(report_path): counts.total()
            for report_path, counts in counts_by_report.items()
        }
        return sum(totals.values())

    def _format_reason(
        self, instance: TestInstance, candidates: list[TestInstance], all_passed: bool
    ) -> str:
        """Return why `instance` is ambiguous among `candidates`, and how to resolve that."""
        other = next(
            other for other in (*candidates[:2], *self.instances[:2]) if other is not instance
        )
        remainder = f" and {len(candidates) - 2} more" if len(candidates) > 2 else ""
        problem = "they do not show that each ran" if all_passed else "not all of them passed"
        rules = instance.container.rules
        hint = (
            rules.get_same_file_hint(instance.source)
            if self._is_one_container
            else rules.cross_file_hint
        )
        return (
            f"its cases cannot be distinguished from those of {other.test.id}{remainder}, "
            f"and {problem}. To resolve this, {hint}"
        )


def _distribute_cases(
    instances: list[TestInstance], entries: list[tuple[str, TestCaseResult]]
) -> None:
    """Assign `entries` (report path and case) round-robin, so that every instance gets one."""
    evidence = "elimination" if len(instances) == 1 else "a name shared by tests that all passed"
    for index in range(max(len(instances), len(entries)) if entries else 0):
        report_path, case = entries[index % len(entries)]
        instances[index % len(instances)].add_case(case, report_path, evidence)
