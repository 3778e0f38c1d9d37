"""Invalid, large and sourceless JUnit reports on the command line."""

import sys

import pytest

from support.repository import make_spec

SPEC_FILES = {"specs/s.md": make_spec("AC-1: It gives 1.", "AC-2: It gives 2.")}
PEAK_MEMORY_SCRIPT = """
import re, sys
from specproof.junit.parser import parse_report
report = parse_report("big.xml", open(sys.argv[1], "rb"))
print(len(report.cases), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


# covers: results#AC-1
def test_report_counts_with_nested_suites_come_from_cases(repo):
    xml = """<testsuites tests="9" failures="7"><testcase name="a"/>
      <testsuite><testsuite><testcase><skipped/></testcase></testsuite><testcase/></testsuite>
    </testsuites>"""
    repo.write_files(SPEC_FILES | {"r.xml": xml.encode("utf-16")})
    [report] = repo.get_matrix("--junit", "r.xml")["reports"]
    assert [report[key] for key in ("cases", "passed", "failed", "skipped")] == [3, 2, 0, 1]


# covers: results#AC-2
@pytest.mark.parametrize(
    ("xml", "expected_reason"),
    [
        ("", "is empty"),
        ("<testsuite><testcase name='a'/>", "truncated at line 1"),
        ("<testsuite>\n<testcase na", "truncated at line 2"),
        ("<coverage><class>", "truncated"),
        ("<testsuite/><testsuite/>", "not well-formed"),
        ("<testsuite name='\x00'/>", "a character that XML forbids"),
        ("<!DOCTYPE t [<!ENTITY e 'x'>]><testsuite/>", "declares entities"),
        ("<?xml version='1.0' encoding='none'?><testsuite/>", "encoding"),
        ("<testsuite>" * 201, "limit of 200 levels"),
        (f"<testsuite name='{'x' * 9_000_000}'/>", "limit of 8 MB"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_invalid_report_error_names_file_and_reason(repo, xml, expected_reason):
    repo.write_files(SPEC_FILES | {"out/r.xml": xml.encode()})
    message = repo.run_specproof("check", "--junit", "out", expected_exit_code=2).stderr
    assert "out/r.xml" in message
    assert expected_reason in message


# covers: results#AC-3
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("start", "fragment", "end"),
    [
        ("<testcase><system-out><![CDATA[", "x" * 4000, "]]></system-out></testcase>"),
        ("<testcase><failure>", "x" * 4000, "</failure></testcase>"),
        ("", f"<testcase><failure>{'x' * 3959}</failure></testcase>", ""),
    ],
    ids=["output", "one-failure", "many-failures"],
)
def test_large_report_is_parsed_in_bounded_memory(repo, start, fragment, end):
    path = repo.root / "big.xml"
    with path.open("w") as file:
        file.writelines(["<testsuite>", start, *[fragment] * 50_000, end, "</testsuite>"])
    cases, kilobytes = repo.run_command(
        sys.executable, "-c", PEAK_MEMORY_SCRIPT, "big.xml"
    ).stdout.split()
    path.unlink()
    assert int(cases) == (1 if start else 50_000)
    assert int(kilobytes) < 100 * 1024


# covers: results#AC-6
def test_sourceless_cases_link_by_name_and_property(repo):
    xml = """<testsuite name="swift">
      <testcase classname="Cart" name="test_AC_1_adds[one]"/>
      <testcase classname="Cart" name="test_AC_1_adds[two]"><failure/></testcase>
      <testcase classname="Cart" name="clears">
        <properties><property name="covers">AC-2</property></properties>
      </testcase>
    </testsuite>"""
    repo.write_files(SPEC_FILES | {"r.xml": xml})
    assert repo.get_statuses("--junit", "r.xml") == {"AC-1": "failed", "AC-2": "passed"}
    tests = repo.get_matrix("--junit", "r.xml")["tests"]
    assert [test["id"] for test in tests] == ["Cart::clears", "Cart::test_AC_1_adds"]


# covers: results#AC-8
def test_error_on_suite_element_fails_gate(repo):
    xml = """<testsuites>
      <testsuite name="ok"><testcase name="AC-1 and AC-2 hold"/></testsuite>
      <testsuite name="shop.CartTest"><error message="NoClassDefFoundError"/></testsuite>
    </testsuites>"""
    repo.write_files(SPEC_FILES | {"r.xml": xml})
    output = repo.run_specproof("check", "--junit", "r.xml", expected_exit_code=1).stdout
    assert "shop.CartTest" in output
    assert "NoClassDefFoundError" in output


# covers: results#AC-8
def test_unmatched_failing_case_fails_spec_of_its_file(repo):
    xml = """<testsuite><testcase classname="test_a" name="test_a"/>
      <testcase classname="test_a" name="test_generated"><failure/></testcase></testsuite>"""
    source = "def test_a(): assert f()  # covers: s#AC-1, s#AC-2"
    repo.write_files(
        SPEC_FILES | {"specs/t.md": make_spec("AC-1: It gives 3."), "test_a.py": source}
    )
    repo.write_files({"r.xml": xml})
    assert (
        "test_generated"
        in repo.run_specproof("check", "s", "--junit", "r.xml", expected_exit_code=1).stdout
    )
