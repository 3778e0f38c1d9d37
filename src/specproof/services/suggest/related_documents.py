"""Finds what a spec and its related documents say about each item: tasks, design, properties."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from specproof.linking.item_index import ItemIndex
from specproof.linking.tag_parser import TagParser
from specproof.model.limits import MAX_SPEC_BYTES
from specproof.model.matrix import TracedItem, TracedSpec
from specproof.model.specs import Spec
from specproof.project.tree import FileTree
from specproof.specs.keys import has_generic_name

_PASSAGE_START = r"\n(?=#|\||[-*] |\d+\. |[ \t]+[-*] \[|\*\*Property)"
_MAX_PASSAGE_LENGTH = 1500
_MAX_CITED_ITEMS = 6
"""A passage that cites more items is an index, and describes none of them."""


def find_related_documents(tree: FileTree, spec: Spec) -> list[str]:
    """Return the design, plan and task files that Kiro and Spec Kit store next to `spec`."""
    directory = posixpath.dirname(spec.path)
    paths = (f"{directory}/{name}.md" for name in ("design", "plan", "tasks"))
    return [path for path in paths if has_generic_name(spec.path) and tree.get_stat(path)]


def find_citing_passages(tree: FileTree, spec: TracedSpec) -> dict[TracedItem, list[str]]:
    """Return the passages that cite each item of `spec`.

    A task often names the same code as the test, where the criterion only describes behavior.
    """
    index = ItemIndex([spec])
    if not index.id_stems:  # Documents rarely cite an item that has only a title.
        return {}
    tag_parser = TagParser(index)
    passages_by_item = defaultdict(list)
    for passage in _iter_passages(tree, spec.spec):
        if not tag_parser.scanner.may_occur_in_prose(passage.lower()):
            continue
        raw_ids = {tag.key: tag.source_text for tag in tag_parser.parse_text(passage)}
        cited_items = {*index.items_by_key.get(key, ()) for key in raw_ids}
        if len(cited_items) <= _MAX_CITED_ITEMS:
            for raw_id in raw_ids.values():
                passage = passage.replace(raw_id, "")  # The 1 in `AC-1` is not a literal.
            for item in cited_items:
                passages_by_item[item].append(passage)
    return passages_by_item


def _iter_passages(tree: FileTree, spec: Spec) -> Iterator[str]:
    definition_lines = {item.line for item in spec.items}
    for path in [spec.path, *find_related_documents(tree, spec)]:
        lines = tree.read_bytes(path)[:MAX_SPEC_BYTES].decode(errors="replace").split("\n")
        if path == spec.path:
            lines = [
                "#" if line_number in definition_lines else line
                for line_number, line in enumerate(lines, start=1)
            ]
        passages = re.split(_PASSAGE_START, "\n".join(lines))
        yield from (passage[:_MAX_PASSAGE_LENGTH] for passage in passages)
