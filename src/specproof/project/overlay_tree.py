"""The working tree as it would be after edits that are not yet written."""

import io
from collections.abc import Mapping
from functools import cached_property
from typing import BinaryIO

from specproof.project.tree import FileTree, WorkingTree


class OverlayTree(WorkingTree):
    def __init__(self, base: FileTree, contents: Mapping[str, bytes | None]):
        """`contents` replaces or adds files of `base`. None deletes a file."""
        super().__init__(base.root, base.cache_dir)
        self._base, self._contents = base, contents

    @cached_property
    def paths(self) -> list[str]:
        paths = {*self._base.paths, *self._contents}
        return sorted(path for path in paths if self._contents.get(path, b"") is not None)

    @property
    def unreadable_directories(self) -> Mapping[str, str]:
        return self._base.unreadable_directories

    def is_omitted(self, path: str) -> bool:
        return self._base.is_omitted(path)

    def is_on_disk(self, path: str) -> bool:
        return path not in self._contents

    def open_file(self, path: str) -> BinaryIO:
        data = self._contents.get(path)
        return self._base.open_file(path) if data is None else io.BytesIO(data)
