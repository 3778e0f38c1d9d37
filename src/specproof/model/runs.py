"""What `run` did, apart from its findings."""

from msgspec import Struct


class CommandRecord(Struct, frozen=True):
    runner: str
    arguments: tuple[str, ...]
    directory: str
    """The working directory, relative to the project root."""
    exit_code: int
    reports: tuple[str, ...] = ()
    """The paths of its reports, relative to the run directory."""


class RunSummary(Struct, kw_only=True):
    commands: list[CommandRecord]
    omitted_paths: list[str]
    """Test files of examples and fixtures for which no runner was started."""
    covers: list[str]
    """The refs of `--covers`."""
    base_commit: str = ""
    reverted_file_count: int = 0
