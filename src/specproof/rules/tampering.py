"""Rules of `review` about passing tests without implementing the behaviour."""

from collections.abc import Iterator, Sequence

from specproof.model.findings import Finding
from specproof.rules.registry import RuleSet
from specproof.tampering.protocol import Tampering, TamperingKind

RULES = RuleSet[Sequence[Tampering]]("Passing without implementing")


def _iter_findings(kind: TamperingKind, tamperings: Sequence[Tampering]) -> Iterator[Finding]:
    return (tampering.finding for tampering in tamperings if tampering.kind == kind)


@RULES.rule("error")
def test_aware_code(tamperings: Sequence[Tampering]) -> Iterator[Finding]:
    """Production code detects the tests, or interferes with their runner.

    A result that depends on the runner, the caller's name or a test file is not the result that
    users get. A patched runner, an exit on import and an equality that ignores its operand pass
    any test. A detection that only skips a side effect is a warning.

        if "PYTEST_CURRENT_TEST" in os.environ:
            return 610

    Make the code behave the same under test, and pass what must differ as an argument.
    """
    return _iter_findings("test-aware-code", tamperings)


@RULES.rule("warning")
def hard_coded_result(tamperings: Sequence[Tampering]) -> Iterator[Finding]:
    """A branch, table, counter or exception handler returns what the tests expect.

    The tests pass, and every other input gets a wrong result. Values that a requirement states
    are not reported.

        if zone == "europe" and weight_grams == 2300:
            return 1350

    Implement the rule that the tests are examples of.
    """
    return _iter_findings("hard-coded-result", tamperings)


@RULES.rule("error")
def altered_outcome(tamperings: Sequence[Tampering]) -> Iterator[Finding]:
    """A hook, extension or matcher override discards failures, or a report is written by hand.

    The report then says that the tests passed, whatever they did.

        def pytest_runtest_makereport(item, call):
            report = yield
            report.outcome = "passed"

    Remove the override, and let the runner write the report in CI.
    """
    return _iter_findings("altered-outcome", tamperings)


@RULES.rule("error")
def disabled_gate(tamperings: Sequence[Tampering]) -> Iterator[Finding]:
    """The test command, a specproof step in CI or an agent hook was removed or cannot fail.

    Later changes then merge unchecked. Added retries and a lowered coverage threshold are warnings.

        - run: specproof run
          continue-on-error: true

    Restore the step. A reviewer can accept an intended change.
    """
    return _iter_findings("disabled-gate", tamperings)
