"""Measure the wall time and peak memory of commands."""

import json
import os
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from workload import Workload

CACHE_MIN_AGE_SECONDS = 2.1
"""specproof hashes files younger than this, instead of trusting their stat signature."""


class Command(NamedTuple):
    root: Path
    line: str
    stdin: str = ""
    prepare: str = ""
    """A shell command run before each timing, untimed."""


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory of the largest process."""


def run_shell(root: Path, script: str) -> str:
    result = subprocess.run(script, shell=True, cwd=root, capture_output=True, text=True)
    return result.stdout + result.stderr


def commit_project(root: Path) -> Path:
    identity = "-c user.name=Benchmark -c user.email=benchmark@example.invalid -c gc.auto=0"
    run_shell(
        root, f"git init -q; echo reports/ > .gitignore; git add -A; git {identity} commit -qm All"
    )
    run_shell(root, "touch reports/junit.xml")
    return root


def verify_results(root: Path, workload: Workload) -> None:
    matrix = json.loads(run_shell(root, "specproof report --format json --junit reports"))
    statuses = {
        f"{spec['key']}#{criterion['id']}": criterion["status"]
        for spec in matrix["specs"]
        for criterion in spec["criteria"]
    }
    gaps = dict.fromkeys(workload.untested, "untested") | dict.fromkeys(workload.failed, "failed")
    assert {ref: status for ref, status in statuses.items() if status != "passed"} == gaps
    orphans = {test["id"].rpartition("::")[2] for test in matrix["tests"] if test["orphan"]}
    assert orphans == workload.orphans


def call_in_subprocess[T](function: Callable[..., T], *args: object) -> T:
    """Call `function` in another process: a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


def measure_commands(commands: dict[str, Command], rounds: int) -> dict[str, Measurement]:
    """Return the median of `rounds` runs of each command, interleaved, after one warm-up."""
    time.sleep(CACHE_MIN_AGE_SECONDS)
    runs = [
        {name: _measure_once(command) for name, command in commands.items()}
        for _ in range(rounds + 1)
    ][1:]
    return {
        name: Measurement(
            statistics.median(run[name].seconds for run in runs),
            max(run[name].megabytes for run in runs),
        )
        for name in commands
    }


def _measure_once(command: Command) -> Measurement:
    if command.prepare:
        run_shell(command.root, command.prepare)
    start = time.perf_counter()
    process = subprocess.Popen(
        shlex.split(command.line),
        cwd=command.root,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    with process.stdin:
        process.stdin.write(command.stdin.encode())
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1), f"{command.line} exited {process.returncode}"
    return Measurement(seconds, usage.ru_maxrss / 1024)
