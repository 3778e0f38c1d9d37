"""Scores the similarity of tests to items by TF-IDF, with an inverted index of the items' terms."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain

type TermWeights = dict[str, float]
type Scores = dict[int, float]
"""Similarity by list index."""

_HUB_DAMPING = 0.5
_SIBLING_WEIGHT = 0.3
_TOTAL_POSTING_BUDGET = 900_000
"""The postings visited in one run. Each test spends its share on its rarest terms."""
_MIN_POSTING_BUDGET = 50
_MAX_SCORES_PER_TEST = 20


def add_terms(weights: TermWeights, terms: Iterable[str], weight: float) -> None:
    for term in terms:
        weights[term] = weights.get(term, 0) + weight


class TfidfRanker:
    def __init__(self, items: list[TermWeights]) -> None:
        idf = compute_idf(items)
        self._postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, item in enumerate(items):
            weights = {term: weight * idf[term] for term, weight in item.items()}
            norm = math.sqrt(math.hypot(*weights.values()))
            for term, weight in weights.items():
                self._postings[term].append((index, weight / norm))

    def score_tests(self, tests: list[TermWeights], groups: Sequence[Hashable]) -> list[Scores]:
        """Return the top item scores for each of `tests`, in descending order.

        `groups` has the class or file of each test.
        """
        # In this order a test's rarest terms come first, and sums do not depend on hashing.
        terms = sorted(self._postings, key=lambda term: (len(self._postings[term]), term))
        ranks = {term: rank for rank, term in enumerate(terms)}
        shared_terms = [sorted(ranks.keys() & test, key=ranks.__getitem__) for test in tests]
        idf = compute_idf(shared_terms)
        budget = max(_MIN_POSTING_BUDGET, _TOTAL_POSTING_BUDGET // max(1, len(tests)))
        rows = [
            self._score_test(test, test_terms, idf, budget)
            for test, test_terms in zip(tests, shared_terms, strict=True)
        ]
        _damp_hubs(rows)
        _add_sibling_scores(rows, groups)
        return list(map(_get_top_scores, rows))

    def _score_test(
        self, test: TermWeights, terms: list[str], idf: TermWeights, budget: int
    ) -> Scores:
        scores: Scores = defaultdict(float)
        for term in terms:
            postings = self._postings[term]
            budget -= len(postings)
            if budget < 0:
                break
            test_weight = math.sqrt(test[term] * idf[term])
            for index, item_weight in postings:
                scores[index] += test_weight * item_weight
        return _get_top_scores(scores)


def _get_top_scores(scores: Scores) -> Scores:
    indexes = sorted(scores, key=scores.__getitem__, reverse=True)[:_MAX_SCORES_PER_TEST]
    return {index: scores[index] for index in indexes}


def compute_idf(documents: Sequence[Iterable[str]]) -> TermWeights:
    """Return the inverse document frequency of each term in `documents`."""
    frequencies = Counter(chain.from_iterable(documents))
    return {term: math.log(1 + len(documents) / total) for term, total in frequencies.items()}


def _sum_scores(rows: list[Scores]) -> Scores:
    totals: Scores = defaultdict(float)
    for row in rows:
        for index, score in row.items():
            totals[index] += score
    return totals


def _damp_hubs(rows: list[Scores]) -> None:
    """Reduce the scores in `rows` of each item that is similar to many tests."""
    totals = _sum_scores(rows)
    mean = sum(totals.values()) / max(1, len(totals))
    damping = {index: (1 + total / mean) ** -_HUB_DAMPING for index, total in totals.items()}
    for row in rows:
        for index in row:
            row[index] *= damping[index]


def _add_sibling_scores(rows: list[Scores], groups: Sequence[Hashable]) -> None:
    """Add part of its group's mean to each score, since sibling tests cover similar items."""
    rows_by_group = defaultdict(list)
    for row, group in zip(rows, groups, strict=True):
        rows_by_group[group].append(row)
    for sibling_rows in rows_by_group.values():
        totals = _sum_scores(sibling_rows)
        for row in sibling_rows:
            for index in row:
                row[index] += _SIBLING_WEIGHT * totals[index] / len(sibling_rows)
