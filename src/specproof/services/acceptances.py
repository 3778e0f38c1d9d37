"""Finding ids, and the stored records that accept a finding of `review`.

A finding is identified by its rule, subject, path, source change and values. Its line and its
message are not part of that identity, so an acceptance survives edits above it and rewording.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from specproof.approvals.protected_paths import ACCEPTANCES_DIRECTORY
from specproof.approvals.schema import Acceptance
from specproof.approvals.store import save_record
from specproof.model.findings import Finding
from specproof.project.project import Project
from specproof.text.formatting import format_count
lazy from specproof.rules.catalog import get_all_rules

_RULES_WITH_CONTENT_DIGEST = ("out-of-scope", "deleted-approval")
_CONTENT_DIGEST = r"\b[0-9a-f]{12,}\b"
_EXPLANATION_LINE = r"(?m)^ {8}that is, .*?(\([0-9a-f]{6}\))?$"
_LEGACY_PARTIAL_PATH = r"Located\(parts='([^']*)'\)"


def compute_finding_id(finding: Finding) -> str:
    """Return the id that `approve --finding` takes for `finding`."""
    fields = (finding.rule, finding.subject, finding.path, _extract_finding_change(finding))
    return _hash_fields(*fields, *filter(None, [finding.value_digest]))


def combine_finding_ids(finding_ids: Sequence[str]) -> str:
    """Return the id of a set of findings. That of a single finding is its own id."""
    return finding_ids[0] if len(finding_ids) == 1 else _hash_fields(*sorted(finding_ids))


def save_acceptance(
    project: Project,
    findings: Sequence[Finding],
    finding_ids: Sequence[str],
    reason: str,
    base_commit: str,
) -> None:
    """Write one record that accepts `finding_ids`, and describes them by `findings`."""
    first, *others = findings
    paths = {finding.path for finding in findings}
    change = []
    for finding in findings:
        if others:
            change.append(f"{finding.path or ''}: [{finding.rule}] {finding.message}")
        change += finding.detail.splitlines()
    record = Acceptance(
        format=1,
        id=combine_finding_ids(finding_ids),
        rule=", ".join(sorted({finding.rule for finding in findings})),
        message=format_count(len(findings), "finding") if others else first.message,
        path=first.path if len(paths) == 1 else None,
        change=change,
        reason=reason,
        date=date.today().isoformat(),
        base=base_commit,
        finding_ids=sorted(finding_ids),
    )
    save_record(project.tree, f"{ACCEPTANCES_DIRECTORY}/{record.id}.json", record)


class AcceptanceIndex:
    """Looks up stored acceptances, including those with a 0.1.0 id."""

    def __init__(self, records: Iterable[Acceptance]) -> None:
        self._records_by_id: dict[str, Acceptance] = {}
        self._records_by_location: dict[tuple[str, str | None], list[Acceptance]] = defaultdict(
            list
        )
        for record in records:
            self._records_by_id |= dict.fromkeys(record.finding_ids, record)
            if not record.finding_ids:
                self._records_by_location[record.rule, record.path].append(record)

    def find_acceptance(self, finding: Finding) -> Acceptance | None:
        if record := self._records_by_id.get(compute_finding_id(finding)):
            return record
        candidates = self._records_by_location.get((finding.rule, finding.path), ())
        return next((record for record in candidates if _matches_legacy_id(record, finding)), None)


def _matches_legacy_id(record: Acceptance, finding: Finding) -> bool:
    """Return whether 0.1.0 wrote `record` for the subject and source change of `finding`.

    A record stores no subject, but its id hashes one along with the stored fields. Recomputing
    the id keeps the record from accepting the same edit to another test in the file.
    """
    detail = "\n".join(record.change)
    legacy_id = _hash_fields(
        record.rule, finding.subject, record.path, record.message, detail.split()
    )
    stored_change = _extract_source_change(record.rule, record.message, detail)
    return record.id == legacy_id and stored_change == _extract_finding_change(finding)


def _extract_finding_change(finding: Finding) -> list[str]:
    detail = finding.source_change or finding.detail
    return _extract_source_change(finding.rule, finding.message, detail)


def _extract_source_change(rule: str, message: str, detail: str) -> list[str]:
    """Return the tokens that identify the change behind a finding, without specproof's wording."""
    if rule in _RULES_WITH_CONTENT_DIGEST:
        return re.findall(_CONTENT_DIGEST, detail)
    if rule == "new-exemption" and not detail:
        # Only the message says which rule a new `specproof: ignore` comment suppresses.
        return sorted(get_all_rules().keys() & re.findall(r"[\w-]+", message))
    if rule != "dropped-row":
        # The digest identifies the evaluated assertion. A dropped row has only the explanation.
        detail = re.sub(_EXPLANATION_LINE, r"\1", detail)
    return re.sub(_LEGACY_PARTIAL_PATH, r"…/\1", detail).split()


def _hash_fields(*fields: object) -> str:
    return hashlib.sha256(ascii(fields).encode()).hexdigest()[:10]
