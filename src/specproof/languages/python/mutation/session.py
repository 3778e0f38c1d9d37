"""A mutation session for pytest suites."""

import ast
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.util import decode_source

from specproof.languages.python.launchers import PytestLauncher
from specproof.languages.python.mutation.constants import ConstantIndex
from specproof.languages.python.mutation.coverage import CoverageIndex
from specproof.languages.python.mutation.executions import ParsedModule, describe_execution
from specproof.languages.python.mutation.generator import Candidate, MutantGenerator
from specproof.languages.python.mutation.plugin.protocol import Edit, Job, JobResult, TestRecord
from specproof.languages.python.mutation.pytest_process import PytestProcess
from specproof.model.errors import InputError
from specproof.mutation.protocol import SessionRequest, Trial, TrialResult
from specproof.mutation.report import (
    Location,
    Mutant,
    MutatedFile,
    Position,
    ReportedTest,
    TestFile,
)

_MOCK_TERMS = frozenset({"mock", "magicmock", "asyncmock", "create_autospec", "patch"})


class PytestSession:
    """A test's id is its index in `_records`."""

    def __init__(self, request: SessionRequest) -> None:
        self._tree = request.tree
        self._records: list[TestRecord] = []
        self._processes: list[PytestProcess] = []
        """The process of each record."""
        self._installed_copies: list[str] = []
        self._imported_paths: set[str] = set()
        self._candidates: dict[Mutant, tuple[str, Candidate]] = {}
        self._record_baselines(request)
        production_paths = set(request.production_paths)
        modules = self._parse_modules(self._imported_paths | production_paths)
        production = {path: modules[path] for path in sorted(production_paths & modules.keys())}
        self.statement_lines = {
            path: module.list_statement_lines() for path, module in production.items()
        }
        imported = {path: production[path] for path in production if path in self._imported_paths}
        constants = ConstantIndex(module.tree for module in imported.values())
        self._coverage = coverage = CoverageIndex(self._records, modules)
        self.files = {
            path: self._build_mutated_file(module, constants, coverage)
            for path, module in imported.items()
        }
        self.test_files: dict[str, TestFile] = {}
        class_terms = {*module.class_terms for module in imported.values()}
        for index, record in enumerate(self._records):
            test = _describe_test(str(index), record)
            test.execution = execution = describe_execution(record, production, modules)
            if not execution.lines and not execution.limitation:
                execution.limitation = self._explain_missing_lines(execution.terms, class_terms)
            self.test_files.setdefault(record["path"], TestFile([])).tests.append(test)

    def _record_baselines(self, request: SessionRequest) -> None:
        directory_by_path = PytestLauncher().assign_files(request.tree, request.test_files)
        for directory in sorted(set(directory_by_path.values())):
            other_paths = [path for path, other in directory_by_path.items() if other != directory]
            process = PytestProcess(request, directory, [*request.deselected, *other_paths])
            baseline = process.record_baseline()
            self._records += baseline["tests"]
            self._processes += [process] * len(baseline["tests"])
            self._imported_paths.update(baseline["imported_paths"])
            self._installed_copies += baseline["installed_copies"]
        if not any(record["outcome"] == "passed" for record in self._records):
            failed_ids = [test["nodeid"] for test in self._records if test["outcome"] == "failed"]
            cause = (
                f"{failed_ids[0]} fails" if failed_ids else "pytest ran none of the linked tests"
            )
            raise InputError(f"no test passes on the unmodified code: {cause}")

    def _parse_modules(self, paths: Iterable[str]) -> dict[str, ParsedModule]:
        modules = {}
        for path in sorted(paths):
            try:
                source = decode_source(self._tree.read_bytes(path))
                with warnings.catch_warnings(action="ignore"):
                    modules[path] = ParsedModule(path, source, ast.parse(source))
            except (SyntaxError, ValueError, RecursionError) as error:
                # A file that no test imports may be a template, or an example of bad syntax.
                if path in self._imported_paths:
                    raise InputError(f"cannot parse {path}: {error}") from error
        return modules

    def _explain_missing_lines(self, terms: list[str], class_terms: set[str]) -> str:
        if self._installed_copies:
            return (
                f"imports an installed copy of {self._installed_copies[0]}; "
                "install the project with `pip install -e`"
            )
        if class_terms.intersection(terms) and _MOCK_TERMS.isdisjoint(terms):
            return "uses a production class, but executes none of its statements"
        return ""

    def _build_mutated_file(
        self, module: ParsedModule, constants: ConstantIndex, coverage: CoverageIndex
    ) -> MutatedFile:
        source_lines = module.source.split("\n")

        def get_position(line: int | None, offset: int | None) -> Position:
            assert line is not None
            return Position(line, len(source_lines[line - 1].encode()[:offset].decode()) + 1)

        try:
            candidates = MutantGenerator(module.tree, constants).candidates
        except RecursionError as error:
            message = f"{module.path} is too deeply nested to mutate. List it under `exclude`"
            raise InputError(message) from error
        mutants = []
        for candidate in candidates:
            node, replacement, reach = candidate
            test_ids = coverage.find_tests(module.path, reach)
            mutant = Mutant(
                id=str(len(self._candidates)),
                mutator_name=replacement.operator,
                location=Location(
                    get_position(node.lineno, node.col_offset),
                    get_position(node.end_lineno, node.end_col_offset),
                ),
                status="Ignored" if test_ids else "NoCoverage",
                replacement=replacement.text,
                static=reach.is_import_time,
                covered_by=test_ids,
                values=replacement.values,
                symbol=replacement.symbol,
                branch_end_line=replacement.branch_end_line,
            )
            self._candidates[mutant] = (module.path, candidate)
            mutants.append(mutant)
        return MutatedFile("python", module.source, mutants)

    def run_trials(self, trials: Sequence[Trial], on_result: Callable[[TrialResult], None]) -> None:
        for process in dict.fromkeys(self._processes):
            jobs: list[Job] = []
            selections = []
            for trial in trials:
                indexes = sorted(
                    int(id_) for id_ in trial.test_ids if self._processes[int(id_)] is process
                )
                if indexes and not trial.is_isolated:
                    path, candidate = self._candidates[trial.mutant]
                    indexes = self._coverage.rank_tests(path, candidate.node.lineno, indexes)
                if indexes:
                    jobs.append(self._make_job(len(jobs), trial, indexes))
                    selections.append((trial.mutant, indexes))
            if jobs:
                process.run_jobs(jobs, partial(_handle_result, selections, on_result))

    def _make_job(self, job_id: int, trial: Trial, test_indexes: list[int]) -> Job:
        path, (node, replacement, reach) = self._candidates[trial.mutant]
        edit = Edit(
            path=path,
            span=(node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0),
            replacement=replacement.text,
            is_statement=isinstance(node, ast.stmt),
            is_import_time=reach.is_import_time,
        )
        nodeids = [self._records[index]["nodeid"] for index in test_indexes]
        is_isolated = trial.is_isolated or reach.is_import_time
        return Job(id=job_id, edit=edit, tests=nodeids, is_isolated=is_isolated)


def _handle_result(
    selections: list[tuple[Mutant, list[int]]],
    on_result: Callable[[TrialResult], None],
    result: JobResult,
) -> None:
    mutant, indexes = selections[result["id"]]
    finished_indexes = indexes[: result["test_index"] + 1]
    on_result(TrialResult(mutant, result["outcome"], list(map(str, finished_indexes))))


def _describe_test(test_id: str, record: TestRecord) -> ReportedTest:
    """Return the test with the `name` and `classname` that pytest gives it in a JUnit report."""
    names, bracket, parameters = record["nodeid"].partition("::")[2].partition("[")
    *class_names, name = names.split("::")
    module = record["path"].removesuffix(".py").replace("/", ".")
    classname = ".".join((module, *class_names))
    return ReportedTest(test_id, f"{name}{bracket}{parameters}", classname=classname)
