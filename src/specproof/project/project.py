"""A project: its root, settings and files."""

import os
from functools import cached_property
from pathlib import Path

from specproof.model.errors import InputError
from specproof.project.loader import CachedParser, load_cached
from specproof.project.paths import SETTINGS_FILE, find_root, find_state_dir
from specproof.project.settings import Settings
from specproof.project.tree import CommitTree, FileTree, WorkingTree
lazy from specproof.project.settings_parser import parse_settings


class Project:
    """The files and settings of `tree`. Command-line paths are relative to directory `start`."""

    def __init__(self, tree: FileTree, start: Path):
        self.root = tree.root
        self.tree = tree
        self.start_directory = start
        self.is_historical = isinstance(tree, CommitTree)
        settings_by_path = load_cached(
            tree, filter(self._may_exist, (SETTINGS_FILE, "pyproject.toml")), _SETTINGS_PARSER
        )
        if len(settings_by_path) > 1:
            raise InputError(f"{SETTINGS_FILE} and pyproject.toml both contain settings. Keep one")
        self.settings_path = next(iter(settings_by_path), None)
        self.settings = next(iter(settings_by_path.values()), Settings())
        tree.spec_globs = tuple(self.settings.specs)

    @classmethod
    def open(cls, start: Path, *, use_cache: bool = True) -> Project:
        start = start.resolve()
        root = find_root(start)
        return cls(WorkingTree(root, find_state_dir(root) if use_cache else None), start)

    @cached_property
    def state_dir(self) -> Path:
        return find_state_dir(self.root)

    def open_at_commit(self, commit: str) -> Project:
        """Return the project with the files and settings of `commit`."""
        return Project(CommitTree(self.tree, commit), self.start_directory)

    def get_relative_path(self, path: str | Path) -> str:
        """Return the command-line `path` relative to the root, or absolute if it is outside."""
        absolute_path = Path(os.path.abspath(self.start_directory / path))
        if not absolute_path.is_relative_to(self.root):  # It may go through a symlink.
            absolute_path = absolute_path.parent.resolve() / absolute_path.name
        return (
            absolute_path.relative_to(self.root)
            if absolute_path.is_relative_to(self.root)
            else absolute_path
        ).as_posix()

    def _may_exist(self, path: str) -> bool:
        # The working tree must not be listed before `spec_globs` is set.
        if self.tree.is_on_disk(path):
            return os.path.lexists(self.root / path)
        return self.tree.has_path(path)


def _parse_settings_file(path: str, data: bytes) -> Settings | None:
    if path != SETTINGS_FILE and b"specproof" not in data.replace(b"\0", b""):  # Also UTF-16.
        return None
    return parse_settings(path, data)


_SETTINGS_PARSER = CachedParser("settings", _parse_settings_file, Settings)
