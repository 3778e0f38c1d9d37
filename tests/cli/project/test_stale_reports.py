"""Staleness of reports that have no manifest."""

import os
import time

import pytest

from specproof import api

from support.sample_project import PASSING_FILES

FILES = PASSING_FILES | {"app.py": "A = 1", "quota.json": "3", "README.md": "", "docs/a.svg": ""}


def set_age(paths, seconds):
    for path in paths:
        os.utime(path, (time.time() - seconds,) * 2)


def list_stale_findings(repo):
    result = api.check_project(api.open_project(repo.root), api.CheckOptions(junit=["reports"]))
    return [(item.path, item.severity) for item in result.findings if item.rule == "stale-report"]


@pytest.fixture
def tested_repo(repo):
    """A repository whose report is an hour old, and whose files and branches are older."""
    repo.write_files(FILES)
    script = (
        "git add -A; git commit -qm A; git checkout -qb other; echo 30 > quota.json;"
        "git commit -qam B; git checkout -q main"
    )
    environment = {"GIT_COMMITTER_DATE": f"{int(time.time()) - 7200} +0000"}
    assert repo.run_command("bash", "-ec", script, env=environment).returncode == 0
    set_age(repo.root.rglob("*"), 7200)
    set_age(repo.root.glob("reports/*"), 3600)
    return repo


# covers: input#AC-8
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo 4 > quota.json", [("quota.json", "error")]),
        ("rm quota.json", [("quota.json", "error")]),
        ("echo 4 > app.py; echo '<testsuite/>' > reports/new.xml", [("app.py", "error")]),
        ("git checkout -q other", [("quota.json", "error")]),
        ("echo 4 > app.py; git stash -q", [("app.py", "error")]),
        ("git checkout -q other; git checkout -q main", [("quota.json", "warning")]),
        ("echo 4 | tee README.md docs/a.svg coverage.json", []),
    ],
)
def test_change_after_report_is_stale(tested_repo, script, expected):
    assert tested_repo.run_command("bash", "-ec", script).returncode == 0
    assert list_stale_findings(tested_repo) == expected


# covers: input#AC-8
def test_report_copied_after_checkout_is_only_a_warning(tested_repo):
    tested_repo.run_git("checkout", "-q", "other")
    set_age([tested_repo.root / "quota.json"], 60)
    set_age(tested_repo.root.glob("reports/*"), 3600)
    assert list_stale_findings(tested_repo) == [("quota.json", "warning")]
