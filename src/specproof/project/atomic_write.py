"""Atomic file writes."""

import os
from pathlib import Path

from specproof.model.errors import InputError


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file at `path` with `data`, keeping its permissions and any symlink to it."""
    try:
        if path.exists() and not path.is_file():  # A device or pipe cannot be replaced.
            path.write_bytes(data)
        else:
            _replace_file(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def create_file(path: Path, data: bytes) -> None:
    """Create the file at `path`. Raise `InputError` if it exists."""
    if os.path.lexists(path):
        raise InputError(f"{path} already exists, and was not modified")
    write_atomically(path, data)


def _replace_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".specproof-{os.urandom(6).hex()}.tmp")
    try:
        temporary_path.write_bytes(data)
        if path.exists():
            temporary_path.chmod(path.stat().st_mode)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
