"""Small projects that `specproof run` can execute."""

import json
import tomllib

from support.repository import DATA_DIRECTORY, make_spec

RUN_PROJECTS = tomllib.loads((DATA_DIRECTORY / "run_projects.toml").read_text(encoding="utf-8"))
COMMON_FILES = {
    ".gitignore": "node_modules\ntarget/\nbuild/\n.gradle/\n.venv/\n",
    "specs/limit.md": make_spec(
        "AC-1: The fourth request gets 429.", "AC-2: The third request gets 200. [existing]"
    ),
}


def write_run_project(repo, name, directory=""):
    """Write the project `name` under `directory`, and return the path of its production file."""
    project = RUN_PROJECTS[name]
    files = {f"{directory}{path}": text.encode() for path, text in project["files"].items()}
    repo.write_files(COMMON_FILES | files)
    return directory + project["production"]


def commit_base(repo, path, old, new):
    """Tag as `base` a commit where `path` has `new` for `old`, then restore the file."""
    text = repo.read_file(path)
    repo.replace_text(path, old, new)
    repo.commit_all("base").write_files({path: text.encode()})


def run_for_findings(repo, *args, expected_exit_code, **options):
    """Return `(rule, subject)` for each finding of `specproof run`."""
    result = repo.run_specproof(
        "run", "--format", "json", *args, expected_exit_code=expected_exit_code, **options
    )
    return {(item["rule"], item["subject"]) for item in json.loads(result.stdout)["findings"]}
