"""The links, red and green stages of `check`."""

import os
import shutil
import time

import pytest

from specproof.model.sources import PLACEHOLDER

from support.repository import make_spec
from support.sample_project import PASSING_FILES, SAMPLE_FILES, make_report

COLLECTION_ERROR_CASE = (
    '<testcase classname="" name="tests.test_c"><error message="collection failure"/></testcase>'
)


def get_rule_severities(repo, *args):
    return sorted(
        (finding["rule"], finding["severity"]) for finding in repo.get_findings("check", *args)
    )


# covers: gate#AC-2
def test_links_stage_reports_that_no_report_was_read(repo):
    output = repo.write_files(PASSING_FILES).run_specproof("check", expected_exit_code=0).stdout
    assert "3 criteria in 1 spec: 3 linked" in output
    assert "no report was read" in output


# covers: gate#AC-2
def test_check_with_configured_reports_defaults_to_green(repo):
    repo.write_files(
        PASSING_FILES | {"pyproject.toml": '[tool.specproof]\njunit = ["reports/*.xml"]'}
    )
    assert "3 passed" in repo.run_specproof("check", expected_exit_code=0, cwd="tests").stdout
    (repo.root / "reports/junit.xml").unlink()
    assert "reports/*.xml" in repo.run_specproof("check", expected_exit_code=2).stderr
    repo.run_specproof("check", "--stage", "links", expected_exit_code=0)


# covers: gate#AC-3
def test_red_stage_shows_each_failure_message(repo):
    repo.write_files(SAMPLE_FILES | make_report(COLLECTION_ERROR_CASE, a="fail", b="error"))
    output = repo.run_specproof(
        "check", "--stage", "red", "--junit", "reports", expected_exit_code=0
    ).stdout
    assert "assert 200 == 429" in output
    assert get_rule_severities(repo, "--stage", "red", "--junit", "reports") == [
        ("fails-as-expected", "note"),
        ("fails-before-asserting", "warning"),
        ("fails-before-asserting", "warning"),
        ("suite-failure", "warning"),
    ]


# covers: gate#AC-3
def test_red_stage_with_missing_result_or_several_specs_fails(repo):
    repo.write_files(SAMPLE_FILES | make_report(a="fail", b="pass"))
    red_options = ("--stage", "red", "--junit", "reports")
    assert {("not-run-criterion", "error"), ("passes-already", "warning")} < {
        *get_rule_severities(repo, *red_options)
    }
    assert (
        "--stage links"
        in repo.run_specproof("check", "--stage", "red", expected_exit_code=2).stderr
    )
    repo.write_files({"specs/other.md": make_spec("AC-9: Nine.")})
    assert "name its spec" in repo.run_specproof("check", *red_options, expected_exit_code=2).stderr


# covers: gate#AC-4
def test_check_with_named_spec_ignores_other_specs(repo):
    error_case = COLLECTION_ERROR_CASE.replace("test_c", "test_d")
    repo.write_files(SAMPLE_FILES | make_report(error_case, a="pass", b="pass", c="pass"))
    repo.write_files(
        {"specs/other.md": make_spec("AC-9: Nine."), "tests/test_d.py": "def test_d(): ..."}
    )
    repo.run_specproof("check", "--junit", "reports", expected_exit_code=1)
    assert get_rule_severities(repo, "limit", "--junit", "reports") == [
        ("suite-failure", "warning")
    ]
    repo.run_specproof("check", "../specs/other.md", expected_exit_code=1, cwd="tests")
    assert (
        "Did you mean `limit`?" in repo.run_specproof("check", "limt", expected_exit_code=2).stderr
    )


# covers: gate#AC-5
def test_check_with_flaky_pass_warns(repo):
    repo.write_files(SAMPLE_FILES | make_report(a="pass", b="pass", c="flaky"))
    assert get_rule_severities(repo, "--junit", "reports") == [("flaky-test", "warning")]


# covers: gate#AC-5
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("app.start()", [("test-without-check", "warning")]),
        ("...", [("empty-test", "error")]),
        (
            f'pytest.fail("{PLACEHOLDER}")',
            [("placeholder-test", "error"), ("untested-criterion", "error")],
        ),
        ("assert app\n\ndef error_case(:", [("unparsed-test-file", "warning")]),
    ],
)
def test_check_with_suspicious_body_reports_rule(repo, body, expected):
    repo.write_files(SAMPLE_FILES).replace_text("tests/test_a.py", "assert app", body)
    assert get_rule_severities(repo) == expected


# covers: gate#AC-5
def test_links_stage_with_focused_test_fails(repo):
    source = 'it.only("a", () => expect(a).toBe(1));\nit("AC-1", () => expect(b).toBe(1));'
    repo.write_files({"specs/a.md": make_spec("AC-1: One."), "a.test.js": source})
    assert ("focused-test", "error") in get_rule_severities(repo)


# covers: gate#AC-5
def test_check_with_old_and_new_reports_flags_stale_report(repo):
    repo.write_files(SAMPLE_FILES | make_report(a="pass", b="pass", c="pass")).commit_all()
    old_report = repo.root / "reports/old.xml"
    (repo.root / "reports/junit.xml").rename(old_report)
    repo.write_files(make_report(a="pass", b="pass"))
    os.utime(old_report, (time.time() - 600,) * 2)
    assert get_rule_severities(repo, "--junit", "reports") == [("stale-report", "error")]


# covers: gate#AC-6
def test_requirement_has_worst_status_of_its_criteria(repo):
    text = make_spec("AC-1 (REQ-1): One.", "AC-2 (REQ-1): Two.", "AC-3 (REQ-2): Three.")
    text += "\n## Requirements\n\n- REQ-1: First.\n- REQ-2: Second.\n"
    repo.write_files(
        SAMPLE_FILES | {"specs/limit.md": text} | make_report(a="pass", b="fail", c="pass")
    )
    requirements = repo.get_matrix("--junit", "reports")["specs"][0]["requirements"]
    assert [requirement["status"] for requirement in requirements] == ["failed", "passed"]
    for cover, subject in ("both", "limit#AC-2"), ("requirements", "limit#REQ-1"):
        repo.write_files({"specproof.toml": f'cover = "{cover}"'})
        [finding] = repo.get_findings("check", "--junit", "reports")
        assert finding["message"].startswith(f"{subject} failed")


# covers: gate#AC-6
def test_check_with_failing_test_of_ungated_requirement_fails(repo):
    text = make_spec("AC-1: One.", "AC-2: Two.") + "\n## Requirements\n\n- REQ-1: First.\n"
    repo.write_files(SAMPLE_FILES | {"specs/limit.md": text}).replace_text(
        "tests/test_c.py", "AC-3", "REQ-1"
    )
    repo.write_files(make_report(a="pass", b="pass", c="fail"))
    assert get_rule_severities(repo, "--junit", "reports") == [("failed-criterion", "error")]


# covers: gate#AC-2
def test_check_with_only_drafts_fails_in_strict_mode(repo):
    repo.write_files({"specs/a.md": "---\nspecproof: draft\n---\n" + make_spec("AC-1: One.")})
    assert "Not checked: 1 draft spec" in repo.run_specproof("check", expected_exit_code=0).stdout
    repo.run_specproof("check", "--strict", expected_exit_code=1)


# covers: gate#AC-2
def test_check_with_excluded_related_document_counts_it(repo):
    repo.write_files(SAMPLE_FILES | {"docs/sales-report.md": make_spec("The total is 7.")})
    assert (
        "Not checked: 1 file with criteria"
        in repo.run_specproof("check", expected_exit_code=0).stdout
    )
    repo.run_specproof("check", "docs/sales-report.md", expected_exit_code=1)


# covers: gate#AC-2
def test_related_document_name_excludes_file_only_in_single_spec_directory(repo):
    repo.write_files(
        SAMPLE_FILES | {"specs/billing/plan-upgrade.md": make_spec("The plan is Pro.")}
    )
    assert (
        "plan-upgrade#AC-1 has no test" in repo.run_specproof("check", expected_exit_code=1).stdout
    )
    (repo.root / "specs/limit.md").rename(repo.root / "specs/billing/spec.md")
    assert (
        "Not checked: 1 file with criteria"
        in repo.run_specproof("check", expected_exit_code=0).stdout
    )


# covers: gate#AC-4
def test_check_with_named_spec_ignores_unknown_tag_for_other_spec(repo):
    repo.write_files(SAMPLE_FILES | {"specs/other.md": make_spec("AC-9: Nine.")})
    repo.replace_text("tests/test_a.py", "AC-1", "AC-1, other#AC-8")
    repo.run_specproof("check", "limit", expected_exit_code=0)
    assert ("unknown-tag", "error") in get_rule_severities(repo, "other")


# covers: gate#AC-5
def test_check_with_code_deleted_after_report_flags_stale_report(repo):
    repo.write_files(PASSING_FILES | {"app/deep/limits.py": "LIMIT = 3\n"}).commit_all()
    for age, paths in (900, repo.root.rglob("*")), (600, repo.root.glob("reports/*")):
        for path in paths:
            os.utime(path, (time.time() - age,) * 2)
    assert get_rule_severities(repo, "--junit", "reports") == []
    shutil.rmtree(repo.root / "app")
    assert get_rule_severities(repo, "--junit", "reports") == [("stale-report", "error")]
