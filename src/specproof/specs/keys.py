"""Assigns each spec its key: a short name that is unique in the project."""

from collections import Counter

from specproof.model.specs import Spec
from specproof.text.patterns import compile_lazily

_GENERIC_NAMES = frozenset({"spec", "requirements", "acceptance", "readme"})
_TAG_SEPARATORS = compile_lazily(r"[\s#,;]+")


def has_generic_name(path: str) -> bool:
    """Return whether `path` is like `login/spec.md`, where the directory names the spec."""
    directory, _, name = path.rpartition("/")
    if name == "bugfix.md":
        return "/specs/" in f"/{directory}"
    return bool(directory) and name.rpartition(".")[0].lower() in _GENERIC_NAMES


def assign_keys(specs: list[Spec]) -> None:
    """Set the key of each of `specs` to the shortest unique suffix of its path."""
    key_options = [_list_key_options(spec.path) for spec in specs]
    while True:
        counts = Counter(options[0].casefold() for options in key_options)
        colliding = [
            options
            for options in key_options
            if counts[options[0].casefold()] > 1 and len(options) > 1
        ]
        if not colliding:
            break
        for options in colliding:
            del options[0]
    for spec, options in zip(specs, key_options, strict=True):
        spec.key = options[0]


def _list_key_options(path: str) -> list[str]:
    """Return the possible keys for `path`, shortest first."""
    parts = _TAG_SEPARATORS.sub("-", path.rpartition(".")[0] or path).split("/")
    key_parts = parts[:-1] if has_generic_name(path) else parts
    suffixes = ["/".join(key_parts[start:]) for start in reversed(range(len(key_parts)))]
    return [*suffixes, "/".join(parts), path]
