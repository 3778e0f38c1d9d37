"""Resolves base classes across files, to find which classes run the tests of which others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Protocol

from msgspec import Struct

from specproof.model.languages import LanguageRegistry
from specproof.model.sources import SourceFile, TestDefinition

_MAX_INHERITANCE_DEPTH = 50

type BlockKey = tuple[str, int]
"""A file's path, and the index of one of its blocks."""


class _ClassNaming(Protocol):
    @property
    def class_namespace(self) -> str: ...


class InheritanceLanguage(Protocol):
    """What base class resolution needs from a language."""

    @property
    def reporting(self) -> _ClassNaming: ...


class Subclass(Struct, gc=False):
    """A block that runs another block's tests."""

    file: SourceFile
    block_index: int
    overridden_names: frozenset[str]
    """The tests that it, or a nearer base, redefines."""
    is_leaf: bool
    """It has no subclass. An intermediate class is often not run itself."""


type SubclassMap = Mapping[BlockKey, list[Subclass]]


def find_subclasses(
    files: list[SourceFile], languages: LanguageRegistry[InheritanceLanguage]
) -> SubclassMap:
    """Return the direct and indirect subclasses of each block in `files` that has any."""
    derived_blocks = [
        (file, index)
        for file in files
        for index, block in enumerate(file.containers)
        if block.bases
    ]
    if not derived_blocks:
        return {}
    hierarchy = _ClassHierarchy(files, languages)
    ancestor_lists = [
        hierarchy.list_ancestors((file.path, index)) for file, index in derived_blocks
    ]
    base_keys = {*ancestors for ancestors in ancestor_lists}
    subclasses: dict[BlockKey, list[Subclass]] = defaultdict(list)
    for (file, index), ancestors in zip(derived_blocks, ancestor_lists, strict=True):
        key = (file.path, index)
        overridden_names = frozenset[str]()
        for descendant, ancestor in zip([key, *ancestors], ancestors, strict=False):
            if not file.containers[index].has_string_title:
                overridden_names |= hierarchy.get_defined_names(descendant)
            subclasses[ancestor].append(
                Subclass(file, index, overridden_names, key not in base_keys)
            )
    return dict(subclasses)


def iter_inheriting_subclasses(
    subclasses: SubclassMap, file: SourceFile, test: TestDefinition
) -> Iterator[tuple[Subclass, int]]:
    """Yield each subclass that runs `test`, with the index of the block in `file` it extends."""
    base_index = test.container_index
    while base_index >= 0:
        for subclass in subclasses.get((file.path, base_index), ()):
            if base_index != test.container_index or test.name not in subclass.overridden_names:
                yield subclass, base_index
        base_index = file.containers[base_index].parent


def count_common_directories(first_path: str, second_path: str) -> int:
    """Return the number of leading directories that the two file paths share."""
    pairs = zip(first_path.split("/")[:-1], second_path.split("/")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


class _ClassHierarchy:
    def __init__(
        self, files: list[SourceFile], languages: LanguageRegistry[InheritanceLanguage]
    ) -> None:
        self._files = {file.path: file for file in files}
        self._namespaces = {
            language: languages.get_language(language).reporting.class_namespace or language
            for language in {file.language for file in files if file.containers}
        }
        self._definitions: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(dict)
        """The block indexes in each file, by namespace and class name."""
        for file in files:
            for index, block in enumerate(file.containers):
                if not (block.has_string_title and block.collected):
                    indexes_by_path = self._definitions[self._namespaces[file.language], block.name]
                    indexes_by_path.setdefault(file.path, []).append(index)
        self._ancestors: dict[BlockKey, list[BlockKey]] = {}
        self._defined_names: dict[str, dict[int, set[str]]] = {}
        self._nearest_paths: dict[tuple[str, str, str], list[str]] = {}

    def list_ancestors(self, key: BlockKey, depth: int = 0) -> list[BlockKey]:
        """Return the ancestors of `key`, nearest first; a shared base follows its subclasses."""
        if key not in self._ancestors:
            self._ancestors[key] = []  # Terminates an inheritance cycle.
            path, index = key
            file = self._files[path]
            ancestors: list[BlockKey] = []
            for base_name in file.containers[index].bases if depth < _MAX_INHERITANCE_DEPTH else ():
                for base in self._resolve_base(base_name, file, index):
                    ancestors += (base, *self.list_ancestors(base, depth + 1))
            last_occurrences = dict.fromkeys(reversed(ancestors))
            self._ancestors[key] = [base for base in reversed(last_occurrences) if base != key]
        return self._ancestors[key]

    def get_defined_names(self, key: BlockKey) -> set[str]:
        """Return the test names that the block `key` defines or unsets."""
        path, block_index = key
        if path not in self._defined_names:
            names_by_block = self._defined_names[path] = defaultdict(set)
            for index, block in enumerate(self._files[path].containers):
                names_by_block[index].update(block.overridden_tests)
            for test in self._files[path].tests:
                names_by_block[test.container_index].add(test.name)
        return self._defined_names[path][block_index]

    def _resolve_base(
        self, base_name: str, file: SourceFile, subclass_index: int
    ) -> list[BlockKey]:
        """Return the blocks that `base_name` denotes: in `file`, else the best-ranked elsewhere."""
        qualifier, name = "", base_name
        if not file.containers[subclass_index].has_string_title:
            qualifier, _, name = base_name.replace("::", ".").rpartition(".")
        indexes_by_path = self._definitions.get((self._namespaces[file.language], name), {})
        local_indexes = [
            index
            for index in indexes_by_path.get(file.path, ())
            if index != subclass_index and (not qualifier or _is_nested_in(file, index, qualifier))
        ]
        if local_indexes:
            parent = file.containers[subclass_index].parent
            nearest_index = max(
                local_indexes,
                key=lambda index: (
                    file.containers[index].parent == parent,
                    index < subclass_index,
                    index,
                ),
            )
            return [(file.path, nearest_index)]
        directory = file.path.rpartition("/")[0]
        cache_key = (base_name, directory, file.path if file.path in indexes_by_path else "")
        if cache_key not in self._nearest_paths:
            ranks = {
                path: _rank_base(self._files[path], indexes[-1], file, qualifier)
                for path, indexes in indexes_by_path.items()
                if path != file.path
            }
            top_rank = max(ranks.values(), default=None)
            self._nearest_paths[cache_key] = sorted(
                path for path, rank in ranks.items() if rank == top_rank
            )
        return [
            (path, indexes_by_path[path][-1])
            for path in self._nearest_paths[cache_key]
            if path in indexes_by_path
        ]


def _rank_base(
    base_file: SourceFile, base_index: int, subclass_file: SourceFile, qualifier: str
) -> tuple[bool, bool, bool, int]:
    """Return the evidence, strongest first, that `subclass_file` extends this candidate base."""
    module = base_file.path.rpartition(".")[0].replace("/", ".").removesuffix(".__init__")
    matches_qualifier = f".{base_file.package or module}".endswith(f".{qualifier}")
    owner = qualifier.rpartition(".")[2]
    path_segments = base_file.path.replace(".", "/").split("/")
    matches_owner = owner in path_segments or _is_nested_in(base_file, base_index, owner)
    return (
        bool(qualifier) and matches_qualifier,
        bool(owner) and matches_owner,
        base_file.package == subclass_file.package,
        count_common_directories(base_file.path, subclass_file.path),
    )


def _is_nested_in(file: SourceFile, block_index: int, qualifier: str) -> bool:
    """Return whether the block's parent has the last name in `qualifier`."""
    parent = file.containers[block_index].parent
    return parent >= 0 and file.containers[parent].name == qualifier.rpartition(".")[2]
