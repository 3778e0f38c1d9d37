"""The entry points of result matching: which definitions count as tests, and their outcomes."""

from specproof.discovery.inheritance import (
    SubclassMap,
    find_subclasses,
    iter_inheriting_subclasses,
)
from specproof.matching.reasons import SOURCE_REASONS
from specproof.model.languages import LanguageRegistry
from specproof.model.matrix import TracedTest
from specproof.model.results import JUnitReport, SuiteFailure
from specproof.model.sources import SourceFile
lazy from specproof.matching.protocol import ReportingLanguage
lazy from specproof.matching.report_matcher import ReportMatcher


def match_results(
    tests: list[TracedTest],
    files: list[SourceFile],
    reports: list[JUnitReport] | None,
    languages: LanguageRegistry[ReportingLanguage],
) -> tuple[list[TracedTest], list[SuiteFailure]]:
    """Set the outcome of each of `tests`. Return the tests that count, and the suite failures.

    `tests` are the result of `collect_tests(files)`, already linked. If `reports` is None, the
    outcomes come from the source alone. Tests without source come last.
    """
    subclasses = find_subclasses(files, languages)
    folded_tests = _find_folded_tests(tests, languages)
    uncollected_tests = _find_uncollected_tests(tests, subclasses)
    sourceless_tests: list[TracedTest] = []
    failures: list[SuiteFailure] = []
    if reports is None:
        _assign_source_outcomes(tests, uncollected_tests, languages)
    else:
        matcher = ReportMatcher(tests, files, subclasses, folded_tests, languages)
        sourceless_tests, failures = matcher.match_reports(reports, uncollected_tests)
    excluded_tests = folded_tests | {
        test for test in uncollected_tests if not (test.cases or _has_explicit_tag(test))
    }
    return [test for test in tests if test not in excluded_tests] + sourceless_tests, failures


def create_matcher(
    tests: list[TracedTest], files: list[SourceFile], languages: LanguageRegistry[ReportingLanguage]
) -> ReportMatcher:
    """Return a matcher whose `find_tests` maps a runner's test name to `tests`, with no report.

    `tests` are the result of `collect_tests(files)`, already linked.
    """
    subclasses = find_subclasses(files, languages)
    return ReportMatcher(tests, files, subclasses, _find_folded_tests(tests, languages), languages)


def split_sourceless_failures(
    tests: list[TracedTest],
) -> tuple[list[TracedTest], list[SuiteFailure]]:
    """Remove the failed `tests` with no source and no tag, and return them as suite failures.

    Nothing shows that such a case is a test. Call this after the cases are linked.
    """
    retained_tests, failures = [], []
    for test in tests:
        if test.file is None and test.blocked_by:
            failure, test.blocked_by = test.blocked_by, None
            if test.orphan:
                failures.append(failure)
                continue
        retained_tests.append(test)
    return retained_tests, failures


def _has_explicit_tag(test: TracedTest) -> bool:
    return test.tagged or bool(test.exempt) or any(not link.inferred for link in test.links)


def _find_folded_tests(
    tests: list[TracedTest], languages: LanguageRegistry[ReportingLanguage]
) -> set[TracedTest]:
    """Return the `tests` that are not counted separately.

    These are untagged subtests, and untagged parents of a tagged subtest or of a suite.
    """
    folded_tests: set[TracedTest] = set()
    file, file_start, runner_names = None, 0, set[str]()
    for index, test in enumerate(tests):
        source = test.source
        assert source and test.file
        if test.file is not file:
            file, file_start = test.file, index
            runner_names = _collect_suite_runner_names(file, languages)
        if source.parent < 0:
            if runner_names and source.name in runner_names and not _has_explicit_tag(test):
                folded_tests.add(test)
        elif not (test.tagged or test.exempt):
            folded_tests.add(test)
        else:
            while source.parent >= 0:
                parent, source = tests[file_start + source.parent], file.tests[source.parent]
                if not _has_explicit_tag(parent):
                    folded_tests.add(parent)
    return folded_tests


def _collect_suite_runner_names(
    file: SourceFile, languages: LanguageRegistry[ReportingLanguage]
) -> set[str]:
    # A runner's name is stored as its suite's display name. Most files need not load the facet.
    if not any(block.display_name for block in file.containers):
        return set()
    rules = languages.get_language(file.language).reporting
    return {runner_name for _, runner_name in rules.list_suite_runners(file)}


def _find_uncollected_tests(tests: list[TracedTest], subclasses: SubclassMap) -> set[TracedTest]:
    """Return the `tests` in abstract classes, mixins and shared examples that nothing inherits."""
    uncollected_tests = set()
    for test in tests:
        file, source = test.file, test.source
        if (
            source
            and file
            and source.container_index >= 0
            and not file.containers[source.container_index].collected
        ):
            inheritors = iter_inheriting_subclasses(subclasses, file, source)
            if not any(
                subclass.file.containers[subclass.block_index].collected
                for subclass, _ in inheritors
            ):
                uncollected_tests.add(test)
    return uncollected_tests


def _assign_source_outcomes(
    tests: list[TracedTest],
    uncollected_tests: set[TracedTest],
    languages: LanguageRegistry[ReportingLanguage],
) -> None:
    """Mark as skipped the `tests` whose source shows that they cannot pass."""
    for test in tests:
        source = test.source
        assert source and test.file
        if source.shadowed or source.mode != "run":
            test.outcome = "skipped"
            test.why = SOURCE_REASONS["shadowed" if source.shadowed else source.mode]
        elif source.uncollected_reason:
            test.outcome, test.why = "skipped", source.uncollected_reason
        elif test in uncollected_tests and not (
            languages.get_language(test.file.language).reporting.may_collect_by_base_class
            and test.file.containers[source.container_index].bases
        ):
            test.outcome, test.why = "skipped", SOURCE_REASONS["uncollected"]
