"""Text for mutation verdicts and for `mutate`."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import get_args

from specproof.model.matrix import Matrix
from specproof.model.mutation import CodeRange, MutateSummary, Strength
from specproof.text.formatting import format_count

_BAR_CELLS = 30


def format_code_ranges(ranges: Sequence[CodeRange]) -> str:
    """Format `ranges`, which are sorted by path, as `api.py:4-6,9 limits.py:2`."""
    return " ".join(
        f"{path}:{','.join(code.format_lines() for code in path_ranges)}"
        for path, path_ranges in groupby(ranges, lambda code: code.path)
    )


def format_strength_counts(matrix: Matrix) -> str:
    items = (*spec.items for spec in matrix.specs)
    counts = Counter(item.mutation.strength for item in items if item.mutation)
    parts = (f"{counts[name]:,} {name}" for name in get_args(Strength) if name in counts)
    return f"Mutation: {', '.join(parts) or 'no verdict'}"


def format_progress_bar(finished_count: int, planned_count: int) -> str:
    filled_cells = _BAR_CELLS * finished_count // planned_count
    bar = ("█" * filled_cells).ljust(_BAR_CELLS, "░")
    return f"Running mutants {bar} {finished_count:,}/{planned_count:,}"


def format_mutate_summary(summary: MutateSummary) -> list[str]:
    mutants = format_count(summary.killed_count + summary.survived_count, "mutant")
    action = "Nothing has changed: reused" if summary.is_reused else "Wrote"
    lines = [
        f"{mutants}: {summary.killed_count:,} killed, {summary.survived_count:,} survived. "
        f"{action} {summary.report_path}"
    ]
    if summary.unchanged_count:
        lines.append(f"Not mutated: {format_count(summary.unchanged_count, 'unchanged criterion')}")
    return lines
