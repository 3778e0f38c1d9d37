"""Finds the test files and the tests that a change can affect."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from specproof.discovery.unsupported_languages import detect_unsupported_test_language
from specproof.model.findings import Finding
from specproof.review.analyzed_tree import AnalyzedTree
from specproof.review.dependents import DependentFinder
from specproof.review.exclusions import get_scope_prefix
from specproof.review.protocol import Languages, find_semantics, get_review_rules
from specproof.review.support_definitions import (
    ALL_TESTS,
    ReferenceGraph,
    extract_identifiers,
    format_decorators,
)
from specproof.review.violations import Violation
from specproof.symbolic.symbolic_test import SymbolicTest


class ImpactAnalysis:
    def __init__(
        self,
        old: AnalyzedTree,
        new: AnalyzedTree,
        changed_paths: Iterable[str],
        languages: Languages,
    ) -> None:
        self.old, self.new = old, new
        self.languages = languages
        self.changed_paths = sorted(changed_paths)
        self._trees = (old, new)
        self._dependents = DependentFinder(old, new, languages)
        self._get_exported_names = cache(self._find_exported_names)
        self._get_reference_graph = cache(self._build_reference_graph)
        self._config_paths = list(filter(new.exclusions.is_config_file, self.changed_paths))
        self._test_code_paths: list[str] = []
        self.production_paths: list[str] = []
        self._unsupported_paths: list[str] = []
        for path in self.changed_paths:
            if find_semantics(path, languages) is None:
                self._unsupported_paths.append(path)
            elif self._is_test_code(path):
                self._test_code_paths.append(path)
            else:
                self.production_paths.append(path)

    def _is_test_code(self, path: str) -> bool:
        is_indexed = any(tree.loader.module_resolver.file_index[path] for tree in self._trees)
        return is_indexed or self._may_contain_tests(path)

    def _may_contain_tests(self, path: str) -> bool:
        return any(tree.may_contain_tests(path) for tree in self._trees)

    @cached_property
    def affected_paths(self) -> list[str]:
        """The files whose tests must be compared."""
        return sorted(
            {*self._test_code_paths, *self._affected_names, *self._iter_refiltered_paths()}
        )

    def is_test_affected(self, test: SymbolicTest) -> bool:
        """Return whether an edit outside the source text of `test` may change its behavior."""
        names = self._affected_names.get(test.path, set())
        text = " ".join((test.source_text, *test.names, format_decorators(test.node)))
        return ALL_TESTS in names or not names.isdisjoint(extract_identifiers(text))

    def read_production_versions(self) -> list[tuple[str, str]]:
        """Return the old and the new text of each changed production file."""
        return [
            (self.old.loader.read_text(path), self.new.loader.read_text(path))
            for path in self.production_paths
        ]

    def list_unanalyzed_paths(self) -> list[str]:
        """List the changed files with a test that the analysis cannot compare."""
        unsupported_paths = (
            path
            for path in self._unsupported_paths
            if self._may_contain_tests(path) or detect_unsupported_test_language(path)
        )
        return sorted(
            (*unsupported_paths, *filter(self._has_unanalyzed_test, self._test_code_paths))
        )

    def _has_unanalyzed_test(self, path: str) -> bool:
        """Return whether `path` had a test that only static discovery finds.

        Only the old revision counts, because a new test cannot have been weakened.
        """
        names = {test.name for test in self.old.find_static_only_tests(path)}
        if not names:
            return False
        # A test in a base class or a shared suite is analyzed in the files that run it.
        dependents = self._iter_dependents(path, self._affected_names[path])
        dependent_tests = [*self.old.get_tests(dependent) for dependent, _ in dependents]
        source_text = self.old.loader.read_text(path)
        if not self.old.get_tests(path) and any(
            test.source_text in source_text for test in dependent_tests
        ):
            return False
        return not names <= {test.names[-1] for test in dependent_tests}

    @cached_property
    def parsed_paths(self) -> list[str]:
        """The changed test code, apart from sample data, which may be invalid on purpose."""
        paths = self._test_code_paths
        return [path for path in paths if "fixtures/" not in path and "testdata/" not in path]

    def find_new_syntax_errors(self) -> Iterator[Violation]:
        """Yield a violation for each changed test file that has more syntax errors than before."""
        message = "this test code has a new syntax error, so its tests cannot be compared"
        for path in filter(self.old.tree.has_path, self.parsed_paths):
            old_lines, new_lines = (tree.find_syntax_error_lines(path) for tree in self._trees)
            if len(new_lines) > len(old_lines):
                finding = Finding(message, path, new_lines[0], "Fix the syntax.", path)
                yield Violation("unreadable-test", finding)

    @cached_property
    def _affected_names(self) -> dict[str, set[str]]:
        """For each file, the names whose behavior in it may have changed."""
        names_by_path = {}
        for path in self._test_code_paths:
            old, new = (Counter(tree.get_definitions(path)) for tree in self._trees)
            changed_names = {definition.name for definition in old ^ new}
            names_by_path[path] = self._add_dependent_names(path, changed_names)
        pending_paths = [path for path, names in names_by_path.items() if names]
        names_by_path |= {path: {ALL_TESTS} for path in self._iter_newly_aliased_paths()}
        while pending_paths:
            helper_path = pending_paths.pop()
            for path, names in self._iter_dependents(helper_path, names_by_path[helper_path]):
                previous_names = names_by_path.get(path, set())
                if not names <= previous_names:
                    names_by_path[path] = self._add_dependent_names(path, names | previous_names)
                    pending_paths.append(path)
        return names_by_path

    def _add_dependent_names(self, path: str, names: set[str]) -> set[str]:
        if not names:
            return names
        return self._get_reference_graph(path).add_dependent_names(names)

    def _build_reference_graph(self, path: str) -> ReferenceGraph:
        return ReferenceGraph(*tree.get_definitions(path) for tree in self._trees)

    def _iter_dependents(self, helper_path: str, names: set[str]) -> Iterator[tuple[str, set[str]]]:
        """Yield each file that may use the helper, with the subset of `names` that it uses."""
        return self._dependents.iter_dependents(
            helper_path, names and names & self._get_exported_names(helper_path)
        )

    def _find_exported_names(self, path: str) -> set[str]:
        """Return the names that `path` defines and that can affect other files."""
        definitions = (*tree.get_definitions(path) for tree in self._trees)
        exported_names = {name for name, _, is_import in definitions if not is_import}
        if self._may_contain_tests(path):
            rules = get_review_rules(path, self.languages)
            if not rules.has_inheritable_tests:
                tests = (*tree.get_tests(path) for tree in self._trees)
                exported_names -= {test.names[-1] for test in tests}
            if not rules.has_shared_setup(self.new.loader.read_text(path)):
                exported_names.discard(ALL_TESTS)
        return exported_names

    def _iter_newly_aliased_paths(self) -> Iterator[str]:
        """Yield the test code below each config file that now maps an import to a test double."""
        for prefix in map(get_scope_prefix, self._config_paths):
            for language in self.languages.list_language_names():
                rules = self.languages.get_language(language).review
                old_imports, new_imports = (
                    set(rules.find_aliased_imports(tree.loader, prefix)) for tree in self._trees
                )
                if new_imports - old_imports:
                    yield from self._list_test_code_below(prefix, language)

    def _iter_refiltered_paths(self) -> Iterator[str]:
        """Yield the test code below each config file whose test filters changed."""
        for config_path in self._config_paths:
            old_sets, new_sets = (
                set(tree.exclusions.get_filter_sets(config_path)) for tree in self._trees
            )
            test_groups = {
                filter_set.test_group
                for filter_set in old_sets ^ new_sets
                if any(filter_set.invocations)
            }
            for name in self.languages.list_language_names():
                language = self.languages.get_language(name)
                has_runner = any(runner.test_group in test_groups for runner in language.runners)
                if has_runner and language.semantics is not None:
                    yield from self._list_test_code_below(get_scope_prefix(config_path), name)

    def _list_test_code_below(self, directory_prefix: str, language: str) -> list[str]:
        paths = self.old.get_test_code_paths(language)
        return [path for path in paths if path.startswith(directory_prefix)]
