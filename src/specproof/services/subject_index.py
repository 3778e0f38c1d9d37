"""Looks up values by a finding's subject, where a test also matches its subtests."""

import re
from collections.abc import Iterable, Iterator


class SubjectIndex[Value]:
    def __init__(self, entries: Iterable[tuple[str, Value]]) -> None:
        self._values_by_subject = dict(entries)
        self._values_by_parent = {
            parent: value
            for subject, value in self._values_by_subject.items()
            for parent in _iter_parent_tests(subject)
        }

    def find_value(self, subject: str) -> Value | None:
        """Return the value for `subject`, for a test that contains it, or for a subtest of it."""
        for candidate in (subject, *_iter_parent_tests(subject)):
            if candidate in self._values_by_subject:
                return self._values_by_subject[candidate]
        return self._values_by_parent.get(subject)

    def __contains__(self, subject: str) -> bool:
        return self.find_value(subject) is not None


def _iter_parent_tests(subject: str) -> Iterator[str]:
    """Yield `a.go::TestB` and `a.go::TestB/c` for `a.go::TestB/c/d`."""
    path, separator, names = subject.partition("::")
    for match in re.finditer("::|/", names):
        yield f"{path}{separator}{names[: match.start()]}"
