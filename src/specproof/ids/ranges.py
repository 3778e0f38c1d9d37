"""Id ranges such as `REQ-1..REQ-3`. Citations in specs and tags in tests share these rules."""

from typing import NamedTuple

from specproof.model.limits import MAX_RANGE_SPAN

RANGE_DASHES = "–—"
"""En and em dash. A hyphen marks a range too, but it may also be part of an id."""
RANGE_IDEOGRAPHS = "至到"
RANGE_SYMBOL = rf"\.{{2,3}}|[…~～〜{RANGE_IDEOGRAPHS}]"
RANGE_WORD = "to|through|thru"

_MAX_DIGITS = 9


class IdRange(NamedTuple):
    key_prefix: str
    """The normalized id without its last number: `REQ` for `REQ-1..REQ-3`."""
    first: int
    last: int

    @property
    def is_ascending(self) -> bool:
        return self.first < self.last

    @property
    def is_too_wide(self) -> bool:
        return self.last - self.first > MAX_RANGE_SPAN

    @property
    def inner_numbers(self) -> range:
        """The numbers between the endpoints. Empty if the range is too wide."""
        return range(0) if self.is_too_wide else range(self.first + 1, self.last)


def parse_range(first_key: str, last_key: str) -> IdRange | None:
    """Return the range between two normalized ids, if they differ only in their last number."""
    key_prefix, _, first = first_key.rpartition("-")
    last_prefix, _, last = last_key.rpartition("-")
    if key_prefix != last_prefix or not (first.isdecimal() and last.isdecimal()):
        return None
    if len(first) > _MAX_DIGITS or len(last) > _MAX_DIGITS:
        return IdRange(key_prefix, 0, 0)  # Empty: `int` rejects very long numbers.
    return IdRange(key_prefix, int(first), int(last))
