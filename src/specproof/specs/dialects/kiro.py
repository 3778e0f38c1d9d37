"""Kiro and cc-sdd: `Requirement N` headings, whose numbered criteria are `N.M`."""

from specproof.ids.normalize import normalize_id
from specproof.specs.dialects.plain import (
    assign_criterion_ids,
    assign_implied_ids,
    assign_requirement_ids,
    filter_by_kind,
)
from specproof.specs.document_tree import DocumentTree
from specproof.specs.item_candidates import ItemCandidate


def parse_dialect(
    document: DocumentTree, candidates: list[ItemCandidate]
) -> list[ItemCandidate] | None:
    requirements, all_criteria = (
        filter_by_kind(candidates, "requirement"),
        filter_by_kind(candidates, "criterion"),
    )
    parent_requirements = {criterion.requirement for criterion in all_criteria}
    criteria_by_requirement: dict[ItemCandidate | None, list[ItemCandidate]] = {
        candidate: []
        for candidate in requirements
        if _is_numbered_heading(
            candidate, candidate in parent_requirements and len(parent_requirements) > 1
        )
    }
    if not criteria_by_requirement:
        return None
    # Bullets between the headings are notes, not requirements.
    candidates = [
        candidate
        for candidate in candidates
        if candidate.kind != "requirement" or candidate.id or candidate in criteria_by_requirement
    ]
    other_criteria: list[ItemCandidate] = []
    for criterion in all_criteria:
        criteria_by_requirement.get(criterion.requirement, other_criteria).append(criterion)
    for requirement, criteria in criteria_by_requirement.items():
        assert requirement
        requirement.id = f"REQ-{requirement.number}"
        requirement.aliases = (normalize_id(requirement.number),)
        prefix = f"{requirement.number}."
        for criterion in criteria:
            if criterion.number.startswith(prefix) and not criterion.id:
                criterion.id = criterion.number
        assign_implied_ids(criteria, prefix)
    assign_requirement_ids(candidates)
    assign_criterion_ids(other_criteria)
    return candidates


def _is_numbered_heading(candidate: ItemCandidate, has_own_criteria: bool) -> bool:
    """Return whether `candidate` is `Requirement 2`, or `2. Title` above its own criteria."""
    if candidate.id_prefix:
        return candidate.id_prefix.has_keyword_prefix and bool(candidate.id_prefix.id)
    return has_own_criteria and bool(candidate.number) and candidate.block.kind == "heading"
