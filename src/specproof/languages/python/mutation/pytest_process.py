"""Starts the project's pytest with the mutation plugin."""

import json
import os
import shutil
from collections import deque
from collections.abc import Callable
from pathlib import Path

from specproof.languages.python.environment import find_pytest_environment
from specproof.languages.python.mutation.plugin.protocol import (
    REQUEST_VARIABLE,
    RESULT_PREFIX,
    Baseline,
    Job,
    JobResult,
    Request,
)
from specproof.model.errors import InputError
from specproof.mutation.protocol import SessionRequest

_PLUGIN_PACKAGE = "specproof_mutate"
_MAX_OUTPUT_LINES = 25
_MEMORY_MARGIN_BYTES = 2**29
_TIME_FACTOR = 5
_TIME_MARGIN_SECONDS = 0.3


class PytestProcess:
    """The test suite of one `directory`, which is relative to the project root."""

    def __init__(self, session: SessionRequest, directory: str, deselected: list[str]) -> None:
        self._session = session
        self._directory = session.tree.root / directory
        self._environment = find_pytest_environment(session.tree.root, self._directory)
        self._plugin_directory = session.temporary_directory / "plugin"
        shutil.copytree(
            Path(__file__).with_name("plugin"),
            self._plugin_directory / _PLUGIN_PACKAGE,
            ignore=shutil.ignore_patterns("__pycache__"),
            dirs_exist_ok=True,
        )
        self._request = Request(
            root=str(session.tree.root),
            temporary_directory=str(session.temporary_directory),
            baseline_path=str(session.temporary_directory / "baseline.json"),
            project_paths=session.tree.paths,
            production_paths=list(session.production_paths),
            deselected=deselected,
            jobs=None,
            worker_count=session.worker_count,
            tests={},
            memory_limit=0,
        )

    def record_baseline(self) -> Baseline:
        """Run the unmodified tests, and derive each test's limits from what it used."""
        path = Path(self._request["baseline_path"])
        output = self._run_pytest(lambda _: None)
        if not path.exists():
            raise InputError(f"pytest could not run the unmodified tests:\n{output}")
        baseline: Baseline = json.loads(path.read_bytes())
        path.unlink()
        # Any test may be the first in its process, and then pays for imports and warm-up.
        slowest_seconds = max((test["seconds"] for test in baseline["tests"]), default=0)
        margin = _TIME_MARGIN_SECONDS + slowest_seconds
        for test in baseline["tests"]:
            limit = test["seconds"] * _TIME_FACTOR + margin
            self._request["tests"][test["nodeid"]] = (test["path"], limit, test["writes_work_tree"])
        self._request["memory_limit"] = baseline["peak_memory"] * 2 + _MEMORY_MARGIN_BYTES
        return baseline

    def run_jobs(self, jobs: list[Job], on_result: Callable[[JobResult], None]) -> None:
        pending_ids = {job["id"] for job in jobs}

        def handle_result(result: JobResult) -> None:
            pending_ids.discard(result["id"])
            on_result(result)

        self._request["jobs"] = jobs
        output = self._run_pytest(handle_result)
        if pending_ids:
            raise InputError(f"pytest stopped before it had run every mutant:\n{output}")

    def _run_pytest(self, on_result: Callable[[JobResult], None]) -> str:
        """Run `_request`, and return the last lines of pytest's own output."""
        temporary_directory = self._session.temporary_directory
        request_path = temporary_directory / "request.json"
        request_path.write_text(json.dumps(self._request), encoding="utf-8")
        output_lines: deque[str] = deque(maxlen=_MAX_OUTPUT_LINES)

        def read_line(line: bytes) -> bytes:
            text, prefix, result = line.decode(errors="replace").partition(RESULT_PREFIX)
            if prefix:
                on_result(json.loads(result))
            elif text.strip():
                output_lines.append(f"  {text.rstrip()}")
            return b""

        search_path = filter(None, (str(self._plugin_directory), os.environ.get("PYTHONPATH")))
        variables = self._environment.variables | {
            REQUEST_VARIABLE: str(request_path),
            "PYTHONPATH": os.pathsep.join(search_path),
            # Node ids must be the same in each process, and may depend on the order of a set.
            "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0"),
            "HYPOTHESIS_STORAGE_DIRECTORY": str(temporary_directory / "hypothesis"),
        }
        arguments = (
            *self._environment.command,
            *("-p", f"{_PLUGIN_PACKAGE}.hooks", "-q", "--tb=short", "--color=no"),
            *("-o", f"cache_dir={temporary_directory / 'cache'}"),
        )
        self._session.run_process(arguments, self._directory, variables, read_line)
        return "\n".join(output_lines)
