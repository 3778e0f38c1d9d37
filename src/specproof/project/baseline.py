"""The baseline file, which lists accepted gaps."""

from typing import Literal

import msgspec

from specproof.model.errors import InputError
from specproof.project.decoding import decode_text


class Baseline(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    gaps: dict[str, list[str]]
    """The accepted finding subjects (criteria, tests or tags), by rule name."""


def parse_baseline(path: str, data: bytes) -> Baseline:
    try:
        return msgspec.json.decode(decode_text(path, data), type=Baseline)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"invalid baseline file {path}: {error}") from error


def dump_baseline(gaps: dict[str, set[str]]) -> bytes:
    """Encode `gaps` as sorted JSON with one entry on each line, which keeps diffs small."""
    baseline = Baseline(1, {rule: sorted(gaps[rule]) for rule in sorted(gaps) if gaps[rule]})
    return msgspec.json.format(msgspec.json.encode(baseline)) + b"\n"
