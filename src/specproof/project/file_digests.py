"""Content digests of a project's files, which tie test results to the code that produced them."""

import os
from collections.abc import Iterable, Mapping
lazy import hashlib

import msgspec

from specproof.project import cache
from specproof.project.tree import FileTree, WorkingTree

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_GENERATED_DIRECTORIES = frozenset({".specproof", "__pycache__", "node_modules"})
_NO_RESULT = msgspec.Raw(msgspec.msgpack.encode(None))


def list_test_inputs(tree: FileTree) -> list[str]:
    """Return each path that git does not ignore, except Markdown and generated directories."""
    submodules = sorted(tree.listing.submodules) if isinstance(tree, WorkingTree) else []
    return list(filter(is_test_input, (*tree.paths, *submodules)))


def is_test_input(path: str) -> bool:
    is_markdown = path.lower().endswith(_MARKDOWN_SUFFIXES)
    return not is_markdown and _GENERATED_DIRECTORIES.isdisjoint(path.split("/"))


def compute_digests(tree: FileTree, paths: Iterable[str]) -> dict[str, str]:
    """Return the SHA-256 of each of `paths` that exists. Only modified files are read again.

    A submodule contributes its own test inputs. The keys are valid UTF-8, so JSON can store them.
    """
    cache_file = tree.cache_dir and tree.cache_dir / "digests.cache"
    cached = cache.load_entries(cache_file, "") if cache_file else {}
    updated: dict[str, cache.CacheEntry] = {}
    digests: dict[str, str] = {}
    for path in paths:
        key = os.fsencode(path).decode(errors="backslashreplace")
        if not (file_stat := tree.get_stat(path)):
            digests |= _compute_special_digests(tree, path, key)
            continue
        entry = cached.get(key)
        if entry is None or entry.signature != cache.get_stat_signature(file_stat):
            signature = cache.get_stable_signature(file_stat)
            with tree.open_file(path) as stream:
                digest = hashlib.file_digest(stream, "sha256").digest()  # type: ignore[call-overload]
            entry = cache.CacheEntry(signature, digest, _NO_RESULT)
            if signature:
                updated[key] = entry
        digests[key] = entry.digest.hex()
    if cache_file and updated:
        retained = {key: entry for key, entry in cached.items() if tree.has_path(key)}
        cache.save_entries(cache_file, "", retained | updated)
    return digests


def list_differences(recorded: Mapping[str, str], present: Mapping[str, str]) -> list[str]:
    """Return the sorted paths that were added, modified or deleted between two sets of digests."""
    return sorted({path for path, _ in recorded.items() ^ present.items()})


def _compute_special_digests(tree: FileTree, path: str, key: str) -> dict[str, str]:
    absolute_path = tree.root / path
    if absolute_path.is_symlink():
        return {key: hashlib.sha256(os.fsencode(os.readlink(absolute_path))).hexdigest()}
    if not absolute_path.is_dir() or not any(absolute_path.iterdir()):
        return {}
    submodule = WorkingTree(absolute_path, tree.cache_dir and tree.cache_dir / "modules" / path)
    digests = compute_digests(submodule, list_test_inputs(submodule))
    return {f"{key}/{name}": digest for name, digest in digests.items()}
