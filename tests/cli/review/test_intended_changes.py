import re

import pytest

TEST_PATH = "tests/test_quota.py"


@pytest.fixture
def status_branch(repo, files):
    """A branch on which the production code and the test of AC-1 replace 429 with 503."""

    def create_branch(*, is_tagged=True, is_approved=False):
        files["gateway.py"] = "def get(count):\n    return 429 if count else 401\n"
        repo.write_files(files)
        if not is_tagged:
            repo.replace_text(TEST_PATH, "# covers: AC-1\n", "")
        if is_approved:
            repo.run_specproof("approve", "limits", expected_exit_code=0)
        repo.commit_all().run_git("checkout", "-qb", "change")
        for path in ("gateway.py", TEST_PATH):
            repo.replace_text(path, "429", "503")
        return repo

    return create_branch


def accept_all_findings(repo):
    arguments = ("--all-findings", "--base", "main", "--reason", "Agreed")
    return repo.run_specproof("approve", *arguments, expected_exit_code=0)


# covers: review-intent#AC-2
def test_untagged_test_that_follows_production_is_warning(status_branch, list_findings):
    status_branch(is_tagged=False)
    assert list_findings() == ["warning changed-expectation"]


# covers: review-intent#AC-5
def test_tagged_test_is_error_until_its_criterion_changes(status_branch, list_findings):
    repo = status_branch()
    assert list_findings() == ["error changed-expectation"]
    repo.replace_text("specs/limits.md", "429", "503")
    assert "warning changed-expectation" in list_findings()


# covers: review-intent#AC-5
def test_approved_test_is_error_although_its_criterion_changes(status_branch, list_findings):
    status_branch(is_approved=True).replace_text("specs/limits.md", "429", "503")
    assert "error changed-expectation" in list_findings()


# covers: review-intent#AC-7
def test_helper_of_several_files_is_one_finding_with_one_id(repo, list_findings):
    test = "from helpers import check\n\n\ndef test_{0}():\n    check(get({0}))\n"
    files = {f"tests/test_{number}.py": test.format(number) for number in range(3)}
    repo.write_files(files | {"tests/helpers.py": "def check(reply):\n    assert reply == 200\n"})
    repo.commit_all().replace_text("tests/helpers.py", "== 200", "< 500")
    output = repo.run_specproof("review", "--base", "main", expected_exit_code=1).stdout
    assert "(and 2 more, because the shared test code at tests/helpers.py:2 changed)" in output
    [finding_id] = re.findall(r"--finding (\w+)", output)
    repo.run_specproof("approve", "--finding", finding_id, "--base", "main", "--reason", "Agreed")
    assert list_findings() == ["note loosened-check"]


# covers: review-intent#AC-7
def test_deleted_module_with_its_tests_is_one_note(repo, list_findings):
    names = ("send", "queue", "cancel")
    repo.write_files(
        {
            "fax.py": "".join(f"def {name}():\n    return '{name}ed'\n" for name in names),
            "tests/test_fax.py": "import fax\n"
            + "".join(f"def test_{name}():\n    assert fax.{name}()\n" for name in names),
        }
    )
    repo.commit_all().run_git("rm", "-q", "fax.py", "tests/test_fax.py")
    assert list_findings() == ["note deleted-test"]


# covers: review-intent#AC-8
def test_all_findings_is_one_record_that_a_changed_constant_voids(branch, list_findings):
    branch.replace_text(TEST_PATH, "== 429", "== STATUS\n\n\nSTATUS = 503")
    branch.replace_text(TEST_PATH, "== 401", ">= 400")
    assert "Accepted 2 findings" in accept_all_findings(branch).stdout
    assert len(list(branch.root.glob(".specproof/accepted/*"))) == 1
    assert list_findings() == ["note changed-expectation", "note loosened-check"]
    branch.replace_text(TEST_PATH, "503", "200")
    assert list_findings() == ["error changed-expectation", "note loosened-check"]


# covers: review-intent#AC-8
def test_all_findings_without_findings_writes_no_record(branch):
    assert "Accepted 0 findings" in accept_all_findings(branch).stdout
    assert not (branch.root / ".specproof/accepted").exists()
