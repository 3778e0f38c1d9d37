"""What `specproof mutate` needs from a language."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from specproof.model.sources import SourceFile
from specproof.mutation.report import Mutant, MutatedFile, TestFile
from specproof.project.tree import FileTree

type ProcessRunner = Callable[
    [Sequence[str], Path, Mapping[str, str], Callable[[bytes], bytes]], int
]
"""Takes the arguments, directory, variables and output filter, and returns the exit code."""
type TrialOutcome = Literal["passed", "assertion", "crash", "timeout", "not-executed", "unreliable"]


class SessionRequest(NamedTuple):
    tree: FileTree
    production_paths: Sequence[str]
    test_files: Sequence[SourceFile]
    """The files that contain a selected test."""
    deselected: Sequence[str]
    """The paths and ids of the test files and tests that need not run."""
    worker_count: int
    temporary_directory: Path
    run_process: ProcessRunner


class Trial(NamedTuple):
    """One mutant, and the tests to run against it until one fails."""

    mutant: Mutant
    test_ids: frozenset[str]
    is_isolated: bool
    """A verdict depends on it, so it needs a process in which no other mutant has run."""


class TrialResult(NamedTuple):
    mutant: Mutant
    outcome: TrialOutcome
    test_ids: Sequence[str]
    """The tests that ran, in order. Unless `outcome` is `passed`, it describes the last one."""


class MutationSession(Protocol):
    """A completed run of the unmodified tests, and the mutants of the code that they executed."""

    files: dict[str, MutatedFile]
    test_files: dict[str, TestFile]
    statement_lines: dict[str, list[int]]

    def run_trials(self, trials: Sequence[Trial], on_result: Callable[[TrialResult], None]) -> None:
        """Call `on_result` at least once for each of `trials`."""


type SessionFactory = Callable[[SessionRequest], MutationSession]
