"""The parse result of one JUnit XML report."""

from typing import Literal

from msgspec import Struct

CaseOutcome = Literal["passed", "failed", "errored", "skipped"]
FAILING_OUTCOMES = ("failed", "errored")


class Suite(Struct, array_like=True, gc=False):
    name: str
    parent: int = -1
    file: str = ""
    error: str = ""
    """The message of a failure reported on the suite itself."""
    system: str = ""
    """The operating system that gotestsum ran on, as Go names it."""


class TestCaseResult(Struct, array_like=True, gc=False):
    name: str
    classname: str
    outcome: CaseOutcome
    suite: int = -1
    message: str = ""
    """The failure or skip message, truncated."""
    trace: str = ""
    """The failure's stack trace, truncated."""
    file: str = ""
    line: int | None = None
    flaky: bool = False
    properties: tuple[tuple[str, str], ...] = ()
    has_plugin_path: bool = False
    """`file` comes from the pytest plugin: the collected module, relative to the project root."""
    may_be_retried: bool = False
    """It failed directly before a pass of the same definition: an earlier attempt, or a row."""


class JUnitReport(Struct, array_like=True, gc=False):
    path: str
    cases: list[TestCaseResult]
    """One for each `testcase` element, in document order."""
    suites: list[Suite]
    counted_failures: int = 0
    """The failed and cancelled tests in node:test's closing counts."""


class SuiteFailure(Struct, gc=False):
    """A failure of a file, suite or hook: a failing case or suite that is not a test."""

    name: str
    message: str
    report: str
    paths: tuple[str, ...] = ()
    """The source files that it affects, if they can be determined."""


class StaleReport(Struct, gc=False):
    """A report that is older than the spec, test or source file `path`."""

    report: str
    path: str
    is_confirmed: bool
    """The file is uncommitted or was committed after the report, so no checkout set its mtime."""
    reason: str = ""
    """The message, if a run's manifest decided and not file times."""
