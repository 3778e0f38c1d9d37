"""An index of titles with wildcards, searched without regular expressions or a linear scan."""

from collections import Counter, defaultdict

from specproof.model.sources import WILDCARD

_NGRAM_LENGTH = 5
_MAX_LINEAR_SCAN = 12


class _WildcardPattern[T]:
    __slots__ = ("literals", "text", "values")

    def __init__(self, text: str) -> None:
        self.text = text
        self.literals = f" {text} ".split(WILDCARD)
        self.values: list[T] = []

    def matches_title(self, title: str) -> bool:
        if len(self.literals) == 1:
            return title == self.text
        title = f" {title} "
        first, *middle, last = self.literals
        if not (title.startswith(first) and title.endswith(last)):
            return False
        position, previous = len(first), first
        for literal in middle:
            # Around an empty value, two spaces have been collapsed into one.
            start = title.find(literal, position - (previous[-1:] == literal[:1] == " "))
            if start < 0:
                return False
            position, previous = start + len(literal), literal or previous
        return position - (previous[-1:] == last[:1] == " ") <= len(title) - len(last)

    def is_more_general(self, other: _WildcardPattern[T]) -> bool:
        return self.matches_title(other.text) and not other.matches_title(self.text)


class WildcardIndex[T]:
    """Indexes each pattern by its rarest n-gram, which a matching title must contain."""

    def __init__(self) -> None:
        self._patterns: dict[str, _WildcardPattern[T]] = {}
        self._patterns_by_ngram: dict[str, list[_WildcardPattern[T]]] | None = None

    def add_pattern(self, text: str, value: T) -> None:
        if text not in self._patterns:
            self._patterns[text] = _WildcardPattern(text)
        self._patterns[text].values.append(value)

    def find_best_matches(self, title: str) -> list[list[T]]:
        """Return the values of each pattern that matches `title`, except more general patterns."""
        matches = [
            pattern for pattern in self._list_candidates(title) if pattern.matches_title(title)
        ]
        if not 1 < len(matches) <= _MAX_LINEAR_SCAN:
            return [pattern.values for pattern in matches]
        return [
            pattern.values for pattern in matches if not any(map(pattern.is_more_general, matches))
        ]

    def _list_candidates(self, title: str) -> list[_WildcardPattern[T]]:
        if len(self._patterns) <= _MAX_LINEAR_SCAN:
            return list(self._patterns.values())
        if self._patterns_by_ngram is None:
            self._patterns_by_ngram = self._build_ngram_index()
        ngrams = self._patterns_by_ngram.keys() & _collect_ngrams(f" {title} ") | {""}
        return [*self._patterns_by_ngram.get(ngram, ()) for ngram in sorted(ngrams)]

    def _build_ngram_index(self) -> dict[str, list[_WildcardPattern[T]]]:
        ngrams_by_pattern = {
            pattern: {*_collect_ngrams(literal) for literal in pattern.literals}
            for pattern in self._patterns.values()
        }
        ngram_counts = Counter([*ngrams for ngrams in ngrams_by_pattern.values()])
        patterns_by_ngram = defaultdict(list)
        for pattern, ngrams in ngrams_by_pattern.items():
            patterns_by_ngram[min(ngrams, key=ngram_counts.__getitem__, default="")].append(pattern)
        return patterns_by_ngram


def _collect_ngrams(text: str) -> set[str]:
    return {text[start : start + _NGRAM_LENGTH] for start in range(len(text) - _NGRAM_LENGTH + 1)}
