"""Read access to a project's files, in the working tree or at a commit."""

import contextlib
import io
import os
import posixpath
import re
import stat
from collections.abc import Container, Mapping
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Protocol

lazy import rignore

from specproof.model.errors import InputError
from specproof.project.git import (
    SUBMODULE_MODE,
    SYMLINK_MODE,
    Change,
    GitError,
    Listing,
    diff_worktree,
    list_worktree,
    run_git_binary,
)
from specproof.project.globs import make_path_matcher
from specproof.project.paths import SPEC_DIRECTORY_PATTERN, find_git_root

_SPARSE_REASON = "it is outside the sparse checkout. Add it with `git sparse-checkout add`"
_BROKEN_SYMLINK_REASON = "it is a broken symlink. Repair it"


class FileTree(Protocol):
    """A snapshot of a project's files. Paths are relative to `root`, with forward slashes.

    An implementation may memoize, so open a new tree to see later changes.
    """

    root: Path
    cache_dir: Path | None
    """The directory for cached parse results. None disables the cache."""
    spec_globs: tuple[str, ...]
    """A submodule or symlinked directory is listed only if one of these globs matches inside it.

    With no globs, it is listed if it is, or is under, a spec directory.
    """

    @property
    def paths(self) -> list[str]:
        """Every file that git does not ignore, sorted. Some may be unreadable."""

    @property
    def unreadable_directories(self) -> Mapping[str, str]:
        """Why each directory that should have been listed was not."""
        return {}

    def is_omitted(self, path: str) -> bool:
        """Return whether a sparse checkout leaves `path` out of the working tree."""
        return False

    def explain_missing_file(self, path: str) -> str:
        """Return why `get_stat` found no file at `path`; empty if nothing should be there."""
        return ""

    def handle_read_error(self, path: str, error: InputError) -> None:
        """Raise `error`, or record it if the user cannot repair this tree's version of `path`."""
        raise error

    def has_path(self, path: str) -> bool:
        """Return whether `paths` contains `path`."""

    def is_on_disk(self, path: str) -> bool:
        """Return whether this tree's version of `path` is the one in the working tree."""

    def get_stat(self, path: str) -> os.stat_result | None:
        """Return the status of `path` in the working tree, or None unless it is a regular file.

        Symlinks are followed. The status describes this tree's version only if `is_on_disk`.
        """

    def get_symlink_targets(self, paths: Container[str]) -> dict[str, Path]:
        """Return the target of each of `paths` that `get_stat` has found to be a symlink."""

    def open_file(self, path: str) -> BinaryIO:
        """Open `path` for reading. Raise `InputError` if that fails."""

    def read_bytes(self, path: str) -> bytes:
        with self.open_file(path) as stream:
            return stream.read()

    def is_file(self, path: str) -> bool:
        """Return whether `path` is a regular file in this tree, even one that git ignores."""
        return self.get_stat(path) is not None if self.is_on_disk(path) else self.has_path(path)


class WorkingTree(FileTree):
    def __init__(self, root: Path, cache_dir: Path | None = None):
        self.root = root
        self.cache_dir = cache_dir
        self.spec_globs: tuple[str, ...] = ()
        self._root_prefix = os.path.join(root, "")
        self._stats: dict[str, os.stat_result | None] = {}
        self._symlinks: set[str] = set()

    @cached_property
    def listing(self) -> Listing:
        """The entries of the root, and of the linked directories that contain specs."""
        listing = _list_directory(self.root)
        pending_paths = sorted(listing.submodules | listing.symlinks)
        for path in pending_paths:
            if not self._may_contain_specs(path) or (self.root / path).is_file():
                continue
            if reason := self._explain_unlistable_directory(path, listing):
                if not all(glob.startswith("**") for glob in self.spec_globs or [""]):
                    listing.unreadable_directories[path] = reason
            elif nested := self._list_linked_directory(path, listing):
                listing.files.discard(path)
                for paths, nested_paths in zip(listing[:4], nested[:4], strict=True):
                    paths.update(nested_paths)
                listing.unreadable_directories.update(nested.unreadable_directories)
                pending_paths += sorted(nested.submodules)
        return listing

    def _may_contain_specs(self, directory: str) -> bool:
        if not self.spec_globs:
            return re.search(SPEC_DIRECTORY_PATTERN, f"{directory.lower()}/") is not None
        depth = directory.count("/") + 1
        prefixes = (
            re.sub(r"\*\*.*", "**", "/".join(glob.removeprefix("./").split("/")[:depth]))
            for glob in self.spec_globs
        )
        return make_path_matcher(prefixes)(directory)

    def _explain_unlistable_directory(self, path: str, listing: Listing) -> str:
        directory = self.root / path
        if path in listing.omitted:
            return _SPARSE_REASON
        if path in listing.submodules:
            if directory.is_dir() and os.listdir(directory):
                return ""
            return "the submodule is not checked out. Run `git submodule update --init`"
        if not directory.exists():
            return _BROKEN_SYMLINK_REASON
        repository_root = find_git_root(self.root) or self.root
        if self.spec_globs or directory.resolve().is_relative_to(repository_root):
            return ""
        return "it is a symlink that leaves the repository. Name it in `specs`"

    def _list_linked_directory(self, path: str, listing: Listing) -> Listing | None:
        """List the submodule or symlinked directory `path`; None if it adds no spec."""
        directory = (self.root / path).resolve()
        nested = _list_directory(directory, f"{path}/")
        if self.spec_globs:
            return nested if any(map(make_path_matcher(self.spec_globs), nested.files)) else None
        target = os.path.relpath(directory, self.root)
        real_paths = (posixpath.normpath(target + file[len(path) :]) for file in nested.files)
        return nested if listing.files.isdisjoint(real_paths) else None

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self.listing.files)

    @property
    def unreadable_directories(self) -> Mapping[str, str]:
        return self.listing.unreadable_directories

    def is_omitted(self, path: str) -> bool:
        return path in self.listing.omitted

    def explain_missing_file(self, path: str) -> str:
        if path in self._symlinks:
            return "" if (self.root / path).exists() else _BROKEN_SYMLINK_REASON
        return _SPARSE_REASON if self.is_omitted(path) else ""

    @cached_property
    def _path_set(self) -> frozenset[str]:
        return frozenset(self.paths)

    def has_path(self, path: str) -> bool:
        return path in self._path_set

    def is_on_disk(self, path: str) -> bool:
        return True

    def get_stat(self, path: str) -> os.stat_result | None:
        if path not in self._stats:
            absolute_path = path if os.path.isabs(path) else self._root_prefix + path
            try:
                file_stat = os.lstat(absolute_path)
                if stat.S_ISLNK(file_stat.st_mode):
                    self._symlinks.add(path)
                    file_stat = os.stat(absolute_path)
                self._stats[path] = file_stat if stat.S_ISREG(file_stat.st_mode) else None
            except PermissionError as error:
                raise InputError(f"cannot read {path}: {error.strerror}") from error
            except OSError:
                self._stats[path] = None
        return self._stats[path]

    def get_symlink_targets(self, paths: Container[str]) -> dict[str, Path]:
        return {
            path: (self.root / path).resolve() for path in sorted(self._symlinks) if path in paths
        }

    def open_file(self, path: str) -> BinaryIO:
        try:
            return open(os.path.join(self._root_prefix, path), "rb")
        except OSError as error:
            reason = _SPARSE_REASON if self.is_omitted(path) else error.strerror
            raise InputError(f"cannot read {path}: {reason}") from error


class CommitTree(WorkingTree):
    """The files of `commit`. Unchanged files are read from disk, so both trees share the cache."""

    def __init__(self, working_tree: FileTree, commit: str):
        super().__init__(working_tree.root, working_tree.cache_dir)
        self.working_tree = working_tree
        self.spec_globs = working_tree.spec_globs
        self.commit = commit
        self.read_errors: dict[str, str] = {}
        """The message for each file or submodule of the commit that could not be read."""
        self._changes = diff_worktree(self.root, commit)
        self._repositories: dict[str, Path] = {}
        """The submodule that stores each changed file. The default is the root."""
        self._add_submodule_changes()
        self.changed = {path: change.status for path, change in sorted(self._changes.items())}
        self._blobs: dict[str, bytes] = {}
        self._indirect_paths: dict[str, str] = {}
        """The target of each symlink whose content cannot be read from disk."""
        self._add_indirect_paths()

    @property
    def differing_paths(self) -> set[str]:
        """The `changed` paths, and the symlinks to them."""
        return {*self._changes, *self._indirect_paths}

    @cached_property
    def listing(self) -> Listing:
        if isinstance(self.working_tree, WorkingTree):
            return self.working_tree.listing
        return _list_directory(self.root)

    def _add_submodule_changes(self) -> None:
        """Add the changed files of each submodule that the working tree lists."""
        for path in sorted(self.listing.submodules):
            if not any(file.startswith(f"{path}/") for file in self.listing.files):
                continue
            change = self._changes.get(path)
            if change and change.old_mode != SUBMODULE_MODE:
                added_paths = (file for file in self.listing.files if file.startswith(f"{path}/"))
                self._changes |= dict.fromkeys(added_paths, Change("A"))
                continue
            try:
                old_commit = change.old_object if change else "HEAD"
                nested_changes = diff_worktree(self.root / path, old_commit)
            except GitError as error:
                raise InputError(
                    f"cannot compare the submodule {path}, because it lacks the commit "
                    f"{old_commit[:10]}. Fetch it with `git -C {path} fetch origin {old_commit}`"
                ) from error
            for nested_path, nested_change in nested_changes.items():
                self._changes[f"{path}/{nested_path}"] = nested_change
                self._repositories[f"{path}/{nested_path}"] = self.root / path

    def list_removed_spec_submodules(self) -> list[str]:
        """List the submodules that held specs in the commit, and are not in the working tree."""
        return [
            path
            for path, change in self._changes.items()
            if change.old_mode == SUBMODULE_MODE
            and path not in self.listing.submodules
            and self._may_contain_specs(path)
        ]

    def _add_indirect_paths(self) -> None:
        """Find the symlinks that changed, or whose targets did."""
        old_symlinks = {
            path for path, change in self._changes.items() if change.old_mode == SYMLINK_MODE
        }
        for path in old_symlinks | (self.listing.symlinks - self._changes.keys()):
            if path in old_symlinks:
                link = os.fsdecode(self._read_blob(path))
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
                self._indirect_paths[path] = target
            else:
                target = os.path.relpath(os.path.realpath(self.root / path), self.root)
            if path in self.listing.files and not (self.root / path).is_dir():
                if target in self._changes:
                    self._indirect_paths[path] = target
            elif path not in self.listing.files:
                self._indirect_paths |= {
                    path + changed_path[len(target) :]: changed_path
                    for changed_path in self._changes
                    if changed_path.startswith(f"{target}/")
                }

    @cached_property
    def paths(self) -> list[str]:
        paths = {path for path in self.working_tree.paths if self.is_on_disk(path)}
        paths.update(
            path
            for path, change in self._changes.items()
            if change.status != "A" and change.old_mode not in (SUBMODULE_MODE, SYMLINK_MODE)
        )
        return sorted(
            paths.union(path for path, target in self._indirect_paths.items() if target in paths)
        )

    @property
    def unreadable_directories(self) -> Mapping[str, str]:
        return {}  # The working tree reports them.

    def handle_read_error(self, path: str, error: InputError) -> None:
        self.read_errors[path] = str(error)

    def is_on_disk(self, path: str) -> bool:
        return path not in self._changes and path not in self._indirect_paths

    def get_symlink_targets(self, paths: Container[str]) -> dict[str, Path]:
        return super().get_symlink_targets(paths) | {
            path: self.root / target
            for path, target in self._indirect_paths.items()
            if path in paths and not self._is_in_linked_directory(path)
        }

    def _is_in_linked_directory(self, path: str) -> bool:
        return path not in self.listing.symlinks and path not in self._changes

    def open_file(self, path: str) -> BinaryIO:
        path = self._indirect_paths.get(path, path)
        if path in self._changes:
            return io.BytesIO(self._read_blob(path))
        return super().open_file(path)

    def _read_blob(self, path: str) -> bytes:
        if path not in self._blobs:
            repository = self._repositories.get(path, self.root)
            object_name = self._changes[path].old_object
            self._blobs[path] = run_git_binary(repository, "cat-file", "blob", object_name)
        return self._blobs[path]


def _list_directory(directory: Path, prefix: str = "") -> Listing:
    """List `directory` with git if possible, and add `prefix` to each path."""
    listing = None
    if find_git_root(directory):
        with contextlib.suppress(GitError):
            listing = list_worktree(directory)
    if not (listing and (listing.files or listing.submodules)):
        listing = _walk_directory(directory)
    if not prefix:
        return listing
    files, symlinks, submodules, omitted = (
        {prefix + path for path in paths} for paths in listing[:4]
    )
    reasons = {prefix + path: reason for path, reason in listing.unreadable_directories.items()}
    return Listing(files, symlinks, submodules, omitted, reasons)


def _walk_directory(directory: Path) -> Listing:
    paths = rignore.walk(
        directory,
        ignore_hidden=False,
        read_parents_ignores=False,
        read_ignore_files=False,
        require_git=False,
        overrides=["!.git"],
    )
    files = {
        path.relative_to(directory).as_posix()
        for path in paths
        if path.is_symlink() or not path.is_dir()
    }
    symlinks = {path for path in files if (directory / path).is_symlink()}
    return Listing(files, symlinks, set(), set(), {})
