"""OpenSpec: `Requirement: name` and `Scenario: name` headings, identified by title slugs."""

import re
import unicodedata
from collections import Counter

from specproof.ids.normalize import normalize_id
from specproof.specs.dialects.plain import (
    assign_criterion_ids,
    assign_requirement_ids,
    filter_by_kind,
)
from specproof.specs.document_tree import DocumentTree
from specproof.specs.item_candidates import ItemCandidate
from specproof.specs.item_formats import is_scenario
from specproof.specs.marks import extract_marks
from specproof.text.patterns import compile_lazily

_WORDS = compile_lazily(r"[^\W_]+")
_REMOVED = compile_lazily(r"[\W_]*+(?:removed\b|移除|删除|刪除)", re.I)
_SPEC_PATH = compile_lazily(r"(?:^|/)openspec/(?:.*/)?specs/")
_SCENARIO_LEVEL = 4
_DELTA = compile_lazily(r"(?:added|modified|removed|renamed) requirements", re.I)


def parse_dialect(
    document: DocumentTree, candidates: list[ItemCandidate]
) -> list[ItemCandidate] | None:
    titled_candidates = [
        candidate
        for candidate in candidates
        if candidate.id_prefix
        and candidate.id_prefix.has_keyword_prefix
        and candidate.kind != "story"
        and not candidate.id
    ]
    requirements = [
        candidate
        for candidate in filter_by_kind(titled_candidates, "requirement")
        if not candidate.number
    ]
    is_delta = any(_DELTA.fullmatch(heading.text) for heading in document.headings)
    is_openspec = bool(requirements) or (
        is_delta and not any(candidate.id for candidate in candidates)
    )
    has_other_format = any(
        candidate.id or candidate.kind == "criterion" for candidate in candidates
    )
    if not is_openspec and (has_other_format or not _SPEC_PATH.search(document.path)):
        return None
    other_scenarios = _find_other_scenarios(document, candidates)
    if not (is_openspec or other_scenarios):
        return None
    candidates = sorted(candidates + other_scenarios, key=lambda candidate: candidate.block.line)
    scenarios = filter_by_kind(titled_candidates, "criterion") + other_scenarios
    requirements = filter_by_kind(titled_candidates, "requirement")
    for candidate in (*requirements, *scenarios):
        title = extract_marks(candidate.text.partition("\n")[0])[0].strip(" *")
        candidate.id = (
            _make_slug(title) or f"{candidate.kind}-{candidate.number or candidate.block.line}"
        )
        candidate.title = title if candidate.kind == "criterion" else ""
    _disambiguate_scenarios(scenarios, requirements)
    # Bullets between the headings, such as the FROM and TO of a rename, define nothing.
    candidates = [
        candidate for candidate in candidates if candidate.kind != "requirement" or candidate.id
    ]
    assign_requirement_ids(candidates)
    assign_criterion_ids(filter_by_kind(candidates, "criterion"))
    for heading in document.headings:
        if heading.level == 2 and _REMOVED.match(heading.text):
            for candidate in candidates:
                candidate.removed |= heading.line < candidate.block.line <= heading.end_line
    return candidates


def _find_other_scenarios(
    document: DocumentTree, candidates: list[ItemCandidate]
) -> list[ItemCandidate]:
    """Return the scenarios that lack either the `Scenario:` label or a requirement above them."""
    candidates_by_line = {candidate.block.line: candidate for candidate in candidates}
    scenarios = []
    scenario_lines: set[int] = set()
    for parent in document.headings:
        requirement = candidates_by_line.get(parent.line)
        if requirement and requirement.kind != "requirement":
            continue
        for heading in parent.children:
            if heading.kind != "heading" or heading.line in candidates_by_line:
                continue
            id_prefix = document.id_parser.parse_prefix(heading.text)
            if id_prefix and id_prefix.has_keyword_prefix and id_prefix.role == "criterion":
                text = id_prefix.rest
            elif requirement and heading.level == _SCENARIO_LEVEL and is_scenario(heading.children):
                text = heading.text
            else:
                continue
            body = list(heading.iter_descendants())
            scenarios.append(
                ItemCandidate("criterion", heading, text, "", None, "", body, requirement)
            )
            scenario_lines.update(range(heading.line, heading.end_line + 1))
        if requirement:
            requirement.body = [
                block for block in requirement.body if block.line not in scenario_lines
            ]
    return scenarios


def _disambiguate_scenarios(
    scenarios: list[ItemCandidate], requirements: list[ItemCandidate]
) -> None:
    """Qualify each repeated id in `scenarios` by its requirement, and then by a counter."""
    key_counts = Counter(normalize_id(candidate.id) for candidate in (*requirements, *scenarios))
    titles_by_key: dict[str, list[str]] = {}
    for scenario in scenarios:
        if scenario.requirement and key_counts[normalize_id(scenario.id)] > 1:
            scenario.aliases = (normalize_id(scenario.id),)
            scenario.id = f"{scenario.requirement.id}/{scenario.id}"
        # `x > 0` and `x < 0` share a slug. Only an identical title is a duplicate.
        distinct_titles = titles_by_key.setdefault(normalize_id(scenario.id), [])
        if scenario.title not in distinct_titles:
            distinct_titles.append(scenario.title)
        if position := distinct_titles.index(scenario.title):
            scenario.id += f"-{position + 1}"


def _make_slug(title: str) -> str:
    return "-".join(_WORDS.findall(unicodedata.normalize("NFKC", title).lower()))
