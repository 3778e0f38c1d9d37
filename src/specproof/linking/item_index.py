"""An index of items by every key that a tag can use for them."""

import re
from collections.abc import Iterator
from functools import cached_property

from specproof.ids.normalize import normalize_id
from specproof.model.matrix import TracedItem, TracedSpec
from specproof.model.specs import Item

_ID_STEM = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*(?=-\d)")

type ItemsBySpec = dict[str, list[TracedItem]]
"""Items by the key of their spec."""


def make_title_key(title: str) -> str:
    """Return a key for `title` that ignores case and punctuation, and equals no id's key."""
    return "=" + normalize_id(title).removeprefix("SCENARIO-")


class ItemIndex:
    def __init__(self, specs: list[TracedSpec]):
        self.specs = specs
        self.items_by_key: dict[str, list[TracedItem]] = {}
        self.has_titles = False
        self._items_by_key_and_spec: dict[str, ItemsBySpec] = {}
        items_by_key = self.items_by_key
        for spec in specs:
            for traced_item in spec.items:
                item = traced_item.item
                items_by_key.setdefault(item.key, []).append(traced_item)
                if item.aliases or item.title or item.key[:1].isdigit():
                    self.has_titles |= bool(item.title)
                    for key in set(_iter_alternative_keys(item)) - {item.key}:
                        items_by_key.setdefault(key, []).append(traced_item)

    def get_items_by_spec(self, key: str) -> ItemsBySpec:
        """Return the items with `key` in each spec. Within a spec, an id overrides an alias."""
        if key not in self._items_by_key_and_spec:
            items_by_spec: ItemsBySpec = {}
            for traced_item in self.items_by_key.get(key, ()):
                items_by_spec.setdefault(traced_item.spec.key, []).append(traced_item)
            # `lint` reports a duplicate id; its tags link to the first definition.
            self._items_by_key_and_spec[key] = {
                spec_key: [traced for traced in items if traced.item.key == key][:1] or items
                for spec_key, items in items_by_spec.items()
            }
        return self._items_by_key_and_spec[key]

    @cached_property
    def id_stems(self) -> set[str]:
        """The id families that the specs define, such as `AC` and `REQ-AUTH`."""
        representative_keys = {
            key.rstrip("0123456789") + "0"
            for key, items in self.items_by_key.items()
            if "~" not in items[0].item.id and not _has_slug_id(items[0])
        }
        return {match[0] for key in representative_keys if (match := _ID_STEM.match(key))}

    @cached_property
    def dialects(self) -> set[str]:
        return {traced_spec.spec.dialect for traced_spec in self.specs}


def _has_slug_id(traced_item: TracedItem) -> bool:
    """Return whether the id derives from a title, such as `OAuth 2 login`, and has no family."""
    item = traced_item.item
    return bool(item.title) or (traced_item.spec.dialect == "openspec" and item.id.islower())


def _iter_alternative_keys(item: Item) -> Iterator[str]:
    yield from item.aliases
    if item.title:
        yield make_title_key(item.title)
    if item.id[:1].isdigit() and "." in item.id and "/" not in item.id:
        yield from (f"REQ-{item.key}", f"AC-{item.key}")
    if item.key.startswith("US-") and "-AC-" in item.key:
        yield item.key.replace("-AC-", "-")
