"""Finds the file of a JavaScript suite that names none, from the titles of its cases."""

import re
from functools import cached_property

from specproof.matching.containers import (
    CaseGroup,
    ReportContainer,
    TestInstance,
    merge_containers,
)
from specproof.matching.name_normalization import MOCHA_ROOT_SUITE, is_node_test, normalize_title
from specproof.matching.naming_rules import NamingRules
from specproof.matching.protocol import ContainerFinder
from specproof.matching.test_index import TestIndex
from specproof.model.results import JUnitReport
from specproof.model.sources import WILDCARD
lazy from specproof.languages.javascript.parent_failures import attribute_failures_to_parents

_SAMPLE_SIZE = 3
"""How many titles of each kind are looked up to get the candidate files."""
_MAX_FREQUENCY_RATIO = 10
"""A sampled title is ignored if it has this many times the definitions of the rarest one."""
_QUALIFIED_NAME = r"[\w$-]+(?:[.:/\\+]+[\w$-]+)+"

type _Variants = tuple[str, ...]
"""The name variants of one case."""


class SuiteFileFinder(ContainerFinder):
    def __init__(self, index: TestIndex, rules: NamingRules) -> None:
        super().__init__(index, rules)
        self._results: dict[tuple[frozenset[_Variants], bool], ReportContainer | None] = {}
        self._representatives: dict[tuple[int, ...], _Variants] = {}

    def find_by_titles(self, group: CaseGroup, report: JUnitReport) -> ReportContainer | None:
        suite_index = group.suite_index
        suite_name = report.suites[suite_index].name if suite_index >= 0 else MOCHA_ROOT_SUITE
        if suite_name == MOCHA_ROOT_SUITE:
            return self._all_tests
        case_variants = [
            tuple(self.rules.iter_name_variants(case, report.suites)) for case in group.cases
        ]
        titles = frozenset(map(self._get_representative, case_variants))
        # A class of another language must not match a wildcard pattern.
        is_class = re.fullmatch(_QUALIFIED_NAME, group.classname)
        if is_class and not any(_find_exact(self._all_tests, variants) for variants in titles):
            return None
        # jest-junit names a file's suite after its first block; other reporters may mix files.
        suite_prefix = f"{normalize_title(suite_name)} "
        is_one_file = (
            suite_name == "undefined"
            or is_node_test(group.cases[0])
            or any(variants[0].startswith(suite_prefix) for variants in case_variants)
        )
        key = (titles, is_one_file)
        if key not in self._results:
            self._results[key] = self._select_files(sorted(titles), is_one_file)
        return self._results[key]

    def list_helper_containers(self, container: ReportContainer | None) -> list[ReportContainer]:
        if container is None or container is self._all_tests:
            return self._helper_files
        return [container, *self._helper_files]

    def finalize_matches(self, reports: list[JUnitReport]) -> None:
        for report in reports:
            if report.counted_failures:
                attribute_failures_to_parents(report, self._all_tests)

    @cached_property
    def _all_tests(self) -> ReportContainer:
        """A container with every instance whose title has some literal text."""
        union = ReportContainer(self.rules, self.containers[0].file)
        union.instances = [
            instance
            for container in self.containers
            for instance in container.instances
            if "".join(instance.names).strip(f"{WILDCARD} ")
        ]
        return union

    @cached_property
    def _helper_files(self) -> list[ReportContainer]:
        """The union, if any, of the files that no runner loaded as a test file."""
        containers = [
            container
            for container in self.containers
            if not self.rules.has_test_file_name(container.file.path)
            and not any(
                instance.cases or instance.has_ambiguous_match for instance in container.instances
            )
        ]
        return [merge_containers(containers)] if containers else []

    def _get_representative(self, variants: _Variants) -> _Variants:
        """Return one value for all `variants` that match the same patterns."""
        if _find_exact(self._all_tests, variants):
            return variants
        pattern_ids = tuple(
            id(instances)
            for title in variants
            for instances in self._all_tests.name_patterns.find_best_matches(title)
        )
        return self._representatives.setdefault(pattern_ids, variants) if pattern_ids else variants

    def _select_files(self, titles: list[_Variants], is_one_file: bool) -> ReportContainer | None:
        """Return the union of the files that define the most `titles`, if they define enough."""
        ranks = {
            container: _rank_file(container, titles)
            for container in self._list_candidate_files(titles)
        }
        match_count, exact_count = top_rank = max(ranks.values(), default=(0, 0))
        best_files = sorted(
            (container for container, rank in ranks.items() if rank == top_rank),
            key=lambda container: container.file.path,
        )
        if not is_one_file and match_count < len(titles):
            return self._all_tests
        # One matching title among many unknown ones indicates a file that is not among the sources.
        if not best_files or (
            2 * match_count < len(titles) and 2 * exact_count <= len(best_files[0].instances)
        ):
            return None
        return self.index.get_union(best_files)

    def _list_candidate_files(self, titles: list[_Variants]) -> list[ReportContainer]:
        """Return the files that define a sample of the rarest `titles`."""
        all_tests = self._all_tests
        exact_matches = [_find_exact(all_tests, variants) for variants in titles]
        samples = sorted(filter(None, exact_matches), key=len)[:_SAMPLE_SIZE]
        computed_titles = [
            variants[0]
            for variants, instances in zip(titles, exact_matches, strict=True)
            if not instances
        ]
        for title in computed_titles[:_SAMPLE_SIZE] + computed_titles[-_SAMPLE_SIZE:]:
            samples += _find_by_pattern(all_tests, title)
        max_length = _MAX_FREQUENCY_RATIO * min(map(len, samples), default=0)
        return list(
            dict.fromkeys(
                instance.container
                for instances in samples
                if len(instances) <= max_length
                for instance in instances
            )
        )


def _find_exact(container: ReportContainer, variants: _Variants) -> list[TestInstance]:
    return next(filter(None, map(container.instances_by_name.get, variants)), [])


def _find_by_pattern(container: ReportContainer, title: str) -> list[list[TestInstance]]:
    matches = container.name_patterns.find_best_matches(title)
    return matches or container.helper_patterns.find_best_matches(title)


def _rank_file(container: ReportContainer, titles: list[_Variants]) -> tuple[int, int]:
    """Return how many `titles` `container` can produce, and how many of those are literal."""
    exact_count = computed_count = 0
    for variants in titles:
        if _find_exact(container, variants):
            exact_count += 1
        elif any(_find_by_pattern(container, title) for title in variants):
            computed_count += 1
    return exact_count + computed_count, exact_count
