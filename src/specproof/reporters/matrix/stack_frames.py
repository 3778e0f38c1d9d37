"""Finds the project's files and lines in the stack trace of a failing case."""

import re
from functools import cached_property

from specproof.model.results import TestCaseResult
from specproof.project.tree import FileTree

_MAX_FRAMES = 3
_FRAME = re.compile(
    r"(?:\bat (?:[\w.@-]{0,80}/){0,2}(?P<package>[\w.]{1,300})\.[\w$]{1,200}\.[\w$<>]{1,200}\(|"
    r"(?<![\w./@-]))(?P<path>[\w./@-]{1,400}\.[a-z]{1,7})(?::|\", line )(?P<line>\d{1,7})"
)
_DEPENDENCY_DIRECTORIES = ("node_modules/", "site-packages/", "/pkg/mod/", "/lib/python3")


class FrameResolver:
    def __init__(self, tree: FileTree) -> None:
        self._tree = tree

    @cached_property
    def _paths_by_file_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._tree.paths:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths

    def find_frames(self, case: TestCaseResult, test_path: str | None) -> list[tuple[str, int]]:
        """Return the path and line of the first frames in the project, those in the test first."""
        frames: dict[tuple[str, int], None] = {}
        for match in _FRAME.finditer((case.trace or case.message).replace("\\", "/")):
            frame_path = match["path"]
            if match["package"] and "/" not in frame_path:  # A JVM frame has only a file name.
                frame_path = f"{match['package'].replace('.', '/')}/{frame_path}"
            if path := self._resolve_path(frame_path, test_path):
                frames[path, int(match["line"])] = None
        return sorted(frames, key=lambda frame: frame[0] != test_path)[:_MAX_FRAMES]

    def _resolve_path(self, frame_path: str, test_path: str | None) -> str | None:
        """Return the one file that `frame_path`, absolute or relative to any directory, names."""
        if any(directory in frame_path for directory in _DEPENDENCY_DIRECTORIES):
            return None
        rooted_path = "/" + frame_path.rpartition("../")[2].removeprefix("./")
        paths = self._paths_by_file_name.get(frame_path.rpartition("/")[2], ())
        matches = [path for path in paths if f"/{path}".endswith(rooted_path)]
        if test_path in matches:
            return test_path
        if matches:
            return matches[0] if len(matches) == 1 else None
        suffixes = (path for path in paths if rooted_path.endswith(f"/{path}"))
        return max(suffixes, key=len, default=None)
