"""Opens a project, and loads its specs, test sources and JUnit reports through the cache."""

import glob
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from specproof.discovery.config import DiscoveryConfig, load_discovery_config
from specproof.languages import registry
from specproof.languages.registry import detect_language, may_contain_tests
from specproof.model.errors import InputError
from specproof.model.limits import MAX_SPEC_BYTES
from specproof.model.results import JUnitReport
from specproof.model.sources import SourceFile
from specproof.model.specs import MarkdownFile, Spec
from specproof.project.globs import make_path_matcher
from specproof.project.loader import CachedParser, load_cached, make_unreadable_error
from specproof.project.paths import SETTINGS_FILE, find_git_root
from specproof.project.project import Project
from specproof.project.settings import Settings
from specproof.specs.keys import assign_keys
lazy from specproof.discovery.source_file import discover_tests
lazy from specproof.junit.parser import parse_report
lazy from specproof.rules.catalog import validate_rule_names
lazy from specproof.specs.discovery import classify_path, is_probable_spec
lazy from specproof.specs.parser import parse_markdown_file
lazy from specproof.specs.selection import select_documents
lazy from specproof.text.close_matches import format_suggestion

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")


def open_project(directory: str | Path, *, use_cache: bool = True) -> Project:
    """Open the project that contains `directory`, and validate its settings.

    Relative paths in later options are resolved against `directory`.
    """
    if not Path(directory).is_dir():
        raise InputError(f"{directory} is not a directory")
    project = Project.open(Path(directory), use_cache=use_cache)
    if project.settings.severity or project.settings.path_severity:
        validate_rule_names(project.settings, project.settings_path)
    return project


def read_specs(project: Project, spec_names: Iterable[str] = ()) -> list[Spec]:
    """Return every spec, sorted by path. A file in `spec_names` is a spec whatever its content."""
    return collect_specs(read_documents(project, spec_names))


def collect_specs(documents: dict[str, MarkdownFile]) -> list[Spec]:
    """Return the specs among `documents`, sorted by path and with their keys assigned."""
    specs = [document.spec for _, document in sorted(documents.items()) if document.spec]
    assign_keys(specs)
    return specs


def read_documents(project: Project, spec_names: Iterable[str] = ()) -> dict[str, MarkdownFile]:
    """Return the parsed Markdown files by path, including any file in `spec_names`."""
    settings, tree = project.settings, project.tree
    markdown_paths = [
        path for path in _list_included_paths(project) if path.lower().endswith(MARKDOWN_SUFFIXES)
    ]
    explicit_paths = dict.fromkeys(_match_configured_specs(project, markdown_paths))
    other_paths = [path for path in markdown_paths if path not in explicit_paths]
    documents = _read_markdown(project, other_paths, is_explicit=False)
    if settings.specs:
        for document in documents.values():
            document.spec, document.is_excluded = None, False
    elif any(document.rank != "spec" for document in documents.values()):
        select_documents(documents)
    for path in map(project.get_relative_path, spec_names):
        if tree.is_file(path) and not (path in documents and documents[path].spec):
            explicit_paths[path] = None
    return documents | _read_markdown(project, list(explicit_paths), is_explicit=True)


def select_specs(specs: list[Spec], project: Project, spec_names: Sequence[str]) -> list[Spec]:
    """Return the `specs` that match `spec_names` (keys, files or directories); all if empty."""
    if not specs and not spec_names:
        raise InputError(
            f"no spec found in {project.root}: no Markdown file there has acceptance criteria. "
            "Name one, set `specs` in specproof.toml, or start one with `specproof new KEY`"
        )
    selected_paths: set[str] = set()
    paths_by_key = {spec.key.casefold(): spec.path for spec in specs}
    for name in spec_names:
        if name.casefold() in paths_by_key:
            selected_paths.add(paths_by_key[name.casefold()])
            continue
        path = project.get_relative_path(name)
        prefix = "" if path == "." else f"{path}/"
        paths = [spec.path for spec in specs if spec.path == path or spec.path.startswith(prefix)]
        if not paths:
            hint = format_suggestion(name, [*(spec.key, spec.path) for spec in specs])
            raise InputError(f"no spec has the path or key {name}. {hint}")
        selected_paths.update(paths)
    return [spec for spec in specs if spec.path in selected_paths] if spec_names else specs


def read_sources(project: Project) -> list[SourceFile]:
    """Return the parsed files that contain tests or tags."""
    paths = _list_source_paths(project)
    config = load_discovery_config(project.tree, paths, registry)
    parser = CachedParser(
        "tests",
        partial(_parse_source, config),
        SourceFile,
        repr(config),
        is_relevant=may_contain_tests,
        is_required=partial(_is_test_path, config),
    )
    files = list(_deduplicate_symlinks(project, load_cached(project.tree, paths, parser)).values())
    for file in files:
        file.config_key = parser.cache_key
    return files


def read_discovery_config(project: Project) -> DiscoveryConfig:
    """Return the configuration with which `read_sources` finds tests."""
    return load_discovery_config(project.tree, _list_source_paths(project), registry)


def _list_source_paths(project: Project) -> list[str]:
    return [path for path in _list_included_paths(project) if detect_language(path)]


def read_reports(project: Project, patterns: Sequence[str]) -> list[JUnitReport]:
    """Return the JUnit reports that match `patterns`, each of which must match at least one.

    A pattern is a file, a directory or a glob, relative to the project root.
    """
    paths_by_pattern = {pattern: expand_report_pattern(project, pattern) for pattern in patterns}
    paths = sorted({*pattern_paths for pattern_paths in paths_by_pattern.values()})
    if invalid_paths := [path for path in paths if not project.tree.get_stat(path)]:
        raise InputError(f"{invalid_paths[0]} is a broken link, or not a regular file")
    reports = load_cached(
        project.tree, paths, CachedParser("reports", _parse_report, JUnitReport, is_streaming=True)
    )
    for pattern, pattern_paths in paths_by_pattern.items():
        if not pattern_paths:
            raise InputError(f"{pattern}: no such JUnit report. Did the tests run and write it?")
        if reports.keys().isdisjoint(pattern_paths):
            raise InputError(
                f"{pattern}: no JUnit report; {pattern_paths[0]} contains no test results"
            )
    return list(reports.values())


def expand_report_pattern(project: Project, pattern: str) -> list[str]:
    root = project.root
    if (root / pattern).is_file():
        return [project.get_relative_path(root / pattern)]
    glob_pattern = glob.escape(pattern) if (root / pattern).is_dir() else pattern
    queue = glob.glob(glob_pattern, root_dir=root, recursive=True, include_hidden=True)
    report_paths, visited_directories = set(), set()
    # os.walk would silently skip a symlinked or unreadable directory.
    for entry in queue:
        path = root / entry
        if not path.is_dir():
            if path.suffix.lower() == ".xml":
                report_paths.add(project.get_relative_path(path))
        elif (real_path := path.resolve()) not in visited_directories:
            visited_directories.add(real_path)
            queue += [os.path.join(entry, name) for name in sorted(os.listdir(path))]
    return sorted(report_paths)


def _list_included_paths(project: Project) -> list[str]:
    """Return the paths that `exclude` does not match. Reject a tree that is incomplete."""
    tree, is_excluded = project.tree, make_path_matcher(project.settings.exclude)
    for path in tree.paths:
        # Other code takes the absence of these files to mean that the project has none.
        if path.startswith((SETTINGS_FILE, "pyproject.toml", ".specproof")):
            is_missing = tree.is_on_disk(path) and not tree.get_stat(path)
            if is_missing and (reason := tree.explain_missing_file(path)):
                tree.handle_read_error(path, make_unreadable_error(path, reason))
    for path, reason in tree.unreadable_directories.items():
        if not is_excluded(path) and not _is_ignored_directory(path):
            raise make_unreadable_error(path, reason, can_exclude=True)
    if not project.settings.exclude:
        return tree.paths
    return [path for path in tree.paths if not is_excluded(path)]


def _is_ignored_directory(path: str) -> bool:
    """Return whether a documented rule excludes both the specs and the tests under `path`."""
    return not _may_be_spec_path(f"{path}/spec.md") and all(
        registry.is_third_party(f"{path}/", name) for name in registry.list_language_names()
    )


def _is_test_path(config: DiscoveryConfig, path: str) -> bool:
    language = detect_language(path) or ""
    return not registry.is_third_party(path, language) and (
        registry.is_test_path(path, language) or config.is_test_file(path, registry)
    )


def _match_configured_specs(project: Project, markdown_paths: list[str]) -> list[str]:
    """Return the `markdown_paths` that the `specs` setting matches."""
    spec_paths = []
    for pattern in project.settings.specs:
        pattern_paths = list(filter(make_path_matcher([pattern]), markdown_paths))
        if not pattern_paths and not project.is_historical:
            raise InputError(
                f"{project.settings_path}: `specs` has {pattern}, which matches no file"
            )
        spec_paths += pattern_paths
    return spec_paths


def _read_markdown(
    project: Project, paths: list[str], *, is_explicit: bool
) -> dict[str, MarkdownFile]:
    if not paths:
        return {}
    settings = project.settings
    parser = CachedParser(
        "explicit-specs" if is_explicit else "specs",
        partial(_parse_markdown, settings, is_explicit),
        MarkdownFile,
        cache_key=repr((settings.labels, settings.id_patterns)),
        is_relevant=None if is_explicit else _is_spec_candidate,
        is_required=None if is_explicit else _may_be_spec_path,
        max_bytes=MAX_SPEC_BYTES,
    )
    return _deduplicate_symlinks(project, load_cached(project.tree, paths, parser))


def _deduplicate_symlinks[T](project: Project, parsed_files: dict[str, T]) -> dict[str, T]:
    """Remove symlinks to other `parsed_files`, and reject any that leaves the repository."""
    for path, target in project.tree.get_symlink_targets(parsed_files).items():
        if not target.is_relative_to(find_git_root(project.root) or project.root):
            raise InputError(
                f"{path} is a symlink that leaves the repository. "
                "Copy the file in, or list it under `exclude` in specproof.toml"
            )
        if project.get_relative_path(target) in parsed_files:
            del parsed_files[path]
    return parsed_files


# Passing a lazily imported function would import its module. These wrappers defer that until a
# cache miss, so that a warm run imports no parser.


def _may_be_spec_path(path: str) -> bool:
    return classify_path(path) != "excluded"


def _is_spec_candidate(path: str, data: bytes) -> bool:
    return is_probable_spec(path, data)


def _parse_markdown(
    settings: Settings, is_explicit: bool, path: str, data: bytes
) -> MarkdownFile | None:
    return parse_markdown_file(path, data, settings, is_explicit)


def _parse_source(config: DiscoveryConfig, path: str, data: bytes) -> SourceFile | None:
    return (
        discover_tests(path, data, config, registry)
        if config.may_contain_tests(path, data, registry)
        else None
    )


def _parse_report(path: str, stream: BinaryIO) -> JUnitReport | None:
    return parse_report(path, stream)
