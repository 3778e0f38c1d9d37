"""An in-memory `FileTree` for unit tests."""

import io
import os
import stat
import textwrap
from pathlib import Path

from specproof.model.errors import InputError
from specproof.project.tree import FileTree


class MemoryTree(FileTree):
    """Serves `files`, a mapping of path to content. Text is dedented; bytes are not."""

    def __init__(self, files):
        self.root = Path("/nonexistent/project")
        self.cache_dir = None
        self.spec_globs = ()
        self._files = {path: _encode_content(content) for path, content in files.items()}

    @property
    def paths(self):
        return sorted(self._files)

    def has_path(self, path):
        return path in self._files

    def is_on_disk(self, path):
        return True

    def get_stat(self, path):
        if path not in self._files:
            return None
        size = len(self._files[path])
        fields = (stat.S_IFREG | 0o644, 0, 0, 1, 0, 0, size, 0, 0, 0)
        return os.stat_result(fields, {"st_mtime_ns": 0, "st_ctime_ns": 0})

    def get_symlink_targets(self, paths):
        return {}

    def open_file(self, path):
        if path not in self._files:
            raise InputError(f"cannot read {path}: No such file or directory")
        return io.BytesIO(self._files[path])


def _encode_content(content):
    if isinstance(content, bytes):
        return content
    return textwrap.dedent(content).removeprefix("\n").encode()
