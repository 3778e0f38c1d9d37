"""The steps of `run`: plan, execute, record and judge."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.matrix import Matrix, Stage, TracedItem
from specproof.model.runs import RunSummary
from specproof.model.summaries import CheckSummary
from specproof.project.file_digests import compute_digests, list_test_inputs
from specproof.project.git import find_merge_base
from specproof.project.paths import find_git_root
from specproof.project.project import Project
from specproof.project.run_manifest import RUN_DIRECTORY, RunManifest, write_manifest
from specproof.runners.launcher import TreeCopy
from specproof.services.check import CheckOptions, CheckResult, build_check_matrix, check_matrix
from specproof.services.run.execution import Execution
from specproof.services.run.planning import RunPlan, build_plan
from specproof.services.run.recording import clear_run_directory, publish_reports, record_outputs
from specproof.services.run.selection import select_files, select_gated_items
from specproof.services.run.verdict import (
    add_suite_findings,
    find_undetected_runners,
    find_unproven_tests,
    list_paths_without_results,
)
from specproof.services.test_selection import resolve_covered_items
from specproof.services.trace import TraceOptions, build_matrix
lazy from specproof.services.run.base_copy import (
    apply_base_versions,
    copy_work_tree,
    list_production_changes,
)


class RunOptions(Struct, frozen=True, kw_only=True):
    specs: Sequence[str] = ()
    stage: Literal["red", "green"] = "green"
    base: str = ""
    covers: Sequence[str] = ()
    command: Sequence[str] = ()
    """Replaces the detected and configured runners."""
    strict: bool = False
    """Whether a warning fails the run."""
    output_paths: Sequence[str] = ()
    """Root-relative files that the caller writes afterwards, which do not make the run stale."""


class RunResult(Struct):
    matrix: Matrix
    findings: list[Finding]
    check_summary: CheckSummary
    summary: RunSummary


def run_project(
    project: Project, options: RunOptions, announce: Callable[[str], None]
) -> RunResult:
    """Run the tests of `project` and gate on them. `announce` receives a line for each step."""
    if options.base and options.stage != "red":
        raise InputError("--base proves that the tests fail without the change: add --stage red")
    run = _Run(project, options, announce)
    clear_run_directory(project.root)
    if run.selection == {}:
        return run.judge_without_tests()
    plan = build_plan(project, run.static_matrix, options.command, run.selection)
    with tempfile.TemporaryDirectory(prefix="specproof-", ignore_cleanup_errors=True) as name:
        try:
            return run.execute_plan(plan, Path(name).resolve())
        except BaseException:
            clear_run_directory(project.root)
            raise


class _Run:
    def __init__(
        self, project: Project, options: RunOptions, announce: Callable[[str], None]
    ) -> None:
        self._project, self._options, self._announce = project, options, announce
        self._base_commit = find_merge_base(project.root, options.base) if options.base else ""
        self.static_matrix = build_matrix(project, TraceOptions(options.specs, stage="links"))
        items = self._select_items()
        self._covered_refs = {item.ref for item in items} if options.covers else None
        self._spec_names = options.specs or sorted(
            {str(project.root / item.spec.path) for item in items if options.covers}
        )
        is_whole_suite = options.stage == "green" and not options.covers
        self.selection = None if is_whole_suite else select_files(self.static_matrix, items)
        self._summary = RunSummary(
            commands=[],
            omitted_paths=[],
            covers=list(options.covers),
            base_commit=self._base_commit,
        )

    def judge_without_tests(self) -> RunResult:
        """Report why the selected criteria have no test to run."""
        matrix, result = self._check_reports(self._project, "links")
        if not any(finding.severity == "error" for finding in result.findings):
            raise InputError("nothing to run: no test is linked to the selected criteria")
        return RunResult(matrix, result.findings, result.summary, self._summary)

    def execute_plan(self, plan: RunPlan, temporary_directory: Path) -> RunResult:
        options = self._options
        # With no production change, the work tree is the base.
        changes = self._list_reverted_files() or None
        manifest = self._start_manifest()
        manifest.base = self._base_commit if changes else ""
        execution = self._execute_runs(plan, temporary_directory / "run", changes)
        manifest.commands = self._summary.commands = execution.commands
        self._summary.reverted_file_count = len(changes or ())

        project = self._open_current_project()
        external_reports = map(project.get_relative_path, execution.external_reports)
        record_outputs(project.tree, manifest, [*options.output_paths, *external_reports])
        publish_reports(project.tree, manifest, execution.report_directory)
        matrix, result = self._check_reports(project, options.stage)
        self._summary.omitted_paths = list_paths_without_results(matrix, plan.sample_paths)
        findings = result.findings
        findings += find_undetected_runners(matrix, plan.unassigned_paths, project.settings)
        if options.stage == "green":
            findings = add_suite_findings(findings, matrix, manifest.commands, project.settings)
        elif changes and not any(finding.severity == "error" for finding in findings):
            control = self._execute_runs(plan, temporary_directory / "control", {})
            control_matrix = build_matrix(
                project, TraceOptions(self._spec_names, [str(control.report_directory)], "green")
            )
            findings += find_unproven_tests(matrix, control_matrix, project.settings)

        failing_severities = ("error", "warning") if options.strict else ("error",)
        manifest.passed = not any(finding.severity in failing_severities for finding in findings)
        write_manifest(project.tree, manifest)
        return RunResult(matrix, findings, result.summary, self._summary)

    def _select_items(self) -> list[TracedItem]:
        matrix, options = self.static_matrix, self._options
        if options.covers:
            items = resolve_covered_items(matrix, options.covers)
            return sorted(items, key=lambda item: item.ref)
        if options.stage == "red" and len(matrix.specs) > 1 and not options.specs:
            key = matrix.specs[0].spec.key
            raise InputError(
                f"the red stage checks one task: name its spec, as in `run {key} --stage red`"
            )
        return [*spec.items for spec in matrix.specs]

    def _start_manifest(self) -> RunManifest:
        tree, matrix = self._project.tree, self.static_matrix
        specs = {traced.spec.key: traced.spec.path for traced in matrix.specs}
        baseline = self._project.settings.baseline
        return RunManifest(
            specproof_run=1,
            stage=self._options.stage,
            specs={} if self._options.covers else specs,
            gate_inputs=compute_digests(tree, filter(None, (*specs.values(), baseline))),
            files=compute_digests(tree, list_test_inputs(tree)),
        )

    def _list_reverted_files(self) -> dict[str, str]:
        """Return the production changes since the base, if there is one."""
        if not self._base_commit:
            return {}
        root, matrix = self._project.root, self.static_matrix
        paths = [file.path for file in matrix.files if file.tests or file.containers]
        paths += [traced.spec.path for traced in matrix.all_specs]
        paths.append(self._project.settings_path or "")
        git_root = find_git_root(root) or root
        return list_production_changes(git_root, self._base_commit, {root / path for path in paths})

    def _execute_runs(
        self, plan: RunPlan, directory: Path, reverted_files: dict[str, str] | None
    ) -> Execution:
        """Run `plan` in the work tree or, unless `reverted_files` is None, in a copy."""
        directory.mkdir()
        tree_copy = None
        if reverted_files is not None:
            git_root = find_git_root(self._project.root) or self._project.root
            tree_copy = TreeCopy(git_root, directory / "tree" / git_root.name)
            copy_work_tree(tree_copy)
            if reverted_files:
                apply_base_versions(tree_copy, self._base_commit, reverted_files)
            version = self._options.base if reverted_files else "the work tree"
            self._announce(f"In a temporary copy, with the production code of {version}")
        execution = Execution(
            directory / "reports",
            self._announce,
            is_red=self._options.stage == "red",
            tree_copy=tree_copy,
        )
        execution.run_plan(plan.runs)
        return execution

    def _open_current_project(self) -> Project:
        """A tree memoizes its files, which the runners have changed."""
        project = self._project
        return Project.open(project.start_directory, use_cache=bool(project.tree.cache_dir))

    def _check_reports(self, project: Project, stage: Stage) -> tuple[Matrix, CheckResult]:
        options = CheckOptions(
            specs=self._spec_names,
            junit=[str(project.root / RUN_DIRECTORY)],
            stage=stage,
            assertions=True,
        )
        matrix = build_check_matrix(project, options)
        if self._covered_refs is not None:
            select_gated_items(matrix, self._covered_refs)
        return matrix, check_matrix(project, matrix, options)
