"""Encodings, syntax errors and limits of test files."""

import pytest

from specproof.model.limits import MAX_CODE_NESTING, MAX_SOURCE_BYTES

from support.repository import make_spec

SPEC_FILES = {
    "specs/cart.md": make_spec("AC-1: Adding gives 1 item.", "AC-2: Removing gives 0 items.")
}
LATIN_1_SOURCES = {
    "test_a.py": '# café\n# covers: AC-1\ndef test_a():\n    """é AC-2"""\n    assert "é"\n',
    "ATest.java": 'class A {\n/* é AC-2 */\n// é AC-1\n@Test void a() { assertX("é"); }\n}',
    "a.test.ts": "// é covers: AC-1\nit('é AC-2', () => { expect('é').toBe(1); });\n",
    "a_test.go": "package a\n// é AC-1, AC-2\nfunc TestA(t *testing.T) { t.Fatal(1) }\n",
    "a.feature": "Feature: é\n  @AC-1 @AC-2\n  Scenario: é\n    Given é\n",
}
DEPTH = 4 * MAX_CODE_NESTING
NESTED_SOURCES = {
    "tests/test_a.py": f"def test_a():\n    assert {'[' * DEPTH}{']' * DEPTH}\n",
    "tests/test_b.py": "".join(f"{' ' * indent}class TestA:\n" for indent in range(600))
    + " " * 600
    + "def test_a(): assert ''",
    "a.test.js": "describe('a', () => {" * DEPTH + "});" * DEPTH,
    "ATest.java": "class A {" * DEPTH + "@Test void a() {}" + "}" * DEPTH,
    "a_test.go": "package a\nfunc TestA(t *testing.T) {" + "if a {" * DEPTH + "}" * DEPTH + "}",
    "a.rs": "mod a {" * DEPTH + "#[test] fn a() {}" + "}" * DEPTH,
}


def get_input_error(repo, path, content):
    """Return the message with which `check` rejects the test file `path`."""
    repo.write_files({**SPEC_FILES, path: content})
    return repo.run_specproof("check", expected_exit_code=2).stderr


# covers: sources#AC-7
@pytest.mark.parametrize("path", LATIN_1_SOURCES)
def test_latin_1_file_keeps_all_tags(repo, path):
    repo.write_files({**SPEC_FILES, path: LATIN_1_SOURCES[path].encode("latin-1")})
    assert repo.get_statuses() == {"AC-1": "linked", "AC-2": "linked"}
    assert repo.get_findings("check") == []


# covers: sources#AC-8
def test_syntax_error_is_reported_and_other_tests_are_kept(repo):
    source = """
        # covers: AC-1
        def test_add():
            assert add([1, 2 == 3

        # covers: AC-2
        def test_remove():
            assert remove() == 0
    """
    repo.write_files({**SPEC_FILES, "tests/test_cart.py": source})
    assert repo.get_statuses() == {"AC-1": "linked", "AC-2": "linked"}
    locations = [(finding["path"], finding["line"]) for finding in repo.get_findings("check")]
    assert locations == [("tests/test_cart.py", 3)]


# covers: sources#AC-10
@pytest.mark.parametrize("path", NESTED_SOURCES)
def test_deeply_nested_file_is_rejected(repo, path):
    message = get_input_error(repo, path, NESTED_SOURCES[path])
    assert path in message and "nested" in message


# covers: sources#AC-1
def test_long_operator_chain_does_not_count_as_nesting(repo):
    chain = " + ".join(["'a'"] * DEPTH)
    source = f"it('AC-1 ' + {chain}, () => expect({chain}).toBe(1));"
    repo.write_files({**SPEC_FILES, "a.test.js": source})
    assert repo.get_statuses()["AC-1"] == "linked"


# covers: sources#AC-10
@pytest.mark.parametrize(
    ("data", "expected_reason"),
    [
        (b"def test_a():\n    assert 1\n" * (MAX_SOURCE_BYTES // 20), "limit"),
        ("# covers: AC-1\ndef test_a():\n    assert 1\n".encode("utf-16"), "UTF-16"),
    ],
    ids=["large", "UTF-16"],
)
def test_unreadable_test_file_is_rejected(repo, data, expected_reason):
    message = get_input_error(repo, "tests/test_a.py", data)
    assert "tests/test_a.py" in message and expected_reason in message


# covers: sources#AC-10
def test_utf16_test_file_with_unconventional_name_is_rejected(repo):
    data = 'it("AC-1", () => expect(f()).toBe(1));'.encode("utf-16")
    assert "UTF-16" in get_input_error(repo, "test/quota.js", data)


# covers: sources#AC-2
def test_generated_and_minified_files_yield_no_tests(repo):
    generated = b"class Row(Base):\n    value = 1\n" * (MAX_SOURCE_BYTES // 20)
    minified = b"it('a',()=>{});" * 5000
    repo.write_files({**SPEC_FILES, "tests/table.py": generated, "test/runner.js": minified})
    assert repo.get_matrix()["tests"] == []


# covers: sources#AC-10
def test_file_that_stalls_parser_is_rejected(repo):
    data = b"class ATest {\n@Test void a() {}\n" + b"/* never closed\n" * 20_000
    assert "ATest.java" in get_input_error(repo, "ATest.java", data)


# covers: sources#AC-8
def test_kotlin_file_truncated_after_annotation_reports_syntax_error(repo):
    repo.write_files({**SPEC_FILES, "ATest.kt": b"class ATest {\n  val a = 1\n  @Test"})
    assert "ATest.kt" in [finding["path"] for finding in repo.get_findings("check")]
