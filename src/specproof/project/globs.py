"""Globs over paths relative to the root."""

from collections.abc import Callable, Iterable
from functools import cache

lazy from wcmatch import glob

lazy from specproof.model.matrix import TracedTest


def make_path_matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Return a predicate for the paths that match any of `globs`.

    `*` does not match `/`, `**` does, and a directory matches everything under it.
    """
    return _compile_globs(tuple(globs))


def make_test_matcher(globs: Iterable[str]) -> Callable[[TracedTest], bool]:
    """Return a predicate for the tests whose path or id matches any of `globs`."""
    matches = make_path_matcher(globs)
    return lambda test: matches(test.path or test.id) or matches(test.id)


@cache
def _compile_globs(globs: tuple[str, ...]) -> Callable[[str], bool]:
    if not globs:
        return lambda path: False
    prefixes = [pattern.removeprefix("./").strip("/") for pattern in globs]
    patterns = [
        *prefixes,
        *("**" if prefix in ("", ".") else f"{prefix}/**" for prefix in prefixes),
    ]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX
    return glob.compile(patterns, flags=flags, limit=0).match
