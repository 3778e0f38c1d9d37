"""A file of instructions, a rule or a skill that a coding agent loads."""

import re
from typing import Any, Literal

from msgspec import Struct

type InstructionKind = Literal["instructions", "rule", "skill"]
type LoadingMode = Literal["always", "on-match", "on-request", "by-hand", "never"]


class InstructionFile(Struct):
    path: str
    kind: InstructionKind
    agents: tuple[str, ...]
    base_directory: str
    """The directory that its globs and paths are relative to: empty, or ending in a slash."""
    text: str
    body: str
    """The text after the front matter."""
    fields: dict[str, Any]
    """The fields of the front matter."""
    front_matter_error: str = ""
    """The reason why the front matter cannot be parsed, or empty."""
    loading_mode: LoadingMode = "always"
    globs: tuple[str, ...] = ()
    has_unmatched_globs: bool = False
    """It has globs, and no file matches any of them."""
    missing_paths: list[tuple[int, str, str]] = []
    """The line, path and probable new path of each referenced file that does not exist."""

    def find_field_line(self, *field_names: str) -> int:
        """Return the line of the first of `field_names` in the front matter, or 1."""
        front_matter = self.text[: len(self.text) - len(self.body)]
        match = re.search(rf"(?m)^(?:{'|'.join(field_names)})\s*:", front_matter)
        return front_matter.count("\n", 0, match.start()) + 1 if match else 1
