"""Finds the test files that may use a helper file, without a scan of all files for each helper."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from specproof.review.analyzed_tree import AnalyzedTree
from specproof.review.protocol import Languages, get_review_rules
from specproof.review.support_definitions import ALL_TESTS, extract_identifiers
from specproof.text.paths import get_parent_directory

_MAX_SCANS = 20
"""An index of all words costs about as much as this many searches for one word."""
_BASE_CLASS_PATTERN = r"(?:extends|implements)([\w\s,.<>]*)"
_UNKNOWN_BASE_PATTERN = r"(?m)^class \w+\((?!\w*\.?TestCase\))"


class DependentFinder:
    def __init__(self, old: AnalyzedTree, new: AnalyzedTree, languages: Languages) -> None:
        self._old, self._new, self._languages = old, new, languages
        self._scan_count = 0
        self._get_users = cache(self._list_users)
        self._get_words = cache(lambda path: extract_identifiers(old.loader.read_text(path)))
        self._get_base_names = cache(self._find_base_names)
        self._get_paths_by_word = cache(self._index_by_word)
        self._get_paths_by_directory = cache(self._index_by_directory)
        self._get_paths_by_setup_file = cache(self._index_by_setup_file)

    def iter_dependents(self, helper_path: str, names: set[str]) -> Iterator[tuple[str, set[str]]]:
        """Yield each file that may use the helper, with the subset of its `names` that it uses."""
        import_name = get_review_rules(helper_path, self._languages).get_import_name(helper_path)
        implicit_names = names & {ALL_TESTS, "default"}
        for path in self._get_users(helper_path) if names else ():
            base_names = self._get_base_names(path)
            # A subclass runs tests and helpers that it never names.
            if base_names is None or import_name in base_names:
                yield path, names
            else:
                yield path, (names & self._get_words(path)) | implicit_names

    def _find_base_names(self, path: str) -> set[str] | None:
        """Return the names that the classes in `path` extend, or None if any module may be one."""
        text = self._old.loader.read_text(path)
        if "class " in text and re.search(_UNKNOWN_BASE_PATTERN, text):
            return None
        return extract_identifiers(" ".join(re.findall(_BASE_CLASS_PATTERN, text)))

    def _list_users(self, helper_path: str) -> list[str]:
        rules = get_review_rules(helper_path, self._languages)
        language = self._languages.detect_language(helper_path)
        if rules.is_directory_private(helper_path):
            paths = self._get_paths_by_directory(language)[get_parent_directory(helper_path)]
        else:
            import_name = rules.get_import_name(helper_path)
            pattern = rules.reference_prefix_pattern + rb"\b%b\b" % re.escape(import_name.encode())
            paths = [
                path
                for path in self._list_mentioning_paths(language, import_name)
                if re.search(pattern, self._old.loader.read_bytes(path))
            ]
            paths += self._get_paths_by_setup_file(language)[helper_path]
        return [path for path in dict.fromkeys(paths) if path != helper_path]

    def _list_mentioning_paths(self, language: str | None, name: str) -> list[str]:
        self._scan_count += 1
        paths = self._old.get_test_code_paths(language)
        if self._scan_count > _MAX_SCANS and (words := extract_identifiers(name)):
            paths = min((self._get_paths_by_word(language)[word] for word in words), key=len)
        encoded_name = name.encode()
        return [path for path in paths if encoded_name in self._old.loader.read_bytes(path)]

    def _index_by_word(self, language: str | None) -> dict[str, list[str]]:
        paths = self._old.get_test_code_paths(language)
        return _group_paths((word, path) for path in paths for word in self._get_words(path))

    def _index_by_directory(self, language: str | None) -> dict[str, list[str]]:
        paths = self._old.get_test_code_paths(language)
        return _group_paths((get_parent_directory(path), path) for path in paths)

    def _index_by_setup_file(self, language: str | None) -> dict[str, list[str]]:
        return _group_paths(
            (setup_path, path)
            for path in self._old.get_test_code_paths(language)
            for tree in (self._old, self._new)
            for setup_path in tree.loader.module_resolver.find_setup_files(path)
        )


def _group_paths(entries: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    paths_by_key = defaultdict(list)
    for key, path in entries:
        paths_by_key[key].append(path)
    return paths_by_key
