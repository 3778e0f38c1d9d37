"""The revisions that a review compares with: the merge base, and each later approval commit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property

from specproof.approvals.protected_paths import APPROVALS_DIRECTORY
from specproof.approvals.schema import Approval, Event
from specproof.approvals.spec_drift import Drift
from specproof.approvals.store import load_valid_approvals
from specproof.languages import registry
from specproof.model.errors import InputError
from specproof.model.matrix import Matrix
from specproof.model.specs import Spec
from specproof.project.git import run_git
from specproof.project.project import Project
from specproof.project.settings import Settings
from specproof.project.tree import CommitTree
from specproof.services.load import read_specs
lazy from specproof.approvals.verifier import ApprovalVerifier
lazy from specproof.services.trace import TraceOptions, build_matrix


class ReferenceRevision:
    def __init__(
        self, project: Project, commit: str, approval_paths: list[str] | None = None
    ) -> None:
        """Open `commit`, which wrote `approval_paths`. Pass None for the merge base."""
        self.commit = commit
        self.is_base = approval_paths is None
        self.tree = CommitTree(project.tree, commit)
        self.changes = self.tree.changed
        """The git status letter of each path that differs in the working tree."""
        self.project = _open_revision(self.tree, project)
        self.approvals = load_valid_approvals(self.tree, approval_paths or self.changes)
        """Those that the commit wrote; for the merge base, those that have changed since."""

    @cached_property
    def specs(self) -> list[Spec]:
        """Every spec of the merge base, or the specs that a later commit approved."""
        approved_paths = {
            approval.spec for approval in self.approvals.values() if approval.state == "open"
        }
        specs = read_specs(self.project)
        return [spec for spec in specs if self.is_base or spec.path in approved_paths]

    @cached_property
    def matrix(self) -> Matrix:
        return build_matrix(self.project, TraceOptions(stage="links", require_spec=False))

    @cached_property
    def drifts_by_path(self) -> dict[str, list[Drift]]:
        """How the commit differed from each approval that it wrote."""
        if not self.specs:
            return {}
        return ApprovalVerifier(
            self.tree, self.matrix, self.approvals, use_digests=False, languages=registry
        ).find_drifts(self.approvals)

    @cached_property
    def _superseded_approvals(self) -> dict[str, Approval]:
        return self.approvals if self.is_base else load_valid_approvals(self.tree, self.changes)

    def is_changed(self, path: str) -> bool:
        """Return whether the working tree's file at `path`, even if ignored, is new or modified."""
        return path in self.changes or not self.tree.has_path(path)

    def iter_new_events(self, approvals: dict[str, Approval]) -> Iterator[tuple[str, int, Event]]:
        """Yield the path, index and event for each event in `approvals` that the commit lacks."""
        histories = HistoryIndex(self._superseded_approvals.values())
        for path in filter(self.is_changed, approvals):
            new = approvals[path]
            old_approvals = histories.list_related(new)
            lengths = (len(old.history) for old in old_approvals if is_history_prefix(old, new))
            for index in range(max(lengths, default=0), len(new.history)):
                yield path, index, new.history[index]


class HistoryIndex:
    """Looks up the approvals whose history starts with the same event."""

    def __init__(self, approvals: Iterable[Approval]) -> None:
        self._approvals_by_digest: dict[str, list[Approval]] = defaultdict(list)
        for approval in approvals:
            self._approvals_by_digest[approval.history[0].content].append(approval)

    def list_related(self, approval: Approval) -> list[Approval]:
        return self._approvals_by_digest[approval.history[0].content]


def is_history_prefix(old: Approval, new: Approval) -> bool:
    """Return whether the history of `new` starts with the history of `old`."""
    return new.history[: len(old.history)] == old.history


def list_reference_revisions(project: Project, base_commit: str) -> list[ReferenceRevision]:
    """Return `base_commit` and each later commit that wrote an approval, oldest first."""
    log = run_git(
        project.root, "log", "--reverse", "--topo-order", "--full-history", "--no-renames",
        "--relative", "--name-only", "--diff-filter=AM", "--format=%x01%H", "-z",
        "--no-show-signature", f"{base_commit}..HEAD", "--", APPROVALS_DIRECTORY,
    )  # fmt: skip
    revisions = [ReferenceRevision(project, base_commit)]
    for entry in log.split("\x01")[1:]:
        commit, *paths = (field.strip("\n") for field in entry.split("\0"))
        if paths := list(filter(None, paths)):
            revisions.append(ReferenceRevision(project, commit, paths))
    return revisions


def _open_revision(tree: CommitTree, project: Project) -> Project:
    try:
        return Project(tree, project.start_directory)
    except InputError:
        # Invalid settings in an old commit must not block the change that repairs them.
        fallback = copy(project)
        fallback.tree, fallback.settings, fallback.is_historical = tree, Settings(), True
        return fallback
