"""The rules by which a language's test runners name tests in their reports."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from specproof.model.results import Suite, TestCaseResult
from specproof.model.sources import WILDCARD, SourceFile, TestContainer, TestDefinition
lazy from specproof.matching.name_normalization import normalize_title

MAX_NAME_TRUNCATIONS = 8
MAX_SCANNED_NAME_LENGTH = 500
MODULE_DIRECTORY_HINT = "keep each report in the directory of its own module"

_ARGUMENTS_START = re.compile(r" ?[(\[{<]| with data set |[@/$]|::case_| #\d")

type ContainerKey = tuple[str, tuple[str, ...]]
"""The owner (a file, directory or package) and the qualifiers (classes or a target) within it."""

type SuiteRunners = Mapping[tuple[str, str], str]
"""The name of the test that runs each suite type, by the suite's owner and name."""


class NamingRules:
    """Stateless naming rules. The defaults describe test methods in declared classes."""

    class_namespace = ""
    """Shared by languages whose classes can extend each other. Empty for the language alone."""
    title_file_suffixes: tuple[str, ...] = ()
    """Suffixes by which a report's path is recognized as a file of titled tests."""
    cross_file_hint = MODULE_DIRECTORY_HINT
    """How to disambiguate tests that have the same name in different files."""

    uses_titles = False
    """Tests are named by free text, prefixed with the titles of their enclosing blocks."""
    uses_declared_classes = True
    """A report's `classname` is the declared package and class, not a path."""
    uses_method_names = True
    """A test without a display name is reported under its unqualified name."""
    uses_display_names = False
    """A display name may replace a method's name completely."""
    has_verbatim_names = True
    """A case's `name` can be looked up before any name variant is computed."""
    has_parent_name_variants = False
    """A later name variant may be the name of an enclosing test."""
    has_module_prefix = False
    """Reported paths start with a module's import path, which is not a directory."""
    has_unique_names = False
    """A container defines each name once, so one suite's cases prove at most one test."""
    has_helper_tests = False
    """A function may define tests, which run under the titles of the calling blocks."""
    has_instantiated_suites = False
    """A `classname` may add an instantiation or a type to the suite's name, after a slash."""
    has_classes_in_title_files = False
    """A file of titled tests may also declare test classes."""
    inherits_nested_classes = False
    """A subclass also runs the tests of the classes nested in its base."""
    reports_in_source_order = False
    omits_parent_cases = False
    """A test that has subtests gets no case of its own."""
    reports_every_parameter_set = False
    """A test with fewer cases than the rows in its source had some deselected."""
    may_omit_block_titles = False
    may_reformat_method_names = False
    """A runner may change the spacing, punctuation and letter case of a method's name."""
    may_report_display_name_as_class = False
    may_collect_by_base_class = False
    """A library's base class can make a class of any name a test class."""

    def select_rules(self, blocks: Sequence[TestContainer]) -> NamingRules:
        """Return the rules for tests inside `blocks`, in a language with several test styles."""
        return self

    def get_container_key(self, file: SourceFile, blocks: Sequence[TestContainer]) -> ContainerKey:
        """Return the key of the container for tests inside `blocks` (outermost first)."""
        return file.path, tuple(part for block in blocks for part in block.name.split("."))

    def list_suite_runners(self, file: SourceFile) -> list[tuple[str, str]]:
        """Return each suite type in `file` with the name of the test that only runs it."""
        return []

    def get_name_prefixes(
        self, file: SourceFile, blocks: Sequence[TestContainer], suite_runners: SuiteRunners
    ) -> tuple[str, ...]:
        """Return the texts that runners may write before the name of a test inside `blocks`."""
        return ("",)

    def get_expected_names(self, test: TestDefinition, prefixes: Sequence[str]) -> tuple[str, ...]:
        """Return the names, possibly with wildcards, under which `test` may be reported."""
        names = (prefixes[0] + test.name, test.display_name, test.case_pattern)
        return tuple(dict.fromkeys(name for name in names if name.strip(f"{WILDCARD} ")))

    def get_subtest_names(
        self,
        subtest: TestDefinition,
        parent_names: Sequence[str],
        name_counts: Counter[tuple[int, str]],
        *,
        is_folded: bool,
    ) -> tuple[str, ...]:
        """Return the expected names of `subtest`, whose parent has `parent_names`.

        `name_counts` is scratch space for one file, to number repeated names by parent index.
        `is_folded` is true if the subtest's cases count for an enclosing test.
        """
        return tuple(normalize_title(f"{name} {subtest.name}") for name in parent_names)

    def get_inclusion_titles(self, base: TestContainer) -> tuple[str, ...]:
        """Return the block titles that a runner inserts where `base` is included."""
        return ()

    def list_module_paths(self, module: str, importer_path: str) -> list[str]:
        """Return the paths that `module` may have when `importer_path` imports tests from it."""
        return []

    def is_compiled_from(self, reported_path: str, source_path: str) -> bool:
        """Return whether the suffix of `reported_path` can be compiled from `source_path`'s."""
        return False

    def has_test_file_name(self, path: str) -> bool:
        """Return whether `path` is named as a file of titled tests."""
        return False

    def is_title_path(self, text: str) -> bool:
        """Return whether `text` is the path of a titled file, not a title that mentions one."""
        if not text.endswith(self.title_file_suffixes):
            return False
        first_segment, slash, _ = text.replace("\\", "/").partition("/")
        if " " in text:  # As in `reads src/config.js`.
            return bool(slash) and " " not in first_segment and self.has_test_file_name(text)
        return bool(slash) or self.has_test_file_name(text)

    def iter_name_variants(self, case: TestCaseResult, suites: Sequence[Suite]) -> Iterator[str]:
        """Yield the names that the test of `case` may have in source, most exact first."""
        yield case.name
        name = case.name.removeprefix(f"{case.classname}.")
        yield name
        ends = [
            match.start() for match in _ARGUMENTS_START.finditer(name, 1, MAX_SCANNED_NAME_LENGTH)
        ]
        for end in reversed(ends[:MAX_NAME_TRUNCATIONS]):
            yield name[:end]

    def list_generator_names(self, case_name: str) -> list[str]:
        """Return the names of parametrized tests that may have generated a method `case_name`."""
        return []

    def is_generated_title(self, case_name: str) -> bool:
        """Return whether the runner made up `case_name` for a test that has no title."""
        return False

    def correct_outcomes(self, cases: list[TestCaseResult]) -> list[TestCaseResult]:
        """Return one suite's `cases` without the passes written for tests that did not pass."""
        return cases

    def get_same_file_hint(self, test: TestDefinition) -> str:
        """Return how to disambiguate `test` from another test in its container."""
        return "give the tests different names"
