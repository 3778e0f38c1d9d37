"""Estimates the probability that a test covers an item, by logistic regression."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from specproof.services.suggest.profiles import ItemProfile, TestProfile
from specproof.services.suggest.tfidf import Scores, compute_idf

_DUPLICATE_OVERLAP = 0.8
"""Items that share this much of their terms are versions of one item, and not rivals."""
_UNSEEN_RIVAL_SHARE = 0.7
"""With no rival among a test's best items, one is assumed at this share of the lowest score."""


class Evidence(NamedTuple):
    """Each field is from 0 to 1."""

    margin: float
    """Its similarity, as a share of the sum with that of the best rival item."""
    reciprocity: float
    """Its similarity, relative to that of the item's best test."""
    name_coverage: float
    """How much of the test's name the item contains."""
    item_coverage: float
    """How much of the item the test contains."""
    title_coverage: float
    """How much of the item's title the test's name contains."""
    polarity: float
    """0 if the test's name describes a failure or an absence, and the item does not."""
    shared_terms: float
    """How many terms the name shares with the item. Several are less likely by chance."""
    needs_test: float
    """0 for a success criterion, which is rarely tested."""
    outcome_coverage: float
    """How many of the values and symbols in the item's outcome the test contains."""
    neighbors: float
    """How much the other tests in the file resemble the item's spec."""
    path_coverage: float
    """How much of the spec's key the test's path and containers contain."""
    cochange: float
    """Whether a commit changed the test's file with this spec, and with few others."""


# From `benchmarks/suggest_calibration.py --fit`, on 304 model-labelled tests.
_WEIGHTS = Evidence(
    margin=4.4, reciprocity=2.7, name_coverage=0.9, item_coverage=0.9, title_coverage=0.9,
    polarity=0.8, shared_terms=1.1, needs_test=1.2, outcome_coverage=1.1, neighbors=1.1,
    path_coverage=1.0, cochange=0.7,
)  # fmt: skip
_BIAS = -10.5


def estimate_probability(evidence: Evidence, log_odds_bonus: float = 0) -> float:
    log_odds: float = _BIAS + log_odds_bonus + math.sumprod(_WEIGHTS, evidence)
    return 1 / (1 + math.exp(-log_odds))


class EvidenceCollector:
    def __init__(
        self,
        items: list[ItemProfile],
        tests: list[TestProfile],
        score_rows: list[Scores],
        cochanges: Mapping[tuple[str | None, str], float],
    ) -> None:
        """`score_rows` has the best items of each of `tests`, in descending order."""
        self._items, self._cochanges = items, cochanges
        self._max_idf = math.log(1 + len(items)) or 1
        self._idf = defaultdict(lambda: self._max_idf, compute_idf([item.terms for item in items]))
        self._item_totals = [self._sum_idf(item.terms) or 1 for item in items]
        self._best_scores: Scores = defaultdict(float)
        self._spec_votes: dict[str | None, dict[str, float]] = defaultdict(
            lambda: defaultdict(float)
        )
        for test, scores in zip(tests, score_rows, strict=True):
            for rank, (index, score) in enumerate(scores.items(), 1):
                self._best_scores[index] = max(self._best_scores[index], score)
                self._spec_votes[test.test.path][items[index].item.spec.key] += score / rank
        self._max_votes = {path: max(votes.values()) for path, votes in self._spec_votes.items()}

    def _sum_idf(self, terms: Iterable[str]) -> float:
        return sum(map(self._idf.__getitem__, terms))

    def _measure_coverage(self, terms: set[str], other_terms: Container[str]) -> float:
        return self._sum_idf(filter(other_terms.__contains__, terms)) / (self._sum_idf(terms) or 1)

    def iter_evidence(
        self, test: TestProfile, scores: Scores, indexes: Iterable[int]
    ) -> Iterator[tuple[ItemProfile, Evidence]]:
        """Yield the evidence that `test` covers each item in `indexes`."""
        name_total, path = self._sum_idf(test.name_terms) or 1, test.test.path
        for index in indexes:
            item, score = self._items[index], scores.get(index, 0)
            key = item.item.spec.key
            shared_idf = self._sum_idf(test.name_terms & item.terms)
            related_idf = self._sum_idf(item.weights.keys() & test.name_terms)
            yield item, Evidence(
                margin=score / (score + self._get_rival_score(index, scores) or 1),
                reciprocity=score / (self._best_scores[index] or 1),
                name_coverage=(shared_idf + related_idf) / 2 / name_total,
                item_coverage=self._sum_idf(test.weights.keys() & item.terms)
                / self._item_totals[index],
                title_coverage=self._measure_coverage(item.title_terms, test.name_terms),
                polarity=item.is_negative or not test.is_negative,
                shared_terms=min(1, len(test.name_terms & item.terms) / 5),
                needs_test=item.item.item.kind != "outcome",
                outcome_coverage=self._measure_coverage(item.outcome_terms, test.weights),
                neighbors=self._spec_votes[path][key] / (self._max_votes.get(path) or 1),
                path_coverage=len(item.key_terms & test.context_terms) / (len(item.key_terms) or 1),
                cochange=self._cochanges.get((path, key), 0),
            )  # fmt: skip

    def _get_rival_score(self, index: int, scores: Scores) -> float:
        item = self._items[index]
        for other_index, score in scores.items():
            other = self._items[other_index]
            # A requirement and a criterion often state the same behaviour.
            if other_index != index and other.item.item.kind == item.item.item.kind:
                overlap = len(item.terms & other.terms) / (len(item.terms | other.terms) or 1)
                if overlap < _DUPLICATE_OVERLAP or other.item.spec is item.item.spec:
                    return score
        return min(scores.values(), default=0) * _UNSEEN_RIVAL_SHARE
