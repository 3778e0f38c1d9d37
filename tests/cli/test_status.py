import json

import pytest

from specproof import api
from specproof.services.brief import build_brief

from support.lifecycle_project import (
    FILES,
    SPEC_PATH,
    TEST_PATH,
    approve_spec,
    record_passing_run,
    write_report,
)
from support.repository import make_spec


@pytest.fixture
def project(repo):
    repo.write_files(FILES).commit_all().run_git("checkout", "-qb", "feature")
    return repo


def get_step(repo):
    [status] = api.list_spec_statuses(api.open_project(repo.root))
    return status.state, status.next.removeprefix("specproof ")


# covers: lifecycle#AC-9
class TestStatus:
    def test_each_state_has_its_next_command(self, project):
        assert get_step(project) == ("unapproved", "approve limit")
        (project.root / TEST_PATH).unlink()
        assert get_step(project) == ("unapproved", "approve limit --spec-only")
        approve_spec(project, action="approved-spec")
        assert get_step(project) == ("spec-approved", "brief limit --for tests")
        project.write_files(FILES)
        assert get_step(project) == ("spec-approved", "run limit --stage red")
        record_passing_run(project, "red")
        assert get_step(project) == ("spec-approved", "approve limit")
        approve_spec(project)
        assert get_step(project) == ("tests-approved", "run limit")
        record_passing_run(project)
        assert get_step(project) == ("passing", "review limit --base main")
        project.commit_all().run_git("branch", "-f", "main")
        assert get_step(project) == ("passing", "approve limit --close")
        junit = write_report(project, test_over_limit="pass", test_within_limit="pass")
        approve_spec(project, action="closed", junit=junit)
        assert get_step(project) == ("closed", "")

    def test_amended_criterion_returns_to_spec_approved(self, project):
        approve_spec(project)
        project.replace_text(SPEC_PATH, "429", "503")
        assert get_step(project) == ("changed", "approve limit --spec-only")
        approve_spec(project, action="approved-spec", reason="Use 503")
        assert get_step(project) == ("spec-approved", "brief limit --for tests")
        project.replace_text(TEST_PATH, "429", "503")
        record_passing_run(project, "red")
        assert get_step(project) == ("spec-approved", "approve limit --reason 'Use 503'")

    def test_added_criterion_without_approved_test_is_spec_approved(self, project):
        approve_spec(project)
        project.replace_text(SPEC_PATH, "- AC-2", "- AC-3: A ban gets 403.\n- AC-2")
        approve_spec(project, action="approved-spec")
        assert get_step(project) == ("spec-approved", "brief limit --for tests")

    def test_deleted_spec_is_changed(self, project):
        approve_spec(project)
        (project.root / SPEC_PATH).unlink()
        assert get_step(project) == ("changed", f"approve {SPEC_PATH} --close --reason Withdrawn")

    def test_text_lists_active_specs_and_json_lists_all(self, project):
        project.run_git("config", "user.name", "Ada")
        approve_spec(project)
        project.write_files({f"specs/s{n}.md": make_spec(f"AC-9{n}: It is {n}.") for n in range(6)})
        lines = project.run_specproof("status", expected_exit_code=0).stdout.splitlines()
        assert lines[0].startswith(f"limit: tests-approved  {SPEC_PATH}  (Ada, ")
        assert lines[2:] == [
            "  Next: specproof run limit",
            "6 unapproved specs (--verbose lists them)",
        ]
        report = json.loads(project.run_specproof("status", "--format", "json").stdout)
        assert len(report["specs"]) == 7

    @pytest.mark.parametrize(
        ("format_name", "expected_text"),
        [
            ("terminal", "[tests-approved]"),
            ("markdown", " | tests-approved |\n"),
            ("json", '"tests-approved"'),
        ],
    )
    def test_matrix_shows_approval_state(self, project, format_name, expected_text):
        approve_spec(project)
        assert expected_text in project.run_specproof("report", "--format", format_name).stdout


# covers: lifecycle#AC-12
@pytest.mark.parametrize(
    ("role", "command"),
    [
        ("tests", "`specproof run limit --stage red`"),
        ("implement", "`specproof run limit`"),
        ("review", "--base main`"),
    ],
)
def test_brief_has_real_arguments_and_reports_changed_design(project, role, command):
    approve_spec(project)
    project.replace_text(SPEC_PATH, "in memory", "in Redis")
    brief = build_brief(api.open_project(project.root), "limit", role)
    assert command in brief
    assert "approved an earlier version of the spec" in brief
    assert "the Design section of limit changed after approval" in brief
