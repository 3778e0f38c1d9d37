"""Resolves a tag to an item, where several specs may define the same id."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from posixpath import basename, dirname
from typing import Literal

from msgspec import Struct

from specproof.ids.normalize import normalize_id
from specproof.linking.item_index import ItemIndex, ItemsBySpec
from specproof.linking.spec_hints import SpecHint, SpecHintParser
from specproof.linking.tag_parser import Tag
from specproof.model.matrix import Resolution, TracedItem, TracedTest
from specproof.model.sources import SourceFile, TagText
from specproof.specs.keys import has_generic_name
lazy from specproof.linking.approved_links import ApprovedTargets

type HintLevels = Sequence[Sequence[SpecHint]]
"""The spec hints in each scope that encloses a tag, nearest first."""


class ResolutionResult(Struct, gc=False):
    targets: Sequence[TracedItem] = ()
    resolution: Resolution = "unique"
    is_inferred: bool = False
    hint_text: str = ""
    """The hint that selected the spec; after an error, the spec that the tag was bound to."""
    error_kind: Literal["unknown", "ambiguous"] | None = None
    candidate_refs: tuple[str, ...] = ()
    unresolved_candidates: ItemsBySpec | None = None
    """Set if no qualifier or explicit hint selected one spec."""


class AmbiguousTag(Struct, gc=False):
    """A tag for which no qualifier or explicit hint selected one spec."""

    tag_text: TagText
    line_offset: int
    key: str
    owner_line: int
    """The line of the test that has `tag_text`, else the line of the text itself."""
    candidates: ItemsBySpec

    @property
    def cache_key(self) -> tuple[object, ...]:
        """The fields, with the spec key and line of each candidate instead of the item."""
        locations = [(key, items[0].item.line) for key, items in self.candidates.items()]
        return self.tag_text, self.line_offset, self.key, self.owner_line, locations


class TagResolver:
    def __init__(
        self,
        index: ItemIndex,
        files: list[SourceFile],
        referenced_paths: Mapping[str, Sequence[str]],
        approved_targets: ApprovedTargets | None = None,
    ):
        """`referenced_paths` maps each Markdown file to the source files that it mentions."""
        self.index = index
        self.hint_parser = SpecHintParser([traced_spec.spec for traced_spec in index.specs])
        self._files = files
        self._approved_targets = approved_targets
        self._referenced_paths = referenced_paths
        self._refs_by_key: dict[str, tuple[str, ...]] = {}

    def resolve_tag(
        self, tag: Tag, levels: HintLevels, path: str, test: TracedTest | None
    ) -> ResolutionResult:
        """Resolve `tag`, in the file `path`, by its qualifier or else by the hints in `levels`."""
        candidates = self.index.get_items_by_spec(tag.key)
        if not tag.qualifier:
            result = self._resolve_by_hints(tag, candidates, levels, path)
            if self._approved_targets and len(candidates) > 1 and tag.kind != "title":
                target = self._approved_targets.find_target(tag.key, path, test)
                if target and _should_use_approved_target(result, target, levels):
                    return ResolutionResult([target], "approval")
            return result
        spec_keys = self.hint_parser.resolve_qualifier(tag.qualifier)
        selected = {key: candidates[key] for key in sorted(spec_keys) if key in candidates}
        if not selected:
            return ResolutionResult(
                error_kind="unknown", hint_text=min(spec_keys, default=tag.qualifier)
            )
        return self._select_item(tag, selected, levels, ResolutionResult(resolution="qualifier"))

    def resolve_by_similarity(
        self, tag: Tag, levels: HintLevels, spec_key: str
    ) -> ResolutionResult:
        """Resolve `tag` within the spec `spec_key`, which text similarity selected."""
        selected = {spec_key: self.index.get_items_by_spec(tag.key)[spec_key]}
        result = ResolutionResult(resolution="wording", is_inferred=True)
        return self._select_item(tag, selected, levels, result)

    def _resolve_by_hints(
        self, tag: Tag, candidates: ItemsBySpec, levels: HintLevels, path: str
    ) -> ResolutionResult:
        has_unknown_hint = False
        for level in levels:
            explicit_hints = [hint for hint in level if hint.strength != "inferred"]
            strong_hints = [hint for hint in explicit_hints if hint.strength != "weak"]
            for hints in filter(None, (strong_hints, explicit_hints)):
                selected = _filter_by_hints(candidates, hints)
                if len(selected) == 1:
                    hint = next(hint for hint in hints if not hint.spec_keys.isdisjoint(selected))
                    result = ResolutionResult(
                        resolution="cue", hint_text=hint.source_text, is_inferred=has_unknown_hint
                    )
                    return self._select_item(tag, selected, levels, result)
                if selected:
                    candidates = selected
                elif binding := next((hint for hint in hints if self._is_binding(hint, tag)), None):
                    spec_key = min(binding.spec_keys, default=binding.source_text)
                    return ResolutionResult(error_kind="unknown", hint_text=spec_key)
                elif hints is strong_hints:
                    has_unknown_hint |= any(not hint.spec_keys for hint in strong_hints)
        if not candidates:
            return ResolutionResult(error_kind="unknown")
        if len(candidates) == 1 or _find_capability_copies(candidates):
            result = ResolutionResult(is_inferred=has_unknown_hint)
            return self._select_item(tag, candidates, levels, result)
        result = self._resolve_by_inference(tag, candidates, levels, path)
        result.unresolved_candidates = candidates
        return result

    def _resolve_by_inference(
        self, tag: Tag, candidates: ItemsBySpec, levels: HintLevels, path: str
    ) -> ResolutionResult:
        """Resolve `tag` by the specs that mention `path`, or by inferred hints."""
        referring_keys = candidates.keys() & self._specs_by_referenced_path.get(path, ())
        if len(referring_keys) == 1:
            selected = {key: candidates[key] for key in referring_keys}
            result = ResolutionResult(resolution="named-by-spec", is_inferred=True)
            return self._select_item(tag, selected, levels, result)
        for hint in (hint for level in levels for hint in level if hint.strength == "inferred"):
            selected = _filter_by_hints(candidates, [hint])
            if len(selected) == 1 and (not referring_keys or selected.keys() <= referring_keys):
                result = ResolutionResult(
                    resolution="cue", hint_text=hint.source_text, is_inferred=True
                )
                return self._select_item(tag, selected, levels, result)
        return self._make_ambiguous_result(tag, candidates)

    def _select_item(
        self, tag: Tag, candidates: ItemsBySpec, levels: HintLevels, result: ResolutionResult
    ) -> ResolutionResult:
        """Return `result` with the only item in `candidates` as target, else an ambiguous result.

        Where numbering restarts in each story, the nearest story hint selects the item.
        """
        items = [*spec_items for spec_items in candidates.values()]
        copies = _find_capability_copies(candidates) if len(items) > 1 else []
        if len(items) > 1 and not copies:
            story = next((hint.story for level in levels for hint in level if hint.story), None)
            items = [traced for traced in items if normalize_id(traced.item.story) == story]
        if len(items) != 1 and not copies:
            return self._make_ambiguous_result(tag, candidates)
        result.targets = copies or items
        if tag.kind == "title":
            result.resolution = "title"
        return result

    def _make_ambiguous_result(self, tag: Tag, candidates: ItemsBySpec) -> ResolutionResult:
        # Tags of one id share one tuple, which may have thousands of refs.
        is_unfiltered = candidates is self.index.get_items_by_spec(tag.key)
        refs = self._refs_by_key.get(tag.key) if is_unfiltered else None
        refs = refs or tuple(sorted(item.ref for items in candidates.values() for item in items))
        if is_unfiltered:
            self._refs_by_key[tag.key] = refs
        return ResolutionResult(error_kind="ambiguous", candidate_refs=refs)

    def _is_binding(self, hint: SpecHint, tag: Tag) -> bool:
        """Return whether `hint` forbids resolving `tag` in any other spec.

        A story's tests may cite `FR1` of the product requirements, if the story defines no `FR`.
        """
        if tag.kind == "title" or hint.strength != "binding":
            return hint.strength == "strict" and tag.kind != "title"
        family = tag.key.partition("-")[0]
        return any((spec_key, family) in self._spec_families for spec_key in hint.spec_keys)

    @cached_property
    def _spec_families(self) -> set[tuple[str, str]]:
        """Each spec's key, paired with each id family that it defines."""
        return {
            (item.spec.key, key.partition("-")[0])
            for key, items in self.index.items_by_key.items()
            for item in items
        }

    @cached_property
    def _specs_by_referenced_path(self) -> dict[str, set[str]]:
        """For each test file, the specs whose documents mention it unambiguously."""
        keys_by_path = {traced.spec.path: traced.spec.key for traced in self.index.specs}
        keys_by_directory = {
            dirname(path): key for path, key in keys_by_path.items() if has_generic_name(path)
        }
        paths_by_file_name = defaultdict(list)
        for file in self._files:
            paths_by_file_name[basename(file.path)].append(f"/{file.path}")
        specs_by_path = defaultdict(set)
        for document_path, references in self._referenced_paths.items():
            directory = dirname(document_path)
            spec_key = (
                keys_by_path.get(document_path)
                or keys_by_directory.get(directory)
                or keys_by_directory.get(dirname(directory))
            )
            for suffix in (f"/{reference.lstrip('./')}" for reference in references):
                matching_paths = [
                    path
                    for path in paths_by_file_name.get(basename(suffix), ())
                    if path.endswith(suffix) or suffix.endswith(path)
                ]
                if spec_key and len(matching_paths) == 1:
                    specs_by_path[matching_paths[0][1:]].add(spec_key)
        return specs_by_path


def _should_use_approved_target(
    result: ResolutionResult, target: TracedItem, levels: HintLevels
) -> bool:
    """Return whether the approved `target` replaces `result`. A hint naming a spec outranks it."""
    if target in result.targets:
        return result.is_inferred
    return not any(
        hint.strength in ("strict", "binding") and target.spec.key not in hint.spec_keys
        for level in levels
        for hint in level
        if hint.spec_keys
    )


def _filter_by_hints(candidates: ItemsBySpec, hints: list[SpecHint]) -> ItemsBySpec:
    return {key: candidates[key] for hint in hints for key in hint.spec_keys if key in candidates}


def _find_capability_copies(candidates: ItemsBySpec) -> list[TracedItem]:
    """Return the current `candidates` if they are versions of one item in one capability.

    OpenSpec repeats a scenario in its capability's live spec, deltas and archive.
    """
    if any(spec_items[0].spec.dialect != "openspec" for spec_items in candidates.values()):
        return []
    items = [*spec_items for spec_items in candidates.values()]
    current_items = [item for item in items if item.spec.state != "archived"] or items
    capabilities = {basename(dirname(item.spec.path)) for item in current_items}
    is_one_per_spec = len({item.spec.key for item in current_items}) == len(current_items)
    return current_items if len(capabilities) == 1 and is_one_per_spec else []
