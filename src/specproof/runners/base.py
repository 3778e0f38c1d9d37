"""What specproof needs from a test runner."""

import posixpath
import shlex
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

lazy from specproof.project.tree import FileTree
lazy from specproof.runners.arguments import Arguments
lazy from specproof.runners.filters import Filter, TestFilterSet
lazy from specproof.runners.scaffold_template import ScaffoldTemplate


class RunnerCommand(NamedTuple):
    """A process to start. `str()` gives the equivalent POSIX shell command line."""

    arguments: tuple[str, ...]
    environment: frozendict[str, str] = frozendict()

    def __str__(self) -> str:
        assignments = (f"{name}={shlex.quote(value)}" for name, value in self.environment.items())
        return " ".join((*assignments, shlex.join(self.arguments)))


class TestRunner[Loader = Any]:
    """One test runner: how to detect it, how to start it, and which tests it selects.

    `Loader` is the type of the module loader that `review` passes in. It is a type parameter
    because the symbolic interpreter, which evaluates config files, is a higher layer.
    """

    name: str
    test_group: str
    """Runners in one group are interchangeable: the filters of each apply to the same tests."""

    marker_file_prefix = ""
    """The start of the name of a file that shows the runner is used. Empty if none is needed."""
    marker_text = b""
    """Text that the marker file must contain."""
    default_report_path = ""
    """Where the JUnit report goes. Empty if specproof cannot build a command for the runner."""
    report_option_pattern = ""
    """Regex for the option or environment variable that sets the report path."""
    setup_note = ""
    """What the project must add before the command writes a report."""
    scaffold: ScaffoldTemplate | None = None

    command_pattern = ""
    """Regex for the program and subcommand that start the runner in a shell script."""
    config_file_pattern = ""
    """Regex for the trailing path components of the files that `parse_config` reads."""
    has_alternative_configs = False
    """Whether a test runs if any config file selects it, instead of only if all of them do."""

    def is_used(self, tree: FileTree) -> bool:
        """Return whether `tree` contains the marker file, if the runner has one."""
        return not self.marker_file_prefix or any(
            tree.get_stat(path) and self.marker_text in tree.read_bytes(path)
            for path in tree.paths
            if posixpath.basename(path).startswith(self.marker_file_prefix)
        )

    def build_command(self, report_path: str) -> RunnerCommand:
        """Return the command that runs every test and writes a JUnit report to `report_path`."""
        raise NotImplementedError(f"{self.name} has no command that writes a JUnit report")

    def parse_arguments(self, arguments: Arguments) -> list[Filter]:
        """Return the filters that the runner's command-line `arguments` apply."""
        return []

    def parse_config(self, loader: Loader, path: str) -> list[TestFilterSet]:
        """Return the filter sets that the config file at `path` defines."""
        return []

    def extract_script(self, loader: Loader, path: str) -> str:
        """Return the shell commands that the config file at `path` embeds, one on each line."""
        return ""

    def expand_ci_aliases(self, script: str) -> str:
        """Return the CI `script` with indirect invocations replaced by the runner's program."""
        return script

    def expand_substitutions(self, line: str) -> tuple[str, list[Filter]]:
        """Return `line` with known command substitutions expanded, and the filters they apply."""
        return line, []

    def is_required_by_test(self, path: str, source_text: str, imports: Collection[str]) -> bool:
        """Return whether the test at `path` needs this runner and not its language's first."""
        return False

    def find_naming_violations(self, loader: Loader, path: str) -> Iterable[str]:
        """Return a stable key for each test file naming convention that `path` violates."""
        return ()
