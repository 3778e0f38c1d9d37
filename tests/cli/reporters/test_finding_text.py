import os
import subprocess
import sys

import pytest

from support.repository import TEST_ENVIRONMENT, make_spec


def run_on_terminal(repo, *args, **env):
    pty = pytest.importorskip("pty")
    primary, secondary = pty.openpty()
    command = [sys.executable, "-m", "specproof", *args]
    env = TEST_ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": ""} | env
    subprocess.run(command, cwd=repo.root, stdout=secondary, env=env, timeout=60)
    try:
        return os.read(primary, 65536).decode()
    finally:
        os.close(primary)
        os.close(secondary)


# covers: output#AC-1
class TestFewFindings:
    def test_finding_shows_location_source_evidence_and_hint(self, limits_project):
        lines = limits_project.run_specproof(
            "check", "--junit", "junit.xml", expected_exit_code=1
        ).stdout.splitlines()
        assert lines[:3] == [
            "specs/limits.md:12: error[untested-criterion]: limits#AC-3 has no test",
            "   12 | - AC-3 (REQ-2): 没有密钥的请求得到 401。",
            "      = help: tag a test `covers: limits#AC-3`, or mark the item `[waived: reason]`",
        ]
        assert "      : assert 200 == 429" in lines
        assert any(line.startswith("      = tests/test_limits.py:6: ") for line in lines)
        assert lines[-1] == "Failed: 2 errors, 1 warning"

    def test_last_line_agrees_with_the_exit_code_under_strict(self, limits_project):
        limits_project.replace_text("specs/limits.md", "401。", "401。 [manual: try it in staging]")
        assert limits_project.run_specproof("check", expected_exit_code=0).stdout.endswith(
            "\nOK: 0 errors, 1 warning\n"
        )
        strict = limits_project.run_specproof("check", "--strict", expected_exit_code=1).stdout
        assert strict.endswith("\nFailed: 0 errors, 1 warning (--strict makes warnings fail)\n")

    def test_source_line_with_bom_and_crlf_is_quoted_cleanly(self, repo):
        repo.write_files(
            {"specs/a.md": make_spec("AC-1: One.").replace("\n", "\r\n").encode("utf-8-sig")}
        )
        assert (
            "\n    5 | - AC-1: One.\n" in repo.run_specproof("check", expected_exit_code=1).stdout
        )

    def test_baselined_findings_are_only_counted(self, limits_project):
        limits_project.run_specproof("check", "--baseline", "known.json", "--update-baseline")
        text = limits_project.run_specproof(
            "check", "--baseline", "known.json", expected_exit_code=0
        ).stdout
        assert "AC-3" not in text
        assert text.endswith("OK: 0 errors, 0 warnings, 2 in the baseline\n")

    def test_accepted_findings_stay_visible(self, limits_project):
        limits_project.write_files({"specproof.toml": 'allow-skip = ["tests/**"]'})
        limits_project.replace_text(
            "tests/test_limits.py", "def test_third", "@pytest.mark.skip\ndef test_third"
        )
        assert "      = accepted: allow-skip" in limits_project.run_specproof("check").stdout
        markdown = limits_project.run_specproof("check", "--format", "markdown").stdout
        assert "**Reason:** allow-skip" in markdown.partition("### Accepted, for review: 1")[2]

    @pytest.mark.parametrize("command", ["check", "report"])
    def test_color_is_used_only_on_a_terminal(self, limits_project, command):
        assert "\x1b[1;31m" in run_on_terminal(limits_project, command)
        assert "\x1b" not in run_on_terminal(limits_project, command, NO_COLOR="1")
        assert "\x1b" not in limits_project.run_specproof(command).stdout

    def test_findings_written_to_file_also_go_to_stderr(self, limits_project):
        result = limits_project.run_specproof("check", "-o", "out.sarif", expected_exit_code=1)
        assert result.stdout == ""
        assert "limits#AC-3 has no test" in result.stderr


# covers: output#AC-2
def test_every_expected_failure_is_shown_among_many_warnings(repo):
    numbers = range(1, 21)
    tests = "".join(
        f"def test_ac_{n}():\n    assert a({n})\n\ndef test_other_{n}():\n    assert b({n})\n\n"
        for n in numbers
    )
    cases = "".join(
        f'<testcase classname="test_a" name="test_ac_{n}"><failure message="got {n}."/></testcase>'
        for n in numbers
    )
    repo.write_files(
        {
            "specs/a.md": make_spec(*(f"AC-{n}: Case {n}." for n in numbers)),
            "test_a.py": tests,
        }
    )
    repo.write_files({"junit.xml": f"<testsuite>{cases}</testsuite>"})
    text = repo.run_specproof(
        "check", "--stage", "red", "--junit", "junit.xml", expected_exit_code=0
    ).stdout
    assert all(f": got {n}." in text for n in numbers)
    assert "20 tests have no criterion in this file" in text


# covers: output#AC-2
def test_thousands_of_findings_take_one_screen(large_project):
    lines = large_project.run_specproof("check", expected_exit_code=1).stdout.splitlines()
    assert 25 < len(lines) <= 50
    assert "error[untested-criterion]" in lines[0]
    shown = sum("[untested-criterion]: " in line for line in lines)
    assert any(line.startswith(f"  … and {1000 - shown:,} more [untested-") for line in lines)
    assert (
        "warning[orphan-test]: 5,000 tests have no criterion, because no test cites an id" in lines
    )
    assert lines[-1] == "Failed: 1,000 errors, 1 warning"
    assert (
        large_project.run_specproof("check", "--verbose", expected_exit_code=1).stdout.count(
            "      = help: "
        )
        == 1001
    )
    assert (
        len(large_project.run_specproof("report", expected_exit_code=0).stdout.splitlines()) <= 50
    )
