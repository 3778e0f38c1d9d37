"""How gotestsum and go-junit-report name Go tests in their reports."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import dirname

from msgspec.structs import replace

from specproof.matching.naming_rules import ContainerKey, SuiteRunners
from specproof.matching.protocol import ContainerFinder, ResultNaming
from specproof.model.results import JUnitReport, Suite, TestCaseResult
from specproof.model.sources import WILDCARD, SourceFile, TestContainer, TestDefinition
lazy from specproof.matching.containers import (
    Candidate,
    CaseGroup,
    PathSuffixIndex,
    ReportContainer,
)
lazy from specproof.matching.name_normalization import Segments, collect_parent_names
lazy from specproof.matching.test_index import TestIndex

_CASE_NAME_PREFIXES = ("Test", "Fuzz", "Example", "Benchmark", "Failure", "[")
_MAX_DUPLICATE_NUMBER = 99
_RENUMBERED_REASON = (
    "only some of the subtests with its name ran, and the report does not show which. "
    "To resolve this, give them different names"
)


class GoNaming(ResultNaming):
    uses_declared_classes = False
    uses_method_names = False
    has_parent_name_variants = True
    has_module_prefix = True

    def create_finder(self, index: TestIndex) -> ContainerFinder:
        return _PackageFinder(index, self)

    def get_container_key(self, file: SourceFile, blocks: Sequence[TestContainer]) -> ContainerKey:
        return dirname(file.path), ()

    def list_suite_runners(self, file: SourceFile) -> list[tuple[str, str]]:
        return [(block.name, block.display_name) for block in file.containers if block.display_name]

    def get_name_prefixes(
        self, file: SourceFile, blocks: Sequence[TestContainer], suite_runners: SuiteRunners
    ) -> tuple[str, ...]:
        if not blocks:
            return ("",)
        # A testify suite's methods are subtests of the function that calls `suite.Run`.
        return (f"{suite_runners.get((dirname(file.path), blocks[0].name), WILDCARD)}/",)

    def get_subtest_names(
        self,
        subtest: TestDefinition,
        parent_names: Sequence[str],
        name_counts: Counter[tuple[int, str]],
        *,
        is_folded: bool,
    ) -> tuple[str, ...]:
        name = _escape_subtest_name(subtest.name)
        duplicate_number = name_counts[subtest.parent, name]
        name_counts[subtest.parent, name] += 1
        if WILDCARD not in name and (duplicate_number or not name):
            name += f"#{duplicate_number:02}"
        suffixes = (
            [name, f"{name}#{WILDCARD}"]
            if subtest.is_parametrized and WILDCARD not in name
            else [name]
        )
        names = tuple(f"{parent}/{suffix}" for parent in parent_names[:2] for suffix in suffixes)
        # A helper's subtest also runs under other callers, which must not count for this parent.
        if subtest.case_pattern and not is_folded:
            names += (_escape_subtest_name(subtest.case_pattern),)
        return names

    def iter_name_variants(self, case: TestCaseResult, suites: Sequence[Suite]) -> Iterator[str]:
        # A subtest that is not visible in source belongs to its parent.
        name = case.name
        while name:
            yield name
            name = name.rpartition("/")[0]

    def correct_outcomes(self, cases: list[TestCaseResult]) -> list[TestCaseResult]:
        # Go reports a pass for a parent whose subtests were all skipped.
        if not any(case.outcome == "skipped" for case in cases):
            return cases
        parent_names = collect_parent_names(cases)
        skipped_parent_names = parent_names - collect_parent_names(
            case for case in cases if case.outcome != "skipped" and case.name not in parent_names
        )
        return [
            replace(case, outcome="skipped", message="all its subtests were skipped")
            if case.outcome == "passed" and case.name in skipped_parent_names
            else case
            for case in cases
        ]


class _PackageFinder(ContainerFinder):
    """Finds packages by import path. `go.mod` is not read, so any topmost package may be a root."""

    def find_by_classname(
        self, classname: str, suite_name: str, group: CaseGroup
    ) -> list[Candidate]:
        import_path = suite_name if suite_name.endswith(f"/{classname}") else classname
        if "/" not in import_path and import_path.rpartition(".")[2][:1].isupper():
            return []  # A class of another language.
        test_names = {case.name.partition("/")[0] for case in group.cases}
        if not any(name.startswith(_CASE_NAME_PREFIXES) for name in test_names):
            return []
        segments = tuple(import_path.split("/"))
        candidates = self._directories.find_longest_suffix(segments)
        if re.fullmatch(r"v\d+", segments[-1]):
            candidates += self._directories.find_longest_suffix(segments[:-1])
        root_packages: dict[Segments, ReportContainer] = {}
        for name in test_names:
            root_packages |= self._root_packages_by_test.get(name, {})
        # If a directory matches, only the project's own root can be a better candidate.
        for directory in [()] if candidates else sorted(root_packages):
            if directory in root_packages:
                candidates.append(Candidate(root_packages[directory], segments, directory))
        return [
            candidate
            for candidate in candidates
            if not candidate.source_prefix
            or candidate.source_prefix[0] not in candidate.report_prefix[1:]
        ]

    def finalize_matches(self, reports: list[JUnitReport]) -> None:
        for package in self.containers:
            _mark_renumbered_subtests(package)

    @cached_property
    def _packages(self) -> dict[Segments, ReportContainer]:
        return {tuple(package.file.path.split("/")[:-1]): package for package in self.containers}

    @cached_property
    def _directories(self) -> PathSuffixIndex:
        return PathSuffixIndex(self._packages.items())

    @cached_property
    def _root_packages_by_test(self) -> dict[str, dict[Segments, ReportContainer]]:
        """The packages that have no package above them, by test name and directory."""
        packages_by_test: dict[str, dict[Segments, ReportContainer]] = defaultdict(dict)
        for directory, package in self._packages.items():
            if not any(directory[:end] in self._packages for end in range(len(directory))):
                for name in (*package.instances_by_name, "TestMain", "[build failed]"):
                    packages_by_test[name][directory] = package
        return packages_by_test


def _escape_subtest_name(name: str) -> str:
    """Return `name` as `t.Run` rewrites it: `_` for spaces, escapes for unprintable characters."""
    name = "".join("_" if character.isspace() else character for character in name)
    return "".join(
        character if character.isprintable() or character == WILDCARD else ascii(character)[1:-1]
        for character in name
    )


def _mark_renumbered_subtests(package: ReportContainer) -> None:
    """Mark subtests of one name as ambiguous if one has no case.

    Go numbers duplicate names as they run, so another subtest may have taken its number.
    """
    instances_by_name = package.instances_by_name
    for instance in package.instances:
        if instance.cases or not instance.names:
            continue
        stem, separator, number = instance.names[0].rpartition("#")
        if separator and number.isdecimal() and stem in instances_by_name:
            numbers = range(1, min(int(number), _MAX_DUPLICATE_NUMBER) + 1)
            names = (stem, *(f"{stem}#{duplicate_number:02}" for duplicate_number in numbers))
            duplicates = [*instances_by_name.get(name, ()) for name in names]
            if duplicates[0].cases and len({duplicate.test for duplicate in duplicates}) > 1:
                for duplicate in duplicates:
                    duplicate.cases, duplicate.ambiguity_reason = [], _RENUMBERED_REASON


RESULT_NAMING = GoNaming()
