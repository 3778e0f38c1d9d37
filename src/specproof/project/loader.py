"""Parses files, reusing cached results for those that have not changed."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, TypeForm
lazy import hashlib

import msgspec

from specproof.model.errors import InputError
from specproof.model.limits import MAX_SOURCE_BYTES
from specproof.project import cache
from specproof.project.tree import FileTree
lazy from specproof.project.process_pool import map_in_pool

MIN_BYTES_FOR_PROCESS_POOL = 1_000_000
"""Below this much uncached input, starting worker processes costs more than it saves."""
_LFS_POINTER_PREFIX = b"version https://git-lfs.github.com/spec/"
_ENCODED_NONE = msgspec.msgpack.encode(None)


class CachedParser[T](NamedTuple):
    """A parse function, and how to cache its results."""

    name: str
    """Names the cache file and the progress bar."""
    parse_file: Callable[[str, Any], T | None]
    """Takes a path and the file's bytes. It is pickled: use a top-level function or a partial."""
    result_type: TypeForm[T]
    cache_key: str = ""
    """Every input other than the file on which the result depends."""
    is_relevant: Callable[[str, bytes], bool] | None = None
    """Tests the chunks of an oversized file. If none is relevant, the file is skipped."""
    max_bytes: int = MAX_SOURCE_BYTES
    is_streaming: bool = False
    """`parse_file` takes an open file of any size instead of bytes."""
    is_required: Callable[[str], bool] | None = None
    """Tests the path of a broken symlink or of a file outside a sparse checkout, which is skipped
    if this returns False. By default every file is required."""


def load_cached[T](tree: FileTree, paths: Iterable[str], parser: CachedParser[T]) -> dict[str, T]:
    """Return the result of `parser` for each of `paths`, in order.

    Omit None, and paths that do not exist. Every other file is parsed, or its error is passed to
    `tree.handle_read_error`.
    """
    cache_file = tree.cache_dir and tree.cache_dir / f"{parser.name}.cache"
    cached = cache.load_entries(cache_file, parser.cache_key) if cache_file else {}
    existing_paths = dict.fromkeys(path for path in paths if _is_present(tree, parser, path))
    changed_paths = [path for path in existing_paths if not _is_unchanged(tree, path, cached)]
    recomputed = _recompute_entries(tree, parser, changed_paths, cached)
    for path in set(changed_paths) - recomputed.keys():
        del existing_paths[path]
    cacheable = {path: entry for path, entry in recomputed.items() if tree.is_on_disk(path)}
    if cache_file and any(cached.get(path) != entry for path, entry in cacheable.items()):
        retained = {
            path: entry
            for path, entry in cached.items()
            if path in existing_paths or tree.get_stat(path)
        }
        cache.save_entries(cache_file, parser.cache_key, retained | cacheable)

    result_type: Any = parser.result_type
    decode = msgspec.msgpack.Decoder(result_type | None).decode
    return {
        path: result
        for path in existing_paths
        if (result := decode((recomputed.get(path) or cached[path]).encoded_result)) is not None
    }


def make_unreadable_error(path: str, reason: str, *, can_exclude: bool = False) -> InputError:
    hint = ", or list it under `exclude` in specproof.toml" if can_exclude else ""
    return InputError(f"cannot read {path}: {reason}{hint}")


def _is_present[T](tree: FileTree, parser: CachedParser[T], path: str) -> bool:
    if not tree.is_on_disk(path) or tree.get_stat(path):
        return True
    reason = tree.explain_missing_file(path)
    if reason and (parser.is_required is None or parser.is_required(path)):
        error = make_unreadable_error(path, reason, can_exclude=parser.is_required is not None)
        tree.handle_read_error(path, error)
    return False


def _is_unchanged(tree: FileTree, path: str, cached: dict[str, cache.CacheEntry]) -> bool:
    entry = cached.get(path)
    file_stat = tree.get_stat(path) if entry and tree.is_on_disk(path) else None
    return bool(entry and file_stat and entry.signature == cache.get_stat_signature(file_stat))


def _recompute_entries[T](
    tree: FileTree, parser: CachedParser[T], paths: list[str], cached: dict[str, cache.CacheEntry]
) -> dict[str, cache.CacheEntry]:
    stats = {
        path: file_stat
        for path in paths
        if tree.is_on_disk(path) and (file_stat := tree.get_stat(path))
    }
    signatures = {path: cache.get_stable_signature(stats[path]) for path in stats}
    jobs = [(path, cached[path].digest if path in cached else b"") for path in paths]
    run_job = partial(_run_job, tree, parser)
    uncached_bytes = sum(stats[path].st_size for path in stats if path not in cached)
    results: Iterable[tuple[bytes, bytes | None] | InputError]
    if (
        uncached_bytes > MIN_BYTES_FOR_PROCESS_POOL
        and len(jobs) > 1
        and (os.process_cpu_count() or 1) > 1
    ):
        results = map_in_pool(run_job, jobs, f"Reading {parser.name}")
    else:
        results = map(run_job, jobs)
    entries = {}
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, InputError):
            tree.handle_read_error(path, result)
            continue
        digest, encoded = result
        encoded_result = cached[path].encoded_result if encoded is None else msgspec.Raw(encoded)
        entries[path] = cache.CacheEntry(signatures.get(path), digest, encoded_result)
    return entries


def _run_job[T](
    tree: FileTree, parser: CachedParser[T], job: tuple[str, bytes]
) -> tuple[bytes, bytes | None] | InputError:
    """Return an error as a value, so that one file does not end the jobs of the others."""
    try:
        return _parse_if_changed(tree, parser, job)
    except InputError as error:
        return error


def _parse_if_changed[T](
    tree: FileTree, parser: CachedParser[T], job: tuple[str, bytes]
) -> tuple[bytes, bytes | None]:
    """Return the file's digest and its encoded result, which is None if the digest is unchanged."""
    path, cached_digest = job
    with tree.open_file(path) as stream:
        digest = b""
        if tree.cache_dir:
            digest = hashlib.file_digest(stream, "sha256").digest()  # type: ignore[call-overload]
            if digest == cached_digest:
                return digest, None
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        if parser.is_streaming or size <= parser.max_bytes:
            data = stream if parser.is_streaming else stream.read()
            is_lfs_pointer = isinstance(data, bytes) and data.startswith(_LFS_POINTER_PREFIX)
            if is_lfs_pointer and parser.is_required and parser.is_required(path):
                reason = "it is a Git LFS pointer. Run `git lfs pull`"
                raise make_unreadable_error(path, reason, can_exclude=True)
            result = parser.parse_file(path, data)
            return digest, _encode_result(path, result)
        chunks = iter(partial(stream.read, parser.max_bytes), b"")
        if parser.is_relevant is None or any(parser.is_relevant(path, chunk) for chunk in chunks):
            raise InputError(
                f"{path} is {size / 2**20:.1f} MiB, "
                f"over the limit of {parser.max_bytes >> 20} MiB. "
                "Split it, or list it under `exclude` in specproof.toml"
            )
        return digest, _ENCODED_NONE


def _encode_result(path: str, result: object) -> bytes:
    try:
        return msgspec.msgpack.encode(result)
    except UnicodeError as error:
        raise InputError(f"the name of {path!a} is not UTF-8. Rename the file") from error
