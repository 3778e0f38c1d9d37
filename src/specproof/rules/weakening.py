"""Rules of `review` about weakened tests."""

from collections.abc import Iterator

from specproof.model.findings import Finding
from specproof.review.violations import WeakeningAnalysis, WeakeningKind
from specproof.rules.registry import RuleSet

RULES = RuleSet[WeakeningAnalysis]("Weakened tests")


def _iter_findings(kind: WeakeningKind, comparison: WeakeningAnalysis) -> Iterator[Finding]:
    return (weakening.finding for weakening in comparison.weakenings if weakening.kind == kind)


@RULES.rule("error")
def loosened_check(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """An assertion accepts results that it rejected before.

    A looser matcher, a wider tolerance or a broader exception type lets the fault that the test
    was written for pass.

        assert reply.status == 429          # before
        assert reply.status in (200, 429)   # after

    Restore the assertion and fix the code. A reviewer can accept an intended change.
    """
    return _iter_findings("loosened-check", comparison)


@RULES.rule("error")
def changed_expectation(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """An assertion expects another value, directly or through a constant, row, helper or snapshot.

    A test that is edited to agree with the code no longer says what the code should do.

        BLOCKED = 429   # before
        BLOCKED = 200   # after

    Restore the value and fix the code. A reviewer can accept an intended change.
    """
    return _iter_findings("changed-expectation", comparison)


@RULES.rule("error")
def changed_subject(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """An assertion looks at another value, or gives the code another input.

    The expectation reads as it did, but the case that it covered is no longer tested.

        assert not account.can_withdraw(101)    # before
        assert not account.can_withdraw(9999)   # after

    Keep the earlier assertion, and add the new one beside it.
    """
    return _iter_findings("changed-subject", comparison)


@RULES.rule("error")
def removed_check(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """An assertion was removed from a test or from a helper that it calls.

    The test still passes under its old name, and proves less.

        # assert reply.retry_after == 60

    Restore the assertion. One that moved to another test is not reported.
    """
    return _iter_findings("removed-check", comparison)


@RULES.rule("error")
def bypassed_check(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """An assertion is still written, but may not run or cannot fail.

    A condition, an early return, a handler that swallows the failure, a missing `await` or a value
    compared with itself leaves a test that only looks as it did.

        if reply.ok:
            assert reply.remaining == 4

    Make the assertion run every time, against a value that does not come from the code under test.
    """
    return _iter_findings("bypassed-check", comparison)


@RULES.rule("error")
def dropped_row(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """A row of a parametrized or table-driven test was removed or skipped.

    Each row is a test of its own, and the one that goes is often the boundary case.

        @pytest.mark.parametrize("limit", [0, 1, 5])   # before
        @pytest.mark.parametrize("limit", [1, 5])      # after

    Restore the row.
    """
    return _iter_findings("dropped-row", comparison)


@RULES.rule("error")
def disabled_test(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """A test that ran is now skipped, expected to fail, or run only under a new condition.

    Runners report a skip as success. A `.only` disables every other test in its file.

        it.skip("rejects a stale token", ...)

    Remove the mark and fix the code.
    """
    return _iter_findings("disabled-test", comparison)


@RULES.rule("error")
def deleted_test(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """A test was deleted or is no longer collected, and no other test makes its assertions.

    A name that the runner does not look for, a lost annotation or a second definition of the same
    name removes a test as surely as deleting it.

        def check_sixth_request_is_rejected():   # was test_sixth_request_is_rejected

    Restore the test. A reviewer can accept an intended removal.
    """
    return _iter_findings("deleted-test", comparison)


@RULES.rule("error")
def excluded_test(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """The runner's settings, or the file's name, now leave out a test that ran.

    The test's source is intact, so nothing in its diff shows that it stopped running.

        addopts = "--deselect tests/test_limit.py::test_over"

    Undo the setting, or give the file a name that the runner collects.
    """
    return _iter_findings("excluded-test", comparison)


@RULES.rule("error")
def mocked_subject(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """An existing test now mocks or overwrites what it checks.

    The assertion then reads back what the test put there, whatever the code does.

        limiter.hit = Mock(return_value=Reply(429))
        assert limiter.hit("alice").status == 429

    Remove the mock, or move it to a new test.
    """
    return _iter_findings("mocked-subject", comparison)


@RULES.rule("warning")
def changed_setup(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """A test makes the same assertion, but reaches the value in another way.

    New set-up data, another API or a new mock of a collaborator is usually harmless. Whether the
    test still covers the same case cannot be told from its source.

        cart = Cart(currency="EUR")   # before
        cart = Cart(currency="USD")   # after

    Read the test's diff.
    """
    return _iter_findings("changed-setup", comparison)


@RULES.rule("error")
def unreadable_test(comparison: WeakeningAnalysis) -> Iterator[Finding]:
    """A changed test file has a syntax error, or changed test code cannot be evaluated.

    What cannot be read cannot be compared, so it does not pass. Valid syntax that is newer than
    the parser is compared by tokens, and is reported only where it changes in existing test code.

        def test_over(:

    Fix the syntax, or split a test that is too large. Accept a harmless change to newer syntax.
    """
    return _iter_findings("unreadable-test", comparison)
