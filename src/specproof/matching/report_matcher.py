"""The steps that match reports to tests, in order."""

from functools import cache

from specproof.discovery.inheritance import SubclassMap
from specproof.matching.container_resolver import ContainerResolver
from specproof.matching.containers import CaseGroup, ReportContainer, TestInstance
from specproof.matching.name_matcher import NameMatcher
from specproof.matching.name_normalization import collect_parent_names
from specproof.matching.outcomes import assign_outcomes
from specproof.matching.protocol import ReportingLanguage
from specproof.matching.suite_failures import (
    find_blocked_instances,
    is_suite_level_case,
    make_suite_failure,
)
from specproof.matching.test_index import TestIndex
from specproof.matching.unmatched_cases import UnmatchedCase, build_sourceless_tests
from specproof.model.languages import LanguageRegistry
from specproof.model.matrix import TracedTest
from specproof.model.results import FAILING_OUTCOMES, JUnitReport, SuiteFailure, TestCaseResult
from specproof.model.sources import SourceFile


class ReportMatcher:
    def __init__(
        self,
        tests: list[TracedTest],
        files: list[SourceFile],
        subclasses: SubclassMap,
        folded_tests: set[TracedTest],
        languages: LanguageRegistry[ReportingLanguage],
    ) -> None:
        """Index `tests`, which are the result of `collect_tests(files)`."""
        naming_by_language = {
            language: languages.get_language(language).reporting
            for language in {file.language for file in files}
        }
        self._tests = tests
        self._index = TestIndex(tests, files, subclasses, folded_tests, naming_by_language)
        self._resolver = ContainerResolver(self._index, naming_by_language, languages)
        self._name_matcher = NameMatcher(self._resolver)
        self._failures: list[SuiteFailure] = []
        self._unmatched_cases: list[UnmatchedCase] = []

    def find_tests(self, name: str, classname: str = "", file: str = "") -> list[TracedTest]:
        """Return the tests that a runner's `name`, `classname` and `file` denote. Modify nothing.

        More than one test means that the name is ambiguous. Elimination is not used, because
        it needs the cases of a whole run.
        """
        case = TestCaseResult(name, classname, "passed", file=file)
        report = JUnitReport("", [case], [])
        [group] = self._resolver.resolve_report(report)
        if group.container is None:
            return []
        matches, _ = self._name_matcher.find_matches(group.container, case, report)
        return list(dict.fromkeys(instance.test for instances in matches for instance in instances))

    def match_reports(
        self, reports: list[JUnitReport], uncollected_tests: set[TracedTest]
    ) -> tuple[list[TracedTest], list[SuiteFailure]]:
        """Set each test's outcome from `reports`. Return the sourceless tests and suite failures.

        Call this at most once.
        """
        reports = sorted(reports, key=lambda report: report.path)
        remaining = [(report, self._match_by_name(report)) for report in reports]
        for report, groups in remaining:
            for group, cases in groups:
                self._match_by_elimination(report, group, cases)
        reports_by_path = {report.path: report for report in reports}

        @cache
        def get_report_signature(path: str) -> frozenset[tuple[str, str]]:
            return frozenset((case.classname, case.name) for case in reports_by_path[path].cases)

        self._name_matcher.resolve_ambiguous_matches(get_report_signature)
        if self._index.folded_tests:
            self._record_folded_parent_failures()
        for finder in self._resolver.finders.values():
            finder.finalize_matches(reports)
        assign_outcomes(self._tests, self._index, uncollected_tests)
        used_ids = {test.id for test in self._tests} if self._unmatched_cases else set()
        return build_sourceless_tests(self._unmatched_cases, used_ids), self._failures

    def _match_by_name(self, report: JUnitReport) -> list[tuple[CaseGroup, list[TestCaseResult]]]:
        """Assign the cases of `report` by name. Return each group with its unassigned cases."""
        remaining = []
        for group in self._resolver.resolve_report(report):
            cases = group.cases
            if container := group.container:
                cases = container.rules.correct_outcomes(cases)
                cases = self._name_matcher.match_by_name(container, cases, report)
            if cases:
                remaining.append((group, cases))
        for suite_index, suite in enumerate(report.suites):
            if suite.error:
                suite_case = TestCaseResult("", suite.name, "errored", suite_index, suite.error)
                group = CaseGroup(suite.name, suite.file, suite_index, [suite_case])
                self._resolver.resolve_groups([group], report)
                self._record_suite_level_case(report, group.container, suite_case)
        return remaining

    def _match_by_elimination(
        self, report: JUnitReport, group: CaseGroup, cases: list[TestCaseResult]
    ) -> None:
        """Assign `cases` by elimination; record the rest as suite-level or unmatched."""
        resolver, container = self._resolver, group.container
        rules = (
            container.rules
            if container
            else resolver.get_title_file_rules(resolver.get_title_path(group, report))
        )
        finder = resolver.finders.get(rules) if rules else None
        helpers = finder.list_helper_containers(container) if finder else []
        if container:
            cases = self._name_matcher.match_by_elimination(group, cases, report, helpers)
        elif helpers:
            cases = self._name_matcher.match_helper_tests(helpers[0], cases, report)
        paths = tuple(
            dict.fromkeys(candidate.container.file.path for candidate in group.candidates)
        )
        for case in cases:
            if case.outcome != "passed" and is_suite_level_case(case, container, report, resolver):
                self._record_suite_level_case(report, container, case)
            else:
                self._unmatched_cases.append((report, case, paths))

    def _record_suite_level_case(
        self, report: JUnitReport, container: ReportContainer | None, case: TestCaseResult
    ) -> None:
        instances = find_blocked_instances(case, container, report, self._resolver)
        if case.outcome in FAILING_OUTCOMES:
            self._record_failure(make_suite_failure(case, report.path, instances), instances)
        else:
            for instance in instances:
                instance.blocked_by = instance.blocked_by or case

    def _record_failure(self, failure: SuiteFailure, blocked_instances: list[TestInstance]) -> None:
        self._failures.append(failure)
        for instance in blocked_instances:
            if not isinstance(instance.blocked_by, SuiteFailure):
                instance.blocked_by = failure

    def _record_folded_parent_failures(self) -> None:
        """Record a suite failure for each folded parent that failed outside its subtests."""
        for container in self._index.containers.values():
            failures = [
                (instance, case)
                for instance in container.instances
                for case in instance.cases
                if case.outcome in FAILING_OUTCOMES
            ]
            names_with_failed_subtests = collect_parent_names(case for _, case in failures)
            for parent, case in failures:
                is_folded = parent.test in self._index.folded_tests
                if is_folded and case.name not in names_with_failed_subtests:
                    prefixes = (f"{case.name}/", *(f"{name} " for name in parent.names))
                    subtests = [
                        instance
                        for instance in container.instances
                        if instance.names and instance.names[0].startswith(prefixes)
                    ]
                    failure = make_suite_failure(case, parent.report_paths[0], [parent])
                    self._record_failure(failure, subtests)
