"""The `reporting` facet: what result matching needs from a language."""

from typing import Protocol

from specproof.matching.naming_rules import NamingRules
lazy from specproof.matching.containers import Candidate, CaseGroup, ReportContainer
lazy from specproof.matching.test_index import TestIndex
lazy from specproof.model.results import JUnitReport


class ContainerFinder:
    """Looks up one language's containers during one matching run. The default finds none.

    `ContainerResolver` itself finds declared classes and the files of titled tests.
    """

    def __init__(self, index: TestIndex, rules: NamingRules) -> None:
        self.index = index
        self.rules = rules
        self.containers = index.containers_by_rules.get(rules, [])

    def find_by_classname(
        self, classname: str, suite_name: str, group: CaseGroup
    ) -> list[Candidate]:
        """Return the containers that `classname` may denote for the cases of `group`."""
        return []

    def find_by_dotted_name(self, dotted_name: str) -> list[Candidate]:
        """Return the modules or classes that a runner failed to collect as `dotted_name`."""
        return []

    def find_by_collected_file(self, group: CaseGroup) -> list[Candidate]:
        """Return the containers for a `group` whose file specproof's runner plugin wrote."""
        return []

    def find_by_titles(self, group: CaseGroup, report: JUnitReport) -> ReportContainer | None:
        """Return the container for a `group` that names neither a file nor a known class."""
        return None

    def is_class_name(self, name: str) -> bool:
        """Return whether `name` is the unqualified name of one of the containers."""
        return False

    def list_helper_containers(self, container: ReportContainer | None) -> list[ReportContainer]:
        """Return the containers whose helper functions may define tests run by `container`."""
        return []

    def finalize_matches(self, reports: list[JUnitReport]) -> None:
        """Correct the test instances after every case in `reports` has been assigned."""


class ResultNaming(NamingRules):
    """A language's naming rules, and the factory of its container finder."""

    def create_finder(self, index: TestIndex) -> ContainerFinder:
        return ContainerFinder(index, self)


class ReportingLanguage(Protocol):
    @property
    def reporting(self) -> ResultNaming: ...
