"""Decides which commands `run` starts: detected, configured or given after `--`."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from specproof.languages import registry
from specproof.model.errors import InputError
from specproof.model.matrix import Matrix
from specproof.model.sources import SourceFile
from specproof.project.project import Project
from specproof.runners.launcher import Launch, Launcher, LaunchRequest, SelectedFile

_SAMPLE_PACKAGE_PATTERN = (
    r"(^|/)[_.]*(examples?|samples?|demos?|docs?|templates?|playground|bench(marks?)?)(/|$)"
    r"|(^|/)tests?/[^/]+/"
)
"""A package here has dependencies of its own, or is input for tests."""
_FIXTURE_PATTERN = r"(^|/)_*((test-?)?fixtures?|testdata|tests?/(data|resources|artifacts))_*/"
_MAX_COMMAND_LENGTH = 8_000 if os.name == "nt" else 100_000


class PlannedRun(NamedTuple):
    launcher: Launcher | None
    """None for a command whose `launch.report_globs` the settings give."""
    request: LaunchRequest
    launch: Launch

    @property
    def name(self) -> str:
        return self.launcher.name if self.launcher else os.path.basename(self.launch.arguments[0])


class RunPlan(NamedTuple):
    runs: list[PlannedRun]
    unassigned_paths: list[str]
    """Test files for which no runner was detected."""
    sample_paths: list[str]
    """Test files of examples and fixtures that were left out because none of them is linked."""


def list_launchers() -> list[Launcher]:
    languages = map(registry.get_language, registry.list_language_names())
    return list(dict.fromkeys([*language.launchers for language in languages]))


def build_plan(
    project: Project,
    matrix: Matrix,
    command: Sequence[str],
    selection: Mapping[str, SelectedFile] | None,
) -> RunPlan:
    """Return the commands that run `selection`, or every test if it is None."""
    if command:
        directory = project.get_relative_path(".")
        plan = RunPlan([_build_given_run(project, command, directory, selection)], [], [])
    elif project.settings.runner:
        runs = [
            _build_given_run(project, table.command, table.directory, selection, table.reports)
            for table in project.settings.runner
        ]
        plan = RunPlan(runs, [], [])
    else:
        plan = _detect_runs(project, matrix, selection)
    if not plan.runs:
        paths = plan.unassigned_paths or plan.sample_paths
        example = f" for {paths[0]}" if paths else ": no test was found"
        raise InputError(
            f"no test runner was detected{example}. "
            "Give the command after `--`, or in a [[runner]] table in specproof.toml"
        )
    return plan


def _build_given_run(
    project: Project,
    command: Sequence[str],
    directory: str,
    selection: Mapping[str, SelectedFile] | None,
    reports: Sequence[str] = (),
) -> PlannedRun:
    directory = project.get_relative_path(project.root / directory)
    if posixpath.isabs(directory) or not (project.root / directory).is_dir():
        raise InputError(f"[[runner]] `directory`: {directory} is not a directory of the project")
    request = LaunchRequest(
        tree=project.tree,
        directory="" if directory == "." else directory,
        selection=list((selection or {}).values()),
    )
    launcher = next(
        (item for item in list_launchers() if item.matches_user_command(command, request)), None
    )
    launch = Launch(arguments=tuple(command))
    if launcher is None or reports:
        patterns = reports or project.settings.junit
        if not patterns:
            raise InputError(
                f"{command[0]} is not a known test runner, so its report cannot be found. "
                "Make it write JUnit XML, and set `junit` in specproof.toml to that path"
            )
        launch.report_globs = [
            pattern if os.path.isabs(pattern) else posixpath.relpath(pattern, directory)
            for pattern in patterns
        ]
    return PlannedRun(launcher, request, launch)


def _detect_runs(
    project: Project, matrix: Matrix, selection: Mapping[str, SelectedFile] | None
) -> RunPlan:
    files = [file for file in matrix.files if file.tests or file.containers]
    linked_paths = {test.path for test in matrix.all_tests if test.links}
    all_groups = _group_files(project, files)
    groups = {
        (launcher, directory): group
        for (launcher, directory), group in all_groups.items()
        if any(file.path in linked_paths for file in group) or not _is_sample(directory, group)
    }
    runs = []
    for (launcher, directory), group in groups.items():
        selected = [selection[file.path] for file in group if selection and file.path in selection]
        if selection is not None and not selected:
            continue
        prefix = posixpath.join(directory, "")
        request = LaunchRequest(
            tree=project.tree,
            directory=directory,
            files=group,
            selection=selected,
            nested_directories=[
                other
                for owner, other in groups
                if owner is launcher and other != directory and other.startswith(prefix)
            ],
        )
        launches = launcher.build_launches(request)
        if any(len(" ".join(launch.arguments)) > _MAX_COMMAND_LENGTH for launch in launches):
            launches = launcher.build_launches(replace(request, selection=()))
        runs += [PlannedRun(launcher, request, launch) for launch in launches]
    if selection is not None:
        files = [entry.file for entry in selection.values()]
    assigned_paths = {*(file.path for file in group) for group in all_groups.values()}
    started_paths = {*(file.path for file in group) for group in groups.values()}
    plan = RunPlan(runs, [], [])
    for file in files:
        if file.tests and file.path not in started_paths:
            is_sample = file.path in assigned_paths or re.search(_FIXTURE_PATTERN, file.path)
            (plan.sample_paths if is_sample else plan.unassigned_paths).append(file.path)
    return plan


def _is_sample(directory: str, files: list[SourceFile]) -> bool:
    return bool(re.search(_SAMPLE_PACKAGE_PATTERN, directory)) or all(
        re.search(_FIXTURE_PATTERN, file.path) for file in files
    )


def _group_files(
    project: Project, files: list[SourceFile]
) -> dict[tuple[Launcher, str], list[SourceFile]]:
    """Group `files` by runner and working directory. The first runner that accepts one runs it."""
    groups = defaultdict(list)
    for language in sorted({file.language for file in files}):
        unassigned = {file.path: file for file in files if file.language == language}
        for launcher in registry.get_language(language).launchers:
            directories = launcher.assign_files(project.tree, list(unassigned.values()))
            for path, directory in directories.items():
                groups[launcher, directory].append(unassigned.pop(path))
    return dict(sorted(groups.items(), key=lambda entry: (entry[0][1], entry[0][0].name)))
