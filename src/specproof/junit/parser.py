"""Streams a JUnit XML report. Keeps the suites and cases, and discards captured output."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO
from xml.parsers import expat

from specproof.junit import runner_quirks
from specproof.junit.testcase import (
    RESULT_TAGS,
    ChildElement,
    apply_child_elements,
    make_case,
    summarize_message,
)
from specproof.model.errors import InputError
from specproof.model.limits import MAX_XML_NESTING
from specproof.model.results import FAILING_OUTCOMES, JUnitReport, Suite, TestCaseResult
from specproof.project.decoding import get_bom_encoding

MAX_TAG_BYTES = 8 * 1024 * 1024
"""expat keeps a whole tag in memory, but not the text between tags."""

_CHUNK_BYTES = 256 * 1024
_MAX_TEXT_LENGTH = 64 * 1024
_MAX_CHILD_ELEMENTS = 200
_MAX_FULL_TRACES = 5000
"""Later failures keep only a message and their stack frames, so that memory stays bounded."""

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^<>]*\sencoding\s*=\s*["']([\w.-]+)""")
_CONTROL_BYTES = bytes(code for code in range(1, 32) if chr(code) not in "\t\n\r")
"""XML forbids these, but runners copy them from captured output. NUL means a corrupt file."""

_ROOT_TAGS = frozenset({"testsuites", "testsuite", "testrun"})
_TRUNCATION_ERRORS = frozenset(
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
    )
)


def parse_report(path: str, stream: BinaryIO) -> JUnitReport | None:
    """Parse `stream` as the report at `path`. Return None for XML that is not a test report.

    Raise `InputError` if the XML is malformed or exceeds a limit.
    """
    return _ReportParser(path).parse_stream(stream)


def _iter_utf8_chunks(stream: BinaryIO) -> Iterator[bytes]:
    """Yield the content of `stream` as UTF-8. A byte-order mark overrides the XML declaration."""
    chunk = stream.read(_CHUNK_BYTES)
    declaration = _DECLARED_ENCODING.match(chunk)
    declared_encoding = declaration[1].decode().lower() if declaration else "utf-8"
    # A declaration that is readable as ASCII is not in UTF-16, whatever it says.
    encoding = get_bom_encoding(chunk) or declared_encoding.replace("utf-16", "utf-8")
    "".encode(encoding)  # Raises LookupError for a codec that is not a text encoding.
    decoder = codecs.getincrementaldecoder(encoding)()
    while chunk:
        utf8_chunk = chunk if encoding == "utf-8" else decoder.decode(chunk).encode()
        yield utf8_chunk.translate(None, _CONTROL_BYTES)
        chunk = stream.read(_CHUNK_BYTES)


class _ReportParser:
    def __init__(self, path: str) -> None:
        self._report = JUnitReport(path, [], [])
        self._root_tag = self._root_name = ""
        self._depth = 0
        self._suite_index = -1
        self._case: TestCaseResult | None = None
        self._case_attributes: dict[str, str] = {}
        self._children: list[ChildElement] = []
        self._open_child: ChildElement | None = None
        self._open_child_depth = 0
        self._trace_count = 0
        self._vitest_durations: list[str] | None = None
        self._has_node_summary = False
        self._interned_strings: dict[str, str] = {}
        self._expat = expat.ParserCreate("utf-8")
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start_root
        self._expat.EndElementHandler = self._close_element
        self._expat.CommentHandler = self._handle_comment
        self._expat.EntityDeclHandler = self._reject_entity

    def parse_stream(self, stream: BinaryIO) -> JUnitReport | None:
        try:
            self._parse_chunks(stream)
        except expat.ExpatError as error:
            raise self._make_error(self._describe_syntax_error(error)) from None
        except (LookupError, ValueError) as error:
            raise self._make_error(f"unsupported encoding ({error}). Write UTF-8") from None
        finally:
            del self._expat  # Its handlers form a reference cycle, and the collector may be off.
        self._normalize_report(self._report)
        return self._report if self._root_tag in _ROOT_TAGS else None

    def _normalize_report(self, report: JUnitReport) -> None:
        if self._vitest_durations:
            runner_quirks.mark_unstarted_cases(report.cases, self._vitest_durations)
        elif self._root_name == "bun test":
            runner_quirks.mark_bun_attempts(report.cases)
        else:
            runner_quirks.normalize_node_classnames(report, has_summary=self._has_node_summary)
        if any(suite.system for suite in report.suites):
            runner_quirks.merge_go_reruns(report)

    def _parse_chunks(self, stream: BinaryIO) -> None:
        byte_count = 0
        for chunk in _iter_utf8_chunks(stream):
            self._expat.Parse(chunk)
            byte_count += len(chunk)
            if byte_count - self._expat.CurrentByteIndex > MAX_TAG_BYTES:
                raise self._make_error(f"an XML tag exceeds the limit of {MAX_TAG_BYTES >> 20} MB")
        self._expat.Parse(b"", True)

    def _make_error(self, reason: str) -> InputError:
        return InputError(f"{self._report.path}: {reason}.")

    def _describe_syntax_error(self, error: expat.ExpatError) -> str:
        if error.code in _TRUNCATION_ERRORS:
            has_content = self._root_tag or error.offset
            state = f"truncated at line {error.lineno}" if has_content else "empty"
            return f"the report is {state}. The test run may have been interrupted; run it again"
        message = expat.ErrorString(error.code)
        if message == expat.errors.XML_ERROR_INVALID_TOKEN:
            message = "a character that XML forbids, or the wrong encoding"
        return f"not well-formed XML at line {error.lineno}, column {error.offset + 1}: {message}"

    def _reject_entity(self, name: str, *_: object) -> None:
        raise self._make_error(f"XML that declares entities (`{name[:40]}`) is not supported")

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        self._root_tag = tag.rpartition(":")[2]
        if self._root_tag in _ROOT_TAGS:
            self._root_name = attributes.get("name", "")
            self._vitest_durations = [] if self._root_name == "vitest tests" else None
            self._expat.StartElementHandler = self._start_element
            self._start_element(tag, attributes)
        else:
            self._expat.StartElementHandler = self._expat.EndElementHandler = None

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_XML_NESTING:
            raise self._make_error(
                f"XML is nested deeper than the limit of {MAX_XML_NESTING} levels"
            )
        if tag != "testcase" and ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag == "testcase":
            if self._children:
                self._close_case()
            self._case = make_case(attributes, self._suite_index, self._interned_strings)
            self._case_attributes = attributes
            self._report.cases.append(self._case)
            if self._vitest_durations is not None:
                self._vitest_durations.append(attributes.get("time", ""))
        elif tag == "testsuite":
            file = attributes.get("file") or attributes.get("filepath", "")
            self._report.suites.append(Suite(attributes.get("name", ""), self._suite_index, file))
            self._suite_index = len(self._report.suites) - 1
        elif self._open_child:
            return
        elif tag in RESULT_TAGS or (tag == "property" and self._case):
            self._start_child(ChildElement(tag, attributes))
        elif tag == "property" and attributes.get("name") == "go.version":
            if self._suite_index >= 0:
                platform = attributes.get("value", "").rpartition(" ")[2]
                self._report.suites[self._suite_index].system = platform.rpartition("/")[0]
        elif tag == "warning" and self._case and self._case_attributes.get("assertions") == "0":
            # In PHPUnit, a warning can abort a test.
            self._start_child(ChildElement("error", attributes))

    def _start_child(self, child: ChildElement) -> None:
        self._open_child, self._open_child_depth = child, self._depth
        self._expat.CharacterDataHandler = self._append_text

    def _handle_comment(self, text: str) -> None:
        """Read node:test's summary, the only record of a test that failed after its subtests."""
        label, _, count = text.strip().partition(" ")
        if self._depth != 1 or not count.isdecimal() or len(count) >= 10:
            return
        if label not in ("fail", "cancelled"):
            return
        self._has_node_summary = True
        report = self._report
        is_first_failure = not report.counted_failures and int(count) > 0
        report.counted_failures += int(count)
        if is_first_failure and not any(case.outcome in FAILING_OUTCOMES for case in report.cases):
            error = f"node:test counts {count} failed, though no case shows it. See its own output."
            report.suites.append(Suite(report.path, error=error))

    def _append_text(self, text: str) -> None:
        if self._open_child and len(self._open_child.text) < _MAX_TEXT_LENGTH:
            self._open_child.text += text

    def _close_element(self, tag: str) -> None:
        if self._open_child:
            if self._depth == self._open_child_depth:
                self._close_child(self._open_child)
        elif tag.endswith("testcase"):
            if self._children:
                self._close_case()
            self._case = None
        elif tag.rpartition(":")[2] == "testsuite":
            self._suite_index = self._report.suites[self._suite_index].parent
        self._depth -= 1

    def _close_child(self, child: ChildElement) -> None:
        self._open_child = self._expat.CharacterDataHandler = None
        if self._case:
            # Beyond the limit, keep the first of each tag, so that a failure is never dropped.
            if len(self._children) < _MAX_CHILD_ELEMENTS or all(
                sibling.tag != child.tag for sibling in self._children
            ):
                self._children.append(child)
        elif child.tag in ("error", "failure"):
            message = summarize_message(child.attributes.get("message"), child.text)
            message = message or "The suite failed."
            suites = self._report.suites
            if self._suite_index < 0:
                suites.append(Suite(self._report.path, error=message))
            elif not suites[self._suite_index].error:
                suites[self._suite_index].error = message

    def _close_case(self) -> None:
        assert self._case
        apply_child_elements(
            self._case, self._children, frames_only=self._trace_count > _MAX_FULL_TRACES
        )
        self._trace_count += bool(self._case.trace)
        self._children = []
