"""Reads an approved item as the present parser would, so that an upgrade is no drift."""

import re

from specproof.approvals.schema import ApprovedItem
from specproof.ids.definitions import get_id_parser
from specproof.model.specs import Spec
from specproof.specs.citations import CitationParser


def extract_stored_citations(item: ApprovedItem, spec: Spec) -> ApprovedItem:
    """Return `item` with the citations that are still in its text moved to its marks."""
    requirement_ids = [requirement.id for requirement in spec.requirements]
    text, new_ids = CitationParser(requirement_ids, get_id_parser(())).extract_citations(item.text)
    if not new_ids:
        return item
    citation = re.match(r"\(([^()]*)\)", item.marks)
    cited_ids = dict.fromkeys([*(citation[1].split(", ") if citation else ()), *new_ids])
    other_marks = item.marks[citation.end() if citation else 0 :].strip()
    return ApprovedItem(item.id, text.strip(), f"({', '.join(cited_ids)}) {other_marks}".strip())
