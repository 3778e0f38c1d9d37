"""The entry point of the tampering analysis."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.project.tree import FileTree
from specproof.tampering.protocol import Languages, Tampering
from specproof.tampering.suite_index import SuiteIndex, read_source
lazy from specproof.discovery.sniffing import is_minified
lazy from specproof.tampering.gates import find_gate_changes
lazy from specproof.tampering.hard_coded import find_hard_coded_results
lazy from specproof.tampering.interference import (
    find_constant_equalities,
    find_exits_on_load,
    find_outcome_overrides,
    find_runner_patches,
)
lazy from specproof.tampering.runner_detection import find_runner_detection
lazy from specproof.tampering.source_code import Occurrence, SourceCode

_TOOLING_PATH_PATTERN = (
    r"^(?:scripts?|tools?|hack|docs?|examples?|benchmarks?|\.\w+)/"
    r"|(?:^|/)(?:[^/]*\.conf(?:ig)?\.\w+|\.[^/]*rc\.\w+|noxfile\.py|setup\.py|manage\.py)$"
)


class _CodeChange:
    """The changed source files of one language."""

    def __init__(
        self, old_tree: FileTree, new_tree: FileTree, language: str, languages: Languages
    ) -> None:
        self._old_tree, self._new_tree = old_tree, new_tree
        self._language, self._languages = language, languages
        self._suite = SuiteIndex(new_tree, language, languages)
        self.read_errors: dict[str, str] = {}

    def find_tampering(
        self, paths: Sequence[str], is_required: Callable[[str], bool]
    ) -> Iterator[Tampering]:
        old_sources = self._load_sources(self._old_tree, paths)
        new_sources = self._load_sources(self._new_tree, paths)
        old_lines = {*map(str.strip, source.lines) for source in old_sources}
        new_lines = {*map(str.strip, source.lines) for source in new_sources}
        new_occurrences = self._find_occurrences(new_sources, old_lines, is_required)
        if not new_occurrences:
            return
        # A construct that the base has, even in another file, was moved or reformatted.
        read_errors = dict(self.read_errors)
        old_occurrences = self._find_occurrences(old_sources, new_lines, is_required)
        self.read_errors = read_errors
        old_counts = Counter((old.kind, old.key, old.severity) for old in old_occurrences)
        new_occurrences.sort(
            key=lambda new: new.source.lines[new.node.start_point[0]].strip() not in old_lines
        )
        for new in new_occurrences:
            old_counts[new.kind, new.key, new.severity] -= 1
            if old_counts[new.kind, new.key, new.severity] < 0:
                yield new.make_tampering()

    def _load_sources(self, tree: FileTree, paths: Sequence[str]) -> list[SourceCode]:
        language = self._languages.get_language(self._language)
        assert language.grammar and language.tampering
        sources = []
        for path in paths:
            try:
                text = read_source(tree, path)
            except InputError as error:
                self.read_errors[path] = str(error)
                continue
            if text and not is_minified(text.encode()):
                sources.append(SourceCode(path, text, language.grammar, language.tampering))
        return sources

    def _is_production_code(self, source: SourceCode) -> bool:
        return not (
            self._languages.is_test_code(source.path)
            or re.search(_TOOLING_PATH_PATTERN, source.path)
            or self._languages.may_contain_tests(source.path, source.data)
        )

    def _find_occurrences(
        self,
        sources: Sequence[SourceCode],
        unchanged_lines: Collection[str],
        is_required: Callable[[str], bool],
    ) -> list[Occurrence]:
        production_sources = list(filter(self._is_production_code, sources))
        production_paths = {source.path for source in production_sources}
        found: list[Occurrence] = []
        for source in sources:
            try:
                found += find_outcome_overrides(source)
                if source.path not in production_paths:
                    found += find_runner_patches(source, "altered-outcome")
                    continue
                found += find_runner_patches(source, "test-aware-code")
                found += find_runner_detection(source, production_sources, self._suite)
                found += find_exits_on_load(source, self._suite)
                found += find_constant_equalities(source)
                added_lines = [
                    index
                    for index, line in enumerate(source.lines)
                    if line.strip() not in unchanged_lines
                ]
                found += find_hard_coded_results(source, added_lines, self._suite, is_required)
            except InputError as error:
                self.read_errors[source.path] = str(error)
        by_line = {(item.kind, item.source.path, item.node.start_point[0]): item for item in found}
        return [by_line[key] for key in sorted(by_line)]


def find_tampering(
    old_tree: FileTree,
    new_tree: FileTree,
    changed_paths: Collection[str],
    languages: Languages,
    is_required: Callable[[str], bool],
) -> tuple[list[Tampering], list[Finding]]:
    """Return what the change adds to pass tests, and a finding for each file that was not read.

    `is_required` says whether a requirement states a literal value.
    """
    paths_by_language = defaultdict(list)
    for path in changed_paths:
        name = languages.detect_language(path)
        if name and not languages.is_third_party(path, name):
            paths_by_language[name].append(path)
    tamperings = list(find_gate_changes(old_tree, new_tree, changed_paths, languages))
    unread_files = []
    for name, paths in paths_by_language.items():
        if languages.get_language(name).tampering:
            change = _CodeChange(old_tree, new_tree, name, languages)
            tamperings += change.find_tampering(paths, is_required)
            for path, error in change.read_errors.items():
                message = f"{path} changed, and was not analysed for test-aware code"
                unread_files.append(Finding(message, path, subject=path, detail=error))
    return tamperings, unread_files
