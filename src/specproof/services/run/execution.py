"""Runs the planned commands, and collects the reports that they write."""

import glob
import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from specproof.model.errors import InputError
from specproof.model.runs import CommandRecord
from specproof.project.cache import StatSignature, get_stat_signature
from specproof.runners.launcher import Launch, TreeCopy
from specproof.runners.process import ProgramNotFoundError, run_process
from specproof.services.run.planning import PlannedRun, list_launchers
lazy from specproof.runners.report_builder import ReportCase, build_junit_report


class Execution:
    """One pass over a plan. Reports stay in `report_directory` until every command has ended."""

    def __init__(
        self,
        report_directory: Path,
        announce: Callable[[str], None],
        *,
        is_red: bool,
        tree_copy: TreeCopy | None = None,
    ) -> None:
        self.report_directory = report_directory
        self.commands: list[CommandRecord] = []
        self.external_reports: list[Path] = []
        """The reports that runners wrote to their own locations."""
        self._announce = announce
        self._is_red = is_red
        self._tree_copy = tree_copy

    def run_plan(self, runs: Sequence[PlannedRun]) -> None:
        self.report_directory.mkdir()
        # A missing reporter is reported before any suite starts.
        prepared = [self._prepare_run(run, index) for index, run in enumerate(runs)]
        for run, (launch, report) in zip(runs, prepared, strict=True):
            self.commands.append(self._run_launch(run, launch, report))

    def _prepare_run(self, run: PlannedRun, index: int) -> tuple[Launch, Path]:
        launch = replace(run.launch, variables=dict(run.launch.variables))
        report = self.report_directory.with_name(f"{self.report_directory.name}-{index}.xml")
        if run.launcher:
            run.launcher.prepare_launch(launch, run.request)
            if not launch.report_globs:
                run.launcher.add_report_options(launch, run.request, report)
        directories = [*item.list_program_directories(run.request) for item in list_launchers()]
        search_path = launch.variables.get("PATH") or os.pathsep.join(os.get_exec_path())
        launch.variables["PATH"] = os.pathsep.join([*map(str, directories), search_path])
        if self._tree_copy:
            for launcher in list_launchers():
                directory = self._map_path(run.request.absolute_directory)
                launch.variables |= launcher.get_redirect_variables(self._tree_copy, directory)
            # A program that git ignores, such as `.venv/bin/pytest`, is not in the copy.
            program = launch.arguments[0]
            original_program = run.request.absolute_directory / program
            if os.path.dirname(program) and not self._map_path(original_program).exists():
                launch.arguments = (str(original_program), *launch.arguments[1:])
        return launch, report

    def _run_launch(self, run: PlannedRun, launch: Launch, report: Path) -> CommandRecord:
        directory = self._map_path(run.request.absolute_directory)
        location = f" in {run.request.directory}" if run.request.directory else ""
        for arguments in launch.setup_commands:
            self._announce(f"{shlex.join(arguments)}{location}")
            exit_code = run_process(arguments, directory, launch.variables)
            # A compiler may still emit the base's code after it rejects a new test.
            if exit_code and not self._tree_copy:
                raise InputError(f"the build step `{shlex.join(arguments)}` exited {exit_code}")
        self._announce(f"{shlex.join(run.launch.arguments)}{location}")
        output: list[bytes] = []
        signatures = _find_reports(directory, launch.report_globs)
        try:
            exit_code = self._start_runner(run, launch, directory, output)
        except KeyboardInterrupt:
            for path in _list_new_reports(directory, launch.report_globs, signatures):
                path.unlink()
            raise
        external_reports = _list_new_reports(directory, launch.report_globs, signatures)
        self.external_reports += external_reports
        root = self._map_path(run.request.tree.root)
        reports = [(_get_report_name(root, path), path.read_bytes()) for path in external_reports]
        name = posixpath.join(run.request.directory, re.sub(r"\W+", "-", run.name.lower()) + ".xml")
        if launch.output_reader:
            reports.append((name, launch.output_reader.build_report()))
        elif report.is_file() and report.stat().st_size:
            reports.append((name, report.read_bytes()))
        if cases := list(_iter_load_errors(run, b"".join(output).decode(errors="replace"), root)):
            reports.append((name, build_junit_report(cases)))
        if not reports:
            raise InputError(f"{run.name}{location} exited {exit_code} and wrote no JUnit report")
        names = tuple(self._store_report(name, data) for name, data in reports)
        return CommandRecord(
            run.name, run.launch.arguments, run.request.directory, exit_code, names
        )

    def _start_runner(
        self, run: PlannedRun, launch: Launch, directory: Path, output: list[bytes]
    ) -> int:
        def record_line(line: bytes) -> bytes:
            output.append(line)
            return line

        filter_line = launch.output_reader.filter_line if launch.output_reader else None
        if self._is_red and run.launcher and run.launcher.load_error_pattern:
            filter_line = record_line
        try:
            return run_process(launch.arguments, directory, launch.variables, filter_line)
        except ProgramNotFoundError as error:
            hint = run.launcher.get_install_hint(run.request) if run.launcher else ""
            raise InputError(f"{error}. {hint}".rstrip(". ")) from error

    def _store_report(self, name: str, data: bytes) -> str:
        """Write `data` to `name`, or to a numbered variant if that exists. Return the name used."""
        stem, number = name.removesuffix(".xml"), 1
        name = f"{stem}.xml"
        while (path := self.report_directory / name).exists():
            number += 1
            name = f"{stem}-{number}.xml"
        if tree_copy := self._tree_copy:
            # The message of a failure should not name a deleted directory.
            original = os.fsencode(tree_copy.original)
            if not re.search(rb"""[<>&"']""", original):
                data = data.replace(os.fsencode(tree_copy.copy), original)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return name

    def _map_path(self, path: Path) -> Path:
        return self._tree_copy.map_path(path) if self._tree_copy else path


def _find_reports(directory: Path, patterns: Sequence[str]) -> dict[Path, StatSignature]:
    """Return the files that `patterns` name, each being a file, a directory or a glob."""
    paths: list[Path] = []
    for pattern in patterns:
        literal = glob.escape(pattern) if (directory / pattern).exists() else pattern
        for match in glob.glob(literal, root_dir=directory, recursive=True, include_hidden=True):
            path = Path(os.path.normpath(directory / match))
            is_report = path.suffix.lower() == ".xml" or match == pattern
            paths += path.rglob("*.xml") if path.is_dir() else [path] * is_report
    return {path: get_stat_signature(path.stat()) for path in paths if path.is_file()}


def _list_new_reports(
    directory: Path, patterns: Sequence[str], previous: dict[Path, StatSignature]
) -> list[Path]:
    """Return the reports written since `previous`. One left by an earlier run is no evidence."""
    present = _find_reports(directory, patterns)
    return sorted(path for path, signature in present.items() if previous.get(path) != signature)


def _get_report_name(root: Path, path: Path) -> str:
    # The report's directory helps to tell apart equal class names in different modules.
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name


def _iter_load_errors(run: PlannedRun, output: str, root: Path) -> Iterator[ReportCase]:
    """Yield a case for each selected test file that `output` shows not to compile or load."""
    if not (run.launcher and output):
        return
    messages: dict[str, str] = {}
    for match in re.finditer(run.launcher.load_error_pattern, output):
        path = Path.from_uri(match["path"]) if match["path"].startswith("file:") else match["path"]
        messages.setdefault(os.path.normpath(path), match[0].replace(f"{root}{os.sep}", ""))
    for entry in run.request.selection:
        if message := messages.get(str(root / entry.file.path)):
            yield ReportCase(run.launcher.get_report_classname(entry.file), "", "error", message)
