"""Builds the temporary copy in which `run --base` executes the present tests."""

import os
import posixpath
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from specproof.languages.registry import is_test_code
from specproof.project.git import export_files, list_changes, list_git_fields, list_worktree
from specproof.runners.launcher import TreeCopy
from specproof.services.run.planning import list_launchers

_MAX_IGNORED_FILE_BYTES = 64 * 2**20


def list_production_changes(
    git_root: Path, commit: str, retained_paths: Collection[Path]
) -> dict[str, str]:
    """Return A, M or D for each changed file but tests, build settings and `retained_paths`."""
    build_file = re.compile("|".join(item.build_file_pattern for item in list_launchers()))
    return {
        path: status
        for path, status in list_changes(git_root, commit).items()
        if not is_test_code(path)
        and ".specproof" not in path.split("/")
        and git_root / path not in retained_paths
        and not build_file.fullmatch(posixpath.basename(path))
    }


def copy_work_tree(tree_copy: TreeCopy) -> None:
    """Copy the files that git lists, and link installed dependencies.

    A single ignored file (`.env`, a generated version module) is copied too. An ignored directory
    is not, because it may hold code that was built from the present sources.
    """
    original = tree_copy.original
    tree_copy.copy.mkdir(parents=True)
    listing = list_worktree(original)
    for path in sorted(listing.files | listing.submodules):
        _copy_entry(tree_copy, original / path)
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    for path in list_git_fields(original, "ls-files", *options):
        source = original / path
        if source.is_dir():
            for launcher in list_launchers():
                launcher.link_dependencies(tree_copy, source)
        elif source.is_file() and source.stat().st_size <= _MAX_IGNORED_FILE_BYTES:
            _copy_entry(tree_copy, source)


def apply_base_versions(tree_copy: TreeCopy, commit: str, changes: dict[str, str]) -> None:
    """Give each path of `changes` in the copy the content that it has at `commit`."""
    for path in changes:
        target = tree_copy.copy / path
        if target.is_dir() and not target.is_symlink():
            continue  # A submodule, or a file that became a directory.
        if os.path.lexists(target):
            target.unlink()
            # An empty directory would still be importable, as a namespace package.
            if not any(target.parent.iterdir()) and target.parent != tree_copy.copy:
                os.removedirs(target.parent)
    paths = [path for path, status in changes.items() if status != "A"]
    export_files(tree_copy.original, commit, paths, tree_copy.copy)


def _copy_entry(tree_copy: TreeCopy, source: Path) -> None:
    target = tree_copy.map_path(source)
    if source.suffix == ".pyc" or os.path.lexists(target):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        if source.is_dir():
            for launcher in list_launchers():
                launcher.link_dependencies(tree_copy, source)
        if not os.path.lexists(target):
            target.symlink_to(tree_copy.map_path(source.resolve()), source.is_dir())
    elif source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    elif source.is_file():
        shutil.copy(source, target)
