"""Time every command, in each language and with colliding ids, settings and approvals.

python benchmarks/commands.py [small] [medium] [large]

The last column is the time over that of a warm `check --junit` on the same size, in the same run.
`run` and `mutate` need pytest.
"""

import json
import shutil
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

CHECK = "specproof check --junit reports"
SETTINGS = 'specs = ["specs/*.md"]\n[severity]\nuntested-criterion = "warning"\n'
EXAMPLE = Path(__file__).parents[1] / "examples" / "rate-limit"
ROUNDS = {"small": 7, "medium": 3, "large": 3}


def create_project(
    root: Path, size: str, form: str = "specproof", language: str = "python"
) -> Path:
    workload = Workload(size, form, language)
    verify_results(commit_project(workload.write_project(root)), workload)
    return root


def create_approved_project(root: Path, size: str) -> Path:
    """Create a project in which every spec is approved and one test is weakened."""
    create_project(root, size)
    (root / "specproof.toml").write_text(SETTINGS)
    output = run_shell(root, "specproof approve specs")
    assert any(root.glob(".specproof/approved/*")), output
    commit_project(root)
    run_shell(root, "sed -i '0,/== \"ok\"/s//!= None/' tests/test_part00000.py; touch reports/*")
    return root


def build_commands(size: str, scratch_directory: Path) -> dict[str, Command]:
    plain_root, approved_root = (
        create_project(scratch_directory / "plain", size),
        create_approved_project(scratch_directory / "approved", size),
    )
    spec = min(plain_root.glob("specs/*.md")).stem
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(approved_root / "app.py")}}
    commands = {
        "check --junit": Command(plain_root, CHECK),
        "check --junit, no cache": Command(plain_root, f"{CHECK} --no-cache"),
        "check --assertions": Command(plain_root, "specproof check --assertions"),
        "check --assertions, no cache": Command(
            plain_root, "specproof check --assertions --no-cache"
        ),
        "status": Command(plain_root, "specproof status"),
        "status, approvals": Command(approved_root, "specproof status"),
        "brief": Command(plain_root, f"specproof brief {spec} --for implement"),
        "lint": Command(plain_root, "specproof lint"),
        "show": Command(plain_root, "specproof show AC-1"),
        "suggest": Command(plain_root, "specproof suggest"),
        "check --format sarif": Command(plain_root, f"{CHECK} --format sarif"),
        "check --junit, settings and approvals": Command(approved_root, CHECK),
        "review": Command(approved_root, "specproof review --base HEAD"),
        "hook run": Command(approved_root, "specproof hook run", json.dumps(edit)),
    }
    for format_name in ("terminal", "markdown", "csv", "json", "html"):
        commands[f"report, {format_name}"] = Command(
            plain_root, f"specproof report --junit reports --format {format_name}"
        )
    for form, language in (
        ("colliding", "python"),
        ("specproof", "java"),
        ("specproof", "typescript"),
    ):
        name = "colliding ids" if form == "colliding" else language
        root = create_project(scratch_directory / name, size, form, language)
        commands[f"check --junit, {name}"] = Command(root, CHECK)
        commands[f"check --junit, {name}, no cache"] = Command(root, f"{CHECK} --no-cache")
    unapproved_root = create_project(scratch_directory / "fresh", size)
    (unapproved_root / "specproof.toml").write_text(SETTINGS)
    commands["approve, one spec"] = Command(
        unapproved_root, f"specproof approve {spec}", prepare="rm -rf .specproof"
    )
    commands["rename"] = Command(
        create_project(scratch_directory / "renamed", size),
        f"specproof rename {spec}#AC-1 AC-999999",
        prepare="git checkout -q .",
    )
    if size == "small":
        commands |= build_example_commands(scratch_directory / "example")
    return commands


def build_example_commands(root: Path) -> dict[str, Command]:
    """Return the commands that start pytest, which needs a project whose tests can run."""
    commit_project(shutil.copytree(EXAMPLE, root))
    return {
        "pytest, on the example": Command(root, "pytest -q"),
        "run, on the example": Command(root, "specproof run"),
        "mutate --all, on the example": Command(root, "specproof mutate --all --no-cache"),
    }


if __name__ == "__main__":
    print("| Project | Command | Wall time | Peak memory | Over check |\n|" + " --- |" * 5)
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as directory:
            measurements = measure_commands(
                call_in_subprocess(build_commands, size, Path(directory)), ROUNDS[size]
            )
        for name, (seconds, megabytes) in measurements.items():
            ratio = seconds / measurements["check --junit"].seconds
            print(
                f"| {size} | {name} | {seconds:.2f} s | {megabytes:.0f} MB | {ratio:.1f} |",
                flush=True,
            )
