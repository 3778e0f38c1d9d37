"""The last resort for an ambiguous id: the candidate whose text the tag's context repeats."""

import math
import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict

from specproof.linking.resolver import AmbiguousTag
from specproof.model.matrix import TracedItem, TracedSpec
from specproof.model.sources import SourceFile
from specproof.text.tokenizer import extract_terms, make_bigrams

_MIN_SCORE = 3.0
_MIN_SCORE_RATIO = 1.5
"""Of the best candidate's score to the second best's."""
_FILE_WEIGHT = 2
"""The weight of a spec's mean score in the file, as one file's tags mostly refer to one spec."""
_BANNER_CONTEXT_TESTS = 3
"""How many following test names are the context of a tag that is not on a test."""
_ID_PATTERN = r"\b[A-Z]{2,3}[-# ]?\d+"

type _TagKey = tuple[int, str]
"""The line of a tag's owner, and the key of its id."""


class SimilarityResolver:
    def __init__(self, specs: list[TracedSpec]):
        self._terms_by_item = {
            traced: _collect_terms(traced.item.text) for spec in specs for traced in spec.items
        }
        self._item_frequencies = Counter(
            [*item_terms for item_terms in self._terms_by_item.values()]
        )
        self._shares_by_spec = {spec.spec.key: self._compute_shares(spec) for spec in specs}

    def _compute_shares(self, spec: TracedSpec) -> dict[str, float]:
        """Return, for each term of `spec`, the fraction of the items with it that are in `spec`."""
        counts = Counter([*self._terms_by_item[item] for item in spec.items])
        return {term: count / self._item_frequencies[term] for term, count in counts.items()}

    def select_specs(self, file: SourceFile, tags: list[AmbiguousTag]) -> dict[_TagKey, str]:
        """Return the spec key for each of `tags` in `file` that has a clearly best candidate."""
        candidates = {(tag.owner_line, tag.key): tag.candidates for tag in tags}
        scores_by_tag = {
            tag_key: {
                spec_key: self._score_item(context_terms, items[0])
                for spec_key, items in candidates[tag_key].items()
            }
            for tag_key, context_terms in _collect_context_terms(file, tags).items()
        }
        file_scores: dict[str, float] = defaultdict(float)
        for scores in scores_by_tag.values():
            for spec_key, score in scores.items():
                file_scores[spec_key] += score * _FILE_WEIGHT / len(scores_by_tag)
        selected_specs = {}
        for tag_key, scores in scores_by_tag.items():
            (best_score, best_key), (second_score, _), *_ = sorted(
                ((score + file_scores[spec_key], spec_key) for spec_key, score in scores.items()),
                reverse=True,
            )
            if best_score >= max(_MIN_SCORE, second_score * _MIN_SCORE_RATIO):
                selected_specs[tag_key] = best_key
        return selected_specs

    def _score_item(self, context_terms: set[str], item: TracedItem) -> float:
        """Score `context_terms` by the rare terms shared with `item`, and those of its spec."""
        item_terms = self._terms_by_item[item]
        item_count, frequencies = len(self._terms_by_item), self._item_frequencies
        rarity = math.fsum(
            math.log(item_count / frequencies[term]) for term in context_terms & item_terms
        )
        shares = self._shares_by_spec[item.spec.key]
        spec_share = math.fsum(map(shares.__getitem__, shares.keys() & context_terms))
        item_score = rarity / math.sqrt(len(item_terms) + 20)
        return item_score + 6 * spec_share / math.sqrt(len(shares) + 500)


def _collect_context_terms(file: SourceFile, tags: list[AmbiguousTag]) -> dict[_TagKey, set[str]]:
    """Return the terms of each tag's text, of the names of its tests, and of the file name."""
    test_lines = [test.line for test in file.tests]
    terms_by_tag: dict[_TagKey, set[str]] = defaultdict(set)
    for tag in tags:
        start = bisect_left(test_lines, tag.owner_line)
        is_on_test = test_lines[start : start + 1] == [tag.owner_line]
        tests = file.tests[start : start + (1 if is_on_test else _BANNER_CONTEXT_TESTS)]
        texts = [_get_context(tag), *(test.name for test in tests), posixpath.basename(file.path)]
        terms_by_tag[tag.owner_line, tag.key] |= _collect_terms(" ".join(texts))
    return terms_by_tag


def _get_context(tag: AmbiguousTag) -> str:
    """Return the text around `tag` without ids: only its line, if each line starts with an id."""
    text = tag.tag_text.text
    is_id_list = len(re.findall(rf"(?m)^[^\w\n]*{_ID_PATTERN}", text)) > 1
    return re.sub(_ID_PATTERN, "", text.split("\n")[tag.line_offset] if is_id_list else text)


def _collect_terms(text: str) -> set[str]:
    """Return the word stems and bigrams of `text`, without numbers of one or two digits."""
    words = [word for word in extract_terms(text) if not word.isdigit() or len(word) > 2]
    return {*words, *make_bigrams(words)}
