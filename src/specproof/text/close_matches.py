"""Suggestions for a mistyped name."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


def find_close_matches(name: str, candidates: Iterable[str], max_count: int = 1) -> list[str]:
    """Return up to `max_count` of the `candidates` that are similar to `name`, ignoring case."""
    by_casefold = {candidate.casefold(): candidate for candidate in candidates}
    matches = get_close_matches(name.casefold(), by_casefold, max_count)
    return [by_casefold[match] for match in matches]


def format_suggestion(name: str, candidates: Iterable[str]) -> str:
    """Return a sentence that suggests the candidate closest to `name`, or an empty string."""
    return "".join(f"Did you mean `{match}`?" for match in find_close_matches(name, candidates))
