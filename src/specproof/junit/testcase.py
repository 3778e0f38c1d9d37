"""Converts one `testcase` element to a test case result."""

import re
from functools import cache

# junitparser takes longer to import than a small report takes to parse.
lazy from xml.etree.ElementTree import Element, SubElement

from msgspec import Struct
lazy from junitparser import Error, Failure, Skipped
lazy from junitparser.xunit2 import TestCase

from specproof.model.junit_properties import FILE_PROPERTY, LINE_PROPERTY, PARTIAL_PASS_PROPERTY
from specproof.model.results import CaseOutcome, TestCaseResult

_RETRY_TAGS = frozenset({"flakyFailure", "flakyError", "rerunFailure", "rerunError"})
RESULT_TAGS = _RETRY_TAGS | {"failure", "error", "skipped"}

_MAX_MESSAGE_LENGTH = 300
_MAX_TRACE_LENGTH = 1200
_COMMON_ATTRIBUTES = frozenset({"name", "classname", "time"})
_STATUSES_BY_OUTCOME: frozendict[CaseOutcome, str] = frozendict(
    {
        "failed": "fail failed failure",
        "errored": "error errored broken hook_error timeout",
        "skipped": "skip skipped notrun disabled suppressed ignored pending untested "
        "undefined todo inconclusive",
    }
)
_OUTCOMES_BY_STATUS = frozendict(
    {
        status: outcome
        for outcome, statuses in _STATUSES_BY_OUTCOME.items()
        for status in statuses.split()
    }
)
_TAG_PROPERTY_STEMS = (
    "cover", "req", "tag", "criteri", "spec", "verif", "validat", "trace", "trait", "categor",
    "label", "group", "story", "feature", "satisf", "implement",
)  # fmt: skip
_UNINFORMATIVE_MESSAGES = ("", "Failed", "failed", "None")
_BOILERPLATE_PREFIXES = ("=== ", "--- FAIL", "at ")


class ChildElement(Struct, gc=False):
    """A result or property element inside a `testcase`."""

    tag: str
    attributes: dict[str, str]
    text: str = ""


def make_case(
    attributes: dict[str, str], suite_index: int, interned_strings: dict[str, str]
) -> TestCaseResult:
    """Return the case that `attributes` describe. Repeated strings go in `interned_strings`."""
    classname = attributes.get("classname", "")
    classname = interned_strings.setdefault(classname, classname)
    case = TestCaseResult(attributes.get("name", ""), classname, "passed", suite_index)
    if not _COMMON_ATTRIBUTES.issuperset(attributes):
        for name, value in attributes.items():
            if name not in _COMMON_ATTRIBUTES:
                _apply_attribute(case, name, value, interned_strings)
    return case


def apply_child_elements(
    case: TestCaseResult, children: list[ChildElement], *, frames_only: bool
) -> None:
    """Update `case` from `children`. With `frames_only`, keep only its class's stack frames."""
    if results := [child for child in children if child.tag != "property"]:
        _apply_results(case, results, 0 if frames_only else _MAX_TRACE_LENGTH)
    for child in children:
        if child.tag == "property":
            name = child.attributes.get("name", "")
            _apply_property(case, name, child.attributes.get("value") or child.text.strip())


def summarize_message(message: str | None, text: str) -> str:
    """Return `message` truncated, or the start of `text` if `message` is uninformative."""
    if (message or "").strip() in _UNINFORMATIVE_MESSAGES:
        lines = map(str.strip, text[: 10 * _MAX_MESSAGE_LENGTH].splitlines())
        content = [line for line in lines if line and not line.startswith(_BOILERPLATE_PREFIXES)]
        message = "\n".join(content) or message
    message = _strip_color_codes((message or "")[: 4 * _MAX_MESSAGE_LENGTH]).strip()
    if len(message) <= _MAX_MESSAGE_LENGTH:
        return message
    return message[: _MAX_MESSAGE_LENGTH - 1] + "…"


def _apply_attribute(
    case: TestCaseResult, name: str, value: str, interned_strings: dict[str, str]
) -> None:
    if name == "file":
        case.file = interned_strings.setdefault(value, value)
    elif name == "line":
        case.line = _parse_line_number(value)
    elif name in ("status", "result"):
        case.outcome = _OUTCOMES_BY_STATUS.get(value.lower(), case.outcome)
    elif name in ("ignored", "incomplete", "skipped", "disabled") and value == "true":
        case.outcome = "skipped"
    elif _is_relevant_property(name):  # Older GoogleTest writes properties as attributes.
        case.properties += ((name, value),)


def _apply_property(case: TestCaseResult, name: str, value: str) -> None:
    if name == LINE_PROPERTY:
        case.line = _parse_line_number(value)
    elif name == PARTIAL_PASS_PROPERTY and case.outcome == "skipped":
        case.outcome, case.message = "passed", ""
    elif name == FILE_PROPERTY:
        case.file, case.has_plugin_path = value, True
    elif _is_relevant_property(name):
        case.properties += ((name, value),)


def _apply_results(
    case: TestCaseResult, results: list[ChildElement], max_trace_length: int
) -> None:
    """Set the outcome, message and trace of `case` from the most severe of `results`."""
    element = Element("testcase")
    for child in results:
        SubElement(element, child.tag, child.attributes).text = child.text
    parsed_case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
    final_results = parsed_case.result
    if not final_results:
        case.flaky = case.outcome == "passed" and bool(parsed_case.interim_result)
        return
    outcomes: dict[type, CaseOutcome] = {Error: "errored", Failure: "failed", Skipped: "skipped"}
    # node:test writes both a skip and a failure for a todo test, which does not fail the run.
    todo_results = [
        result for result in final_results if isinstance(result, Skipped) and result.type == "todo"
    ]
    worst = min(
        todo_results or final_results, key=lambda result: list(outcomes).index(type(result))
    )
    case.outcome = outcomes[type(worst)]
    text = _strip_color_codes(worst.text or "").strip()
    case.message = summarize_message(worst.message, text) or worst.type or ""
    if case.outcome != "skipped":
        case.trace = _truncate_trace(text, case.classname, max_trace_length)
    elif "xfail" in (worst.type or "").lower():
        case.message = f"expected to fail: {case.message}" if worst.message else "expected to fail"


def _truncate_trace(trace: str, classname: str, max_length: int) -> str:
    """Return the start and end of `trace`, and between them the frames in `classname`."""
    if len(trace) <= max_length:
        return trace
    head_end, tail_start = max_length * 2 // 3, len(trace) - max_length // 3
    outer_class = classname.partition("$")[0]
    middle_start = trace.rfind("\n", 0, head_end) + 1
    middle_lines = trace[middle_start:tail_start].splitlines() if outer_class else []
    frames = [line[:_MAX_MESSAGE_LENGTH] for line in middle_lines if outer_class in line][-3:]
    return "\n".join(filter(None, (trace[:head_end], "…", *frames, trace[tail_start:])))


def _strip_color_codes(text: str) -> str:
    """Return `text` without the ANSI codes whose escape character a runner dropped or encoded."""
    if not any(reset_code in text for reset_code in ("[39m", "[0m", "[22m")):
        return text
    return re.sub(r"(?:#x1B|\ufffd)?\[\d{1,2}(?:;\d{1,3}){0,4}m(?!\w*\])", "", text)


@cache
def _is_relevant_property(name: str) -> bool:
    """Return whether property `name` may contain tags, or is Playwright's expected failure."""
    name = name.lower()
    return name in ("fail", "ac", "acs") or any(stem in name for stem in _TAG_PROPERTY_STEMS)


def _parse_line_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 10 else None
