"""`specproof init`."""

import re
import tomllib

import pytest

from support.repository import make_spec


def read_settings(repo):
    return tomllib.loads(repo.read_file("specproof.toml"))


# covers: workflow#AC-1
class TestInit:
    def test_empty_repository_suggests_new_command(self, repo):
        assert "specproof new KEY" in repo.run_specproof("init", expected_exit_code=0).stdout
        assert read_settings(repo) == {}

    def test_existing_project_detects_specs_runner_and_report(self, repo):
        repo.write_files(
            {
                "docs/specs/limit.md": make_spec("AC-1: Gets 429."),
                "test_limit.py": "# covers: AC-1\ndef test_over():\n    assert get() == 429\n",
                "pytest.ini": "[pytest]\naddopts = --junit-xml=out/unit.xml\n",
            }
        )
        text = repo.run_specproof("init", expected_exit_code=0).stdout
        assert read_settings(repo) == {"specs": ["docs/specs/*.md"]}
        assert "specproof check --junit out/unit.xml" in text and "baseline" not in text
        repo.run_specproof("check", expected_exit_code=0)

    def test_project_without_tests_detects_runner(self, repo):
        repo.write_files({"package.json": '{"devDependencies": {"vitest": "4"}}'})
        assert "Vitest" in repo.run_specproof("init", expected_exit_code=0).stdout

    def test_glob_matching_non_spec_file_is_not_written(self, repo):
        repo.write_files(
            {"specs/limit.md": make_spec("AC-1: Gets 429."), "specs/README.md": "# Specs"}
        )
        repo.run_specproof("init", expected_exit_code=0)
        assert read_settings(repo) == {}

    def test_tests_citing_requirements_set_cover(self, repo):
        repo.write_files(
            {
                "specs/001-login/spec.md": make_spec("AC-1: Gets in.")
                + "## Requirements\n- FR-001: In.",
                "test_login.py": "def test_fr001():\n    assert login() == 1\n",
            }
        )
        repo.run_specproof("init", expected_exit_code=0)
        assert read_settings(repo) == {"specs": ["specs/*/spec.md"], "cover": "requirements"}

    def test_suggested_baseline_command_makes_check_pass(self, repo):
        repo.write_files(
            {
                "specs/limit.md": make_spec(
                    *(f"AC-{number}: Gets {number}." for number in range(1, 13))
                )
            }
        )
        match = re.search(
            "specproof (.*--update-baseline)",
            repo.run_specproof("init", expected_exit_code=0).stdout,
        )
        repo.run_specproof("check", expected_exit_code=1)
        repo.run_specproof(*match[1].split(), expected_exit_code=0)
        repo.write_files({"specproof.toml": 'baseline = "gaps.json"'})
        assert repo.run_specproof("check").returncode == 0

    @pytest.mark.parametrize(
        "files", [{"specproof.toml": "# mine\n"}, {"pyproject.toml": "[tool.specproof]\n"}]
    )
    def test_existing_settings_are_not_changed(self, repo, files):
        assert (
            "was not changed"
            in repo.write_files(files)
            .commit_all()
            .run_specproof("init", expected_exit_code=0)
            .stdout
        )
        assert repo.run_git("status", "--short") == ""
