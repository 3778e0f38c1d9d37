"""A temporary git repository in which tests run specproof as a subprocess."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).parents[2]
DATA_DIRECTORY = PROJECT_ROOT / "tests" / "data"
_EXCLUDED_PREFIXES = ("GITHUB_", "GIT_", "PYTEST_", "PYTHONDONTWRITEBYTECODE")
TEST_ENVIRONMENT = {
    **{
        name: value for name, value in os.environ.items() if not name.startswith(_EXCLUDED_PREFIXES)
    },
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def require_program(program):
    """Return the path of `program`, or skip the test. CI fails on any skip."""
    return shutil.which(program, path=TEST_ENVIRONMENT["PATH"]) or pytest.skip(
        f"{program} is not installed"
    )


def make_spec(*criteria):
    """Return a minimal spec that lists `criteria` under Acceptance criteria."""
    return "# Sample\n\n## Acceptance criteria\n\n" + "".join(
        f"- {criterion}\n" for criterion in criteria
    )


class Repository:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)
        self.run_git("init", "-qb", "main")

    def write_files(self, files):
        """Write `files`, a mapping of path to content. Text is dedented; bytes are not."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).removeprefix("\n").encode()
            path.write_bytes(content)
        return self

    def read_file(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def replace_text(self, name, old, new):
        text = self.read_file(name)
        assert old in text
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def run_command(self, *command, stdin="", env=None, cwd="."):
        return subprocess.run(
            command,
            cwd=self.root / cwd,
            env=TEST_ENVIRONMENT | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
        )

    def run_git(self, *args):
        result = self.run_command("git", *args)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def commit_all(self, tag=None):
        self.run_git("add", "-A")
        self.run_git("commit", "-qm", "Change", "--allow-empty")
        if tag:
            self.run_git("tag", tag)
        return self

    def run_specproof(self, *args, expected_exit_code=None, **options):
        """Run specproof with `args`. Fail on a traceback or an unexpected exit code."""
        result = self.run_command(sys.executable, "-m", "specproof", *args, **options)
        assert "Traceback (most recent call last)" not in result.stderr, result.stderr
        assert expected_exit_code in (None, result.returncode), result.stdout + result.stderr
        return result

    def get_matrix(self, *args):
        return json.loads(
            self.run_specproof("report", "--format", "json", *args, expected_exit_code=0).stdout
        )

    def get_statuses(self, *args):
        """Return each criterion's status by id, or by ref if there are several specs."""
        specs = self.get_matrix(*args)["specs"]
        return {
            (f"{spec['key']}#" if len(specs) > 1 else "") + item["id"]: item["status"]
            for spec in specs
            for item in spec["criteria"]
        }

    def get_findings(self, *args):
        return json.loads(self.run_specproof(*args, "--format", "json").stdout)["findings"]
