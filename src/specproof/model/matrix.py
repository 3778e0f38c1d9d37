"""The traceability matrix: spec items, tests, results and the links between them.

Custom templates read `TracedTest`, `TracedItem`, `TracedSpec` and `Link`, so the attribute names
of those classes are public.

These records are in or behind reference cycles, so `gc=False` would make a server leak them.
"""

from typing import Literal

from msgspec import Struct

from specproof.model.findings import Finding
from specproof.model.results import JUnitReport, SuiteFailure, TestCaseResult
from specproof.model.sources import SourceFile, TagText, TestDefinition
from specproof.model.specs import Item, Spec
lazy from specproof.model.mutation import MutationVerdict

Stage = Literal["links", "red", "green"]
Outcome = Literal["failed", "ambiguous", "not-run", "skipped", "passed", "linked"]
Status = Outcome | Literal["waived", "manual", "untested", "unconfirmed"]
Resolution = Literal["qualifier", "cue", "approval", "unique", "named-by-spec", "wording", "title"]
LifecycleState = Literal[
    "unapproved", "spec-approved", "tests-approved", "passing", "changed", "closed"
]

STATUSES: tuple[Status, ...] = (
    "failed", "ambiguous", "not-run", "skipped", "untested", "unconfirmed",
    "manual", "waived", "linked", "passed",
)  # fmt: skip
"""In descending order of severity."""

NON_GAP_STATUSES: frozenset[Status] = frozenset({"passed", "linked", "waived", "manual"})
"""Every other status is a gap."""


class AssertionSource(Struct, array_like=True, frozen=True, gc=False):
    """One assertion as written. Custom templates read these attributes, so they are public."""

    text: str
    """Its source text, dedented. It may have several lines."""
    path: str
    """The file that contains it, which is not the test's own if a helper asserts."""
    line: int


class TracedTest(Struct, eq=False):
    id: str
    """`path::Block::name`, unique; for a case with no source, `classname::name`."""
    name: str
    """The name or title for display, with `…` for a computed part."""
    file: SourceFile | None = None
    source: TestDefinition | None = None
    links: list[Link] = []
    tagged: bool = False
    """The test itself has a tag, resolved or not."""
    exempt: str = ""
    """The reason given in `covers: none (reason)`."""
    outcome: Outcome = "linked"
    cases: list[TestCaseResult] = []
    reports: tuple[str, ...] = ()
    """Paths of the reports that contain its cases."""
    joined_by: str = ""
    """A short description of how its cases were matched."""
    why: str = ""
    """If it did not pass: the failure message, or the reason and how to fix it."""
    flaky: bool = False
    blocked_by: SuiteFailure | None = None
    """The file, suite or hook failure that prevented it from running."""
    overridden_links: tuple[Link, ...] = ()
    """The links from enclosing comments that a nearer tag overrides."""
    assertions: tuple[AssertionSource, ...] | None = None
    """Its assertions as written. None until they are attached, or if it cannot be evaluated."""

    @property
    def path(self) -> str | None:
        return self.file.path if self.file else None

    @property
    def line(self) -> int | None:
        return self.source.line if self.source else None

    @property
    def orphan(self) -> bool:
        return not self.links and not self.exempt


class TracedItem(Struct, eq=False):
    spec: Spec
    item: Item
    gated: bool = False
    """It needs a test: selected by `cover` and `--tests`, in a live spec, and not removed."""
    status: Status = "untested"
    links: list[Link] = []
    """Direct links, one for each test."""
    criteria: list[TracedItem] = []
    """For a requirement, the criteria that cite it."""
    mutation: MutationVerdict | None = None
    """None without `--mutations`, or if the item is not gated, has no test or did not change."""
    is_shipped: bool = False
    """It is unchanged since a closed approval. Set only at the red stage."""
    is_suspect: bool = False
    """Its tests were approved against an earlier text. Set with `TracedSpec.lifecycle_state`."""
    candidates: tuple[TracedTest, ...] = ()
    """The tests that likely cover it, best first. They change no status."""
    best_suggestion_score: float = 0
    """The probability that its most similar test covers it. Set with `candidates`."""

    @property
    def is_existing(self) -> bool:
        """Whether its tests must pass at the red stage."""
        return self.item.existing or self.is_shipped

    @property
    def ref(self) -> str:
        return f"{self.spec.key}#{self.item.id}"


class Link(Struct, eq=False):
    test: TracedTest
    target: TracedItem
    note: TagText
    """The text that contains the tag."""
    resolution: Resolution
    inferred: bool = False
    """The id is only mentioned, or was resolved without an explicit spec hint."""
    cue: str = ""
    """The source text of the spec hint, if `resolution` is `cue`."""

    @property
    def is_deciding(self) -> bool:
        """Whether the test's outcome counts for the item. An inferred link can only fail it."""
        return not self.inferred or self.test.outcome in ("failed", "ambiguous")


class BrokenTag(Struct):
    """A tag that produces no link."""

    error_kind: Literal["unknown", "ambiguous", "stray", "no-reason", "wide-range"]
    source_text: str
    path: str
    """The source file, or the report for a case with no source."""
    line: int | None
    explicit: bool = True
    candidates: tuple[str, ...] = ()
    """Refs of the items that it may refer to, or of the closest matches."""
    spec_key: str = ""
    """The key of the spec that a spec hint or qualifier bound it to."""
    test: TracedTest | None = None


class TracedSpec(Struct, eq=False):
    spec: Spec
    requirements: list[TracedItem]
    criteria: list[TracedItem]
    extras: list[TracedItem]
    lifecycle_state: LifecycleState = "unapproved"
    """Set by `report` and `status`."""

    @property
    def items(self) -> list[TracedItem]:
        return self.requirements + self.criteria + self.extras


class Matrix(Struct, eq=False):
    stage: Stage
    specs: list[TracedSpec]
    """The selected specs, sorted by path. All specs unless `is_filtered`."""
    tests: list[TracedTest]
    """By path and line, then cases with no source. If `is_filtered`, only those for `specs`."""
    files: list[SourceFile] = []
    reports: list[JUnitReport] = []
    failures: list[SuiteFailure] = []
    broken_tags: list[BrokenTag] = []
    findings: list[Finding] = []
    is_filtered: bool = False
    excluded_criterion_count: int = 0
    """The number of criteria that `--tests` excluded."""
    skipped_paths: list[str] = []
    """The Markdown files that may be specs, but were not read as such."""
    has_checked_assertions: bool = False
    """The rules on assertions have evaluated its tests."""
    has_candidates: bool = False
    """Its untested items were searched for `candidates`."""
    all_specs: list[TracedSpec] = []
    all_tests: list[TracedTest] = []

    @property
    def is_untagged(self) -> bool:
        """Whether the project has tests, and none of them cites an id."""
        tests = self.all_tests
        return bool(tests) and not any(test.links or test.tagged for test in tests)
