"""BMAD: a story with its criteria, an epic of several stories, or a PRD."""

from specproof.specs.dialects import plain
from specproof.specs.document_tree import DocumentTree
from specproof.specs.item_candidates import ItemCandidate


def parse_dialect(
    document: DocumentTree, candidates: list[ItemCandidate]
) -> list[ItemCandidate] | None:
    stories = [story for story in plain.filter_by_kind(candidates, "story") if "." in story.number]
    if not stories:
        return None
    criteria = plain.filter_by_kind(candidates, "criterion")
    for criterion in criteria:
        # `1. **4.2.1:**` repeats the story's number before the item's own.
        if criterion.story and criterion.number.startswith(f"{criterion.story.number}."):
            criterion.id = (
                criterion.id or f"AC-{criterion.number[len(criterion.story.number) + 1 :]}"
            )
    plain.parse_dialect(document, candidates)
    for criterion in criteria:
        if criterion.story:
            criterion.story_qualifier = plain.get_story_number(criterion.story)
    # `Story 4.2` in a test is a spec hint, so a story is not an item.
    return [candidate for candidate in candidates if candidate.kind != "story"]
