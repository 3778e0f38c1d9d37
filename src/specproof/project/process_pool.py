"""Worker processes for large cold runs, with a progress bar on a terminal."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any

import click

from specproof.model.errors import InputError

MAX_WORKERS = 8
_MIN_JOBS_FOR_PROGRESS_BAR = 500
_worker_function: Callable[[Any], Any]


def map_in_pool[Job, Result](
    function: Callable[[Job], Result], jobs: list[Job], label: str
) -> list[Result]:
    """Apply `function` to `jobs` in worker processes. `label` names the progress bar."""
    worker_count = min(os.process_cpu_count() or 1, MAX_WORKERS)
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    hidden = len(jobs) < _MIN_JOBS_FOR_PROGRESS_BAR or not sys.stderr.isatty()
    pool = ProcessPoolExecutor(worker_count, context, _initialize_worker, (function,))
    try:
        with _block_interrupts() if can_fork else nullcontext():
            results = pool.map(
                _run_job, jobs, chunksize=min(64, len(jobs) // (worker_count * 8) + 1)
            )
        with click.progressbar(results, len(jobs), label, hidden=hidden, file=sys.stderr) as bar:
            return list(bar)
    except BrokenExecutor as error:
        raise InputError(f"{label}: a worker process was killed, possibly out of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _block_interrupts() -> Iterator[None]:
    """Block SIGINT, on which a worker that is still starting would print a traceback."""
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker(function: Callable[[Any], Any]) -> None:
    """Store `function`, so that it is not pickled with each job. Leave SIGINT to the parent."""
    global _worker_function
    _worker_function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.freeze()
    gc.enable()
    gc.set_threshold(50_000)


def _exit_with_parent() -> None:
    """Exit when the parent does. An orphaned worker would hold standard output open forever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run_job(job: Any) -> Any:
    return _worker_function(job)
