"""Static discovery of Gherkin scenarios, in any spoken language, with Cucumber's parser."""

import re
from itertools import accumulate
from typing import Any

from gherkin.dialect import Dialect
from gherkin.errors import CompositeParserException, ParserError
from gherkin.parser import Parser
from gherkin.token_scanner import TokenScanner

from specproof.discovery.protocol import SourceInput, TestDiscovery
from specproof.discovery.tag_texts import COVERS_KEYWORD, clear_todos, parse_docstring, trim_lines
from specproof.languages.gherkin.conventions import SKIP_TAGS
from specproof.model.sources import (
    PLACEHOLDER,
    WILDCARD,
    RunMode,
    SourceFile,
    TagSource,
    TagText,
    TestContainer,
    TestDefinition,
)
from specproof.syntax.parser import check_source_size

type _Element = dict[str, Any]
"""A node of the parser's syntax tree."""

_MAX_PARSE_ATTEMPTS = 30
_KEYWORD_TAG_PATTERN = r"^(covers|spec)[:=(]([^()]*)\)?$"


class _GherkinVisitor:
    def __init__(self, source: SourceInput) -> None:
        data = source.data
        check_source_size(source.path, data)
        self._file = SourceFile(source.path, "gherkin", [], [])
        self._lines = data.decode("utf-8-sig", "replace").replace("\r", "").split("\n")
        self._line_offsets = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))]
        self._size = len(data)
        self._comments_by_line: dict[int, str] = {}
        """The comments that are not yet attached."""
        self._scenario_keywords: tuple[str, ...] = ()

    def visit_file(self) -> SourceFile:
        document = self._parse_document()
        self._comments_by_line = {
            _get_line(comment): comment["text"].strip()[1:].strip()
            for comment in document.get("comments", ())
        }
        if feature := document.get("feature"):
            self._scenario_keywords = _list_scenario_keywords(feature["language"])
            self._file.header = tuple(self._pop_comments(1, _get_first_line(feature), "header"))
            self._visit_container(feature, -1)
        comments = self._pop_comments(1, len(self._lines) + 1, "comment")
        self._file.unattached_tags = tuple(
            comment for comment in comments if COVERS_KEYWORD.search(comment.text)
        )
        return self._file

    def _parse_document(self) -> _Element:
        """Parse the file. Record and clear each invalid line, to keep the other scenarios."""
        lines = list(self._lines)
        error_lines: set[int] = set()
        document: _Element = {}
        for _ in range(_MAX_PARSE_ATTEMPTS):
            try:
                document = dict(Parser().parse(TokenScanner("\n".join(lines))))
                break
            except ParserError as error:
                # The later errors may be consequences of the first.
                first_error = (
                    error.errors[0] if isinstance(error, CompositeParserException) else error
                )
                line = min(getattr(first_error, "location", {"line": 1})["line"], len(lines))
                error_lines.add(line)
                lines[line - 1] = ""
                # Clear its tags too, or they would attach to the next scenario.
                while line > 1 and lines[line - 2].lstrip().startswith(("@", "#")):
                    line -= 1
                    lines[line - 1] = ""
        self._file.syntax_errors = tuple(sorted(error_lines))
        return document

    def _visit_container(self, element: _Element, parent_index: int) -> None:
        """Add the feature or rule `element`, and its children."""
        tag_texts = self._collect_tag_texts(element)
        container = TestContainer(element["name"], _get_line(element), parent_index, tag_texts)
        container.has_string_title = True
        container.mode = self._get_run_mode(element, parent_index)
        index = len(self._file.containers)
        self._file.containers.append(container)
        for child in element["children"]:
            if "rule" in child:
                self._visit_container(child["rule"], index)
            elif "scenario" in child:
                self._visit_scenario(child["scenario"], index)

    def _visit_scenario(self, scenario: _Element, container_index: int) -> None:
        line = _get_line(scenario)
        first_line, last_line = _get_first_line(scenario), self._find_last_line(scenario)
        tables = scenario["examples"]
        name = re.sub(r"<[^<>]+>", WILDCARD, scenario["name"]) if tables else scenario["name"]
        start = self._line_offsets[first_line - 1]
        end = min(self._line_offsets[last_line] - 1, self._size)
        enabled_tables = [table for table in tables if self._get_run_mode(table, -1) == "run"]
        tag_texts = (
            *self._collect_tag_texts(scenario),
            *self._pop_comments(line, last_line, "body"),
            *[*_list_tags(table) for table in enabled_tables],
        )
        test = TestDefinition(name, line, start, end, last_line, tag_texts, container_index)
        test.has_string_title, test.is_parametrized = True, bool(tables)
        is_skipped = tables and not enabled_tables
        test.mode = "skip" if is_skipped else self._get_run_mode(scenario, container_index)
        if any(PLACEHOLDER in text for text in self._lines[first_line - 1 : last_line]):
            test.body = "placeholder"
        elif not scenario["steps"]:
            test.body = "empty"
        self._file.tests.append(test)

    def _find_last_line(self, scenario: _Element) -> int:
        line = _get_line(scenario)
        for child in (*scenario["steps"], *scenario["examples"]):
            rows = child.get("tableBody") or child.get("dataTable", {}).get("rows")
            line = _get_line(rows[-1] if rows else child)
            if doc_string := child.get("docString"):
                content = doc_string["content"]
                line = _get_line(doc_string) + content.count("\n") + 1 + bool(content)
        # An indented comment directly after the steps is part of the scenario.
        column = scenario["location"]["column"]
        while line + 1 in self._comments_by_line and self._lines[line].index("#") >= column:
            line += 1
        return min(line, len(self._lines))

    def _get_run_mode(self, element: _Element, container_index: int) -> RunMode:
        if any(tag["name"].lower() in SKIP_TAGS for tag in element["tags"]):
            return "skip"
        return self._file.containers[container_index].mode if container_index >= 0 else "run"

    def _collect_tag_texts(self, element: _Element) -> tuple[TagText, ...]:
        """Return the leading comments, the tags and the description of `element`."""
        first_line = _get_first_line(element)
        while first_line - 1 in self._comments_by_line:
            first_line -= 1
        comments = self._pop_comments(first_line, _get_line(element), "comment")
        description = parse_docstring(element.get("description", ""), _get_line(element) + 1)
        return (*comments, *_list_tags(element), *description)

    def _pop_comments(
        self, first_line: int, last_line: int, tag_source: TagSource
    ) -> list[TagText]:
        """Remove the comments from `first_line` to `last_line`, and return those that are prose."""
        paragraphs: list[tuple[int, list[str]]] = []
        for line in range(first_line, last_line + 1):
            if line in self._comments_by_line:
                if not paragraphs or paragraphs[-1][0] + len(paragraphs[-1][1]) != line:
                    paragraphs.append((line, []))
                paragraphs[-1][1].append(self._comments_by_line.pop(line))
        texts = (
            trim_lines(clear_todos(lines), line)
            for line, lines in paragraphs
            if not any(text.startswith(self._scenario_keywords) for text in lines)
        )
        return [TagText(text, line, tag_source) for text, line in texts if text]


def _list_scenario_keywords(spoken_language: str) -> tuple[str, ...]:
    dialect = Dialect.for_name(spoken_language)
    keywords = (*dialect.scenario_keywords, *dialect.scenario_outline_keywords) if dialect else ()
    return tuple(f"{keyword}:" for keyword in keywords)


def _list_tags(element: _Element) -> list[TagText]:
    """Return the tags of `element`, with `@covers:AC-1` and `@covers(AC-1)` as `covers: AC-1`."""
    return [
        TagText(
            re.sub(_KEYWORD_TAG_PATTERN, r"\1: \2", tag["name"][1:]), _get_line(tag), "annotation"
        )
        for tag in element["tags"]
    ]


def _get_line(element: _Element) -> int:
    return int(element["location"]["line"])


def _get_first_line(element: _Element) -> int:
    """Return the line of the first tag of `element`, or its own line."""
    return _get_line(element["tags"][0] if element["tags"] else element)


DISCOVERY = TestDiscovery(lambda source: _GherkinVisitor(source).visit_file())
