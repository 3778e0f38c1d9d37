"""Time `specproof check` against its PyPI peers, on the same project, in one run.

pip install reqcov==0.3.1 spec-trace==0.1.2
python benchmarks/peers.py [small] [medium] [large]
"""

import re
import sys
import tempfile
from pathlib import Path

from timing import (
    Command,
    call_in_subprocess,
    commit_project,
    measure_commands,
    run_shell,
    verify_results,
)
from workload import SIZES, Workload

PEERS = {"small": "reqcov", "medium": "reqcov", "large": "spec-trace"}
GATES = {
    "reqcov": "reqcov check --no-report",
    "spec-trace": "spec-trace --root . --warn-unspecified",
}
UNTESTED = {"reqcov": r"(?m)^(?:\| \d+ ){3}\| (\d+)", "spec-trace": r"(\d+) untested spec points"}
ROUNDS = {"small": 21, "medium": 5, "large": 5}


def build_commands(size: str, scratch_directory: Path) -> dict[str, Command]:
    peer, workload = PEERS[size], Workload(size)
    specproof_root = commit_project(workload.write_project(scratch_directory / "ours"))
    peer_root = commit_project(Workload(size, peer).write_project(scratch_directory / "theirs"))
    verify_results(specproof_root, workload)
    untested = re.search(UNTESTED[peer], run_shell(peer_root, GATES[peer]))
    assert int(untested[1]) == len(workload.untested), f"{peer} miscounted the gaps"

    check = "specproof check --junit reports"
    return {
        peer: Command(peer_root, GATES[peer]),
        "check --junit, no cache": Command(specproof_root, f"{check} --no-cache"),
        "check --junit, warm": Command(specproof_root, check),
        "check, links only, warm": Command(specproof_root, "specproof check"),
        "check --junit, warm but for a new report": Command(
            specproof_root,
            "specproof check --junit reports/junit.xml",
            prepare="echo >> reports/junit.xml",
        ),
    }


def compare_with_peer(size: str, scratch_directory: Path) -> None:
    measurements = measure_commands(
        call_in_subprocess(build_commands, size, scratch_directory), ROUNDS[size]
    )
    for name, (seconds, megabytes) in measurements.items():
        ratio = seconds / measurements[PEERS[size]].seconds
        print(
            f"| {size} | {name} | {seconds:.2f} s | {ratio:.2f} | {megabytes:.0f} MB |", flush=True
        )


if __name__ == "__main__":
    print(
        "| Project | Command | Wall time | Over the peer's | Peak memory |" + "\n|" + " --- |" * 5
    )
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as directory:
            compare_with_peer(size, Path(directory))
