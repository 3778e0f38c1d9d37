"""The result of `show`."""

from msgspec import Struct

from specproof.model.matrix import BrokenTag, TracedItem, TracedSpec, TracedTest


class QueryResult(Struct):
    """Either one spec, or items and tests, each with the broken tags that concern it."""

    spec: TracedSpec | None = None
    items: dict[TracedItem, list[BrokenTag]] = {}
    tests: dict[TracedTest, list[BrokenTag]] = {}
