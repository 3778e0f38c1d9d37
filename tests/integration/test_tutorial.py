"""The tutorial and the example projects work as documented."""

import re
import shlex
import shutil
import subprocess

import pytest

from support.debian import prepare_offline_maven
from support.repository import PROJECT_ROOT, TEST_ENVIRONMENT

pytestmark = pytest.mark.integration

# Maven runs offline, so Debian must provide each version that the example needs.

# A fenced block, optionally preceded by the name of its file.
CODE_BLOCK = re.compile(r"(?ms)^(?:`([^`\n]+)`\n\n)?```(\w+)\n(.*?)^```")


def run_session(repo, session):
    """Run and yield each command in `session`, checking its output. `...` matches any text."""
    for step in re.split(r"(?m)^\$ ", session)[1:]:
        command, _, expected_output = step.partition("\n")
        result = subprocess.run(
            shlex.split(command, comments=True),
            cwd=repo.root,
            env=TEST_ENVIRONMENT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert result.returncode == command.endswith("# exits 1"), f"{command}\n{result.stdout}"
        pattern = ".*".join(re.escape(part.strip()) for part in expected_output.split("..."))
        assert re.fullmatch(pattern, result.stdout.strip(), re.S), f"{command}\n{result.stdout}"
        yield command


def apply_diff(repo, name, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        repo.replace_text(name, old, new)


# covers: workflow#AC-11
def test_tutorial_commands_print_documented_output(repo):
    shutil.rmtree(repo.root / ".git")
    commands = []
    for name, kind, text in CODE_BLOCK.findall(
        (PROJECT_ROOT / "docs/tutorial.md").read_text("utf-8")
    ):
        if kind == "console":
            commands += run_session(repo, text)
        elif kind == "diff":
            apply_diff(repo, name, text)
        else:
            repo.write_files({name: text})
    assert "specproof review --base main    # exits 1" in commands
    assert set(repo.get_statuses("--junit", ".specproof/run").values()) == {"passed"}


def copy_example(repo, name):
    shutil.copytree(PROJECT_ROOT / "examples" / name, repo.root, dirs_exist_ok=True)
    repo.run_specproof("lint", "--strict", expected_exit_code=0)


# covers: workflow#AC-12
def test_python_example_has_untested_criterion_and_orphan(repo):
    copy_example(repo, "rate-limit")
    assert repo.run_command("pytest", "--junitxml=junit.xml").returncode == 0
    statuses = repo.get_statuses("--junit", "junit.xml")
    assert statuses.pop("AC-4") == "untested"
    assert list(statuses.values()) == ["passed"] * 4
    assert [test["orphan"] for test in repo.get_matrix()["tests"]].count(True) == 1


# covers: workflow#AC-12
def test_java_example_passes_under_maven(repo):
    offline_options = prepare_offline_maven(repo)
    copy_example(repo, "rate-limit-java")
    result = repo.run_command("mvn", "-B", *offline_options, "test")
    assert result.returncode == 0, result.stdout
    repo.run_specproof(
        "check", "--strict", "--junit", "target/surefire-reports", expected_exit_code=0
    )
    assert list(repo.get_statuses("--junit", "target/surefire-reports").values()) == ["passed"] * 5
