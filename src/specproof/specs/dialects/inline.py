"""Ids in running text: tracey's `r[auth.token]` markers, and Vega's anchors."""

import re

from specproof.specs.dialects import plain
from specproof.specs.document_tree import DocumentTree, MarkdownBlock
from specproof.specs.item_candidates import ItemCandidate, remove_checkbox
from specproof.text.patterns import compile_lazily

_MARKER = compile_lazily(
    r"([a-z][a-z\d]{0,7})\[([^\W_][\w.-]*+)(?:\+\d++)?(?: [^\[\]\n]*+)?\](?![(\[])"
)
_ANCHOR = compile_lazily(
    r"\(?<a (?:name|id)=[\"']?"
    r"(\d{4}(?:-[A-Z]{2,6})++-\d++|[A-Z]++(?:-[A-Z\d]++)*-\d++)[^<>]*+>[^<>]*+</a>\)?"
)


def parse_dialect(
    document: DocumentTree, candidates: list[ItemCandidate]
) -> list[ItemCandidate] | None:
    marked = (
        _find_marked_items(document.root)
        if re.search(r"\n[> ]*+[a-z\d]{1,8}\[", f"\n{document.text}")
        else []
    )
    if marked:
        return marked + plain.parse_dialect(document, plain.filter_by_kind(candidates, "criterion"))
    if "</a>" not in document.text:
        return None
    lines_with_ids = {candidate.block.line for candidate in candidates if candidate.id}
    anchored = [
        candidate
        for candidate in _find_anchored_items(document.root)
        if candidate.block.line not in lines_with_ids
    ]
    return anchored if len(anchored) > len(lines_with_ids) else None


def _find_marked_items(root: MarkdownBlock) -> list[ItemCandidate]:
    """Return an item for each marker that opens a paragraph. In a quote, it takes all the text."""
    candidates = []
    for parent in (root, *root.iter_descendants()):
        previous = None
        for block in parent.children:
            marker = _MARKER.match(block.text) if block.kind == "paragraph" else None
            if marker and (marker[1] == "r" or _is_standalone_marker(marker)):
                previous = ItemCandidate(
                    "requirement", block, block.text[marker.end() :], marker[2]
                )
                candidates.append(previous)
            elif (
                previous
                and block.kind != "heading"
                and (parent.kind == "quote" or not (previous.text or previous.body))
            ):
                previous.body += [block, *block.iter_descendants()]
    return sorted(candidates, key=lambda candidate: candidate.block.line)


def _is_standalone_marker(marker: re.Match[str]) -> bool:
    """Return whether `marker` is a dotted id on its own line, as a prefix other than `r` needs."""
    return "." in marker[2] and marker.string[marker.end() : marker.end() + 1] in ("", "\n")


def _find_anchored_items(root: MarkdownBlock) -> list[ItemCandidate]:
    candidates: list[ItemCandidate] = []
    pending: list[tuple[MarkdownBlock, ItemCandidate | None]] = [(root, None)]
    while pending:
        block, enclosing = pending.pop()
        anchors = _ANCHOR.findall(block.text) if block.kind != "code" else []
        for raw_id in anchors:
            enclosing = ItemCandidate(
                "criterion", block, remove_checkbox(_ANCHOR.sub("", block.text)), raw_id
            )
            candidates.append(enclosing)
        if enclosing and not anchors:
            enclosing.body.append(block)
        child_enclosing = enclosing if block.kind != "heading" else None
        pending += [(child, child_enclosing) for child in reversed(block.children)]
    return candidates
