"""Kiro's `bugfix.md`: statements `1.N` describe the defect, `2.N` the fix, `3.N` what stays."""

from collections.abc import Iterator

from specproof.model.specs import ItemKind
from specproof.specs.document_tree import DocumentTree, MarkdownBlock
from specproof.specs.item_candidates import ItemCandidate
from specproof.text.patterns import compile_lazily

_SECTION = compile_lazily(r"(?i)\b(?:current|expected|unchanged) behaviou?r")
_STATEMENT = compile_lazily(r"\**(?P<id>[123]\.\d{1,3}[a-z]?)\.?\**[:：]? +(?P<text>.*)")
_DEFECT_PREFIX, _UNCHANGED_PREFIX = "1.", "3."


def parse_dialect(
    document: DocumentTree, generic_candidates: list[ItemCandidate]
) -> list[ItemCandidate] | None:
    has_bugfix_name = document.path.lower().rpartition("/")[2] == "bugfix.md"
    section_count = sum(bool(_SECTION.search(heading.text)) for heading in document.headings)
    if not has_bugfix_name and section_count < 3:
        return None
    candidates = [
        *_iter_statements(block)
        for block in document.root.iter_descendants()
        if block.kind in ("paragraph", "item")
    ]
    has_criteria = any(candidate.kind == "criterion" for candidate in candidates)
    return candidates if has_criteria else None


def _iter_statements(block: MarkdownBlock) -> Iterator[ItemCandidate]:
    candidate = None
    for line, text in enumerate(block.text.split("\n"), block.line):
        line_block = MarkdownBlock("paragraph", line, line, text)
        if match := _STATEMENT.match(text):
            # A test may cite the defect, which needs none.
            kind: ItemKind = "outcome" if match["id"].startswith(_DEFECT_PREFIX) else "criterion"
            candidate = ItemCandidate(kind, line_block, match["text"], match["id"])
            candidate.existing = match["id"].startswith(_UNCHANGED_PREFIX)
            yield candidate
        elif candidate:
            candidate.body.append(line_block)
    if candidate:
        candidate.body += block.iter_descendants()
