"""Measure the time that `specproof run` adds to a project's test runners.

    python benchmarks/run_overhead.py [--rounds N] [DIRECTORY...]

Each directory needs a spec and its dependencies installed. The default is the Python example.
The runners' own time is measured inside the same run, so their variance does not count as overhead.
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "rate-limit"
TIMED_SPECPROOF = """
import atexit, sys, time
from specproof.__main__ import main
from specproof.runners import process

def run_timed(*arguments, run_process=process.run_process):
    start = time.perf_counter()
    exit_code = run_process(*arguments)
    print(f"runner-seconds {time.perf_counter() - start}", flush=True)
    return exit_code

process.run_process = run_timed
atexit.register(lambda: print(time.process_time()))
sys.argv[1:] = ["run"]
main()
"""


def measure_run(directory: Path) -> tuple[float, float, float]:
    """Return the seconds in the runners, the seconds outside them, and the CPU seconds."""
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-P", "-c", TIMED_SPECPROOF], cwd=directory, capture_output=True, text=True
    )
    total_seconds = time.perf_counter() - start
    assert result.returncode in (0, 1), result.stderr
    lines = [line for line in result.stdout.splitlines() if line.startswith("runner-seconds ")]
    assert lines, result.stderr
    runner_seconds = sum(float(line.split()[1]) for line in lines)
    return runner_seconds, total_seconds - runner_seconds, float(result.stdout.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="*", type=Path, default=[EXAMPLE])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print("| Project | Runners | Added, first run | Added, median of later runs | CPU |")
    print("| --- | --- | --- | --- | --- |")
    for directory in options.directories:
        first, *later = (measure_run(directory) for _ in range(options.rounds + 1))
        runner_seconds, added_seconds, cpu_seconds = map(
            statistics.median, zip(*later, strict=True)
        )
        share = added_seconds / runner_seconds
        print(
            f"| {directory.resolve().name} | {runner_seconds:.2f} s | {first[1]:.2f} s "
            f"| {added_seconds:.2f} s ({share:.0%}) | {cpu_seconds:.2f} s |"
        )


if __name__ == "__main__":
    main()
