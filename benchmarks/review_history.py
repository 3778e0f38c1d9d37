"""Replay `review` on the latest consecutive commits that edit tests, each against its parent.

python benchmarks/review_history.py [--count 25] [--output findings.jsonl] REPOSITORY[@COMMIT]...

REPOSITORY is anything that `git clone` accepts. Whether an error is false takes a reader:
`--output` keeps every finding for that purpose.
"""

import argparse
import json
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

TEST_PATH_PATTERN = (
    r"(^|/)test_[^/]*\.py$|_test\.(py|go)$|(Test|Tests|IT)\.java$|\.(test|spec)\.[cm]?[jt]sx?$"
    r"|(^|/)(tests?|__tests__)/.*\.(py|java|[cm]?[jt]sx?)$"
)


class Replay(NamedTuple):
    repository: str
    commit: str
    exit_code: int
    wall_seconds: float
    cpu_seconds: float
    findings: list[dict[str, Any]]
    stderr: str


def run_git(root: Path, *args: str) -> str:
    command = ["git", "-C", root, *args]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def iter_test_commits(root: Path, head: str) -> Iterator[str]:
    """Yield the commits from `head` back, merges aside, that modify or delete a test file."""
    log = run_git(
        root, "log", "--no-merges", "--no-renames", "--diff-filter=MD", "--name-only",
        "--format=%x01%H", head,
    )  # fmt: skip
    for entry in log.split("\x01")[1:]:
        commit, *paths = entry.splitlines()
        if any(re.search(TEST_PATH_PATTERN, path) for path in paths):
            yield commit


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def replay_commit(repository: str, root: Path, commit: str) -> Replay:
    run_git(root, "checkout", "--quiet", "--force", "--detach", commit)
    command = ["specproof", "review", "--base", "HEAD~", "--no-cache", "--format", "json"]
    wall_start, cpu_start = time.perf_counter(), get_child_cpu_seconds()
    result = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8")
    wall_seconds = time.perf_counter() - wall_start
    cpu_seconds = get_child_cpu_seconds() - cpu_start
    findings = json.loads(result.stdout)["findings"] if result.stdout else []
    return Replay(
        repository, commit, result.returncode, wall_seconds, cpu_seconds, findings, result.stderr
    )


def replay_repository(source: str, count: int) -> list[Replay]:
    """Replay `count` commits of `source`, which may end with `@` and the latest commit's hash."""
    match = re.fullmatch(r"(.*)@([0-9a-f]{7,40})", source)
    repository, head = match.groups() if match else (source, "HEAD")
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        run_git(Path.cwd(), "clone", "--quiet", "--no-checkout", repository, directory)
        commits = list(islice(iter_test_commits(root, head), count))
        return [replay_commit(repository, root, commit) for commit in commits]


def format_row(label: str, replays: list[Replay]) -> str:
    cells = (
        label,
        len(replays),
        sum(replay.exit_code == 1 for replay in replays),
        sum(replay.exit_code not in (0, 1) for replay in replays),
        f"{statistics.median(replay.wall_seconds for replay in replays):.2f} s",
        f"{statistics.median(replay.cpu_seconds for replay in replays):.2f} s",
        f"{max(replay.cpu_seconds for replay in replays):.2f} s",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", metavar="REPOSITORY")
    parser.add_argument("--count", type=int, default=25, help="commits for each repository")
    parser.add_argument("--output", type=Path, help="a JSON Lines file, one commit per line")
    args = parser.parse_args()
    print("| Repository | Commits | Exit 1 | Other failures | Median | Median CPU | Most CPU |")
    print("|" + " --- |" * 7)
    all_replays: list[Replay] = []
    for source in args.repositories:
        replays = replay_repository(source, args.count)
        if not replays:
            parser.error(f"{source} has no commit that edits a test")
        all_replays += replays
        print(format_row(f"{replays[0].repository}@{replays[0].commit[:7]}", replays), flush=True)
        if args.output:
            lines = (json.dumps(replay._asdict()) + "\n" for replay in all_replays)
            args.output.write_text("".join(lines), encoding="utf-8")
    print(format_row("All", all_replays))


if __name__ == "__main__":
    main()
