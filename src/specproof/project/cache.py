"""The on-disk cache of parse results. An unreadable or outdated cache is treated as empty."""

import contextlib
import os
import sys
import time
import zlib
from functools import cache
from pathlib import Path

import msgspec

from specproof import __version__
from specproof.model.errors import InputError
from specproof.project.atomic_write import write_atomically

type StatSignature = tuple[int, int, int, int]

_PARSER_PACKAGES = ("tree_sitter", "markdown_it", "gherkin", "junitparser", "pydantic", "msgspec")
_TIMESTAMP_RESOLUTION_NS = 2_000_000_000


class CacheEntry(msgspec.Struct, array_like=True, gc=False):
    signature: StatSignature | None
    digest: bytes
    encoded_result: msgspec.Raw


def get_stat_signature(file_stat: os.stat_result) -> StatSignature:
    return file_stat.st_size, file_stat.st_mtime_ns, file_stat.st_ctime_ns, file_stat.st_ino


def get_stable_signature(file_stat: os.stat_result) -> StatSignature | None:
    """Return the signature of `file_stat`, or None if the file changed very recently.

    Another write within the timestamp resolution could leave the signature unchanged, so the
    caller must compare the content digest instead.
    """
    latest_change_ns = max(file_stat.st_mtime_ns, file_stat.st_ctime_ns)
    return (
        get_stat_signature(file_stat)
        if time.time_ns() - latest_change_ns > _TIMESTAMP_RESOLUTION_NS
        else None
    )


def load_entries(cache_file: Path, cache_key: str) -> dict[str, CacheEntry]:
    try:
        content = memoryview(cache_file.read_bytes())
        if content[:4] == _compute_checksum(content[4:], cache_key):
            return msgspec.msgpack.decode(content[4:], type=dict[str, CacheEntry])
    except OSError, msgspec.DecodeError:
        pass
    return {}


def save_entries(cache_file: Path, cache_key: str, entries: dict[str, CacheEntry]) -> None:
    with contextlib.suppress(InputError, UnicodeError):
        payload = msgspec.msgpack.encode(entries)
        write_atomically(cache_file, _compute_checksum(payload, cache_key) + payload)


def _compute_checksum(payload: bytes | memoryview, cache_key: str) -> bytes:
    """Return a checksum that detects corruption, another code version and another `cache_key`."""
    return zlib.crc32(
        payload, zlib.crc32(ascii((_get_code_version(), cache_key)).encode())
    ).to_bytes(4)


@cache
def _get_code_version() -> str:
    """Return a string that changes with any edit or upgrade of specproof or of its parsers."""
    package_directory = os.path.dirname(os.path.dirname(__file__))
    site_packages = os.path.dirname(os.path.dirname(msgspec.__file__))
    # An installer rewrites every file, so only an editable install needs the walk.
    source_paths = (
        [__file__]
        if os.path.dirname(package_directory) == site_packages
        else [
            os.path.join(directory, name)
            for directory, _, names in os.walk(package_directory)
            if not directory.endswith("__pycache__")
            for name in names
        ]
    )
    latest_change_ns = max(os.stat(path).st_ctime_ns for path in source_paths)
    packages = sorted(
        name for name in os.listdir(site_packages) if name.startswith(_PARSER_PACKAGES)
    )
    return f"{sys.version} {__version__} {latest_change_ns} {packages}"
