"""How a test framework writes a test file, a test name and a string literal."""

import json
import posixpath
import re
from collections.abc import Sequence

lazy from specproof.project.tree import FileTree


class ScaffoldTemplate:
    """The output format of `specproof scaffold` for one test framework."""

    name: str
    """The value of `--framework`."""
    template_name: str
    """A file in `templates/scaffold/`."""
    file_name_pattern: str
    """Regex for the file names that the runner collects."""
    file_name_format: str
    """The name of a new test file, with its subject as `{snake}` or `{camel}`."""
    example_path: str
    has_string_titles = False
    """Whether a test is named by a string literal instead of an identifier."""
    has_directory_namespace = False
    """Whether test names must be unique among all the files of a directory."""

    def format_test_name(self, words: Sequence[str]) -> str:
        return " ".join(words)

    def get_package_name(self, tree: FileTree, directory: str) -> str:
        """Return the package that a new file in `directory` declares, or "" for none."""
        return ""

    def requires_ascii_source(self, tree: FileTree) -> bool:
        """Return whether string literals must escape non-ASCII characters in this project."""
        return False


def format_camel_case(words: Sequence[str]) -> str:
    return "".join(word[:1].upper() + word[1:].lower() for word in words)


def format_string_literal(text: str, *, ascii_only: bool) -> str:
    """Return `text` as a one-line JSON string, which is valid in every scaffold language."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return json.dumps(re.sub(" +", " ", printable), ensure_ascii=ascii_only)


def find_declared_package(
    tree: FileTree, directory: str, suffix: str, skip_marker: str = ""
) -> str:
    """Return the first `package NAME` declared by a `suffix` file in `directory`, or "".

    Files that contain `skip_marker` are skipped.
    """
    for path in tree.paths:
        if path.endswith(suffix) and posixpath.dirname(path) == directory:
            text = tree.read_bytes(path).decode("utf-8-sig", "replace")
            match = re.search(r"(?m)^package +([\w.]+) *;? *(?://.*)?\r?$", text)
            if match and not (skip_marker and skip_marker in text):
                return match[1]
    return ""
