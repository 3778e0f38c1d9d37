"""OpenFastTrace: an id such as `req~name~1` on a line of its own, under the item's title."""

import re

from specproof.specs.document_tree import LABEL_LEVEL, DocumentTree, MarkdownBlock
from specproof.specs.item_candidates import ItemCandidate
from specproof.text.patterns import compile_lazily

_ID = r"[A-Za-z]++~[^\W_][\w.-]*+(?:~[^\W\d][\w.-]*+)*+~\d++"
_REVISION = compile_lazily(r"~\d")
_ANY_ID = compile_lazily(rf"(?<![A-Za-z]){_ID}")
_DEFINITION = compile_lazily(rf"`?({_ID})`?(?: *+<a [^<>]*+>(?:</a>)?)?[ \\]*+")
_KEYWORD = compile_lazily(
    r"\**+(Covers|Depends|Needs|Tags|Status|Rationale|Comment|Description):", re.I
)
_SWITCH = compile_lazily(r"<!-- *+oft:(on|off) *+-->")


def parse_dialect(
    document: DocumentTree, generic_candidates: list[ItemCandidate]
) -> list[ItemCandidate] | None:
    if not _REVISION.search(document.text) or not _ANY_ID.search(document.text):
        return None
    candidates: list[ItemCandidate] = []
    candidates_with_needs: set[ItemCandidate] = set()
    disabled_lines = _find_disabled_lines(document.lines)
    candidate, title, field = None, "", ""
    for block in document.root.iter_descendants():
        if block.kind == "heading" and block.level < LABEL_LEVEL:
            candidate, title = None, block.text
            continue
        if block.kind == "code" or block.line in disabled_lines:
            continue
        for line, text in enumerate(block.text.split("\n"), block.line):
            definition = _DEFINITION.fullmatch(text.strip()) if block.kind == "paragraph" else None
            if keyword := _KEYWORD.match(text):
                field = keyword[1].lower()
                candidates_with_needs.update([candidate] if candidate and field == "needs" else [])
            if definition:
                candidate = ItemCandidate(
                    "requirement", MarkdownBlock("paragraph", line, line), title, definition[1]
                )
                candidates.append(candidate)
                title = field = ""
            elif candidate and field == "covers" and (keyword or block.kind == "item"):
                candidate.cited_ids += _ANY_ID.findall(text)
            elif candidate and field in ("", "description"):
                candidate.body.append(MarkdownBlock("paragraph", line, line, text))
    if not candidates:
        return None
    for candidate in candidates:
        candidate.text += ":" if candidate.text and candidate.body else ""
        # An item with no `Needs:` ends its chain, unless the document does not use the field.
        candidate.needs_test = not candidates_with_needs or candidate in candidates_with_needs
    return candidates


def _find_disabled_lines(lines: list[str]) -> set[int]:
    disabled_lines, is_disabled = set(), False
    for line_number, line in enumerate(lines, 1):
        if switch := _SWITCH.search(line):
            is_disabled = switch[1] == "off"
        if is_disabled:
            disabled_lines.add(line_number)
    return disabled_lines
