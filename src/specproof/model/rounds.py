"""The rounds of `review --loop` on one branch."""

from typing import Literal

from msgspec import Struct


class RoundFinding(Struct):
    """A finding that failed at least one round."""

    text: str
    """Its location, rule and message when it was last seen."""
    status: Literal["accepted", "fixed", "remaining"]
    reason: str
    round_count: int
    """The number of rounds that it failed."""


class RoundReport(Struct, kw_only=True):
    branch: str
    round_count: int
    max_rounds: int
    failing_count: int
    findings: list[RoundFinding]

    @property
    def is_limit_reached(self) -> bool:
        return self.failing_count > 0 and self.round_count >= self.max_rounds
