"""How cargo-nextest names Rust tests in its reports."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from specproof.matching.naming_rules import ContainerKey, NamingRules, SuiteRunners
from specproof.matching.protocol import ContainerFinder, ResultNaming
from specproof.model.results import Suite, TestCaseResult
from specproof.model.sources import SourceFile, TestContainer
lazy from specproof.matching.containers import Candidate, CaseGroup, ReportContainer
lazy from specproof.matching.test_index import TestIndex

_TARGET_DIRECTORIES = ("src", "tests", "examples", "benches")


class _CargoLocation(NamedTuple):
    crate_directory: str
    target: tuple[str, ...]
    """The name of the test binary; empty for the crate's own."""
    modules: list[str]


class RustNaming(ResultNaming):
    uses_declared_classes = False
    uses_method_names = False
    has_verbatim_names = False

    def create_finder(self, index: TestIndex) -> ContainerFinder:
        return _BinaryFinder(index, self)

    def get_container_key(self, file: SourceFile, blocks: Sequence[TestContainer]) -> ContainerKey:
        location = _parse_cargo_path(file.path)
        return location.crate_directory, location.target

    def get_name_prefixes(
        self, file: SourceFile, blocks: Sequence[TestContainer], suite_runners: SuiteRunners
    ) -> tuple[str, ...]:
        modules = (*_parse_cargo_path(file.path).modules, *(block.name for block in blocks))
        return ("".join(f"{module}::" for module in modules),)

    def iter_name_variants(self, case: TestCaseResult, suites: Sequence[Suite]) -> Iterator[str]:
        # rstest and test-case turn a function into a module of cases.
        name = case.name.replace("r#", "")
        while name:
            if "::bin/" in case.classname:
                yield f"main::{name}"
            yield name
            name = name.rpartition("::")[0]


class _BinaryFinder(ContainerFinder):
    """Finds test binaries by nextest's binary id: `crate`, `crate::name` or `crate::kind/name`."""

    def __init__(self, index: TestIndex, rules: NamingRules) -> None:
        super().__init__(index, rules)
        self._binaries_by_crate: dict[str, list[ReportContainer]] = defaultdict(list)
        for container in self.containers:
            directory = _parse_cargo_path(container.file.path).crate_directory
            self._binaries_by_crate[directory.rpartition("/")[2].replace("_", "-")].append(
                container
            )

    def find_by_classname(
        self, classname: str, suite_name: str, group: CaseGroup
    ) -> list[Candidate]:
        if classname != suite_name:
            return []
        crate, _, binary = classname.replace("_", "-").partition("::")
        kind, _, binary = binary.rpartition("/")
        matching_crates = [
            name for name in self._binaries_by_crate if name and f"-{crate}".endswith(f"-{name}")
        ]
        return [
            Candidate(container)
            for name in (
                [max(matching_crates, key=len)] if matching_crates else self._binaries_by_crate
            )
            for container in self._binaries_by_crate[name]
            if "".join(container.qualifiers).replace("_", "-") == binary
            or (kind and not container.qualifiers)
        ]


def _parse_cargo_path(path: str) -> _CargoLocation:
    """Return the crate, target and modules that Cargo's layout implies for the file `path`."""
    segments = path.removesuffix(".rs").split("/")
    directories = segments[:-1]
    starts = [index for index, name in enumerate(directories) if name == "src"][-1:]
    starts += [index for index, name in enumerate(directories) if name in _TARGET_DIRECTORIES]
    start = starts[0] if starts else len(directories)
    modules = segments[start + 1 :] or segments[-1:]
    if segments[start] == "src" and modules[0] == "bin" and len(modules) > 1:
        target, modules = tuple(modules[1:2]), modules[2:]
    elif segments[start] == "src":
        target = ()
    else:
        target, modules = tuple(modules[:1]), modules[1:]
    # `src/main.rs` keeps its name, which distinguishes its tests from those of `src/lib.rs`.
    if modules == ["main" if target else "lib"] or modules[-1:] == ["mod"]:
        modules = modules[:-1]
    return _CargoLocation("/".join(segments[:start]), target, modules)


RESULT_NAMING = RustNaming()
