"""The matrix as JSON. These types generate `schemas/report.schema.json`."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from specproof.linking.matrix_diff import ChangeKind, MatrixDiff
from specproof.model.matrix import (
    LifecycleState,
    Link,
    Outcome,
    Resolution,
    Stage,
    Status,
    TracedItem,
    TracedSpec,
    TracedTest,
)
from specproof.model.mutation import MutationVerdict, Strength
from specproof.model.results import JUnitReport
from specproof.model.sources import TagSource
from specproof.model.specs import ItemKind
from specproof.reporters.findings.json import Documented, FindingEntry, make_finding_entry
from specproof.reporters.matrix.view import MatrixView
from specproof.text.escaping import encode_json
from specproof.text.named_values import find_outcome_values

_NO_VERDICT = MutationVerdict("unknown")


@dataclass(slots=True)
class LinkEntry(Documented):
    """How a test was linked to an item."""

    test: str
    place: TagSource
    """The kind of text that contains the tag."""
    line: int | None
    """Where that starts, in the test's file."""
    resolution: Resolution
    """How the spec of the tag was resolved."""
    cue: str
    """The cue as written, for resolution `cue`."""
    inferred: bool


@dataclass(slots=True)
class MarkEntry(Documented):
    """A recorded decision to have no test."""

    kind: Literal["waived", "manual"]
    reason: str
    until: str


@dataclass(slots=True)
class CodeEntry(Documented):
    """Consecutive lines of production code. Both ends are included."""

    path: str
    line: int
    end_line: int


@dataclass(slots=True)
class SurvivorEntry(Documented):
    """An edit of production code with which the item's tests still pass."""

    path: str
    line: int
    diff: str


@dataclass(slots=True)
class ValueEntry(Documented):
    """An outcome that an item names. The offsets count the code points of its `text`."""

    text: str
    start: int
    end: int


@dataclass(slots=True)
class AssertionEntry(Documented):
    """One assertion as written, in the test or in a helper that it calls."""

    text: str
    path: str
    line: int


@dataclass(slots=True)
class ItemEntry(Documented):
    """A requirement, a criterion, or another item that can be cited."""

    id: str
    kind: ItemKind
    line: int
    text: str
    requirements: tuple[str, ...]
    """The ids that it cites."""
    status: Status
    gated: bool
    """Whether the gate evaluates it. If not, its status is neither a gap nor a pass."""
    tests: list[str]
    """The ids of its directly linked tests."""
    links: list[LinkEntry]
    mark: MarkEntry | None
    existing: bool
    removed: bool
    suspect: bool
    """Its tests were approved against an earlier text."""
    strength: Strength | None
    """The verdict of `--mutations`, if there is one."""
    strength_reason: str
    own_code: list[CodeEntry]
    """What its tests execute and most other items' tests do not."""
    survivors: list[SurvivorEntry]
    """The mutants that make it `weak`."""
    values: list[ValueEntry]
    """The outcomes that its text names, if it has a test."""
    candidates: list[str]
    """The ids of the untagged tests that likely cover it. Searched if most items are untested."""


@dataclass(slots=True)
class SpecEntry(Documented):
    """One spec file."""

    key: str
    path: str
    title: str
    dialect: str
    state: Literal["live", "draft", "archived"]
    approval: LifecycleState
    """The state that `specproof status` gives."""
    requirements: list[ItemEntry]
    criteria: list[ItemEntry]
    extras: list[ItemEntry]
    """Success criteria and user stories, which are never gated."""


@dataclass(slots=True)
class TestEntry(Documented):
    """One definition in source, or a report's case that has no source."""

    id: str
    name: str
    path: str | None
    line: int | None
    """The line of its name."""
    orphan: bool
    exempt: str
    """The reason given in `covers: none (reason)`."""
    outcome: Outcome
    """`linked` where no report was read."""
    why: str
    """The failure's message, or the cause of another outcome than `passed`."""
    flaky: bool
    cases: int
    joined_by: str
    """How its cases were matched to it."""
    assertions: list[AssertionEntry] | None
    """Null if it has no link, or cannot be evaluated."""


@dataclass(slots=True)
class ReportEntry(Documented):
    """One JUnit XML file."""

    path: str
    cases: int
    passed: int
    failed: int
    errored: int
    skipped: int


@dataclass(slots=True)
class Totals(Documented):
    """Counts of gated items, and of tests."""

    gated: int
    gaps: int
    statuses: dict[Status, int]
    tests: int
    orphans: int
    untagged: bool
    """No test cites an id."""
    cited_requirements: int
    """The requirements that a test cites directly, whether gated or not."""


@dataclass(slots=True)
class ChangeEntry(Documented):
    """One difference from the base."""

    kind: ChangeKind
    ref: str
    before: str
    """The text, the marks or the test's id."""
    after: str


@dataclass(slots=True)
class BaseEntry(Documented):
    """What changed since `--base`."""

    ref: str
    commit: str
    """The merge base."""
    changes: list[ChangeEntry]


@dataclass(slots=True)
class TraceReport(Documented):
    """What `specproof report --format json` prints. Paths are relative to the project root."""

    format: Literal[1]
    stage: Stage
    """`links` where no report was read."""
    totals: Totals
    specs: list[SpecEntry]
    tests: list[TestEntry]
    reports: list[ReportEntry]
    findings: list[FindingEntry]
    base: BaseEntry | None


def render_json(view: MatrixView) -> bytes:
    matrix, status_counts = view.matrix, view.status_counts
    totals = Totals(
        status_counts.total(),
        status_counts.gaps,
        dict(status_counts.parts),
        len(matrix.tests),
        len(view.orphans),
        matrix.is_untagged,
        sum(bool(item.links) for spec in matrix.specs for item in spec.requirements),
    )
    report = TraceReport(
        format=1,
        stage=matrix.stage,
        totals=totals,
        specs=[_make_spec_entry(spec) for spec in matrix.specs],
        tests=[_make_test_entry(test) for test in matrix.tests],
        reports=[_make_report_entry(report) for report in matrix.reports],
        findings=[make_finding_entry(finding) for finding in matrix.findings],
        base=_make_base_entry(view.delta) if view.delta else None,
    )
    return encode_json(report)


def _make_spec_entry(traced: TracedSpec) -> SpecEntry:
    spec = traced.spec
    lists = (
        list(map(_make_item_entry, items))
        for items in (traced.requirements, traced.criteria, traced.extras)
    )
    return SpecEntry(
        spec.key, spec.path, spec.title, spec.dialect, spec.state, traced.lifecycle_state, *lists
    )


def _make_item_entry(traced: TracedItem) -> ItemEntry:
    item, exemption = traced.item, traced.item.mark
    verdict = traced.mutation or _NO_VERDICT
    return ItemEntry(
        item.id,
        item.kind,
        item.line,
        item.text,
        item.requirements,
        traced.status,
        traced.gated,
        [link.test.id for link in traced.links],
        [_make_link_entry(link) for link in traced.links],
        MarkEntry(exemption.kind, exemption.reason, exemption.until) if exemption else None,
        item.existing,
        item.removed,
        traced.is_suspect,
        verdict.strength if traced.mutation else None,
        verdict.reason,
        [CodeEntry(code.path, code.line, code.end_line) for code in verdict.own_code],
        [SurvivorEntry(mutant.path, mutant.line, mutant.diff) for mutant in verdict.survivors],
        [
            ValueEntry(value.text, value.start, value.end)
            for value in (find_outcome_values(item.text) if traced.links else ())
        ],
        [test.id for test in traced.candidates],
    )


def _make_link_entry(link: Link) -> LinkEntry:
    tag_text = link.note
    line = tag_text.line if link.test.file and tag_text.place != "property" else None
    return LinkEntry(link.test.id, tag_text.place, line, link.resolution, link.cue, link.inferred)


def _make_test_entry(test: TracedTest) -> TestEntry:
    return TestEntry(
        test.id,
        test.name,
        test.path,
        test.line,
        test.orphan,
        test.exempt,
        test.outcome,
        test.why,
        test.flaky,
        len(test.cases),
        test.joined_by,
        None
        if test.assertions is None
        else [AssertionEntry(source.text, source.path, source.line) for source in test.assertions],
    )


def _make_report_entry(report: JUnitReport) -> ReportEntry:
    outcomes: Counter[str] = Counter(case.outcome for case in report.cases)
    counts = (outcomes[outcome] for outcome in ("passed", "failed", "errored", "skipped"))
    return ReportEntry(report.path, len(report.cases), *counts)


def _make_base_entry(delta: MatrixDiff) -> BaseEntry:
    changes = [
        ChangeEntry(change.kind, change.item.ref, change.before, change.after)
        for change in delta.changes
    ]
    return BaseEntry(delta.base, delta.commit, changes)
