"""Why a runner does not run a test: its file name, a config file, or every test command."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from specproof.model.languages import LanguageRegistry
from specproof.runners.base import TestRunner
from specproof.runners.catalog import RunnerLanguage, list_runners
from specproof.runners.command_lines import (
    COMMAND_FILE_PATTERN,
    CommandParser,
    matches_file_pattern,
)
from specproof.runners.filters import FilterInput, TestFilterSet
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.summary import PathCondition, make_flag_condition
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.text.paths import get_parent_directory

_TOOLING_DIRECTORY_PATTERN = (
    r"(^|/)(\.github/workflows|\.circleci|\.mvn|scripts|bin|ci|src/test/resources)$"
)
_PACKAGE_MANIFEST_NAME = "package.json"


class FilterSource(NamedTuple):
    path: str
    is_command: bool


type ExclusionReasons = Mapping[FilterSource, str]
"""Why each source of filters excludes one test. The reason is empty if the source runs it."""


def get_scope_prefix(config_path: str) -> str:
    """Return the directory, with a trailing slash, whose tests `config_path` applies to."""
    directory = re.sub(_TOOLING_DIRECTORY_PATTERN, "", get_parent_directory(config_path))
    return f"{directory}/" if directory else ""


class ExclusionFinder:
    """Applies the runner config files and test commands of one tree to its tests."""

    def __init__(self, loader: ModuleLoader, languages: LanguageRegistry[RunnerLanguage]) -> None:
        self._loader = loader
        self._languages = languages
        self._runners: list[TestRunner[ModuleLoader]] = list_runners(languages)
        self._command_parser = CommandParser(self._runners)
        self.get_filter_sets = cache(self._parse_filter_sets)
        self.find_exclusion_reasons = cache(self._find_exclusion_reasons)
        self._get_applicable_sets = cache(self._find_applicable_sets)

    @cached_property
    def _config_file_regex(self) -> re.Pattern[str]:
        patterns = dict.fromkeys(runner.config_file_pattern for runner in self._runners)
        alternatives = "|".join(filter(None, (*patterns, COMMAND_FILE_PATTERN)))
        return re.compile(f"(?:^|/)(?:{alternatives})$")

    @cached_property
    def _config_paths(self) -> list[str]:
        return list(filter(self.is_config_file, self._loader.tree.paths))

    def is_config_file(self, path: str) -> bool:
        """Return whether `path` may contain runner settings or test commands."""
        return "node_modules/" not in path and self._config_file_regex.search(path) is not None

    def _find_exclusion_reasons(self, test: SymbolicTest) -> ExclusionReasons:
        reasons = {}
        test_group = self._select_runner(test).test_group
        directory = get_parent_directory(test.path)
        for path, filter_set in self._get_applicable_sets(directory, test_group):
            relative_path = test.path.removeprefix(get_scope_prefix(path))
            filter_input = FilterInput(relative_path, test.names, test.tags, test.source_text)
            reason = filter_set.find_exclusion_reason(filter_input)
            reasons[FilterSource(path, filter_set.is_command)] = reason and f"{reason} in {path}"
        return reasons

    def iter_exclusion_conditions(self, test: SymbolicTest) -> Iterator[PathCondition]:
        """Yield a path condition if settings exclude `test`, and for each naming violation.

        Commands are not considered: they matter only if they ran the test before the change.
        See `find_new_command_exclusion`.
        """
        runner = self._select_runner(test)
        alternative_reasons = defaultdict(list)
        for source, reason in self.find_exclusion_reasons(test).items():
            if not source.is_command:
                key = "" if runner.has_alternative_configs else source.path
                alternative_reasons[key].append(reason)
        if reasons := next(filter(all, alternative_reasons.values()), None):
            yield make_flag_condition("excluded", reasons[0], "settings")
        for violation_key in runner.find_naming_violations(self._loader, test.path):
            yield make_flag_condition("excluded", f"the name {test.path}", violation_key)

    def _select_runner(self, test: SymbolicTest) -> TestRunner[ModuleLoader]:
        language = self._languages.get_language(self._languages.detect_language(test.path) or "")
        for runner in language.runners:
            if runner.is_required_by_test(test.path, test.source_text, test.module.imports):
                return runner
        return language.runners[0]

    def _parse_filter_sets(self, path: str) -> list[TestFilterSet]:
        if not self._loader.tree.has_path(path):
            return []
        filter_sets = []
        for runner in self._runners:
            if matches_file_pattern(runner.config_file_pattern, path):
                filter_sets += runner.parse_config(self._loader, path)
                script = runner.extract_script(self._loader, path)
                filter_sets += self._command_parser.parse_script(script)
        if matches_file_pattern(COMMAND_FILE_PATTERN, path):
            filter_sets += self._command_parser.parse_file(path, self._loader.read_text(path))
        return filter_sets

    def _find_applicable_sets(
        self, directory: str, test_group: str
    ) -> list[tuple[str, TestFilterSet]]:
        """Return each filter set for `test_group` that applies to `directory`, with its path."""
        return [
            (path, filter_set)
            for path in self._config_paths
            if f"{directory}/".startswith(get_scope_prefix(path))
            for filter_set in self.get_filter_sets(path)
            if filter_set.test_group == test_group
        ]


def find_new_command_exclusion(old_reasons: ExclusionReasons, new_reasons: ExclusionReasons) -> str:
    """Return why a file whose commands ran a test no longer does, unless another file now does."""
    commands = {source: reason for source, reason in new_reasons.items() if source.is_command}
    stopped_sources = [
        source for source, reason in commands.items() if reason and old_reasons.get(source) == ""
    ]
    if any(not reason and old_reasons.get(source) != "" for source, reason in commands.items()):
        # The new command may be `npm test`, which runs only what the manifest's script runs.
        stopped_sources = [
            source for source in stopped_sources if source.path.endswith(_PACKAGE_MANIFEST_NAME)
        ]
    return commands[stopped_sources[0]] if stopped_sources else ""
