"""What each service did, apart from its findings. `reporters.summaries` formats these records."""

from typing import Literal

from msgspec import Struct

from specproof.model.matrix import Stage, Status

type ApprovalAction = Literal["approved", "approved-spec", "closed"]


class BaselineUpdate(Struct, frozen=True):
    path: str
    gap_count: int


class CheckSummary(Struct, kw_only=True):
    stage: Stage
    spec_count: int
    kind_counts: dict[str, int]
    """The number of gated items of each kind, such as `criterion`."""
    status_counts: dict[Status, int]
    """The number of gated items with each status."""
    test_count: int
    orphan_count: int
    report_count: int
    case_count: int
    draft_spec_count: int
    archived_spec_count: int
    excluded_file_count: int
    """Files with criteria that were classified as templates or related documents."""
    unevaluated_test_count: int
    """With `--assertions`, the linked tests whose assertions could not be evaluated."""
    deselected_criterion_count: int
    """Criteria whose tests are outside `--tests`."""
    baseline_update: BaselineUpdate | None = None


class IdInsertion(Struct, frozen=True):
    """The ids that `lint --fix` wrote to one spec."""

    path: str
    inserted_count: int
    remaining_count: int


class LintSummary(Struct, kw_only=True):
    spec_count: int
    requirement_count: int
    criterion_count: int
    archived_spec_count: int
    excluded_paths: list[str]
    """Files with criteria that were classified as templates or related documents."""
    id_insertions: list[IdInsertion] | None
    """None unless a fix was requested."""


class ReviewSummary(Struct, kw_only=True):
    base_ref: str
    base_commit: str
    """The merge base of `base_ref` and HEAD."""
    changed_file_count: int
    approval_commit_count: int
    """Commits after the merge base that wrote an approval."""
    scope_keys: list[str]
    """The keys of the specs whose scope was checked."""
    spec_errors: dict[str, str]
    """By commit, the error that prevented reading its specs."""


class ApprovalRecord(Struct, kw_only=True):
    """The outcome of `approve` for one spec."""

    spec_path: str
    approval_path: str
    is_saved: bool
    """False if the stored approval was already up to date."""
    item_count: int
    test_count: int
    definition_count: int


class ApproveSummary(Struct):
    action: ApprovalAction
    outcome: Literal["recorded", "gate-failed", "reason-required"]
    records: list[ApprovalRecord] = []


class RunnerSummary(Struct, frozen=True):
    name: str
    command: str
    """A shell command that runs the tests and writes `report_path`."""
    report_path: str


class InitSummary(Struct, kw_only=True):
    settings_path: str
    is_saved: bool
    """False if the project already had settings."""
    gates_requirements: bool
    """Whether the new settings have `cover = "requirements"`."""
    dialect_counts: dict[str, int]
    """Specs by dialect, most frequent first, as in the next two fields."""
    language_counts: dict[str, int]
    """Tests by language."""
    cited_kind_counts: dict[str, int]
    """Tests by the kind of item that they cite."""
    unsupported_file_counts: dict[str, int]
    """Test files by the name of a language whose source is not read."""
    runners: list[RunnerSummary]
    gap_count: int
    orphan_count: int
    has_baseline: bool
