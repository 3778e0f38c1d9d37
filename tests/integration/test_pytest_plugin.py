"""The plugin, in real pytest runs."""

import re
import sys
from xml.etree import ElementTree

import pytest

from support.repository import make_spec

pytestmark = pytest.mark.integration

FILES = {
    "specs/limit.md": """
        # Limit

        ## Requirements

        - REQ-1: Keys are limited.

        ## Acceptance criteria

        - AC-1 (REQ-1): The first request gets 200.
        - AC-2 (REQ-1): The second request gets 429.
        - AC-3: A missing key gets 401.
        """,
    "specs/billing.md": make_spec("AC-1: An invoice is due in 30 days."),
    "api/pytest.ini": "[pytest]\naddopts = --strict-markers -p no:cacheprovider\n",
    "api/tests/contract.py": """
        class Contract:
            # covers: limit#AC-2
            def test_inherited(self):
                assert True
        """,
    "api/tests/test_api.py": """
        import pytest
        from contract import Contract

        KEYLESS = "limit#" + "AC-3"


        @pytest.mark.covers("limit#AC-1")
        def test_marker():
            assert True


        # covers: limit#AC-1
        @pytest.mark.parametrize("n", [1, 2])
        def test_comment(n):
            assert n


        class TestSubclass(Contract):
            def test_docstring(self):
                "Covers: billing#AC-1"
                assert True


        @pytest.mark.skip(reason="later")
        @pytest.mark.covers(KEYLESS)
        def test_computed():
            assert True


        def test_untagged():
            assert True
        """,
}
AC_1_TESTS = {"test_marker", "test_comment[1]", "test_comment[2]"}


def run_pytest(repo, *args):
    return repo.run_command(sys.executable, "-m", "pytest", *args, cwd="api")


def read_case_properties(repo):
    return {
        case.get("name"): {
            element.get("name"): element.get("value") for element in case.iter("property")
        }
        for case in ElementTree.parse(repo.root / "r.xml").iter("testcase")
    }


# covers: results#AC-10
@pytest.mark.parametrize(
    ("args", "expected_tests"),
    [
        (["--covers", "limit#AC-1"], AC_1_TESTS),
        (["--covers", "limit#REQ-1"], AC_1_TESTS | {"test_inherited"}),
        (["--covers", "billing", "--covers", "ac_3"], {"test_docstring", "test_computed"}),
        (["--covers", "limit#AC-1", "-n", "2"], AC_1_TESTS),
    ],
)
def test_covers_option_selects_linked_tests(repo, args, expected_tests):
    result = run_pytest(repo.write_files(FILES), "--junitxml=../r.xml", *args)
    assert result.returncode == 0, result.stdout + result.stderr
    assert set(read_case_properties(repo)) == expected_tests


# covers: results#AC-10
@pytest.mark.parametrize(
    ("args", "expected_message"),
    [
        (["limit#AC-9"], "names no spec, requirement or criterion"),
        (["limt#AC-2", "-n", "2"], "Did you mean `limit#AC-2`?"),
        (["AC-1"], "billing#AC-1, limit#AC-1"),
    ],
)
def test_covers_option_with_invalid_ref_is_usage_error(repo, args, expected_message):
    result = run_pytest(repo.write_files(FILES), "--covers", *args)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert expected_message in result.stderr


# covers: results#AC-11
@pytest.mark.parametrize("args", [[], ["-n", "2"]])
def test_junit_report_contains_location_and_markers(repo, args):
    run_pytest(repo.write_files(FILES), "--junitxml=../r.xml", *args)
    assert read_case_properties(repo)["test_computed"] == {
        "specproof.file": "api/tests/test_api.py",
        "specproof.line": "24",
        "covers": "limit#AC-3",
    }
    assert repo.get_statuses("--junit", "r.xml") == {
        "billing#AC-1": "passed",
        "limit#AC-1": "passed",
        "limit#AC-2": "passed",
        "limit#AC-3": "skipped",
    }


# covers: results#AC-11
def test_location_properties_distinguish_tests_with_same_name(repo):
    source = """
        import pytest
        if False:
            def test_up():  # covers: AC-{}
                assert True
        else:
            @pytest.mark.filterwarnings("error")
            def test_up():  # covers: AC-{}
                assert True
        """
    repo.write_files(
        {"specs/s.md": make_spec(*(f"AC-{number}: It gives {number}." for number in range(1, 5)))}
    )
    repo.write_files({"api/test_up.py": source.format(1, 2), "web/test_up.py": source.format(3, 4)})
    run_pytest(repo, "--junitxml=../r.xml")
    statuses = repo.get_statuses("--junit", "r.xml")
    assert list(statuses.values()) == ["not-run", "passed", "not-run", "not-run"]


# covers: results#AC-12
def test_plugin_when_unused_imports_no_other_module(repo):
    probe = "import sys\ndef test_it(): print([m for m in sys.modules if 'specproof' in m])"
    result = run_pytest(repo.write_files({"api/test_it.py": probe}), "-s")
    loaded = set(re.findall(r"'(specproof[\w.]*)'", result.stdout))
    assert loaded == {"specproof", "specproof.pytest_plugin"}


# covers: results#AC-7
@pytest.mark.parametrize(
    ("keyword_filter", "expected_status"), [("n", "passed"), ("not 2", "not-run")]
)
def test_marked_parameter_set_counts_only_if_it_ran(repo, keyword_filter, expected_status):
    source = """
        from pytest import mark, param

        @mark.parametrize("n", [
            param(1, marks=mark.covers("AC-1")),
            param(2, marks=mark.covers("AC-2")),
        ])
        def test_n(n):
            assert n
        """
    repo.write_files({"specs/s.md": make_spec("AC-1: It takes 1.", "AC-2: It takes 2.")})
    run_pytest(
        repo.write_files({"api/test_n.py": source}), "--junitxml=../r.xml", "-k", keyword_filter
    )
    assert repo.get_statuses("--junit", "r.xml")["AC-2"] == expected_status
