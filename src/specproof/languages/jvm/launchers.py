"""Starts Maven and Gradle."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import override

from specproof.model.sources import SourceFile
from specproof.project.tree import FileTree
from specproof.runners.launcher import (
    Launch,
    Launcher,
    LaunchRequest,
    SelectedFile,
    find_marked_directory,
    find_program,
    iter_parent_directories,
    read_text,
)

_GRADLE_BUILD_FILES = ("build.gradle", "build.gradle.kts")
_GRADLE_SETTINGS_FILES = ("settings.gradle", "settings.gradle.kts")
_GRADLE_INIT_SCRIPT = Path(__file__).with_name("run_tests.init.gradle")


class _BuildToolLauncher(Launcher):
    program: str
    windows_suffix: str
    report_directories: tuple[str, ...]
    """Relative to each module."""
    load_error_pattern = (
        r"(?m)^(?:\[ERROR\] |e: |(?=.*: error:))(?P<path>.+?\.(?:java|kt)):.*(?:\n +symbol:.*)?"
    )

    def get_program(self, request: LaunchRequest) -> str:
        """Return the project's wrapper script, relative to the working directory, if it has one."""
        name = f"{self.program}w{self.windows_suffix if os.name == 'nt' else ''}"
        for depth, directory in enumerate(request.iter_ancestors()):
            if (directory / name).is_file():
                return f"{'../' * depth or './'}{name}"
        return self.program

    @override
    def matches_user_command(self, arguments: Sequence[str], request: LaunchRequest) -> bool:
        return find_program(arguments, f"{self.program}[wd]?") is not None

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        prefix = posixpath.join(request.directory, "")
        paths = [path[len(prefix) :] for path in request.tree.paths if path.startswith(prefix)]
        modules = {"", *(path.partition("/src/")[0] for path in paths if "/src/" in path)}
        modules.update(
            posixpath.dirname(path)
            for path in paths
            if path.endswith(("pom.xml", *_GRADLE_BUILD_FILES))
        )
        launch.report_globs = [
            posixpath.join(glob.escape(module), directory, "TEST-*.xml")
            for module in sorted(modules)
            for directory in self.report_directories
        ]

    @override
    def get_report_classname(self, file: SourceFile) -> str:
        return f"{file.package}.{PurePosixPath(file.path).stem}".lstrip(".")


class MavenLauncher(_BuildToolLauncher):
    name = "Maven"
    program = "mvn"
    windows_suffix = ".cmd"
    install_hint = "Install Maven, or add its wrapper `mvnw` to the project"
    report_directories = ("target/surefire-reports", "target/failsafe-reports")
    build_file_pattern = r"pom\.xml|mvnw(\.cmd)?|maven(-wrapper\.\w+|\.config)"

    @override
    def assign_files(self, tree: FileTree, files: Sequence[SourceFile]) -> dict[str, str]:
        directories = {}
        for file in files:
            module = find_marked_directory(tree, file.path, ("pom.xml", *_GRADLE_BUILD_FILES))
            if module is not None and tree.get_stat(posixpath.join(module, "pom.xml")):
                directories[file.path] = _find_reactor_root(tree, module)
        return directories

    @override
    def build_launches(self, request: LaunchRequest) -> list[Launch]:
        files = [entry.file for entry in request.selection] or request.files
        has_failsafe_tests = any(
            "failsafe" in read_text(request.tree, directory, "pom.xml")
            for file in files
            if re.search(r"(/IT[A-Z]\w*|IT|ITCase)\.\w+$", file.path)
            for directory in iter_parent_directories(file.path)
        )
        goal = "verify" if has_failsafe_tests else "test"
        arguments = [self.get_program(request), "--batch-mode", "--fail-at-end", goal]
        if request.selection:
            # A failure is expected at the red stage, and must not skip the dependent modules.
            arguments.append("-Dmaven.test.failure.ignore=true")
        if request.selection and not has_failsafe_tests:
            patterns = [
                f"{name}#{'+'.join(methods)}" if methods else f"{name},{name}$*"
                for entry in request.selection
                for name, methods in _iter_selected_classes(entry)
            ]
            arguments += [
                f"-Dtest={','.join(patterns)}",
                "-Dsurefire.failIfNoSpecifiedTests=false",
                "-DfailIfNoTests=false",
            ]
        return [Launch(arguments=tuple(arguments))]


class GradleLauncher(_BuildToolLauncher):
    name = "Gradle"
    program = "gradle"
    windows_suffix = ".bat"
    install_hint = "Install Gradle, or add its wrapper `gradlew` to the project"
    report_directories = ("build/test-results/*",)
    build_file_pattern = r".*\.gradle(\.kts)?|gradlew(\.bat)?|gradle[.-].*|libs\.versions\.toml"

    @override
    def assign_files(self, tree: FileTree, files: Sequence[SourceFile]) -> dict[str, str]:
        directories = {}
        for file in files:
            for names in (_GRADLE_BUILD_FILES, _GRADLE_SETTINGS_FILES):
                if (directory := find_marked_directory(tree, file.path, names)) is not None:
                    directories[file.path] = directory
        return directories

    @override
    def build_launches(self, request: LaunchRequest) -> list[Launch]:
        patterns = [
            *([f"{name}.{method}" for method in methods] or [name, f"{name}$*"])
            for entry in request.selection
            for name, methods in _iter_selected_classes(entry)
        ]
        filters = [*("--tests", pattern) for pattern in patterns]
        return [Launch(arguments=(self.get_program(request), "--continue", "test", *filters))]

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        super().add_report_options(launch, request, report)
        launch.arguments += ("--init-script", str(_GRADLE_INIT_SCRIPT))


def _find_reactor_root(tree: FileTree, module: str) -> str:
    """Return the topmost directory whose `pom.xml` aggregates `module`, directly or not."""
    for directory in iter_parent_directories(module):
        relative_path = re.escape(posixpath.relpath(module, directory or "."))
        pattern = rf"<(?:module|subproject)>\s*(?:\./)?{relative_path}(?:/|/pom\.xml)?\s*<"
        if re.search(pattern, read_text(tree, directory, "pom.xml")):
            module = directory
    return module


def _iter_selected_classes(entry: SelectedFile) -> Iterator[tuple[str, list[str]]]:
    """Yield the top-level classes of `entry` with their selected methods, or none for all."""
    file = entry.file
    classes = [container for container in file.containers if container.parent < 0]
    has_simple_methods = len(classes) == 1 and all(
        test.name.isidentifier()
        and test in file.tests
        and file.get_enclosing_containers(test) == classes
        for test in entry.tests
    )
    methods = sorted({test.name for test in entry.tests}) if has_simple_methods else []
    for name in [container.name for container in classes] or [PurePosixPath(file.path).stem]:
        yield f"{file.package}.{name}".lstrip("."), methods


LAUNCHERS = (MavenLauncher(), GradleLauncher())
