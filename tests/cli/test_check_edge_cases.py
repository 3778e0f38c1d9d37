"""Input that could hide a criterion, or be mistaken for its test."""

import pytest

from support.repository import make_spec

SINGLE_CRITERION_SPEC = make_spec("AC-1: One gets 200.")
UNTAGGED_TEST = "def test_a():\n    assert f() == 1\n"
TAGGED_TEST = f"# covers: AC-1\n{UNTAGGED_TEST}"


# covers: reading#AC-1
@pytest.mark.parametrize(
    ("extra_text", "rule"),
    [
        ("        - AC-2: Two gets 429.\n", "misplaced-item"),
        ("- AC-3: Three. [manual: look]<br>AC-2: Two gets 429.\n", "misplaced-item"),
        ("## Errors\n| ID | Text |\n| - | - |\n| AC-2 | Two gets 429. |\n", "misplaced-item"),
        ("- AC-2: It links the [manual: setup](https://example.com).\n", "untested-criterion"),
        ("- AC-2: Two gets 429. ~~[waived: later]~~\n", "untested-criterion"),
        ("```\ncode\n\n- Two gets 429.\n", "unclosed-block"),
        ("```\ncode\n\n- Two gets 429.\n\n```\ncode\n```\nEnd.\n", "unclosed-block"),
    ],
)
def test_check_with_unusual_second_criterion_reports_it(repo, extra_text, rule):
    text = f"## Acceptance criteria\n- AC-1: One gets 200.\n{extra_text}"
    repo.write_files({"specs/a.md": text, "test_a.py": TAGGED_TEST})
    assert rule in repo.run_specproof("check", expected_exit_code=1).stdout


# covers: reading#AC-5
class TestUnclosedFence:
    def test_fence_hiding_whole_spec_is_error(self, repo):
        repo.write_files(
            {
                "specs/a.md": SINGLE_CRITERION_SPEC,
                "specs/b.md": f"```\n{SINGLE_CRITERION_SPEC}",
                "test_a.py": TAGGED_TEST,
            }
        )
        assert (
            "specs/b.md:1: error[unclosed-block]"
            in repo.run_specproof("check", expected_exit_code=1).stdout
        )

    def test_fence_hiding_only_prose_is_warning(self, repo):
        repo.write_files(
            {
                "specs/a.md": f"{SINGLE_CRITERION_SPEC}\n## Rollout\n```\nmake\n",
                "test_a.py": TAGGED_TEST,
            }
        )
        assert "warning[unclosed-block]" in repo.run_specproof("lint", expected_exit_code=0).stdout


# covers: gate#AC-1
@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("test_a.py", f"# 待办：AC-1\n{UNTAGGED_TEST}"),
        ("test_a.py", f"# covers: old/a#AC-1\n{UNTAGGED_TEST}"),
        ("test_a.py", "def test_ac1():\n    raise NotImplementedError\n"),
        ("a.test.ts", 'it("AC-1", () => { throw new Error("Not implemented"); });'),
        ("a_test.go", "package a\nfunc TestAC1(t *testing.T) { t.Parallel() }\n"),
        ("ATest.java", 'class ATest { @Test void ac1() { fail("Not yet implemented"); } }'),
        (
            "ATest.java",
            'class ATest {\n/* @Test @Tag("AC-1") void a() { assertTrue(f()); } */\n'
            "@Test void b() { assertTrue(g()); }\n}",
        ),
    ],
)
def test_check_with_invalid_tag_or_stub_test_reports_criterion(repo, path, source):
    repo.write_files({"specs/a.md": SINGLE_CRITERION_SPEC, path: source})
    assert "a#AC-1" in repo.run_specproof("check", expected_exit_code=1).stdout


# covers: tags#AC-2
@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("### Requirement: Neo4j storage\n#### Scenario: Saved\n", "uses Neo4j"),
        (make_spec("T-001: One."), "status (T053)"),
        (make_spec("A-1: One."), "A 200 response"),
    ],
)
def test_check_with_id_like_title_reports_no_unknown_tag(repo, text, title):
    repo.write_files(
        {"specs/a.md": text, "a.test.ts": f'it("{title}", () => expect(f()).toBe(1));'}
    )
    assert "unknown-tag" not in repo.run_specproof("check", expected_exit_code=1).stdout


# covers: gate#AC-1
class TestFailureVisibility:
    def test_failure_under_draft_spec_is_reported(self, repo):
        case = '<testcase classname="test_a" name="test_a"><failure/></testcase>'
        draft = f"---\nspecproof: draft\n---\n{SINGLE_CRITERION_SPEC}"
        repo.write_files({"specs/a.md": draft, "test_a.py": TAGGED_TEST})
        repo.write_files({"r.xml": f"<testsuite>{case}</testsuite>"})
        assert (
            "failed-orphan"
            in repo.run_specproof("check", "--junit", "r.xml", expected_exit_code=0).stdout
        )

    def test_ambiguous_failure_in_baseline_is_error(self, repo):
        test = 'it("same", () => expect(f()).toBe(1));\n'
        case = '<testcase classname="a.test.ts" name="same"><failure/></testcase>'
        repo.write_files(
            {"specs/a.md": SINGLE_CRITERION_SPEC, "a.test.ts": f"{test}// covers: AC-1\n{test}"}
        )
        repo.write_files({"r.xml": f"<testsuite>{case}</testsuite>"})
        repo.write_files({"b.json": '{"format": 1, "gaps": {"ambiguous-result": ["a#AC-1"]}}'})
        result = repo.run_specproof(
            "check", "--junit", "r.xml", "--baseline", "b.json", expected_exit_code=1
        )
        assert "error[ambiguous-result]" in result.stdout
