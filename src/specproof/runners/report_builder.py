"""Writes JUnit XML for results that a runner reports in another form."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class ReportCase(NamedTuple):
    classname: str
    name: str
    result: Literal["failure", "error", "skipped"] | None = None
    """None for a pass."""
    message: str = ""
    output: str = ""


def build_junit_report(
    cases: Iterable[ReportCase], properties: Mapping[str, str] = frozendict()
) -> bytes:
    """Return a report with one suite for each classname. Each suite gets `properties`."""
    root = Element("testsuites")
    suites: dict[str, Element] = {}
    for case in cases:
        if case.classname not in suites:
            suites[case.classname] = SubElement(root, "testsuite", name=case.classname)
            parent = SubElement(suites[case.classname], "properties")
            for name, value in properties.items():
                SubElement(parent, "property", name=name, value=value)
        element = SubElement(
            suites[case.classname], "testcase", classname=case.classname, name=case.name
        )
        if case.result:
            SubElement(element, case.result, message=case.message).text = case.output
    return _INVALID_XML_CHARACTER.sub("\ufffd", tostring(root, encoding="unicode")).encode()
