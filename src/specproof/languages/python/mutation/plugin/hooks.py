"""The plugin's entry point: it forks before pytest imports any of the project's code."""

import gc
import json
import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .execution import Executor
from .patching import SourceIndex
from .protocol import REQUEST_VARIABLE, Job, Request
from .recording import Recorder
from .supervisor import Supervisor, Worker, start_supervised_process

# Parallel runs and reports of other plugins, which a project may enable in `addopts`.
_DISABLED_OPTIONS = {
    "numprocesses": 0, "dist": "no", "no_cov": True, "cov_source": [], "xmlpath": None,
    "htmlpath": None, "maxfail": 0, "usepdb": False, "basetemp": None, "testmon": False,
}  # fmt: skip


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    request: Request = json.loads(Path(os.environ.pop(REQUEST_VARIABLE)).read_bytes())
    sys.dont_write_bytecode = True
    _disable_options(early_config.known_args_namespace)
    sources = SourceIndex(request)
    if request["jobs"] is None:
        start_supervised_process(request)
        early_config.pluginmanager.register(Recorder(request, sources))
    else:
        session = _MutantSession(request, sources)
        session.start_sessions(request["jobs"])
        early_config.pluginmanager.register(session)
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    _disable_options(config.option)
    return (yield)


def _disable_options(namespace: object) -> None:
    options = vars(namespace)
    options.update({name: _DISABLED_OPTIONS[name] for name in options.keys() & _DISABLED_OPTIONS})


class _MutantSession:
    """A mutant of a function needs a fork after collection, and an import-time one before it."""

    def __init__(self, request: Request, sources: SourceIndex) -> None:
        self._request, self._sources = request, sources
        self._output_descriptor = os.dup(1)  # pytest is about to capture descriptor 1.
        self._executor = Executor(request, sources)
        self._jobs: list[Job] = []
        self._worker: Worker | None = None
        self._test_paths: set[str] = set()

    def start_sessions(self, jobs: list[Job]) -> None:
        """Return only in a forked process that has to collect tests."""
        import_time_jobs: list[Job] = []
        for job in jobs:
            is_import_time = job["edit"] and job["edit"]["is_import_time"]
            (import_time_jobs if is_import_time else self._jobs).append(job)
        self._worker = self._run_workers(import_time_jobs)
        if self._worker:
            self._jobs = self._worker.jobs
            if edit := self._jobs[0]["edit"]:
                self._executor.mutator.apply_edit(edit)
        elif not self._jobs:
            os._exit(0)
        tests = self._request["tests"]
        self._test_paths = {tests[nodeid][0] for job in self._jobs for nodeid in job["tests"]}

    def _run_workers(self, jobs: list[Job]) -> Worker | None:
        # A collection in a worker would write to every object, and so copy every page.
        gc.freeze()
        worker = Supervisor(jobs, self._request, self._output_descriptor).run_workers()
        if worker:
            self._executor.install_limits(worker)
        return worker

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        path = self._sources.get_relative_path(collection_path)
        return (collection_path.is_file() and path not in self._test_paths) or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            raise session.Interrupted("collection failed")
        if not self._worker:
            gc.unfreeze()
        self._executor.prepare_session(session)
        if worker := self._worker or self._run_workers(self._jobs):
            self._executor.run_jobs(session.config, worker)
        return True
