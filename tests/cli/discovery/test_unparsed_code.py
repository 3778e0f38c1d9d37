"""Valid syntax that is newer than a grammar, in discovery, review and approvals."""

import pytest

from specproof.discovery.config import DEFAULT_DISCOVERY_CONFIG
from specproof.discovery.source_file import discover_tests
from specproof.languages import registry

SPEC = "# Limits\n\n## Acceptance criteria\n\n- AC-1: The fourth request gets status 429.\n"
JAVA = """\
class ATest {
    @Test
    void first() {
        %s
        assertEquals(1, count);
    }

    // covers: AC-1
    @Test
    void second() {
        assertEquals(2, count);
    }
}
"""
KOTLIN = JAVA.replace("void", "fun").replace(";", "")
TYPESCRIPT = """\
it("first", () => {
  %s
  expect(count).toBe(1);
});

// covers: AC-1
it("second", () => {
  expect(count).toBe(2);
});
"""
GO = """\
package a

func TestFirst(t *testing.T) {
	%s
	assert.Equal(t, 1, count)
}

// covers: AC-1
func TestSecond(t *testing.T) {
	assert.Equal(t, 2, count)
}
"""
GO_HELPER = """
func makeUser%d() []*User {
	return []*User{{ID: new(int64(1)), Key: new("a//b=="), Group: &Group{Name: new("<b>")}}}
}
"""
PATTERN_STATEMENTS = "int limit = 90;\n assertTrue(r instanceof R.Ok(var t, var u) && t == limit);"
NEWER_SOURCES = [
    ("ATest.java", JAVA % PATTERN_STATEMENTS),
    ("ATest.java", JAVA % "var x = switch (r) {\n case A _, B _ -> 1;\n default -> 2;\n};"),
    ("ATest.java", "import module java.base;\n" + JAVA % ""),
    ("ATest.kt", KOTLIN % 'val text = $$"a $${b} $c"'),
    ("ATest.kt", KOTLIN % "when (r) {\n is Ok if r.total > 1 -> f()\n else -> fail()\n}"),
    ("ATest.kt", (KOTLIN % "").replace("    fun first", "    context(g: G)\n    fun first")),
    ("a.test.tsx", TYPESCRIPT % 'render(<Link to="http://a/b?c=1&d=4" />);'),
    ("a.test.ts", TYPESCRIPT % "for (using file of files) { read(file); }"),
    ("a.test.ts", 'import defer * as a from "a";\n' + TYPESCRIPT % ""),
    ("a_test.go", GO % 'send(new(4), new("http://a)"))'),
    ("a_test.go", GO % "\n\t".join(f"send(new({number}))" for number in range(400))),
    ("a_test.go", GO % "" + "".join(GO_HELPER % number for number in range(200))),
    ("a_test.go", GO % "" + "\nfunc (s S) Map[T any](f func() T) T {\n\treturn f()\n}\n"),
]


def discover_file(path, source):
    return discover_tests(path, source.encode(), DEFAULT_DISCOVERY_CONFIG, registry)


# covers: evidence-limits#AC-1
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf-bom"])
@pytest.mark.parametrize(("path", "source"), NEWER_SOURCES, ids=range(len(NEWER_SOURCES)))
def test_discovery_with_newer_syntax_keeps_tests_and_tags(path, source, newline):
    file = discover_file(path, "\ufeff" * (newline != "\n") + source.replace("\n", newline))
    assert file.syntax_errors == ()
    assert [[tag.text for tag in test.tag_texts] for test in file.tests] == [[], ["covers: AC-1"]]
    assert {test.body for test in file.tests} == {"checks"}


# covers: evidence-limits#AC-2
@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("ATest.java", JAVA % "send(4;"),
        ("a_test.go", GO % "a()\n<<<<<<< HEAD\n\tb()\n=======\n\tc()\n>>>>>>> main"),
        ("test_a.py", "def test_a():\n    if ready\n        assert count\n"),
    ],
    ids=["bracket", "conflict", "python"],
)
def test_discovery_with_certain_error_reports_it(path, source):
    assert discover_file(path, source).syntax_errors


# covers: evidence-limits#AC-3
@pytest.mark.parametrize(
    ("old", "new", "expected_exit_code"),
    [
        ("send(new(limit + 4))", "send(new(limit + 5))", 1),
        ("limit := 1", "limit := 2", 1),
        ("assert.Equal(t, 2, count)", "send(new(2))\n\tassert.Equal(t, 2, count)", 1),
        ("assert.Equal(t, 1, count)", "assert.NotNil(t, count)", 1),
        ("new(limit + 4)", "new(\n\t\tlimit+4, // Over.\n\t)", 0),
        ("1, count)", "1, count)\n\tassert.True(t, isUp)", 0),
        (
            "// covers",
            "func TestNew(t *testing.T) {\n\tcheck(t, new(3))\n}\n\n// covers",
            0,
        ),
    ],
    ids=["region", "input", "added", "outside", "format", "assertion", "new-test"],
)
def test_review_compares_unparsed_code_by_tokens(repo, old, new, expected_exit_code):
    source = GO % "limit := 1\n\tsend(new(limit + 4))"
    repo.write_files({"a_test.go": source}).commit_all("base")
    repo.write_files({"a_test.go": source.replace(old, new)})
    result = repo.run_specproof("review", "--base", "base")
    assert result.returncode == expected_exit_code, result.stdout + result.stderr


# covers: evidence-limits#AC-4
@pytest.mark.parametrize(
    ("old", "new"), [("4 + getOffset", "5 + getOffset"), ("return 7", "return 8")]
)
def test_approval_guards_unparsed_code_and_its_helpers(repo, old, new):
    source = (GO % "").replace("2, count", "2, send(new(4 + getOffset()))")
    source += "\nfunc getOffset() int { return 7 }\n"
    repo.write_files({"specs/limits.md": SPEC, "a_test.go": source}).commit_all("base")
    assert repo.run_specproof("approve", "limits").returncode == 0
    assert repo.run_specproof("check").returncode == 0
    repo.write_files({"a_test.go": source.replace(old, new)})
    result = repo.run_specproof("check")
    assert result.returncode == 1
    assert "changed after approval" in result.stdout
