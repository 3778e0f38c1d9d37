"""How other files, and the operating system of a test run, affect discovery."""

import sys

import pytest

from support.repository import make_spec

GO_TEST_TEMPLATE = 'package a\n\n// covers: {}\nfunc TestOpen(t *testing.T) {{ t.Fatal("no") }}\n'


def make_go_report(version):
    return (
        '<testsuites><testsuite name="m/a"><properties>'
        f'<property name="go.version" value="{version}"/></properties>'
        '<testcase classname="m/a" name="TestOpen"/></testsuite></testsuites>'
    )


# covers: results#AC-5
def test_changed_pytest_config_invalidates_cached_tests(repo):
    repo.write_files({"specs/s.md": make_spec("AC-1: It gives 1.")})
    repo.write_files({"tests/test_a.py": "# covers: AC-1\ndef it_adds():\n    assert 1 + 1 == 2\n"})
    repo.write_files(
        {"pyproject.toml": '[tool.pytest.ini_options]\npython_functions = ["test_*"]\n'}
    )
    assert repo.get_statuses() == {"AC-1": "untested"}
    repo.replace_text("pyproject.toml", "test_*", "it_*")
    repo.run_command(sys.executable, "-m", "pytest", "--junitxml=r.xml")
    assert repo.get_statuses("--junit", "r.xml") == {"AC-1": "passed"}


# covers: results#AC-5
def test_changed_composed_annotation_invalidates_cached_tests(repo):
    repo.write_files(
        {"specs/s.md": make_spec("AC-1: It gives 1."), "Fast.java": "@Test @interface Fast {}"}
    )
    repo.write_files(
        {"ATest.java": 'class ATest { @Fast @Tag("AC-1") void a() { assertTrue(f()); } }'}
    )
    assert repo.get_statuses() == {"AC-1": "linked"}
    repo.replace_text("Fast.java", "@Test", "@Test @Disabled")
    assert repo.get_statuses() == {"AC-1": "skipped"}


# covers: results#AC-7
@pytest.mark.parametrize(
    ("versions", "expected_statuses"),
    [
        (["go1.26 linux/amd64"], ["passed", "not-run"]),
        (["go1.26 windows/amd64"], ["not-run", "passed"]),
        (["go1.26 darwin/arm64", "go1.26 windows/amd64"], ["passed", "passed"]),
        (["go1.26 linux/amd64", "unknown"], ["ambiguous", "ambiguous"]),
    ],
)
def test_go_tests_with_same_name_match_by_operating_system(repo, versions, expected_statuses):
    repo.write_files({"specs/s.md": make_spec("AC-1: It gives 1.", "AC-2: It gives 2.")})
    repo.write_files(
        {"a/open_unix_test.go": "//go:build !windows\n\n" + GO_TEST_TEMPLATE.format("AC-1")}
    )
    repo.write_files({"a/open_windows_test.go": GO_TEST_TEMPLATE.format("AC-2")})
    repo.write_files(
        {f"out/{index}.xml": make_go_report(version) for index, version in enumerate(versions)}
    )
    assert list(repo.get_statuses("--junit", "out").values()) == expected_statuses


# covers: results#AC-5
def test_approval_after_changed_pytest_config_includes_new_test(repo):
    source = "def test_a(): assert f()\n@pytest.mark.covers('AC-1')\ndef it_b(): assert g()\n"
    repo.write_files(
        {"specs/s.md": make_spec("AC-1: It gives 1."), "test_a.py": "# covers: AC-1\n" + source}
    )
    repo.commit_all().run_specproof("approve", "s", expected_exit_code=0)
    repo.write_files({"pytest.ini": "[pytest]\npython_functions = test it_\n"})
    assert (
        "2 tests"
        in repo.run_specproof("approve", "s", "--reason", "One more", expected_exit_code=0).stdout
    )


# covers: results#AC-10
def test_covers_option_selects_imported_test_function(repo):
    repo.write_files(
        {"specs/s.md": make_spec("AC-1: It gives 1."), "test_a.py": "from shared import *\n"}
    )
    repo.write_files({"shared.py": "# covers: AC-1\ndef test_a():\n    assert 1 + 1 == 2\n"})
    assert "1 passed" in repo.run_command(sys.executable, "-m", "pytest", "--covers", "s").stdout
