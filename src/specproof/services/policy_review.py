"""Finds how a change relaxes specs, approvals or settings. Specs and tests load on demand."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from specproof.approvals.schema import Approval
from specproof.languages import registry
from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.matrix import Matrix
from specproof.model.specs import Spec
from specproof.project.project import Project
from specproof.project.tree import FileTree
from specproof.review import policy
from specproof.review.violations import Violation
from specproof.services.load import MARKDOWN_SUFFIXES, read_specs, select_specs
from specproof.services.reference_revisions import (
    HistoryIndex,
    ReferenceRevision,
    is_history_prefix,
)
from specproof.symbolic.source_files import read_if_present
from specproof.text.formatting import format_count
lazy from specproof.project.baseline import parse_baseline
lazy from specproof.rules.catalog import get_all_rules
lazy from specproof.services.rename.detection import DetectedRenames
lazy from specproof.services.required_approvals import find_unapproved_specs
lazy from specproof.services.trace import TraceOptions, build_matrix

_BASELINE_SNIFF_BYTES = 4096
_ACTION_FORMATS = frozendict(
    {"approved": "approved{}", "approved-spec": "approved{} (spec only)", "closed": "closed"}
)


class PolicyReviewer:
    def __init__(
        self, project: Project, spec_names: Sequence[str], approvals: dict[str, Approval]
    ) -> None:
        self._project, self._spec_names, self._approvals = project, spec_names, approvals
        self.scope_specs: list[Spec] = []
        """The specs whose scope `find_overall_violations` checked."""

    @cached_property
    def specs(self) -> list[Spec]:
        return read_specs(self._project, self._spec_names)

    @cached_property
    def matrix(self) -> Matrix:
        return build_matrix(
            self._project, TraceOptions(self._spec_names, stage="links", require_spec=False)
        )

    def find_violations_since(self, revision: ReferenceRevision) -> Iterator[Violation]:
        """Yield the violations that concern the specs and approvals in `revision`."""
        if self._may_have_spec_changes(revision):
            old_specs = list(map(self._detect_renames(revision).map_spec, revision.specs))
            yield from policy.find_spec_violations(old_specs, self.specs, self._project.tree)
        if revision.is_base or revision.approvals:
            yield from self._find_unlinked_items(revision)
        histories = HistoryIndex(self._approvals.values())
        for path, old in revision.approvals.items():
            is_retained = any(is_history_prefix(old, new) for new in histories.list_related(old))
            if old.state == "open" and not is_retained:
                finding = _make_deletion_finding(path, old, self._approvals.get(path))
                yield Violation("deleted-approval", finding)

    def find_overall_violations(self, revisions: list[ReferenceRevision]) -> Iterator[Violation]:
        """Yield the violations of the whole change: settings, baselines, reapprovals and scope."""
        base, project = revisions[0], self._project
        if base.project.settings != project.settings:
            default_severities = {name: rule.severity for name, rule in get_all_rules().items()}
            path = project.settings_path or base.project.settings_path
            yield from policy.find_setting_violations(
                base.project.settings, project.settings, default_severities, path
            )
        yield from self._find_grown_baselines(base)
        yield from self._find_reapprovals(base)
        if base.project.settings.require_approval or project.settings.require_approval:
            yield from self._find_unapproved_specs(base)
        yield from self._find_scope_violations(revisions)

    def _detect_renames(self, revision: ReferenceRevision) -> DetectedRenames:
        return DetectedRenames(revision.specs, self.specs, lambda: (revision.matrix, self.matrix))

    def _may_have_spec_changes(self, revision: ReferenceRevision) -> bool:
        has_markdown = any(
            path.lower().endswith(MARKDOWN_SUFFIXES) for path in revision.tree.differing_paths
        )
        return has_markdown or revision.project.settings != self._project.settings

    def _find_unapproved_specs(self, base: ReferenceRevision) -> Iterator[Violation]:
        if changed_paths := {spec.path for spec in self.specs if base.is_changed(spec.path)}:
            for finding in find_unapproved_specs(self._project, self.matrix, changed_paths):
                yield Violation("unapproved-spec", finding)

    def _find_reapprovals(self, base: ReferenceRevision) -> Iterator[Violation]:
        for path, index, event in base.iter_new_events(self._approvals):
            approval = self._approvals[path]
            is_repeated = any(old.action != "approved-spec" for old in approval.history[:index])
            if event.rename:
                message = f"the approval of {approval.spec} follows the rename of {event.rename}"
                yield Violation("reapproval", Finding(message, path, subject=f"{path}#{index + 1}"))
            elif event.reason or is_repeated or event.action == "closed":
                action = _ACTION_FORMATS[event.action].format(" again" if is_repeated else "")
                finding = Finding(
                    f"{approval.spec} was {action} on {event.date}",
                    path,
                    subject=f"{path}#{index + 1}",
                    detail="\n".join(event.accepts),
                    accepted=event.reason or "nothing that was approved had changed",
                )
                yield Violation("reapproval", finding)

    def _find_scope_violations(self, revisions: list[ReferenceRevision]) -> Iterator[Violation]:
        changes = revisions[0].changes
        approved_paths = {
            approval.spec
            for path, approval in self._approvals.items()
            if path in changes and approval.state == "open"
        }
        if self._spec_names:
            specs = select_specs(self.specs, self._project, self._spec_names)
        elif approved_paths or self._may_have_spec_changes(revisions[0]):
            specs = [
                spec for spec in self.specs if spec.path in changes or spec.path in approved_paths
            ]
        else:
            return
        self.scope_specs = [spec for spec in specs if spec.state != "archived"]
        keys = {spec.key for spec in self.scope_specs}
        old_specs = [
            spec for revision in revisions if keys for spec in revision.specs if spec.key in keys
        ]
        yield from policy.find_scope_violations(
            self.scope_specs, old_specs, changes, self._project.tree, registry
        )

    def _find_grown_baselines(self, base: ReferenceRevision) -> Iterator[Violation]:
        old_path, new_path = base.project.settings.baseline, self._project.settings.baseline
        # `--baseline` can name any file, so every changed file but source code is a candidate.
        paths = {path for path in base.changes if not registry.detect_language(path)}
        if new_path and new_path != old_path:
            paths.add(new_path)
        for path in sorted(paths):
            new_gaps = _load_gaps(self._project.tree, path)
            old_gaps = new_gaps and _load_gaps(base.tree, old_path if path == new_path else path)
            if new_gaps - old_gaps and self._may_have_spec_changes(base):
                map_subject = self._detect_renames(base).map_subject
                old_gaps = {(rule, map_subject(subject)) for rule, subject in old_gaps}
            # A criterion that gains an inferred link is the same gap.
            old_gaps |= {
                ("inferred-criterion", subject)
                for rule, subject in old_gaps
                if rule == "untested-criterion"
            }
            if added_gaps := sorted(new_gaps - old_gaps):
                message = f"the baseline gained {format_count(len(added_gaps), 'gap')}"
                detail = "\n".join(f"+ {rule}: {subject}" for rule, subject in added_gaps)
                yield Violation("baseline", Finding(message, path, subject=path, detail=detail))

    def _find_unlinked_items(self, revision: ReferenceRevision) -> Iterator[Violation]:
        """Yield a violation for each untested item that had a test in `revision`."""
        if not (_may_have_lost_tags(revision) and self.specs):
            return
        untested_items = [
            item
            for spec in self.matrix.all_specs
            for item in spec.items
            if item.gated and item.status in ("untested", "unconfirmed")
        ]
        if not untested_items or not (spec_paths := {spec.path for spec in revision.specs}):
            return
        old_items = {
            item.ref: item
            for traced in revision.matrix.all_specs
            if traced.spec.path in spec_paths
            for item in traced.items
        }
        for traced in untested_items:
            old_item = old_items.get(traced.ref)
            if old_item and (links := old_item.links) and old_item.status != traced.status:
                finding = Finding(
                    f"{traced.ref} lost its last test",
                    traced.spec.path,
                    traced.item.line,
                    subject=traced.ref,
                    detail="\n".join(f"- {link.test.id}" for link in links),
                )
                yield Violation("unlinked", finding)


def _make_deletion_finding(path: str, old: Approval, new: Approval | None) -> Finding:
    if new is None:
        return Finding(f"the approval of {old.spec} was deleted", path, subject=path)
    message = f"the approval of {old.spec} was replaced without its history"
    detail = f"Its content is now {new.history[-1].content}."
    return Finding(message, path, subject=path, detail=detail, accepted=new.history[0].reason)


def _may_have_lost_tags(revision: ReferenceRevision) -> bool:
    return any(
        status != "A"
        and registry.detect_language(path)
        and registry.may_contain_tests(path, read_if_present(revision.tree, path))
        for path, status in revision.changes.items()
    )


def _load_gaps(tree: FileTree, path: str) -> set[tuple[str, str]]:
    """Return the (rule, subject) pairs in the file at `path`; none unless it is a baseline."""
    is_readable = tree.has_path(path) and tree.is_file(path)
    if not is_readable:
        return set()
    with tree.open_file(path) as stream:
        head = stream.read(_BASELINE_SNIFF_BYTES).replace(b"\0", b"")
    if not head.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"{"):
        return set()
    try:
        gaps = parse_baseline(path, tree.read_bytes(path)).gaps
    except InputError:
        return set()  # Some other JSON file. `check` rejects a corrupt baseline.
    return {(rule, subject) for rule, subjects in gaps.items() for subject in subjects}
