"""What a change does to the identifiers in production code."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

_DECLARATION_PATTERN = (
    r"(?:\w+ )*(?:def|func|function|class|type|export const) (?:\([^)]*\) )?(\w+)"
    r"|(?:public|protected|private|static|async) [^=(]*?(\w+)\("
)
_MAX_DECLARATION_LENGTH = 300


def count_identifiers(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W\d]\w*", text))


class _IdentifierChanges(NamedTuple):
    old_counts: Counter[str]
    new_counts: Counter[str]
    added_names: set[str]
    edited_names: set[str]


class ProductionDiff:
    def __init__(self, read_versions: Callable[[], list[tuple[str, str]]]) -> None:
        """Store `read_versions`, which is called only if a query needs the files' text."""
        self._read_versions = read_versions
        self.has_new_property = cache(self._has_new_property)

    @cached_property
    def versions(self) -> list[tuple[str, str]]:
        """The old and the new text of each changed production file."""
        return self._read_versions()

    @cached_property
    def _changes(self) -> _IdentifierChanges:
        changes = _IdentifierChanges(Counter(), Counter(), set(), set())
        for old_text, new_text in self.versions:
            old_counts, new_counts = count_identifiers(old_text), count_identifiers(new_text)
            changed_lines = set(old_text.splitlines()) ^ set(new_text.splitlines())
            changes.old_counts.update(old_counts)
            changes.new_counts.update(new_counts)
            changes.added_names.update(new_counts.keys() - old_counts.keys())
            changes.edited_names.update(count_identifiers("\n".join(changed_lines)))
        return changes

    @cached_property
    def _redeclared_names(self) -> set[str]:
        removed_lines = (
            *(set(old_text.splitlines()) - set(new_text.splitlines()))
            for old_text, new_text in self.versions
        )
        matches = (
            re.match(_DECLARATION_PATTERN, line[:_MAX_DECLARATION_LENGTH].strip())
            for line in removed_lines
        )
        return {match[1] or match[2] for match in matches if match}

    def is_renamed(self, old_name: str, new_name: str) -> bool:
        """Return whether `new_name` was added and `old_name` now occurs less often."""
        changes = self._changes
        return (
            self.is_added(new_name) and changes.new_counts[old_name] < changes.old_counts[old_name]
        )

    def is_added(self, name: str) -> bool:
        """Return whether a changed file contains `name` and did not before."""
        return name in self._changes.added_names

    def is_removed(self, name: str) -> bool:
        """Return whether the changed files contained `name` and none does now."""
        return name in self._changes.old_counts and name not in self._changes.new_counts

    def is_edited(self, name: str) -> bool:
        """Return whether `name` occurs on a changed line."""
        return name in self._changes.edited_names

    def _has_new_property(self, has_property: Callable[[str, str], bool], name: str) -> bool:
        """Return whether `name` was redeclared so that `has_property(text, name)` became true."""
        return self.is_redeclared(name) and any(
            has_property(new_text, name) and not has_property(old_text, name)
            for old_text, new_text in self.versions
        )

    def is_redeclared(self, name: str) -> bool:
        """Return whether the line that declared the function or type `name` changed."""
        return name in self._redeclared_names
