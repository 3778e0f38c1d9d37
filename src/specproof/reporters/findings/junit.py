"""Findings as JUnit XML, for a CI service that shows nothing else.

No finding is a passing case, and no case is named after an item, so that the file is no evidence
for a criterion if a later run reads it as a report.
"""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from specproof.reporters.findings.view import FindingsView, format_full_message, iter_fingerprints
from specproof.reporters.source_urls import get_repository_path
from specproof.text.escaping import escape_control_characters, escape_single_line
from specproof.text.formatting import format_location


def render_junit(view: FindingsView) -> bytes:
    findings = view.non_baseline_findings
    failure_count = sum(map(view.is_failure, findings))
    totals = {
        "name": "specproof",
        "tests": str(len(findings) + (not failure_count)),
        "failures": str(failure_count),
        "errors": "0",
        "skipped": str(len(findings) - failure_count),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    for finding, fingerprint in iter_fingerprints(findings):
        # Services track a case by its name, so the name has no line number.
        name = f"{finding.path or 'project'} ({int(fingerprint[:8], 16)})"
        case = SubElement(suite, "testcase", classname=f"specproof.{finding.rule}")
        case.set("name", escape_single_line(name))
        path = get_repository_path(view.project.root, finding.path)
        if path:
            case.set("file", escape_single_line(path))
        kind = "failure" if view.is_failure(finding) else "skipped"
        outcome = SubElement(case, kind, message=escape_single_line(finding.message))
        outcome.text = escape_control_characters(
            f"{format_location(path, finding.line)}\n{format_full_message(finding)}".strip()
        )
    if not failure_count:  # Some services reject a report with no case.
        SubElement(suite, "testcase", classname="specproof", name="no error")
    SubElement(suite, "system-out").text = escape_control_characters(
        "\n".join([*view.summary, view.conclusion])
    )
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
