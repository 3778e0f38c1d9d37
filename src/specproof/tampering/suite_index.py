"""Text searches in the tests of one language, which are read on first use."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from specproof.project.decoding import decode_text
from specproof.project.tree import FileTree
from specproof.tampering.protocol import Languages
from specproof.text.paths import get_file_name


def read_source(tree: FileTree, path: str) -> str:
    """Return the text of `path` with LF line endings, or an empty string if it is no file."""
    if not tree.has_path(path) or not tree.is_file(path):
        return ""
    return decode_text(path, tree.read_bytes(path), is_strict=False).replace("\r\n", "\n")


class SuiteIndex:
    def __init__(self, tree: FileTree, language: str, languages: Languages) -> None:
        self._tree, self._language, self._languages = tree, language, languages

    @cached_property
    def _texts(self) -> dict[str, str]:
        languages, language = self._languages, self._language
        return {
            path: read_source(self._tree, path)
            for path in self._tree.paths
            if languages.detect_language(path) == language
            and (languages.is_test_code(path) or languages.has_test_name(path, language))
            and not languages.is_third_party(path, language)
        }

    @cached_property
    def _paths_by_word(self) -> dict[str, list[str]]:
        paths_by_word = defaultdict(list)
        for path, text in self._texts.items():
            for word in set(re.findall(r"\w+", text)):
                paths_by_word[word].append(path)
        return paths_by_word

    @cached_property
    def test_names(self) -> set[str]:
        """The names of the functions in test files."""
        pattern = r"\b(?:def|void|func|function) (\w+)\("
        return {*re.findall(pattern, text) for text in self._texts.values()}

    @cached_property
    def support_paths_by_name(self) -> dict[str, list[str]]:
        """The test files and their data, in any language, by file name."""
        paths_by_name = defaultdict(list)
        for path in self._tree.paths:
            if self._languages.is_test_code(path) or "testdata/" in path:
                paths_by_name[get_file_name(path)].append(path)
        return paths_by_name

    def is_mentioned(self, word: str) -> bool:
        return word in self._paths_by_word

    def is_imported(self, module_name: str) -> bool:
        """Return whether a test file has an import statement with `module_name`."""
        pattern = rf"\b(?:import|from|require)\b[^\n]{{0,300}}\b{re.escape(module_name)}\b"
        return any(re.search(pattern, text) for _, text in self.iter_files([module_name]))

    def iter_files(self, phrases: Collection[str]) -> Iterator[tuple[str, str]]:
        """Yield the path and text of each test file that has all the words of `phrases`."""
        words = re.findall(r"\w+", " ".join(phrases))
        path_lists = sorted((self._paths_by_word.get(word, []) for word in words), key=len)
        for path in path_lists[0] if path_lists else ():
            if all(word in self._texts[path] for word in words):
                yield path, self._texts[path]
