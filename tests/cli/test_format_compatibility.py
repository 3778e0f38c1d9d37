"""Files that specproof 0.1.0 wrote still work. `tests/data/format_1/README.md` lists them."""

import json
import shutil

import pytest

from support.repository import DATA_DIRECTORY

FIXTURES = DATA_DIRECTORY / "format_1"
TEST_FILE = "tests/test_quota.py"
REVIEW = ("review", "--base", "main")
ACCEPTED_RULES = ["changed-expectation", "loosened-check", "new-exemption", "out-of-scope"]


@pytest.fixture
def project(repo):
    shutil.copytree(FIXTURES / "project", repo.root, dirs_exist_ok=True)
    repo.commit_all().run_git("checkout", "-qb", "change")
    return repo


@pytest.fixture
def weakened_project(project):
    """The change that the stored acceptances and loop state were written for."""
    source = project.read_file(TEST_FILE).replace("== 429", ">= 400", 1)
    project.write_files(
        {TEST_FILE: source.replace("LIMIT = 3", "LIMIT = 5"), "billing/invoice.py": "DUE = 14\n"}
    )
    project.replace_text(
        "specs/limits.md", "gets 200.", "gets 200. <!-- specproof: ignore vague-wording -->"
    )
    return project


def list_rules(repo, severity, *arguments):
    findings = repo.get_findings(*arguments)
    return sorted(finding["rule"] for finding in findings if finding["severity"] == severity)


# covers: approval#AC-2, approval#AC-5
def test_stored_approval_fails_check_only_after_token_change(project):
    shutil.copytree(FIXTURES / "approved", project.root / ".specproof/approved")
    project.run_specproof("check", "--strict", expected_exit_code=0)
    project.replace_text(TEST_FILE, "LIMIT = 3", "LIMIT = 3  # per minute")
    project.run_specproof("check", "--strict", expected_exit_code=0)
    project.replace_text(TEST_FILE, "LIMIT = 3", "LIMIT = 5")
    assert "LIMIT" in project.run_specproof("check", expected_exit_code=1).stdout


# covers: lifecycle#AC-8
def test_stored_approval_guards_sections_only_after_reapproval(project):
    shutil.copytree(FIXTURES / "approved", project.root / ".specproof/approved")
    project.replace_text("specs/limits.md", "billing/", "payments/")
    project.run_specproof("check", "--strict", expected_exit_code=0)
    edit = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": TEST_FILE}})
    project.run_specproof("hook", "run", stdin=edit, expected_exit_code=2)
    project.run_specproof("approve", "limits", expected_exit_code=0)
    approval = json.loads(project.read_file(".specproof/approved/specs--limits.json"))
    assert (approval["format"], approval["history"][0]["content"]) == (2, "4db1919366479742")
    project.replace_text("specs/limits.md", "payments/", "billing/")
    assert list_rules(project, "error", "check") == ["approved-section-changed"]


# covers: lifecycle#AC-8
def test_stored_approval_keeps_its_tests_after_spec_only_reapproval(project):
    shutil.copytree(FIXTURES / "approved", project.root / ".specproof/approved")
    project.replace_text("specs/limits.md", "gets 429", "gets 503")
    assert list_rules(project, "error", "check") == ["approved-item-changed"]
    project.run_specproof(
        "approve", "limits", "--spec-only", "--reason", "503", expected_exit_code=0
    )
    project.replace_text(TEST_FILE, "LIMIT = 3", "LIMIT = 5")
    assert list_rules(project, "error", "check") == ["approved-helper-changed", "suspect-link"]


# covers: approval#AC-10
def test_stored_acceptances_turn_their_findings_into_notes(weakened_project):
    assert list_rules(weakened_project, "error", *REVIEW) == ACCEPTED_RULES
    shutil.copytree(FIXTURES / "accepted", weakened_project.root / ".specproof/accepted")
    assert list_rules(weakened_project, "note", *REVIEW) == ACCEPTED_RULES
    weakened_project.run_specproof(*REVIEW, "--strict", expected_exit_code=0)


# covers: approval#AC-10
@pytest.mark.parametrize(
    ("path", "old", "new", "expected_rule"),
    [
        pytest.param(TEST_FILE, ">= 400", ">= 200", "loosened-check", id="looser-assertion"),
        pytest.param(TEST_FILE, "== 429", ">= 400", "loosened-check", id="same-edit-in-other-test"),
        pytest.param(TEST_FILE, "LIMIT = 5", "LIMIT = 6", "changed-expectation", id="constant"),
        pytest.param("billing/invoice.py", "14", "7", "out-of-scope", id="file-content"),
        pytest.param(
            "specs/limits.md", "vague-wording", "untested-criterion", "new-exemption", id="rule"
        ),
    ],
)
def test_stored_acceptances_do_not_accept_other_change(
    weakened_project, path, old, new, expected_rule
):
    shutil.copytree(FIXTURES / "accepted", weakened_project.root / ".specproof/accepted")
    weakened_project.replace_text(path, old, new)
    assert list_rules(weakened_project, "error", *REVIEW) == [expected_rule]


# covers: approval#AC-11
def test_stored_loop_state_retains_round_count_and_reason(weakened_project):
    shutil.copytree(
        FIXTURES / "loop", weakened_project.root / ".git/specproof/.state", dirs_exist_ok=True
    )
    output = weakened_project.run_specproof(*REVIEW, "--loop", "--verbose").stdout
    assert "Round 2 of" in output
    assert "Any client error is valid" in output


# covers: gate#AC-7
def test_stored_baseline_accepts_only_its_gaps(project):
    shutil.copy(FIXTURES / "baseline.json", project.root)
    project.replace_text(TEST_FILE, "# covers: AC-2\n", "")
    project.run_specproof("check", "--strict", "--baseline", "baseline.json", expected_exit_code=0)
    project.replace_text(TEST_FILE, "# covers: AC-3\n", "")
    result = project.run_specproof("check", "--baseline", "baseline.json", expected_exit_code=1)
    assert "AC-3 has no test" in result.stdout
    assert "AC-2 has no test" not in result.stdout


# covers: output#AC-11
@pytest.mark.parametrize(
    ("template", "arguments", "expected_text"),
    [
        ("findings.md", "check --format markdown", "untested-criterion"),
        ("findings.md", "review --base main --format markdown", "loosened-check"),
        ("report/report.md", "report --format markdown --base main --junit junit.xml", "AC-2"),
        ("report/page.html", "report --format html --junit junit.xml", "AC-2"),
        ("brief/tests.md", "brief limits --for tests", "each of: AC-2"),
        ("brief/implement.md", "brief limits --for implement --junit junit.xml", "[failed]"),
        ("brief/review.md", "brief limits --for review", "Since then"),
        ("scaffold/pytest.py.jinja", "scaffold limits --framework pytest", "limits#AC-2"),
        ("scaffold/junit5.java.jinja", "scaffold limits --framework junit5", "limits#AC-2"),
        ("scaffold/vitest.ts.jinja", "scaffold limits --framework vitest", "limits#AC-2"),
        ("scaffold/jest.js.jinja", "scaffold limits --framework jest", "limits#AC-2"),
        ("scaffold/go.go.jinja", "scaffold limits --framework go", "limits#AC-2"),
    ],
)
def test_copied_template_renders(weakened_project, template, arguments, expected_text):
    repo = weakened_project
    shutil.copytree(FIXTURES / "templates", repo.root / "custom")
    shutil.copytree(FIXTURES / "approved", repo.root / ".specproof/approved")
    repo.replace_text(TEST_FILE, "# covers: AC-2\n", "")
    failure = '<testcase classname="tests.test_quota" name="test_over_limit"><failure/></testcase>'
    repo.write_files(
        {
            "specproof.toml": 'templates = "custom"\nexclude = ["custom"]',
            "junit.xml": f"<testsuite>{failure}</testsuite>",
            f"custom/{template}": f"CUSTOM\n{repo.read_file(f'custom/{template}')}".encode(),
        }
    )
    if arguments.startswith("review"):  # It uses the templates of its base.
        repo.run_git("add", "specproof.toml", "custom")
        repo.run_git("commit", "-qm", "Add templates")
        arguments = arguments.replace("main", "HEAD")
    result = repo.run_specproof(*arguments.split())
    assert result.stdout.startswith("CUSTOM\n"), result.stderr
    assert expected_text in result.stdout


# covers: output#AC-11
@pytest.mark.parametrize("language", ["en", "zh"])
def test_copied_spec_template_renders(project, language):
    shutil.copytree(FIXTURES / "templates", project.root / "custom")
    project.write_files({"specproof.toml": 'templates = "custom"\nexclude = ["custom"]'})
    project.run_specproof("new", "login", "--language", language, expected_exit_code=0)
    assert project.read_file("specs/login.md").count("\n## ") == 7
