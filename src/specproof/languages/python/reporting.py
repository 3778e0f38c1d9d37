"""How pytest and unittest name Python tests in their reports."""

import re
from collections import Counter

from msgspec.structs import replace

from specproof.matching.naming_rules import (
    MAX_SCANNED_NAME_LENGTH,
    MODULE_DIRECTORY_HINT,
    NamingRules,
)
from specproof.matching.protocol import ContainerFinder, ResultNaming
from specproof.model.results import TestCaseResult
lazy from specproof.matching.containers import Candidate, CaseGroup, PathSuffixIndex
lazy from specproof.matching.test_index import TestIndex


class PythonNaming(ResultNaming):
    cross_file_hint = (
        f"{MODULE_DIRECTORY_HINT}, or install specproof in pytest's environment: "
        "its plugin writes the file"
    )
    uses_declared_classes = False
    has_unique_names = True
    inherits_nested_classes = True
    reports_every_parameter_set = True
    may_collect_by_base_class = True

    def create_finder(self, index: TestIndex) -> ContainerFinder:
        return _ModuleFinder(index, self)

    def list_module_paths(self, module: str, importer_path: str) -> list[str]:
        segments = importer_path.split("/")
        return [
            "/".join((*segments[:end], *module.split("."))) + ".py" for end in range(len(segments))
        ]

    def list_generator_names(self, case_name: str) -> list[str]:
        # parameterized, ddt and absl number the methods that they generate.
        numbers = re.finditer(r"_?\d+", case_name[:MAX_SCANNED_NAME_LENGTH])
        return [case_name[: match.start()] for match in numbers][::-1]

    def correct_outcomes(self, cases: list[TestCaseResult]) -> list[TestCaseResult]:
        # pytest-rerunfailures writes each failed attempt but the last as an empty case.
        if len({case.name for case in cases}) == len(cases):
            return cases
        attempt_counts = Counter(case.name for case in cases)
        unsuccessful_names = {case.name for case in cases if case.outcome != "passed"}
        return [
            replace(case, flaky=True) if attempt_counts[case.name] > 1 else case
            for case in cases
            if case.outcome != "passed" or case.name not in unsuccessful_names
        ]


class _ModuleFinder(ContainerFinder):
    """Finds modules and classes by their dotted path."""

    def __init__(self, index: TestIndex, rules: NamingRules) -> None:
        super().__init__(index, rules)
        self._dotted_paths = PathSuffixIndex(
            (
                (*container.file.path.replace("/", ".").split(".")[:-1], *container.qualifiers),
                container,
            )
            for container in self.containers
        )

    def find_by_classname(
        self, classname: str, suite_name: str, group: CaseGroup
    ) -> list[Candidate]:
        return self.find_by_dotted_name(classname) or self._find_numbered_class(classname)

    def find_by_dotted_name(self, dotted_name: str) -> list[Candidate]:
        segments = tuple(dotted_name.replace("/", ".").split("."))
        candidates = self._dotted_paths.find_longest_suffix(segments)
        return [candidate for candidate in candidates if candidate.has_plausible_prefixes()]

    def find_by_collected_file(self, group: CaseGroup) -> list[Candidate]:
        module = group.file.removesuffix(".py").replace("/", ".")
        stem = module.rpartition(".")[2]
        _, separator, classes = f".{group.classname}.".rpartition(f".{stem}.")
        return self.find_by_dotted_name(f"{module}.{classes}".rstrip(".")) if separator else []

    def is_class_name(self, name: str) -> bool:
        return (name,) in self._dotted_paths

    def _find_numbered_class(self, classname: str) -> list[Candidate]:
        """Return `Cart` for `Cart_0` or `Cart_1_empty`, which `parameterized_class` generates."""
        match = re.search(r"_\d+(?:_[^.]*)?$", classname[:MAX_SCANNED_NAME_LENGTH])
        candidates = self.find_by_dotted_name(classname[: match.start()]) if match else []
        return [
            candidate
            for candidate in candidates
            if candidate.container.qualifiers
            and all(instance.source.is_parametrized for instance in candidate.container.instances)
        ]


RESULT_NAMING = PythonNaming()
