"""Suite-level cases, which represent a file, a class or a hook, and the tests that they block.

The names are recognized for every runner, because a failed suite often has no known source.
"""

import re

from specproof.matching.container_resolver import ContainerResolver
from specproof.matching.containers import ReportContainer, TestInstance
from specproof.matching.name_normalization import is_node_test, normalize_title, split_path
from specproof.model.results import JUnitReport, SuiteFailure, TestCaseResult

_SUITE_LEVEL_NAMES = frozenset(
    {"", "initializationError", "classMethod", "executionError", "TestMain", "Failure"}
    | {"[build failed]", "[setup failed]", "[no test files]"}
)
_PYTEST_COLLECTION_FAILURE = "collection failure"
_PYTEST_COLLECTION_MESSAGES = (_PYTEST_COLLECTION_FAILURE, "collection skipped")
_UNITTEST_HOOK = r"(?:setUp|tearDown)(?:Class|Module) \((.+)\)"
_UNITTEST_LOADER = r"unittest\.loader\.(?:_FailedTest|ModuleSkipped)\.?(.*)"
_MOCHA_HOOK = r'(?:^| )"(?:before|after) (?:each|all)" hook'


def is_suite_level_case(
    case: TestCaseResult,
    container: ReportContainer | None,
    report: JUnitReport,
    resolver: ContainerResolver,
) -> bool:
    """Return whether `case`, which did not pass and has no test's name, represents a suite."""
    name = case.name
    if name in _SUITE_LEVEL_NAMES or _is_file_case(case, resolver) or _get_dotted_name(case):
        return True
    if container is not None and container.rules.uses_titles:
        return _get_block_title(case, container, report) is not None
    if container and name in (case.classname, *container.qualifiers[-1:], container.display_name):
        return True
    return bool(re.search(_MOCHA_HOOK, name))


def find_blocked_instances(
    case: TestCaseResult,
    container: ReportContainer | None,
    report: JUnitReport,
    resolver: ContainerResolver,
) -> list[TestInstance]:
    """Return the test instances inside the suite that the suite-level `case` represents."""
    containers_by_path = resolver.index.containers_by_path
    if dotted_name := _get_dotted_name(case):
        outer_containers = [
            candidate.container
            for finder in resolver.finders.values()
            for candidate in finder.find_by_dotted_name(dotted_name)
        ]
        containers = [
            inner
            for outer in outer_containers
            for inner in containers_by_path[outer.file.path]
            if inner.qualifiers[: len(outer.qualifiers)] == outer.qualifiers
        ]
    elif _is_file_case(case, resolver):
        containers = [candidate.container for candidate in resolver.find_title_files(case.name)]
        if container and len(containers) > 1 and case.name == case.classname:
            containers = [container]
    elif container is None:
        return []
    elif container.rules.uses_titles:
        title = _get_block_title(case, container, report)
        is_one_file = container in containers_by_path[container.file.path]
        if is_one_file and not title:
            return container.instances
        return container.instances_by_block_title.get(title or "", [])
    else:
        siblings = containers_by_path[container.file.path] if container.qualifiers else []
        nested = [inner for inner in siblings if inner.qualifiers[:-1] == container.qualifiers]
        containers = [container, *nested]
    return [*blocked.instances for blocked in containers]


def make_suite_failure(
    case: TestCaseResult, report_path: str, instances: list[TestInstance]
) -> SuiteFailure:
    """Return the failure that the suite-level `case` reports for the files of `instances`."""
    name, classname = case.name, case.classname
    if classname and classname not in name and not is_node_test(case):
        name = f"{classname}::{name}" if name else classname
    message = case.message
    if message == _PYTEST_COLLECTION_FAILURE and case.trace:
        message = case.trace.rpartition("\n")[2].removeprefix("E ").strip()
    paths = {
        path
        for instance in instances
        for path in (instance.test.path, instance.container.file.path)
        if path
    }
    return SuiteFailure(name or report_path, message, report_path, tuple(sorted(paths)))


def _is_file_case(case: TestCaseResult, resolver: ContainerResolver) -> bool:
    """Return whether `case` is named after its test file, not titled with a fixture's path."""
    name = case.name
    rules = resolver.get_title_file_rules(name)
    if rules is None or not rules.is_title_path(name):
        return False
    return (
        name == case.classname
        or case.file.endswith(name)
        or split_path(name)[:1] == ("/",)
        or rules.has_test_file_name(name)
    )


def _get_dotted_name(case: TestCaseResult) -> str:
    """Return the module or class that a pytest or unittest `case` represents, if any."""
    if case.message in _PYTEST_COLLECTION_MESSAGES:
        return f"{case.classname}.{case.name}".lstrip(".")
    if match := re.fullmatch(_UNITTEST_HOOK, case.name):
        return match[1]
    if match := re.fullmatch(_UNITTEST_LOADER, case.classname):
        return f"{match[1]}.{case.name}".lstrip(".")
    return ""


def _get_block_title(
    case: TestCaseResult, container: ReportContainer, report: JUnitReport
) -> str | None:
    """Return the full title of the block that `case` is named after, or whose hook it is."""
    if match := re.search(_MOCHA_HOOK, case.name):
        return normalize_title(case.name[: match.start()])
    title = next(container.rules.iter_name_variants(case, report.suites), "")
    return title if title in container.instances_by_block_title else None
