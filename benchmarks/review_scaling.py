"""Check that `review` takes linear time: ten times the change may cost twelve times as much.

python benchmarks/review_scaling.py [CASE...]

It compares CPU time, without the cache, and exits 1 if a ratio is over the limit.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from review_history import get_child_cpu_seconds
from timing import commit_project, run_shell

MAX_RATIO = 12
ROUNDS = 3


def write_spec(root: Path, key: str, criterion_count: int) -> None:
    criteria = (
        f"- AC-{number}: Order {number} of {key} costs {number} cents.\n"
        for number in range(1, criterion_count + 1)
    )
    (root / "specs").mkdir(exist_ok=True)
    (root / f"specs/{key}.md").write_text(
        f"# {key}\n\n## Acceptance criteria\n\n{''.join(criteria)}"
    )


def write_tests(root: Path, key: str, test_count: int, offset: int, *, is_tagged: bool) -> None:
    """Write the tests of the spec `key`. Another `offset` changes every expected value."""
    tests = (
        (f"\n\n# covers: {key}#AC-{number}" if is_tagged else "\n")
        + f"\ndef test_order_{number}():\n"
        + f'    assert app.get_price("{key}", {number}) == {number + offset}\n'
        for number in range(1, test_count + 1)
    )
    (root / "tests").mkdir(exist_ok=True)
    (root / f"tests/test_{key}.py").write_text(f"import app\n{''.join(tests)}")


def approve_specs(root: Path, *options: str) -> None:
    command = ["specproof", "approve", "specs", *options]
    subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)


def reapprove_tests(root: Path, test_count: int) -> None:
    """Change and approve again `test_count` approved tests in one file."""
    write_spec(root, "orders", test_count)
    write_tests(root, "orders", test_count, 0, is_tagged=True)
    (root / "specproof.toml").write_text(f"max-spec-words = {test_count * 20}\n")
    approve_specs(commit_project(root))
    commit_project(root)
    write_tests(root, "orders", test_count, 1, is_tagged=True)
    approve_specs(root, "--reason", "Prices rose")


def change_test_files(root: Path, file_count: int) -> None:
    """Change the expected values in each of `file_count` test files."""
    for offset in (0, 1):
        for number in range(file_count):
            write_tests(root, f"shop{number}", 3, offset, is_tagged=False)
        if not offset:
            commit_project(root)


def remove_specs(root: Path, spec_count: int) -> None:
    """Remove a tenth of `spec_count` specs."""
    for number in range(spec_count):
        write_spec(root, f"shop{number}", 10)
    run_shell(commit_project(root), "rm specs/*0.md")


CASES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "reapproved-tests": (reapprove_tests, 3_000),
    "changed-files": (change_test_files, 2_000),
    "removed-specs": (remove_specs, 2_000),
}


def measure_review(create_change: Callable[[Path, int], None], size: int) -> float:
    """Return the least CPU time of `review` on the change of this `size`."""
    with tempfile.TemporaryDirectory() as directory:
        create_change(Path(directory), size)
        durations = []
        for _ in range(ROUNDS):
            start = get_child_cpu_seconds()
            command = ["specproof", "review", "--base", "HEAD", "--no-cache"]
            result = subprocess.run(command, cwd=directory, capture_output=True)
            assert result.returncode in (0, 1), result.stderr
            durations.append(get_child_cpu_seconds() - start)
    return min(durations)


def main() -> None:
    print("| Case | Size | CPU time at a tenth | CPU time | Ratio |\n|" + " --- |" * 5)
    ratios = []
    for name in sys.argv[1:] or CASES:
        create_change, size = CASES[name]
        small, large = (measure_review(create_change, count) for count in (size // 10, size))
        ratios.append(large / small)
        print(
            f"| {name} | {size:,} | {small:.2f} s | {large:.2f} s | {ratios[-1]:.1f} |", flush=True
        )
    sys.exit(max(ratios) > MAX_RATIO)


if __name__ == "__main__":
    main()
