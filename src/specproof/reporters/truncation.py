"""Truncation of Markdown output to a byte budget."""

from collections.abc import Callable

from specproof.model.errors import InputError

MAX_COMMENT_BYTES = 65_000
"""Below GitHub's size limit for a pull-request comment."""

_MIN_ROW_BYTES = 20


def fit_to_budget(render: Callable[[int | None], str], row_count: int, max_bytes: int) -> bytes:
    """Return `render(None)` or, if it exceeds `max_bytes`, the largest `render(limit)`."""
    max_rows = max_bytes // _MIN_ROW_BYTES
    if row_count <= max_rows and len(full_text := render(None).encode()) <= max_bytes:
        return full_text
    best, low, high = None, 0, min(row_count, max_rows)
    while low <= high:
        # Growing from below keeps every attempt near the budget.
        limit = min((low + high) // 2, 4 * low + 32)
        if len(attempt := render(limit).encode()) <= max_bytes:
            best, low = attempt, limit + 1
        else:
            high = limit - 1
    if best is None:
        raise InputError(f"the Markdown does not fit in {max_bytes:,} bytes, even with no rows")
    return best
