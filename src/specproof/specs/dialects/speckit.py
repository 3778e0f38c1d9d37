"""Spec Kit: `FR-001` requirements, and scenarios that are numbered from 1 under each user story."""

from specproof.ids.definitions import get_family
from specproof.ids.normalize import normalize_id
from specproof.specs.dialects.plain import (
    assign_implied_ids,
    filter_by_kind,
    get_story_number,
    group_by_story,
)
from specproof.specs.document_tree import DocumentTree
from specproof.specs.item_candidates import ItemCandidate


def parse_dialect(
    document: DocumentTree, candidates: list[ItemCandidate]
) -> list[ItemCandidate] | None:
    criteria = filter_by_kind(candidates, "criterion")
    requirements = filter_by_kind(candidates, "requirement")
    has_story_criteria = any(
        candidate.story and "." not in candidate.story.number for candidate in criteria
    )
    has_fr_ids = any(get_family(candidate.id) == "FR" for candidate in requirements)
    has_speckit_title = (
        document.title is not None and "feature specification" in document.title.text.lower()
    )
    if not (has_speckit_title and (has_fr_ids or has_story_criteria)) and not (
        has_story_criteria and (has_fr_ids or "acceptance scenarios" in document.text.lower())
    ):
        return None
    if any(candidate.id for candidate in requirements):
        # Key entities and notes appear among the requirements, as bullets with no id.
        candidates = [
            candidate for candidate in candidates if candidate.kind != "requirement" or candidate.id
        ]
    assign_implied_ids(filter_by_kind(candidates, "requirement"), "FR-")
    explicit_keys = [normalize_id(candidate.id) for candidate in criteria if candidate.id]
    has_restarting_numbers = len(set(explicit_keys)) < len(explicit_keys)
    for story, scenarios in group_by_story(criteria).items():
        assign_implied_ids(scenarios, "AC" if story else "AC-")
        for scenario in scenarios if story else ():
            assert story
            _qualify_scenario(scenario, story, has_restarting_numbers)
    return candidates


def _qualify_scenario(
    scenario: ItemCandidate, story: ItemCandidate, has_restarting_numbers: bool
) -> None:
    scenario.story_qualifier = get_story_number(story)
    unqualified_key = normalize_id(scenario.id)
    if (
        scenario.id_prefix
        and not scenario.id_prefix.has_keyword_prefix
        and not has_restarting_numbers
        and not _needs_story_qualifier(unqualified_key)
    ):
        return
    number = unqualified_key.partition("-")[2]
    scenario.aliases = (normalize_id(f"{story.id}-AS-{number}"), unqualified_key)
    scenario.id = f"{story.id}/{scenario.id}"


def _needs_story_qualifier(key: str) -> bool:
    """Return whether `key` is like `AC-2` rather than `AC-1.2`."""
    return key.startswith("AC-") and key.count("-") == 1
