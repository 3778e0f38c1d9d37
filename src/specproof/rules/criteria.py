"""Rules on whether each criterion has tests with the results that the stage requires."""

from collections.abc import Iterator

from specproof.model.findings import Finding
from specproof.model.matrix import Link, TracedItem, TracedTest
from specproof.project.globs import make_test_matcher
from specproof.rules.context import CheckContext, find_deciding_tests, get_test_locations
from specproof.rules.registry import RuleSet
from specproof.text.formatting import format_count

RULES = RuleSet[CheckContext]("Coverage and results")


def _make_finding(
    traced: TracedItem, predicate: str, hint: str = "", *, name_tests: bool = True
) -> Finding:
    ref = traced.ref
    finding = Finding(f"{ref} {predicate}", traced.spec.path, traced.item.line, hint, ref)
    if name_tests and (tests := find_deciding_tests(traced)):
        others = f" and {format_count(len(tests) - 1, 'more test')}" if len(tests) > 1 else ""
        finding.message += f": {tests[0].name}{others}"
        finding.detail = tests[0].why
        finding.related = get_test_locations(tests)
    return finding


def _is_blocked_by_load_error(traced: TracedItem) -> bool:
    """Return whether the tests of `traced` failed to load, as is normal before implementation."""
    blocked = all(test.blocked_by for test in find_deciding_tests(traced))
    return traced.status in ("not-run", "skipped") and blocked and not traced.is_existing


def _has_failed_before_assertion(test: TracedTest) -> bool:
    failing = [case for case in test.cases if case.outcome in ("failed", "errored")]
    return all(case.outcome == "errored" or _is_missing_code(case.message) for case in failing)


def _are_all_inferred(links: list[Link]) -> bool:
    return bool(links) and all(link.inferred for link in links)


def _is_missing_code(message: str) -> bool:
    names = (
        "ImportError",
        "ModuleNotFoundError",
        "NameError",
        "AttributeError",
        "ReferenceError",
        "TypeError",
    )
    return message.startswith(names)


@RULES.rule("error")
def untested_criterion(context: CheckContext) -> Iterator[Finding]:
    """A criterion, or a requirement that is gated, has no test.

    Nothing shows that this behaviour exists, however green the build is.

        - AC-4: A key with an override gets its own limit.

    Tag a test with `covers: rate-limit#AC-4`. To decide against a test, end the criterion with
    `[waived: reason]` or `[manual: how]`.
    """
    scaffolded = {link.target for test in context.suspect_tests for link in test.links}
    for traced in context.get_items("untested"):
        untested_ids = [item.item.id for item in traced.criteria if item.status == "untested"]
        predicate = f"has no test for {', '.join(untested_ids)}" if untested_ids else "has no test"
        hint = f"tag a test `covers: {traced.ref}`, or mark the item `[waived: reason]`"
        if traced in scaffolded and not untested_ids:
            predicate, hint = "has only a placeholder", "replace its body with a real test"
        yield _make_finding(traced, predicate, hint, name_tests=False)


@RULES.rule("error")
def failed_criterion(context: CheckContext) -> Iterator[Finding]:
    """A test of a criterion failed.

    One failing case fails the criterion, whatever its other tests did. At the `red` stage this
    applies only to criteria marked `[existing]`.

        rate-limit#AC-2 failed: test_first_request_over_the_limit

    Fix the code. If the criterion is wrong, change the spec first.
    """
    for traced in context.get_items("failed"):
        if context.stage == "green":
            yield _make_finding(traced, "failed")
        elif traced.is_existing:
            label = "[existing]" if traced.item.existing else "shipped"
            hint = f"{label} behaviour must pass before implementation"
            yield _make_finding(traced, f"is {label}, and failed", hint)


@RULES.rule("error")
def skipped_criterion(context: CheckContext) -> Iterator[Finding]:
    """A test of a criterion is skipped, a todo, or expected to fail.

    Such a test proves nothing, and runners count it as no failure.

        @pytest.mark.skip(reason="later")

    Enable the test. List one that runs only on another platform under `allow-skip`.
    """
    is_skip_allowed = make_test_matcher(context.settings.allow_skip)
    for traced in context.get_items("skipped"):
        if not (context.stage == "red" and _is_blocked_by_load_error(traced)):
            hint = "enable the test; if it is for another platform, list it under `allow-skip`"
            finding = _make_finding(traced, "has a skipped test", hint)
            untested = any(item.status == "untested" for item in traced.criteria)
            if all(map(is_skip_allowed, find_deciding_tests(traced))) and not untested:
                finding.accepted, finding.hint = "allow-skip", ""
            yield finding


@RULES.rule("error")
def not_run_criterion(context: CheckContext) -> Iterator[Finding]:
    """A test of a criterion is missing from the reports.

    It was deselected or not collected, its file did not load, or its report was not given.

        pytest -k "not slow" --junitxml reports/junit.xml

    Run the test and give its report. For a job that runs part of the suite, use `--tests GLOB`.
    """
    for traced in context.get_items("not-run"):
        if not (context.stage == "red" and _is_blocked_by_load_error(traced)):
            hint = "run it and give its report; for part of a suite, use --tests GLOB"
            yield _make_finding(traced, "has a test that did not run", hint)


@RULES.rule("error")
def ambiguous_result(context: CheckContext) -> Iterator[Finding]:
    """The report does not distinguish a criterion's test from another one.

    Several tests have the same name there, and not all of them passed.

        <testcase name="[1] alpha" classname="shop.OrderApiTest"/>

    Give the tests different names, or change the runner setting that the finding names.
    """
    for traced in context.get_items("ambiguous"):
        yield _make_finding(traced, "has a test that the report does not distinguish from another")


@RULES.rule("error")
def inferred_criterion(context: CheckContext) -> Iterator[Finding]:
    """All the links of a criterion are inferred, so its status is `unconfirmed`.

    A sentence or a comment over many tests mentions its id, or several specs define the id and
    none is named. No test says that it checks this criterion, so a pass is no evidence.

        \"\"\"Tests of the limiter (AC-1 to AC-5).\"\"\"

    Tag the test that checks it: `covers: rate-limit#AC-2`.
    """
    for status in ("unconfirmed", "failed", "ambiguous"):
        for traced in context.get_items(status):
            items = [traced, *(item for item in traced.criteria if item.status == status)]
            links = [link for item in items for link in item.links]
            if traced.gated and (status == "unconfirmed" or _are_all_inferred(links)):
                hint = f"tag the test that checks it: `covers: {traced.ref}`"
                finding = _make_finding(traced, "has only inferred links", hint, name_tests=False)
                tests = dict.fromkeys(link.test for link in links if link.inferred)
                finding.related = get_test_locations(tests)
                yield finding


@RULES.rule("error")
def nothing_fails(context: CheckContext) -> Iterator[Finding]:
    """At the `red` stage, no test of a spec's new behaviour fails.

    Tests that pass before the implementation cannot show that it works.

        specproof check rate-limit --stage red --junit reports

    Make the tests assert the new behaviour, or mark the criteria `[existing]`. If the work is
    done, use `--stage green`.
    """
    for spec in context.matrix.specs if context.stage == "red" else ():
        new_items = [
            item
            for item in spec.items
            if item.gated and not item.is_existing and item.status not in ("waived", "manual")
        ]
        if new_items and not any(
            item.status == "failed" or _is_blocked_by_load_error(item) for item in new_items
        ):
            message = f"no test of {spec.spec.key} fails before implementation"
            hint = "make the tests assert the new behaviour; if it is built, use --stage green"
            yield Finding(message, spec.spec.path, new_items[0].item.line, hint, spec.spec.key)


@RULES.rule("warning")
def passes_already(context: CheckContext) -> Iterator[Finding]:
    """At the `red` stage, a criterion that is not `[existing]` passes.

    Either the behaviour is already there, or the test does not check it.

        - AC-5: A request with no key still gets 401.

    Mark the criterion `[existing]`, or strengthen its test.
    """
    for traced in context.get_items("passed") if context.stage == "red" else ():
        if not traced.is_existing:
            hint = "mark the criterion `[existing]`, or strengthen the test"
            yield _make_finding(traced, "passes before implementation", hint)


@RULES.rule("warning")
def fails_before_asserting(context: CheckContext) -> Iterator[Finding]:
    """At the `red` stage, a criterion's tests break before they reach an assertion.

    That counts as failing, but does not show that the assertions can fail.

        ModuleNotFoundError: No module named 'limiter'

    Add an empty implementation, so that the tests load and fail on what they assert.
    """
    if context.stage == "red":
        for traced in (
            *context.get_items("failed"),
            *context.get_items("not-run"),
            *context.get_items("skipped"),
        ):
            failed_early = traced.status == "failed" and all(
                map(_has_failed_before_assertion, find_deciding_tests(traced))
            )
            if _is_blocked_by_load_error(traced) or (failed_early and not traced.is_existing):
                hint = "add an empty implementation, so that it fails on what it asserts"
                yield _make_finding(traced, "fails before any assertion", hint)


@RULES.rule("note")
def fails_as_expected(context: CheckContext) -> Iterator[Finding]:
    """At the `red` stage, a criterion fails, as it should.

    The note shows the failure, so that a reviewer can see that it is for the right reason.

        assert 200 == 429

    If the message is about something else, such as a typo, fix the test before approving it.
    """
    for traced in context.get_items("failed") if context.stage == "red" else ():
        if not traced.is_existing and not all(
            map(_has_failed_before_assertion, find_deciding_tests(traced))
        ):
            yield _make_finding(traced, "fails, as expected")
