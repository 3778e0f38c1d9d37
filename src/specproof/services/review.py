"""`review`: compares the working tree with its merge base, and with each later approval commit."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from specproof.approvals.protected_paths import ACCEPTANCES_DIRECTORY
from specproof.approvals.spec_drift import Drift
from specproof.approvals.store import load_acceptances, load_approvals
from specproof.languages import registry
from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.summaries import ReviewSummary
from specproof.project.git import find_merge_base
from specproof.project.globs import make_path_matcher
from specproof.project.project import Project
from specproof.review.compare import find_weakenings
from specproof.review.violations import Violation
from specproof.rules import policy, weakening
from specproof.rules.approvals import report_drifts
from specproof.services.acceptances import AcceptanceIndex, compute_finding_id, save_acceptance
from specproof.services.finding_groups import group_findings
from specproof.services.policy_review import PolicyReviewer
from specproof.services.reference_revisions import ReferenceRevision, list_reference_revisions
from specproof.services.review_guards import SpecGuards
from specproof.services.subject_index import SubjectIndex
from specproof.services.tampering_review import review_tampering
lazy from specproof.approvals.verifier import ApprovalVerifier
lazy from specproof.model.rounds import RoundReport
lazy from specproof.review.rounds import record_round
lazy from specproof.services.assertions import check_assertions, select_changed_tests
lazy from specproof.services.mutation_reports import review_mutations

_RULES_ACCEPTED_BY_REAPPROVAL = frozenset({
    *(rule.name for rule in weakening.RULES.checks if rule.name != "unreadable-test"),
    "reworded-criterion", "removed-criterion", "removed-spec", "new-exemption",
})  # fmt: skip


class ReviewResult(Struct):
    findings: list[Finding]
    finding_ids: list[str]
    """The id of each of `findings`. Findings that differ only in their message share an id."""
    summary: ReviewSummary
    max_rounds: int
    """The `max-rounds` setting at the merge base."""
    member_ids: dict[str, list[str]] = {}
    """For each of `finding_ids`, the ids of the findings that were merged into it."""


def review_change(
    project: Project, base_ref: str, specs: Sequence[str] = (), mutations: Sequence[str] = ()
) -> ReviewResult:
    """Find the tests and policies that were weakened since the merge base with `base_ref`.

    The change must also stay within the scope of `specs`; by default, of the specs it touches.
    """
    revisions = list_reference_revisions(project, find_merge_base(project.root, base_ref))
    reviewer = _ChangeReviewer(project, specs, revisions)
    findings = reviewer.collect_findings()
    acceptances = _load_new_acceptances(project, revisions[0])
    for finding in findings:
        if record := acceptances.find_acceptance(finding):
            finding.severity, finding.accepted = "note", record.reason
    groups = group_findings(findings)
    for finding_id, finding, _ in groups:
        if finding.severity != "note":
            command = shlex.join(["approve", *specs, "--finding", finding_id, "--base", base_ref])
            finding.hint += f"\nOnly a person may accept it: specproof {command} --reason '…'"
            finding.hint = finding.hint.lstrip()
    if mutations:
        base = revisions[0]
        groups += group_findings(
            review_mutations(project, base.project, base.commit, specs, mutations)
        )
    return ReviewResult(
        [group.finding for group in groups],
        [group.id for group in groups],
        reviewer.build_summary(base_ref),
        reviewer.settings.max_rounds,
        {group.id: group.member_ids for group in groups},
    )


def open_base_project(project: Project, result: ReviewResult) -> Project:
    """Return the merge base. Its templates render the findings, so a change cannot hide them."""
    return ReferenceRevision(project, result.summary.base_commit).project


def add_findings(result: ReviewResult, findings: Sequence[Finding]) -> None:
    """Append `findings` to `result`. They count in its verdict, and cannot be accepted."""
    result.findings += findings
    result.finding_ids += map(compute_finding_id, findings)


def accept_findings(
    project: Project, result: ReviewResult, finding_ids: Sequence[str], reason: str
) -> list[Finding]:
    """Store an acceptance for each of `finding_ids` in `result`, and return those findings."""
    if unknown_ids := [id_ for id_ in finding_ids if id_ not in result.member_ids]:
        raise InputError(
            f"no finding has the id {unknown_ids[0]}. An id depends on the source change: "
            f"run `specproof review --base {result.summary.base_ref}` again"
        )
    return [*_accept_together(project, result, {id_}, reason) for id_ in dict.fromkeys(finding_ids)]


def accept_all_findings(project: Project, result: ReviewResult, reason: str) -> list[Finding]:
    """Store one acceptance for every error and warning in `result`, and return those findings."""
    finding_ids = {
        finding_id
        for finding_id, finding in zip(result.finding_ids, result.findings, strict=True)
        if finding.severity != "note"
    }
    return _accept_together(project, result, finding_ids, reason) if finding_ids else []


def _accept_together(
    project: Project, result: ReviewResult, finding_ids: set[str], reason: str
) -> list[Finding]:
    findings = [
        finding
        for finding_id, finding in zip(result.finding_ids, result.findings, strict=True)
        if finding_id in finding_ids
    ]
    member_ids = [*result.member_ids[finding_id] for finding_id in finding_ids]
    save_acceptance(project, findings, member_ids, reason, result.summary.base_commit)
    for finding in findings:
        finding.severity, finding.accepted = "note", reason
    return findings


def record_review_round(
    project: Project, result: ReviewResult, reasons: Mapping[str, str], *, strict: bool
) -> RoundReport:
    """Count `result` as a round of `review --loop`.

    `reasons` explains, by id, the findings that remain. With `strict`, warnings fail too.
    """
    failing_severities = ("error", "warning") if strict else ("error",)
    failing_findings = {
        finding_id: finding
        for finding_id, finding in zip(result.finding_ids, result.findings, strict=True)
        if finding.severity in failing_severities
    }
    return record_round(
        project, failing_findings, result.findings, dict(reasons), result.max_rounds
    )


def _load_new_acceptances(project: Project, base: ReferenceRevision) -> AcceptanceIndex:
    """Load the acceptances added since `base`. Those in `base` belong to an earlier change."""
    if not any(path.startswith(f"{ACCEPTANCES_DIRECTORY}/") for path in base.changes):
        return AcceptanceIndex(())
    records = load_acceptances(project.tree)
    return AcceptanceIndex(record for path, record in records.items() if path in base.changes)


class _ChangeReviewer:
    def __init__(
        self, project: Project, spec_names: Sequence[str], revisions: list[ReferenceRevision]
    ) -> None:
        self._project, self._revisions = project, revisions
        self.settings = revisions[0].project.settings
        """Those of the merge base, so that a change cannot disable its own review."""
        self._approvals = load_approvals(project.tree)
        self._policy_reviewer = PolicyReviewer(project, spec_names, self._approvals)

    def collect_findings(self) -> list[Finding]:
        """Return all findings. Per rule and subject, the oldest unaccepted revision's are used."""
        retained: dict[tuple[str, str], list[Finding]] = {}
        for revision in self._revisions:
            groups: dict[tuple[str, str], list[Finding]] = {}
            for finding in self._compare_with_revision(revision):
                groups.setdefault((finding.rule, finding.subject), []).append(finding)
            for key, group in groups.items():
                if key not in retained or (retained[key][0].accepted and not group[0].accepted):
                    retained[key] = group
        violations = list(self._policy_reviewer.find_overall_violations(self._revisions))
        findings = [*group for group in retained.values()]
        findings += policy.RULES.run_rules(violations, self.settings)
        findings += review_tampering(self._project, self._revisions[0], findings)
        reported_subjects = {finding.subject for finding in findings if not finding.accepted}
        findings += self._find_unreported_drift(reported_subjects)
        return findings + self._check_changed_assertions({finding.subject for finding in findings})

    def _check_changed_assertions(self, reported_subjects: set[str]) -> list[Finding]:
        """Return the findings on the criteria of new or edited tests that have no finding yet."""
        base = self._revisions[0]
        paths = {path for path in base.changes if registry.detect_language(path)}
        if not any(map(registry.is_test_code, paths)) or not self._policy_reviewer.specs:
            return []
        matrix = self._policy_reviewer.matrix
        tests = [test for test in matrix.tests if test.links and test.path in paths]
        changed_tests = {
            test
            for test in select_changed_tests(tests, base.tree, self._project.tree)
            if reported_subjects.isdisjoint(
                (test.id, test.path, *(link.target.ref for link in test.links))
            )
        }
        return check_assertions(self._project, matrix, changed_tests, self.settings)

    def build_summary(self, base_ref: str) -> ReviewSummary:
        base, *approval_revisions = self._revisions
        return ReviewSummary(
            base_ref=base_ref,
            base_commit=base.commit,
            changed_file_count=len(base.changes),
            approval_commit_count=len(approval_revisions),
            scope_keys=[spec.key for spec in self._policy_reviewer.scope_specs],
            spec_errors={
                revision.commit: "; ".join(revision.tree.read_errors.values())
                for revision in self._revisions
                if revision.tree.read_errors
            },
        )

    def _compare_with_revision(self, revision: ReferenceRevision) -> Iterator[Finding]:
        is_excluded = make_path_matcher(self.settings.exclude)
        changes = {
            path: status for path, status in revision.changes.items() if not is_excluded(path)
        }
        guards = SpecGuards(revision, self._policy_reviewer, self._approvals.values())
        comparison = find_weakenings(revision.tree, self._project.tree, changes, registry, guards)
        test_findings = weakening.RULES.run_rules(comparison, self.settings)
        if not revision.is_base:
            # A test that was never approved may change freely within the branch.
            test_findings = _select_approved_test_findings(test_findings, revision)
        reasons = SubjectIndex(
            (subject, event.reason)
            for _, _, event in revision.iter_new_events(self._approvals)
            for subject in event.accepts
        )
        violations = list(self._policy_reviewer.find_violations_since(revision))
        for path in comparison.unanalyzed_paths if revision.is_base else ():
            message = f"{path} changed, and was not analysed for weakened tests"
            violations.append(Violation("not-analysed", Finding(message, path, subject=path)))
        for path in revision.tree.list_removed_spec_submodules():
            message = f"the submodule {path} was removed, with any specs in it"
            if path in changes:
                violations.append(Violation("removed-spec", Finding(message, path, subject=path)))
        for path in sorted(changes.keys() & revision.tree.read_errors):
            message = f"{path} changed, and its version in {revision.commit[:10]} is unreadable"
            finding = Finding(message, path, subject=path, detail=revision.tree.read_errors[path])
            violations.append(Violation("not-analysed", finding))
        for finding in (*test_findings, *policy.RULES.run_rules(violations, self.settings)):
            if reason := self._find_reapproval_reason(finding, reasons):
                finding.severity, finding.accepted = "note", reason
            yield finding

    def _find_reapproval_reason(self, finding: Finding, reasons: SubjectIndex[str]) -> str | None:
        """Return the reason that `finding` was reapproved with, unless it has changed since."""
        if finding.rule not in _RULES_ACCEPTED_BY_REAPPROVAL:
            return None
        reason = reasons.find_value(finding.subject)
        return reason if reason and finding.subject not in self._drifted_subjects else None

    @cached_property
    def _drifted_subjects(self) -> SubjectIndex[Drift]:
        return SubjectIndex(
            (subject, drift)
            for drifts in self._verifier.find_changes(self._record_paths).values()
            for drift in drifts
            for subject in (drift.subject, *drift.affected_test_ids)
        )

    @cached_property
    def _record_paths(self) -> list[str]:
        """The approvals that this change wrote."""
        return list(filter(self._revisions[0].is_changed, self._approvals))

    @cached_property
    def _verifier(self) -> ApprovalVerifier:
        matrix = self._policy_reviewer.matrix
        return ApprovalVerifier(
            self._project.tree, matrix, self._approvals, use_digests=False, languages=registry
        )

    def _find_unreported_drift(self, reported_subjects: set[str]) -> Iterator[Finding]:
        """Yield the drift from approvals that `reported_subjects` does not cover.

        It is an error if no commit has the approved version, if a tag was moved, or if it is a
        section or suspect link. Otherwise the weakening analysis has evaluated it, and it is a
        warning that `check` will fail.
        """
        drifts_by_path = (
            self._verifier.find_drifts(self._record_paths) if self._record_paths else {}
        )
        for path, drifts in drifts_by_path.items():
            latest = next(
                (revision for revision in reversed(self._revisions) if path in revision.approvals),
                None,
            )
            if not drifts or not latest or path in latest.changes:
                yield from report_drifts(drifts, self.settings)
                continue
            already_drifted = {drift.subject for drift in latest.drifts_by_path.get(path, ())}
            for drift in drifts:
                is_compared = drift.subject not in already_drifted and drift.path in latest.changes
                is_compared &= drift.kind not in ("section", "suspect")
                is_retagged = drift.kind == "lost-test" and drift.old_text
                if is_compared and not reported_subjects.isdisjoint(
                    (drift.subject, *drift.affected_test_ids)
                ):
                    continue
                for finding in report_drifts([drift], self.settings):
                    if is_compared and not is_retagged:
                        finding.severity = "warning"
                    yield finding


def _select_approved_test_findings(
    findings: Iterator[Finding], revision: ReferenceRevision
) -> Iterator[Finding]:
    tests = [*approval.tests for approval in revision.approvals.values() if approval.guards_tests]
    approved_ids = SubjectIndex((test.id, test) for test in tests)
    approved_paths = {test.path for test in tests}
    for finding in findings:
        if finding.subject in approved_ids or (
            "::" not in finding.subject and approved_paths & {finding.path, finding.subject}
        ):
            yield finding
