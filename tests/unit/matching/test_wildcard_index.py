"""Lookup of titles among patterns with wildcards."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specproof.matching.wildcard_index import WildcardIndex
from specproof.model.sources import WILDCARD


def find_patterns(patterns, title):
    """Return the most specific of `patterns` that match `title`. `*` is the wildcard."""
    index = WildcardIndex()
    for pattern in patterns:
        index.add_pattern(pattern.replace("*", WILDCARD), pattern)
    return {*values for values in index.find_best_matches(title)}


# covers: results#AC-5
@pytest.mark.parametrize("filler_count", [0, 50], ids=["linear-scan", "ngram-index"])
@pytest.mark.parametrize(
    ("patterns", "title", "expected"),
    [
        (["adds *", "adds * items"], "adds 3 items", {"adds * items"}),
        (["adds *", "* items"], "adds 3 items", {"adds *", "* items"}),
        (["adds * items"], "adds items", {"adds * items"}),
        (["adds * items"], "removes 3 items", set()),
        (["ab*ba"], "aba", set()),
    ],
)
def test_wildcard_index_returns_most_specific_patterns(patterns, title, expected, filler_count):
    fillers = [f"unrelated {index} *" for index in range(filler_count)]
    assert find_patterns(patterns + fillers, title) == expected


# covers: results#AC-5
@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(st.lists(st.text("abc*", min_size=1, max_size=14), min_size=1, max_size=30), st.text("abc"))
def test_wildcard_index_matches_every_generated_title(patterns, value):
    for pattern in patterns:
        title = pattern.replace("*", value)
        matches = find_patterns(patterns, title)
        assert matches
        assert all(match.count("c") <= title.count("c") for match in matches)
