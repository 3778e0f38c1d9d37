import json

import pytest

from support.repository import make_spec

APPROVAL_PATH = ".specproof/approved/specs--limits.json"
SPEC_PATH = "specs/limits.md"
TEST_PATH = "tests/test_quota.py"
PASSING_REPORT = """<testsuite><testcase classname="tests.test_quota" name="test_refused"/>
<testcase classname="tests.test_quota" name="test_no_key"/></testsuite>"""


@pytest.fixture
def project(repo):
    return repo.write_files(
        {
            SPEC_PATH: make_spec("AC-1: The *fourth* request gets 429.", "AC-2: No key gets 401."),
            TEST_PATH: """
                from gateway import get

                QUOTA = 3


                # covers: AC-1
                def test_refused():
                    assert get(QUOTA + 1) == 429


                # covers: AC-2
                def test_no_key():
                    assert get(None) == 401
                """,
        }
    )


@pytest.fixture
def approved_project(project):
    project.run_specproof("approve", "limits", expected_exit_code=0)
    return project.commit_all()


def get_rule_severities(repo, *args):
    return {(finding["rule"], finding["severity"]) for finding in repo.get_findings("check", *args)}


# covers: approval#AC-1
class TestItemDrift:
    @pytest.mark.parametrize(
        ("old", "new", "expected_output"),
        [
            ("gets 429", "gets 200", "limits#AC-1 was reworded"),
            ("gets 401.", "gets 401. [existing]", "limits#AC-2 had its marks"),
            ("AC-2:", "AC-3:", "limits#AC-2 was renumbered AC-3"),
            ("- AC-2: No key gets 401.\n", "", "limits#AC-2 was removed"),
            ("# Sample", "---\nspecproof: draft\n---\n# Sample", "ungated as draft"),
        ],
    )
    def test_check_changed_item_fails(self, approved_project, old, new, expected_output):
        approved_project.replace_text(SPEC_PATH, old, new)
        assert (
            expected_output in approved_project.run_specproof("check", expected_exit_code=1).stdout
        )

    def test_check_long_changed_item_shows_text_near_change(self, project):
        project.replace_text(
            SPEC_PATH, "No key", "A request, " + "however it is sent, " * 15 + "with no key"
        )
        project.run_specproof("approve", "limits", expected_exit_code=0)
        project.replace_text(SPEC_PATH, "401", "403")
        assert "with no key gets 401" in project.run_specproof("check", expected_exit_code=1).stdout

    def test_check_rewrapped_or_emphasized_item_passes(self, approved_project):
        approved_project.replace_text(SPEC_PATH, "*fourth* request", "_fourth_\n  **request**")
        assert get_rule_severities(approved_project) == set()

    @pytest.mark.parametrize(("old", "new"), [("`*a*`", "`_a_`"), ("_id", "id"), ("a/*", "a/")])
    def test_check_changed_literal_asterisk_or_underscore_fails(self, project, old, new):
        project.replace_text(SPEC_PATH, "No key", f"A key like {old}")
        project.run_specproof("approve", "limits", expected_exit_code=0)
        project.replace_text(SPEC_PATH, old, new)
        assert get_rule_severities(project) == {("approved-item-changed", "error")}

    def test_check_added_item_warns(self, approved_project):
        approved_project.replace_text(SPEC_PATH, "401.\n", "401.\n- AC-3: Shown. [manual: look]\n")
        assert get_rule_severities(approved_project) == {("unapproved-item", "warning")}

    def test_check_renamed_spec_fails_until_reapproved(self, approved_project):
        approved_project.run_git("mv", SPEC_PATH, "specs/quota.md")
        assert get_rule_severities(approved_project) == {("approved-spec-lost", "error")}
        approved_project.run_specproof("approve", "quota", expected_exit_code=1)
        approved_project.run_specproof(
            "approve", "quota", "--reason", "Renamed", expected_exit_code=0
        )
        assert not (approved_project.root / APPROVAL_PATH).exists()
        assert (
            len(
                json.loads(approved_project.read_file(APPROVAL_PATH.replace("limits", "quota")))[
                    "history"
                ]
            )
            == 2
        )
        assert get_rule_severities(approved_project) == set()

    def test_check_spec_in_other_directory_stays_protected(self, approved_project):
        approved_project.run_git("mv", "specs", "requirements")
        approved_project.run_specproof("check", expected_exit_code=0)
        approved_project.replace_text("requirements/limits.md", "429", "200")
        assert get_rule_severities(approved_project) == {("approved-item-changed", "error")}

    def test_check_selected_spec_ignores_other_approvals(self, approved_project):
        approved_project.write_files({"specs/other.md": make_spec("AC-9: Shown. [manual: look]")})
        approved_project.replace_text(SPEC_PATH, "429", "200")
        approved_project.run_specproof("check", "other", expected_exit_code=0)
        assert get_rule_severities(approved_project, "limits") == {
            ("approved-item-changed", "error")
        }


# covers: approval#AC-2
class TestTestDrift:
    def test_check_changed_test_reports_diff_criterion_and_hint(self, approved_project):
        approved_project.run_specproof("check", expected_exit_code=0)
        approved_project.replace_text(TEST_PATH, "== 429", "in (200, 429)")
        output = approved_project.run_specproof("check", expected_exit_code=1).stdout
        assert f"{TEST_PATH}:7: error[approved-test-changed]" in output
        assert "at risk: limits#AC-1" in output
        assert "-     assert get(QUOTA + 1) == 429" in output
        assert "+     assert get(QUOTA + 1) in (200, 429)" in output
        assert f"specproof approve {SPEC_PATH} --reason" in output

    def test_check_tag_moved_to_new_test_fails(self, approved_project):
        approved_project.replace_text(
            TEST_PATH, "AC-1\n", "AC-1\ndef test_easy():\n    assert get(1)\n\n\n"
        )
        assert ("approved-test-lost", "error") in get_rule_severities(approved_project)

    def test_check_test_moved_to_uncollected_file_fails(self, approved_project):
        approved_project.run_git("mv", TEST_PATH, "tests/quota_checks.py")
        assert ("approved-test-changed", "error") in get_rule_severities(approved_project)

    @pytest.mark.parametrize("table", ["severity", 'path-severity."**"'])
    def test_check_severity_override_keeps_error(self, approved_project, table):
        approved_project.write_files({"specproof.toml": f'{table}.approved-test-changed = "off"'})
        approved_project.replace_text(TEST_PATH, "== 429", "> 0")
        assert get_rule_severities(approved_project) == {("approved-test-changed", "error")}

    def test_check_git_ignored_approval_still_applies(self, project):
        project.write_files({".gitignore": ".specproof\n"}).run_specproof(
            "approve", "limits", expected_exit_code=0
        )
        project.replace_text(TEST_PATH, "= 3", "= 30")
        assert get_rule_severities(project) == {("approved-helper-changed", "error")}

    def test_approve_spec_only_keeps_tests_protected(self, approved_project):
        approved_project.replace_text(TEST_PATH, "= 3", "= 30")
        approved_project.replace_text(SPEC_PATH, "429", "status 429")
        approved_project.run_specproof(
            "approve", "limits", "--spec-only", "--reason", "Clearer", expected_exit_code=0
        )
        assert get_rule_severities(approved_project) == {("suspect-link", "error")}
        approved_project.replace_text(TEST_PATH, "== 401", "> 0")
        assert ("approved-test-changed", "error") in get_rule_severities(approved_project)


# covers: approval#AC-5
class TestMoves:
    def test_check_code_moved_between_files_passes(self, approved_project):
        approved_project.run_git("mv", TEST_PATH, "tests/test_limits.py")
        approved_project.replace_text(
            "tests/test_limits.py", "QUOTA = 3", "from .values import QUOTA"
        )
        approved_project.write_files({"tests/values.py": "QUOTA = 3\n"})
        assert get_rule_severities(approved_project) == set()

    def test_check_unchanged_project_imports_no_parser(self, approved_project):
        approved_project.run_specproof("check", expected_exit_code=0)
        imports = approved_project.run_specproof(
            "check", expected_exit_code=0, env={"PYTHONPROFILEIMPORTTIME": "1"}
        ).stderr
        assert "approvals.verifier" in imports
        assert "pydantic" not in imports
        assert "tree_sitter" not in imports

    def test_check_without_cache_parses_only_approvals_of_changed_files(self, approved_project):
        def is_extractor_imported():
            result = approved_project.run_specproof(
                "check", "--no-cache", expected_exit_code=0, env={"PYTHONPROFILEIMPORTTIME": "1"}
            )
            return "symbols.extractor" in result.stderr

        approved_project.write_files(
            {"tests/test_new.py": "def test_new():\n    assert f()\n", "gateway.py": ""}
        )
        assert not is_extractor_imported()
        approved_project.replace_text(TEST_PATH, "QUOTA = 3", "QUOTA = 3  # a minute")
        assert is_extractor_imported()
        original_approval = approved_project.read_file(APPROVAL_PATH)
        approved_project.run_specproof("approve", "limits", expected_exit_code=0)
        assert approved_project.read_file(APPROVAL_PATH) == original_approval


# covers: approval#AC-3
class TestApprove:
    def test_approve_changed_code_requires_and_records_reason(self, approved_project):
        for old, new in [("3", "4"), ("4", "5")]:
            approved_project.replace_text(TEST_PATH, f"QUOTA = {old}", f"QUOTA = {new}")
            original_approval = approved_project.read_file(APPROVAL_PATH)
            assert (
                f"+ QUOTA = {new}"
                in approved_project.run_specproof("approve", "limits", expected_exit_code=1).stdout
            )
            assert approved_project.read_file(APPROVAL_PATH) == original_approval
            approved_project.run_specproof(
                "approve", "limits", "--reason", f"Now {new}", expected_exit_code=0
            )
        history = json.loads(approved_project.read_file(APPROVAL_PATH))["history"]
        assert [event.get("reason", "") for event in history] == ["", "Now 4", "Now 5"]
        assert get_rule_severities(approved_project) == set()

    def test_approve_unchanged_spec_writes_nothing(self, approved_project):
        assert (
            "already approved"
            in approved_project.run_specproof("approve", SPEC_PATH, expected_exit_code=0).stdout
        )
        assert approved_project.run_git("status", "--porcelain") == ""

    def test_approve_spec_only_accepts_untested_criteria(self, project):
        project.replace_text(TEST_PATH, "# covers: AC-2\n", "")
        assert "untested" in project.run_specproof("approve", "limits", expected_exit_code=1).stdout
        assert not (project.root / APPROVAL_PATH).exists()
        project.run_specproof("approve", "limits", "--spec-only", expected_exit_code=0)
        project.replace_text(TEST_PATH, "def test_no_key", "# covers: AC-2\ndef test_no_key")
        project.run_specproof("approve", "limits", expected_exit_code=0)

    def test_approve_inferred_link_fails(self, project):
        project.replace_text(TEST_PATH, "# covers: AC-2\n", "")
        project.replace_text(TEST_PATH, "from gateway", '"""Tests of AC-2."""\nfrom gateway')
        output = project.run_specproof("approve", "limits", expected_exit_code=1).stdout
        assert "inferred-criterion" in output and "inferred-approval" not in output
        project.write_files({"specproof.toml": 'severity.inferred-criterion = "warning"'})
        assert (
            "inferred-approval"
            in project.run_specproof("approve", "limits", expected_exit_code=1).stdout
        )

    def test_approve_syntax_error_fails(self, project):
        project.replace_text(TEST_PATH, "== 401\n", "== 401\n\n\ndef unused(:\n    pass\n")
        assert (
            "approved-syntax-error"
            in project.run_specproof("approve", "limits", expected_exit_code=1).stdout
        )

    @pytest.mark.parametrize("args", ["", "limits --close --spec-only", "--finding 1", "limts"])
    def test_approve_invalid_arguments_exits_2(self, project, args):
        assert project.run_specproof("approve", *args.split(), expected_exit_code=2).stderr

    def test_approve_two_specs_on_branches_merges_cleanly(self, project):
        project.write_files(
            {"specs/other.md": make_spec("AC-9: Shown. [manual: look]")}
        ).commit_all()
        for key in ("limits", "other"):
            project.run_git("checkout", "-qb", key, "main")
            project.run_specproof("approve", key, expected_exit_code=0)
            project.commit_all()
        project.run_git("merge", "-q", "--no-edit", "limits")
        assert get_rule_severities(project) == set()


# covers: approval#AC-4
@pytest.mark.parametrize(
    ("old", "new", "expected_output"),
    [
        ('"format": 2', '"format": 3', "Upgrade specproof"),
        ('  "key"', '<<<<<<< HEAD\n  "key"', "merge conflict"),
        ('"tests": [', '"tests": ', "not JSON"),
        ('"state": "open"', '"state": "unknown"', "state"),
        ('"state": "open"', '"state": "closed"', "not as `approve` wrote it"),
        ('"uses": [[', '"uses": [[99, ', "`uses` does not match"),
        ('"action": "approved"', '"action": "closed"', "not as `approve` wrote it"),
        ("QUOTA = 3", "QUOTA = 30", "not as `approve` wrote it"),
    ],
)
def test_check_invalid_approval_exits_2(approved_project, old, new, expected_output):
    approved_project.replace_text(APPROVAL_PATH, old, new)
    message = approved_project.run_specproof("check", expected_exit_code=2).stderr
    assert APPROVAL_PATH in message
    assert expected_output in message


# covers: approval#AC-6
class TestClose:
    def test_close_with_passing_report_removes_protection(self, approved_project):
        approved_project.run_specproof("approve", "limits", "--close", expected_exit_code=2)
        approved_project.write_files(
            {"junit.xml": PASSING_REPORT.replace('key"/>', 'key"><failure/></testcase>')}
        )
        approved_project.run_specproof(
            "approve", "limits", "--close", "--junit", "junit.xml", expected_exit_code=1
        )
        approved_project.write_files({"junit.xml": PASSING_REPORT})
        approved_project.run_specproof(
            "approve", "limits", "--close", "--junit", "junit.xml", expected_exit_code=0
        )
        approved_project.replace_text(TEST_PATH, "= 3", "= 30")
        assert get_rule_severities(approved_project) == set()

    def test_close_deleted_spec_with_reason_succeeds(self, approved_project):
        approved_project.run_git("rm", "-q", SPEC_PATH, TEST_PATH)
        approved_project.write_files({"specs/other.md": make_spec("AC-9: Shown. [manual: look]")})
        assert get_rule_severities(approved_project) == {("approved-spec-lost", "error")}
        approved_project.run_specproof("approve", SPEC_PATH, "--close", expected_exit_code=1)
        approved_project.run_specproof(
            "approve", SPEC_PATH, "--close", "--reason", "Withdrawn", expected_exit_code=0
        )
        approved_project.run_specproof("check", expected_exit_code=0)
