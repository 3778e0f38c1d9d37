"""Result matching on small projects, with handwritten reports in each runner's format.

A file whose path contains `.xml` is a report, with one line for each element:

    suite NAME | attributes
    classname | name | fail, error or skip, and a message | attributes
"""

import json
from xml.sax.saxutils import quoteattr

from support.cases import Case, parametrize_cases
from support.repository import make_spec

RESULT_ELEMENTS = {
    "fail": "<failure message={}/>",
    "error": "<error message={}/>",
    "skip": "<skipped message={}/>",
}


class LayoutCase(Case):
    files: dict[str, str]
    expected_statuses: list[str]
    """The statuses of AC-1, AC-2 and so on."""


class FalsePassCase(LayoutCase):
    expected_output: str = ""
    """Text that some error finding must contain."""


class SuiteFailureCase(LayoutCase):
    expected_output: str


def build_report_xml(notation):
    elements, suite_end_tag = [], ""
    for line in notation.strip().splitlines():
        if line.startswith("suite "):
            name, _, attributes = line.removeprefix("suite ").partition(" | ")
            elements.append(f"{suite_end_tag}<testsuite name={quoteattr(name)} {attributes}>")
            suite_end_tag = "</testsuite>"
            continue
        classname, name, outcome, attributes = [*map(str.strip, line.split("|")), "", ""][:4]
        kind, _, message = outcome.partition(" ")
        child = RESULT_ELEMENTS[kind].format(quoteattr(message or kind)) if kind else ""
        names = f"classname={quoteattr(classname)} name={quoteattr(name)}"
        elements.append(f"<testcase {names} {attributes}>{child}</testcase>")
    return f"<testsuites>{''.join(elements)}{suite_end_tag}</testsuites>"


def run_case(repo, case):
    """Return the criterion statuses of `case`'s project in order, and its errors as JSON."""
    criteria = (
        f"AC-{index + 1}: It gives {index}." for index in range(len(case.expected_statuses))
    )
    repo.write_files({"specs/s.md": make_spec(*criteria)})
    repo.write_files(
        {
            path: build_report_xml(text) if ".xml" in path else text
            for path, text in case.files.items()
        }
    )
    matrix = repo.get_matrix("--junit", "**/*.xml")
    statuses = [item["status"] for item in matrix["specs"][0]["criteria"]]
    errors = [finding for finding in matrix["findings"] if finding["severity"] == "error"]
    return statuses, json.dumps(errors, ensure_ascii=False)


# covers: results#AC-5
@parametrize_cases("matching/matched_cases.toml", LayoutCase)
def test_cases_in_each_layout_match_their_tests(repo, case):
    statuses, _ = run_case(repo, case)
    assert statuses == case.expected_statuses


# covers: results#AC-7
@parametrize_cases("matching/false_passes.toml", FalsePassCase)
def test_insufficient_evidence_yields_no_pass(repo, case):
    statuses, errors = run_case(repo, case)
    assert statuses == case.expected_statuses
    assert case.expected_output in errors


# covers: results#AC-8
@parametrize_cases("matching/suite_failures.toml", SuiteFailureCase)
def test_suite_level_failure_yields_error(repo, case):
    statuses, errors = run_case(repo, case)
    assert statuses == case.expected_statuses
    assert case.expected_output in errors
