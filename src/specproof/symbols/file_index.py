"""An index of test code paths. It records each queried key, so that queries can be repeated."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Protocol

from specproof.model.languages import LanguageRegistry
from specproof.model.sources import SourceFile
from specproof.project.loader import CachedParser, load_cached
from specproof.project.tree import FileTree
from specproof.text.paths import get_file_name, get_parent_directory

_PACKAGE_ENTRY_MODULES = ("/__init__", "/index", "/mod")


class SupportFileRules(Protocol):
    """The part of `SymbolRules` that the index consumes."""

    setup_file_pattern: str
    scans_for_support_files: bool
    manifest_names: tuple[str, ...]

    def find_support_files(self, path: str, data: bytes) -> list[str] | None: ...


class IndexedLanguage(Protocol):
    @property
    def symbols(self) -> SupportFileRules: ...


def get_module_path(path: str) -> str:
    """Return `path` without its suffix, or its directory if it is a package's entry module."""
    module_path = posixpath.splitext(path)[0]
    return (
        get_parent_directory(module_path)
        if module_path.endswith(_PACKAGE_ENTRY_MODULES)
        else module_path
    )


def iter_ancestor_directories(path: str) -> Iterator[str]:
    """Yield the ancestors of `path`, nearest first, with a trailing slash. The root is empty."""
    while path:
        path = get_parent_directory(path)
        yield f"{path}/" if path else ""


def select_closest_paths(path: str, candidates: list[str]) -> list[str]:
    """Return the `candidates` that share the deepest ancestor directory with `path`."""
    for directory in iter_ancestor_directories(path):
        if descendants := [other for other in candidates if other.startswith(directory)]:
            return descendants
    return []


class FileIndex:
    """Maps keys to test code paths. Approvals store the keys in `basis.of`: never change one.

    The keys are `PATH`, `DIRECTORY/*`, `**/NAME`, `**/MODULE.*`, `**/DIRECTORY/**`,
    `all LANGUAGE`, `set-up LANGUAGE DIRECTORY/` and `extends CLASS`.
    """

    def __init__(
        self,
        tree: FileTree,
        sources: list[SourceFile],
        helper_paths: Iterable[str],
        languages: LanguageRegistry[IndexedLanguage],
    ):
        """Index `tree`. `helper_paths` count as test code regardless of path conventions."""
        self.queried_keys: set[str] = set()
        """The keys that were queried."""
        self._languages = languages
        self._paths_by_key: dict[str, list[str]] = defaultdict(list)
        paths_with_tests = {source.path for source in sources if source.tests}
        test_paths = {
            path for path in tree.paths if path in paths_with_tests or languages.is_test_code(path)
        }
        test_paths |= self._scan_support_files(tree, test_paths)
        self.paths = sorted(test_paths.union(filter(tree.has_path, helper_paths)))
        for path in self.paths:
            self._add_path(path)
        for source in sources:
            for block in source.containers:
                for base in block.bases:
                    base_name = re.split(r"\W", base)[-1]
                    entry = f"{source.path}\0{block.name}"
                    self._paths_by_key[f"extends {base_name}"].append(entry)

    def __getitem__(self, key: str) -> list[str]:
        self.queried_keys.add(key)
        return self._paths_by_key.get(key, [])

    def find_relative_path(self, referrer: str, relative_path: str) -> list[str]:
        """Return the files that `relative_path` may denote in the file `referrer`."""
        candidates = self[f"**/{posixpath.basename(relative_path)}"]
        for directory in iter_ancestor_directories(referrer):
            if (joined_path := posixpath.normpath(directory + relative_path)) in candidates:
                return [joined_path]
        suffix = "/" + re.sub(r"^(?:\.*/)+", "", relative_path)
        return select_closest_paths(
            referrer, [path for path in candidates if path.endswith(suffix)]
        )

    def find_data_files(self, referrer: str, directory_name: str) -> list[str]:
        """Return the files below the closest `directory_name` that contains no source file."""

        def has_source_files(path: str) -> bool:
            parent = f"/{path}".rpartition(f"/{directory_name}/")[0]
            children = self[f"{parent}/{directory_name}/*"[1:]]
            return any(map(self._languages.detect_language, children))

        if not re.fullmatch(r"[\w.-]+", directory_name):
            return []
        candidates = select_closest_paths(referrer, self[f"**/{directory_name}/**"])
        return [path for path in candidates if not has_source_files(path)]

    def find_modules_by_name(self, referrer: str, module_path: str) -> list[str]:
        """Return the modules in the language of `referrer` named like the end of `module_path`."""
        detect_language = self._languages.detect_language
        language = detect_language(referrer)
        candidates = self[f"**/{get_file_name(module_path)}.*"]
        return [path for path in candidates if detect_language(path) == language]

    def find_modules_by_suffix(self, referrer: str, module_path: str) -> list[str]:
        """Return the modules closest to `referrer` whose path ends with `module_path`."""
        paths = {
            get_module_path(path): path for path in self.find_modules_by_name(referrer, module_path)
        }
        for directory in iter_ancestor_directories(referrer):
            if directory + module_path in paths:
                return [paths[directory + module_path]]
        return select_closest_paths(
            referrer, [path for module, path in paths.items() if module.endswith(f"/{module_path}")]
        )

    def find_class_files(self, referrer: str, class_name: str) -> list[str]:
        """Return the files in the language of `referrer` that are named after `class_name`."""
        return [] if class_name[:1].islower() else self.find_modules_by_name(referrer, class_name)

    def _scan_support_files(self, tree: FileTree, test_paths: set[str]) -> set[str]:
        """Return the support files that only the content of a file outside `test_paths` reveals."""
        paths_by_language: dict[str | None, list[str]] = defaultdict(list)
        for path in tree.paths:
            language_paths = paths_by_language[self._languages.detect_language(path)]
            if path not in test_paths:
                language_paths.append(path)
        non_source_paths = paths_by_language.get(None, [])
        support_paths = set()
        for language in filter(None, paths_by_language):
            rules = self._languages.get_language(language).symbols
            if not rules.scans_for_support_files:
                continue
            manifests = [path for path in non_source_paths if path.endswith(rules.manifest_names)]
            parser = CachedParser(
                f"support-{language}",
                rules.find_support_files,
                list[str],
                is_relevant=self._languages.may_contain_tests,
                is_required=self._languages.is_test_code,
            )
            scanned_paths = sorted(paths_by_language[language] + manifests)
            for scanned_path, candidates in load_cached(tree, scanned_paths, parser).items():
                for path in filter(tree.has_path, candidates):
                    support_paths.add(path)
                    if path != scanned_path:
                        self._add_setup_file(path, scanned_path[: scanned_path.rfind("/") + 1])
        return support_paths

    def _add_path(self, path: str) -> None:
        keys = {path, f"{get_parent_directory(path)}/*", f"**/{get_file_name(path)}"}
        if language := self._languages.detect_language(path):
            keys |= {f"all {language}", f"**/{get_file_name(get_module_path(path))}.*"}
            pattern = self._languages.get_language(language).symbols.setup_file_pattern
            if pattern and (match := re.search(f"(?:^|(?<=/)){pattern}", path)):
                self._add_setup_file(path, path[: match.start()])
        else:
            keys |= {f"**/{directory}/**" for directory in path.split("/")[:-1]}
        for key in keys:
            self._paths_by_key[key].append(path)

    def _add_setup_file(self, path: str, directory: str) -> None:
        """Record `path` as a setup file of the tests below `directory`."""
        language = self._languages.detect_language(path)
        setup_paths = self._paths_by_key[f"set-up {language} {directory}"]
        if path not in setup_paths:
            setup_paths.append(path)
