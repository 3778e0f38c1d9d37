"""Starts pytest."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import override

from specproof.languages.python.environment import find_pytest_environment, list_script_directories
from specproof.model.sources import SourceFile
from specproof.project.tree import FileTree
from specproof.runners.launcher import (
    Launch,
    Launcher,
    LaunchRequest,
    TreeCopy,
    find_marked_directory,
    find_program,
    iter_parent_directories,
    read_text,
)

_DEDICATED_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", ".venv/pyvenv.cfg")
_CONFIG_SECTIONS = frozendict(
    {"pyproject.toml": "[tool.pytest", "tox.ini": "[pytest]", "setup.cfg": "[tool:pytest]"}
)
_PACKAGE_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_REDIRECT_DIRECTORY = Path(__file__).with_name("import_redirect")


class PytestLauncher(Launcher):
    name = "pytest"
    build_file_pattern = r"\.?pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg|uv\.lock"

    @override
    def assign_files(self, tree: FileTree, files: Sequence[SourceFile]) -> dict[str, str]:
        @cache
        def has_pytest_settings(directory: str) -> bool:
            return any(
                tree.get_stat(posixpath.join(directory, name)) for name in _DEDICATED_FILES
            ) or any(
                header in read_text(tree, directory, name)
                for name, header in _CONFIG_SECTIONS.items()
            )

        def find_directory(path: str) -> str:
            for directory in filter(has_pytest_settings, iter_parent_directories(path)):
                return directory
            # A requirements file in `tests/` does not make that directory a package.
            test_directory, separator, _ = f"/{path}".partition("/tests/")
            start = f"{test_directory[1:]}/tests".lstrip("/") if separator else path
            return find_marked_directory(tree, start, _PACKAGE_FILES) or ""

        return {file.path: find_directory(file.path) for file in files}

    @override
    def build_launches(self, request: LaunchRequest) -> list[Launch]:
        arguments = ["pytest", "--continue-on-collection-errors"]
        if request.selection:
            names = sorted({*(test.name for test in entry.tests) for entry in request.selection})
            arguments += [request.get_argument(entry.file.path) for entry in request.selection]
            arguments += ["-k", " or ".join(names)]
            arguments += [f"--deselect={node}" for node in _iter_similar_tests(request, names)]
        else:
            nested_paths = map(request.get_argument, request.nested_directories)
            arguments += [f"--ignore={path}" for path in nested_paths]
        return [Launch(arguments=tuple(arguments))]

    @override
    def matches_user_command(self, arguments: Sequence[str], request: LaunchRequest) -> bool:
        return find_program(arguments, r"py\.?test") is not None

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        launch.arguments += (f"--junitxml={report}",)

    @override
    def prepare_launch(self, launch: Launch, request: LaunchRequest) -> None:
        _remove_outdated_bytecode(request.tree)
        if launch.arguments[0] == "pytest":
            environment = find_pytest_environment(request.tree.root, request.absolute_directory)
            launch.arguments = environment.command + launch.arguments[1:]
            launch.variables |= environment.variables

    @override
    def list_program_directories(self, request: LaunchRequest) -> list[Path]:
        return list_script_directories(request.tree.root, request.absolute_directory)

    @override
    def get_redirect_variables(self, tree_copy: TreeCopy, directory: Path) -> dict[str, str]:
        # `src` precedes a copy of the present code that `pip install .` put in site-packages.
        is_src_layout = not (directory / "src" / "__init__.py").exists()
        paths = [_REDIRECT_DIRECTORY, os.environ.get("PYTHONPATH")]
        paths += [directory / "src"] if is_src_layout and (directory / "src").is_dir() else []
        return {
            "PYTHONPATH": os.pathsep.join(map(str, filter(None, paths))),
            "SPECPROOF_ORIGINAL_ROOT": str(tree_copy.original),
            "SPECPROOF_COPY_ROOT": str(tree_copy.copy),
        }


def _iter_similar_tests(request: LaunchRequest, names: list[str]) -> Iterator[str]:
    """Yield the node ids of the other tests that `-k`, which matches substrings, would select."""
    pattern = re.compile("|".join(map(re.escape, names)), re.IGNORECASE)
    for file, _ in request.selection:
        for test in file.tests:
            classes = [container.name for container in file.get_enclosing_containers(test)]
            node = "::".join((request.get_argument(file.path), *reversed(classes), test.name))
            # `--deselect` matches prefixes.
            is_prefix = any(name.startswith(test.name) for name in names)
            if not is_prefix and pattern.search(node):
                yield node


def _remove_outdated_bytecode(tree: FileTree) -> None:
    """Delete bytecode that predates its source's last change.

    Python compares only sizes and whole seconds, so it would run the code before a quick edit.
    """
    for directory in {posixpath.dirname(path) for path in tree.paths if path.endswith(".py")}:
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(tree.root / directory / "__pycache__")):
                source_name = f"{entry.name.partition('.')[0]}.py"
                source_stat = tree.get_stat(posixpath.join(directory, source_name))
                if source_stat and source_stat.st_ctime_ns >= entry.stat().st_mtime_ns:
                    os.unlink(entry)


LAUNCHERS = (PytestLauncher(),)
