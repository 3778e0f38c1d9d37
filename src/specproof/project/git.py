"""Wrappers for git commands."""

import os
import re
import subprocess
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from specproof.model.errors import InputError
from specproof.project.paths import find_git_root

SUBMODULE_MODE = "160000"
SYMLINK_MODE = "120000"

_MAX_PATH_ARGUMENTS = 200
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
_UNREADABLE_DIRECTORY_WARNING = r"(?m)^warning: could not open directory '(.*?)/?': (.*)$"


class GitError(InputError):
    """git is not installed, or exited with an error."""


class Listing(NamedTuple):
    """The entries of a directory that git does not ignore."""

    files: set[str]
    """Includes `symlinks` and `omitted`, but not `submodules`."""
    symlinks: set[str]
    submodules: set[str]
    omitted: set[str]
    """The tracked files that a sparse checkout leaves out."""
    unreadable_directories: dict[str, str]
    """The reason for each."""


class Change(NamedTuple):
    status: str
    """A, M or D."""
    old_mode: str = ""
    old_object: str = ""


def _run_process(
    root: Path, *args: str, stdin: bytes = b"", index_file: Path | None = None
) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "--no-optional-locks", "-c", "core.quotePath=false", *args]
    # A git hook exports these variables. In a subdirectory or a submodule they would be wrong.
    stale_names = _REPOSITORY_VARIABLES if find_git_root(root) else ()
    environment = {name: value for name, value in os.environ.items() if name not in stale_names}
    environment["LANGUAGE"] = "en"  # `list_worktree` parses a warning.
    if index_file:
        environment["GIT_INDEX_FILE"] = str(index_file)
    try:
        process = subprocess.run(
            command, cwd=root, env=environment, input=stdin, capture_output=True
        )
    except OSError as error:
        raise GitError(f"cannot run git: {error.strerror}") from error
    if process.returncode:
        reason = process.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git {args[0]} failed in {root}: {reason or process.returncode}")
    return process


def run_git_binary(root: Path, *args: str, stdin: bytes = b"") -> bytes:
    return _run_process(root, *args, stdin=stdin).stdout


def run_git(root: Path, *args: str) -> str:
    """Run git with `args` in `root`, and return its standard output without the final newline."""
    return run_git_binary(root, *args).decode(errors="surrogateescape").removesuffix("\n")


def list_git_fields(root: Path, command: str, *args: str) -> list[str]:
    """Run the git `command` with `-z`, and return the NUL-separated fields of its output."""
    return run_git(root, command, "-z", *args).split("\0")[:-1]


def export_files(root: Path, commit: str, paths: Iterable[str], directory: Path) -> None:
    """Check out `paths` of `commit` under `directory`, with their modes, symlinks and filters."""
    index_file = directory.with_name(f"{directory.name}.index")
    _run_process(root, "read-tree", commit, index_file=index_file)
    options = ("--force", "--stdin", "-z", f"--prefix={directory}/")
    stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
    _run_process(root, "checkout-index", *options, stdin=stdin, index_file=index_file)


def find_merge_base(root: Path, ref: str) -> str:
    is_shallow = run_git(root, "rev-parse", "--is-shallow-repository") == "true"
    try:
        return run_git(root, "merge-base", "--end-of-options", ref, "HEAD")
    except GitError as error:
        branch = ref.removeprefix("origin/")
        fetch_command = (
            f"git fetch {'--unshallow ' * is_shallow}origin {branch}:refs/remotes/origin/{branch}"
        )
        raise InputError(
            f"this clone has no history shared by HEAD and {ref}. "
            f"Check the name, or fetch it with `{fetch_command}` and use --base origin/{branch}"
        ) from error


def list_worktree(root: Path) -> Listing:
    """Return the tracked and untracked entries under `root`, except deleted ones."""
    process = _run_process(root, "ls-files", "-z", "-t", "-s", "-cod", "--exclude-standard")
    entries, warnings = (
        output.decode(errors="surrogateescape") for output in (process.stdout, process.stderr)
    )
    listing = Listing(set(), set(), set(), set(), {})
    for directory, reason in re.findall(_UNREADABLE_DIRECTORY_WARNING, warnings):
        # The warning has a path from the git root.
        absolute_path = (find_git_root(root) or root) / directory
        listing.unreadable_directories[os.path.relpath(absolute_path, root)] = (
            f"{reason}. Make it readable"
        )
    deleted_paths: set[str] = set()
    for entry in entries.split("\0")[:-1]:
        tag = entry[0]
        if tag == "?":
            path = entry[2:].rstrip("/")
            is_symlink = os.path.islink(os.path.join(root, path))
            mode = SUBMODULE_MODE if entry[-1] == "/" else SYMLINK_MODE if is_symlink else ""
        else:
            path, mode = entry.partition("\t")[2], entry[2:8]
        (listing.submodules if mode == SUBMODULE_MODE else listing.files).add(path)
        if mode == SYMLINK_MODE:
            listing.symlinks.add(path)
        # R is deleted. S is outside a sparse checkout, although the file may still exist.
        if tag in "RS" and not os.path.lexists(root / path):
            (deleted_paths if tag == "R" else listing.omitted).add(path)
    for paths in (listing.files, listing.symlinks, listing.submodules):
        paths -= deleted_paths
    return listing


def list_changes(root: Path, commit: str) -> dict[str, str]:
    """Return A, M or D for each path that differs between `commit` and the working tree."""
    return {path: change.status for path, change in diff_worktree(root, commit).items()}


def diff_worktree(root: Path, commit: str) -> dict[str, Change]:
    """Return the change of each path that differs between `commit` and the working tree."""
    options = ("--no-renames", "--relative", "--ignore-submodules=untracked", commit, "--")
    fields = list_git_fields(root, "diff", "--raw", "--no-abbrev", *options)
    changes = {}
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, _, old_object, _, status = header.removeprefix(":").split()
        changes[path] = Change(status if status in "AD" else "M", old_mode, old_object)
    flagged_paths = []
    for entry in list_git_fields(root, "ls-files", "-v", "-co", "--exclude-standard"):
        tag, path = entry[0], entry[2:].rstrip("/")
        if tag == "?":
            changes[path] = changes[path]._replace(status="M") if path in changes else Change("A")
        elif tag in "hsS" and path not in changes:
            flagged_paths.append(path)
    changes |= _diff_flagged_files(root, commit, flagged_paths)
    return dict(sorted(changes.items()))


def _diff_flagged_files(root: Path, commit: str, paths: list[str]) -> dict[str, Change]:
    """Compare `paths`, which `git diff` skips because of assume-unchanged or skip-worktree."""
    paths = [path for path in paths if (root / path).is_file(follow_symlinks=False)]
    if not paths:
        return {}
    entries = (entry.split("\t", 1) for entry in list_git_fields(root, "ls-tree", "-r", commit))
    old_fields = {path: header.split() for header, path in entries}
    changes = {}
    for batch in batched(paths, _MAX_PATH_ARGUMENTS, strict=False):
        new_objects = run_git(root, "hash-object", "--", *batch).split()
        for path, new_object in zip(batch, new_objects, strict=True):
            old_mode, _, old_object = old_fields[path]
            if new_object != old_object:
                changes[path] = Change("M", old_mode, old_object)
    return changes
