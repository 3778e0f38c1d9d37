"""Presents the findings of `review` that have one cause as one finding."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from specproof.model.findings import Finding
from specproof.services.acceptances import combine_finding_ids, compute_finding_id


class FindingGroup(NamedTuple):
    id: str
    finding: Finding
    member_ids: list[str]
    """An acceptance stores these, so it survives a change to another member."""


def group_findings(findings: Iterable[Finding]) -> list[FindingGroup]:
    """Merge the `findings` with the same rule, severity, acceptance and `cause`, in order."""
    members_by_key: dict[Hashable, dict[str, Finding]] = defaultdict(dict)
    for finding in findings:
        finding_id = compute_finding_id(finding)
        cause = finding.cause or (finding_id, finding.message)
        members_by_key[finding.rule, finding.severity, finding.accepted, cause][finding_id] = (
            finding
        )
    return [
        FindingGroup(
            combine_finding_ids(list(members)), _merge_findings(*members.values()), list(members)
        )
        for members in members_by_key.values()
    ]


def _merge_findings(first: Finding, *others: Finding) -> Finding:
    if not others:
        return first
    # A change that differs from the first one is shown, because accepting the group accepts it.
    shown_details = {first.detail}
    lines = [first.detail]
    for finding in others:
        lines.append(f"also:   {finding.subject}")
        if finding.rule != "deleted-test" and finding.detail not in shown_details:
            shown_details.add(finding.detail)
            lines.append(finding.detail)
    return replace(
        first,
        message=f"{first.message} (and {len(others):,} more, because {first.cause})",
        detail="\n".join(filter(None, lines)),
    )
