"""Classifies each id outside its section as a citation, an item, or a misplaced definition."""

from collections import Counter
from itertools import groupby

from specproof.ids.definitions import get_family, get_role
from specproof.ids.normalize import normalize_id
from specproof.model.specs import Item, Observation
from specproof.specs.document_tree import DocumentTree
from specproof.specs.item_candidates import ItemCandidate
from specproof.specs.item_formats import has_text_column
from specproof.specs.item_visitor import ItemVisitor
from specproof.specs.section_context import SectionContext
from specproof.text.patterns import compile_lazily

_IMPLIED_FAMILY = frozendict(requirement="REQ", criterion="AC")
_DEFINING_LABELS = ("", "requirements", "criteria", "outcomes", "design", "edge-cases", "goal")
_RATING = compile_lazily(r"\W*+(?:P\d|[^\W\d]{1,12}(?: [^\W\d]{1,8})?)\W*+")
_LEADING_CITATION = compile_lazily(r"[(（](?:REQ|FR|NFR)")
_EMBEDDED_DEFINITION = compile_lazily(
    r"(?:^ *+|<(?:br|li|p|td) ?/?>|[.;] |[。；])(?:[-*+] )?(?:\[[ xX]\] )?\**+"
    r"(AC-?\d++(?:\.\d++)*+)\**+ ?(?:[(（][^()（）]*+[)）] ?)?[:：]"
)


def find_embedded_criteria(
    document: DocumentTree, items: list[Item], reported: list[Observation]
) -> list[Observation]:
    """Report criteria that Markdown merges into the preceding text, and that `items` lacks."""
    sections = (heading for heading in document.headings if heading.label == "criteria")
    observations_by_key = {
        normalize_id(match[1]): Observation("stray-inside", line, match[1])
        for section in sections
        for block in section.iter_descendants()
        if block.kind != "code" and block.text.find("AC", 1) > 0
        for line, text in enumerate(block.text.split("\n"), block.line)
        for match in _EMBEDDED_DEFINITION.finditer(text)
        if match.start() or line > block.line
    }
    if not observations_by_key:
        return []
    defined_keys = {key for item in items for key in (item.key, *item.aliases)}
    defined_keys.update(normalize_id(observation.text) for observation in reported)
    return [
        observation for key, observation in observations_by_key.items() if key not in defined_keys
    ]


def classify_misplaced_items(visitor: ItemVisitor) -> tuple[list[ItemCandidate], list[Observation]]:
    """Return the candidates sorted by line, and an observation for each misplaced definition."""
    candidates = _remove_ratings(_remove_data_rows(_deduplicate_stories(visitor.candidates)))
    keys, families = (
        _collect_keys_and_families(candidates) if visitor.external_candidates else (set(), set())
    )
    has_stories = any(candidate.story for candidate in candidates)
    misplaced = []
    # If an id occurs twice, the sub-heading or list defines it and the table cites it.
    for candidate, context in sorted(
        visitor.external_candidates, key=lambda pair: pair[0].block.kind == "row"
    ):
        if candidate.kind == "group":
            candidates.append(candidate)
            continue
        key = normalize_id(candidate.id)
        is_in_own_section = context.item_kind == candidate.kind and context.label != "record"
        if key in keys and not (is_in_own_section and _is_redefinition(candidate, candidates)):
            continue
        if candidate.kind == "requirement" and visitor.document.title_label == "criteria":
            continue
        has_defined_family = get_family(candidate.id) in families and not is_in_own_section
        if has_defined_family and not (has_stories and candidate.kind == "requirement"):
            if _is_misplaced(candidate, context):
                misplaced.append(
                    Observation(f"stray-{candidate.kind}", candidate.block.line, candidate.id)
                )
        elif is_in_own_section or context.label in _DEFINING_LABELS:
            candidates.append(candidate)
            keys.add(key)
    _demote_citations(candidates)
    return sorted(candidates, key=lambda candidate: candidate.block.line), misplaced


def _deduplicate_stories(candidates: list[ItemCandidate]) -> list[ItemCandidate]:
    """Keep the first candidate of each story, which may head several parts of a spec."""
    stories: dict[str, ItemCandidate] = {}
    for candidate in candidates:
        if candidate.kind == "story":
            candidate.id = candidate.id or f"US{candidate.number}"
            stories.setdefault(normalize_id(candidate.id), candidate)
    for candidate in candidates if stories else ():
        if candidate.story:
            candidate.story = stories.get(normalize_id(candidate.story.id))
    return [
        candidate
        for candidate in candidates
        if candidate.kind != "story" or candidate is stories[normalize_id(candidate.id)]
    ]


def _remove_data_rows(candidates: list[ItemCandidate]) -> list[ItemCandidate]:
    """Remove table rows with no id and no text column, if other items of their kind exist."""
    rows = {
        candidate for candidate in candidates if candidate.block.kind == "row" and not candidate.id
    }
    if not rows:
        return candidates
    data_rows = {candidate for candidate in rows if not has_text_column(candidate.block.header)}
    if any(candidate.id for candidate in candidates if candidate.kind == "requirement"):
        data_rows |= {candidate for candidate in rows if candidate.kind == "requirement"}
    kinds = {candidate.kind for candidate in candidates if candidate not in data_rows}
    return [
        candidate
        for candidate in candidates
        if candidate not in data_rows or candidate.kind not in kinds
    ]


def _remove_ratings(candidates: list[ItemCandidate]) -> list[ItemCandidate]:
    """Remove each list that only gives earlier ids a word or two, such as `AC-1: critical`."""
    retained: list[ItemCandidate] = []
    earlier_ids: set[tuple[object, ...]] = set()
    for _, group in groupby(candidates, lambda candidate: candidate.heading_line):
        members = list(group)
        if not all(
            (member.story, member.requirement, member.id) in earlier_ids
            and not member.body
            and _RATING.fullmatch(member.text)
            for member in members
        ):
            retained += members
            earlier_ids.update(
                (member.story, member.requirement, member.id) for member in members if member.id
            )
    return retained


def _collect_keys_and_families(candidates: list[ItemCandidate]) -> tuple[set[str], set[str]]:
    """Return the keys and families of the ids of `candidates`, including implied ids."""
    raw_ids = []
    positions: Counter[str] = Counter()
    for candidate in candidates:
        positions[candidate.kind] += 1
        if candidate.id:
            raw_ids.append(candidate.id)
        elif candidate.kind in _IMPLIED_FAMILY:
            raw_ids.append(
                f"{_IMPLIED_FAMILY[candidate.kind]}-{candidate.number or positions[candidate.kind]}"
            )
            raw_ids.append(f"{_IMPLIED_FAMILY[candidate.kind]}-{positions[candidate.kind]}")
            if candidate.requirement and candidate.requirement.number:
                raw_ids.append(f"AC-{candidate.requirement.number}.{candidate.number}")
    return set(map(normalize_id, raw_ids)), set(map(get_family, raw_ids))


def _is_redefinition(candidate: ItemCandidate, candidates: list[ItemCandidate]) -> bool:
    """Return whether `candidate` repeats an id under the same heading, making it a duplicate."""
    last = candidates[-1]
    return last.heading_line == candidate.heading_line and last.block.kind == candidate.block.kind


def _is_misplaced(candidate: ItemCandidate, context: SectionContext) -> bool:
    if context.label == "record":
        return candidate.kind == "criterion" and bool(_LEADING_CITATION.match(candidate.text))
    # A requirement is often deferred by moving it to Out of scope.
    return candidate.kind == "criterion" or context.label != "out-of-scope"


def _demote_citations(candidates: list[ItemCandidate]) -> None:
    """Convert the id of a criterion such as `REQ-1: ...` to a citation."""
    citing_criteria = [
        candidate
        for candidate in candidates
        if candidate.kind == "criterion" and get_role(candidate.id) == "requirement"
    ]
    has_requirements = any(candidate.kind == "requirement" for candidate in candidates)
    if has_requirements or len({candidate.id for candidate in citing_criteria}) < len(
        citing_criteria
    ):
        for candidate in citing_criteria:
            candidate.cited_ids.insert(0, candidate.id)
            candidate.id, candidate.id_prefix = "", None
