"""The shell steps of the GitHub action and of the GitLab recipe."""

import json
import re
import shutil
import sys

import pytest
import yaml

from support.repository import PROJECT_ROOT, require_program
from support.run_projects import write_run_project

pytestmark = pytest.mark.integration

ACTION = yaml.safe_load((PROJECT_ROOT / "action.yml").read_text(encoding="utf-8"))
# Replaces Python and its virtual environment, so that the test needs no package index.
FAKE_PYTHON = f"""#!/bin/sh
case "$2" in
  venv) mkdir -p "$3/bin"; cp "$0" "$3/bin/python" ;;
  pip) [ -f "$5/pyproject.toml" ] || exit 1
       printf '#!/bin/sh\\nexec "{sys.executable}" -m specproof "$@"' > "${{0%/*}}/specproof"
       chmod +x "${{0%/*}}/specproof" ;;
esac
"""
CHANGES = {
    "none": ("api.py", "def ", "# A comment.\ndef "),
    "broken-code": ("api.py", "429", "503"),
    "weakened-test": ("tests/test_api.py", "== 429", "in (200, 429)"),
}


def read_recipe(heading):
    text = (PROJECT_ROOT / "docs/ci.md").read_text(encoding="utf-8")
    return re.search(rf"## {heading}\n.*?```yaml\n(.*?)```", text, re.DOTALL)[1]


def write_change(repo, change):
    write_run_project(repo, "pytest")
    repo.commit_all("base").replace_text(*CHANGES[change])
    repo.commit_all()


def run_action(repo, temporary_directory, **inputs):
    """Run each shell step as GitHub does. Return the results by id, and the expression values."""
    python = temporary_directory / "python"
    python.write_text(FAKE_PYTHON)
    python.chmod(0o755)
    values = {f"inputs.{name}": table["default"] for name, table in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in inputs.items()}
    values["steps.python.outputs.python-path"] = str(python)

    def expand(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: values[match[1]], text)

    results = {}
    for step in filter(lambda step: "run" in step, ACTION["runs"]["steps"]):
        assert "${{" not in step["run"], "an expression in a script allows injection"
        output = temporary_directory / f"{step['id']}.output"
        output.touch()
        variables = {name: expand(value) for name, value in step["env"].items()} | {
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(temporary_directory),
            "GITHUB_ACTION_PATH": str(PROJECT_ROOT),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(temporary_directory / "summary.md"),
        }
        directory = expand(step.get("working-directory", "."))
        shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
        results[step["id"]] = repo.run_command(*shell, step["run"], env=variables, cwd=directory)
        for name, value in re.findall(r"(\w+)=(.*)", output.read_text()):
            values[f"steps.{step['id']}.outputs.{name}"] = value
    return results, values


# covers: running#AC-13
@pytest.mark.parametrize(
    ("change", "failed_steps"),
    [("none", []), ("broken-code", ["run"]), ("weakened-test", ["review"])],
)
def test_action_annotates_and_summarizes(repo, tmp_path, change, failed_steps):
    write_change(repo, change)
    results, values = run_action(repo, tmp_path, base="base", arguments="limit\n-- pytest -q")
    assert [name for name, result in results.items() if result.returncode] == failed_steps
    assert [name for name, result in results.items() if "::error " in result.stdout] == failed_steps
    summary = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert "The fourth request gets 429" in summary
    assert "no verdict" not in summary
    assert values["steps.matrix.outputs.path"] == str(tmp_path / "matrix.html")


# covers: pull-request#AC-2
def test_action_summary_has_the_results_of_touched_criteria(repo, tmp_path):
    write_change(repo, "broken-code")
    run_action(repo, tmp_path, base="base")
    assert "Touched criteria: 1 failed" in (tmp_path / "summary.md").read_text(encoding="utf-8")


# covers: running#AC-13
# covers: output#AC-4
def test_action_and_workflow_pass_actionlint(repo):
    shutil.copy(PROJECT_ROOT / "action.yml", repo.root)
    # actionlint checks the steps of a workflow, but only the metadata of an action.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    job["env"] = {"BASE": ACTION["inputs"]["base"]["default"]}
    job["outputs"] = {name: table["value"] for name, table in ACTION["outputs"].items()}
    inlined = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    recipe = read_recipe("GitHub Actions").replace("example/specproof@COMMIT", "./")
    repo.write_files(
        {".github/workflows/steps.yml": yaml.dump(inlined), ".github/workflows/recipe.yml": recipe}
    )
    result = repo.run_command(require_program("actionlint"))
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


# covers: running#AC-13
@pytest.mark.parametrize("change", CHANGES)
def test_gitlab_script_writes_artifacts(repo, change):
    write_change(repo, change)
    job = yaml.safe_load(read_recipe("GitLab CI"))["specproof"]
    variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": repo.run_git("rev-parse", "base")}
    result = repo.run_command("bash", "-ec", "\n".join(job["script"]), env=variables)
    assert result.returncode == (change != "none"), result.stderr
    artifacts = job["artifacts"]
    patterns = [*artifacts["paths"], *artifacts["reports"].values()]
    assert [pattern for pattern in patterns if not any(repo.root.glob(pattern))] == []
    issues = json.loads(repo.read_file(artifacts["reports"]["codequality"]))
    rules = {issue["check_name"] for issue in issues}
    assert ("failed-criterion" in rules) == (change == "broken-code")
    assert "stale-report" not in repo.read_file("matrix.html")
