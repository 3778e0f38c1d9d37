"""Normalization of ids for comparison."""

import re
import unicodedata

_SEGMENT = re.compile(r"[^\W0-9_]+|[1-9][0-9]*|0(?![0-9])")
"""A word, or a number without its leading zeros."""


def normalize_id(raw_id: str) -> str:
    """Return the key of `raw_id`: `AC-1` for `AC1`, `ac_01` and `AC #1`."""
    if not raw_id.isascii():
        raw_id = unicodedata.normalize("NFKC", raw_id)
    return "-".join(_SEGMENT.findall(raw_id.upper()))
