"""`suggest`: ranks items for untagged tests, and tests for untested items."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import attrgetter

from specproof.model.matrix import Link, Matrix, TracedItem, TracedTest
from specproof.model.suggestions import Suggestion, Suggestions
from specproof.project.tree import FileTree
from specproof.services.gaps import find_untested_items
from specproof.services.suggest.calibration import Evidence, EvidenceCollector, estimate_probability
from specproof.services.suggest.history import measure_cochanges
from specproof.services.suggest.profiles import iter_item_profiles, iter_test_profiles
from specproof.services.suggest.tfidf import TfidfRanker

_MAX_SUGGESTIONS = 3
_MAX_EVALUATED_ITEMS = 5
_LIKELY_PROBABILITY = 0.5
_OWN_MENTION_BONUS = 4.0
_GROUP_MENTION_BONUS = 1.5
"""The log odds that an inferred link adds, from the test's own text or from an enclosing one."""


def suggest_tags(tree: FileTree, matrix: Matrix, max_count: int = _MAX_SUGGESTIONS) -> Suggestions:
    """Return up to `max_count` suggestions for each test and item with no explicit link."""
    selected_items = {*spec.items for spec in matrix.specs}
    suggestions = [
        suggestion
        for test, evidence_by_item in iter_test_evidence(tree, matrix)
        for suggestion in _make_suggestions(test, evidence_by_item)
        if suggestion.item in selected_items
    ]
    suggestions.sort(key=lambda suggestion: (suggestion.confidence != "likely", -suggestion.score))
    orphans = [test for test in matrix.all_tests if not (test.exempt or _has_explicit_link(test))]
    gaps = [*find_untested_items(spec) for spec in matrix.specs]
    gaps += [
        item
        for spec in matrix.specs
        for item in spec.items
        if item.gated and item.status == "unconfirmed" and item.links
    ]
    return Suggestions(
        _group_suggestions(suggestions, orphans, attrgetter("test"), max_count),
        _group_suggestions(suggestions, gaps, attrgetter("item"), max_count),
        [suggestion for suggestion in suggestions if suggestion.confidence == "likely"],
    )


def iter_test_evidence(
    tree: FileTree, matrix: Matrix
) -> Iterator[tuple[TracedTest, dict[TracedItem, Evidence]]]:
    """Yield each test that can be tagged, with the evidence for the items most like it."""
    # A selected spec competes with all others, so that selection does not raise a probability.
    items = [*iter_item_profiles(tree, spec) for spec in matrix.all_specs]
    tests = list(iter_test_profiles(tree, list(filter(_is_taggable, matrix.all_tests))))
    indexes = {profile.item: index for index, profile in enumerate(items)}
    selected_indexes = {indexes.get(item) for spec in matrix.specs for item in spec.items}
    groups = [
        (test.test.path, test.test.source and test.test.source.container_index) for test in tests
    ]
    ranker = TfidfRanker([item.weights for item in items])
    score_rows = ranker.score_tests([test.weights for test in tests], groups)
    specs = (traced.spec for traced in matrix.all_specs)
    cochanges = measure_cochanges(tree.root, specs, {test.test.path for test in tests})
    collector = EvidenceCollector(items, tests, score_rows, cochanges)
    for test, scores in zip(tests, score_rows, strict=True):
        evaluated_indexes = dict.fromkeys([
            *islice(scores, _MAX_EVALUATED_ITEMS),
            *islice(filter(selected_indexes.__contains__, scores), _MAX_EVALUATED_ITEMS),
            *(indexes[link.target] for link in test.test.links if link.target in indexes),
        ])  # fmt: skip
        pairs = collector.iter_evidence(test, scores, evaluated_indexes)
        yield test.test, {profile.item: evidence for profile, evidence in pairs}


def _make_suggestions(
    test: TracedTest, evidence_by_item: dict[TracedItem, Evidence]
) -> Iterator[Suggestion]:
    links = {link.target: link for link in test.links}
    scores = {
        item: estimate_probability(evidence, _get_mention_bonus(links.get(item)))
        for item, evidence in evidence_by_item.items()
    }
    best_item = (
        None if _has_explicit_link(test) else max(scores, key=scores.__getitem__, default=None)
    )
    for item, score in scores.items():
        if item not in links or links[item].inferred:
            is_likely = score >= _LIKELY_PROBABILITY and (item is best_item or item in links)
            yield Suggestion(test, item, score, "likely" if is_likely else "possible")


def _get_mention_bonus(link: Link | None) -> float:
    if link is None or link.test.source is None:
        return 0
    source = link.test.source
    is_own = link.note.line == source.line or (
        link.note in source.tag_texts and link.note.place != "banner"
    )
    return _OWN_MENTION_BONUS if is_own else _GROUP_MENTION_BONUS


def _group_suggestions[Subject](
    suggestions: list[Suggestion],
    subjects: Iterable[Subject],
    get_subject: Callable[[Suggestion], Subject],
    max_count: int,
) -> dict[Subject, list[Suggestion]]:
    """Return the first `suggestions` of each subject, with the subjects that have none last."""
    remaining = dict.fromkeys(subjects)
    groups: dict[Subject, list[Suggestion]] = {}
    for suggestion in suggestions:
        if (subject := get_subject(suggestion)) in remaining:
            groups.setdefault(subject, []).append(suggestion)
    return {subject: groups.get(subject, [])[:max_count] for subject in (*groups, *remaining)}


def _has_explicit_link(test: TracedTest) -> bool:
    return any(not link.inferred for link in test.links)


def _is_taggable(test: TracedTest) -> bool:
    has_body = test.source and test.source.body not in ("empty", "placeholder")
    return bool(has_body and not test.exempt)
