"""The filters by which a config file or a command selects tests."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal, NamedTuple

lazy from wcmatch import glob

type FilterField = Literal["glob", "path", "directory", "id", "title", "keywords", "tags", "source"]


class FilterInput(NamedTuple):
    """The properties of a test that a runner can filter on."""

    path: str
    """Relative to the directory that the config file applies to."""
    names: tuple[str, ...]
    tags: frozenset[str]
    source_text: str


class Filter(NamedTuple):
    field: FilterField
    is_inclusive: bool
    """If true, only matching tests run. If false, matching tests are excluded."""
    patterns: tuple[str, ...]
    reason: str
    """The setting as a finding quotes it. It is an input of the finding's id."""

    def rejects_test(self, test: FilterInput) -> bool:
        matches_test = _MATCHERS[self.field]
        return any(matches_test(pattern, test) for pattern in self.patterns) != self.is_inclusive


type Invocation = tuple[Filter, ...]
"""The filters of one run of a runner. A test runs if none of them rejects it."""


class TestFilterSet(NamedTuple):
    """The invocations that one file defines for one test group."""

    test_group: str
    invocations: tuple[Invocation, ...]
    is_command: bool = False

    def find_exclusion_reason(self, test: FilterInput) -> str:
        """Return the first invocation's reason if every invocation rejects `test`, else ""."""
        reasons = [
            next(
                (test_filter.reason for test_filter in filters if test_filter.rejects_test(test)),
                "",
            )
            for filters in self.invocations
        ]
        return reasons[0] if reasons and all(reasons) else ""


def exclude_all(reason: str) -> Filter:
    return Filter("path", True, (), reason)


def include_matching(field: FilterField, patterns: Iterable[str], setting: str) -> list[Filter]:
    """Return a filter that keeps only tests matching `patterns`, or none if they are empty."""
    patterns = tuple(patterns)
    return [Filter(field, True, patterns, f"{setting} {' '.join(patterns)}")] if patterns else []


def exclude_matching(field: FilterField, patterns: Iterable[str], setting: str) -> list[Filter]:
    """Return one filter for each of `patterns` that excludes the tests matching it."""
    return [Filter(field, False, (pattern,), f"{setting} {pattern}") for pattern in patterns]


def search_pattern(pattern: str, text: str) -> bool:
    """Return whether `text` matches the regex `pattern`, or contains it if it is invalid."""
    try:
        return re.search(pattern, text) is not None
    except re.error:
        return pattern in text


@cache
def _compile_glob(pattern: str) -> Callable[[str], bool]:
    """Return a predicate for the paths that match `pattern` or are below a match."""
    stem = re.sub(r"(?<![@?*+!])\((?=[^()]*\|)", "@(", pattern.removeprefix("./").strip("/"))
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    return glob.compile([stem, f"{stem}/**" if stem not in ("", ".") else "**"], flags=flags).match


def _evaluate_expression(expression: str, has_word: Callable[[str], bool]) -> bool:
    """Evaluate a boolean `expression`: `a and not b`, `a & !b`, or a comma-separated list."""
    tokens = re.findall(r"&&?|\|\|?|[()!,]|[^\s()!&|,]+", expression)[::-1]

    def parse_operand() -> bool:
        token = tokens.pop() if tokens else ""
        if token in ("not", "!"):
            return not parse_operand()
        if token != "(":
            return has_word(token)
        value = parse_disjunction()
        del tokens[-1:]
        return value

    def parse_sequence(parse_item: Callable[[], bool], operators: tuple[str, ...]) -> list[bool]:
        values = [parse_item()]
        while tokens and tokens[-1] in operators:
            tokens.pop()
            values.append(parse_item())
        return values

    def parse_conjunction() -> bool:
        return all(parse_sequence(parse_operand, ("and", "&", "&&")))

    def parse_disjunction() -> bool:
        return any(parse_sequence(parse_conjunction, ("or", "|", "||", ",")))

    return not tokens or parse_disjunction()


def _matches_keywords(expression: str, test: FilterInput) -> bool:
    keywords = " ".join((test.path, *test.names, *test.tags)).lower()
    return _evaluate_expression(expression, lambda word: word.lower() in keywords)


def _matches_tags(expression: str, test: FilterInput) -> bool:
    def has_tag(word: str) -> bool:
        return word.rpartition(".")[2] in test.tags or bool(fnmatch.filter(test.tags, word))

    return _evaluate_expression(expression, has_tag)


_MATCHERS: frozendict[FilterField, Callable[[str, FilterInput], bool]] = frozendict(
    {
        "glob": lambda pattern, test: _compile_glob(pattern)(test.path),
        "path": lambda pattern, test: search_pattern(pattern, f"/{test.path}"),
        "directory": lambda pattern, test: search_pattern(
            pattern, f"/{test.path}".rpartition("/")[0]
        ),
        "id": lambda pattern, test: (
            pattern.partition("[")[0] in "::".join((test.path, *test.names))
        ),
        "title": lambda pattern, test: search_pattern(pattern, " ".join(test.names)),
        "source": lambda pattern, test: pattern in test.source_text,
        "keywords": _matches_keywords,
        "tags": _matches_tags,
    }
)
