"""Normalization of the titles, paths and class names in a report."""

import re
from collections.abc import Iterable, Sequence

from specproof.model.results import Suite, TestCaseResult

NODE_TEST_CLASSNAME = "test"
"""The `classname` of every node:test case, as `junit.parser` normalizes it."""

MOCHA_ROOT_SUITE = "Root Suite"
"""The suite in which Mocha reports the top-level tests of every file."""

type Segments = tuple[str, ...]
"""The components of a path or of a qualified name."""


def normalize_title(title: str) -> str:
    """Return `title` without the color codes, separators and spacing in which runners differ."""
    if "\x1b" in title:
        title = re.sub(r"\x1b(?:\[[\d;]*m)?", "", title)
    words = [word for word in title.split() if word not in (">", "›")]
    return " ".join(words).replace("&quot;", '"')


def split_path(path: str) -> Segments:
    """Return the directories and stem of `path`. An absolute path starts with `/` on any OS."""
    path = path.removeprefix("file://").replace("\\", "/").rpartition(".")[0]
    segments = tuple(segment for segment in path.split("/") if segment not in ("", ".", ".."))
    return ("/", *segments) if path[:1] == "/" or path[1:3] == ":/" else segments


def split_classname(classname: str) -> Segments:
    """Return the packages and classes in `classname`, without arguments or instance numbers."""
    bare_name = re.split(r"[(<\[`]", classname, maxsplit=1)[0].strip()
    return tuple(re.split(r"::|[.$+\\/]", re.sub(r"/\d+$", "", bare_name)))


def list_suite_names(suites: Sequence[Suite], index: int) -> list[str]:
    """Return the names of `suites[index]` and its ancestors, outermost first."""
    names = []
    while index >= 0:
        names.append(suites[index].name)
        index = suites[index].parent
    return names[::-1]


def collect_parent_names(cases: Iterable[TestCaseResult]) -> set[str]:
    """Return the names of the ancestors of `cases` that are named `parent/subtest`."""
    parent_names = set()
    for case in cases:
        name = case.name
        while (name := name.rpartition("/")[0]) and name not in parent_names:
            parent_names.add(name)
    return parent_names


def is_node_test(case: TestCaseResult) -> bool:
    """Return whether node:test wrote `case`."""
    return case.classname == NODE_TEST_CLASSNAME
