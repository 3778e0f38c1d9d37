"""A memo table that is stored in the cache directory."""

import contextlib
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeForm

import msgspec

from specproof.project import cache


class PersistentMemo[Value]:
    """The results of a pure function, by argument. `cache_file` is read on the first lookup.

    `get_cache_key` identifies every input of the function other than its argument.
    """

    def __init__(
        self, cache_file: Path | None, get_cache_key: Callable[[], str], value_type: TypeForm[Value]
    ) -> None:
        self._cache_file = cache_file
        self._get_cache_key = get_cache_key
        self._value_type: Any = value_type
        self._used_values: dict[str, Value] = {}
        self._has_new_values = False

    def get_or_compute(self, argument: str, compute: Callable[[], Value]) -> Value:
        value = self._stored_values.get(argument)
        if value is None:
            value, self._has_new_values = compute(), True
        self._used_values[argument] = value
        return value

    def save_values(self) -> None:
        """Store the values that were looked up, and drop the others, if any value is new."""
        if self._cache_file and self._has_new_values:
            with contextlib.suppress(UnicodeError):
                encoded_values = msgspec.Raw(msgspec.msgpack.encode(self._used_values))
                entries = {"": cache.CacheEntry(None, b"", encoded_values)}
                cache.save_entries(self._cache_file, self._get_cache_key(), entries)

    @cached_property
    def _stored_values(self) -> dict[str, Value]:
        entries = self._cache_file and cache.load_entries(self._cache_file, self._get_cache_key())
        if not entries:
            return {}
        table_type: Any = GenericAlias(dict, (str, self._value_type))
        values: dict[str, Value] = msgspec.msgpack.decode(
            entries[""].encoded_result, type=table_type
        )
        return values


def compute_fingerprint(value: object) -> str:
    """Return a short string that changes with `value`, which msgspec must be able to encode."""
    encoded = msgspec.msgpack.encode(value)
    return f"{len(encoded)}:{zlib.crc32(encoded)}"
