"""The result of `suggest`."""

from typing import Literal, NamedTuple

from specproof.model.matrix import TracedItem, TracedTest


class Suggestion(NamedTuple):
    test: TracedTest
    item: TracedItem
    score: float
    """The estimated probability that `test` covers `item`."""
    confidence: Literal["likely", "possible"]


class Suggestions(NamedTuple):
    """Subjects and their suggestions are in descending order of score."""

    for_orphans: dict[TracedTest, list[Suggestion]]
    """For each test with no explicit link."""
    for_untested: dict[TracedItem, list[Suggestion]]
    """For each gated item with no explicit link."""
    likely: list[Suggestion]
    """Every likely suggestion. A test has at most one, apart from its inferred links."""
