"""Links tests to items: finds the tags that apply to each test, and resolves them."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeForm

from msgspec import Struct

from specproof.discovery.inheritance import (
    BlockKey,
    InheritanceLanguage,
    find_subclasses,
    iter_inheriting_subclasses,
)
from specproof.linking.resolver import AmbiguousTag, HintLevels, ResolutionResult, TagResolver
from specproof.linking.spec_hints import SpecHint
from specproof.linking.tag_parser import Tag, TagParser
from specproof.linking.tag_scopes import (
    InheritedTags,
    TagSet,
    apply_tag_set,
    apply_tags,
    demote_summaries,
)
from specproof.model.languages import LanguageRegistry
from specproof.model.matrix import BrokenTag, Link, TracedTest
from specproof.model.sources import SourceFile, TagText, TestContainer, TestDefinition
lazy from specproof.linking.text_similarity import SimilarityResolver
lazy from specproof.project.memo import PersistentMemo, compute_fingerprint

_MAX_SIMILARITY_CANDIDATES = 200
_EXPLICIT_TAG_SOURCES = frozenset({"name", "title", "annotation", "property"})
_TAG_PROPERTY = (
    r"(?i)covers|req(?:uirement)?s?|criteri(?:on|a)|tags?|categor(?:y|ies)|acs?|verifies"
)


class _ParsedText(Struct, array_like=True, frozen=True, gc=False):
    tags: Sequence[Tag] = ()
    hints: tuple[SpecHint, ...] = ()


class Linker:
    def __init__(
        self,
        tag_parser: TagParser,
        resolver: TagResolver,
        languages: LanguageRegistry[InheritanceLanguage],
        cache_dir: Path | None = None,
    ):
        self._cache_dir = cache_dir
        self._memos: list[PersistentMemo[Any]] = []
        self._tag_parser = tag_parser
        self._resolver = resolver
        self._languages = languages
        self._broken_tags: dict[tuple[str, int | None, str], BrokenTag] = {}
        self._parse_cache: dict[str, dict[str, _ParsedText]] = {}
        self._subclass_tag_sets: dict[BlockKey, tuple[TagSet, ...]] = {}
        self._ambiguous_tags: list[AmbiguousTag] = []
        self._specs_by_similarity: dict[tuple[int, str], str] = {}

    @property
    def broken_tags(self) -> list[BrokenTag]:
        """The tags that link nothing, by path and line."""
        return sorted(self._broken_tags.values(), key=lambda tag: (tag.path, tag.line or 0))

    def link_sources(self, files: list[SourceFile], tests: list[TracedTest]) -> None:
        """Add links to `tests`, the result of `collect_tests(files)`, from the tags in source."""
        remaining_tests = iter(tests)
        for file in files:
            file_tests = list(islice(remaining_tests, len(file.tests)))
            previous_broken_count = len(self._broken_tags)
            self._link_file(file, file_tests)
            if self._ambiguous_tags:
                self._relink_by_similarity(file, file_tests, previous_broken_count)
            demote_summaries(file_tests)
        if self._subclass_tag_sets:
            self._link_inherited_tests(files, tests)
        for file in files:
            for tag_text in file.unattached_tags:
                for tag in self._get_parsed_text(tag_text).tags[:1]:
                    source_text = "none" if tag.kind == "none" else tag.source_text
                    line = tag_text.line + tag.line_offset
                    self._record_broken_tag(BrokenTag("stray", source_text, file.path, line))

    def link_cases(self, tests: Iterable[TracedTest]) -> None:
        """Add links to `tests` from report properties, and from the names of sourceless cases."""
        for test in tests:
            tag_texts = _collect_property_texts(test)
            if test.file is None and test.cases:
                names = dict.fromkeys([*(case.name, case.classname) for case in test.cases])
                tag_texts += [
                    TagText(name, 0, "title" if re.search(r"[-\s#]", name) else "name")
                    for name in names
                ]
            if tag_texts:
                levels = self._resolve_file_tags(test.file).hint_levels if test.file else ()
                tag_set = self._resolve_tags(tag_texts, levels, test.path or test.reports[0], test)
                if tag_set.has_tags:
                    test.links = [link for link in test.links if link.note.place != "header"]
                apply_tag_set(test, tag_set)

    def save_cache(self) -> None:
        """Store the parsed texts and the similarity results, which dominate a warm run."""
        for memo in self._memos:
            memo.save_values()

    def _open_memo[Value](self, name: str, value_type: TypeForm[Value]) -> PersistentMemo[Value]:
        cache_file = self._cache_dir and self._cache_dir / f"{name}.cache"
        memo = PersistentMemo(cache_file, lambda: self._cache_key, value_type)
        self._memos.append(memo)
        return memo

    @cached_property
    def _cache_key(self) -> str:
        specs = [traced.spec for traced in self._resolver.index.specs]
        return compute_fingerprint((specs, self._tag_parser.id_patterns))

    @cached_property
    def _text_memo(self) -> PersistentMemo[_ParsedText]:
        return self._open_memo("tag-texts", _ParsedText)

    @cached_property
    def _similarity_memo(self) -> PersistentMemo[dict[tuple[int, str], str]]:
        return self._open_memo("similarity", dict[tuple[int, str], str])

    def _link_inherited_tests(self, files: list[SourceFile], tests: list[TracedTest]) -> None:
        """Apply the tags on each class to the `tests` that it inherits."""
        subclasses = find_subclasses(files, self._languages)
        for test in tests:
            if test.source and test.file and not test.exempt:
                for subclass, _ in iter_inheriting_subclasses(subclasses, test.file, test.source):
                    key = (subclass.file.path, subclass.block_index)
                    for tag_set in self._subclass_tag_sets.get(key, ()):
                        apply_tag_set(test, tag_set)

    def _relink_by_similarity(
        self, file: SourceFile, tests: list[TracedTest], previous_broken_count: int
    ) -> None:
        """Link `file` a second time if text similarity, scored over all of it, resolves a tag."""
        tags = self._ambiguous_tags
        fingerprint = compute_fingerprint((file.tests, [tag.cache_key for tag in tags]))
        self._specs_by_similarity = self._similarity_memo.get_or_compute(
            f"{file.path}:{fingerprint}",
            lambda: self._similarity.select_specs(file, tags),
        )
        if self._specs_by_similarity:
            while len(self._broken_tags) > previous_broken_count:
                self._broken_tags.popitem()
            for test in tests:
                test.links, test.overridden_links = [], ()
            self._link_file(file, tests)
        self._ambiguous_tags, self._specs_by_similarity = [], {}

    @cached_property
    def _similarity(self) -> SimilarityResolver:
        return SimilarityResolver(self._resolver.index.specs)

    def _link_file(self, file: SourceFile, tests: list[TracedTest]) -> None:
        inherited_by_block = {-1: self._resolve_file_tags(file)}
        for index, block in enumerate(file.containers):
            inherited = self._resolve_block_tags(block, inherited_by_block[block.parent], file.path)
            inherited_by_block[index] = inherited
            if block.bases and inherited.tag_sets:
                self._subclass_tag_sets[file.path, index] = inherited.tag_sets
        all_names = "\n".join([source.name for source in file.tests])
        names_may_have_ids = self._tag_parser.scanner.may_occur_in_identifier(all_names)
        for test, source in zip(tests, file.tests, strict=True):
            inherited = inherited_by_block[source.container_index]
            if source.parent >= 0:
                parent_texts = _list_tag_texts(file.tests[source.parent], include_name=True)
                inherited = self._extend_inherited_tags(
                    parent_texts, inherited, file.path, is_test=True
                )
            tag_texts = _list_tag_texts(source, include_name=names_may_have_ids)
            self._link_test(test, tag_texts, inherited, file.path)

    def _link_test(
        self, test: TracedTest, tag_texts: Sequence[TagText], inherited: InheritedTags, path: str
    ) -> None:
        if len(tag_texts) == 1 and self._link_sole_tag(test, tag_texts[0], inherited):
            return
        if tag_texts and (tag_texts[0].place == "banner" or len(tag_texts) > 1):
            inherited = self._add_banner_tags(tag_texts, inherited, path)
            tag_texts = [tag_text for tag_text in tag_texts if tag_text.place != "banner"]
        direct_tags = self._resolve_tags(tag_texts, inherited.hint_levels, path, test, is_test=True)
        apply_tags(test, direct_tags, inherited)
        test.tagged = direct_tags.has_tags

    def _link_sole_tag(self, test: TracedTest, tag_text: TagText, inherited: InheritedTags) -> bool:
        """The fast path: link `test` if it has one explicit, unique id, and nothing modifies it."""
        if inherited.hint_levels or inherited.tag_sets or tag_text.place == "banner":
            return False
        parsed = self._get_parsed_text(tag_text)
        if len(parsed.tags) != 1 or parsed.hints:
            return False
        tag = parsed.tags[0]
        items = self._resolver.index.items_by_key.get(tag.key, ())
        if len(items) != 1 or tag.kind != "id" or tag.qualifier or not tag.is_explicit:
            return False
        test.links.append(Link(test, items[0], tag_text, "unique"))
        test.tagged = True
        return True

    def _resolve_file_tags(self, file: SourceFile) -> InheritedTags:
        path_hint = self._resolver.hint_parser.parse_path(file.path)
        levels = self._prepend_hints(file.header, ((path_hint,),) if path_hint else ())
        annotations = [tag_text for tag_text in file.header if tag_text.place == "annotation"]
        comments = [tag_text for tag_text in file.header if tag_text.place != "annotation"]
        annotation_tags = self._resolve_tags(annotations, levels, file.path)
        comment_tags = self._resolve_tags(comments, levels, file.path)
        return InheritedTags(
            levels,
            (annotation_tags,) if annotation_tags.has_tags else (),
            comment_tags if comment_tags.has_tags else None,
        )

    def _resolve_block_tags(
        self, block: TestContainer, outer: InheritedTags, path: str
    ) -> InheritedTags:
        name = TagText(block.name, block.line, "title" if block.has_string_title else "name")
        return self._extend_inherited_tags([name, *block.tag_texts], outer, path)

    def _extend_inherited_tags(
        self,
        tag_texts: Sequence[TagText],
        outer: InheritedTags,
        path: str,
        *,
        is_test: bool = False,
    ) -> InheritedTags:
        """Return `outer` with the hints and tags of a block or parent test that has `tag_texts`."""
        outer = self._add_banner_tags(tag_texts, outer, path)
        direct_texts = [tag_text for tag_text in tag_texts if tag_text.place != "banner"]
        tag_set = self._resolve_tags(direct_texts, outer.hint_levels, path, is_test=is_test)
        return InheritedTags(
            self._prepend_hints(direct_texts, outer.hint_levels),
            (tag_set, *outer.tag_sets) if tag_set.has_tags else outer.tag_sets,
            outer.fallback,
        )

    def _add_banner_tags(
        self, tag_texts: Sequence[TagText], outer: InheritedTags, path: str
    ) -> InheritedTags:
        """Return `outer` with the banners among `tag_texts` as its nearest hints and fallback."""
        banners = [tag_text for tag_text in tag_texts if tag_text.place == "banner"]
        if not banners:
            return outer
        tag_set = self._resolve_tags(banners, outer.hint_levels, path)
        return InheritedTags(
            self._prepend_hints(banners, outer.hint_levels),
            outer.tag_sets,
            tag_set if tag_set.has_tags else outer.fallback,
        )

    def _prepend_hints(self, tag_texts: Iterable[TagText], outer_levels: HintLevels) -> HintLevels:
        """Return `outer_levels` with the hints in `tag_texts` as a new nearest level."""
        # A comment in a body that mentions another story does not apply to the whole test.
        hints = [
            hint
            for tag_text in tag_texts
            for hint in self._get_parsed_text(tag_text).hints
            if tag_text.place != "body" or hint.strength == "strict"
        ]
        return (hints, *outer_levels) if hints else outer_levels

    def _resolve_tags(
        self,
        tag_texts: Sequence[TagText],
        outer_levels: HintLevels,
        path: str,
        test: TracedTest | None = None,
        *,
        is_test: bool = False,
    ) -> TagSet:
        """Resolve the tags in `tag_texts`. If `is_test`, they are a test's and not a group's."""
        tag_set = TagSet()
        for tag_text in tag_texts:
            parsed = self._get_parsed_text(tag_text)
            if not parsed.tags:
                continue
            tag_set.has_tags = True
            levels = outer_levels
            if len(tag_texts) > 1:
                levels = self._prepend_hints(tag_texts, levels)
            if parsed.hints:
                levels = (parsed.hints, *levels)
            for tag in parsed.tags:
                is_stated = tag.is_explicit or (tag.is_label and (is_test or tag.kind == "title"))
                tag_set.has_stated_tags |= is_stated
                if tag.kind == "none" and tag.source_text:
                    tag_set.exemption_reason = tag.source_text
                elif (
                    len(tag_texts) > 1
                    and self._is_superseded(tag, tag_text, tag_texts)
                    and not self._is_bound_by_hint(tag, levels, path)
                ):
                    continue
                elif result := self._resolve_tag(tag, tag_text, levels, path, test):
                    tag_set.resolutions.append((tag_text, result, is_stated))
        return tag_set

    def _is_bound_by_hint(self, tag: Tag, levels: HintLevels, path: str) -> bool:
        result = self._resolver.resolve_tag(tag, levels, path, None)
        return bool(result.targets) and result.resolution == "cue" and not result.is_inferred

    def _is_superseded(self, tag: Tag, tag_text: TagText, tag_texts: Sequence[TagText]) -> bool:
        """Return whether a qualified tag in `tag_texts` replaces the bare `tag`.

        It replaces the same id outside `covers:`, and an id of its family in an identifier if its
        spec lacks that id.
        """
        if tag.qualifier:
            return False
        other_tags = (*self._get_parsed_text(other_text).tags for other_text in tag_texts)
        return any(
            (other.key == tag.key and "covers:" not in tag_text.text.lower())
            or (
                tag_text.place == "name"
                and other.key.partition("-")[0] == tag.key.partition("-")[0]
                and other.qualifier in self._resolver.index.get_items_by_spec(other.key)
                and other.qualifier not in self._resolver.index.get_items_by_spec(tag.key)
            )
            for other in other_tags
            if other.qualifier
        )

    def _resolve_tag(
        self, tag: Tag, tag_text: TagText, levels: HintLevels, path: str, test: TracedTest | None
    ) -> ResolutionResult | None:
        """Return the resolution of `tag`, or None after recording it as broken if necessary."""
        result = self._resolver.resolve_tag(tag, levels, path, test)
        # The pytest plugin repeats a marker that was already resolved in source, with more hints.
        if tag_text.place == "property" and test and not tag.qualifier and _has_link(test, tag.key):
            return None
        # The author of a `covers:` tag can name the spec, so similarity is not used for it.
        candidates = result.unresolved_candidates
        if candidates and tag.kind != "title" and "covers:" not in tag_text.text.lower():
            owner_line = (test and test.line) or tag_text.line
            if len(candidates) <= _MAX_SIMILARITY_CANDIDATES:
                self._ambiguous_tags.append(
                    AmbiguousTag(tag_text, tag.line_offset, tag.key, owner_line, candidates)
                )
            if spec_key := self._specs_by_similarity.get((owner_line, tag.key)):
                result = self._resolver.resolve_by_similarity(tag, levels, spec_key)
        if result.targets and tag.kind != "wide-range":
            return result
        if tag.kind == "inside-range" and result.error_kind == "unknown":
            return None
        if self._resolver.hint_parser.is_spec_key(tag.source_text) and (
            "covers:" not in tag_text.text.lower().split("\n")[tag.line_offset]
        ):
            return None
        line = tag_text.line + tag.line_offset if tag_text.line else test.line if test else None
        broken_tag = BrokenTag(
            result.error_kind or "unknown", tag.source_text, path, line,
            tag.is_explicit, result.candidate_refs, result.hint_text, test,
        )  # fmt: skip
        if tag.kind in ("none", "wide-range"):
            broken_tag.error_kind = "no-reason" if tag.kind == "none" else "wide-range"
        self._record_broken_tag(broken_tag)
        return None

    def _record_broken_tag(self, tag: BrokenTag) -> None:
        self._broken_tags.setdefault((tag.path, tag.line, tag.source_text), tag)

    def _get_parsed_text(self, tag_text: TagText) -> _ParsedText:
        cache = self._parse_cache.setdefault(tag_text.place, {})
        parsed = cache.get(tag_text.text)
        if parsed is None:
            if tag := self._tag_parser.parse_canonical_tag(tag_text.text):
                parsed = _ParsedText((tag,))
            else:
                parsed = self._text_memo.get_or_compute(
                    f"{tag_text.place}:{tag_text.text}", partial(self._parse_text, tag_text)
                )
            cache[tag_text.text] = parsed
        return parsed

    def _parse_text(self, tag_text: TagText) -> _ParsedText:
        text = tag_text.text
        if tag_text.place == "name":
            tags = self._tag_parser.parse_identifier(text)
            hints = self._resolver.hint_parser.parse_identifier(text)
        else:
            is_explicit = tag_text.place in _EXPLICIT_TAG_SOURCES
            tags = self._tag_parser.parse_text(text, is_explicit=is_explicit, is_title=is_explicit)
            hints = self._resolver.hint_parser.parse_text(text)
        story_hints = [
            SpecHint(tag.source_text, frozenset(), "inferred", tag.key.split("-")[1])
            for tag in tags
            if tag.key.startswith("US-")
        ]
        return _ParsedText(tags, (*hints, *story_hints))


def _list_tag_texts(test: TestDefinition, *, include_name: bool) -> Sequence[TagText]:
    """Return the texts of `test` that may contain tags. A title is always included."""
    if test.has_string_title or include_name:
        return (
            TagText(test.name, test.line, "title" if test.has_string_title else "name"),
            *test.tag_texts,
        )
    return test.tag_texts


def _collect_property_texts(test: TracedTest) -> list[TagText]:
    texts = [
        f"covers: {value}" if name.lower() == "covers" else value
        for case in test.cases
        for name, value in case.properties
        if re.fullmatch(_TAG_PROPERTY, name)
    ]
    return [TagText(text, 0, "property") for text in dict.fromkeys(texts)] if texts else []


def _has_link(test: TracedTest, key: str) -> bool:
    items = (link.target.item for link in test.links if not link.inferred)
    return any(key == item.key or key in item.aliases for item in items)
