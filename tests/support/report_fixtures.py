"""Fixtures: small projects for the tests of output formats."""

from xml.sax.saxutils import quoteattr

import pytest

MARKUP_TEXT = (
    "</script><img src=x onerror=alert(1)> [link](https://evil.example) **bold** | @team "
    "##[error]old \x1b[31mred \u202eback"
)

SPEC = """
    # Limits

    ## Requirements

    - REQ-1: Requests are limited.
    - REQ-2: Keys are required.

    ## Acceptance criteria

    - AC-1 (REQ-1): The third request gets 200.
    - AC-2 (REQ-1): The fourth request gets 429.
    - AC-3 (REQ-2): 没有密钥的请求得到 401。
    - AC-4 (REQ-1): Limits survive a restart. [waived: in memory for now]
"""
TESTS = """
    # covers: AC-1
    def test_third():
        assert get(3) == 200

    # covers: AC-2
    def test_fourth():
        assert get(4) == 429

    def test_health():
        assert health()
"""


def _make_report(message):
    return f"""<testsuite name="pytest">
        <testcase classname="tests.test_limits" name="test_third"/>
        <testcase classname="tests.test_limits" name="test_fourth">
            <failure message={quoteattr(message)}/>
        </testcase>
        <testcase classname="tests.test_limits" name="test_health"/>
    </testsuite>"""


@pytest.fixture
def limits_project(repo):
    """One criterion passed, one failed, one untested and one waived; one orphan test."""
    repo.write_files(
        {".gitignore": "junit.xml\n", "specs/limits.md": SPEC, "tests/test_limits.py": TESTS}
    )
    return repo.commit_all("base").write_files({"junit.xml": _make_report("assert 200 == 429")})


@pytest.fixture
def markup_project(limits_project):
    """Markup and commands in a criterion, a waiver, a test's name, a path and a failure."""
    limits_project.replace_text(
        "specs/limits.md", "没有密钥的请求得到 401。", f"=1+1;=2+2 `{MARKUP_TEXT}`"
    )
    limits_project.replace_text("specs/limits.md", "in memory for now", "<b>later</b> @team")
    limits_project.write_files(
        {"tests/a,b%.test.js": f"test('{MARKUP_TEXT}', () => {{ expect(1).toBe(1) }})"}
    )
    failure = MARKUP_TEXT.replace("\x1b", "\x9b") + "\n  ::error::injected\n```\n# heading"
    return limits_project.write_files({"junit.xml": _make_report(failure)})


@pytest.fixture
def large_project(repo):
    """1,000 untested criteria in 20 specs, and 5,000 unrelated orphan tests in 50 files."""
    criteria = "".join(
        f"- AC-{number}: Order {number} is stored once.\n" for number in range(1, 51)
    )
    tests = "".join(
        f"def test_metric_{number}():\n    assert collect({number})\n\n"
        for number in range(100, 200)
    )
    specs = {
        f"specs/s{number}.md": f"# S{number}\n\n## Acceptance criteria\n\n{criteria}"
        for number in range(20)
    }
    return repo.write_files(specs | {f"tests/test_{number}.py": tests for number in range(50)})
