"""Groups a report's cases, and finds the container that each group's class or file denotes.

Runners write paths relative to their working directory, so a path matches by suffix. The
remaining prefixes imply that directory, and `root_inference` makes one report's groups agree on it.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from specproof.matching.containers import (
    Candidate,
    CaseGroup,
    PathSuffixIndex,
    ReportContainer,
)
from specproof.matching.name_normalization import (
    MOCHA_ROOT_SUITE,
    Segments,
    is_node_test,
    split_classname,
    split_path,
)
from specproof.matching.naming_rules import NamingRules
from specproof.matching.protocol import ContainerFinder, ReportingLanguage, ResultNaming
from specproof.matching.root_inference import narrow_candidates
from specproof.matching.test_index import TestIndex
from specproof.model.languages import LanguageRegistry
from specproof.model.results import JUnitReport, TestCaseResult

type _ContainersByName = dict[Segments, list[ReportContainer]]


class ContainerResolver:
    def __init__(
        self,
        index: TestIndex,
        naming_by_language: Mapping[str, ResultNaming],
        languages: LanguageRegistry[ReportingLanguage],
    ) -> None:
        """`naming_by_language` has the languages of the indexed files; `languages` has all."""
        self.index = index
        self.finders: dict[NamingRules, ContainerFinder] = {
            naming: naming.create_finder(index) for _, naming in sorted(naming_by_language.items())
        }
        self._languages = languages

    def resolve_report(self, report: JUnitReport) -> list[CaseGroup]:
        """Return the cases of `report` in groups, each with its container if one is found."""
        groups = self._group_cases(report)
        self.resolve_groups(groups, report)
        for group in groups:
            if group.container is None and not group.has_explicit_file:
                for finder in self.finders.values():
                    group.container = group.container or finder.find_by_titles(group, report)
        return groups

    def resolve_groups(self, groups: list[CaseGroup], report: JUnitReport) -> None:
        """Set the container of each group from its class and file; a union if several tie."""
        for group in groups:
            group.candidates = self._find_candidates(group, report)
        narrow_candidates(groups, report)
        for group in groups:
            if group.candidates:
                group.container = self.index.get_union(
                    [candidate.container for candidate in group.candidates]
                )

    def get_title_file_rules(self, path: str) -> NamingRules | None:
        """Return the rules of `path`'s language, if its suffix marks a file of titled tests."""
        if language := self._languages.detect_language(path):
            rules = self._languages.get_language(language).reporting
            if path.endswith(rules.title_file_suffixes):
                return rules
        return None

    def is_title_path(self, text: str) -> bool:
        """Return whether `text` is the path of a file of titled tests, in any language."""
        rules = self.get_title_file_rules(text)
        return rules is not None and rules.is_title_path(text)

    def get_title_path(self, group: CaseGroup, report: JUnitReport) -> str:
        """Return the file of titled tests that `group` names, or an empty string."""
        if self.get_title_file_rules(group.file):
            return group.file
        if self.is_title_path(group.classname):
            return group.classname
        first_case = group.cases[0]
        suite_name = _get_suite_name(group, report)
        # A block may be titled with the path of the file under test.
        is_block = is_node_test(first_case) or first_case.name.startswith(f"{suite_name} ")
        return suite_name if not is_block and self.is_title_path(suite_name) else ""

    def find_title_files(self, path: str) -> list[Candidate]:
        """Return the files of titled tests that the reported `path` may denote."""
        candidates = [
            candidate
            for candidate in self._title_files.find_longest_suffix(split_path(path))
            if candidate.has_plausible_prefixes()
        ]
        suffix = path[path.rfind(".") :]
        # Only a file that was compiled before it ran changes its suffix.
        return [
            candidate for candidate in candidates if candidate.container.file.path.endswith(suffix)
        ] or [
            candidate
            for candidate in candidates
            if candidate.container.rules.is_compiled_from(path, candidate.container.file.path)
        ]

    def _group_cases(self, report: JUnitReport) -> list[CaseGroup]:
        suite_files = {-1: ""}
        for suite_index, suite in enumerate(report.suites):
            file = suite.file or suite_files[suite.parent]
            suite_files[suite_index] = "" if suite.name == MOCHA_ROOT_SUITE else file
        groups: dict[tuple[str, str, int], CaseGroup] = {}
        groups_by_attributes: dict[tuple[str, str, int], CaseGroup] = {}
        for case in report.cases:
            attributes = (case.classname, case.file, case.suite)
            group = groups_by_attributes.get(attributes)
            if group is None:
                file = case.file or suite_files[case.suite]
                classname = "" if self._has_title_as_classname(case, file) else case.classname
                key = (classname, file, case.suite)
                group = groups.get(key) or groups.setdefault(key, CaseGroup(*key))
                groups_by_attributes[attributes] = group
            group.cases.append(case)
        return list(groups.values())

    def _has_title_as_classname(self, case: TestCaseResult, file: str) -> bool:
        """Return whether `case.classname` only repeats the title, as in jest-junit and Mocha."""
        name, classname = case.name, case.classname
        if file:
            rules = self.get_title_file_rules(file)
            return rules is not None and not rules.has_classes_in_title_files
        if " " not in classname:
            repeats_title = name == classname and "." not in name
        else:
            repeats_title = name.endswith(classname) or classname.endswith(f" {name}")
        return (
            repeats_title
            and not self.is_title_path(classname)
            and not self._is_class_name(classname)
        )

    def _is_class_name(self, name: str) -> bool:
        for finder in self.finders.values():
            if finder.is_class_name(name):
                return True
        return (name,) in self._classes_by_simple_name

    def _find_candidates(self, group: CaseGroup, report: JUnitReport) -> list[Candidate]:
        first_case = group.cases[0]
        finders = self.finders.values()
        if first_case.has_plugin_path:
            group.has_explicit_file = True
            return [*finder.find_by_collected_file(group) for finder in finders]
        if path := self.get_title_path(group, report):
            group.has_explicit_file = True
            rules = self.get_title_file_rules(path)
            may_name_class = rules is not None and rules.has_classes_in_title_files
            classes = self._find_declared_classes(group.classname, "") if may_name_class else []
            return classes or self.find_title_files(path)
        suite_name = _get_suite_name(group, report)
        classname = group.classname or (suite_name if not first_case.classname else "")
        group.has_explicit_file = bool(group.file)
        if not classname or (is_node_test(first_case) and not first_case.name.startswith("test")):
            return []
        candidates = self._find_declared_classes(
            group.classname or suite_name.partition("::")[0], suite_name
        )
        for finder in finders:
            candidates += finder.find_by_classname(classname, suite_name, group)
        return candidates

    def _find_declared_classes(self, classname: str, suite_name: str) -> list[Candidate]:
        """Return the classes whose qualified, simple or display name is `classname`."""
        by_qualified_name = self._classes_by_qualified_name
        if not by_qualified_name:
            return []
        segments = split_classname(classname)
        if classes := by_qualified_name.get(segments):
            return [Candidate(container) for container in classes]
        for segment in reversed(segments) if "/" in classname else ():
            for container in by_qualified_name.get((segment,), ()):
                if container.rules.has_instantiated_suites:
                    return [Candidate(container)]
        by_simple_name = self._classes_by_simple_name
        classes = by_simple_name.get((classname,)) or by_simple_name.get(segments, [])
        # A display name can replace the name of the class, but not that of the suite.
        may_be_display_name = classes or "." not in classname
        outer_classes = may_be_display_name and by_qualified_name.get(split_classname(suite_name))
        if outer_classes and outer_classes[0].rules.may_report_display_name_as_class:
            file_classes = [
                container
                for outer_class in outer_classes
                for container in self.index.containers_by_path[outer_class.file.path]
                if container.qualifiers
            ]
            classes = [
                container for container in file_classes if container in classes
            ] or file_classes
        return [Candidate(self.index.get_union(classes))] if classes else []

    @cached_property
    def _title_files(self) -> PathSuffixIndex:
        return PathSuffixIndex(
            (split_path(container.file.path), container)
            for rules, finder in self.finders.items()
            if rules.uses_titles
            for container in finder.containers
        )

    @cached_property
    def _declared_classes(self) -> list[ReportContainer]:
        classes = [
            container
            for container in self.index.containers.values()
            if container.rules.uses_declared_classes and container.qualifiers
        ]
        return sorted(classes, key=lambda container: container.file.language)

    @cached_property
    def _classes_by_qualified_name(self) -> _ContainersByName:
        classes_by_name = defaultdict(list)
        for container in self._declared_classes:
            package = container.file.package.split(".") if container.file.package else ()
            classes_by_name[(*package, *container.qualifiers)].append(container)
        return classes_by_name

    @cached_property
    def _classes_by_simple_name(self) -> _ContainersByName:
        """The declared classes by their name without the package, and by their display name."""
        classes_by_name = defaultdict(list)
        for container in self._declared_classes:
            qualifiers, display_name = container.qualifiers, container.display_name
            for name in {
                qualifiers,
                (display_name or " ".join(qualifiers),),
                (display_name or qualifiers[-1],),
            }:
                classes_by_name[name].append(container)
        return classes_by_name


def _get_suite_name(group: CaseGroup, report: JUnitReport) -> str:
    return report.suites[group.suite_index].name if group.suite_index >= 0 else ""
