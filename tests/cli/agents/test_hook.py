import json
import sys

import pytest

from support.repository import Repository, make_spec

TEST_PATH = "tests/test_limit.py"
SETTINGS_PATHS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/specproof.json",
}
COMPLETION_EVENTS = {
    "claude": "Stop",
    "codex": "Stop",
    "gemini": "AfterAgent",
    "cursor": "stop",
    "copilot": "agentStop",
}


@pytest.fixture(scope="module")
def approved_project(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("hook") / "project").write_files(
        {
            "specs/limit.md": make_spec("AC-1: The first request over the limit gets 429."),
            TEST_PATH: "# covers: AC-1\ndef test_over():\n    assert get() == 429\n",
            "src/app.py": "",
        }
    )
    repo.run_specproof("approve", "limit", expected_exit_code=0)
    (repo.root / "alias").symlink_to("tests")
    (repo.root.parent / "outside.py").symlink_to(repo.root / TEST_PATH)
    return repo


def run_hook(repo, call, expected_exit_code, cwd="."):
    text = call if isinstance(call, str) else json.dumps(call)
    result = repo.run_specproof(
        "hook", "run", stdin=text, expected_exit_code=expected_exit_code, cwd=cwd
    )
    is_json_agent = "toolName" in text or "workspace_roots" in text
    assert bool(result.stdout) == (is_json_agent and expected_exit_code == 2)
    assert bool(result.stderr) == bool(expected_exit_code)
    return result.stderr


def make_edit_call(path, **extra_fields):
    return {"tool_name": "Edit", "tool_input": {"file_path": path}, **extra_fields}


def make_patch(*headers):
    return "\n".join(["*** Begin Patch", *headers, "@@", "+x", "*** End Patch"])


CALL_FACTORIES = {
    "claude": lambda root, path: make_edit_call(f"{root}/{path}", cwd=str(root)),
    "codex": lambda root, path: {
        "tool_name": "apply_patch",
        "tool_input": {"command": make_patch("*** Add File: new.py", f"*** Update File: {path}")},
    },
    "codex shell": lambda root, path: {
        "tool_name": "Bash",
        "tool_input": {
            "command": f"apply_patch <<'EOF'\n{make_patch(f'*** Delete File: {path}')}\nEOF"
        },
    },
    "gemini": lambda root, path: {"tool_name": "replace", "tool_input": {"file_path": path}},
    "gemini bare name": lambda root, path: {
        "tool_name": "replace",
        "tool_input": {"file_path": path.rpartition("/")[2]},
    },
    "mcp": lambda root, path: {
        "tool_name": "mcp__filesystem__move_file",
        "tool_input": {"source": path, "destination": "other.py"},
    },
    "cursor on Windows": lambda root, path: (
        "\ufeff"
        + json.dumps(
            {
                "tool_name": "Delete",
                "tool_input": {"file_path": "c:\\work\\shop\\" + path.replace("/", "\\")},
                "workspace_roots": ["/C:/work/shop"],
            }
        )
    ),
    "copilot": lambda root, path: {"toolName": "edit", "toolArgs": json.dumps({"path": path})},
    "copilot patch": lambda root, path: {
        "toolName": "apply_patch",
        "toolArgs": make_patch("*** Update File: a.py", f"*** Move to: {path}"),
    },
}


# covers: workflow#AC-7
class TestEdits:
    @pytest.mark.parametrize("agent", CALL_FACTORIES)
    def test_hook_edit_by_any_agent_denies_only_approved_files(self, approved_project, agent):
        assert "specs/limit.md" in run_hook(
            approved_project,
            CALL_FACTORIES[agent](approved_project.root, TEST_PATH),
            expected_exit_code=2,
        )
        run_hook(
            approved_project,
            CALL_FACTORIES[agent](approved_project.root, "src/app.py"),
            expected_exit_code=0,
        )

    @pytest.mark.parametrize(
        "path",
        [
            "specs/limit.md",
            ".specproof/approved/limit.json",
            ".specproof/approved/forged.json",
            ".specproof/accepted/forged.json",
            ".specproof/run/manifest.json",
            f"src/../{TEST_PATH}",
            "alias/test_limit.py",
            "../outside.py",
            "tests",
        ],
    )
    def test_hook_any_form_of_protected_path_is_denied(self, approved_project, path):
        assert "is protected" in run_hook(
            approved_project, make_edit_call(path), expected_exit_code=2
        )

    @pytest.mark.parametrize(
        ("agent", "decision_field", "reason_field"),
        [
            ("copilot", "permissionDecision", "permissionDecisionReason"),
            ("cursor on Windows", "permission", "agent_message"),
        ],
    )
    def test_hook_denial_is_json_for_agents_that_ignore_stderr(
        self, approved_project, agent, decision_field, reason_field
    ):
        call = CALL_FACTORIES[agent](approved_project.root, TEST_PATH)
        stdin = call if isinstance(call, str) else json.dumps(call)
        answer = json.loads(approved_project.run_specproof("hook", "run", stdin=stdin).stdout)
        assert answer[decision_field] == "deny"
        assert "is protected" in answer[reason_field]

    def test_hook_relative_path_resolves_from_agent_directory(self, approved_project):
        call = make_edit_call("test_limit.py", cwd=str(approved_project.root / "tests"))
        assert "is protected" in run_hook(approved_project, call, expected_exit_code=2, cwd="..")

    @pytest.mark.parametrize(
        "call",
        [
            make_edit_call("tests/test_new.py"),
            {"tool_name": "mcp__editor__read_file", "tool_input": {"path": TEST_PATH}},
            {"tool_name": "Read", "tool_input": {"file_path": TEST_PATH}},
            {"toolName": "str_replace_editor", "toolArgs": {"command": "view", "path": TEST_PATH}},
            {
                "tool_name": "Write",
                "tool_input": {
                    "file_path": "a.md",
                    "content": make_patch(f"*** Update File: {TEST_PATH}"),
                },
            },
            {"tool_name": None, "tool_input": 3, "cwd": {}},
        ],
    )
    def test_hook_unrelated_call_prints_nothing(self, approved_project, call):
        assert run_hook(approved_project, call, expected_exit_code=0) == ""

    @pytest.mark.parametrize("text", ["", "{", "[]", "[" * 100_000])
    def test_hook_invalid_input_is_denied(self, repo, text):
        assert "not an agent's tool call" in run_hook(repo, text, expected_exit_code=2)

    def test_hook_denied_edit_imports_no_slow_module(self, approved_project):
        command = (sys.executable, "-X", "importtime", "-m", "specproof", "hook", "run")
        imports = approved_project.run_command(
            *command, stdin=json.dumps(make_edit_call(TEST_PATH))
        ).stderr
        assert "is protected" in imports
        assert not [
            name for name in ("msgspec", "pydantic", "specproof.services") if name in imports
        ]


# covers: workflow#AC-8
class TestShell:
    @pytest.mark.parametrize(
        "call",
        [
            {"tool_name": "Bash", "tool_input": {"command": "specproof approve limit"}},
            {"tool_name": "shell", "tool_input": {"command": ["bash", "-lc", "specproof approve"]}},
            {"toolName": "bash", "toolArgs": '{"command": "specproof approve limit"}'},
        ],
    )
    def test_hook_approve_command_is_denied(self, repo, call):
        assert "Only a human reviewer" in run_hook(repo, call, expected_exit_code=2)


# covers: workflow#AC-9
class TestInstall:
    @pytest.mark.parametrize("agent", SETTINGS_PATHS)
    def test_install_second_run_changes_nothing(self, repo, agent):
        repo.run_specproof("hook", "install", agent, expected_exit_code=0)
        installed_settings = repo.read_file(SETTINGS_PATHS[agent])
        assert (
            "already" in repo.run_specproof("hook", "install", agent, expected_exit_code=0).stdout
        )
        assert repo.read_file(SETTINGS_PATHS[agent]) == installed_settings
        assert installed_settings.count('"specproof hook run"') == 2
        assert COMPLETION_EVENTS[agent] in json.loads(installed_settings)["hooks"]

    def test_install_over_earlier_hook_extends_it_with_same_program(self, repo):
        handler = {"command": "uv run specproof hook run", "type": "command"}
        entry = {"matcher": "Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell", "hooks": [handler]}
        repo.write_files({SETTINGS_PATHS["claude"]: json.dumps({"hooks": {"PreToolUse": [entry]}})})
        repo.run_specproof("hook", "install", "claude", expected_exit_code=0)
        hooks = json.loads(repo.read_file(SETTINGS_PATHS["claude"]))["hooks"]
        assert [entry["matcher"].split("|")[-2:] for entry in hooks["PreToolUse"]] == [
            ["Monitor", "mcp__.*"]
        ]
        assert hooks["Stop"] == [{"hooks": [handler | {"timeout": 60}]}]

    def test_install_existing_settings_keeps_content_and_formatting(self, repo):
        existing_entry = {"matcher": "Bash", "hooks": [{"type": "command", "command": "审计"}]}
        old_settings = {
            "model": "x",
            "hooks": {"Stop": [], "PreToolUse": [existing_entry]},
            "env": {"A": "1"},
        }
        text = json.dumps(old_settings, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
        repo.write_files({SETTINGS_PATHS["claude"]: text.encode("utf-8-sig")})
        repo.run_specproof("hook", "install", "claude", expected_exit_code=0)
        repo.run_specproof(
            "hook", "install", "claude", "--program", "uv run specproof", expected_exit_code=0
        )
        data = (repo.root / SETTINGS_PATHS["claude"]).read_bytes()
        new_settings = json.loads(data)
        added_entry = new_settings["hooks"]["PreToolUse"].pop()
        assert new_settings["hooks"]["Stop"].pop()["hooks"][0]["command"].startswith("uv run")
        assert new_settings == old_settings
        assert added_entry["hooks"][0]["command"] == "uv run specproof hook run"
        assert data.startswith(b'{\r\n\t"model"') and "审计".encode() in data

    @pytest.mark.parametrize("text", ["{} // mine", "[]", '{"a": 1, "a": 2}', '{"hooks": []}'])
    def test_install_invalid_settings_leaves_file_unmodified(self, repo, text):
        repo.write_files({SETTINGS_PATHS["gemini"]: text})
        message = repo.run_specproof("hook", "install", "gemini", expected_exit_code=2).stderr
        assert SETTINGS_PATHS["gemini"] in message and "specproof hook run" in message
        assert repo.read_file(SETTINGS_PATHS["gemini"]) == text
