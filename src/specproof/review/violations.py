"""The results of a review."""

from typing import Literal, NamedTuple

from specproof.model.findings import Finding

type WeakeningKind = Literal[
    "loosened-check",
    "changed-expectation",
    "changed-subject",
    "removed-check",
    "bypassed-check",
    "dropped-row",
    "disabled-test",
    "deleted-test",
    "excluded-test",
    "mocked-subject",
    "changed-setup",
    "unreadable-test",
]
"""The name of the rule that reports the weakening."""

type PolicyKind = Literal[
    "reworded",
    "removed-item",
    "removed-spec",
    "exemption",
    "unlinked",
    "deleted-approval",
    "reapproval",
    "unapproved-spec",
    "setting",
    "baseline",
    "out-of-scope",
    "outside-plan",
    "not-analysed",
]


class Violation(NamedTuple):
    """A weakened test or a policy violation. `kind` selects the rule that reports `finding`."""

    kind: WeakeningKind | PolicyKind
    finding: Finding


class WeakeningAnalysis(NamedTuple):
    """The result of the weakening analysis."""

    weakenings: list[Violation]
    unanalyzed_paths: list[str]
    """The changed test files whose language or test declarations are not supported."""
