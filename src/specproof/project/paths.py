"""Locations of the project root and its state. The edit hook imports this, so keep it light."""

import os
from pathlib import Path

SETTINGS_FILE = "specproof.toml"
SPEC_DIRECTORY_PATTERN = (
    r"(?:^|/)\.?(?:specs?|specifications?|requirements|stories|prds?|需求|规格)/"
)
"""Matches a lowercase path that is in a directory of specs."""


def find_root(start: Path) -> Path:
    """Return the closest ancestor of `start` that has settings or `.git`; otherwise `start`."""
    return find_project_root(start) or start


def find_project_root(start: Path) -> Path | None:
    for directory in (start, *start.parents):
        if (directory / SETTINGS_FILE).is_file() or (directory / ".git").exists():
            return directory
        pyproject = directory / "pyproject.toml"
        if pyproject.is_file() and b"tool.specproof" in pyproject.read_bytes().replace(b"\0", b""):
            return directory
    return None


def find_git_root(start: Path) -> Path | None:
    ancestors = (start, *start.parents)
    return next((directory for directory in ancestors if (directory / ".git").exists()), None)


def find_state_dir(root: Path) -> Path:
    """Return the state directory of `root`: outside the working tree, where no commit writes."""
    git_root = find_git_root(root)
    if git_root is None:
        user_cache_directory = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
        base_directory = Path(user_cache_directory or os.path.expanduser("~/.cache"))
        return base_directory.joinpath(
            "specproof", root.drive.strip(":\\"), *root.parts[1:], ".state"
        )
    git_directory = git_root / ".git"
    if git_directory.is_file():  # A worktree or a submodule.
        git_directory = (
            git_root / os.fsdecode(git_directory.read_bytes()).removeprefix("gitdir:").strip()
        )
    return git_directory / "specproof" / root.relative_to(git_root) / ".state"
