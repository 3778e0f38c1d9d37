"""`specproof new`."""

import re

import pytest

from support.repository import make_spec


# covers: workflow#AC-2
class TestNew:
    @pytest.mark.parametrize("language", ["en", "zh"])
    def test_template_passes_gate_only_after_completion(self, repo, language):
        repo.run_specproof("new", "rate-limit", "--language", language, expected_exit_code=0)
        template = repo.read_file("specs/rate-limit.md")
        assert template.count("\n## ") == 7
        repo.write_files(
            {"test_it.py": "# covers: AC-1\ndef test_it():\n    assert get() == 429\n"}
        )
        repo.run_specproof("check", expected_exit_code=1)
        repo.run_specproof("approve", "rate-limit", "--spec-only", expected_exit_code=1)
        filled = re.sub("TODO.*", "A request over the limit gets 429.", template)
        repo.write_files({"specs/rate-limit.md": filled}).run_specproof(
            "lint", expected_exit_code=0
        )
        assert repo.get_statuses() == {"AC-1": "linked"}
        repo.run_specproof("check", expected_exit_code=0)

    @pytest.mark.parametrize(
        ("glob", "path"),
        [("docs/specs/*.md", "docs/specs/限流.md"), ("specs/*/spec.md", "specs/限流/spec.md")],
    )
    def test_specs_setting_determines_path(self, repo, glob, path):
        repo.write_files({"specproof.toml": f'specs = ["{glob}"]'}).run_specproof(
            "new", "限流", expected_exit_code=0
        )
        assert [(spec["key"], spec["path"]) for spec in repo.get_matrix()["specs"]] == [
            ("限流", path)
        ]

    @pytest.mark.parametrize(
        "key", ["../up", "a b", "a.md", "", "README", "spec", "Limit", "notes"]
    )
    def test_invalid_or_used_key_writes_nothing(self, repo, key):
        repo.write_files(
            {"docs/limit.md": make_spec("AC-1: Gets 429."), "specs/notes.md": "Mine."}
        ).commit_all()
        repo.run_specproof("new", key, expected_exit_code=2)
        assert repo.run_git("status", "--short") == ""
