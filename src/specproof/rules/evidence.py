"""Rules on tests and reports that are not valid evidence."""

from collections.abc import Iterator

from specproof.model.findings import Finding
from specproof.model.matrix import Link, TracedTest
from specproof.rules.context import CheckContext
from specproof.rules.registry import RuleSet

RULES = RuleSet[CheckContext]("Evidence")


def _make_finding(test: TracedTest, predicate: str, hint: str, detail: str = "") -> Finding:
    refs = ", ".join(link.target.ref for link in test.links[:3])
    message = f"{test.name} ({refs}) {predicate}" if refs else f"{test.name} {predicate}"
    return Finding(message, test.path or test.reports[0], test.line, hint, test.id, detail)


def _iter_tests_with_body(context: CheckContext, body: str) -> Iterator[TracedTest]:
    for test in context.suspect_tests:
        if test.source and test.source.body == body and test.source.mode == "run":
            yield test


@RULES.rule("error")
def empty_test(context: CheckContext) -> Iterator[Finding]:
    """A linked test has an empty body.

    It passes whatever the code does, or only says that it is not implemented.

        def test_first_refused():
            pass

    Assert what the criterion says.
    """
    for test in _iter_tests_with_body(context, "empty"):
        yield _make_finding(test, "is empty", "assert what the criterion says")


@RULES.rule("error")
def placeholder_test(context: CheckContext) -> Iterator[Finding]:
    """A linked test is still the placeholder that `scaffold` wrote.

    It does not count as a test of its criterion, and its failure does not count at `red`.

        pytest.fail("specproof: placeholder")

    Replace the body with a real test.
    """
    for test in _iter_tests_with_body(context, "placeholder"):
        yield _make_finding(test, "is still a placeholder", "replace its body with a real test")


@RULES.rule("warning")
def test_without_check(context: CheckContext) -> Iterator[Finding]:
    """A linked test has no recognized assertion.

    It fails only if the code raises. A helper counts as an assertion if its name suggests one.

        def test_first_refused():
            client.get("/api/orders")

    Assert the outcome, or name the helper that does `assert_…`, `check_…` or `verify_…`.
    """
    for test in _iter_tests_with_body(context, "no-check"):
        yield _make_finding(test, "has no recognized assertion", "assert what the criterion says")


@RULES.rule("error")
def shadowed_test(context: CheckContext) -> Iterator[Finding]:
    """A later definition of the same name replaces a linked test.

    The runner never sees the first one, and reports the second under its name.

        def test_limit(): ...
        def test_limit(): ...

    Rename one of them.
    """
    for test in context.suspect_tests:
        if test.source and test.source.shadowed:
            yield _make_finding(
                test, "never runs: a later definition has its name", "rename one of them"
            )


@RULES.rule("error")
def focused_test(context: CheckContext) -> Iterator[Finding]:
    """`.only` keeps other tests from running.

    It is an error where that includes a linked test in the same file, and otherwise a warning.

        it.only("adds the lines", () => { … });

    Remove `.only`.
    """
    tests = context.matrix.tests
    focused = {test.path: test for test in reversed(tests) if test.source and test.source.only}
    if focused:
        affected_paths = {
            test.path for test in tests if test.links and test.source and not test.source.only
        }
        for path, test in reversed(focused.items()):
            finding = _make_finding(
                test, "has `.only`, so other tests do not run", "remove `.only`"
            )
            finding.severity = None if path in affected_paths else "warning"
            yield finding


@RULES.rule("warning")
def unparsed_test_file(context: CheckContext) -> Iterator[Finding]:
    """A test file has a syntax error.

    The tests around the error are kept, but one on that line may have been missed.

        def test_limit(:

    Fix the error. If the code is valid and newer than the grammar, turn this rule off for the file.
    """
    paths = {test.path for test in context.matrix.tests} if context.matrix.is_filtered else None
    for file in context.matrix.files:
        if file.syntax_errors and (paths is None or file.path in paths):
            message = "cannot parse this line; a test here may have been missed"
            yield Finding(message, file.path, file.syntax_errors[0], "fix the syntax", file.path)


@RULES.rule("error")
def stale_report(context: CheckContext) -> Iterator[Finding]:
    """A file was modified or deleted after a report was written.

    The report describes an earlier version of the project. Code counts, and so does every other
    tracked file but documentation. It is an error if the file is uncommitted, or was committed,
    checked out or stashed after the report. Otherwise it may be only a fresh checkout, and is a
    warning. For the reports of `run`, file digests decide and file times do not.

        reports/junit.xml is older than src/limiter.py

    Delete old reports, and run the tests again.
    """
    for stale in context.stale_reports:
        yield Finding(
            stale.reason
            or f"{stale.report} is older than {stale.path}"
            + ("" if stale.is_confirmed else ", though that may be only a fresh checkout"),
            stale.path,
            hint="delete old reports, and run the tests again",
            subject=stale.report,
            severity=None if stale.is_confirmed else "warning",
        )


@RULES.rule("error")
def suite_failure(context: CheckContext) -> Iterator[Finding]:
    """A file, suite or hook failed, or a case that matches no test.

    The tests behind it did not run, and the report may not name them. It is a warning at `red`,
    and where the specs that were named have no test there.

        tests.test_export: ModuleNotFoundError: No module named 'writer'

    Fix the failure, and run the tests again.
    """
    matrix = context.matrix
    linked_paths = {test.path for test in matrix.tests if test.links} if matrix.failures else set()
    for failure in matrix.failures:
        is_unrelated = matrix.is_filtered and linked_paths.isdisjoint(failure.paths)
        yield Finding(
            f"{failure.name} failed outside any test",
            failure.paths[0] if len(failure.paths) == 1 else failure.report,
            hint="fix it, and run the tests again",
            subject=failure.name,
            detail=failure.message,
            severity="warning" if context.stage == "red" or is_unrelated else None,
        )


@RULES.rule("warning")
def failed_orphan(context: CheckContext) -> Iterator[Finding]:
    """A test with no criterion failed, or one whose criteria are drafts, archived or removed.

    No criterion depends on it, so only the test runner's exit code reports this failure.

        test_health_endpoint failed

    Fix it, and make sure that CI also fails on the runner's exit code.
    """
    for test in context.matrix.tests if context.matrix.reports else ():
        if test.outcome == "failed" and not any(map(_has_live_target, test.links)):
            qualifier = " that is gated" if test.links else ""
            yield _make_finding(test, f"failed, and has no criterion{qualifier}", "", test.why)


def _has_live_target(link: Link) -> bool:
    return link.target.spec.state == "live" and not link.target.item.removed


@RULES.rule("warning")
def flaky_test(context: CheckContext) -> Iterator[Finding]:
    """A linked test passed only after a retry.

    Its criterion counts as passed, but the same code also failed it.

        <flakyFailure message="expected: 429 but was: 200"/>

    Find what differs between runs: time, order or shared state.
    """
    for test in context.matrix.tests if context.matrix.reports else ():
        if test.flaky and test.links and test.outcome == "passed":
            yield _make_finding(
                test, "is flaky: it passed after a retry", "find what differs between runs"
            )


@RULES.rule("warning")
def nothing_judged(context: CheckContext) -> Iterator[Finding]:
    """The gate evaluated no item.

    Every spec asked for is a draft or archived, or `--tests` left every criterion out.

        specproof: draft

    Remove the draft mark once the spec is agreed.
    """
    specs = context.matrix.specs
    if specs and not context.items_by_status and any(spec.items for spec in specs):
        hint = "drafts, archived specs and criteria outside --tests are not gated"
        yield Finding(
            "no criterion was evaluated", specs[0].spec.path, None, hint, specs[0].spec.key
        )
