"""Runs every scenario in `tests/data/scenarios/`: a project, then commands with expectations."""

import json
import os
import shlex

import msgspec

from support.cases import Case, load_cases, parametrize_cases


class BaseProject(Case):
    files: dict[str, str]


class Step(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    setup_script: str = ""
    """Bash commands that run before specproof."""
    arguments: str
    expected_exit_codes: list[int]
    """Any one of these is correct."""
    expected_output: list[str] = []
    forbidden_output: list[str] = []
    expected_statuses: dict[str, str | list[str]] | None = None
    """For `report --format json`: the correct statuses of every criterion, by id or by ref."""


class Scenario(Case, kw_only=True):
    topic: str
    description: str
    base_project: str | None = None
    """An id in `scenario_projects.toml`. `files` adds to that project's files, or replaces them."""
    files: dict[str, str] = msgspec.field(default_factory=dict)
    step: list[Step]


BASE_FILES = {
    project.id: project.files for project in load_cases("scenario_projects.toml", BaseProject)
}


def assert_statuses(output, expected_statuses):
    is_qualified = any("#" in name for name in expected_statuses)
    statuses = {
        (f"{spec['key']}#" if is_qualified else "") + item["id"]: item["status"]
        for spec in json.loads(output)["specs"]
        for item in spec["criteria"]
    }
    assert statuses.keys() == expected_statuses.keys()
    for name, allowed in expected_statuses.items():
        assert statuses[name] in ([allowed] if isinstance(allowed, str) else allowed), name


# covers: gate#AC-1
@parametrize_cases("scenarios/*.toml", Scenario)
def test_scenario_gives_expected_exit_codes_and_output(repo, case):
    assert case.step
    files = (BASE_FILES[case.base_project] if case.base_project else {}) | case.files
    repo.write_files({name: text.encode() for name, text in files.items()}).commit_all("base")
    for step in case.step:
        for report in repo.root.glob("reports/*.xml"):
            os.utime(report)
        assert repo.run_command("bash", "-ec", step.setup_script).returncode == 0
        result = repo.run_specproof(*shlex.split(step.arguments))
        output = result.stdout + result.stderr
        assert result.returncode in step.expected_exit_codes, output
        assert [text for text in step.expected_output if text not in output] == []
        assert [text for text in step.forbidden_output if text in output] == []
        if step.expected_statuses is not None and result.returncode == 0:
            assert_statuses(result.stdout, step.expected_statuses)
