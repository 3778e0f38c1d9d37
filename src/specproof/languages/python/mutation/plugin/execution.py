"""Runs jobs inside a worker process."""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any, NoReturn

import pytest
from _pytest.assertion import util as assertion_util
from _pytest.runner import runtestprotocol

from .patching import Mutator, SourceIndex
from .protocol import Job, Outcome, Request
from .recording import get_peak_memory
from .side_effects import WRITE_EVENTS, list_modified_paths
from .supervisor import LIMIT_EXIT_CODE, Worker

_LIMIT_CHECK_SECONDS = 0.05
_FIXTURES_BY_PLUGIN = {
    "capturemanager": {"capsys", "capsysbinary", "capteesys", "capfd", "capfdbinary"},
    "logging-plugin": {"caplog"},
}


class Executor:
    def __init__(self, request: Request, sources: SourceIndex) -> None:
        self._request, self._sources = request, sources
        self.mutator = Mutator(sources)
        self._items: dict[str, Any] = {}
        self._caches: list[Any] = []
        self._outcome: Outcome = "passed"
        self._cpu_deadline = float("inf")
        self._may_write = self._is_write_blocked = False

    def prepare_session(self, session: pytest.Session) -> None:
        """Index the collected tests and the loaded code. Call this before any test runs."""
        self._items = {item.nodeid: item for item in session.items}
        self._caches = self._sources.find_caches()
        self.mutator.index_functions()
        # Formatting a failure takes longer than most tests.
        for item in self._items.values():
            item.repr_failure = item._repr_failure_py = lambda *_, **__: ""
        session.config.pluginmanager.register(self)
        _remove_unused_plugins(session)

    def install_limits(self, worker: Worker) -> None:
        """Confine this process: its CPU time, its memory, and where it writes."""
        null_descriptor = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null_descriptor, 1)
        os.dup2(null_descriptor, 2)
        tempfile.tempdir = worker.temporary_directory
        sys.addaudithook(self._reject_project_writes)
        signal.signal(signal.SIGPROF, self._check_limits)
        signal.setitimer(signal.ITIMER_PROF, _LIMIT_CHECK_SECONDS, _LIMIT_CHECK_SECONDS)

    def run_jobs(self, config: pytest.Config, worker: Worker) -> NoReturn:
        """Run the jobs of `worker` and exit. Stop early if one may have changed shared state."""
        if factory := getattr(config, "_tmp_path_factory", None):
            factory._basetemp = Path(worker.temporary_directory)
        for job in worker.jobs:
            edit = job["edit"]
            is_applied = not edit or edit["is_import_time"] or self.mutator.apply_edit(edit)
            outcome = self._run_tests(job, job["tests"] if is_applied else [], worker)
            if outcome == "passed" and edit and not self.mutator.is_executed:
                outcome = "not-executed"
            self.mutator.remove_edit()
            is_confirmed = outcome == "passed"
            if outcome in ("assertion", "crash") and edit and not edit["is_import_time"]:
                failed_test = job["tests"][worker.test_index]
                worker.report_failure(outcome)
                is_confirmed = self._run_tests(job, [failed_test], worker) == "passed"
            worker.report_result(outcome, is_confirmed=is_confirmed)
            if not is_confirmed:
                break
        os._exit(0)

    def _run_tests(self, job: Job, nodeids: list[str], worker: Worker) -> Outcome:
        items = [self._items[nodeid] for nodeid in nodeids if nodeid in self._items]
        if not items:
            return "not-executed"
        for cache in self._caches:
            cache.cache_clear()
        self._outcome, self._is_write_blocked = "passed", False
        index_by_nodeid = {nodeid: index for index, nodeid in enumerate(job["tests"])}
        for item, next_item in zip(items, [*items[1:], None], strict=True):
            worker.test_index = index_by_nodeid[item.nodeid]
            _, limit_seconds, self._may_write = self._request["tests"][item.nodeid]
            self._cpu_deadline = time.process_time() + limit_seconds
            try:
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
                if self._outcome != "passed":
                    item.session._setupstate.teardown_exact(None)
            except BaseException:
                self._record_failure("crash")
            vars(item).pop("_instance", None)
            item._report_sections.clear()
            if self._outcome != "passed":
                break
        self._cpu_deadline = float("inf")
        return "unreliable" if self._is_write_blocked else self._outcome

    def _record_failure(self, outcome: Outcome) -> None:
        if self._outcome == "passed":
            self._outcome = outcome

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        """Run `item` once, without reporting it or letting a plugin retry it."""
        assertion_util._reprcompare = None
        runtestprotocol(item, log=False, nextitem=nextitem)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if report.failed:
            error = call.excinfo and call.excinfo.value
            self._record_failure("assertion" if self._is_assertion(error) else "crash")
        return report

    def _is_assertion(self, error: BaseException | None) -> bool:
        """Return whether `error` is a failed check, other than an `assert` in production code."""
        if isinstance(error, BaseExceptionGroup):
            return any(map(self._is_assertion, error.exceptions))
        if not isinstance(error, AssertionError | pytest.fail.Exception):
            return error is None
        traceback = error.__traceback__
        while traceback and traceback.tb_next:
            traceback = traceback.tb_next
        path = traceback and self._sources.find_path(traceback.tb_frame.f_code.co_filename)
        return path not in self._sources.production_paths

    def _check_limits(self, *_: object) -> None:
        is_late = time.process_time() > self._cpu_deadline
        if is_late or get_peak_memory() > self._request["memory_limit"]:
            os._exit(LIMIT_EXIT_CODE)

    def _reject_project_writes(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Deny writes to the project's files, and to new ones unless the baseline wrote too."""
        if event in WRITE_EVENTS:
            for path in list_modified_paths(self._sources, event, arguments):
                if not self._may_write or self._contains_project_file(path):
                    self._is_write_blocked = True
                    raise PermissionError(f"a mutant may not modify {path}")

    def _contains_project_file(self, path: str) -> bool:
        paths = self._sources.project_paths
        return path in paths or path == "." or any(name.startswith(f"{path}/") for name in paths)


def _remove_unused_plugins(session: pytest.Session) -> None:
    """Remove the plugins that collect output, which take much of a short test's time."""
    fixture_names = {name for item in session.items for name in getattr(item, "fixturenames", ())}
    plugins = session.config.pluginmanager
    for name, fixtures in _FIXTURES_BY_PLUGIN.items():
        if plugins.has_plugin(name) and fixtures.isdisjoint(fixture_names):
            plugins.unregister(name=name)
