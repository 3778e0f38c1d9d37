"""Converts between the API's paths, lines and columns and the client's URIs and positions."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from specproof import api


@dataclass(frozen=True)
class ProjectView:
    """A snapshot as one client addresses it."""

    snapshot: api.ProjectSnapshot
    codec: PositionCodec
    get_file_uri: Callable[[Path], str]

    def get_uri(self, path: str) -> str:
        return self.get_file_uri(self.snapshot.project.root / path)

    def get_line_text(self, path: str, line: int) -> str:
        lines = self.snapshot.get_lines(path)
        return lines[line - 1] if 0 < line <= len(lines) else ""

    def make_position(self, path: str, line: int, column: int | None = None) -> types.Position:
        """Return the position of code point `column` in `line`; by default, of its end."""
        prefix = self.get_line_text(path, line)[:column]
        return types.Position(max(0, line - 1), self.codec.client_num_units(prefix))

    def make_line_range(self, path: str, line: int, end_line: int = 0) -> types.Range:
        """Return the range of the text from `line` to `end_line`, without its indentation."""
        text = self.get_line_text(path, line)
        start = self.make_position(path, line, len(text) - len(text.lstrip()))
        return types.Range(start, self.make_position(path, max(line, end_line)))

    def make_reference_range(self, path: str, reference: api.ItemReference) -> types.Range:
        """Return the range of `reference`, or that of its line if its id is not written."""
        if reference.column == reference.end_column:
            return self.make_line_range(path, reference.line)
        return self.make_range(path, reference.line, reference.column, reference.end_column)

    def make_range(self, path: str, line: int, column: int, end_column: int) -> types.Range:
        start = self.make_position(path, line, column)
        return types.Range(start, self.make_position(path, line, end_column))

    def make_line_location(self, path: str, line: int) -> types.Location:
        return types.Location(self.get_uri(path), self.make_line_range(path, line))

    def make_text_edit(self, path: str, edit: api.TextEdit) -> types.TextEdit:
        start = self.make_position(path, edit.line, edit.column)
        end = self.make_position(path, edit.end_line, edit.end_column)
        return types.TextEdit(types.Range(start, end), edit.new_text)

    def find_reference(self, path: str, position: types.Position) -> api.ItemReference | None:
        """Return the reference at `position`. A definition with no written id spans its line."""
        line = position.line + 1
        column = get_column(self.codec, self.get_line_text(path, line), position)
        references = [each for each in self.snapshot.get_references(path) if each.line == line]
        with_span = [each for each in references if each.column < each.end_column]
        matches = [each for each in with_span if each.column <= column <= each.end_column] or [
            each for each in references if each.kind == "definition" and each not in with_span
        ]
        return matches[0] if matches else None

    def find_test(self, path: str, position: types.Position) -> api.TracedTest | None:
        """Return the test whose name is on the line of `position`."""
        tests = self.snapshot.get_tests(path)
        return next((test for test in tests if test.line == position.line + 1), None)


def get_column(codec: PositionCodec, line_text: str, position: types.Position) -> int:
    """Return the code point index of `position` in `line_text`."""
    # pygls moves a position past the end of the line to before its last character.
    character = min(position.character, codec.client_num_units(line_text))
    return codec.position_from_client_units([line_text], types.Position(0, character)).character
