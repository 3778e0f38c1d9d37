import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
import time

from support.repository import TEST_ENVIRONMENT
from support.sample_project import PASSING_FILES

REPORT_ARGUMENTS = ("report", "--format", "json", "--junit", "reports")


AMBIGUOUS_TEST = '''
def test_first():
    """AC-1: refunds above the daily quota need the approval of a regional manager."""
    assert run()


def test_second():
    """Verifies SEC-1."""
    assert run()
'''


def write_spec(repo, path, *criteria):
    items = "".join(f"- {criterion}\n" for criterion in criteria)
    repo.write_files({path: f"# Title\n\n## Acceptance criteria\n\n{items}"})


def get_linked_refs(repo):
    """Return the refs that have a link, after checking that the cache does not change them."""
    arguments = ("report", "--format", "json")
    uncached = repo.run_specproof(*arguments, "--no-cache", expected_exit_code=0).stdout
    for _ in range(2):
        assert repo.run_specproof(*arguments, expected_exit_code=0).stdout == uncached
    return {
        f"{spec['key']}#{criterion['id']}"
        for spec in json.loads(uncached)["specs"]
        for criterion in spec["criteria"]
        if criterion["status"] != "untested"
    }


def list_cache_files(repo):
    return list(repo.root.glob(".git/specproof/**/*.cache"))


# covers: robustness#AC-1
def test_cached_links_after_edit_of_spec_or_test_are_recomputed(repo):
    refunds = "Refunds above the daily quota need the approval of a regional manager."
    thumbnails = "Thumbnails of uploaded videos are rendered with a transparent watermark."
    padding = [f"AC-{number}: Entry {number}00 is stored." for number in range(2, 30)]
    write_spec(repo, "specs/alpha.md", f"AC-1: {refunds}", *padding)
    write_spec(repo, "specs/beta.md", f"AC-1: {thumbnails}", *padding)
    repo.write_files({"tests/test_a.py": AMBIGUOUS_TEST})
    assert get_linked_refs(repo) == {"alpha#AC-1"}

    write_spec(repo, "specs/alpha.md", f"AC-1: {thumbnails}", *padding)
    write_spec(repo, "specs/beta.md", f"AC-1: {refunds}", *padding, "SEC-1: Tokens expire.")
    assert get_linked_refs(repo) == {"beta#AC-1", "beta#SEC-1"}

    repo.replace_text("tests/test_a.py", refunds.lower(), thumbnails)
    assert get_linked_refs(repo) == {"alpha#AC-1", "beta#SEC-1"}


# covers: robustness#AC-1
def test_report_with_and_without_cache_is_identical(repo):
    repo.write_files(PASSING_FILES | {"specproof.toml": 'cover = "both"'}).commit_all()
    uncached = repo.run_specproof(*REPORT_ARGUMENTS, "--no-cache", expected_exit_code=0).stdout
    assert list_cache_files(repo) == []
    assert [
        repo.run_specproof(*REPORT_ARGUMENTS, expected_exit_code=0).stdout for _ in range(2)
    ] == [uncached] * 2
    assert list_cache_files(repo)
    assert repo.run_git("status", "--porcelain") == ""


# covers: robustness#AC-1
def test_cache_after_edit_with_same_size_and_mtime_is_invalidated(repo):
    repo.write_files(PASSING_FILES)
    time.sleep(2.1)  # Until then the cache compares digests, not stat signatures.
    repo.run_specproof("check", expected_exit_code=0)
    path = repo.root / "tests/test_a.py"
    original_stat = path.stat()
    repo.replace_text("tests/test_a.py", "AC-1", "AC-2")
    os.utime(path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
    assert "limit#AC-1 has no test" in repo.run_specproof("check", expected_exit_code=1).stdout


# covers: robustness#AC-1
def test_cache_when_corrupt_or_unwritable_is_treated_as_empty(repo):
    expected = (
        repo.write_files(PASSING_FILES)
        .run_specproof(*REPORT_ARGUMENTS, expected_exit_code=0)
        .stdout
    )
    for corrupt in (
        lambda data: data.replace(b"AC-1", b"AC-7"),
        lambda data: data[:40],
        lambda data: b"",
    ):
        for file in list_cache_files(repo):
            file.write_bytes(corrupt(file.read_bytes()))
        assert repo.run_specproof(*REPORT_ARGUMENTS, expected_exit_code=0).stdout == expected
    for file in list_cache_files(repo):
        file.unlink()
        file.mkdir()
    assert repo.run_specproof(*REPORT_ARGUMENTS, expected_exit_code=0).stdout == expected


# covers: robustness#AC-1
def test_concurrent_runs_with_process_pool_give_identical_output(repo):
    filler = "".join(f"def test_{index}():\n    assert '{'x' * 2000}'\n" for index in range(20))
    repo.write_files(PASSING_FILES | {f"tests/test_more_{index}.py": filler for index in range(40)})
    command = [sys.executable, "-m", "specproof", *REPORT_ARGUMENTS]
    processes = [
        subprocess.Popen(command, cwd=repo.root, env=TEST_ENVIRONMENT, stdout=subprocess.PIPE)
        for _ in "abc"
    ]
    outputs = {process.communicate()[0].decode() for process in processes}
    assert outputs == {repo.run_specproof(*REPORT_ARGUMENTS, expected_exit_code=0).stdout}
    assert len(repo.get_matrix()["tests"]) == 803


# covers: robustness#AC-5
def test_check_with_warm_cache_imports_no_heavy_library(repo):
    repo.write_files(PASSING_FILES | {"specproof.toml": 'junit = ["reports"]'}).run_specproof(
        "check", expected_exit_code=0
    )
    imports = repo.run_specproof(
        "check", expected_exit_code=0, env={"PYTHONPROFILEIMPORTTIME": "1"}
    ).stderr
    heavy_libraries = (
        "pydantic",
        "jinja2",
        "markdown_it",
        "tree_sitter",
        "junitparser",
        "yaml.",
        "wcmatch",
    )
    assert [name for name in heavy_libraries if name in imports] == []


def run_check_in_terminal(repo, interrupt_at=None):
    """Return the exit code and output of a cold run that is long enough for a progress bar."""
    filler = "".join(
        f"def test_{index}():\n    assert app.get({index}) == {index}\n" for index in range(150)
    )
    repo.write_files(
        PASSING_FILES | {f"tests/test_more_{index}.py": filler for index in range(600)}
    )
    controller_fd, terminal_fd = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "specproof", "check"],
        cwd=repo.root,
        env=TEST_ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": ""},
        stdout=terminal_fd,
        stderr=terminal_fd,
        start_new_session=True,
        # A shell's background job ignores SIGINT, and the child would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal_fd)
    output = b""
    with contextlib.suppress(OSError):  # How Linux reports that the other end has closed.
        while chunk := os.read(controller_fd, 4096):
            output += chunk
            if interrupt_at and interrupt_at in output:
                os.killpg(process.pid, signal.SIGINT)
                interrupt_at = None
    return process.wait(), output.decode()


# covers: robustness#AC-4
def test_check_in_terminal_shows_color_and_progress_bar(repo):
    exit_code, output = run_check_in_terminal(repo)
    assert exit_code == 0
    assert "Reading tests" in output
    assert "\x1b[1m" in output or "\x1b[1;" in output


# covers: robustness#AC-4
def test_check_on_sigint_with_workers_exits_130(repo):
    exit_code, output = run_check_in_terminal(repo, interrupt_at=b"Reading tests")
    assert exit_code == 130
    assert "Traceback" not in output
    assert "3 linked" in repo.run_specproof("check", expected_exit_code=0).stdout
