"""Naming shared by the languages whose tests have free-text titles."""

import re
from collections.abc import Iterator, Sequence

from specproof.matching.name_normalization import is_node_test, list_suite_names, normalize_title
from specproof.matching.naming_rules import ContainerKey, SuiteRunners
from specproof.matching.protocol import ResultNaming
from specproof.model.results import Suite, TestCaseResult
from specproof.model.sources import SourceFile, TestContainer, TestDefinition

_TEST_FILE_NAME = r"(?:^|[/._-])(?:test|spec|cy|e2e|setup)\.\w+$"
_PLAYWRIGHT_PREFIX = r"^(?:\[[^\]]*\] (?:› )?)?(?:\S+:\d+:\d+ › )?"


class TitleNaming(ResultNaming):
    """One container for each file; a test's name is its blocks' titles followed by its own."""

    uses_titles = True
    uses_declared_classes = False
    uses_method_names = False
    has_verbatim_names = False
    has_parent_name_variants = True

    def get_container_key(self, file: SourceFile, blocks: Sequence[TestContainer]) -> ContainerKey:
        return file.path, ()

    def get_name_prefixes(
        self, file: SourceFile, blocks: Sequence[TestContainer], suite_runners: SuiteRunners
    ) -> tuple[str, ...]:
        return ("".join(f"{block.name} " for block in blocks if block.has_string_title),)

    def get_expected_names(self, test: TestDefinition, prefixes: Sequence[str]) -> tuple[str, ...]:
        if len(prefixes) == 1:
            return (normalize_title(prefixes[0] + test.name),)
        return tuple(dict.fromkeys(normalize_title(prefix + test.name) for prefix in prefixes))

    def has_test_file_name(self, path: str) -> bool:
        return bool(re.search(_TEST_FILE_NAME, path))

    def has_full_title(self, case: TestCaseResult) -> bool:
        """Return whether `case.name` includes the block titles, as `classname` is a file."""
        return self.is_title_path(case.classname)

    def iter_name_variants(self, case: TestCaseResult, suites: Sequence[Suite]) -> Iterator[str]:
        name, classname = case.name, case.classname
        if is_node_test(case):
            # A test with subtests is written as a suite.
            titles = [*list_suite_names(suites, case.suite), name]
            for end in range(len(titles), 0, -1):
                yield normalize_title(" ".join(titles[:end]))
        elif classname == name or not classname:
            yield normalize_title(name)
        elif self.has_full_title(case):
            yield normalize_title(name)
            # Playwright can put the project, and its older versions the file, before the title.
            if name.startswith(("[", classname)):
                yield normalize_title(re.sub(_PLAYWRIGHT_PREFIX, "", name))
        else:
            yield from self._iter_joined_titles(case, suites)

    def _iter_joined_titles(self, case: TestCaseResult, suites: Sequence[Suite]) -> Iterator[str]:
        """Yield each way to rejoin a title that is split over `classname`, `name` and suites."""
        name, classname = case.name, case.classname
        if name.endswith(f" {classname}") or name.startswith(f"{classname} "):
            yield normalize_title(name)
        if classname.endswith(f" {name}"):
            yield normalize_title(classname)
        yield normalize_title(f"{classname} {name}")
        suite_names = list_suite_names(suites, case.suite)
        if block_titles := [title for title in suite_names if not self.is_title_path(title)]:
            yield normalize_title(" ".join((*block_titles, name)))
        if classname.endswith(self.title_file_suffixes):
            yield normalize_title(name)
