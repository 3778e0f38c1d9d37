"""Assertions in the output of each command, and the commands that check them."""

import json
import pickle

import pytest

from specproof import api
from specproof.assertions import loader
from specproof.reporters.assertions import format_approved_items
from specproof.reporters.terminal import TerminalCapabilities

from support.repository import make_spec

HELPER = "def assert_refused(status):\n    assert status == 429\n"
TEST = """from app import get_status
from helpers import assert_refused

# covers: limit#AC-1
def test_refused():
    BODY
"""
CRITERION = "AC-1: After 3 requests, the next one gets 429."


def write_project(repo, body="assert_refused(get_status(4))"):
    return repo.write_files(
        {
            "specs/limit.md": make_spec(CRITERION),
            "tests/helpers.py": HELPER,
            "tests/test_limit.py": TEST.replace("BODY", body),
        }
    )


def list_findings(repo, **options):
    result = api.check_project(api.open_project(repo.root), api.CheckOptions(**options))
    return [(finding.rule, finding.severity) for finding in result.findings]


def load_tests(repo):
    project = api.open_project(repo.root)
    tests = api.build_matrix(project).tests
    api.attach_assertions(project, tests)
    return tests


# covers: assertions#AC-1
@pytest.mark.parametrize(
    "arguments",
    [("show", "limit#AC-1"), ("approve", "limit"), ("brief", "limit", "--for", "review")],
)
def test_command_shows_assertion_of_helper(repo, arguments):
    output = write_project(repo).run_specproof(*arguments, expected_exit_code=0).stdout

    assert output.index("gets 429") < output.index("assert status == 429")


# covers: assertions#AC-1, assertions#AC-2
def test_json_has_assertions_and_outcome_spans(repo):
    matrix = write_project(repo).get_matrix()

    criterion = matrix["specs"][0]["criteria"][0]
    assert matrix["tests"][0]["assertions"] == [
        {"text": "assert status == 429", "path": "tests/helpers.py", "line": 2}
    ]
    assert [criterion["text"][span["start"] : span["end"]] for span in criterion["values"]] == [
        "429"
    ]


# covers: assertions#AC-2
def test_terminal_highlights_outcome_and_escapes_source(repo):
    write_project(repo, "assert get_status(3, '\x1b[2J', 4290) == 429")
    items = [link.target for link in load_tests(repo)[0].links]

    lines = list(format_approved_items(items, TerminalCapabilities(supports_color=True)))

    highlighted = "\x1b[1;36m429\x1b[0m"
    assert lines[0].endswith(f"After 3 requests, the next one gets {highlighted}.")
    assert lines[2].endswith(f"assert get_status(3, '\\x1b[2J', 4290) == {highlighted}")


# covers: assertions#AC-1
def test_subtest_has_only_its_own_assertions(repo):
    source = """package limit
import "testing"
func requireStatus(t *testing.T, actual, expected int) {
\tif actual != expected {
\t\tt.Fatal(actual)
\t}
}
func TestLimit(t *testing.T) {
\tt.Run("served", func(t *testing.T) { if Send(1) != 200 { t.Fail() } })
\t// covers: limit#AC-1
\tt.Run("refused", func(t *testing.T) { requireStatus(t, Send(4), 429) })
}
"""
    repo.write_files({"specs/limit.md": make_spec(CRITERION), "limit_test.go": source})

    [test] = [test for test in load_tests(repo) if test.links]

    assert [source.text for source in test.assertions] == [
        "if actual != expected {\n\tt.Fatal(actual)\n}"
    ]


# covers: assertions#AC-7
@pytest.mark.parametrize(
    ("path", "source", "is_vacuous"),
    [
        ("test_a.py", "def test_ac1():\n    send()\n    assert True, 'later'\n", True),
        ("test_a.py", "def test_ac1():\n    assert True\n    assert send() == 429\n", False),
        ("test_a.py", "def test_ac1():\n    assert True == send()\n", False),
        ("test_a.py", "def test_ac1():\n    assert 1 in send()\n", False),
        ("a.test.js", "test('AC-1', () => { expect(true).toBe(true); });", True),
        ("a.test.js", "test('AC-1', () => { expect(true).toBe(send()); });", False),
        ("ATest.java", "class ATest { @Test void ac1() { assertEquals(1, 1); } }", True),
        ("ATests.cs", "class ATests { [Fact] public void Ac1() { Assert.True(true); } }", True),
        ("tests/a.rs", "#[test]\nfn ac1() { assert!(true); }", True),
    ],
)
def test_plain_check_finds_constant_assertion(repo, path, source, is_vacuous):
    repo.write_files({"specs/limit.md": make_spec(CRITERION), path: source})

    assert list_findings(repo) == [("vacuous-test", "error")] * is_vacuous


# covers: assertions#AC-8
def test_approve_refuses_vacuous_test_and_shows_warning(repo):
    write_project(repo, "status = get_status(4)\n    assert status == status")
    assert "vacuous-test" in repo.run_specproof("approve", "limit", expected_exit_code=1).stdout
    write_project(repo, "assert get_status(4) in (200, 429)")
    repo.run_specproof("approve", "limit", "--strict", expected_exit_code=1)
    assert not list(repo.root.glob(".specproof/approved/*"))

    output = repo.run_specproof("approve", "limit", expected_exit_code=0).stdout

    assert "permissive-assertion" in output


# covers: assertions#AC-8
def test_review_checks_only_changed_tests(repo):
    write_project(repo, "assert get_status(3) == 200")
    repo.write_files({"specs/quota.md": make_spec("AC-1: A spent quota gets 402.")})
    repo.commit_all("base")
    new_test = "\n# covers: quota#AC-1\ndef test_quota():\n    assert get_status(9) == 200\n"
    repo.write_files({"tests/test_limit.py": repo.read_file("tests/test_limit.py") + new_test})

    findings = api.review_change(api.open_project(repo.root), "base").findings

    assert [(item.rule, item.subject) for item in findings] == [("unasserted-value", "quota#AC-1")]


# covers: assertions#AC-9
def test_comment_and_baseline_accept_finding(repo):
    write_project(repo, "assert get_status(3) == 200")
    list_findings(repo, assertions=True, baseline="gaps.json", update_baseline=True)
    list_findings(repo, baseline="gaps.json", update_baseline=True)
    assert json.loads(repo.read_file("gaps.json"))["gaps"] == {"unasserted-value": ["limit#AC-1"]}
    assert list_findings(repo, baseline="gaps.json") == []
    accepted = [("unasserted-value", "note")]
    assert list_findings(repo, assertions=True, baseline="gaps.json") == accepted

    comment = "<!-- specproof: ignore unasserted-value (the proxy maps it) -->"
    repo.write_files({"specs/limit.md": make_spec(f"{CRITERION} {comment}")})

    assert list_findings(repo, assertions=True) == accepted


# covers: assertions#AC-10
def test_cache_follows_helpers_and_new_files(repo, monkeypatch):
    write_project(repo)
    assert list_findings(repo, assertions=True) == []
    repo.write_files({"notes.txt": "", "tests/test_other.py": "LIMIT = 3\n"})
    with monkeypatch.context() as patch:
        patch.setattr(loader, "build_evidence", None)
        assert list_findings(repo, assertions=True) == []

    repo.replace_text("tests/helpers.py", "429", "200")
    assert list_findings(repo, assertions=True) == [("unasserted-value", "warning")]

    fixture = (
        "import pytest\n@pytest.fixture(autouse=True)\ndef limit():\n    assert send() == 429\n"
    )
    repo.write_files({"tests/conftest.py": fixture})
    assert list_findings(repo, assertions=True) == []


# covers: assertions#AC-10
def test_pickled_worker_gives_same_assertions(repo, monkeypatch):
    write_project(repo).write_files({"tests/test_more.py": TEST.replace("BODY", "assert send()")})
    monkeypatch.setattr(loader, "MIN_TESTS_FOR_PROCESS_POOL", 1)
    monkeypatch.setattr(
        loader,
        "map_in_pool",
        lambda function, jobs, _: list(map(pickle.loads(pickle.dumps(function)), jobs)),
    )

    texts = [test.assertions[0].text for test in load_tests(repo)]

    assert texts == ["assert status == 429", "assert send()"]


# covers: assertions#AC-7
def test_summary_counts_unevaluated_tests(repo):
    source = "#[test]\nfn ac1() { assert_eq!(send(4), 200); }"
    repo.write_files({"specs/limit.md": make_spec(CRITERION), "tests/limit.rs": source})

    output = repo.run_specproof("check", "--assertions", expected_exit_code=0).stdout

    assert "Not checked: 1 test whose assertions cannot be evaluated" in output
