"""Assigns each case to a test in its container: by name, by pattern, then by elimination."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable

from msgspec import Struct

from specproof.matching.ambiguous_matches import AmbiguousMatch, ReportSignatureGetter
from specproof.matching.container_resolver import ContainerResolver
from specproof.matching.containers import CaseGroup, ReportContainer, TestInstance
from specproof.matching.name_normalization import normalize_title
from specproof.matching.suite_failures import is_suite_level_case
from specproof.matching.wildcard_index import WildcardIndex
from specproof.model.results import FAILING_OUTCOMES, JUnitReport, TestCaseResult

_METHOD_SIGNATURE = r"[\w$]+(?:\(.*\)|\{.*\})(?:\[\d+\])?"
_SYSTEM_EVIDENCE = "name and operating system"
_LOOSE_NAME_EVIDENCE = "a looser spelling of its name"
_COMPUTED_TITLE_REASON = (
    "its title is computed, and the matching cases may belong to sibling tests that have no case. "
    "To resolve this, start its title with fixed text"
)

type Matches = list[list[TestInstance]]
"""The instances of each name or pattern that matches a case."""


class _UnmatchedTests(Struct):
    """The instances of one container that no case matched by name."""

    by_unqualified_name: WildcardIndex[TestInstance]
    """By the title without block titles, or by the letters and digits of the method's name."""
    wildcard_instances: list[TestInstance]
    has_bare_method_names: bool
    """The runner writes methods without parentheses, so a single identifier is a method."""
    may_lack_block_titles: bool
    """No case shows that the reporter writes the titles of blocks."""


class NameMatcher:
    def __init__(self, resolver: ContainerResolver) -> None:
        self._resolver = resolver
        self._targets: dict[Hashable, TestInstance | AmbiguousMatch] = {}
        self._unmatched_tests: dict[ReportContainer, _UnmatchedTests] = {}
        self._eliminated_names: dict[TestInstance, set[str]] = defaultdict(set)

    def match_by_name(
        self, container: ReportContainer, cases: list[TestCaseResult], report: JUnitReport
    ) -> list[TestCaseResult]:
        """Assign `cases` to the instances in `container` by name. Return the unassigned cases."""
        if container.rules.has_verbatim_names:
            remaining_cases = []
            report_path, instances_by_name = report.path, container.instances_by_name
            for case in cases:
                instances = instances_by_name.get(case.name)
                if instances and len(instances) == 1:
                    instances[0].add_case(case, report_path, "qualified name")
                else:
                    remaining_cases.append(case)
            if not remaining_cases:
                return remaining_cases
            cases = remaining_cases
        name_counts = Counter(case.name for case in cases)
        unassigned_cases = []
        for case in cases:
            matches, evidence = self.find_matches(container, case, report, name_counts[case.name])
            if matches:
                self._assign_case(matches, case, report, evidence)
            else:
                unassigned_cases.append(case)
        return unassigned_cases

    def find_matches(
        self,
        container: ReportContainer,
        case: TestCaseResult,
        report: JUnitReport,
        name_count: int = 1,
    ) -> tuple[Matches, str]:
        """Return the instances that match a name variant of `case`, and the evidence.

        `name_count` is the number of cases in the group that have this case's name.
        """
        rules = container.rules
        uses_titles = rules.uses_titles
        variants = list(rules.iter_name_variants(case, report.suites))
        # If a shorter variant names the enclosing test, a pattern for the longer takes precedence.
        for names in (
            [[name] for name in variants] if rules.has_parent_name_variants else [variants]
        ):
            for name in names:
                if instances := container.instances_by_name.get(name):
                    # A title with more cases than definitions is also computed by another test.
                    has_extra_cases = (
                        uses_titles
                        and name_count > len(instances)
                        and not instances[0].source.is_parametrized
                    )
                    pattern_matches = (
                        container.name_patterns.find_best_matches(name) if has_extra_cases else []
                    )
                    evidence = "title" if uses_titles else "qualified name"
                    if len(instances) > 1 and (built := _filter_by_system(instances, case, report)):
                        instances, evidence = built, _SYSTEM_EVIDENCE
                    return [instances, *pattern_matches], evidence
            if case.outcome != "passed" and self._is_suite_level(case, container, report):
                break
            matches = container.name_patterns.find_best_matches(names[0])
            if matches and not (
                uses_titles and all(instances[0].matches_any_name for instances in matches)
            ):
                return matches, "title pattern"
        return [], ""

    def match_by_elimination(
        self,
        group: CaseGroup,
        cases: list[TestCaseResult],
        report: JUnitReport,
        helper_containers: list[ReportContainer],
    ) -> list[TestCaseResult]:
        """Assign `cases` to the instances that still have none. Return the unassigned cases.

        Call this only after `match_by_name` has processed every report.
        """
        container = group.container
        assert container
        if container not in self._unmatched_tests:
            self._unmatched_tests[container] = _collect_unmatched_tests(container)
        unmatched = self._unmatched_tests[container]
        unassigned_cases = []
        for case in cases:
            variants = list(container.rules.iter_name_variants(case, report.suites))
            if case.outcome != "passed" and self._is_suite_level(case, container, report):
                unassigned_cases.append(case)
            elif matches := _match_loose_name(group, unmatched, case, variants, helper_containers):
                self._assign_case(matches, case, report, _LOOSE_NAME_EVIDENCE)
            elif matches := _match_wildcard_name(container, unmatched, case, variants):
                self._assign_case(matches, case, report, "elimination")
                if not container.rules.is_generated_title(case.name):
                    self._eliminated_names[matches[0][0]].add(case.name)
            else:
                unassigned_cases.append(case)
        return unassigned_cases

    def match_helper_tests(
        self, helpers: ReportContainer, cases: list[TestCaseResult], report: JUnitReport
    ) -> list[TestCaseResult]:
        """Assign the `cases` of a file that only calls `helpers`. Return the unassigned cases."""
        unassigned_cases = []
        for case in cases:
            title = next(helpers.rules.iter_name_variants(case, report.suites))
            if matches := helpers.helper_patterns.find_best_matches(title):
                self._assign_case(matches, case, report, _LOOSE_NAME_EVIDENCE)
            else:
                unassigned_cases.append(case)
        return unassigned_cases

    def resolve_ambiguous_matches(self, get_report_signature: ReportSignatureGetter) -> None:
        """Distribute the cases that matched several instances, or mark those as ambiguous."""
        ambiguous_matches = [
            target for target in self._targets.values() if isinstance(target, AmbiguousMatch)
        ]
        for match in ambiguous_matches:
            match.assign_identified_cases()
        # A test that ran on one operating system may have run on another too.
        identified_instances = {
            instance
            for match in ambiguous_matches
            for instance in match.instances
            if instance.cases and instance.evidence != _SYSTEM_EVIDENCE
        }
        for match in ambiguous_matches:
            match.resolve_remaining_cases(identified_instances, get_report_signature)
        self._mark_unsafe_eliminations()

    def _is_suite_level(
        self, case: TestCaseResult, container: ReportContainer, report: JUnitReport
    ) -> bool:
        return is_suite_level_case(case, container, report, self._resolver)

    def _assign_case(
        self, matches: Matches, case: TestCaseResult, report: JUnitReport, evidence: str
    ) -> None:
        """Add `case` to the only instance in `matches`, or to their `AmbiguousMatch`."""
        if len(matches) == len(matches[0]) == 1:
            matches[0][0].add_case(case, report.path, evidence)
            return
        key = tuple((instances[0], instances[-1], len(instances)) for instances in matches)
        target = self._targets.get(key)
        if target is None:
            distinct = {
                (instance.test, instance.container): instance
                for instances in matches
                for instance in instances
            }
            instances = list(distinct.values())
            target = instances[0] if len(instances) == 1 else AmbiguousMatch(instances)
            self._targets[key] = target
        if isinstance(target, AmbiguousMatch):
            target.add_case(case, report.path)
        else:
            target.add_case(case, report.path, evidence)

    def _mark_unsafe_eliminations(self) -> None:
        """Mark a wildcard title ambiguous if its cases may belong to siblings that have none."""
        missing_counts = Counter(
            (container, sibling.source.container_index)
            for container in {instance.container for instance in self._eliminated_names}
            for sibling in container.instances
            if sibling.names and sibling.source.mode == "run" and sibling.source.parent < 0
            if sibling.source.has_string_title and not (sibling.cases or sibling.ambiguity_reason)
        )
        for instance, names in self._eliminated_names.items():
            has_failure = any(case.outcome in FAILING_OUTCOMES for case in instance.cases)
            missing_count = missing_counts[instance.container, instance.source.container_index]
            if instance.cases and not has_failure and len(names) <= missing_count:
                instance.ambiguity_reason = instance.ambiguity_reason or _COMPUTED_TITLE_REASON


def _filter_by_system(
    instances: list[TestInstance], case: TestCaseResult, report: JUnitReport
) -> list[TestInstance]:
    """Return the `instances` built on the OS where `case` ran; none if that excludes nothing."""
    system = report.suites[case.suite].system if case.suite >= 0 else ""
    built = [
        instance
        for instance in instances
        if system and instance.test.file and system not in instance.test.file.excluded_systems
    ]
    return built if len(built) < len(instances) else []


def _collect_unmatched_tests(container: ReportContainer) -> _UnmatchedTests:
    matched = [instance for instance in container.instances if instance.cases]
    unmatched = [
        instance for instance in container.instances if instance.names and not instance.cases
    ]
    by_unqualified_name = WildcardIndex[TestInstance]()
    for instance in unmatched:
        source = instance.source
        if not source.has_string_title:
            by_unqualified_name.add_pattern(_normalize_method_name(source.name), instance)
        elif not instance.matches_any_name:
            by_unqualified_name.add_pattern(normalize_title(source.name), instance)
    return _UnmatchedTests(
        by_unqualified_name,
        wildcard_instances=[
            instance
            for instance in unmatched
            if instance.matches_any_name and not instance.has_ambiguous_match
        ],
        has_bare_method_names=any(
            instance.cases[0].name == instance.source.name for instance in matched
        ),
        may_lack_block_titles=not any(
            instance.source.container_index >= 0 and instance.evidence == "title"
            for instance in matched
        ),
    )


def _match_loose_name(
    group: CaseGroup,
    unmatched: _UnmatchedTests,
    case: TestCaseResult,
    variants: list[str],
    helper_containers: list[ReportContainer],
) -> Matches:
    """Return the instances whose name a library, runner or helper call changed to `case`'s."""
    container = group.container
    assert container
    rules = container.rules
    for name in rules.list_generator_names(case.name):
        if instances := container.instances_by_name.get(name):
            is_generator = all(instance.source.is_parametrized for instance in instances)
            return [instances] if is_generator else []
    lookups = [(helpers.helper_patterns, variants[0]) for helpers in helper_containers]
    if rules.may_reformat_method_names:
        # A display name generator turns `refuses_overdraft` into `Bank, refuses overdraft`.
        last_part = re.split(r", | -> ", case.name.partition("(")[0])[-1]
        lookups += [
            (unmatched.by_unqualified_name, _normalize_method_name(name))
            for name in (*variants, last_part)
        ]
    if rules.may_omit_block_titles and group.has_explicit_file and unmatched.may_lack_block_titles:
        lookups.append((unmatched.by_unqualified_name, normalize_title(case.name)))
    return next(filter(None, (patterns.find_best_matches(name) for patterns, name in lookups)), [])


def _match_wildcard_name(
    container: ReportContainer,
    unmatched: _UnmatchedTests,
    case: TestCaseResult,
    variants: list[str],
) -> Matches:
    """Return the instances that can own `case` because their own name is entirely computed."""
    if container.rules.uses_titles:
        return next(filter(None, map(container.name_patterns.find_best_matches, variants)), [])
    # A method that the source lacks is inherited from a library, and is no other test's case.
    is_method = re.fullmatch(_METHOD_SIGNATURE, case.name) or (
        unmatched.has_bare_method_names and case.name.isidentifier()
    )
    return [unmatched.wildcard_instances] if unmatched.wildcard_instances and not is_method else []


def _normalize_method_name(name: str) -> str:
    """Return the letters and digits of `name`, in lower case."""
    return "".join(filter(str.isalnum, name)).lower()
