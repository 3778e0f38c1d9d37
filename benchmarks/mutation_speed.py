"""Compare `specproof mutate --all` with mutmut, and check a sample of its verdicts.

pip install mutmut pytest
git clone https://github.com/python-semver/python-semver semver
git clone https://github.com/jpvanhal/inflection
python benchmarks/mutation_speed.py semver inflection [--sample N] [--no-mutmut]

Both tools get the same tests and every CPU. All tests cover one criterion, so each tool gives one
verdict for each mutant. For the sample, a mutant is written to disk and pytest starts afresh.
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from timing import commit_project

TEST_TIMEOUT_SECONDS = 120


class Library(NamedTuple):
    source: str
    tests: str
    python_path: str
    excluded_tests: tuple[str, ...] = ()
    """Globs for the test files that fail under mutmut, or that only start a type checker."""


LIBRARIES = {
    "semver": Library(
        "src/semver", "tests", "src tests docs/advanced", ("*-cli.py", "*_typing.py")
    ),
    "inflection": Library("inflection", "test_inflection.py", "."),
}


def prepare_project(clone: Path, root: Path) -> Path:
    library = LIBRARIES[clone.name]
    shutil.copytree(clone, root, ignore=shutil.ignore_patterns(".git", "*.md", "*.toml", "*.ini"))
    for path in [*root.rglob(f"test_{glob}") for glob in library.excluded_tests]:
        path.unlink()
    for path in root.rglob("test_*.py"):
        path.write_text(f"# covers: library#AC-1\n\n{path.read_text()}")
    (root / "specs").mkdir()
    (root / "specs/library.md").write_text("# Library\n\n## Acceptance criteria\n\n- AC-1: All.\n")
    (root / "setup.cfg").write_text(
        f"[tool:pytest]\ntestpaths = {library.tests}\npythonpath = {library.python_path}\n"
        f"[mutmut]\nsource_paths = {library.source}\nalso_copy = docs\n"
    )
    return commit_project(root)


def time_command(root: Path, *arguments: str) -> tuple[float, float]:
    """Return the wall seconds and the CPU seconds of the command and its descendants."""
    start_time, start_usage = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(arguments, cwd=root, capture_output=True, text=True)
    assert result.returncode in (0, 1), result.stdout[-2000:] + result.stderr[-2000:]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start_time, sum(usage[:2]) - sum(start_usage[:2])


def list_executed_mutants(root: Path) -> list[tuple[str, dict]]:
    report = json.loads((root / ".specproof/run/mutation.json").read_bytes())
    return [
        (path, mutant)
        for path, file in report["files"].items()
        for mutant in file["mutants"]
        if mutant["status"] in ("Killed", "Timeout", "Survived")
    ]


def count_mutmut_mutants(root: Path) -> int:
    """Count the mutants that ran. mutmut records exit code 33 for one that has no test."""
    records = (json.loads(path.read_bytes()) for path in root.glob("mutants/**/*.meta"))
    codes = [code for record in records for code in record["exit_code_by_key"].values()]
    return sum(code not in (None, 33) for code in codes)


def is_killed_in_new_process(root: Path, path: str, mutant: dict) -> bool:
    source = (root / path).read_text()
    lines = source.split("\n")
    start, end = (
        sum(len(line) + 1 for line in lines[: position["line"] - 1]) + position["column"] - 1
        for position in (mutant["location"]["start"], mutant["location"]["end"])
    )
    (root / path).write_text(source[:start] + mutant["replacement"] + source[end:])
    command = (sys.executable, "-B", "-m", "pytest", "-xq", "--tb=no", "-p", "no:cacheprovider")
    try:
        result = subprocess.run(
            command, cwd=root, capture_output=True, timeout=TEST_TIMEOUT_SECONDS
        )
        return result.returncode != 0
    except subprocess.TimeoutExpired:
        return True
    finally:
        (root / path).write_text(source)


def print_row(name: str, tool: str, mutant_count: int, seconds: tuple[float, float]) -> None:
    rates = " | ".join(f"{value:.1f} | {mutant_count / value:.1f}" for value in seconds)
    print(f"| {name} | {tool} | {mutant_count} | {rates} |", flush=True)


def measure_library(clone: Path, directory: Path, options: argparse.Namespace) -> str:
    root = prepare_project(clone, directory / "specproof")
    seconds = time_command(root, "specproof", "mutate", "--all")
    mutants = list_executed_mutants(root)
    print_row(clone.name, "specproof", len(mutants), seconds)
    if not options.no_mutmut:
        peer_root = prepare_project(clone, directory / "mutmut")
        seconds = time_command(
            peer_root, "mutmut", "run", f"--max-children={os.process_cpu_count()}"
        )
        print_row(clone.name, "mutmut", count_mutmut_mutants(peer_root), seconds)
    survivors = [pair for pair in mutants if pair[1]["status"] == "Survived"]
    killed = [pair for pair in mutants if pair not in survivors]
    sample = [
        pair
        for group in (survivors, killed)
        for pair in random.Random(0).sample(group, min(len(group), options.sample // 2))
    ]
    disagreements = [
        (path, mutant["location"], mutant["replacement"], mutant["status"])
        for path, mutant in sample
        if is_killed_in_new_process(root, path, mutant) == (mutant["status"] == "Survived")
    ]
    agreement = f"{len(sample) - len(disagreements)} of {len(sample)}"
    return f"{clone.name}: {agreement} verdicts agree with a new process {disagreements or ''}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=40, help="half survived, and half killed")
    parser.add_argument("--no-mutmut", action="store_true")
    options = parser.parse_args()
    print("| Library | Tool | Mutants | Wall seconds | Per second | CPU seconds | Per CPU second |")
    print("|" + " --- |" * 7)
    summaries = []
    for clone in options.clones:
        with tempfile.TemporaryDirectory() as directory:
            summaries.append(measure_library(clone.resolve(), Path(directory), options))
    print("", *summaries, sep="\n")
