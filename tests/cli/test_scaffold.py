"""`specproof scaffold`."""

import pytest

from specproof.model.sources import PLACEHOLDER

from support.repository import make_spec


# covers: workflow#AC-3
@pytest.mark.parametrize(
    ("path", "text", "tag"),
    [
        (
            ".kiro/specs/登录/requirements.md",
            "### Requirement 1\n#### Acceptance Criteria\n1. WHEN Requirement 2 holds, lock.\n",
            "登录#1.1",
        ),
        (
            "specs/001-login/spec.md",
            "### User Story 1 - In\n**Acceptance Scenarios**:\n1. **Given** US1, **Then** x.\n",
            "001-login#US1/AC1",
        ),
        (
            "openspec/specs/login/spec.md",
            "### Requirement: In\n#### Scenario: Wrong password\n- **THEN** refused\n",
            "login#wrong-password",
        ),
    ],
)
def test_scaffold_tag_resolves_in_every_dialect(repo, path, text, tag):
    repo.write_files({path: text})
    source = repo.run_specproof(
        "scaffold", path, "--framework", "pytest", expected_exit_code=0
    ).stdout
    assert f"# covers: {tag}\n" in source
    repo.write_files({"test_it.py": source})
    assert (
        repo.run_specproof("scaffold", path, "--framework", "pytest", expected_exit_code=0).stdout
        == ""
    )
    repo.run_specproof("check", expected_exit_code=1)
    repo.replace_text("test_it.py", PLACEHOLDER, "written")
    assert list(repo.get_statuses().values()) == ["linked"]


# covers: workflow#AC-4
@pytest.mark.parametrize(
    ("framework", "path", "expected_error"),
    [
        ("pytest", "test_mine.py", "already exists"),
        ("pytest", "limit.py", "would not run"),
        ("go", "limit.go", "would not run"),
        ("junit5", "rate-limit.java", "would not run"),
    ],
)
def test_scaffold_with_existing_or_uncollected_file_writes_nothing(
    repo, framework, path, expected_error
):
    repo.write_files(
        {"specs/limit.md": make_spec("AC-1: Gets 429."), "test_mine.py": "mine"}
    ).commit_all()
    assert (
        expected_error
        in repo.run_specproof(
            "scaffold", "limit", "--framework", framework, "-o", path, expected_exit_code=2
        ).stderr
    )
    assert repo.run_git("status", "--short") == ""


# covers: workflow#AC-3
def test_scaffold_java_name_without_ascii_letters_uses_id(repo):
    repo.write_files({"specs/coupon.md": make_spec("AC-1: 金额 100 时返回 90。")})
    result = repo.run_specproof("scaffold", "coupon", "--framework", "junit5", expected_exit_code=0)
    assert "void testAc1()" in result.stdout
