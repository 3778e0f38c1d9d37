"""Applies planned edits to bytes, and to the working tree: all of them or none."""

import contextlib
import os
import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from specproof.model.edits import FileEdit, TextEdit
from specproof.model.errors import InputError
from specproof.project.atomic_write import write_atomically
from specproof.project.decoding import get_bom_encoding

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|$)")


def split_lines(data: bytes) -> list[str]:
    """Return the lines of `data` that a `TextEdit` counts, with their line endings."""
    return _LINE.findall(_decode_losslessly(data).removeprefix("\ufeff"))


def _decode_losslessly(data: bytes) -> str:
    return data.decode(get_bom_encoding(data) or "utf-8", "surrogateescape")


def apply_text_edits(data: bytes, text_edits: Sequence[TextEdit]) -> bytes:
    """Return `data` after `text_edits`. Every other byte is kept, even one that is not UTF-8."""
    if not text_edits:
        return data
    text, encoding = _decode_losslessly(data), get_bom_encoding(data)
    line_offsets = list(accumulate(map(len, split_lines(data)), initial=int(bool(encoding))))
    parts: list[str] = []
    offset = 0
    for edit in sorted(text_edits):
        start = line_offsets[edit.line - 1] + edit.column
        if start < offset:
            raise ValueError(f"{edit} overlaps the previous edit")
        parts += (text[offset:start], edit.new_text)
        offset = line_offsets[edit.end_line - 1] + edit.end_column
    return "".join([*parts, text[offset:]]).encode(encoding or "utf-8", "surrogateescape")


def plan_replacement(path: str, old_data: bytes, text: str, new_path: str | None) -> FileEdit:
    """Return the edit that replaces all of `old_data` with `text`."""
    lines = split_lines(old_data)
    return FileEdit(path, old_data, [TextEdit(1, 0, len(lines), len(lines[-1]), text)], new_path)


def apply_file_edits(root: Path, file_edits: Sequence[FileEdit]) -> None:
    """Write `file_edits` under `root`. After an error or an interrupt, no file has changed."""
    for edit in file_edits:
        _validate_edit(root, edit)
    contents = [apply_text_edits(edit.old_data, edit.text_edits) for edit in file_edits]
    with contextlib.ExitStack() as rollback:
        for edit, data in zip(file_edits, contents, strict=True):
            path = root / edit.path
            if data != edit.old_data:
                write_atomically(path, data)
                rollback.callback(write_atomically, path, edit.old_data)
            if edit.new_path:
                _move_file(path, root / edit.new_path)
                rollback.callback(_move_file, root / edit.new_path, path)
        rollback.pop_all()


def _validate_edit(root: Path, edit: FileEdit) -> None:
    try:
        is_current = (root / edit.path).read_bytes() == edit.old_data
    except OSError as error:
        raise InputError(f"cannot read {edit.path}: {error.strerror}") from error
    if not is_current:
        raise InputError(f"{edit.path} changed while its edits were planned. Nothing was written")
    if edit.new_path and os.path.lexists(root / edit.new_path):
        raise InputError(f"{edit.new_path} already exists. Nothing was written")


def _move_file(path: Path, new_path: Path) -> None:
    try:
        os.renames(path, new_path)  # It also removes the directories that become empty.
    except OSError as error:
        raise InputError(f"cannot move {path} to {new_path}: {error.strerror}") from error
