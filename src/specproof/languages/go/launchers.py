"""Starts `go test`."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import override

from specproof.model.sources import SourceFile
from specproof.project.tree import FileTree
from specproof.runners.launcher import (
    Launch,
    Launcher,
    LaunchRequest,
    find_marked_directory,
    find_program,
)
lazy from specproof.languages.go.test_events import GoEventReader


class GoLauncher(Launcher):
    name = "go test"
    install_hint = "Install Go from https://go.dev/dl"
    build_file_pattern = r"go\.(mod|sum|work|work\.sum)"

    @override
    def assign_files(self, tree: FileTree, files: Sequence[SourceFile]) -> dict[str, str]:
        # With no `go.mod`, the project root may be a directory within a module.
        return {
            file.path: find_marked_directory(tree, file.path, ["go.mod"]) or "" for file in files
        }

    @override
    def build_launches(self, request: LaunchRequest) -> list[Launch]:
        if not request.selection:
            return [Launch(arguments=("go", "test", "./..."))]
        paths = (request.get_argument(entry.file.path) for entry in request.selection)
        packages = sorted({f"./{posixpath.dirname(path)}" for path in paths})
        tests = [*entry.tests for entry in request.selection]
        # A suite's methods run under a function of any name.
        has_only_functions = all(
            test.container_index < 0 and test.name.startswith(("Test", "Example", "Fuzz"))
            for test in tests
        )
        names = "|".join(sorted({test.name for test in tests}))
        name_filter = ["-run", f"^({names})$"] if has_only_functions else []
        return [Launch(arguments=("go", "test", *name_filter, *packages))]

    @override
    def matches_user_command(self, arguments: Sequence[str], request: LaunchRequest) -> bool:
        index = find_program(arguments, "go")
        is_go_test = index is not None and "test" in arguments[index:]
        return is_go_test or find_program(arguments, "gotestsum") is not None

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        arguments = launch.arguments
        if (index := find_program(arguments, "gotestsum")) is not None:
            option = f"--junitfile={report}"
        else:
            index, option = arguments.index("test"), "-json"
            launch.output_reader = GoEventReader()
        launch.arguments = (*arguments[: index + 1], option, *arguments[index + 1 :])


LAUNCHERS = (GoLauncher(),)
