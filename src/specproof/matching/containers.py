"""The records of result matching: test instances, their containers, and groups of cases."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from specproof.discovery.inheritance import Subclass
from specproof.matching.name_normalization import Segments, normalize_title
from specproof.matching.naming_rules import NamingRules
from specproof.matching.wildcard_index import WildcardIndex
from specproof.model.matrix import TracedTest
from specproof.model.results import SuiteFailure, TestCaseResult
from specproof.model.sources import WILDCARD, SourceFile, TestContainer, TestDefinition

_MAX_PATH_SEGMENTS = 100
_TEST_DIRECTORIES = frozenset({"test", "tests", "spec", "__tests__"})
_BUILD_DIRECTORIES = frozenset({"dist", "build", "out", "lib"})


class TestInstance(Struct, eq=False):
    """A test definition in one container where it runs: its own, a subclass or an importer."""

    test: TracedTest
    """The test that its cases count for. For a folded subtest, that is the enclosing test."""
    source: TestDefinition
    container: ReportContainer
    names: tuple[str, ...]
    """The expected names, possibly with wildcards. Empty for a shadowed definition."""
    cases: list[TestCaseResult] = []
    report_paths: tuple[str, ...] = ()
    evidence: str = ""
    """What identified its first case. Becomes `TracedTest.joined_by`."""
    subclass: Subclass | None = None
    is_imported: bool = False
    """`container` is a module that imports the definition."""
    parent: TestInstance | None = None
    has_ambiguous_match: bool = False
    """Some case matches both this instance and another."""
    ambiguity_reason: str = ""
    """Why its cases cannot be distinguished from another test's."""
    blocked_by: SuiteFailure | TestCaseResult | None = None
    """The failure or skip of an enclosing file, class or hook."""

    def add_case(self, case: TestCaseResult, report_path: str, evidence: str) -> None:
        self.cases.append(case)
        self.evidence = self.evidence or evidence
        if report_path not in self.report_paths:
            self.report_paths += (report_path,)

    @property
    def matches_any_name(self) -> bool:
        """Whether the source fixes no part of the test's own name."""
        source = self.source
        if source.has_string_title:
            return WILDCARD in source.name and not source.name.strip(f"{WILDCARD} ")
        has_no_pattern = source.is_parametrized and not source.case_pattern.strip(f"{WILDCARD} ")
        return self.container.rules.uses_display_names and (
            has_no_pattern or source.display_name == WILDCARD
        )


class ReportContainer:
    """The test instances that one class name, package or file in a report denotes."""

    def __init__(self, rules: NamingRules, file: SourceFile, qualifiers: Segments = ()) -> None:
        self.rules = rules
        self.file = file
        self.qualifiers = qualifiers
        """The classes or build target that distinguish it within its file or directory."""
        self.display_name = ""
        self.instances: list[TestInstance] = []

    @cached_property
    def instances_by_name(self) -> dict[str, list[TestInstance]]:
        """The instances by each expected name that has no wildcard."""
        instances_by_name: dict[str, list[TestInstance]] = {}
        for instance in self.instances:
            for name in instance.names:
                if name in instances_by_name:
                    instances_by_name[name].append(instance)
                elif WILDCARD not in name:
                    instances_by_name[name] = [instance]
        return instances_by_name

    @cached_property
    def name_patterns(self) -> WildcardIndex[TestInstance]:
        patterns = WildcardIndex[TestInstance]()
        for instance in self.instances:
            for name in instance.names:
                if WILDCARD in name:
                    patterns.add_pattern(name, instance)
        return patterns

    @cached_property
    def helper_patterns(self) -> WildcardIndex[TestInstance]:
        """Patterns for tests defined in a function, which take the titles of the calling blocks."""
        patterns = WildcardIndex[TestInstance]()
        for instance in self.instances if self.rules.has_helper_tests else ():
            source = instance.source
            if source.is_parametrized and source.parent < 0 and not instance.matches_any_name:
                blocks = list_block_chain(instance.container.file, source.container_index)
                titles = ["", *(block.name for block in blocks), source.name]
                patterns.add_pattern(normalize_title(f" {WILDCARD} ".join(titles)), instance)
        return patterns

    @cached_property
    def executed_paths(self) -> set[str | None]:
        """The files that define the instances with cases. Read only after matching is complete."""
        return {instance.test.path for instance in self.instances if instance.cases}

    @cached_property
    def instances_by_block_title(self) -> dict[str, list[TestInstance]]:
        """The instances inside each block, by the block's full title."""
        instances_by_title = defaultdict(list)
        for instance in self.instances:
            if instance.subclass:
                continue
            title = ""
            for block in list_block_chain(instance.container.file, instance.source.container_index):
                title = f"{title} {block.name}"
                instances_by_title[normalize_title(title)].append(instance)
        return instances_by_title


class Candidate(Struct):
    """A container whose path ends like a reported path."""

    container: ReportContainer
    report_prefix: Segments = ()
    """The start of the reported path, which the source path lacks."""
    source_prefix: Segments = ()
    """The start of the source path, which the reported path lacks."""

    def has_plausible_prefixes(self) -> bool:
        """Return whether the runner's working directory can explain the two prefixes.

        `tests/unit/test_a` is not `tests/e2e/test_a`, though `/app/test_a` may be `api/test_a`.
        """
        report_prefix, source_prefix = self.report_prefix, self.source_prefix
        if not (report_prefix and source_prefix):
            return True
        if report_prefix[0] == "/":
            top_directory = source_prefix[0]
            return top_directory not in report_prefix[2:] and top_directory not in _TEST_DIRECTORIES
        # One segment may be a prefix passed to the runner, if a whole directory matches after it.
        depth = self.container.file.path.count("/")
        return (
            len(report_prefix) == 1
            and report_prefix[0] not in source_prefix
            and (depth > len(source_prefix) or report_prefix[0] in _BUILD_DIRECTORIES)
        )


class CaseGroup(Struct, eq=False):
    """The cases of one suite that name the same class and file."""

    classname: str
    file: str
    suite_index: int
    cases: list[TestCaseResult] = []
    candidates: list[Candidate] = []
    has_explicit_file: bool = False
    """It names a file, so a test of the same name in another file must not match."""
    container: ReportContainer | None = None


class PathSuffixIndex:
    """Containers by every suffix of their path."""

    def __init__(self, entries: Iterable[tuple[Segments, ReportContainer]]) -> None:
        self._entries: dict[Segments, list[tuple[Segments, ReportContainer]]] = defaultdict(list)
        for segments, container in entries:
            for start in range(len(segments) - len(container.qualifiers)):
                self._entries[segments[start:]].append((segments[:start], container))

    def __contains__(self, suffix: Segments) -> bool:
        return suffix in self._entries

    def find_longest_suffix(self, segments: Segments) -> list[Candidate]:
        """Return the containers whose path shares the longest suffix with `segments`."""
        for start in range(max(0, len(segments) - _MAX_PATH_SEGMENTS), len(segments)):
            if entries := self._entries.get(segments[start:]):
                candidates = [
                    Candidate(container, segments[:start], source_prefix)
                    for source_prefix, container in entries
                ]
                return _extend_ignoring_case(candidates) if start else candidates
        return []


def _extend_ignoring_case(candidates: list[Candidate]) -> list[Candidate]:
    """Return the only one of `candidates` whose directories differ in letter case alone, or all.

    On a case-insensitive file system, a runner reports a directory as it was typed.
    """
    extended = []
    for candidate in candidates:
        report_prefix, source_prefix = candidate.report_prefix, candidate.source_prefix
        count = min(len(report_prefix), len(source_prefix))
        pairs = zip(reversed(report_prefix), reversed(source_prefix), strict=False)
        if count and all(first.casefold() == second.casefold() for first, second in pairs):
            extended.append(
                Candidate(candidate.container, report_prefix[:-count], source_prefix[:-count])
            )
    return extended if len(extended) == 1 else candidates


def merge_containers(containers: Sequence[ReportContainer]) -> ReportContainer:
    """Return a container with the instances of all `containers`, and the first one's rules."""
    if len(containers) == 1:
        return containers[0]
    union = ReportContainer(containers[0].rules, containers[0].file)
    union.instances = [*container.instances for container in containers]
    return union


def list_block_chain(file: SourceFile, block_index: int) -> list[TestContainer]:
    """Return `file.blocks[block_index]` and its enclosing blocks, outermost first."""
    chain = []
    while block_index >= 0:
        chain.append(file.containers[block_index])
        block_index = chain[-1].parent
    return chain[::-1]
