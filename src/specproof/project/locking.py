"""Serializes the commands that read, modify and write a project's stored records."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from specproof.model.errors import InputError
from specproof.project.project import Project

_TIMEOUT_SECONDS = 300


@contextmanager
def lock_records(project: Project) -> Iterator[None]:
    """Hold the lock of `project`. The operating system releases it if the process is killed."""
    try:
        with FileLock(project.state_dir / "records.lock", timeout=_TIMEOUT_SECONDS):
            yield
    except Timeout as error:
        raise InputError(
            f"another specproof process has held {error.lock_file} for {_TIMEOUT_SECONDS} seconds"
        ) from error
