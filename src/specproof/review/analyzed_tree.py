"""One revision of a project, with its tests loaded on demand."""

import re
from collections.abc import Sequence
from functools import cache, cached_property

from specproof.discovery.config import (
    DEFAULT_DISCOVERY_CONFIG,
    ConfigLoader,
    DiscoveryConfig,
    load_discovery_config,
)
from specproof.discovery.source_file import discover_tests
from specproof.model.errors import InputError
from specproof.model.sources import TestDefinition
from specproof.project.tree import FileTree
from specproof.review.exclusions import ExclusionFinder
from specproof.review.protocol import Languages, find_semantics, get_review_rules
from specproof.review.support_definitions import SupportDefinition, iter_support_definitions
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import StepLimitError
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.syntax.parsed_source import ParsedSource
from specproof.syntax.parser import find_error_lines
from specproof.text.paths import get_parent_directory

_MAX_SEARCHED_FILES = 300


class AnalyzedTree:
    def __init__(self, tree: FileTree, support_paths: Sequence[str], languages: Languages) -> None:
        """Open `tree`. The files at `support_paths` count as test code, wherever they are."""
        self.tree = tree
        self.loader = ModuleLoader(tree, support_paths, languages)
        self.exclusions = ExclusionFinder(self.loader, languages)
        self._languages = languages
        self.get_tests = cache(self._load_tests)
        self.parse_file = cache(self._parse_file)
        self.get_definitions = cache(self._load_definitions)
        self.get_test_code_paths = cache(self._list_test_code_paths)
        self.is_exception_subclass = cache(self._search_exception_subclass)
        self._get_config_by_loader = cache(self._load_config)

    def _get_config(self, language: str | None) -> DiscoveryConfig:
        """Return the discovery config for `language`, without loading that of other languages."""
        config_loader = self._languages.get_language(language).config_loader if language else None
        if config_loader is None:
            return DEFAULT_DISCOVERY_CONFIG
        return self._get_config_by_loader(config_loader)

    def _load_config(self, config_loader: ConfigLoader) -> DiscoveryConfig:
        languages = self._languages
        paths = [
            path
            for path in self.tree.paths
            if (language := languages.detect_language(path))
            and languages.get_language(language).config_loader is config_loader
        ]
        return load_discovery_config(self.tree, paths, languages)

    def may_contain_tests(self, path: str) -> bool:
        language = self._languages.detect_language(path)
        if language is None:
            return False
        data = self.loader.read_bytes(path)
        if self._languages.may_contain_tests(path, data):
            return True
        pattern = get_review_rules(path, self._languages).indirect_test_pattern
        if self._languages.is_test_code(path) and re.search(pattern, data):
            return True
        config = self._get_config(language)
        return self.tree.has_path(path) and config.may_contain_tests(path, data, self._languages)

    def _list_test_code_paths(self, language: str | None) -> list[str]:
        """List the test code in `language`, including files that only the config makes tests."""
        paths = self.loader.list_test_code(language)
        config = self._get_config(language)
        if not config.by_language:
            return paths
        configured_paths = (
            path for path in self.tree.paths if config.is_test_file(path, self._languages)
        )
        return list(dict.fromkeys((*paths, *configured_paths)))

    def _load_tests(self, path: str) -> list[SymbolicTest]:
        """Return the symbolic tests in `path`, with the conditions that exclude them."""
        semantics = find_semantics(path, self._languages)
        if semantics is None or not self.may_contain_tests(path):
            return []
        config = self._get_config(self._languages.detect_language(path))
        try:
            tests = list(semantics.iter_tests(self.loader, path, config))
        except (StepLimitError, RecursionError) as error:
            message = f"{path}: too large or too deeply nested to compare; split it"
            raise InputError(message) from error
        for test in tests:
            test.path_conditions = [
                *test.path_conditions,
                *self.exclusions.iter_exclusion_conditions(test),
            ]
        return tests

    def _load_definitions(self, path: str) -> list[SupportDefinition]:
        test_nodes = {test.node.syntax for test in self.get_tests(path)}
        return list(iter_support_definitions(self.loader.lower_file(path), test_nodes))

    def list_static_tests(self, path: str) -> list[TestDefinition]:
        config = self._get_config(self._languages.detect_language(path))
        source_file = discover_tests(path, self.loader.read_bytes(path), config, self._languages)
        return source_file.tests if source_file else []

    def find_static_only_tests(self, path: str) -> list[TestDefinition]:
        """Return the tests in `path` that static discovery finds and `get_tests` does not."""
        if not (static_tests := self.list_static_tests(path)):
            return []
        symbolic_tests = self.get_tests(path)
        names = {test.names[-1] for test in symbolic_tests}
        # A title can be computed, so a test also counts as found on a line of a symbolic test.
        lines = {
            *range(test.node.line, test.node.line + test.source_text.count("\n") + 1)
            for test in symbolic_tests
        }
        # A subtest or a table row is evaluated as part of its parent.
        top_level_tests = (test for test in static_tests if test.parent < 0)
        return [
            test for test in top_level_tests if test.name not in names and test.line not in lines
        ]

    def find_syntax_error_lines(self, path: str) -> tuple[int, ...]:
        return find_error_lines(self.parse_file(path).tree.root_node)

    def _parse_file(self, path: str) -> ParsedSource:
        language = self._languages.get_language(self._languages.detect_language(path) or "")
        assert language.grammar is not None
        return language.grammar.parse_with_regions(path, self.loader.read_bytes(path))

    def find_deleted_root(self, path: str) -> str:
        """Return the outermost directory of `path` that this revision lacks, or else `path`."""
        root = path
        while (path := get_parent_directory(path)) and path not in self._directories:
            root = f"{path}/"
        return root

    @cached_property
    def _directories(self) -> set[str]:
        directories = set()
        for path in self.tree.paths:
            while (path := get_parent_directory(path)) and path not in directories:
                directories.add(path)
        return directories

    def _search_exception_subclass(self, name: str, base_name: str) -> bool:
        """Return whether the project declares exception class `name` with base `base_name`."""
        if not re.search("Error|Exception", name + base_name):
            return False
        declaration_regex = re.compile(
            rf"class {re.escape(name)}\b(?:\(| extends )[\w., ]*\b{re.escape(base_name)}\b".encode()
        )
        likely_path_regex = re.compile(rf"(?i)err|exc|{re.escape(name)}")
        paths = [
            path
            for path in self.tree.paths
            if get_review_rules(path, self._languages).has_exception_classes
        ]
        paths.sort(key=lambda path: not likely_path_regex.search(path))
        contents = map(self.loader.read_bytes, paths[:_MAX_SEARCHED_FILES])
        return any(map(declaration_regex.search, contents))
