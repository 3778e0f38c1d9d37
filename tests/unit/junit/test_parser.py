"""Parsing of JUnit XML reports."""

import io
import random

import pytest

from specproof.junit.parser import parse_report
from specproof.model.errors import InputError

from support.repository import DATA_DIRECTORY


def parse_xml(xml):
    return parse_report("r.xml", io.BytesIO(xml.encode()))


def parse_case(attributes="", children=""):
    [case] = parse_xml(
        f"<testsuite><testcase name='a' {attributes}>{children}</testcase></testsuite>"
    ).cases
    return case


# covers: results#AC-1
@pytest.mark.parametrize(
    ("attributes", "children", "outcome"),
    [
        ("", "", "passed"),
        ("time='0,702'", "<system-out>&lt;failure/></system-out>", "passed"),
        ("", "<failure/>", "failed"),
        ("", "<skipped/><failure/>", "failed"),
        ("", "<failure/><error/>", "errored"),
        ("", "<skipped type='todo'/><failure/>", "skipped"),
        ("", "<property name='tag'/>" * 300 + "<failure/>", "failed"),
        ("", "<flakyFailure><stackTrace>x</stackTrace></flakyFailure>", "passed"),
        ("", "<failure/><rerunFailure/>", "failed"),
        ("xmlns:j='urn:j'", "<j:failure/>", "failed"),
        ("assertions='0'", "<warning>x</warning>", "errored"),
        ("assertions='1'", "<warning>x</warning>", "passed"),
        ("status='notrun'", "", "skipped"),
        ("status='run' result='skipped'", "", "skipped"),
        ("status='FAILED'", "", "failed"),
        ("status='disabled'", "<failure/>", "failed"),
        ("ignored='true'", "", "skipped"),
    ],
    ids=lambda value: value[:40],
)
def test_case_children_and_attributes_determine_outcome(attributes, children, outcome):
    assert parse_case(attributes, children).outcome == outcome


# covers: results#AC-1
def test_case_is_flaky_only_if_it_passed_on_retry():
    assert parse_case(children="<flakyError/>").flaky
    assert not parse_case(children="<failure/><rerunFailure/>").flaky


# covers: results#AC-1
def test_long_failure_is_truncated_and_keeps_test_frame():
    trace = "at lib.Deep.call(Deep.java:1)\n" * 200
    text = f"boom\n{trace}at shop.CartTest.adds(CartTest.java:7)\n{trace}"
    case = parse_case(
        "classname='shop.CartTest'", f"<failure message='{'x' * 9000}'>{text}</failure>"
    )
    assert len(case.message) == 300
    assert len(case.trace) < 2000
    assert "CartTest.java:7" in case.trace


# covers: results#AC-1
def test_uninformative_message_is_replaced_by_text_without_color_codes():
    failure = "<failure message='Failed'>=== RUN TestA\n  [31mgot 4[39m, want a[5m]\n</failure>"
    assert parse_case(children=failure).message == "got 4, want a[5m]"


# covers: results#AC-2
def test_corrupt_report_is_parsed_completely_or_rejected():
    rng = random.Random(1)
    samples = [
        path.read_bytes() for path in sorted(DATA_DIRECTORY.glob("runners/*/reports/junit.xml"))
    ]
    fragments = [b"", b"<", b"</testsuite>", b"<testcase>", b"<error/>", b"\xff", b"&#0;"]
    rejected_count = 0
    for _ in range(400):
        data = rng.choice(samples)
        offset = data.find(b"<", rng.randrange(len(data)))
        try:
            report = parse_report(
                "r.xml", io.BytesIO(data[:offset] + rng.choice(fragments) + data[offset:])
            )
        except InputError:
            rejected_count += 1
        else:
            assert report is None or len(report.cases) >= data.count(b"<testcase ")
    assert 0 < rejected_count < 400


# covers: results#AC-1
@pytest.mark.parametrize(
    ("runner", "time", "child", "outcome"),
    [
        ("vitest tests", "0.017813288", "<failure/>", "skipped"),
        ("vitest tests", "0.017813288", "", "passed"),
        ("vitest tests", "0.017", "<failure/>", "passed"),
        ("jest tests", "0.017813288", "<failure/>", "passed"),
    ],
)
def test_vitest_unstarted_case_is_skipped(runner, time, child, outcome):
    report = parse_xml(
        f"<testsuites name='{runner}'><testsuite><testcase name='a' time='{time}'>{child}"
        "</testcase><testcase name='b' time='0'/></testsuite></testsuites>"
    )
    assert report.cases[1].outcome == outcome


# covers: results#AC-5
@pytest.mark.parametrize(
    ("classname", "summary", "expected"),
    [
        ("cart.adds v1.2", "<!-- fail 0 -->", "test"),
        ("test", "<!-- fail 0 -->", "test"),
        ("adds v1.2", "<!-- fail 0 -->", "adds v1.2"),
        ("shop.cart.adds v1.2", "<!-- fail 0 -->", "shop.cart.adds v1.2"),
        ("cart.adds v1.2", "", "cart.adds v1.2"),
    ],
)
def test_suite_path_as_classname_is_normalized_only_in_node_report(classname, summary, expected):
    report = parse_xml(
        "<testsuites><testsuite name='cart'><testsuite name='adds v1.2'>"
        f"<testcase name='a' classname='{classname}'/>"
        f"</testsuite></testsuite>{summary}</testsuites>"
    )
    assert report.cases[0].classname == expected
    assert report.counted_failures == 0
