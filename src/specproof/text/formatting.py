"""Formatting of numbers, text and locations for display."""


def format_count(number: int, noun: str) -> str:
    """Format `number` with `noun` in singular or plural: `1 error`, `2,000 criteria`."""
    plural = noun.replace("criterion", "criteria") if "criterion" in noun else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def format_percent(part: int, total: int) -> str:
    """Format `part / total`. The result is `100%` only for all, and `0%` only for none."""
    if not total:
        return "–"
    return f"{part * 100 // total}%" if part * 100 >= total or not part else "<1%"


# Custom templates may pass `length` by keyword.
def truncate_text(text: str, length: int) -> str:
    """Truncate `text` to `length` characters, including the ellipsis."""
    return text if len(text) <= length else text[: length - 1] + "…"


def format_location(path: str | None, line: int | None) -> str:
    """Format `path:line`, omitting whichever part is missing."""
    return f"{path}:{line}" if path and line else path or ""
