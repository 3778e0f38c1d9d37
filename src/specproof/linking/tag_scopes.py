"""Decides which tags of its enclosing blocks, banner and file header apply to a test."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from specproof.linking.resolver import HintLevels, ResolutionResult
from specproof.model.matrix import Link, TracedTest
from specproof.model.sources import TagText
lazy from specproof.discovery.tag_texts import COVERS_KEYWORD

_MAX_TESTS_PER_LIST = 3
_COMMENT_SOURCES = frozenset({"comment", "docstring", "body"})


class TagSet(Struct, gc=False):
    """The resolved tags of one test, block, banner or header."""

    resolutions: list[tuple[TagText, ResolutionResult, bool]] = []
    """With each tag, whether its position states a link and does not only mention the id."""
    has_tags: bool = False
    """True even if no tag resolved, as is `has_stated_tags`."""
    has_stated_tags: bool = False
    exemption_reason: str = ""


class InheritedTags(Struct, gc=False):
    """The hints and tags that a test gets from its enclosing blocks and file."""

    hint_levels: HintLevels
    tag_sets: tuple[TagSet, ...] = ()
    """Nearest first."""
    fallback: TagSet | None = None
    """The nearest banner, else the header. Applies only to tests with no nearer tag."""


def apply_tags(test: TracedTest, direct_tags: TagSet, inherited: InheritedTags) -> None:
    """Link `test` by its `direct_tags`, and by the `inherited` ones that those do not override."""
    apply_tag_set(test, direct_tags)
    if direct_tags.exemption_reason:
        return
    has_tags, has_stated_tags = direct_tags.has_tags, direct_tags.has_stated_tags
    for tag_set in inherited.tag_sets:
        apply_tag_set(test, tag_set, has_nearer_tag=has_stated_tags)
        has_tags, has_stated_tags = True, has_stated_tags or tag_set.has_stated_tags
    fallback = inherited.fallback
    if fallback and not (has_stated_tags if fallback.has_stated_tags else has_tags):
        apply_tag_set(test, fallback)


def apply_tag_set(test: TracedTest, tag_set: TagSet, *, has_nearer_tag: bool = False) -> None:
    """Link `test` by `tag_set`. If it `has_nearer_tag`, that overrides a summary in a comment."""
    test.exempt = test.exempt or tag_set.exemption_reason
    for tag_text, result, is_stated in tag_set.resolutions:
        is_inferred = result.is_inferred or not is_stated
        is_overridden = (
            has_nearer_tag
            and tag_text.place in _COMMENT_SOURCES
            and not (is_stated and _has_covers_keyword(tag_text))
        )
        for target in result.targets:
            link = Link(test, target, tag_text, result.resolution, is_inferred, result.hint_text)
            if is_overridden:
                test.overridden_links += (link,)
            else:
                test.links.append(link)


def demote_summaries(tests: Sequence[TracedTest]) -> None:
    """Make the links of `tests`, those of one file, inferred where a list only summarizes a group.

    `Validates: 1.1, 1.2, 3.4` over many tests does not say which test checks which item.
    """
    links_by_text: dict[TagText, list[Link]] = {}
    for test in tests:
        for link in test.links if len(test.links) > 1 else ():
            links_by_text.setdefault(link.note, []).append(link)
    for tag_text, links in links_by_text.items():
        group = tests if tag_text.place == "header" else {link.test for link in links}
        if len(group) <= _MAX_TESTS_PER_LIST or tag_text.place == "annotation":
            continue
        test_count = sum(bool(test.source and test.source.parent < 0) for test in group)
        if test_count > _MAX_TESTS_PER_LIST and not _has_covers_keyword(tag_text):
            # The versions of an OpenSpec scenario share a key, and are no list.
            kinds = {link.target.item.key: link.target.item.kind for link in links}
            kind_counts = Counter(kinds.values())
            for link in links:
                link.inferred |= kind_counts[link.target.item.kind] > 1


def _has_covers_keyword(tag_text: TagText) -> bool:
    return COVERS_KEYWORD.search(tag_text.text) is not None
