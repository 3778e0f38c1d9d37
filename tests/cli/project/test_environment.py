"""Invalid input, unusual repository layouts and operating system failures."""

import os
import shutil
import subprocess
import sys

import pytest

from support.repository import TEST_ENVIRONMENT, Repository, make_spec
from support.sample_project import PASSING_FILES, SAMPLE_FILES, make_report

CHECK_ARGUMENTS = ("check", "--junit", "reports")


# covers: robustness#AC-2
@pytest.mark.parametrize(
    ("path", "content", "expected_reason"),
    [
        ("specs/limit.md", make_spec("AC-1: Caf\xe9.").encode("latin-1"), "UTF-8"),
        ("reports/junit.xml", b"", "empty"),
        ("reports/junit.xml", b"<project/>", "no test results"),
        ("specproof.toml", b"cover = ", "TOML"),
        ("specproof.toml", "cover\u00a0= 'both'".encode(), "no-break space"),
        ("specproof.toml", b"cover = 'all'", "'criteria', 'requirements' or 'both'"),
        ("specproof.toml", b"allow_skip = []", "Did you mean `allow-skip`?"),
        ("specproof.toml", b"specs = ['spces/*.md']", "matches no file"),
        ("specproof.toml", b"id-patterns = ['(']", "id-patterns"),
        ("specproof.toml", "cover = 'both'".encode("utf-16-le"), "UTF-8"),
    ],
)
def test_check_on_invalid_input_prints_one_message(repo, path, content, expected_reason):
    result = repo.write_files(PASSING_FILES | {path: content}).run_specproof(
        *CHECK_ARGUMENTS, expected_exit_code=2
    )
    [message] = result.stderr.splitlines()
    assert path in message
    assert expected_reason in message
    assert result.stdout == ""


# covers: robustness#AC-2
def test_settings_with_bom_and_crlf_are_parsed(repo):
    settings = '\ufeff[severity]\r\nuntested-criterion = "Warning"\r\n'
    repo.write_files({"specproof.toml": settings.encode(), "specs/a.md": make_spec("AC-1: One.")})
    assert "warning[untested-criterion]" in repo.run_specproof("check", expected_exit_code=0).stdout


# covers: robustness#AC-3
@pytest.mark.parametrize("path", ["specs/limit.md", "tests/test_a.py"])
def test_oversized_file_is_rejected_in_bounded_memory(repo, path):
    repo.write_files(PASSING_FILES)
    os.truncate(repo.root / path, 2**30)
    script = 'ulimit -v 600000 -t 20; exec "$0" -m specproof check'
    result = repo.run_command("bash", "-c", script, sys.executable)
    assert result.returncode == 2
    assert f"{path} is 1024.0 MiB, over the limit" in result.stderr


# covers: robustness#AC-3
def test_oversized_file_that_is_neither_spec_nor_test_is_skipped(repo):
    oversized_files = {
        "NOTES.md": b"Some words.\n" * 600_000,
        "data.py": b"ROW = [1, 2]\n" * 600_000,
    }
    assert (
        "3 passed"
        in repo.write_files(oversized_files | PASSING_FILES)
        .run_specproof(*CHECK_ARGUMENTS, expected_exit_code=0)
        .stdout
    )


# covers: robustness#AC-4
@pytest.mark.parametrize("missing", ["repository", "program"])
def test_without_git_check_passes_and_review_exits_2(repo, tmp_path, missing):
    repo.write_files({"reports/old/limit.md": make_spec("AC-1: Ignored.")} | PASSING_FILES)
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    if missing == "repository":
        shutil.rmtree(repo.root / ".git")
    else:
        env["PATH"] = str(tmp_path)
    assert (
        "3 criteria in 1 spec: 3 passed"
        in repo.run_specproof(*CHECK_ARGUMENTS, expected_exit_code=0, env=env).stdout
    )
    assert (
        "git"
        in repo.run_specproof("review", "--base", "main", expected_exit_code=2, env=env).stderr
    )


# covers: robustness#AC-4
def test_check_in_worktree_and_shallow_clone_passes(repo):
    repo.write_files(SAMPLE_FILES).commit_all("base").commit_all()
    repo.run_git("worktree", "add", "-q", "../tree")
    repo.run_git("clone", "-q", "--depth=1", repo.root.as_uri(), "../clone")
    for directory in ("../tree", "../clone"):
        assert (
            "3 linked" in repo.run_specproof("-C", directory, "check", expected_exit_code=0).stdout
        )
    assert (
        "--unshallow"
        in repo.run_specproof(
            "-C", "../clone", "review", "--base", "base", expected_exit_code=2
        ).stderr
    )


# covers: robustness#AC-4
def test_submodule_is_listed_only_if_a_spec_glob_points_into_it(repo, tmp_path):
    submodule = (
        Repository(tmp_path / "other")
        .write_files({"specs/theirs.md": make_spec("AC-9: Nine.")})
        .commit_all()
    )
    repo.write_files(SAMPLE_FILES).run_git(
        "-c", "protocol.file.allow=always", "submodule", "add", submodule.root, "sub"
    )
    repo.run_specproof("check", expected_exit_code=0)
    repo.write_files({"specproof.toml": 'specs = ["specs", "sub/specs/*.md"]'})
    assert "theirs#AC-9" in repo.run_specproof("check", expected_exit_code=1).stdout


# covers: robustness#AC-4
def test_symlinked_spec_is_deduplicated_or_rejected_if_outside_repository(repo, tmp_path):
    repo.write_files(SAMPLE_FILES)
    (repo.root / "specs/copy.md").symlink_to("limit.md")
    assert "in 1 spec" in repo.run_specproof("check", expected_exit_code=0).stdout
    (tmp_path / "private.md").write_text(make_spec("AC-9: A secret."))
    (repo.root / "specs/out.md").symlink_to(tmp_path / "private.md")
    result = repo.run_specproof("report", expected_exit_code=2)
    assert "specs/out.md" in result.stderr
    assert "secret" not in result.stdout + result.stderr


# covers: robustness#AC-4
def test_symlinked_report_is_read_exactly_once(repo):
    repo.write_files(
        PASSING_FILES | {"../shard/junit.xml": make_report(a="fail")["reports/junit.xml"]}
    )
    (repo.root / "reports/again").symlink_to(".")
    assert (
        "3 cases in 1 report" in repo.run_specproof(*CHECK_ARGUMENTS, expected_exit_code=0).stdout
    )
    (repo.root / "reports/shard").symlink_to("../../shard")
    assert "limit#AC-1 failed" in repo.run_specproof(*CHECK_ARGUMENTS, expected_exit_code=1).stdout
    (repo.root / "reports/lost.xml").symlink_to("gone.xml")
    assert (
        "reports/lost.xml is a broken link"
        in repo.run_specproof(*CHECK_ARGUMENTS, expected_exit_code=2).stderr
    )


# covers: robustness#AC-4
def test_check_with_cjk_paths_in_ascii_locale_prints_utf8(repo):
    test = "# covers: 请求-限额#AC-1\ndef test_a():\n    assert f()\n"
    repo.write_files(
        {"规格 文档/请求 限额.md": make_spec("AC-1: 一。", "AC-2: 二。"), "测 试/test_a.py": test}
    )
    for env in {"LC_ALL": "C"}, {"LC_ALL": "POSIX", "PYTHONIOENCODING": "ascii"}:
        output = repo.run_specproof("check", "--no-cache", expected_exit_code=1, env=env).stdout
        assert "请求-限额#AC-2 has no test" in output
        assert "1 linked" in output


# covers: robustness#AC-4
def test_output_to_closed_pipe_or_full_disk_exits_141_or_2(repo):
    repo.write_files(SAMPLE_FILES)
    command = [sys.executable, "-m", "specproof", "check"]
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    result = subprocess.run(
        command, cwd=repo.root, env=TEST_ENVIRONMENT, stdout=write_fd, stderr=subprocess.PIPE
    )
    assert (result.returncode, result.stderr) == (141, b"")

    repo.write_files({"matrix.html": "the last one"})
    script = 'trap "" XFSZ; ulimit -f 1; exec "$0" -m specproof report -o matrix.html'
    result = repo.run_command("bash", "-c", script, sys.executable)
    assert (result.returncode, repo.read_file("matrix.html")) == (2, "the last one")
    assert "cannot write matrix.html" in result.stderr
    assert list(repo.root.glob("*.tmp")) == []
