"""How Cucumber and behave name scenarios in their reports."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from specproof.matching.name_normalization import normalize_title, split_path
from specproof.matching.naming_rules import MAX_NAME_TRUNCATIONS, NamingRules, SuiteRunners
from specproof.matching.protocol import ContainerFinder
from specproof.matching.title_naming import TitleNaming
from specproof.model.results import JUnitReport, Suite, TestCaseResult
from specproof.model.sources import SourceFile, TestContainer
lazy from specproof.matching.containers import Candidate, CaseGroup, ReportContainer
lazy from specproof.matching.test_index import TestIndex

_EXAMPLE_NUMBER = r"(?:^| )(?:-- @\d|(?:- )?(?:Example #\d|#\d+\.\d))"


class GherkinNaming(TitleNaming):
    title_file_suffixes = (".feature",)
    cross_file_hint = "give the features or the scenarios different names"
    reports_in_source_order = True

    def create_finder(self, index: TestIndex) -> ContainerFinder:
        return _FeatureFinder(index, self)

    def get_name_prefixes(
        self, file: SourceFile, blocks: Sequence[TestContainer], suite_runners: SuiteRunners
    ) -> tuple[str, ...]:
        # The `long` naming strategy of Cucumber-JVM starts with the feature.
        long_prefix = "".join(f"{block.name} - " for block in blocks)
        return ("", *(f"{rule.name} - " for rule in blocks[1:]), long_prefix)

    def has_test_file_name(self, path: str) -> bool:
        return True

    def iter_name_variants(self, case: TestCaseResult, suites: Sequence[Suite]) -> Iterator[str]:
        name = normalize_title(case.name)
        if match := re.search(_EXAMPLE_NUMBER, name):
            # Cucumber puts the name of the examples after that of the outline.
            parts = name[: match.start()].split(" - ")
            for end in range(len(parts), 0, -1)[:MAX_NAME_TRUNCATIONS]:
                yield " - ".join(parts[:end])
        yield name


class _FeatureFinder(ContainerFinder):
    def __init__(self, index: TestIndex, rules: NamingRules) -> None:
        super().__init__(index, rules)
        self._containers_by_feature: dict[str, list[ReportContainer]] = defaultdict(list)
        for container in self.containers:
            for feature in container.file.containers[:1]:
                self._containers_by_feature[feature.name].append(container)

    def find_by_classname(
        self, classname: str, suite_name: str, group: CaseGroup
    ) -> list[Candidate]:
        # Cucumber writes the feature's name; behave puts the file's dotted path before it.
        if containers := self._containers_by_feature.get(classname):
            return [Candidate(self.index.get_union(containers))]
        return [
            Candidate(container)
            for dot in re.finditer(r"\.", classname)
            for container in self._containers_by_feature.get(classname[dot.end() :], ())
            if f".{'.'.join(split_path(container.file.path))}".endswith(
                f".{classname[: dot.start()]}"
            )
        ]

    def find_by_titles(self, group: CaseGroup, report: JUnitReport) -> ReportContainer | None:
        # Surefire writes the suite class as the classname of every feature's scenarios.
        containers = {
            container: None
            for case in group.cases
            for separator in re.finditer(" - ", case.name)
            for container in self._containers_by_feature.get(case.name[: separator.start()], ())
        }
        return self.index.get_union(list(containers)) if containers else None

    def is_class_name(self, name: str) -> bool:
        return name in self._containers_by_feature


RESULT_NAMING = GherkinNaming()
