"""How `swift test` and the converters of Xcode's results name tests in their reports."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from specproof.matching.naming_rules import ContainerKey, NamingRules
from specproof.matching.protocol import ContainerFinder, ResultNaming
from specproof.model.results import Suite, TestCaseResult
from specproof.model.sources import SourceFile, TestContainer
lazy from specproof.matching.containers import Candidate, CaseGroup, ReportContainer
lazy from specproof.matching.test_index import TestIndex

_TARGET_DIRECTORY = re.compile(r"(?:.*/)?Tests/[^/]+(?=/)|.*?[^/]Tests?(?=/)|.*(?=/)|")


class SwiftNaming(ResultNaming):
    uses_display_names = True

    def create_finder(self, index: TestIndex) -> ContainerFinder:
        return _TargetFinder(index, self)

    def get_container_key(self, file: SourceFile, blocks: Sequence[TestContainer]) -> ContainerKey:
        # A type's extensions span the files of its target, and so do the free test functions.
        return _get_target_directory(file.path), super().get_container_key(file, blocks)[1]

    def iter_name_variants(self, case: TestCaseResult, suites: Sequence[Suite]) -> Iterator[str]:
        yield from super().iter_name_variants(case, suites)
        if case.name.startswith("`"):
            yield case.name[1:].partition("`")[0]


class _TargetFinder(ContainerFinder):
    """Resolves `Module.Type.Nested`. A module is usually named after its target's directory."""

    def __init__(self, index: TestIndex, rules: NamingRules) -> None:
        super().__init__(index, rules)
        self._containers_by_type: dict[str, list[ReportContainer]] = defaultdict(list)
        for container in self.containers:
            self._containers_by_type[".".join(container.qualifiers)].append(container)
        self._module_names = set(map(_get_module_name, self.containers))

    def find_by_classname(
        self, classname: str, suite_name: str, group: CaseGroup
    ) -> list[Candidate]:
        module_name, _, type_name = classname.partition(".")
        containers = self._containers_by_type.get(type_name, [])
        if module_name in self._module_names:
            containers = [other for other in containers if _get_module_name(other) == module_name]
        elif not module_name.endswith("Tests"):
            return []
        return [Candidate(container) for container in containers]


def _get_target_directory(path: str) -> str:
    match = _TARGET_DIRECTORY.match(path)
    return match[0] if match else ""


def _get_module_name(container: ReportContainer) -> str:
    return re.sub(r"\W", "_", _get_target_directory(container.file.path).rpartition("/")[2])


RESULT_NAMING = SwiftNaming()
