"""Planned changes to files. `project.edits` applies them, and an editor can present them."""

from msgspec import Struct


class TextEdit(Struct, frozen=True, order=True, gc=False):
    """Replaces a range of a file's text. An empty range inserts.

    Lines start at 1 and end at LF, CRLF or CR. Columns are code points from 0, after any BOM.
    """

    line: int
    column: int
    end_line: int
    end_column: int
    new_text: str

    @classmethod
    def make_insertion(cls, line: int, column: int, new_text: str) -> TextEdit:
        return cls(line, column, line, column, new_text)


class FileEdit(Struct, frozen=True):
    """The edits of one file. Their ranges refer to `old_data`, and do not overlap."""

    path: str
    old_data: bytes
    text_edits: list[TextEdit]
    new_path: str | None = None
    """If set, the file moves there."""
