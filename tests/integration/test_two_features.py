"""Two successive features through the workflow, with real git and pytest."""

import shlex

import pytest

from specproof import api

from support.lifecycle_project import FILES, SPEC_PATH, TEST_PATH

pytestmark = pytest.mark.integration


def run_feature(repo, branch, spec_command, edits):
    """Take a feature from its edited spec to a squash merge, and return the commands it needed.

    After `spec_command`, each command is the one that `status` names. `edits` holds the files to
    write at the states `spec-approved` and `tests-approved`.
    """
    commands = [spec_command]
    repo.run_specproof(*shlex.split(spec_command), expected_exit_code=0)
    while (status := get_status(repo)).state != "closed":
        assert len(commands) < 10, commands
        if files := edits.pop(status.state, None):
            repo.commit_all().write_files(files)
            continue
        arguments = shlex.split(status.next)[1:]
        if arguments[0] == "review":
            rebase_on_new_commit(repo, branch)
        commands.append(shlex.join(arguments))
        repo.run_specproof(*arguments, expected_exit_code=0)
        if arguments[0] == "review":
            repo.run_git("checkout", "-q", "main")
            repo.run_git("merge", "-q", "--squash", branch)
            repo.commit_all()
    repo.commit_all()
    return commands


def get_status(repo):
    return api.list_spec_statuses(api.open_project(repo.root))[0]


def rebase_on_new_commit(repo, branch):
    repo.commit_all().run_git("checkout", "-q", "main")
    repo.write_files({f"{branch}.md": "A teammate's change.\n"}).commit_all()
    repo.run_git("rebase", "-q", "main", branch)


# covers: lifecycle#AC-14
def test_second_feature_changes_criterion_of_first_in_six_commands(repo):
    settings = {name: FILES[name] for name in (".gitignore", "pytest.ini")}
    repo.write_files(settings | {"specproof.toml": "require-approval = true\n"})
    repo.write_files({"api.py": "def get_status(request_count):\n    return 200\n"}).commit_all()

    repo.run_git("checkout", "-qb", "limit")
    repo.write_files({SPEC_PATH: FILES[SPEC_PATH]})
    edits = {
        "spec-approved": {TEST_PATH: FILES[TEST_PATH]},
        "tests-approved": {"api.py": FILES["api.py"]},
    }
    assert run_feature(repo, "limit", "approve limit --spec-only", edits) == [
        "approve limit --spec-only",
        "run limit --stage red",
        "approve limit",
        "run limit",
        "review limit --base main",
        "approve limit --close",
    ]

    repo.run_git("checkout", "-qb", "overload")
    repo.replace_text(SPEC_PATH, "429", "503")
    assert "suspect-link" in repo.run_specproof("run", expected_exit_code=1).stdout
    edits = {
        "spec-approved": {TEST_PATH: FILES[TEST_PATH].replace("429", "503")},
        "tests-approved": {"api.py": FILES["api.py"].replace("429", "503")},
    }
    assert run_feature(repo, "overload", "approve limit --spec-only --reason 'Use 503'", edits) == [
        "approve limit --spec-only --reason 'Use 503'",
        "run limit --stage red",
        "approve limit --reason 'Use 503'",
        "run limit",
        "review limit --base main",
        "approve limit --close",
    ]
    repo.run_specproof("check", "--strict", expected_exit_code=0)
