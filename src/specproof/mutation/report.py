"""A report in the mutation-testing-report-schema, with the fields that `specproof mutate` adds."""

from typing import Literal

import msgspec
from msgspec import Struct

from specproof.model.errors import InputError

MutantStatus = Literal[
    "Killed", "Survived", "NoCoverage", "CompileError", "RuntimeError", "Timeout", "Ignored",
    "Pending",
]  # fmt: skip
BRANCH_REMOVAL = "BranchRemoval"
"""The mutator that skips a branch. Its `covered_by` has only the tests that take the branch."""
STATEMENT_REMOVAL = "StatementRemoval"
DISTANT_NUMBER = "DistantNumber"
"""The mutator that moves a number far, so that a test notices even if it avoids the boundary."""
NEXT_NUMBER = "NumberLiteral"
PREVIOUS_NUMBER = "PreviousNumber"
NAMED_ONLY_MUTATORS = (DISTANT_NUMBER, PREVIOUS_NUMBER)
"""These run only for a number that a criterion names."""


class _Record(Struct, rename="camel", omit_defaults=True, gc=False):
    pass


class Position(_Record):
    line: int
    column: int
    """Both start at 1."""


class Location(_Record):
    start: Position
    end: Position | None = None
    """Exclusive."""


class Mutant(_Record, eq=False):
    id: str
    mutator_name: str
    location: Location
    status: MutantStatus
    replacement: str = ""
    status_reason: str = ""
    static: bool = False
    """It takes effect when its module is imported."""
    covered_by: tuple[str, ...] = ()
    killed_by: tuple[str, ...] = ()
    # The remaining fields are specproof's own.
    crashed_by: tuple[str, ...] = ()
    """The part of `killed_by` that raised an error or timed out, and failed no assertion."""
    survived_by: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    """The text of the value that it replaces: a literal, or a member's name and value."""
    symbol: str = ""
    """The constant or attribute whose value it changes."""
    branch_end_line: int = 0
    """For a branch removal, the last line that the branch leads to."""


class MutatedFile(_Record):
    language: str
    source: str
    mutants: list[Mutant]


class TestExecution(_Record):
    """What a test did on the unmodified code."""

    outcome: Literal["passed", "failed", "skipped"]
    lines: dict[str, list[int]]
    """The lines of production code that it executed, by path."""
    has_assertion: bool
    """Whether it executed one."""
    skipped_assertions: list[str] = []
    """`path:line` of each assertion in the test's loops and conditions that did not run."""
    terms: list[str] = []
    """The case-folded identifiers and literals in the test code that it executed."""
    limitation: str = ""
    """Why it may use production code that `lines` omits, as the predicate of a sentence."""
    has_untraced_code: bool = False
    """`limitation` applies even though `lines` is not empty."""


class ReportedTest(_Record, eq=False):
    id: str
    name: str
    location: Location | None = None
    classname: str = ""
    execution: TestExecution | None = None


class TestFile(_Record):
    tests: list[ReportedTest]
    source: str | None = None


class RunRecord(_Record):
    """What a report of `specproof mutate` depends on, and what it left out."""

    format: Literal[1]
    request_digest: str
    """Covers the options, the criteria and specproof's version."""
    files: dict[str, str]
    """The digests of the test inputs."""
    criteria: dict[str, str]
    """The text of each criterion that was selected, by ref."""
    statement_lines: dict[str, list[int]]
    """The first line of each statement in a production function, by path."""
    changed_lines: dict[str, list[int]] = {}
    """With `--base`, by path."""
    narrowed_refs: list[str] = []
    """The criteria whose own code was mutated only on `changed_lines`."""
    unchanged_refs: list[str] = []
    """The criteria that `--base` left out."""
    outputs: list[str] = []
    """Paths that git does not ignore but the tests wrote. They are not compared."""


class StrykerConfig(_Record):
    disable_bail: bool = False
    coverage_analysis: str = "perTest"


class MutationReport(_Record):
    schema_version: str
    thresholds: dict[str, int | None]
    files: dict[str, MutatedFile]
    test_files: dict[str, TestFile] = {}
    config: StrykerConfig | None = None
    specproof: RunRecord | None = None


def parse_report(path: str, text: str) -> MutationReport:
    try:
        report = msgspec.json.decode(text, type=MutationReport)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a JSON report of `specproof mutate` or StrykerJS: {error}"
        ) from error
    has_coverage = not report.config or report.config.coverage_analysis == "perTest"
    if not has_coverage or not any(file.tests for file in report.test_files.values()):
        raise InputError(
            f"{path} does not say which tests cover each mutant. Run StrykerJS with a test "
            'runner plugin and `"coverageAnalysis": "perTest"`'
        )
    return report
