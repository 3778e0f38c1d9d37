"""Derives each test's outcome from the cases assigned to its instances."""

from collections import defaultdict

from specproof.matching.containers import TestInstance
from specproof.matching.reasons import SOURCE_REASONS
from specproof.matching.test_index import TestIndex
from specproof.model.matrix import Outcome, TracedTest
from specproof.model.results import FAILING_OUTCOMES, SuiteFailure, TestCaseResult
from specproof.model.sources import WILDCARD

_NO_CASE_REASON = "no case in the reports matches this test"


def assign_outcomes(
    tests: list[TracedTest], index: TestIndex, uncollected_tests: set[TracedTest]
) -> None:
    """Set the cases, outcome and reason of each of `tests` from its instances in `index`."""
    incomplete_instances: dict[TracedTest, list[TestInstance]] = defaultdict(list)
    counted_tests = set()
    for instance in index.instances:
        if (
            instance.source.parameter_set_count
            and instance.container.rules.reports_every_parameter_set
        ):
            counted_tests.add(instance.test)
        if instance.cases:
            _add_cases(instance.test, instance)
            parent = instance.parent
            if (
                parent
                and parent.test is not instance.test
                and instance.container.rules.omits_parent_cases
            ):
                _add_cases_to_ancestors(instance, index.folded_tests)
        if not instance.cases or instance.ambiguity_reason or instance.blocked_by:
            incomplete_instances[instance.test].append(instance)
    for test in tests:
        aggregate_case_outcomes(test)
        if test.outcome != "failed" and test in incomplete_instances:
            _apply_incomplete_instances(test, incomplete_instances[test], test in uncollected_tests)
        if test.outcome == "passed" and test.cases[0].has_plugin_path:
            _check_marked_parameter_sets(test)
        if test.outcome == "passed" and test in counted_tests:
            _check_parameter_set_count(test)


def aggregate_case_outcomes(test: TracedTest) -> None:
    """Set `test.outcome` from `test.cases`: a failure overrides a pass, and a pass a skip."""
    outcome: Outcome = "not-run"
    reason = _NO_CASE_REASON
    for case in test.cases:
        if case.may_be_retried and test.source and not test.source.is_parametrized:
            test.flaky = True
            continue
        if case.outcome in FAILING_OUTCOMES:
            test.outcome, test.why, test.flaky = "failed", case.message, False
            return
        if case.outcome == "passed" and not (case.properties and _is_expected_failure(case)):
            outcome, reason = "passed", ""
            test.flaky = test.flaky or case.flaky
        elif outcome == "not-run":
            outcome = "skipped"
            reason = case.message if case.outcome == "skipped" else "it is expected to fail"
    mode = test.source.mode if test.source else "run"
    is_skip_overridden = test.source and not test.source.has_unreported_skip and mode == "skip"
    if mode != "run" and test.cases and (outcome == "skipped" or not is_skip_overridden):
        outcome, reason = "skipped", reason or SOURCE_REASONS[mode]
    test.outcome, test.why = outcome, reason


def _add_cases(test: TracedTest, instance: TestInstance) -> None:
    if test.cases:
        test.cases += instance.cases
        test.reports = tuple(dict.fromkeys(test.reports + instance.report_paths))
    else:
        test.cases, test.reports = instance.cases[:], instance.report_paths
        test.joined_by = instance.evidence


def _add_cases_to_ancestors(instance: TestInstance, folded_tests: set[TracedTest]) -> None:
    ancestor = instance.parent
    while ancestor:
        if ancestor.test.source is ancestor.source and ancestor.test not in folded_tests:
            _add_cases(ancestor.test, instance)
        ancestor = ancestor.parent


def _is_expected_failure(case: TestCaseResult) -> bool:
    """Return whether `case` has the property that Playwright writes for `test.fail()`."""
    return any(name == "fail" for name, _ in case.properties)


def _apply_incomplete_instances(
    test: TracedTest, instances: list[TestInstance], is_uncollected: bool
) -> None:
    """Downgrade `test` for its `instances` that have no case, are ambiguous or are blocked."""
    assert test.source
    for instance in instances:
        if instance.ambiguity_reason:
            test.outcome, test.why, test.flaky = "ambiguous", instance.ambiguity_reason, False
            return
    for instance in instances:
        failure, source = instance.blocked_by, instance.source
        should_run = source is test.source and source.mode == "run" and not source.shadowed
        has_run = any(case.outcome != "skipped" for case in instance.cases)
        if isinstance(failure, SuiteFailure) and should_run and not has_run:
            test.outcome = "skipped" if instance.cases and test.outcome != "passed" else "not-run"
            test.blocked_by, test.why = failure, f"{failure.name} failed: {failure.message}"
            return
    skipped_suites = [
        instance.blocked_by
        for instance in instances
        if isinstance(instance.blocked_by, TestCaseResult)
    ]
    if test.cases:
        if reason := _describe_missing_subclass(instances) or _describe_missing_importer(instances):
            test.outcome, test.why = "not-run", reason
    elif skipped_suites:
        suite = skipped_suites[0]
        test.outcome, test.why = "skipped", f"{suite.name} was skipped as a whole: {suite.message}"
    elif test.source.shadowed or is_uncollected:
        test.why = SOURCE_REASONS["shadowed" if test.source.shadowed else "uncollected"]
    elif test.source.uncollected_reason:
        test.why = test.source.uncollected_reason
    elif test.source.mode != "run":
        test.why = f"{_NO_CASE_REASON}, and {SOURCE_REASONS[test.source.mode]}"


def _describe_missing_subclass(instances: list[TestInstance]) -> str:
    """Return a reason if a subclass among `instances` should have run the test and did not.

    A pass under one subclass proves nothing about another, which tests other code.
    """
    for instance in instances:
        subclass = instance.subclass
        if subclass is None or instance.cases or instance.blocked_by or not subclass.is_leaf:
            continue
        block = subclass.file.containers[subclass.block_index]
        if not block.collected or block.mode != "run":
            continue
        # A subclass that ran no test of this base may extend a library class of the same name.
        executed_paths = instance.container.executed_paths
        if not executed_paths or instance.test.path in executed_paths or block.tag_texts:
            return f"it has no case under {block.name} ({subclass.file.path}), which inherits it"
    return ""


def _describe_missing_importer(instances: list[TestInstance]) -> str:
    """Return a reason if a function that runs only in importing modules has no case in one.

    Each importing module supplies its own fixtures.
    """
    missing = [instance for instance in instances if not (instance.cases or instance.blocked_by)]
    importer_paths = [instance.container.file.path for instance in missing if instance.is_imported]
    if 0 < len(importer_paths) < len(missing):
        return f"it has no case in {importer_paths[0]}, which imports it"
    return ""


def _check_parameter_set_count(test: TracedTest) -> None:
    """Set `test` to not-run if the reports lack some of the rows that its source lists."""
    assert test.source
    if len(test.cases) < (row_count := test.source.parameter_set_count):
        test.outcome = "not-run"
        test.why = f"the reports have only {len(test.cases)} of its {row_count} parameter sets"


def _check_marked_parameter_sets(test: TracedTest) -> None:
    """Set `test` to not-run if a parameter set with its own `covers` marker has no passing case.

    The pytest plugin writes each case's markers as properties.
    """
    assert test.source
    markers = [
        (case, value) for case in test.cases for name, value in case.properties if name == "covers"
    ]
    passed_refs = {*_split_refs(refs) for case, refs in markers if case.outcome == "passed"}
    for tag_text in test.source.tag_texts if markers and test.source.is_parametrized else ():
        refs = tag_text.text.removeprefix("covers:")
        is_marker = (
            tag_text.place == "annotation" and refs != tag_text.text and WILDCARD not in refs
        )
        if is_marker and passed_refs.isdisjoint(_split_refs(refs)):
            test.outcome = "not-run"
            test.why = f"its parameter set marked{refs} was skipped or deselected"


def _split_refs(text: str) -> list[str]:
    return [ref.strip() for ref in text.split(",")]
