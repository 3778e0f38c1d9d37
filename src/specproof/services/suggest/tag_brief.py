"""`brief --for tags`: asks a coding agent which untagged tests cover which criteria."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from specproof.model.matrix import TracedItem, TracedTest
from specproof.model.suggestions import Suggestions
from specproof.project.project import Project
from specproof.reporters.templating import render_template
from specproof.services.suggest.candidates import suggest_tags
from specproof.services.trace import TraceOptions, build_matrix
from specproof.text.token_estimate import estimate_tokens

_PAGE_SIZE = 40
_MAX_CANDIDATES = 4
_MAX_TESTS = 160
_MAX_OTHER_FILES = 25


class _Question(NamedTuple):
    """The field names are public: custom templates read them."""

    item: TracedItem
    test_numbers: list[int]


def build_tag_brief(project: Project, spec_names: Sequence[str], page: int = 1) -> str:
    """Return the Markdown brief on one `page` of the untested items of `spec_names`."""
    matrix = build_matrix(project, TraceOptions(spec_names, stage="links"))
    suggestions = suggest_tags(project.tree, matrix, _MAX_CANDIDATES)
    # Pages count tested items too, so that applying one page does not shift the next.
    items = [
        item
        for spec in matrix.specs
        for item in spec.items
        if item.gated or item in suggestions.for_untested
    ]
    open_pages = {
        index // _PAGE_SIZE + 1
        for index, item in enumerate(items)
        if item in suggestions.for_untested
    }
    page = min((number for number in open_pages if number >= page), default=page)
    page_items = items[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]
    candidates = {
        item: [suggestion.test for suggestion in suggestions.for_untested[item]]
        for item in page_items
        if item in suggestions.for_untested
    }
    tests = _select_tests(suggestions, [*tests for tests in candidates.values()])
    numbers = {test: number for number, test in enumerate(tests, 1)}
    tests_by_path = defaultdict(list)
    for test, number in numbers.items():
        tests_by_path[test.path].append((number, test))
    other_counts = Counter(test.path for test in suggestions.for_orphans if test not in numbers)
    # The keyword names are public: custom templates read them.
    text = render_template(
        "brief/tags.md",
        project,
        questions=[
            _Question(item, [numbers[test] for test in item_tests])
            for item, item_tests in candidates.items()
        ],
        tests_by_path=dict(tests_by_path),
        other_files=other_counts.most_common(_MAX_OTHER_FILES),
        other_count=other_counts.total(),
        next_page=min((number for number in open_pages if number > page), default=None),
    )
    return f"{text}\nThis brief is about {estimate_tokens(text):,} tokens.\n"


def _select_tests(suggestions: Suggestions, candidates: list[TracedTest]) -> list[TracedTest]:
    """Return `candidates`, with as many other untagged tests as fit, those of their files first.

    Shared words miss most matches across human languages, so the agent needs the others too.
    """
    path_counts = Counter(test.path for test in candidates)
    others = sorted(
        (test for test in suggestions.for_orphans if test.source),
        key=lambda test: (-path_counts[test.path], test.path, test.line),
    )
    tests = list(dict.fromkeys([*candidates, *others]))[: max(_MAX_TESTS, len({*candidates}))]
    return sorted(tests, key=lambda test: (test.path, test.line))
