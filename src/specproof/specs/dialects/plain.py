"""Sections of requirements and criteria. An item with no id takes its number or position."""

from collections import Counter
from collections.abc import Iterable
from itertools import count, groupby

from specproof.ids.normalize import normalize_id
from specproof.specs.document_tree import DocumentTree
from specproof.specs.item_candidates import ItemCandidate
from specproof.text.patterns import compile_lazily

_TRAILING_ID = compile_lazily(r"[(（\[【]\**(AC-?\d++(?:\.\d++)*+)\**[)）\]】][.。]?$")


def parse_dialect(document: DocumentTree, candidates: list[ItemCandidate]) -> list[ItemCandidate]:
    assign_requirement_ids(candidates)
    assign_criterion_ids(filter_by_kind(candidates, "criterion"))
    return candidates


def filter_by_kind(candidates: list[ItemCandidate], kind: str) -> list[ItemCandidate]:
    return [candidate for candidate in candidates if candidate.kind == kind]


def assign_requirement_ids(candidates: list[ItemCandidate]) -> None:
    assign_implied_ids(filter_by_kind(candidates, "requirement"), "REQ-")


def assign_criterion_ids(criteria: list[ItemCandidate]) -> None:
    """Assign ids to `criteria`: `AC-2`, or `US1/AC-2` if numbers restart with each story."""
    _extract_trailing_ids(criteria)
    stories = group_by_story(criteria)
    if len(stories) < 2 or not _has_restarting_numbers(stories.values()):
        assign_implied_ids(criteria, "AC-")
        return
    for story, members in stories.items():
        assign_implied_ids(members, "AC-")
        for candidate in members if story else ():
            assert story
            candidate.aliases, candidate.story_qualifier = (
                (normalize_id(candidate.id),),
                get_story_number(story),
            )
            prefix = story.number if "." in story.number else story.id
            candidate.id = f"{prefix}/{candidate.id}"


def _extract_trailing_ids(criteria: list[ItemCandidate]) -> None:
    """Use the id in `... gets 429. (AC-7)`, if no item starts with an id and none repeats."""
    if any(candidate.id for candidate in criteria):
        return
    matches = {
        candidate: match for candidate in criteria if (match := _TRAILING_ID.search(candidate.text))
    }
    if 2 * len(matches) > len(criteria) and len(
        {normalize_id(match[1]) for match in matches.values()}
    ) == len(matches):
        for candidate, match in matches.items():
            candidate.id, candidate.text = match[1], candidate.text[: match.start()]


def _has_restarting_numbers(stories: Iterable[list[ItemCandidate]]) -> bool:
    occurrence_counts = Counter(
        key
        for criteria in stories
        for key in {
            normalize_id(candidate.id or f"AC-{candidate.number or position}")
            for position, candidate in enumerate(criteria, 1)
        }
    )
    return max(occurrence_counts.values()) > 1


def group_by_story(
    criteria: list[ItemCandidate],
) -> dict[ItemCandidate | None, list[ItemCandidate]]:
    stories: dict[ItemCandidate | None, list[ItemCandidate]] = {}
    for candidate in criteria:
        stories.setdefault(candidate.story, []).append(candidate)
    return stories


def get_story_number(story: ItemCandidate) -> str:
    return (
        story.number
        if story.id_prefix and story.id_prefix.has_keyword_prefix
        else normalize_id(story.id).partition("-")[2]
    )


def assign_implied_ids(candidates: list[ItemCandidate], prefix: str) -> None:
    """Assign an id with `prefix` to each candidate without one, never reusing an explicit id."""
    if all(candidate.id for candidate in candidates):
        return
    numbers = _assign_numbers(candidates)
    explicit_keys = {normalize_id(candidate.id) for candidate in candidates if candidate.id}
    for candidate, number in numbers.items():
        if (
            candidate.id_prefix
            and candidate.id_prefix.id
            and not candidate.id
            and number == candidate.number
        ):
            candidate.id = prefix + number
            explicit_keys.add(normalize_id(candidate.id))
    preferred_ids = {
        candidate: prefix + number for candidate, number in numbers.items() if not candidate.id
    }
    # A list number outranks a position. `duplicate-id` reports a repeated list number.
    numbered_keys = {
        normalize_id(implied_id)
        for candidate, implied_id in preferred_ids.items()
        if candidate.number
    } - explicit_keys
    used_keys = explicit_keys | {normalize_id(implied_id) for implied_id in preferred_ids.values()}
    unused_ids = (
        implied_id
        for position in count(len(candidates))
        if normalize_id(implied_id := f"{prefix}{position}") not in used_keys
    )
    for candidate, implied_id in preferred_ids.items():
        key = normalize_id(implied_id)
        collides = key in explicit_keys or (not candidate.number and key in numbered_keys)
        candidate.id, candidate.implied = next(unused_ids) if collides else implied_id, True


def _assign_numbers(candidates: list[ItemCandidate]) -> dict[ItemCandidate, str]:
    """Return each candidate's number as Markdown renders it, or `2.1` if numbers restart."""
    numbers = {
        candidate: candidate.number or str(number) for number, candidate in enumerate(candidates, 1)
    }
    numbered_lists = _split_into_lists(
        [candidate for candidate in candidates if candidate.number and not candidate.id]
    )
    for numbered_list in numbered_lists:
        if (
            len(numbered_list) > 1
            and numbered_list[0].number.isdigit()
            and len({candidate.number for candidate in numbered_list}) == 1
        ):
            numbers |= {
                candidate: str(number)
                for number, candidate in enumerate(numbered_list, int(numbered_list[0].number))
            }
    occurrence_counts = Counter(
        number
        for numbered_list in numbered_lists
        for number in {numbers[candidate] for candidate in numbered_list}
    )
    if occurrence_counts and max(occurrence_counts.values()) > 1:
        for position, numbered_list in enumerate(numbered_lists, 1):
            numbers |= {
                candidate: f"{position}.{numbers[candidate]}" for candidate in numbered_list
            }
    return numbers


def _split_into_lists(numbered: list[ItemCandidate]) -> list[list[ItemCandidate]]:
    """Split `numbered` at each heading and each return to number 1."""
    numbered_lists: list[list[ItemCandidate]] = []
    for _, members in groupby(numbered, lambda candidate: candidate.heading_line):
        numbered_lists.append([])
        for candidate in members:
            if (
                candidate.number == "1"
                and numbered_lists[-1]
                and numbered_lists[-1][-1].number not in ("0", "1")
            ):
                numbered_lists.append([])
            numbered_lists[-1].append(candidate)
    return numbered_lists
