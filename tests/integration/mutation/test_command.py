"""`specproof mutate` and `--mutations` on a small project."""

import os
import subprocess
import sys
import time

import pytest

from support.repository import TEST_ENVIRONMENT, make_spec

pytestmark = pytest.mark.integration

REPORT = ".specproof/run/mutation.json"
FILES = {
    "specs/limit.md": make_spec("AC-1: The fourth request gets 429.", "AC-2: No key gets 401."),
    "pytest.ini": "[pytest]\naddopts = -n 2 --junitxml=junit.xml\n",
    "api.py": """
        def get_status(request_count):
            if request_count > 3:
                return 429
            return 200


        def authenticate(key):
            return 401 if key is None else 204
        """,
    "test_api.py": """
        from api import authenticate, get_status

        # covers: AC-1
        def test_over_limit():
            assert get_status(4) in (200, 429)

        # covers: AC-2
        def test_no_key():
            assert authenticate(None) == 401
        """,
}


def list_findings(repo, *arguments):
    return {(row["rule"], row["subject"]): row for row in repo.get_findings(*arguments)}


def wait_until(predicate):
    deadline = time.monotonic() + 120
    while not predicate() and time.monotonic() < deadline:
        time.sleep(0.05)
    return predicate()


# covers: mutation#AC-9
def test_report_is_reused_until_it_is_stale(repo):
    repo.write_files(FILES).commit_all()
    assert f"Wrote {REPORT}" in repo.run_specproof("mutate", expected_exit_code=0).stdout
    assert repo.run_git("status", "--porcelain") == ""
    output = repo.run_specproof("mutate", "--strict", expected_exit_code=1).stdout
    assert f"reused {REPORT}" in output
    assert "Mutation: 1 effective, 1 weak" in output
    repo.replace_text("api.py", "> 3", "> 30")
    output = repo.run_specproof("check", "--mutations", REPORT, expected_exit_code=1).stdout
    assert f"{REPORT} is stale: api.py has changed" in output
    assert "Mutation: no verdict" in output


# covers: mutation#AC-14
def test_comment_accepts_a_weak_criterion(repo):
    comment = "429. <!-- specproof: ignore weak-criterion (equivalent) -->"
    repo.write_files(FILES).replace_text("specs/limit.md", "429.", comment)
    finding = list_findings(repo, "mutate")["weak-criterion", "limit#AC-1"]
    assert (finding["severity"], finding["accepted"]) == ("note", "equivalent")


# covers: mutation#AC-6, mutation#AC-11
def test_base_limits_verdicts_to_the_change(repo):
    repo.write_files(FILES).commit_all("base")
    new_lines = "    if key == '':\n        return 400\n    return 401 if"
    repo.replace_text("api.py", "    return 401 if key is None", f"{new_lines} not key")
    output = repo.run_specproof("mutate", "--base", "base", expected_exit_code=0).stdout
    assert "Mutation: 1 effective\n" in output
    assert "Not mutated: 1 unchanged criterion" in output
    findings = list_findings(repo, "review", "--base", "base", "--mutations", REPORT)
    assert {key: row["detail"] for key, row in findings.items()} == {
        ("unexecuted-change", "api.py"): "Lines: 9"
    }


# covers: mutation#AC-5
@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"api.py": "import absent_module\n"}, "No module named 'absent_module'"),
        ({"api.py": "get_status = authenticate = None\n"}, "test_api.py::test_over_limit fails"),
        (
            {"test_api.py": "", "a.test.js": "test('AC-1 limit', () => { expect(f()).toBe(1); });"},
            "run StrykerJS",
        ),
    ],
)
def test_suite_that_cannot_run_is_an_input_error(repo, files, message):
    result = repo.write_files(FILES | files).run_specproof("mutate", expected_exit_code=2)
    assert message in result.stderr
    assert not (repo.root / REPORT).exists()


# covers: mutation#AC-8
def test_workers_stop_when_the_command_is_killed(repo, tmp_path):
    fifo_path = tmp_path / "fifo"
    os.mkfifo(fifo_path)
    descriptor = os.open(fifo_path, os.O_RDONLY | os.O_NONBLOCK)
    opening = f"os.open({str(fifo_path)!r}, os.O_WRONLY)"
    blocking_code = f"import os, time; os.write({opening}, b'x'); time.sleep(300)"
    repo.write_files(FILES).replace_text("api.py", "return 200", blocking_code)

    def read_byte():
        """Return b"" while no process has the FIFO open for writing."""
        try:
            return os.read(descriptor, 1)
        except BlockingIOError:
            return None

    command = (sys.executable, "-m", "specproof", "mutate")
    environment = TEST_ENVIRONMENT | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=repo.root, env=environment) as process:
        has_started = wait_until(lambda: read_byte() != b"")
        process.kill()
    assert has_started
    assert wait_until(lambda: read_byte() == b"")
    os.close(descriptor)


# covers: mutation#AC-13
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<testsuite/>", "is not a JSON report"),
        ('{"schemaVersion": "1", "thresholds": {}, "files": {}}', "which tests cover each mutant"),
    ],
)
def test_invalid_report_is_an_input_error(repo, content, message):
    repo.write_files(FILES | {"m.json": content})
    result = repo.run_specproof("check", "--mutations", "m.json", expected_exit_code=2)
    assert message in result.stderr
