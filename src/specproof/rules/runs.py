"""Rules on the whole of a `specproof run`, beyond the criteria that it judges."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from specproof.model.findings import Finding
from specproof.model.matrix import TracedTest
from specproof.model.runs import CommandRecord
from specproof.rules.registry import RuleSet
from specproof.text.formatting import format_count


class RunContext(NamedTuple):
    failed_tests: Sequence[TracedTest] = ()
    """Failed tests that no error about a criterion reports."""
    failed_commands: Sequence[CommandRecord] = ()
    """Commands with a non-zero exit code that no failure in their reports explains."""
    unassigned_paths: Sequence[str] = ()
    """Test files that have no runner and no result."""
    unproven_tests: Sequence[TracedTest] = ()
    """With `--base`, tests that do not pass in the copy with the present code."""


RULES = RuleSet[RunContext]("Runs")


@RULES.rule("error")
def failed_test(context: RunContext) -> Iterator[Finding]:
    """At the `green` stage of `run`, a test outside the judged criteria failed.

    A change that breaks another spec's test, or a test with no criterion, is not done.

        test_legacy_export failed

    Fix the code, or the test if its behaviour was meant to change.
    """
    for test in context.failed_tests:
        path, hint = test.path or test.reports[0], "every test must pass, whichever spec is named"
        yield Finding(f"{test.name} failed", path, test.line, hint, test.id, test.why)


@RULES.rule("error")
def failed_runner(context: RunContext) -> Iterator[Finding]:
    """At the `green` stage of `run`, a runner exited with an error that its report does not show.

    Causes include a coverage threshold, an unhandled rejection, a crash and an empty suite.

        pytest exited 1, but its report has no failure

    Read the runner's output above the findings.
    """
    for command in context.failed_commands:
        location = f" in {command.directory}" if command.directory else ""
        yield Finding(
            f"{command.runner}{location} exited {command.exit_code}, but its report has no failure",
            hint="read the runner's output above",
            subject=f"{command.runner}{location}",
            detail=shlex.join(command.arguments),
        )


@RULES.rule("warning")
def undetected_runner(context: RunContext) -> Iterator[Finding]:
    """`run` detected no runner for some test files, so they did not run.

    A failure there would go unnoticed.

        no runner was detected for spec/order_spec.rb

    List every runner in a `[[runner]]` table, or put the files under `exclude`.
    """
    if paths := context.unassigned_paths:
        others = f" and {format_count(len(paths) - 1, 'more file')}" if len(paths) > 1 else ""
        hint = "list every runner in a [[runner]] table, or put the files under `exclude`"
        message = f"no runner was detected for {paths[0]}{others}"
        yield Finding(message, paths[0], None, hint, paths[0])


@RULES.rule("error")
def fails_with_change(context: RunContext) -> Iterator[Finding]:
    """With `run --base`, a test that fails on the base does not pass on the present code either.

    Its failure does not depend on the change, so it proves nothing. Both runs use a temporary
    copy, which has no `.git` and, apart from dependencies, no directory that git ignores.

        test_over_limit does not pass with the change either

    Finish the change. If the test needs generated files, build them in the runner's command.
    """
    for test in context.unproven_tests:
        message = f"{test.name} does not pass with the change either"
        hint = "if `specproof run` passes, the test needs a file that the temporary copy lacks"
        yield Finding(message, test.path, test.line, hint, test.id, test.why)
