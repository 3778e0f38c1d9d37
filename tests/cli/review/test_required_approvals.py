import pytest

from specproof import api

from support.lifecycle_project import FILES, SPEC_PATH, TEST_PATH, approve_spec, write_report
from support.repository import make_spec


@pytest.fixture
def project(repo):
    repo.write_files(FILES | {"specproof.toml": "require-approval = true"}).commit_all()
    repo.run_git("checkout", "-qb", "feature")
    return repo


def list_errors(repo, *specs):
    findings = api.review_change(api.open_project(repo.root), "main", specs).findings
    return sorted(finding.rule for finding in findings if finding.severity == "error")


def close_approval(repo):
    junit = write_report(repo, test_over_limit="pass", test_within_limit="pass")
    assert approve_spec(repo, action="closed", junit=junit) == "recorded"


# covers: lifecycle#AC-13
class TestRequireApproval:
    def test_added_spec_fails_until_approved(self, project):
        assert list_errors(project) == []
        project.write_files({"specs/tiers.md": make_spec("AC-7: The first request gets 200.")})
        assert list_errors(project, "limit") == ["unapproved-spec"]
        approve_spec(project, "tiers", action="approved-spec")
        assert list_errors(project) == []

    def test_edit_after_closing_fails_unless_text_is_unguarded(self, project):
        approve_spec(project)
        close_approval(project)
        project.replace_text(SPEC_PATH, "[ ]", "[x]")
        assert list_errors(project) == []
        project.replace_text(SPEC_PATH, "in memory", "in Redis")
        assert list_errors(project) == ["unapproved-spec"]

    def test_change_cannot_disable_setting(self, project):
        project.write_files({"specproof.toml": ""}).replace_text(SPEC_PATH, "memory", "Redis")
        assert list_errors(project) == ["loosened-setting", "unapproved-spec"]


# covers: lifecycle#AC-2
def test_section_changed_after_approval_commit_fails_review(project):
    approve_spec(project)
    project.commit_all().replace_text(SPEC_PATH, "in memory", "in Redis")
    assert "approved-section-changed" in list_errors(project)


# covers: lifecycle#AC-4
def test_reason_does_not_cover_change_after_closing(project):
    project.replace_text(TEST_PATH, "== 429", "in (429, 503)")
    approve_spec(project, reason="Either status")
    close_approval(project)
    assert list_errors(project) == []
    project.replace_text(TEST_PATH, "(429, 503)", "(200, 429, 503)")
    assert list_errors(project) == ["loosened-check"]
