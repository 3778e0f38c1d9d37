"""The policy that denies a coding agent's tool calls on approved files and on `approve`."""

import os
import posixpath
import re
from pathlib import Path

from specproof.agents.hook.shell_parser import invokes_approve
from specproof.agents.hook.tool_calls import ToolCall
from specproof.approvals.protected_paths import (
    ACCEPTANCES_DIRECTORY,
    APPROVALS_DIRECTORY,
    find_protected_paths,
)

_STATE_DIRECTORIES = frozendict(
    {
        f"/{APPROVALS_DIRECTORY}/": "it records a reviewer's decision",
        f"/{ACCEPTANCES_DIRECTORY}/": "it records a reviewer's decision",
        "/.specproof/run/": "only `specproof run` writes test results",
        "/.git/specproof/": "it contains the count of review rounds, and the cache",
    }
)


def get_denial_reason(call: ToolCall) -> str:
    """Return the message that tells the agent why `call` is denied, or empty if it is allowed."""
    if invokes_approve(call.shell_command):
        return (
            "Only a human reviewer runs `specproof approve`. "
            "Stop, and tell the user what needs approval and why."
        )
    for raw_path in call.edited_paths:
        working_directory, target = _resolve_local_paths(call.working_directory, raw_path)
        reason = _find_protection_reason(working_directory, target)
        if not reason and call.matches_path_suffix and not os.path.lexists(target):
            reason = _find_reason_by_suffix(working_directory, _normalize_separators(raw_path))
        if reason:
            return (
                f"{raw_path} is protected: {reason}. Change the implementation instead, and put "
                "new tests in a new file. If this file is wrong, stop and tell the user why."
            )
    return ""


def _resolve_local_paths(directory: str, path: str) -> tuple[Path, Path]:
    """Return the agent's working `directory` and `path` as absolute paths on this machine."""
    directory, path = _normalize_separators(directory), _normalize_separators(path)
    if not os.path.isdir(directory):
        # The agent sees the project at another path: Windows from WSL, or a container's mount.
        if directory and path.casefold().startswith(f"{directory.rstrip('/')}/".casefold()):
            path = path[len(directory) :].lstrip("/")
        directory = "."
    absolute_directory = Path(os.path.abspath(directory))
    return absolute_directory, absolute_directory / os.path.expanduser(path)


def _normalize_separators(path: str) -> str:
    """Return `path` with forward slashes, and without a prefix before its drive letter."""
    return re.sub(r"^/+(?:\?/)?(?=[A-Za-z]:)", "", path.replace("\\", "/").replace("\0", ""))


def _find_protection_reason(working_directory: Path, target: Path) -> str:
    """Return why `target` is protected in any enclosing project, or empty."""
    normalized_path, real_path = Path(os.path.normpath(target)), Path(os.path.realpath(target))
    for directory, reason in _STATE_DIRECTORIES.items():
        if any(directory in f"{path.as_posix().lower()}/" for path in (normalized_path, real_path)):
            return reason
    ancestors = {*(path, *path.parents) for path in (working_directory, normalized_path, real_path)}
    for root in sorted(
        ancestor for ancestor in ancestors if os.path.isdir(ancestor / APPROVALS_DIRECTORY)
    ):
        if reason := _find_reason_in_project(root, normalized_path, real_path):
            return reason
    return ""


def _find_reason_by_suffix(working_directory: Path, suffix: str) -> str:
    """Return why a file whose path ends with the relative path `suffix` is protected, or empty."""
    suffix = posixpath.normpath(suffix)
    for root in (working_directory, *working_directory.parents):
        for path, reason in find_protected_paths(root, [posixpath.basename(suffix)]).items():
            if f"/{path}".endswith(f"/{suffix}"):
                return f"it resolves to {path}, and {reason}"
    return ""


def _find_reason_in_project(root: Path, normalized_path: Path, real_path: Path) -> str:
    """Return why the approvals under `root` protect the file with these two paths, or empty.

    The inode identifies a file across links and letter case. The name identifies a deleted file.
    """
    variants = (normalized_path, real_path)
    relative_paths = [
        path.relative_to(root).as_posix() for path in variants if path.is_relative_to(root)
    ]
    directory_prefixes = tuple("" if path == "." else f"{path}/" for path in relative_paths)
    file_id = _get_file_id(str(real_path))
    # A directory or a hard link may denote protected files of any name.
    has_unique_name = not file_id or (real_path.is_file() and real_path.stat().st_nlink == 1)
    file_names = [path.name for path in variants] if has_unique_name else [""]
    for path, reason in find_protected_paths(root, file_names).items():
        if path in relative_paths or (file_id and _get_file_id(f"{root}/{path}") == file_id):
            return reason
        if path.startswith(directory_prefixes):
            return f"it contains {path}, and {reason}"
    return ""


def _get_file_id(path: str) -> tuple[int, int] | None:
    """Return the device and inode of `path`, or None if it has none."""
    try:
        stat_result = os.stat(path)
    except OSError:
        return None
    return (stat_result.st_dev, stat_result.st_ino) if stat_result.st_ino else None
