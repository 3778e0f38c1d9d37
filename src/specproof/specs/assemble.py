"""Builds a `Spec` from text: document tree, item candidates, dialect, then lint observations."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, cast, get_args

from specproof.ids.definitions import get_id_parser
from specproof.model.specs import Observation, Section, SectionKind, Spec
from specproof.project.settings import Settings
from specproof.specs.dialects import (
    bmad,
    bmad_build,
    inline,
    kiro,
    kiro_bugfix,
    openfasttrace,
    openspec,
    plain,
    speckit,
)
from specproof.specs.document_tree import LABEL_LEVEL, DocumentTree, MarkdownBlock
from specproof.specs.headings import get_heading_classifier
from specproof.specs.item_candidates import ItemCandidate, build_items
from specproof.specs.item_visitor import ItemVisitor
from specproof.specs.keys import has_generic_name
from specproof.specs.misplaced_items import classify_misplaced_items, find_embedded_criteria
from specproof.specs.observations import count_words, find_placeholders, find_suppressions
from specproof.specs.path_references import find_path_references
from specproof.specs.preprocess import is_draft, split_front_matter
from specproof.specs.section_context import GATED_KINDS
from specproof.specs.withdrawn_items import mark_withdrawn_items
from specproof.text.patterns import compile_lazily

type DialectParser = Callable[[DocumentTree, list[ItemCandidate]], list[ItemCandidate] | None]

# In order of precedence. `plain` accepts every document.
DIALECTS: frozendict[str, DialectParser] = frozendict(
    {
        "oft": openfasttrace.parse_dialect,
        "inline": inline.parse_dialect,
        "kiro-bugfix": kiro_bugfix.parse_dialect,
        "kiro": kiro.parse_dialect,
        "openspec": openspec.parse_dialect,
        "speckit": speckit.parse_dialect,
        "bmad": bmad.parse_dialect,
        "bmad-build": bmad_build.parse_dialect,
        "plain": plain.parse_dialect,
    }
)
_SECTION_KINDS = frozenset(get_args(SectionKind))
_COMMENT_OR_FENCE_OPENER = compile_lazily(r"<!--|```++|~~~++")
_ARCHIVE_DIRECTORY = compile_lazily(
    r"(?:^|/)(?<!packages/)(?<!apps/)(?<!services/)(?<!modules/)(?<!crates/)(?<!libs/)(?<!src/)"
    r"(?<!internal/)(?<!pkg/)(?<!cmd/)[._]?archive[ds]?/",
    re.I,
)


def parse_spec(path: str, text: str, settings: Settings) -> Spec:
    spec = _build_spec(path, text, settings)
    if unclosed := [observation for observation in spec.remarks if observation.kind == "unclosed"]:
        # Any earlier fence may be mismatched, so remove them all to detect hidden definitions.
        unfenced_spec = _build_spec(path, _COMMENT_OR_FENCE_OPENER.sub("", text), settings)
        if _get_definition_lines(unfenced_spec) <= _get_definition_lines(spec):
            for observation in unclosed:
                observation.kind = "unclosed-prose"
    return spec


def _get_definition_lines(spec: Spec) -> set[int]:
    misplaced_lines = (
        observation.line
        for observation in spec.remarks
        if observation.kind.startswith(("stray", "unread"))
    )
    return {*misplaced_lines, *(item.line for item in spec.requirements + spec.criteria)}


def _build_spec(path: str, text: str, settings: Settings) -> Spec:
    front_matter, text = split_front_matter(text)
    document = DocumentTree(
        path, text, get_heading_classifier(settings), get_id_parser(tuple(settings.id_patterns))
    )
    visitor = ItemVisitor(document)
    candidates, misplaced = classify_misplaced_items(visitor)
    if _needs_lenient_pass(document, candidates):
        visitor = ItemVisitor(document, is_lenient=True)
        candidates, misplaced = classify_misplaced_items(visitor)
    if _has_only_outcomes(document, candidates):
        for heading in document.headings:
            heading.label = "criteria" if heading.label == "outcomes" else heading.label
        visitor = ItemVisitor(document)
        candidates, misplaced = classify_misplaced_items(visitor)
    dialect, dialect_candidates = next(
        (name, result)
        for name, parse_dialect in DIALECTS.items()
        if (result := parse_dialect(document, candidates)) is not None
    )
    mark_withdrawn_items(document, dialect_candidates)
    items = build_items(dialect_candidates, document.id_parser)
    suppression_ranges = find_suppressions(document, items)
    misplaced += find_embedded_criteria(document, items, misplaced)
    observations = document.observations + (
        visitor.observations + misplaced if dialect not in ("oft", "inline", "kiro-bugfix") else []
    )
    return Spec(
        path,
        dialect,
        document.title.text if document.title else "",
        [item for item in items if item.kind == "requirement"],
        [item for item in items if item.kind == "criterion"],
        [item for item in items if item.kind not in ("requirement", "criterion")],
        _get_state(path, front_matter),
        list(_iter_sections(document)),
        observations
        + find_placeholders(document)
        + (_get_discovery_hints(document) if dialect == "plain" else []),
        suppression_ranges,
        count_words(document),
    )


def _needs_lenient_pass(document: DocumentTree, candidates: list[ItemCandidate]) -> bool:
    """Return whether a title or heading announces items, but `candidates` has none of that kind."""
    kinds = {candidate.kind for candidate in candidates}
    if document.title_label == "requirements" and kinds.isdisjoint(GATED_KINDS):
        return True
    return "criterion" not in kinds and any(
        heading.label == "criteria" for heading in document.headings
    )


def _has_only_outcomes(document: DocumentTree, candidates: list[ItemCandidate]) -> bool:
    """Return whether `document` is a `spec.md` with nothing to gate but its Success criteria."""
    return (
        document.path.lower().endswith("/spec.md")
        and not any(candidate.kind in GATED_KINDS for candidate in candidates)
        and any(heading.label == "outcomes" for heading in document.headings)
    )


def _get_state(path: str, front_matter: str) -> Literal["live", "draft", "archived"]:
    # `specs/archive/spec.md` is the spec of a feature with that name.
    if _ARCHIVE_DIRECTORY.search(path.rpartition("/")[0] if has_generic_name(path) else path):
        return "archived"
    return "draft" if is_draft(front_matter) else "live"


def _iter_sections(document: DocumentTree) -> Iterator[Section]:
    for heading in document.headings:
        if heading.label in _SECTION_KINDS and heading is not document.title:
            paths = (
                _collect_section_paths(heading) if heading.label in ("out-of-scope", "plan") else ()
            )
            is_empty = not heading.children and heading.level < LABEL_LEVEL
            yield Section(
                cast(SectionKind, heading.label), heading.line, heading.end_line, is_empty, paths
            )


def _get_discovery_hints(document: DocumentTree) -> list[Observation]:
    """Return observations that distinguish a spec from other prose, and from a partial spec."""
    hints = [Observation("part", 1)] if document.title_label in ("requirements", "criteria") else []
    headings = (
        heading
        for heading in document.headings
        if heading.label == "requirements" and heading.level < LABEL_LEVEL
    )
    if not any(document.classifier.classify_exact_label(heading.text) for heading in headings):
        hints.append(Observation("no-requirements-heading", 1))
    return hints


def _collect_section_paths(section: MarkdownBlock) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(*find_path_references(block.text) for block in section.iter_descendants())
    )
