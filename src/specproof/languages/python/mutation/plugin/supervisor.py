"""Forks worker processes for jobs, and stops those that do not finish."""

import contextlib
import json
import mmap
import os
import select
import shutil
import signal
import tempfile
import time
from collections import deque

from .protocol import RESULT_PREFIX, Job, JobResult, Outcome, Request

LIMIT_EXIT_CODE = 124
_PARENT_PID = os.getppid()
_BATCH_SIZE = 40
_BLOCKED_SECONDS = 5
"""Added to a job's limit for a test that waits. A test that computes is limited by CPU time."""


class Worker:
    """One process and its jobs. Both sides of the fork have this object."""

    def __init__(self, jobs: list[Job], request: Request) -> None:
        self.jobs = jobs
        self.temporary_directory = os.path.realpath(
            tempfile.mkdtemp(dir=request["temporary_directory"])
        )
        self.finished_count = 0
        self.failure: Outcome | None = None
        self.deadline = float("inf")
        self.buffer = b""
        self._shared_memory = mmap.mmap(-1, 4)
        self.read_descriptor, self._write_descriptor = os.pipe()
        self.pid = os.fork()
        # Its own process group includes the processes that its tests start.
        with contextlib.suppress(OSError):
            os.setpgid(self.pid, 0)
        if self.pid:
            os.close(self._write_descriptor)

    @property
    def test_index(self) -> int:
        """The index of the running test in its job. It is readable after the process has died."""
        return int.from_bytes(self._shared_memory[:])

    @test_index.setter
    def test_index(self, index: int) -> None:
        self._shared_memory[:] = index.to_bytes(4)

    def report_failure(self, outcome: Outcome) -> None:
        """Send `outcome` before it is confirmed, in case the process does not survive that."""
        self._send_message(outcome, None)

    def report_result(self, outcome: Outcome, *, is_confirmed: bool) -> None:
        self._send_message(outcome, is_confirmed)

    def _send_message(self, outcome: Outcome, is_confirmed: bool | None) -> None:
        message = json.dumps([outcome, self.test_index, is_confirmed])
        os.write(self._write_descriptor, f"{message}\n".encode())

    def stop_process_group(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)

    def stop_process(self) -> int:
        """Kill the process and its descendants, and return its exit code."""
        self.stop_process_group()
        _, status = os.waitpid(self.pid, 0)
        os.close(self.read_descriptor)
        shutil.rmtree(self.temporary_directory, ignore_errors=True)
        return os.waitstatus_to_exitcode(status)


class Supervisor:
    """Runs `jobs`. A failure counts only if the test passes without the mutant."""

    def __init__(self, jobs: list[Job], request: Request, output_descriptor: int) -> None:
        self._request, self._output_descriptor = request, output_descriptor
        self._queue = deque(jobs)
        self._workers: dict[int, Worker] = {}
        self._unconfirmed_results: dict[tuple[str, ...], list[JobResult]] = {}
        self._control_outcomes: dict[tuple[str, ...], Outcome] = {}

    def run_workers(self) -> Worker | None:
        """Return in each forked process with its worker, and here with None when all are done."""
        try:
            return self._process_queue()
        except BaseException:
            for worker in self._workers.values():
                worker.stop_process()
            raise

    def _process_queue(self) -> Worker | None:
        while self._queue or self._workers:
            while self._queue and len(self._workers) < self._request["worker_count"]:
                worker = Worker(self._take_batch(), self._request)
                if not worker.pid:
                    return worker
                self._workers[worker.read_descriptor] = worker
                self._start_job(worker)
            self._wait_for_workers()
        return None

    def _take_batch(self) -> list[Job]:
        batch = [self._queue.popleft()]
        size = min(_BATCH_SIZE, len(self._queue) // self._request["worker_count"])
        edit = batch[0]["edit"]
        while edit and len(batch) < size and not self._queue[0]["is_isolated"]:
            batch.append(self._queue.popleft())
        return batch

    def _start_job(self, worker: Worker) -> None:
        tests = worker.jobs[worker.finished_count]["tests"]
        limits = [self._request["tests"][nodeid][1] for nodeid in tests]
        worker.failure = None
        worker.deadline = time.monotonic() + sum(limits) + _BLOCKED_SECONDS

    def _wait_for_workers(self) -> None:
        readable, _, _ = select.select(list(self._workers), [], [], 0.2)
        _require_parent()
        for descriptor, worker in list(self._workers.items()):
            if descriptor in readable:
                self._read_messages(worker)
            elif time.monotonic() > worker.deadline:
                self._remove_worker(worker, is_late=True)

    def _read_messages(self, worker: Worker) -> None:
        data = os.read(worker.read_descriptor, 65536)
        if not data:
            self._remove_worker(worker, is_late=False)
            return
        *lines, worker.buffer = (worker.buffer + data).split(b"\n")
        for outcome, test_index, is_confirmed in map(json.loads, lines):
            if is_confirmed is None:
                worker.failure = outcome
                continue
            self._finish_job(worker, outcome, test_index, is_confirmed)
            if not is_confirmed or worker.finished_count == len(worker.jobs):
                self._release_worker(worker)
                self._queue.extend(worker.jobs[worker.finished_count :])
                return
            self._start_job(worker)

    def _release_worker(self, worker: Worker) -> int:
        del self._workers[worker.read_descriptor]
        return worker.stop_process()

    def _remove_worker(self, worker: Worker, *, is_late: bool) -> None:
        """Finish the job during which `worker` died or missed its deadline."""
        is_late |= self._release_worker(worker) == LIMIT_EXIT_CODE
        outcome = worker.failure or ("timeout" if is_late else "crash")
        self._finish_job(worker, outcome, worker.test_index, False)
        self._queue.extend(worker.jobs[worker.finished_count :])

    def _finish_job(
        self, worker: Worker, outcome: Outcome, test_index: int, is_confirmed: bool
    ) -> None:
        job, is_first = worker.jobs[worker.finished_count], worker.finished_count == 0
        worker.finished_count += 1
        result = JobResult(id=job["id"], outcome=outcome, test_index=test_index)
        if job["edit"] is None:
            self._control_outcomes[tuple(job["tests"])] = outcome
            self._release_results(tuple(job["tests"]))
        elif not is_confirmed and not is_first:
            job["is_isolated"] = True
            self._queue.append(job)
        elif is_confirmed or outcome in ("not-executed", "unreliable"):
            self._write_result(result)
        else:
            self._add_control_job(tuple(job["tests"][: test_index + 1]), result)

    def _add_control_job(self, tests: tuple[str, ...], result: JobResult) -> None:
        """Hold `result` until `tests` have run without a mutant in a new process."""
        if tests not in self._unconfirmed_results:
            self._queue.append(Job(id=-1, edit=None, tests=list(tests), is_isolated=True))
        self._unconfirmed_results.setdefault(tests, []).append(result)
        if tests in self._control_outcomes:
            self._release_results(tests)

    def _release_results(self, tests: tuple[str, ...]) -> None:
        while self._unconfirmed_results[tests]:
            result = self._unconfirmed_results[tests].pop()
            if self._control_outcomes[tests] != "passed":
                result["outcome"] = "unreliable"
            self._write_result(result)

    def _write_result(self, result: JobResult) -> None:
        os.write(self._output_descriptor, f"{RESULT_PREFIX}{json.dumps(result)}\n".encode())


def start_supervised_process(request: Request) -> None:
    """Return only in a forked process, which is killed with its descendants if specproof exits."""
    worker = Worker([], request)
    if not worker.pid:
        return
    try:
        while not os.waitpid(worker.pid, os.WNOHANG)[0]:
            _require_parent()
            time.sleep(0.02)
    finally:
        worker.stop_process_group()
        os._exit(0)


def _require_parent() -> None:
    if os.getppid() != _PARENT_PID:
        raise SystemExit("specproof has exited")
