"""Relates criteria to mutants: which are in a criterion's own code, and which decide it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import Literal

from specproof.model.matrix import TracedItem, TracedTest
from specproof.model.mutation import CodeRange
from specproof.mutation.named_values import ValueIndex, ValueSites
from specproof.mutation.report import (
    BRANCH_REMOVAL,
    NAMED_ONLY_MUTATORS,
    Mutant,
    MutationReport,
    ReportedTest,
    TestExecution,
)

type MutantResult = Literal["assertion", "crash", "survived", "unknown", "uncovered"]

_MAX_BRANCH_MUTANTS = 8
_MAX_VALUE_MUTANTS = 12
"""A value with more mutants than this is too common to identify an outcome."""
_MAX_OWN_MUTANTS = 10
_MAX_EXTENDED_MUTANTS = 40


class MutationEvidence:
    """One report, and the criteria whose tests are in it."""

    def __init__(
        self,
        report: MutationReport,
        items: Iterable[TracedItem],
        cases_by_test: Mapping[TracedTest, Sequence[ReportedTest]],
    ) -> None:
        self.report = report
        self.path_by_mutant = {
            mutant: path for path, file in report.files.items() for mutant in file.mutants
        }
        self.values = ValueIndex(self.path_by_mutant)
        self.mutants_by_coverage: dict[tuple[str, ...], list[Mutant]] = {}
        for mutant in self.path_by_mutant:
            if mutant.mutator_name not in NAMED_ONLY_MUTATORS:
                self.mutants_by_coverage.setdefault(mutant.covered_by, []).append(mutant)
        candidates = (CriterionEvidence(self, item, cases_by_test) for item in items)
        self.criteria = [criterion for criterion in candidates if criterion.cases]
        # A set of criteria is a bit mask of their indexes.
        self._mask_by_test: dict[str, int] = {}
        self.mask_by_line: dict[tuple[str, int], int] = {}
        for index, criterion in enumerate(self.criteria):
            criterion.mask = 1 << index
            for test_id in criterion.test_ids:
                self._mask_by_test[test_id] = self._mask_by_test.get(test_id, 0) | criterion.mask
            for line in criterion.lines:
                self.mask_by_line[line] = self.mask_by_line.get(line, 0) | criterion.mask
        self.get_mask = cache(self._compute_mask)

    def list_statement_lines(self) -> list[tuple[str, int]]:
        """Return the lines for which the report shows whether a test executed them."""
        if record := self.report.specproof:
            return [
                (path, line) for path, lines in record.statement_lines.items() for line in lines
            ]
        return [
            (path, mutant.location.start.line)
            for mutant, path in self.path_by_mutant.items()
            if not mutant.static and mutant.status not in ("Ignored", "CompileError")
        ]

    def _compute_mask(self, test_ids: tuple[str, ...]) -> int:
        mask = 0
        for test_id in test_ids:
            mask |= self._mask_by_test.get(test_id, 0)
        return mask


class CriterionEvidence:
    def __init__(
        self,
        evidence: MutationEvidence,
        item: TracedItem,
        cases_by_test: Mapping[TracedTest, Sequence[ReportedTest]],
    ) -> None:
        self.evidence, self.item = evidence, item
        self.mask = 0
        tests = [link.test for link in item.links]
        self.missing_tests = [test for test in tests if test not in cases_by_test]
        self.cases = [*cases_by_test.get(test, ()) for test in tests]
        self.failed_cases = [
            case for case in self.cases if case.execution and case.execution.outcome == "failed"
        ]
        self.executions: dict[ReportedTest, TestExecution] = {
            case: case.execution
            for case in self.cases
            if case.execution and case.execution.outcome == "passed"
        }
        """The cases that passed."""
        self.test_ids = frozenset(case.id for case in self.executions)
        self.lines = {
            (path, line)
            for execution in self.executions.values()
            for path, lines in execution.lines.items()
            for line in lines
        }

    def get_result(self, mutant: Mutant) -> MutantResult:
        """Return how this criterion's tests responded to `mutant`."""
        if killers := self.test_ids.intersection(mutant.killed_by):
            return "assertion" if killers.difference(mutant.crashed_by) else "crash"
        if not (covering_ids := self.test_ids.intersection(mutant.covered_by)):
            return "uncovered"
        return "survived" if covering_ids.issubset(mutant.survived_by) else "unknown"

    @cached_property
    def _other_mask(self) -> int:
        """The criteria that have no test in common with this one."""
        all_mask = (1 << len(self.evidence.criteria)) - 1
        return all_mask & ~self.evidence.get_mask(tuple(self.test_ids))

    def _count_sharers(self, mask: int) -> int:
        return (mask & self._other_mask).bit_count()

    def _is_own(self, sharer_count: int) -> bool:
        return sharer_count * 2 < max(self._other_mask.bit_count(), 1)

    @cached_property
    def sharer_counts(self) -> dict[Mutant, int]:
        """For each covered mutant, the number of other criteria that cover it, in rising order."""
        evidence = self.evidence
        counts = [
            (self._count_sharers(mask), _hash_mutant(mutant), mutant)
            for coverage, mutants in evidence.mutants_by_coverage.items()
            if (mask := evidence.get_mask(coverage)) & self.mask
            for mutant in mutants
        ]
        return {mutant: count for count, _, mutant in sorted(counts, key=lambda row: row[:2])}

    @cached_property
    def own_mutants(self) -> list[Mutant]:
        counts = self.sharer_counts.items()
        return [
            mutant for mutant, count in counts if self._is_own(count) and self._is_in_scope(mutant)
        ]

    def _is_in_scope(self, mutant: Mutant) -> bool:
        record = self.evidence.report.specproof
        if not record or self.item.ref not in record.narrowed_refs:
            return True
        lines = record.changed_lines.get(self.evidence.path_by_mutant[mutant], ())
        return mutant.location.start.line in lines

    @cached_property
    def _own_removals(self) -> list[Mutant]:
        return [mutant for mutant in self.own_mutants if mutant.mutator_name == BRANCH_REMOVAL]

    @cached_property
    def branch_mutants(self) -> list[Mutant]:
        """The removals of the branches that only it takes or, if there is none, of its own ones."""
        exclusive = [mutant for mutant in self._own_removals if not self.sharer_counts[mutant]]
        return (exclusive or self._own_removals)[:_MAX_BRANCH_MUTANTS]

    @cached_property
    def value_branches(self) -> dict[str, list[Mutant]]:
        """For each named value, the removals of the nearest own branches that lead to it."""
        return {
            sites.text: list(dict.fromkeys(*self._find_guards(site) for site in sites.mutants))
            for sites in self.value_sites
            if self.get_result(sites.mutants[0]) != "uncovered"
        }

    def _find_guards(self, site: Mutant) -> list[Mutant]:
        paths, line = self.evidence.path_by_mutant, site.location.start.line
        guards = [
            mutant
            for mutant in self._own_removals
            if paths[mutant] == paths[site]
            and mutant.location.start.line <= line <= mutant.branch_end_line
            and not self.test_ids.intersection(mutant.covered_by).isdisjoint(site.covered_by)
        ]
        nearest_line = max((mutant.location.start.line for mutant in guards), default=0)
        return [mutant for mutant in guards if mutant.location.start.line == nearest_line]

    @cached_property
    def value_sites(self) -> list[ValueSites]:
        return self._select_sites(self.evidence.values.find_values(self.item.item.text))

    @cached_property
    def attribute_sites(self) -> list[ValueSites]:
        return self._select_sites(self.evidence.values.find_attributes(self.item.item.text))

    def _select_sites(self, all_sites: list[ValueSites]) -> list[ValueSites]:
        """Keep each value's covered mutants or, if it has none, those in the executed files."""
        executed_paths = {path for path, _ in self.lines}
        selected = []
        for sites in all_sites:
            mutants = [
                mutant for mutant in sites.mutants if self.get_result(mutant) != "uncovered"
            ] or [
                mutant
                for mutant in sites.mutants
                if self.evidence.path_by_mutant[mutant] in executed_paths
            ]
            if 0 < len(mutants) <= _MAX_VALUE_MUTANTS and any(map(self._is_in_scope, mutants)):
                selected.append(sites._replace(mutants=mutants))
        return selected

    @cached_property
    def decisive_mutants(self) -> list[Mutant]:
        """The mutants from which a verdict usually follows."""
        named_mutants = [*sites.mutants for sites in self.value_sites + self.attribute_sites]
        named_mutants += (*guards for guards in self.value_branches.values())
        own_mutants = [mutant for mutant in self.own_mutants if not mutant.static]
        mutants = [*named_mutants, *self.branch_mutants, *own_mutants[:_MAX_OWN_MUTANTS]]
        return list(dict.fromkeys(mutants))

    @cached_property
    def extended_mutants(self) -> list[Mutant]:
        """The mutants to try if none of `decisive_mutants` fails an assertion."""
        return list(self.sharer_counts)[:_MAX_EXTENDED_MUTANTS]

    @cached_property
    def own_lines(self) -> set[tuple[str, int]]:
        """What most other criteria do not execute, the conditions there, and the named values."""
        evidence = self.evidence
        lines = {
            line
            for line in self.lines
            if self._is_own(self._count_sharers(evidence.mask_by_line[line]))
        }
        named_mutants = (*sites.mutants for sites in self.value_sites)
        return lines | {
            (evidence.path_by_mutant[mutant], mutant.location.start.line)
            for mutant in (*self.branch_mutants, *named_mutants)
            if self.get_result(mutant) != "uncovered"
        }


def merge_lines(lines: Iterable[tuple[str, int]]) -> tuple[CodeRange, ...]:
    """Return the ranges of consecutive `lines`, by path and line."""
    runs = groupby(enumerate(sorted(lines)), lambda row: (row[1][0], row[1][1] - row[0]))
    numbers_by_run = ((path, [line for _, (_, line) in run]) for (path, _), run in runs)
    return tuple(CodeRange(path, numbers[0], numbers[-1]) for path, numbers in numbers_by_run)


def _hash_mutant(mutant: Mutant) -> tuple[int, str]:
    """Return a stable sort key that spreads a sample over the code."""
    start = mutant.location.start
    return (start.line * 7919 + start.column * 104_729) % 1009, mutant.id
