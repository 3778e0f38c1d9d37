"""Keeps the links that a reviewer approved: explicit, and with their target."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

from specproof.linking.item_index import ItemIndex
from specproof.model.matrix import Link, TracedItem, TracedTest

type ApprovedTestIds = Mapping[tuple[str, str], set[str]]
"""The ids of the approved tests of each item, by the spec's path and the item's key."""


class ApprovedTargets:
    """The items that each test was approved for. Approvals are loaded on first use."""

    def __init__(
        self,
        index: ItemIndex,
        tests: Collection[TracedTest],
        load_approved: Callable[[], ApprovedTestIds],
    ) -> None:
        self._index, self._tests, self._load_approved = index, tests, load_approved

    def find_target(self, key: str, path: str, test: TracedTest | None) -> TracedItem | None:
        """Return the only approved item with `key` for `test`, or for the file `path` if None."""
        items = [
            traced
            for traced in self._items_by_owner.get(test.id if test else path, ())
            if key == traced.item.key or key in traced.item.aliases
        ]
        return items[0] if len(items) == 1 else None

    @cached_property
    def _items_by_owner(self) -> dict[str, set[TracedItem]]:
        """The approved items by test id and by file path. A moved test is found by its name."""
        approved = self._load_approved()
        tests_by_id = {test.id: test for test in self._tests}
        unapproved_by_name: dict[str, list[TracedTest]] = {}
        for test_id in tests_by_id.keys() - {*test_ids for test_ids in approved.values()}:
            name = test_id.partition("::")[2]
            unapproved_by_name.setdefault(name, []).append(tests_by_id[test_id])
        items_by_owner: dict[str, set[TracedItem]] = {}
        for traced in (*spec.items for spec in self._index.specs):
            for test_id in approved.get((traced.spec.path, traced.item.key), ()):
                candidates = unapproved_by_name.get(test_id.partition("::")[2], [])
                moved_test = candidates[0] if len(candidates) == 1 else None
                if test := tests_by_id.get(test_id, moved_test):
                    for owner in (test.id, test.path or ""):
                        items_by_owner.setdefault(owner, set()).add(traced)
        return items_by_owner


def confirm_approved_links(tests: Sequence[TracedTest], approved: ApprovedTestIds) -> None:
    """Keep the `approved` links of `tests`, and mark them explicit where an item has no other.

    `approve` requires an explicit link, so such an item was approved under earlier linking rules.
    """
    links_by_item: dict[tuple[str, str], list[Link]] = {}
    for test in tests:
        for link in (*test.links, *test.overridden_links):
            item_key = (link.target.spec.path, link.target.item.key)
            if test.id in approved.get(item_key, ()):
                links_by_item.setdefault(item_key, []).append(link)
                if link not in test.links:
                    test.links.append(link)
    for item_key, links in links_by_item.items():
        has_every_test = {link.test.id for link in links} == approved[item_key]
        if has_every_test and all(link.inferred for link in links):
            for link in links:
                link.inferred = False
