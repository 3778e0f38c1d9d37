"""What mutation testing shows about one criterion.

Custom templates read these records, so their attribute names are public.
"""

from typing import Literal

from msgspec import Struct

Strength = Literal["effective", "weak", "unreached", "unknown"]


class CodeRange(Struct, frozen=True, gc=False):
    """Consecutive lines of production code. Both ends are included."""

    path: str
    line: int
    end_line: int

    def format_lines(self) -> str:
        return f"{self.line}-{self.end_line}" if self.end_line > self.line else str(self.line)


class SurvivingMutant(Struct, frozen=True, gc=False):
    """An edit of production code with which all of a criterion's tests still pass."""

    path: str
    line: int
    diff: str
    """The removed lines, each after `- `, and then the added lines, each after `+ `."""


class MutationVerdict(Struct, frozen=True, gc=False):
    strength: Strength
    reason: str = ""
    """One clause that explains any strength but `effective`."""
    own_code: tuple[CodeRange, ...] = ()
    """What its tests execute and most other criteria's tests do not, by path and line."""
    survivors: tuple[SurvivingMutant, ...] = ()
    """The mutants that make it `weak`."""


class MutateSummary(Struct, kw_only=True):
    report_path: str
    killed_count: int
    survived_count: int
    unchanged_count: int
    """Criteria that `--base` left out."""
    is_reused: bool
