"""Chooses among a group's candidate containers by inferring the runner's working directory."""

import re
from collections import Counter

from specproof.discovery.inheritance import count_common_directories
from specproof.matching.containers import Candidate, CaseGroup
from specproof.matching.name_normalization import Segments
from specproof.matching.naming_rules import NamingRules
from specproof.model.results import JUnitReport

type _PathMapping = tuple[NamingRules, Segments, Segments]
"""A language's rules, a report prefix, and the source prefix that replaces it."""


def narrow_candidates(groups: list[CaseGroup], report: JUnitReport) -> None:
    """Reduce the candidates of each group to those most consistent with the rest of `report`."""
    # One report refers to a file in one way.
    source_prefixes = {
        group.candidates[0].container: group.candidates[0].source_prefix
        for group in groups
        if len(group.candidates) == 1
    }
    for group in groups:
        if len(group.candidates) > 1:
            consistent = [
                candidate
                for candidate in group.candidates
                if source_prefixes.get(candidate.container) in (None, candidate.source_prefix)
            ]
            group.candidates = _select_by_test_names(consistent or group.candidates, group, report)
    inference = _RootInference(groups, report.path)
    for group in groups:
        group.candidates = inference.select_candidates(group)


def _select_by_test_names(
    candidates: list[Candidate], group: CaseGroup, report: JUnitReport
) -> list[Candidate]:
    """Return the `candidates` that define the most names of `group`'s cases."""
    containers = [candidate.container for candidate in candidates]
    names_by_rules = {
        rules: {*rules.iter_name_variants(case, report.suites) for case in group.cases}
        for rules in {container.rules for container in containers}
    }
    match_counts = [
        len(names_by_rules[container.rules].intersection(container.instances_by_name))
        for container in containers
    ]
    return _select_top_ranked(candidates, match_counts)


def _select_top_ranked[Rank: (int, tuple[int, ...])](
    candidates: list[Candidate], ranks: list[Rank]
) -> list[Candidate]:
    top_rank = max(ranks)
    return [
        candidate for candidate, rank in zip(candidates, ranks, strict=True) if rank == top_rank
    ]


class _RootInference:
    """The evidence in one report about its runner's working directory."""

    def __init__(self, groups: list[CaseGroup], report_path: str) -> None:
        self._report_path = report_path
        self._mapping_counts = Counter(
            _get_mapping(candidate) for group in groups for candidate in group.candidates
        )
        self._confirmed_mappings = {
            _get_mapping(group.candidates[0]) for group in groups if len(group.candidates) == 1
        }
        self._confirmed_prefixes = {
            (rules, report_prefix) for rules, report_prefix, _ in self._confirmed_mappings
        }
        self._group_counts = Counter((group.classname, group.file) for group in groups)

    def select_candidates(self, group: CaseGroup) -> list[Candidate]:
        candidates = [
            candidate for candidate in group.candidates if not self._is_refuted(candidate)
        ]
        if len(candidates) <= 1:
            return candidates
        # A class that is in the report twice may come from two runs in different directories.
        is_single_run = self._group_counts[group.classname, group.file] == 1
        ranks = [self._rank_candidate(candidate, is_single_run) for candidate in candidates]
        return _select_top_ranked(candidates, ranks)

    def _rank_candidate(self, candidate: Candidate, is_single_run: bool) -> tuple[int, ...]:
        """Return the evidence for `candidate`, strongest first, for lexicographic comparison."""
        mapping = _get_mapping(candidate)
        container = candidate.container
        return (
            self._mapping_counts[mapping] if container.rules.has_module_prefix else 0,
            -len(candidate.report_prefix),
            is_single_run and mapping in self._confirmed_mappings,
            count_common_directories(self._report_path, container.file.path),
            _count_named_directories(self._report_path, candidate),
            is_single_run and not candidate.source_prefix,
        )

    def _is_refuted(self, candidate: Candidate) -> bool:
        """Return whether other groups show that the report prefix ends in a project directory."""
        rules, report_prefix, source_prefix = mapping = _get_mapping(candidate)
        min_length = 1 if rules.has_module_prefix or report_prefix[:1] == ("/",) else 0
        is_nested_module = (
            rules.has_module_prefix and bool(source_prefix) and self._mapping_counts[mapping] > 1
        )
        return not is_nested_module and any(
            (rules, report_prefix[:end]) in self._confirmed_prefixes
            for end in range(min_length, len(report_prefix))
        )


def _get_mapping(candidate: Candidate) -> _PathMapping:
    return candidate.container.rules, candidate.report_prefix, candidate.source_prefix


def _count_named_directories(report_path: str, candidate: Candidate) -> int:
    """Count the directories of `candidate`'s module that occur as words in `report_path`.

    `reports/junit-billing.xml` names one directory of `services/billing`.
    """
    module, separator, _ = candidate.container.file.path.partition("/src/")
    directories = candidate.source_prefix or (module.split("/") if separator else ())
    report_slug = re.sub(r"[\W_]+", "-", f"/{report_path}/")
    return sum(re.sub(r"[\W_]+", "-", f"/{directory}/") in report_slug for directory in directories)
