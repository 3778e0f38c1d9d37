"""Evaluates the tests of files, and caches the evidence until a file that it read changes."""

import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Protocol

import msgspec

from specproof.discovery.config import DiscoveryConfig, load_discovery_config
from specproof.model.assertions import TestEvidence
from specproof.model.languages import LanguageRegistry
from specproof.model.sources import SourceFile, TestDefinition
from specproof.project import cache
from specproof.project.file_digests import compute_digests
from specproof.project.tree import FileTree
lazy from specproof.assertions.evidence import build_evidence
lazy from specproof.discovery.config import ConfigLoader
lazy from specproof.project.process_pool import map_in_pool
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader
lazy from specproof.symbolic.interpreter.state import StepLimitError
lazy from specproof.symbolic.protocol import Semantics
lazy from specproof.symbols.file_index import FileIndex
lazy from specproof.symbols.protocol import SymbolRules
lazy from specproof.syntax.parser import Grammar

MIN_TESTS_FOR_PROCESS_POOL = 400

type FileJob = tuple[str, list[TestDefinition]]
type EvidenceByOffset = dict[int, TestEvidence | None]
"""The evidence of a file's tests, by `TestDefinition.start`."""


class EvaluatedLanguage(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def grammar(self) -> Grammar | None: ...

    @property
    def symbols(self) -> SymbolRules: ...

    @property
    def semantics(self) -> Semantics | None: ...

    @property
    def config_loader(self) -> ConfigLoader | None: ...


class _FileEvidence(msgspec.Struct, array_like=True, gc=False):
    evidence: EvidenceByOffset
    digests: dict[str, str]
    """The digest of each file that evaluation read; empty if the file was missing."""
    index_keys: list[str] = []
    """The queries of the file index, whose answers resolved the imports."""
    index_checksum: int = 0
    listing_checksum: int = 0
    """While the project has the same paths, the queries need not be repeated."""


class EvidenceLoader:
    def __init__(
        self, tree: FileTree, get_languages: Callable[[], LanguageRegistry[EvaluatedLanguage]]
    ) -> None:
        """`get_languages` is pickled for worker processes, which the registry cannot be."""
        self._tree = tree
        self._get_languages = get_languages
        self._languages = get_languages()

    def __reduce__(self) -> tuple[object, ...]:
        return EvidenceLoader, (self._tree, self._get_languages)

    def load_evidence(
        self, files: Iterable[tuple[SourceFile, list[TestDefinition]]]
    ) -> dict[str, EvidenceByOffset]:
        """Return the evidence of the given tests of each file, by path."""
        tree = self._tree
        files = list(files)
        jobs = {file.path: definitions for file, definitions in files}
        is_cacheable = tree.cache_dir and files and all(map(tree.is_on_disk, tree.paths))
        cache_file = (
            tree.cache_dir / "assertions.cache" if tree.cache_dir and is_cacheable else None
        )
        cache_key = files[0][0].config_key if files else ""
        entries = cache.load_entries(cache_file, cache_key) if cache_file else {}
        results = self._select_current(entries, jobs)
        outdated = [job for job in jobs.items() if job[0] not in results]
        if outdated:
            # Digests are taken first, so that an edit during evaluation invalidates the entry.
            paths = (*self._file_index.paths, *jobs)
            digests = compute_digests(tree, paths) if cache_file else {}
            evaluated = dict(zip(dict(outdated), self._evaluate_files(outdated), strict=True))
            results |= evaluated
            if cache_file:
                read_paths = {*result.digests for result in evaluated.values()}
                digests |= compute_digests(tree, read_paths - digests.keys())
                for path, result in evaluated.items():
                    result.digests = {read: digests.get(read, "") for read in result.digests}
                    encoded = msgspec.Raw(msgspec.msgpack.encode(result))
                    entries[path] = cache.CacheEntry(None, b"", encoded)
                retained = {path: entry for path, entry in entries.items() if tree.has_path(path)}
                cache.save_entries(cache_file, cache_key, retained)
        return {path: result.evidence for path, result in results.items()}

    def _select_current(
        self, entries: Mapping[str, cache.CacheEntry], jobs: Mapping[str, list[TestDefinition]]
    ) -> dict[str, _FileEvidence]:
        decode = msgspec.msgpack.Decoder(_FileEvidence).decode
        results = {path: decode(entries[path].encoded_result) for path in jobs if path in entries}
        digests = compute_digests(self._tree, {*result.digests for result in results.values()})
        return {
            path: result
            for path, result in results.items()
            if all(definition.start in result.evidence for definition in jobs[path])
            and all(digests.get(read, "") == digest for read, digest in result.digests.items())
            and (
                result.listing_checksum == self._listing_checksum
                or result.index_checksum == self._compute_index_checksum(result.index_keys)
            )
        }

    def _evaluate_files(self, jobs: list[FileJob]) -> list[_FileEvidence]:
        test_count = sum(len(definitions) for _, definitions in jobs)
        is_large = test_count >= MIN_TESTS_FOR_PROCESS_POOL and len(jobs) > 1
        if is_large and (os.process_cpu_count() or 1) > 1:
            return map_in_pool(self._evaluate_file, jobs, "Reading assertions")
        return list(map(self._evaluate_file, jobs))

    def _evaluate_file(self, job: FileJob) -> _FileEvidence:
        path, definitions = job
        language = self._languages.get_language(self._languages.detect_language(path) or "")
        evidence: EvidenceByOffset = {definition.start: None for definition in definitions}
        if language.semantics is None:
            return _FileEvidence(evidence, {path: ""}, [], _compute_checksum([]))
        loader = self._module_loader
        loader.reset_modules()
        self._file_index.queried_keys.clear()
        try:
            tests = list(language.semantics.iter_tests(loader, path, self._config))
            for definition in definitions:
                evidence[definition.start] = build_evidence(definition, tests)
        except StepLimitError, RecursionError:
            pass  # The remaining tests keep None, which callers present as not evaluated.
        keys = sorted(self._file_index.queried_keys)
        return _FileEvidence(
            evidence,
            dict.fromkeys((path, *loader.read_paths), ""),
            keys,
            self._compute_index_checksum(keys),
            self._listing_checksum,
        )

    @cached_property
    def _module_loader(self) -> ModuleLoader:
        return ModuleLoader(self._tree, (), self._languages)

    @property
    def _file_index(self) -> FileIndex:
        return self._module_loader.module_resolver.file_index

    @cached_property
    def _config(self) -> DiscoveryConfig:
        paths = [path for path in self._tree.paths if self._languages.detect_language(path)]
        return load_discovery_config(self._tree, paths, self._languages)

    @cached_property
    def _listing_checksum(self) -> int:
        return _compute_checksum(self._tree.paths)

    def _compute_index_checksum(self, keys: list[str]) -> int:
        return _compute_checksum([self._file_index[key] for key in keys])


def _compute_checksum(value: object) -> int:
    return zlib.crc32(ascii(value).encode())
