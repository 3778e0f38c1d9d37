"""An approval through the later changes of its spec. Runs in process, for speed."""

import json

import pytest

from specproof import api
from specproof.services.approve import ApproveOptions, approve_specs
from specproof.services.report import build_report_matrix

from support.lifecycle_project import (
    APPROVAL_PATH,
    FILES,
    SPEC_PATH,
    TEST_PATH,
    approve_spec,
    list_failing_rules,
    write_report,
)
from support.repository import make_spec

NEW_TEST = (
    "from api import get_status\n\n\n# covers: {}\ndef test_ban():\n    assert get_status(99)\n"
)


@pytest.fixture
def project(repo):
    return repo.write_files(FILES)


@pytest.fixture
def approved_project(project):
    assert approve_spec(project) == "recorded"
    return project


@pytest.fixture
def closed_project(approved_project):
    junit = write_report(approved_project, test_over_limit="pass", test_within_limit="pass")
    assert approve_spec(approved_project, action="closed", junit=junit) == "recorded"
    return approved_project


# covers: lifecycle#AC-1
class TestSuspectLink:
    @pytest.fixture
    def suspect_project(self, approved_project):
        approved_project.replace_text(SPEC_PATH, "gets 429", "gets 503")
        approve_spec(approved_project, action="approved-spec", reason="Use 503")
        return approved_project

    def test_link_is_suspect_until_tests_are_approved(self, suspect_project):
        suspect_project.write_files({"specproof.toml": 'severity.suspect-link = "off"'})
        approve_spec(suspect_project, action="approved-spec", reason="Again")
        assert list_failing_rules(suspect_project) == ["suspect-link"]
        suspect_project.replace_text(TEST_PATH, "429", "503")
        assert list_failing_rules(suspect_project) == ["suspect-link"]
        assert approve_spec(suspect_project) == "reason-required"
        assert approve_spec(suspect_project, reason="Use 503") == "recorded"
        assert list_failing_rules(suspect_project) == []

    def test_restored_text_clears_suspect_link(self, suspect_project):
        suspect_project.replace_text(SPEC_PATH, "gets 503", "gets 429")
        approve_spec(suspect_project, action="approved-spec", reason="Undo")
        assert list_failing_rules(suspect_project) == []

    def test_removed_and_reused_id_is_suspect(self, approved_project):
        approved_project.replace_text(
            SPEC_PATH, "- AC-1 (REQ-1): The fourth request gets 429.\n", ""
        )
        approve_spec(approved_project, action="approved-spec", reason="Withdrawn")
        approved_project.replace_text(SPEC_PATH, "- AC-2", "- AC-1: A ban gets 403.\n- AC-2")
        approve_spec(approved_project, action="approved-spec")
        assert list_failing_rules(approved_project) == ["suspect-link"]

    def test_closing_suspect_link_requires_reason(self, suspect_project):
        junit = write_report(suspect_project, test_over_limit="pass", test_within_limit="pass")
        assert approve_spec(suspect_project, action="closed", junit=junit) == "reason-required"

    @pytest.mark.parametrize(("outcome", "is_error"), [("fail", False), ("pass", True)])
    def test_red_stage_accepts_only_failing_suspect_test(self, suspect_project, outcome, is_error):
        junit = write_report(suspect_project, test_over_limit=outcome, test_within_limit="pass")
        rules = list_failing_rules(suspect_project, junit=junit, stage="red")
        assert ("suspect-link" in rules) == is_error

    def test_hook_allows_edit_of_suspect_test_but_not_of_spec(self, suspect_project):
        for path, exit_code in ((TEST_PATH, 0), (SPEC_PATH, 2)):
            edit = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": path}})
            assert suspect_project.run_specproof("hook", "run", stdin=edit).returncode == exit_code

    def test_criterion_changed_after_closing_is_suspect(self, closed_project):
        closed_project.replace_text(SPEC_PATH, "gets 429", "gets 503")
        assert list_failing_rules(closed_project) == ["suspect-link"]
        matrix = build_report_matrix(api.open_project(closed_project.root), api.TraceOptions())
        assert [item.is_suspect for item in matrix.specs[0].criteria] == [True, False]


# covers: lifecycle#AC-2
class TestSections:
    @pytest.mark.parametrize(
        ("old", "new"),
        [
            ("each client", "some clients"),
            ("- Distributed coordination.\n", ""),
            ("in memory", "in Redis"),
            ("## Design", "## Earlier ideas"),
            ("- [ ] Write the limiter.", "- [x] ~~Write the limiter.~~"),
            ("| 60 |", "| 600 |"),
            ("按客户端", "按地址"),
            ("## Acceptance criteria\n", "## Acceptance criteria\n\nNone of these is required.\n"),
            ("A fixed window, in memory.", "<!-- A fixed window, in memory. -->"),
        ],
    )
    def test_changed_text_fails_until_approved_with_reason(self, approved_project, old, new):
        approved_project.replace_text(SPEC_PATH, old, new)
        assert list_failing_rules(approved_project) == ["approved-section-changed"]
        assert approve_spec(approved_project, action="approved-spec") == "reason-required"
        approve_spec(approved_project, action="approved-spec", reason="Intended")
        assert list_failing_rules(approved_project) == []

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            ("- [ ] Write", "- [x] Write"),
            ("- [ ] Write", "1. [X] Write"),
            ("- Distributed", "* Distributed"),
            ("A fixed window, in", "A **fixed** window,\nin"),
            ("## Design", "Design\n------"),
            ("| Seconds | 60 |", "|Seconds|   60|"),
            ("| --- | --- |", "| :-- | ------: |"),
            ("按客户端", "按客户\n端"),
            ("## Design\n", "## Design\n\n<!-- Ask\nthe team. -->\n"),
            ("the limiter.\n", "the limiter.\n\n## Notes\n\nDone, with Redis.\n"),
            ("# Request limit\n", "\ufeff# Request limit\n\n## Context\n\nClients retry.\n"),
            ("\n", "\r\n"),
        ],
    )
    def test_formatting_and_other_sections_pass(self, approved_project, old, new):
        approved_project.replace_text(SPEC_PATH, old, new)
        assert list_failing_rules(approved_project) == []

    def test_wrapped_item_with_nested_item_passes(self, project):
        project.replace_text(SPEC_PATH, "\n- AC-2", "\n  - AC-2")
        assert approve_spec(project) == "recorded"
        project.replace_text(SPEC_PATH, "fourth request", "fourth\n  request")
        assert list_failing_rules(project) == []

    def test_added_group_of_criteria_needs_no_reason(self, approved_project):
        group = "\n### Bans\n\n- AC-3 (REQ-1): A ban is shown. [manual: look]\n\n## Plan"
        approved_project.replace_text(SPEC_PATH, "\n## Plan", group)
        assert list_failing_rules(approved_project) == ["unapproved-item"]
        assert approve_spec(approved_project, action="approved-spec") == "recorded"


# covers: lifecycle#AC-3
def test_approved_draft_is_guarded_and_not_gated(project):
    draft = "---\nspecproof: draft\n---\n" + make_spec("AC-7: The first request gets 200.")
    project.write_files({"specs/tiers.md": draft})
    with pytest.raises(api.InputError, match="--spec-only"):
        approve_specs(api.open_project(project.root), ApproveOptions(specs=["tiers"]))
    assert approve_spec(project, "tiers", action="approved-spec") == "recorded"
    assert list_failing_rules(project) == []
    project.replace_text("specs/tiers.md", "first", "tenth")
    assert list_failing_rules(project) == ["approved-item-changed"]
    project.write_files({"specs/tiers.md": make_spec("AC-7: The first request gets 200.")})
    assert list_failing_rules(project) == ["untested-criterion"]


# covers: lifecycle#AC-4
class TestClosedApproval:
    @pytest.mark.parametrize(
        ("path", "old", "new"), [(SPEC_PATH, "in memory", "in Redis"), (TEST_PATH, "==", ">=")]
    )
    def test_change_passes_check_and_needs_reason_to_approve(self, closed_project, path, old, new):
        closed_project.replace_text(path, old, new)
        assert list_failing_rules(closed_project) == []
        assert approve_spec(closed_project) == "reason-required"
        assert approve_spec(closed_project, reason="Intended") == "recorded"

    def test_spec_only_reopening_guards_tests_only_after_their_approval(self, closed_project):
        approve_spec(closed_project, action="approved-spec")
        closed_project.replace_text(TEST_PATH, "==", ">=")
        assert list_failing_rules(closed_project) == []
        closed_project.replace_text(TEST_PATH, ">=", "==")
        approve_spec(closed_project)
        closed_project.replace_text(TEST_PATH, "== 429", ">= 429")
        assert list_failing_rules(closed_project) == ["approved-test-changed"]


# covers: lifecycle#AC-5
@pytest.mark.parametrize(("outcome", "expected"), [("pass", []), ("fail", ["failed-criterion"])])
def test_shipped_criterion_must_pass_at_red(closed_project, outcome, expected):
    closed_project.replace_text(SPEC_PATH, "- AC-2", "- AC-3 (REQ-1): A ban gets 403.\n- AC-2")
    closed_project.write_files({"tests/test_ban.py": NEW_TEST.format("AC-3")})
    for action in ("approved-spec", "approved"):
        approve_spec(closed_project, action=action)
        junit = write_report(
            closed_project, test_over_limit=outcome, test_within_limit="pass", test_ban="fail"
        )
        assert list_failing_rules(closed_project, junit=junit, stage="red") == expected


# covers: lifecycle#AC-6
class TestIdCollision:
    @pytest.fixture
    def colliding_project(self, approved_project):
        spec = make_spec("AC-1: A ban gets 403.") + f"\n## Plan\n\nExtend `{TEST_PATH}`.\n"
        return approved_project.write_files({"specs/api.md": spec})

    def test_approved_tag_keeps_its_target(self, colliding_project):
        assert list_failing_rules(colliding_project, specs=["limit"]) == []
        assert list_failing_rules(colliding_project) == ["untested-criterion"]
        colliding_project.run_git("add", "-A")
        colliding_project.run_git("mv", TEST_PATH, "tests/test_moved.py")
        assert list_failing_rules(colliding_project, specs=["limit"]) == []

    def test_new_test_does_not_inherit_approved_target(self, colliding_project):
        colliding_project.write_files({TEST_PATH: FILES[TEST_PATH] + NEW_TEST.format("AC-1")})
        matrix = api.build_matrix(api.open_project(colliding_project.root))
        assert "limit#AC-1" not in [link.target.ref for link in matrix.tests[-1].links]

    def test_qualified_tag_overrides_approved_target(self, colliding_project):
        colliding_project.replace_text(TEST_PATH, "AC-1", "api#AC-1")
        assert "approved-test-lost" in list_failing_rules(colliding_project)


# covers: lifecycle#AC-7
def test_approval_file_lists_approver_then_criteria_with_tests(project):
    project.run_git("config", "user.name", "Zoë 李")
    approve_spec(project)
    junit = write_report(project, test_over_limit="pass", test_within_limit="pass")
    approve_spec(project, action="closed", junit=junit)
    text = project.read_file(APPROVAL_PATH)
    approval = json.loads(text)
    assert list(approval)[4:6] == ["history", "items"]
    assert '"approver": "Zoë 李"' in text
    assert approval["items"][1]["tests"] == [
        {
            "id": f"{TEST_PATH}::test_over_limit",
            "result": "passed",
            "source": ["def test_over_limit():", "    assert get_status(4) == 429"],
        }
    ]
    assert text.count("\n") <= 60
