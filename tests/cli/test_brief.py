"""`specproof brief`."""

import pytest

LIMIT_FILES = {
    "specs/limit.md": """
        # Limits
        ## Context
        A long history.
        ## Goal
        Fair shares.
        ## Out of scope
        <!-- A hint for the author. -->
        - Billing.
        ## Acceptance criteria
        - AC-1: The first request over the limit gets 429.
        - AC-2: Limits survive a restart. [waived: in memory for now]
    """,
    "test_limit.py": "# covers: AC-1\ndef test_over():\n    assert 200 == 429\n",
}


# covers: workflow#AC-6
class TestBrief:
    @pytest.mark.parametrize("role", ["tests", "implement", "review"])
    def test_approved_spec_lists_sections_statuses_and_protected_paths(self, repo, role):
        repo.write_files(LIMIT_FILES).run_specproof("approve", "limit", expected_exit_code=0)
        text = repo.run_specproof("brief", "limit", "--for", role, expected_exit_code=0).stdout
        for part in ("> Fair shares.", "> - Billing.", "AC-1 [linked]", "in memory for now"):
            assert part in text
        assert "`test_limit.py::test_over` (approved)" in text
        assert "- `specs/limit.md`\n- `test_limit.py`" in text
        assert "history" not in text and "hint" not in text
        assert abs(int(text.split()[-2]) - len(text) / 4) < 20
        assert text.count("?\n") == (4 if role == "review" else 0)

    def test_changed_test_with_report_shows_failure_and_drift(self, repo):
        repo.write_files(LIMIT_FILES).run_specproof("approve", "limit", expected_exit_code=0)
        repo.replace_text("test_limit.py", "429", "428")
        repo.run_command("pytest", "--junitxml=junit.xml")
        text = repo.run_specproof(
            "brief", "limit", "--for", "review", "--junit", "junit.xml", expected_exit_code=0
        ).stdout
        assert "AC-1 [failed]" in text and "200 == 428" in text and "Since then" in text

    def test_tests_role_without_report_lists_gaps(self, repo):
        repo.write_files(
            {**LIMIT_FILES, "test_limit.py": "", "specproof.toml": 'junit = ["reports"]'}
        )
        text = repo.run_specproof("brief", "limit", "--for", "tests", expected_exit_code=0).stdout
        assert "each of: AC-1." in text and "approved this spec yet" in text
