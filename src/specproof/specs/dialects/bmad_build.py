"""BMAD's build specs: `CAP-1` capabilities, and the rows of an I/O matrix."""

from specproof.specs.dialects import plain
from specproof.specs.document_tree import DocumentTree
from specproof.specs.item_candidates import ItemCandidate
from specproof.specs.item_formats import parse_row
from specproof.text.patterns import compile_lazily

_MATRIX_HEADING = compile_lazily(r"(?i)\bI/O\b.{0,20}\bmatrix\b")
_CAPABILITY_ID = compile_lazily(r"CAP-?\d+")


def parse_dialect(
    document: DocumentTree, candidates: list[ItemCandidate]
) -> list[ItemCandidate] | None:
    capabilities, rows = _find_capabilities(document), _find_matrix_rows(document)
    if not (capabilities or rows):
        return None
    # The rows are numbered apart, so that a new row shifts no other criterion's id.
    plain.assign_implied_ids(rows, "IO-")
    lines = {candidate.block.line for candidate in capabilities + rows}
    others = [candidate for candidate in candidates if candidate.block.line not in lines]
    return sorted(
        plain.parse_dialect(document, others) + capabilities + rows,
        key=lambda candidate: candidate.block.line,
    )


def _find_capabilities(document: DocumentTree) -> list[ItemCandidate]:
    return [
        ItemCandidate(
            "criterion", block, id_prefix.rest, id_prefix.id, body=list(block.iter_descendants())
        )
        for heading in document.headings
        if heading.text.lower() == "capabilities"
        for block in heading.iter_descendants()
        if (id_prefix := document.id_parser.parse_prefix(block.text))
        and id_prefix.is_delimited
        and _CAPABILITY_ID.fullmatch(id_prefix.id)
    ]


def _find_matrix_rows(document: DocumentTree) -> list[ItemCandidate]:
    rows = (
        (block, parse_row(block, document.id_parser))
        for heading in document.headings
        if _MATRIX_HEADING.search(heading.text)
        for block in heading.children
        if block.kind == "row"
    )
    return [
        ItemCandidate("criterion", block, row.text, row.id_prefix.id if row.id_prefix else "")
        for block, row in rows
        if row.has_words
    ]
