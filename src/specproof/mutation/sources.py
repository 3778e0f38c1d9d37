"""Reads the source text that a mutant replaces."""

import re
import textwrap

from specproof.model.mutation import SurvivingMutant
from specproof.mutation.report import Mutant

_MAX_DIFF_LINES = 6


def split_lines(source: str) -> list[str]:
    """Split as compilers do. `str.splitlines` also splits at a form feed."""
    return re.split(r"\r\n?|\n", source)


def split_at_mutant(lines: list[str], mutant: Mutant) -> tuple[str, str, str]:
    """Return the text that `mutant` replaces, between the rest of its first and last lines."""
    start, end = mutant.location.start, mutant.location.end or mutant.location.start
    affected_lines = lines[start.line - 1 : end.line] or [""]
    text = "\n".join(affected_lines)
    end_index = len(text) - len(affected_lines[-1]) + end.column - 1
    return text[: start.column - 1], text[start.column - 1 : end_index], text[end_index:]


def describe_survivor(path: str, lines: list[str], mutant: Mutant) -> SurvivingMutant:
    prefix, original, suffix = split_at_mutant(lines, mutant)
    diff_lines: list[str] = []
    for sign, text in (("-", original), ("+", mutant.replacement)):
        side = textwrap.dedent(f"{prefix}{text}{suffix}").split("\n")
        if len(side) > _MAX_DIFF_LINES:
            side[_MAX_DIFF_LINES - 1 :] = ["…"]
        diff_lines += (f"{sign} {line}".rstrip() for line in side)
    return SurvivingMutant(path, mutant.location.start.line, "\n".join(diff_lines))
