import pytest

FILES = {
    "specs/limits.md": """
        # Limits

        ## Out of scope

        - Anything in `billing/**`.

        ## Acceptance criteria

        - AC-1: The fourth request gets 429.
        - AC-2: No key gets 401.
        - AC-3: Limits survive a restart. [waived: in memory, until 2099-01-01]

        ## Plan

        1. Count in `gateway.py`.
        """,
    "tests/test_quota.py": """
        from gateway import get


        # covers: AC-1
        def test_refused():
            assert get(4) == 429


        # covers: AC-2
        def test_no_key():
            assert get(None) == 401
        """,
    "gateway.py": "def get(count): ...\n",
    "billing/invoice.py": "DUE = 30\n",
}


@pytest.fixture
def files():
    return dict(FILES)


@pytest.fixture
def branch(repo):
    """A branch that has changed nothing yet."""
    repo.write_files(FILES).commit_all().run_git("checkout", "-qb", "change")
    return repo


@pytest.fixture
def list_findings(repo):
    """Return a function that lists the findings of a review against main as `severity rule`."""

    def run_review(*args):
        findings = repo.get_findings("review", "--base", "main", *args)
        return sorted(f"{finding['severity']} {finding['rule']}" for finding in findings)

    return run_review
