import json

import pytest

from specproof.agents.hook.completion import get_block_reason
from specproof.agents.hook.tool_calls import parse_event

from support.lifecycle_project import (
    APPROVAL_PATH,
    FILES,
    SPEC_PATH,
    TEST_PATH,
    approve_spec,
    record_passing_run,
)


@pytest.fixture
def project(repo):
    approve_spec(repo.write_files(FILES).commit_all())
    return repo.commit_all()


def get_reason(repo, **fields):
    event = {"hook_event_name": "Stop", "cwd": str(repo.root), **fields}
    return get_block_reason(parse_event(json.dumps(event).encode()))


# covers: lifecycle#AC-10
class TestBlocking:
    @pytest.mark.parametrize(
        ("event", "decision", "reason_field"),
        [
            ({"hook_event_name": "Stop", "stop_hook_active": True}, "block", "reason"),
            ({"hook_event_name": "AfterAgent", "timestamp": "2026-01-01"}, "deny", "reason"),
            ({"hook_event_name": "stop", "loop_count": 0}, None, "followup_message"),
            ({"stopReason": "end_turn", "sessionId": "1", "timestamp": 1}, "block", "reason"),
        ],
        ids=["claude and codex", "gemini", "cursor", "copilot"],
    )
    def test_answer_has_only_fields_of_agent(self, project, event, decision, reason_field):
        project.replace_text("api.py", "> 3", ">= 4")
        result = project.run_specproof("hook", "run", stdin=json.dumps(event), expected_exit_code=0)
        answer = json.loads(result.stdout)
        assert "`specproof run limit`" in answer.pop(reason_field)
        assert answer == ({"decision": decision} if decision else {})

    def test_changed_code_blocks_until_current_run_passes(self, project):
        project.write_files({"NOTES.md": "Read the code.", ".claude/settings.json": "{}"})
        assert get_reason(project) == ""
        project.replace_text("api.py", "> 3", ">= 4")
        assert "no current run passes" in get_reason(project.commit_all())
        assert get_reason(project, status="aborted") == ""
        record_passing_run(project)
        assert get_reason(project) == ""
        project.replace_text("api.py", ">= 4", ">= 400")
        assert "no current run passes" in get_reason(project)

    def test_edited_test_blocks_despite_passing_run(self, project):
        project.replace_text(TEST_PATH, "== 429", "> 0")
        record_passing_run(project)
        assert f"{TEST_PATH}:5: test_over_limit changed" in get_reason(project)

    def test_rewriting_suspect_test_does_not_block(self, project):
        project.replace_text(SPEC_PATH, "429", "503")
        approve_spec(project, action="approved-spec", reason="Use 503")
        project.replace_text(TEST_PATH, "429", "503")
        assert get_reason(project) == ""

    def test_corrupt_approval_blocks(self, project):
        project.write_files({APPROVAL_PATH: "{"})
        assert f"{APPROVAL_PATH} is corrupt" in get_reason(project)

    def test_project_below_working_directory_is_checked(self, project):
        project.write_files({"shop/specproof.toml": ""})
        project.run_git("mv", ".specproof", "specs", "tests", "api.py", "shop")
        project.commit_all().replace_text("shop/api.py", "> 3", ">= 4")
        assert "`specproof -C shop run limit`" in get_reason(project)


# covers: lifecycle#AC-11
def test_agent_stops_after_max_rounds_until_files_or_session_change(project):
    project.write_files({"specproof.toml": "max-rounds = 2"})
    assert [bool(get_reason(project)) for _ in range(4)] == [True, True, False, False]
    project.write_files({"other.py": ""})
    assert [bool(get_reason(project)) for _ in range(3)] == [True, True, False]
    assert get_reason(project, session_id="second")
