"""Known gaps, which fail no gate."""

from collections.abc import Iterator
from typing import NamedTuple

from specproof.model.findings import Finding
from specproof.rules import spec_structure, tags
from specproof.rules.registry import RuleSet

type Gaps = dict[str, set[str]]

RULES_NEEDING_REPORTS = frozenset({"not-run-criterion", "flaky-test"})
"""The rules on gaps that the `links` stage does not run."""

RULES_NEEDING_ASSERTIONS = frozenset({"vacuous-test", "unasserted-value", "permissive-assertion"})
"""The rules on gaps that only `--assertions` runs in full."""

_GAP_RULES = RULES_NEEDING_REPORTS | RULES_NEEDING_ASSERTIONS | {
    "untested-criterion", "skipped-criterion", "inferred-criterion", "skipped-document",
    "empty-test", "test-without-check", "shadowed-test", "unparsed-test-file",
    *(rule.name for rules in (tags.RULES, spec_structure.RULES) for rule in rules.checks),
}  # fmt: skip
"""Failures, results that may be failures, stale reports and broken approvals are not gaps."""

_RULES_INCLUDING_INFERRED = ("untested-criterion", "skipped-criterion", "not-run-criterion")


class ClosedGaps(NamedTuple):
    path: str
    gaps: Gaps


RULES = RuleSet[ClosedGaps]("Baseline")


@RULES.rule("warning")
def closed_gap(closed: ClosedGaps) -> Iterator[Finding]:
    """A gap in the baseline is closed.

    While the baseline lists it, it could open again unnoticed.

        untested-criterion: rate-limit#AC-4 is no longer a gap

    Run `specproof check --update-baseline`, and commit the file.
    """
    for rule, subjects in sorted(closed.gaps.items()):
        for subject in sorted(subjects):
            hint = "run `specproof check --update-baseline`, so that it stays closed"
            yield Finding(f"{rule}: {subject} is no longer a gap", closed.path, None, hint, subject)


def collect_gaps(findings: list[Finding]) -> Gaps:
    gaps: Gaps = {}
    for finding in findings:
        if finding.rule in _GAP_RULES and not finding.accepted:
            gaps.setdefault(finding.rule, set()).add(_get_subject(finding))
    return gaps


def reclassify_inferred_gaps(baseline: Gaps, current_gaps: Gaps) -> None:
    """Move the criteria in `baseline` that became unconfirmed: such a gap is not new or closed."""
    unconfirmed_refs = current_gaps.get("inferred-criterion", set())
    for rule in _RULES_INCLUDING_INFERRED:
        if refs := baseline.get(rule, set()) & unconfirmed_refs:
            baseline[rule] -= refs
            baseline.setdefault("inferred-criterion", set()).update(refs)


def accept_baseline_gaps(findings: list[Finding], baseline: Gaps) -> None:
    for finding in findings:
        is_listed = finding.rule in _GAP_RULES and _get_subject(finding) in baseline.get(
            finding.rule, ()
        )
        if is_listed and not finding.accepted:
            finding.accepted, finding.severity = "baseline", "note"


def _get_subject(finding: Finding) -> str:
    return finding.subject or f"{finding.path}: {finding.message}"
