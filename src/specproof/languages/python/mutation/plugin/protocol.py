"""The JSON records that specproof and the plugin exchange. Paths are relative to `root`."""

from typing import Literal, TypedDict

REQUEST_VARIABLE = "SPECPROOF_MUTATE_REQUEST"
RESULT_PREFIX = "specproof-result:"
"""Precedes each `JobResult` on standard output."""

Outcome = Literal["passed", "assertion", "crash", "timeout", "not-executed", "unreliable"]
"""`unreliable`: the test also fails without the mutant, or tried to write to the work tree."""


class Edit(TypedDict):
    path: str
    span: tuple[int, int, int, int]
    """`lineno`, `col_offset`, `end_lineno` and `end_col_offset` of the replaced node."""
    replacement: str
    is_statement: bool
    is_import_time: bool


class Job(TypedDict):
    """Run `tests` in order with `edit` applied, and stop at the first failure."""

    id: int
    edit: Edit | None
    tests: list[str]
    is_isolated: bool
    """It needs a process in which no other job has run."""


class JobResult(TypedDict):
    id: int
    outcome: Outcome
    test_index: int
    """The index in `tests` of the test that failed."""


class TestRecord(TypedDict):
    """What one test did on the unmodified code."""

    nodeid: str
    path: str
    outcome: Literal["passed", "failed", "skipped"]
    seconds: float
    lines: dict[str, list[int]]
    branches: dict[str, list[tuple[int, int, bool]]]
    """The line and column of each evaluated condition, with a value that it had."""
    external_calls: list[Literal["python", "process", "socket"]]
    writes_work_tree: bool


class Baseline(TypedDict):
    tests: list[TestRecord]
    imported_paths: list[str]
    installed_copies: list[str]
    """Production files that were imported from site-packages instead."""
    peak_memory: int


class Request(TypedDict):
    root: str
    temporary_directory: str
    baseline_path: str
    """Receives the `Baseline`, which is recorded if `jobs` is None."""
    project_paths: list[str]
    production_paths: list[str]
    deselected: list[str]
    """Files, and test ids without parameters, that the baseline leaves out."""
    jobs: list[Job] | None
    worker_count: int
    tests: dict[str, tuple[str, float, bool]]
    """By node id: its `path`, its limit in seconds, and `writes_work_tree`."""
    memory_limit: int
