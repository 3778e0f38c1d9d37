"""`approve`: records the specs and tests that a reviewer accepted."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from msgspec import Struct

from specproof.approvals.input_digest import DigestInput, compute_bases, make_digest_header
from specproof.approvals.lifecycle import (
    find_shipped_ids,
    find_suspect_texts,
    select_reported_drifts,
)
from specproof.approvals.schema import Approval, Event
from specproof.approvals.sections import record_sections
from specproof.approvals.snapshot import record_tests
from specproof.approvals.spec_drift import Drift, record_item
from specproof.approvals.store import (
    compute_content_digest,
    load_approvals,
    load_full_approval,
    make_approval_path,
    save_record,
)
from specproof.approvals.verifier import ApprovalVerifier
from specproof.languages import registry
from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.matrix import Matrix, Stage, TracedItem, TracedSpec
from specproof.model.summaries import ApprovalAction, ApprovalRecord, ApproveSummary
from specproof.project.project import Project
from specproof.project.run_manifest import read_last_run
from specproof.rules.approvals import RULES, report_drifts
from specproof.rules.baseline import RULES_NEEDING_ASSERTIONS
from specproof.services.approval_evidence import get_approver_name, get_current_results
from specproof.services.assertions import attach_assertions
from specproof.services.check import find_spec_errors, run_rules
from specproof.services.load import read_specs
from specproof.services.trace import TraceOptions, build_matrix
from specproof.text.markdown import normalize_markdown
lazy from specproof.approvals.code_drift import find_syntax_errors

_SPEC_DRIFT_KINDS = ("spec", "item", "section")
_DRIFT_KINDS_NEEDING_NO_REASON = ("new-item", "syntax")


class ApproveOptions(Struct, frozen=True, kw_only=True):
    specs: Sequence[str]
    action: ApprovalAction = "approved"
    reason: str = ""
    junit: Sequence[str] = ()
    """The reports that show the green stage passing, for `closed`. Default: the last `run`."""
    strict: bool = False
    """A warning on assertions prevents the approval too."""


class ApproveResult(Struct):
    findings: list[Finding]
    summary: ApproveSummary
    items: list[TracedItem] = []
    """The items whose tests were submitted for approval, with their assertions attached."""


class _PendingApproval(NamedTuple):
    path: str
    approval: Approval
    changes: list[Drift]
    """Differences from the approval at `previous_path`."""
    previous_path: str | None
    queried_keys: frozenset[str] = frozenset()
    """The file index keys that its tests were derived from; empty if the tests were copied."""


def approve_specs(project: Project, options: ApproveOptions) -> ApproveResult:
    """Write an approval for each of `options.specs`. If any finding is an error, write nothing."""
    action = options.action
    approvals = load_approvals(project.tree)
    is_closing = action == "closed"
    dangling = _find_dangling_approvals(project, options.specs, approvals) if is_closing else {}
    spec_names = [name for name in options.specs if name not in dangling]
    stage: Stage = "green" if is_closing and spec_names else "links"
    junit = options.junit or (_get_closing_reports(project) if stage == "green" else ())
    trace_options = TraceOptions(spec_names, junit, stage, require_spec=bool(spec_names))
    matrix = build_matrix(project, trace_options)
    verifier = ApprovalVerifier(project.tree, matrix, approvals, languages=registry)
    gate_findings = _find_gate_findings(project, matrix, action) if spec_names else []
    if any(options.strict or finding.severity == "error" for finding in gate_findings):
        return ApproveResult(gate_findings, ApproveSummary(action, "gate-failed"))

    specs = matrix.specs if spec_names else []
    items = [item for spec in specs for item in spec.items if item.links and action == "approved"]
    attach_assertions(project, (link.test for item in items for link in item.links))
    builder = _ApprovalBuilder(verifier, specs, action)
    batch = [*map(builder.close_approval, dangling.values()), *map(builder.build_approval, specs)]
    if action == "approved" and (errors := _find_syntax_errors(project, verifier, batch)):
        return ApproveResult(errors, ApproveSummary(action, "gate-failed"))

    changes = [*pending.changes for pending in batch]
    findings = report_drifts(changes, project.settings)
    if changes and not options.reason:
        for finding in findings:
            finding.severity, finding.hint = "error", "To approve this, add --reason '…'"
        return ApproveResult(
            findings + gate_findings, ApproveSummary(action, "reason-required"), items
        )
    for finding in findings:
        finding.severity, finding.accepted = "note", options.reason

    digests = {pending.path: compute_content_digest(pending.approval) for pending in batch}
    _set_input_digests(verifier, batch, digests)
    if action != "approved-spec" and specs:
        results = get_current_results(project, matrix)
        for pending in batch:
            test_ids = (test.id for test in pending.approval.tests)
            pending.approval.results = {id_: results[id_] for id_ in test_ids if id_ in results}
    records = [
        _save_approval(
            project, pending, approvals.get(pending.path), options, digests[pending.path]
        )
        for pending in batch
    ]
    return ApproveResult(
        findings + gate_findings, ApproveSummary(action, "recorded", records), items
    )


def _get_closing_reports(project: Project) -> Sequence[str]:
    """Return the reports of the last `run`, unless it is outdated and `junit` is set."""
    last_run = read_last_run(project.tree)
    if last_run and last_run.is_current and last_run.manifest.stage == "green":
        return last_run.report_paths
    if not project.settings.junit:
        raise InputError(
            "--close needs current test results: run `specproof run` first, or give --junit PATH"
        )
    return ()


def _find_dangling_approvals(
    project: Project, spec_names: Sequence[str], approvals: dict[str, Approval]
) -> dict[str, str]:
    """Map each of `spec_names` whose spec no longer exists to the path of its approval."""
    existing_names = {*(spec.path, spec.key) for spec in read_specs(project)}
    return {
        name: path
        for name in spec_names
        for path, approval in approvals.items()
        if (project.get_relative_path(name) in (approval.spec, path) or name == approval.key)
        and existing_names.isdisjoint((approval.spec, approval.key))
    }


def _find_gate_findings(project: Project, matrix: Matrix, action: ApprovalAction) -> list[Finding]:
    """Return the errors in `matrix` that prevent `action`, and the warnings on assertions."""
    for spec in (traced.spec for traced in matrix.specs):
        if spec.state == "archived" and action != "closed":
            raise InputError(f"{spec.path} is archived and not gated, so it cannot be approved")
        if spec.state == "draft" and action == "approved":
            raise InputError(
                f"{spec.path} is a draft, so its tests are not gated. "
                "Add --spec-only, or remove `specproof: draft` from it"
            )
    if action == "approved-spec":
        findings = find_spec_errors(project, matrix)
    else:
        drift_rules = {rule.name for rule in RULES.checks}
        findings = run_rules(project, matrix, assertions=action == "approved")
        findings = [finding for finding in findings if finding.rule not in drift_rules]
    if action == "approved":
        reported_refs = {
            finding.subject
            for finding in findings
            if (finding.rule, finding.severity) == ("inferred-criterion", "error")
        }
        inferred_only = [
            Drift(
                "inferred",
                traced.ref,
                f"{traced.ref} has only inferred links",
                traced.spec.path,
                traced.item.line,
            )
            for spec in matrix.specs
            for traced in spec.items
            if traced.gated and traced.links and all(link.inferred for link in traced.links)
            if traced.ref not in reported_refs
        ]
        findings += RULES.run_rules(inferred_only, project.settings)
    return [
        finding
        for finding in findings
        if finding.severity == "error"
        or (finding.severity == "warning" and finding.rule in RULES_NEEDING_ASSERTIONS)
    ]


class _ApprovalBuilder:
    """Builds the approvals of one run, from one pass over the stored ones."""

    def __init__(
        self, verifier: ApprovalVerifier, specs: list[TracedSpec], action: ApprovalAction
    ) -> None:
        self._verifier, self._action = verifier, action
        self._paths_by_spec = {spec: path for path, spec in verifier.specs.items() if spec}
        self._dangling_paths = [path for path, spec in verifier.specs.items() if not spec]
        self._used_paths = {path.casefold() for path in verifier.approvals}
        if action != "approved-spec":
            links = (*item.links for spec in specs for item in spec.items)
            verifier.symbol_table.load_files(link.test.path for link in links if link.test.path)
        selected_paths = filter(None, map(self._paths_by_spec.get, specs))
        self._drifts_by_path = verifier.find_changes([*self._dangling_paths, *selected_paths])

    def build_approval(self, traced: TracedSpec) -> _PendingApproval:
        spec, verifier = traced.spec, self._verifier
        previous_path = self._paths_by_spec.get(traced) or self._reassign_dangling_approval(traced)
        is_closing = self._action == "closed"
        if is_closing and not previous_path:
            raise InputError(f"{spec.path} has no approval to close")
        previous = load_full_approval(verifier.tree, previous_path) if previous_path else None
        changes = self._get_changes(previous_path) if previous_path else []
        items = [record_item(item) for item in spec.requirements + spec.criteria]
        approval = Approval(
            2, spec.path, spec.key, "closed" if is_closing else "open",
            list(previous.history) if previous else [], items, [], [],
            sections=record_sections(verifier.tree, spec),
            is_draft=spec.state == "draft",
            shipped_ids=find_shipped_ids(previous, items) if previous and not is_closing else [],
        )  # fmt: skip
        queried_keys = frozenset[str]()
        if self._action != "approved-spec":
            approval.tests, approval.definitions = record_tests(
                verifier.symbol_table, traced, verifier.focused_paths
            )
            queried_keys = frozenset(verifier.file_index.queried_keys)
        elif previous:
            # The approved tests stay as they were, so that their changes still need a reason.
            approval.tests, approval.definitions = previous.tests, previous.definitions
            approval.results = previous.results
            approval.suspect_texts = find_suspect_texts(previous, items)
            changes = [drift for drift in changes if drift.kind in _SPEC_DRIFT_KINDS]
        if is_closing and previous and previous.suspect_texts:
            changes += select_reported_drifts(previous, traced, [], is_red_stage=False)
        reusable_path = previous_path if previous and previous.spec == spec.path else None
        path = reusable_path or make_approval_path(spec.path, self._used_paths)
        self._used_paths.add(path.casefold())
        return _PendingApproval(path, approval, changes, previous_path, queried_keys)

    def close_approval(self, path: str) -> _PendingApproval:
        """Close the approval at `path`, whose spec no longer exists."""
        old = load_full_approval(self._verifier.tree, path)
        approval = replace(old, format=2, state="closed")
        return _PendingApproval(path, approval, self._get_changes(path), path)

    def _reassign_dangling_approval(self, spec: TracedSpec) -> str | None:
        """Assign a renamed `spec` the approval that has most of its items, and return its path."""
        if not self._dangling_paths:
            return None
        texts = {normalize_markdown(traced.item.text) for traced in spec.items}
        for path in self._dangling_paths:
            items = self._verifier.approvals[path].items
            if sum(normalize_markdown(item.text) in texts for item in items) * 2 > len(items):
                self._dangling_paths.remove(path)
                self._verifier.specs[path] = spec
                self._drifts_by_path[path] += self._verifier.find_changes([path])[path]
                return path
        return None

    def _get_changes(self, path: str) -> list[Drift]:
        drifts = self._drifts_by_path.get(path, ())
        return [drift for drift in drifts if drift.kind not in _DRIFT_KINDS_NEEDING_NO_REASON]


def _find_syntax_errors(
    project: Project, verifier: ApprovalVerifier, batch: list[_PendingApproval]
) -> list[Finding]:
    paths = {test.path for pending in batch for test in pending.approval.tests}
    definitions = (*pending.approval.definitions for pending in batch)
    paths.update(definition.path for definition in definitions if definition.role != "data")
    findings = RULES.run_rules(
        list(find_syntax_errors(verifier.symbol_table, paths)), project.settings
    )
    return [finding for finding in findings if finding.severity == "error"]


def _set_input_digests(
    verifier: ApprovalVerifier, batch: list[_PendingApproval], content_digests: dict[str, str]
) -> None:
    """Set `basis` on each approval in `batch` whose tests were derived in this run."""
    digest_inputs: dict[str, DigestInput] = {
        path: (
            make_digest_header(content_digests[path], (test.id for test in approval.tests)),
            keys,
        )
        for path, approval, _, _, keys in batch
        if keys
    }
    input_digests = (
        compute_bases(verifier.tree, verifier.file_index, digest_inputs) if digest_inputs else {}
    )
    for pending in batch:
        pending.approval.basis = input_digests.get(pending.path, pending.approval.basis)


def _save_approval(
    project: Project,
    pending: _PendingApproval,
    stored: Approval | None,
    options: ApproveOptions,
    digest: str,
) -> ApprovalRecord:
    """Append an event to `pending` and write it, unless `stored` is already up to date."""
    approval = pending.approval
    is_unchanged = (
        stored
        and stored.history[-1].content == digest
        and (stored.guards_tests or options.action != "approved")
    )
    should_write = bool(options.reason or not is_unchanged)
    if should_write:
        subjects = _list_accepted_subjects(pending, options)
        today = date.today().isoformat()
        approval.history.append(
            Event(
                action=options.action,
                date=today,
                approver=get_approver_name(project.root),
                reason=options.reason,
                accepts=subjects,
                content=digest,
            )
        )
        save_record(project.tree, pending.path, approval)
        if pending.previous_path and pending.previous_path != pending.path:
            (project.root / pending.previous_path).unlink()
    return ApprovalRecord(
        spec_path=approval.spec,
        approval_path=pending.path,
        is_saved=should_write,
        item_count=len(approval.items),
        test_count=len(approval.tests),
        definition_count=len(approval.definitions),
    )


def _list_accepted_subjects(pending: _PendingApproval, options: ApproveOptions) -> list[str]:
    """Return the refs and ids that `options.reason` applies to."""
    if pending.changes:
        return sorted({*(drift.subject, *drift.affected_test_ids) for drift in pending.changes})
    if not options.reason or options.action == "closed":
        return []
    approval = pending.approval
    test_ids = [test.id for test in approval.tests] if options.action == "approved" else []
    return [f"{approval.key}#{item.id}" for item in approval.items] + test_ids
