"""Cached access to the files of one revision."""

from collections.abc import Sequence
from functools import cached_property

from specproof.model.languages import LanguageRegistry
from specproof.project.decoding import decode_text
from specproof.project.tree import FileTree
from specproof.symbols.file_index import FileIndex
from specproof.symbols.module_resolver import ModuleResolver
from specproof.symbols.protocol import SymbolLanguage
from specproof.text.paths import get_parent_directory


def read_if_present(tree: FileTree, path: str) -> bytes:
    """Return the content of `path`, or no bytes if `tree` has no such file.

    A file outside a sparse checkout raises `InputError`, because it would look deleted.
    """
    is_present = tree.has_path(path) and (tree.is_file(path) or tree.is_omitted(path))
    return tree.read_bytes(path) if is_present else b""


class SourceFiles:
    def __init__(
        self,
        tree: FileTree,
        support_paths: Sequence[str],
        languages: LanguageRegistry[SymbolLanguage],
    ) -> None:
        """Open `tree`. The files at `support_paths` count as test code, wherever they are."""
        self.tree = tree
        self._support_paths = support_paths
        self._languages = languages
        self.unparsed_config_paths: set[str] = set()
        """The runner configuration files whose test filters are unknown."""
        self._contents: dict[str, bytes] = {}
        self._texts: dict[str, str] = {}

    @cached_property
    def module_resolver(self) -> ModuleResolver:
        return ModuleResolver(
            FileIndex(self.tree, [], self._support_paths, self._languages), self._languages
        )

    def list_test_code(self, language: str | None) -> list[str]:
        """List the paths of all test code in `language`."""
        return self.module_resolver.file_index[f"all {language}"]

    def list_sibling_files(self, path: str) -> list[str]:
        """List the test code in the directory of `path`."""
        return self.module_resolver.file_index[f"{get_parent_directory(path)}/*"]

    def read_bytes(self, path: str) -> bytes:
        """Return the content of `path` as valid UTF-8, in which different bytes stay different."""
        if path not in self._contents:
            data = read_if_present(self.tree, path)
            is_converted = not data.isascii()
            self._contents[path] = (
                decode_text(path, data, is_strict=False).encode() if is_converted else data
            )
        return self._contents[path]

    def read_text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self.read_bytes(path).decode().replace("\r\n", "\n")
        return self._texts[path]
