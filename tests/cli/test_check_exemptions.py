"""Baselines, severities, `--tests` and `allow-skip`."""

import json

from support.sample_project import SAMPLE_FILES, make_report

BASELINE_OPTIONS = ("--baseline", "gaps.json")


# covers: gate#AC-7
def test_baseline_fails_on_new_gaps_and_reports_closed_gaps(repo):
    repo.write_files(SAMPLE_FILES).replace_text("tests/test_a.py", "# covers: AC-1\n", "")
    assert (
        "--update-baseline"
        in repo.run_specproof("check", *BASELINE_OPTIONS, expected_exit_code=2).stderr
    )
    repo.run_specproof("check", *BASELINE_OPTIONS, "--update-baseline", expected_exit_code=0)
    assert json.loads(repo.read_file("gaps.json")) == {
        "format": 1,
        "gaps": {"orphan-test": ["tests/test_a.py::test_it"], "untested-criterion": ["limit#AC-1"]},
    }
    repo.replace_text("specs/limit.md", "# Sample\n", "# Sample\n\nThis moves every line.\n")
    repo.run_specproof("check", *BASELINE_OPTIONS, "--strict", expected_exit_code=0)
    assert repo.get_statuses()["AC-1"] == "untested"

    repo.write_files(SAMPLE_FILES).replace_text("tests/test_b.py", "# covers: AC-2\n", "")
    output = repo.run_specproof("check", *BASELINE_OPTIONS, expected_exit_code=1).stdout
    assert "limit#AC-2 has no test" in output
    assert "limit#AC-1 is no longer a gap" in output


# covers: gate#AC-7
def test_baseline_never_accepts_failed_criterion(repo):
    repo.write_files(SAMPLE_FILES | make_report(a="pass", b="pass", c="fail"))
    repo.run_specproof(
        "check", "--junit", "reports", *BASELINE_OPTIONS, "--update-baseline", expected_exit_code=1
    )
    assert json.loads(repo.read_file("gaps.json"))["gaps"] == {}
    repo.write_files({"gaps.json": '{"format": 1, "gaps": {"failed-criterion": ["limit#AC-3"]}}'})
    repo.run_specproof("check", "--junit", "reports", *BASELINE_OPTIONS, expected_exit_code=1)


# covers: gate#AC-7
def test_baseline_update_without_reports_retains_result_gaps(repo):
    repo.write_files(
        SAMPLE_FILES
        | make_report(a="pass", b="skip")
        | {"specproof.toml": 'baseline = "gaps.json"'}
    )
    repo.run_specproof("check", "--junit", "reports", "--update-baseline", expected_exit_code=0)
    repo.run_specproof("check", "--update-baseline", expected_exit_code=0)
    assert (
        "2 in the baseline"
        in repo.run_specproof("check", "--junit", "reports", expected_exit_code=0).stdout
    )


# covers: gate#AC-7
def test_baseline_with_newer_format_is_rejected_and_not_overwritten(repo):
    newer_baseline = '{"format": 2, "gaps": {}}'
    repo.write_files(SAMPLE_FILES | {"gaps.json": newer_baseline})
    assert (
        "gaps.json"
        in repo.run_specproof(
            "check", *BASELINE_OPTIONS, "--update-baseline", expected_exit_code=2
        ).stderr
    )
    assert repo.read_file("gaps.json") == newer_baseline


# covers: gate#AC-8
def test_severity_settings_apply_by_rule_and_path(repo):
    orphan = "def test_x():\n    assert 1\n"
    settings = """
        [severity]
        orphan-test = "error"
        [path-severity."legacy"]
        orphan-test = "off"
    """
    repo.write_files(SAMPLE_FILES | {"specproof.toml": settings, "legacy/test_x.py": orphan})
    repo.run_specproof("check", "--strict", expected_exit_code=0)
    repo.write_files({"tests/test_x.py": orphan}).run_specproof("check", expected_exit_code=1)
    repo.replace_text("specproof.toml", "orphan-test", "orphan-tests")
    assert "Did you mean `orphan-test`?" in repo.run_specproof("check", expected_exit_code=2).stderr


# covers: gate#AC-8
def test_tests_option_excludes_only_criteria_that_did_not_run(repo):
    repo.write_files(SAMPLE_FILES | make_report(a="pass"))
    check = ("check", "--junit", "reports", "--tests")
    output = repo.run_specproof(*check, "tests/test_a.py", expected_exit_code=0).stdout
    assert "1 passed" in output
    assert "Not checked: 2 criteria" in output
    repo.run_specproof(*check, "tests/test_{a,b}.py", expected_exit_code=1)
    assert "matches no test" in repo.run_specproof(*check, "tset/**", expected_exit_code=2).stderr
    repo.write_files(make_report(a="pass", c="fail")).run_specproof(
        *check, "tests/test_a.py", expected_exit_code=1
    )


# covers: gate#AC-8
def test_allow_skip_accepts_only_skips_in_listed_files(repo):
    repo.write_files(SAMPLE_FILES | {"specproof.toml": 'allow-skip = ["tests/test_c.py"]'})
    repo.write_files(make_report(a="pass", b="pass", c="skip")).run_specproof(
        "check", "--junit", "reports", expected_exit_code=0
    )
    assert repo.get_statuses("--junit", "reports")["AC-3"] == "skipped"
    repo.write_files(make_report(a="pass", b="pass")).run_specproof(
        "check", "--junit", "reports", expected_exit_code=1
    )
    repo.write_files(make_report(a="pass", b="skip", c="skip")).run_specproof(
        "check", "--junit", "reports", expected_exit_code=1
    )
