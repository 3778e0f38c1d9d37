"""The pull-request report, imported findings, and the briefs on a change."""

import json

import pytest

from support.lifecycle_project import FILES, SPEC_PATH, TEST_PATH

SARIF = {
    "version": "2.1.0",
    "runs": [
        {
            "tool": {
                "driver": {"rules": [{"id": "race", "defaultConfiguration": {"level": "error"}}]}
            },
            "results": [
                {
                    "ruleId": "race",
                    "message": {"text": "The counter is shared"},
                    "locations": [{"physicalLocation": {"artifactLocation": {"uri": "api.py"}}}],
                },
                {"ruleId": "style", "kind": "pass", "message": {"text": "Fine"}},
            ],
        }
    ],
}
NATIVE = {"findings": [{"rule": "race", "path": "api.py", "message": "The counter is shared"}]}


@pytest.fixture
def branch(repo):
    repo.write_files(FILES).commit_all("base")
    return repo


def add_criterion(repo, text, test_source=""):
    repo.replace_text(SPEC_PATH, "\n## Plan", f"- AC-3 (REQ-1): {text}\n\n## Plan")
    repo.write_files({TEST_PATH: FILES[TEST_PATH] + test_source})


def write_report(repo, failed_name=""):
    cases = "".join(
        f'<testcase classname="tests.test_api" name="{name}">'
        f"{'<failure/>' * (name == failed_name)}</testcase>"
        for name in ("test_over_limit", "test_within_limit", "test_first")
    )
    repo.write_files({"reports/junit.xml": f"<testsuite>{cases}</testsuite>"})


def run_review(repo, *arguments, exit_code):
    arguments = ("review", "--base", "base", *arguments)
    return repo.run_specproof(*arguments, expected_exit_code=exit_code)


# covers: pull-request#AC-1
def test_report_shows_only_touched_criteria(branch):
    test_source = "\n\n# covers: AC-3\ndef test_first():\n    assert get_status(1) == 200\n"
    add_criterion(branch, "The first request gets 200.", test_source)
    write_report(branch)
    run_review(branch, "--junit=reports", "-oreports/r.md", "-oreports/r.html", exit_code=0)
    for text in map(branch.read_file, ("reports/r.md", "reports/r.html")):
        for expected in "The first request", "get_status(1) == 200", "1 passed", "not approved":
            assert expected in text
        assert "AC-1" not in text
        assert "test_over_limit" not in text


# covers: pull-request#AC-1
def test_approval_state_is_that_of_each_criterion(branch):
    branch.run_specproof("approve", "limit", expected_exit_code=0)
    branch.commit_all()
    branch.replace_text(TEST_PATH, "== 429", ">= 400")
    write_report(branch, "test_within_limit")
    text = run_review(branch, "--junit=reports", "--format=markdown", exit_code=1).stdout
    states = [line.split("|")[-2].strip() for line in text.splitlines() if "&nbsp;" in line]
    assert states == ["approved", "changed since approval"]
    assert "approved-test-changed" not in text


# covers: pull-request#AC-2
def test_failure_of_unedited_criterion_fails_the_report(branch):
    branch.replace_text("api.py", "> 3", "> 4")
    write_report(branch, "test_over_limit")
    text = run_review(branch, "--junit=reports", "--format=markdown", exit_code=1).stdout
    assert text.startswith("## ✗")
    assert "failed | `limit#AC-1` (unchanged)" in text
    assert "AC-2" not in text


# covers: pull-request#AC-3
def test_report_lists_acceptances_and_waivers_as_text(branch):
    add_criterion(branch, r"A \<script\> | tag is shown. [waived: no browser]")
    branch.replace_text(TEST_PATH, "== 429", ">= 400")
    branch.run_specproof(
        "approve", "--all-findings", "--base=base", "--reason=<b>proxy</b>", expected_exit_code=0
    )
    run_review(branch, "-oreports/r.md", "-oreports/r.html", exit_code=0)
    for text in map(branch.read_file, ("reports/r.md", "reports/r.html")):
        assert "&lt;b&gt;proxy" in text
        assert "<script" not in text
        assert "waived: no browser" in text.partition("New waivers")[2]


# covers: pull-request#AC-4
@pytest.mark.parametrize("specs", [(), ("limit",)])
def test_review_brief_describes_the_change(branch, specs):
    branch.replace_text(TEST_PATH, "== 429", ">= 400")
    arguments = ("brief", *specs, "--for=review", "--base=base")
    text = branch.run_specproof(*arguments, expected_exit_code=0).stdout
    touched = text.partition("## Touched criteria")[2]
    for expected in "get_status(4) >= 400", "[loosened-check]", f"- M `{TEST_PATH}`":
        assert expected in touched
    assert "AC-2" not in touched


# covers: pull-request#AC-5
@pytest.mark.parametrize("document", [SARIF, NATIVE], ids=["sarif", "json"])
def test_imported_findings_reach_the_round_limit(repo, document):
    repo.write_files(FILES | {"specproof.toml": "max-rounds = 2\n"}).commit_all("base")
    repo.write_files({"reports/agent.json": json.dumps(document).encode("utf-8-sig")})
    arguments = ("--loop", "--findings=reports/agent.json")
    assert "Round 1 of 2" in run_review(repo, *arguments, exit_code=1).stdout
    text = run_review(repo, *arguments, exit_code=3).stdout
    assert "Remains: api.py: [external/race] The counter is shared" in text
    assert "Fine" not in text


# covers: pull-request#AC-6
def test_invalid_findings_file_uses_no_round(branch):
    failed_run = {"results": [], "invocations": [{"executionSuccessful": False}]}
    contents = ["", "{}", '{"runs": [{}]}', json.dumps({"runs": [failed_run]})]
    contents.append(json.dumps([{"message": "Race", "path": "a\0b"}]))
    branch.write_files({f"reports/{index}.json": text for index, text in enumerate(contents)})
    for path in (f"reports/{index}.json" for index in range(len(contents) + 1)):
        assert path in run_review(branch, "--loop", "--findings", path, exit_code=2).stderr
    assert "after 0 rounds" in run_review(branch, "--loop", exit_code=0).stdout


# covers: pull-request#AC-7
def test_retrospective_answers_from_the_records(branch):
    branch.run_specproof("approve", "limit", expected_exit_code=0)
    branch.commit_all()
    add_criterion(branch, "The limit is logged.")
    branch.replace_text(TEST_PATH, "== 429", ">= 400")
    branch.commit_all()
    for _ in range(2):
        run_review(branch, "--loop", exit_code=1)
    arguments = ("brief", "limit", "--for=retrospective", "--base=base")
    text = branch.run_specproof(*arguments, expected_exit_code=0).stdout
    _, amended, unobserved, weakened, rounds, recurred = text.split("\n## ")
    assert "+ - AC-3 (REQ-1): The limit is logged." in amended
    assert "AC-3 [untested]" in unobserved
    assert "[loosened-check]" in weakened
    assert "2 rounds" in rounds
    assert "In 2 rounds: tests/test_api.py:6: [loosened-check]" in recurred
