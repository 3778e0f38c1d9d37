"""What `specproof run` needs from a test runner. A launcher builds commands and starts none."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from specproof.model.sources import SourceFile, TestDefinition
from specproof.project.paths import find_git_root
from specproof.project.tree import FileTree


class SelectedFile(NamedTuple):
    file: SourceFile
    tests: list[TestDefinition]
    """The top-level tests to run. One may be defined in another file, which this one inherits."""


class TreeCopy(NamedTuple):
    """A temporary copy of the repository, in which the runners start."""

    original: Path
    copy: Path

    def map_path(self, path: Path) -> Path:
        is_inside = path.is_relative_to(self.original)
        return self.copy / path.relative_to(self.original) if is_inside else path


class LaunchRequest(Struct, frozen=True, kw_only=True):
    tree: FileTree
    directory: str
    """The runner's working directory, relative to the project root. Empty for the root."""
    files: Sequence[SourceFile] = ()
    """The test files that detection assigned to this runner and directory."""
    selection: Sequence[SelectedFile] = ()
    """Empty to run every test."""
    nested_directories: Sequence[str] = ()
    """Subdirectories in which the same runner starts separately."""

    @property
    def absolute_directory(self) -> Path:
        return self.tree.root / self.directory

    def get_argument(self, path: str) -> str:
        """Return the root-relative `path` as an argument that cannot be mistaken for an option."""
        relative_path = posixpath.relpath(path, self.directory or ".")
        return f"./{relative_path}" if relative_path.startswith(("-", "@")) else relative_path

    def iter_ancestors(self) -> Iterator[Path]:
        """Yield the working directory and its parents, up to the repository's root."""
        top_directory = find_git_root(self.tree.root) or self.tree.root
        for path in (self.absolute_directory, *self.absolute_directory.parents):
            if path.is_relative_to(top_directory):
                yield path


class OutputReader:
    """Reads the output of a runner that writes no JUnit report itself."""

    def filter_line(self, line: bytes) -> bytes:
        """Record `line`, and return what the user should see instead."""
        raise NotImplementedError

    def build_report(self) -> bytes:
        raise NotImplementedError


class Launch(Struct, kw_only=True):
    """One command that runs tests."""

    arguments: tuple[str, ...]
    variables: dict[str, str] = {}
    setup_commands: Sequence[tuple[str, ...]] = ()
    """Build steps that must succeed first."""
    report_globs: Sequence[str] = ()
    """Where the runner writes reports if it takes no path, relative to its working directory."""
    output_reader: OutputReader | None = None


class Launcher:
    name: str
    install_hint = ""
    load_error_pattern = ""
    """Regex for an error that prevents any report. Group `path` is the test file that has it."""
    build_file_pattern = ""
    """Regex for the names of dependency and runner settings, which `--base` does not revert."""

    def assign_files(self, tree: FileTree, files: Sequence[SourceFile]) -> dict[str, str]:
        """Return the working directory for the path of each of `files` that this runner runs."""
        raise NotImplementedError

    def build_launches(self, request: LaunchRequest) -> list[Launch]:
        """Return the commands that run the tests of `request`, without report options."""
        raise NotImplementedError

    def matches_user_command(self, arguments: Sequence[str], request: LaunchRequest) -> bool:
        """Return whether the user's command `arguments` starts this runner."""
        raise NotImplementedError

    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        """Make `launch` write `report`, or set its `report_globs` or `output_reader`."""
        raise NotImplementedError

    def get_install_hint(self, request: LaunchRequest) -> str:
        """Return what to do if the runner's program is missing."""
        return self.install_hint

    def prepare_launch(self, launch: Launch, request: LaunchRequest) -> None:
        """Adapt any command of this runner to the project's environment."""

    def list_program_directories(self, request: LaunchRequest) -> list[Path]:
        """Return the project's own directories of programs, which precede PATH."""
        return []

    def get_redirect_variables(self, tree_copy: TreeCopy, directory: Path) -> dict[str, str]:
        """Return variables that make tests in `directory` of the copy load the copy's code."""
        return {}

    def link_dependencies(self, tree_copy: TreeCopy, ignored_directory: Path) -> None:
        """Make `ignored_directory` available in the copy if it holds installed dependencies."""

    def get_report_classname(self, file: SourceFile) -> str:
        """Return the `classname` under which the runner would report a failure of `file`."""
        return file.path


def iter_parent_directories(path: str) -> Iterator[str]:
    """Yield the directories above the root-relative `path`, nearest first. The root is empty."""
    while path:
        path = posixpath.dirname(path)
        yield path


def find_marked_directory(tree: FileTree, path: str, names: Iterable[str]) -> str | None:
    """Return the nearest directory above `path` that has a file with one of `names`."""
    for directory in iter_parent_directories(path):
        if any(tree.get_stat(posixpath.join(directory, name)) for name in names):
            return directory
    return None


def read_text(tree: FileTree, directory: str, name: str) -> str:
    """Return the text of a build file, or "" if it does not exist."""
    path = posixpath.join(directory, name)
    return tree.read_bytes(path).decode("utf-8-sig", "replace") if tree.get_stat(path) else ""


def find_program(arguments: Sequence[str], name_pattern: str) -> int | None:
    """Return the index of the first argument whose file name matches, as in `uv run pytest`."""
    pattern = re.compile(rf"(?:{name_pattern})(?:\.(?:exe|cmd|bat|[cm]?js))?")
    indexes = (i for i, word in enumerate(arguments) if pattern.fullmatch(os.path.basename(word)))
    return next(indexes, None)
