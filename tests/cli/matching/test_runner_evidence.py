"""Tests that no runner collects, and results that a runner records in its own way."""

import json
import sys

import pytest

from specproof.languages import registry

JUPITER = "import org.junit.jupiter.api.Test;\n"
UNCOLLECTED_SOURCES = {
    "PrivateTest.java": "class PrivateTest { @Test private void a() { assertTrue(f()); } }",
    "StaticTest.java": "class StaticTest { @Test static void a() { assertTrue(f()); } }",
    "ValueTest.java": "class ValueTest { @Test int a() { assertTrue(f()); return 1; } }",
    "InnerTest.java": JUPITER + "class InnerTest { class In { @Test void a() { assertTrue(f()); }",
    "PrivateTest.kt": "class PrivateTest {\n@Test\nprivate fun a() { assertTrue(f()) }",
    "HiddenTests.cs": "class HiddenTests {\n[TestMethod] void A() { Assert.IsTrue(F()); }",
    "test_name.py": "class Checks:\n    def test_a(self): assert f()",
    "test_rows.py": "@pytest.mark.parametrize('row', [])\ndef test_a(row): assert f(row)",
    "rows.test.ts": "it.each([])('a %s', (row) => { expect(f(row)).toBe(1); });",
    "dead.test.ts": "if (false) {\nit('a', () => { expect(f()).toBe(1); });",
    "unused.test.ts": "import f from 'f';\nfunction define() {\nit('a', () => { expect(f()); });",
    "step.spec.ts": "test('a', async () => { await test.step.skip('b', () => expect(f())); });",
    "tag_test.go": "//go:build ignore\n\npackage a\nfunc TestA(t *testing.T) { t.Fail() }",
    "_old_test.go": "package a\nfunc TestB(t *testing.T) { t.Fail() }",
}
COLLECTED_SOURCES = {
    "NestedTest.java": JUPITER + "class NestedTest { @Nested class In { @Test void a() { fail(); }",
    "NgTest.java": "import org.testng.*;\nclass NgTest { @Test public static void a() { fail(); }",
    "FactoryTest.java": "class FactoryTest { @TestFactory Stream<T> a() { return checkAll(); }",
    "test_base.py": "from lib import Base\nclass Checks(Base):\n    def test_a(self): assert f()",
    "used.test.ts": "import f from 'f';\nrun();\nfunction run() {\nit('a', () => expect(f()));",
    "slow_test.go": "//go:build integration\n\npackage a\nfunc TestA(t *testing.T) { t.Fail() }",
    "attr_test.go": 'package a\nfunc TestB(t *testing.T) { t.Attr("covers", "AC-1"); t.Fail() }',
}
GO_SOURCE = """\
package a
func TestFlaky(t *testing.T) { t.Fail() } // covers: AC-1
func TestParent(t *testing.T) { t.Fail() } // covers: AC-2
func TestStable(t *testing.T) { t.Fail() } // covers: AC-3
"""
FAILURE = "<failure/>"


def make_spec(criterion_count):
    criteria = (
        f"- AC-{number}: It has {number} rows.\n" for number in range(1, criterion_count + 1)
    )
    return {"specs/rows.md": "# Rows\n\n## Acceptance criteria\n\n" + "".join(criteria)}


def make_case(name, content="", **attributes):
    attribute_text = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    return f'<testcase name="{name}" {attribute_text}>{content}</testcase>'


def list_statuses(repo, *arguments):
    output = repo.run_specproof("report", "--format", "json", *arguments).stdout
    return [criterion["status"] for criterion in json.loads(output)["specs"][0]["criteria"]]


# covers: evidence-limits#AC-5
@pytest.mark.parametrize(
    ("sources", "expected_status"),
    [(UNCOLLECTED_SOURCES, "skipped"), (COLLECTED_SOURCES, "linked")],
    ids=["uncollected", "collected"],
)
def test_links_stage_counts_only_collected_tests(repo, sources, expected_status):
    files = make_spec(len(sources))
    for number, (name, source) in enumerate(sources.items(), 1):
        path = f"tests/{name}"
        tag = f" {registry.get_line_comment(path)} covers: AC-{number}\n"
        # Each source ends on its test's line. Its open blocks are closed after the tag.
        closers = "}\n" * (source.count("{") - source.count("}"))
        tagged_source = (
            source.replace("AC-1", f"AC-{number}") + "\n" if "AC-1" in source else source + tag
        )
        files[path] = tagged_source + closers
    repo.write_files(files)
    assert dict(zip(sources, list_statuses(repo), strict=True)) == dict.fromkeys(
        sources, expected_status
    )


# covers: evidence-limits#AC-6
@pytest.mark.parametrize(("stable_count", "expected_status"), [(1, "passed"), (2, "failed")])
def test_gotestsum_rerun_passes_unless_every_test_repeats(repo, stable_count, expected_status):
    failed_names = ["TestFlaky", "TestParent/a", "TestParent/b", "TestParent"]
    failed_names += ["TestParent/b", "TestParent"]
    passed_names = ["TestFlaky", "TestParent/a", "TestParent", *["TestStable"] * stable_count]
    report = (
        '<testsuite name="ex/a"><property name="go.version" value="go1.26.3 linux/amd64"/>'
        + "".join(make_case(name, FAILURE, classname="ex/a") for name in failed_names)
        + "".join(make_case(name, classname="ex/a") for name in passed_names)
        + "</testsuite>"
    )
    repo.write_files(make_spec(3) | {"a/a_test.go": GO_SOURCE, "junit.xml": report})
    assert list_statuses(repo, "--junit", "junit.xml") == [expected_status, "failed", "passed"]


# covers: evidence-limits#AC-6
def test_bun_attempt_passes_but_failed_row_does_not(repo):
    source = (
        "test('flaky', () => { expect(f()).toBe(1); }, { retry: 3 }); // covers: AC-1\n"
        "test.each([2, 1])('row', (row) => { expect(row).toBe(1); }); // covers: AC-2\n"
    )
    cases = (
        make_case(name, content, classname="", file="a.test.ts", line=line)
        for line, name in enumerate(["flaky", "row"], 1)
        for content in (FAILURE, "")
    )
    report = (
        '<testsuites name="bun test"><testsuite name="a.test.ts" file="a.test.ts">'
        f"{''.join(cases)}</testsuite></testsuites>"
    )
    repo.write_files(make_spec(2) | {"a.test.ts": source, "junit.xml": report})
    assert list_statuses(repo, "--junit", "junit.xml") == ["passed", "failed"]
    assert "flaky-" in repo.run_specproof("check", "--junit", "junit.xml").stdout


# covers: evidence-limits#AC-7
def test_node_report_without_summary_comments_matches_nested_tests(repo):
    source = (
        "describe('cart', () => { describe('add', () => {\n"
        "it('sums', () => { assert.ok(f()); }); // covers: AC-1\n}); });\n"
    )
    case = make_case("sums", classname="cart.add", file="/ci/test/a.test.mjs")
    report = (
        '<testsuites><testsuite name="cart"><testsuite name="add">'
        f"{case}</testsuite></testsuite></testsuites>"
    )
    repo.write_files(make_spec(1) | {"test/a.test.mjs": source, "junit.xml": report})
    assert list_statuses(repo, "--junit", "junit.xml") == ["passed"]


# covers: evidence-limits#AC-8
@pytest.mark.integration
def test_pytest_test_with_skipped_subtest_passes_if_another_passed(repo):
    template = """
# covers: AC-{number}
def test_{number}(subtests):
    for is_skipped in {flags}:
        with subtests.test():
            if is_skipped:
                pytest.skip()
            assert os.sep
    if {skips_at_end}:
        pytest.skip()
"""
    variants = [([False, True], False), ([True, True], False), ([False, True], True)]
    source = "import os, pytest\n" + "".join(
        template.format(number=number, flags=flags, skips_at_end=skips_at_end)
        for number, (flags, skips_at_end) in enumerate(variants, 1)
    )
    repo.write_files(make_spec(3) | {"test_a.py": source})
    repo.run_command(sys.executable, "-m", "pytest", "--junitxml=junit.xml")
    assert list_statuses(repo, "--junit", "junit.xml") == ["passed", "skipped", "skipped"]


# covers: evidence-limits#AC-10
@pytest.mark.parametrize(("case_count", "expected_status"), [(3, "not-run"), (4, "passed")])
def test_pytest_test_passes_only_with_a_case_for_each_row(repo, case_count, expected_status):
    source = (
        "@pytest.mark.parametrize('a', [1, 2])\n@pytest.mark.parametrize('b', (3, 4))\n"
        "def test_a(a, b): assert f(a, b)  # covers: AC-1\n"
    )
    cases = (make_case(f"test_a[{index}]", classname="test_a") for index in range(case_count))
    report = f'<testsuite name="pytest">{"".join(cases)}</testsuite>'
    repo.write_files(make_spec(1) | {"test_a.py": source, "junit.xml": report})
    assert list_statuses(repo, "--junit", "junit.xml") == [expected_status]


# covers: evidence-limits#AC-9
def test_init_counts_test_files_of_unsupported_languages(repo):
    paths = ["test/a_test.dart", "test/b_test.dart", "lib/a.dart", "src/CartSpec.scala"]
    repo.write_files(dict.fromkeys([*paths, "vendor/c/test_c.c"], "x\n"))
    output = repo.run_specproof("init").stdout
    assert "Not parsed: 2 Dart test files, 1 Scala test file\n" in output
    assert "--junit" in output
