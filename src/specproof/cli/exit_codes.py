"""The exit codes of the command line."""

from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    FINDINGS = 1
    INPUT_ERROR = 2
    TOOL_CALL_DENIED = 2
    """For `hook run`: coding agents block the tool call on this code."""
    ROUND_LIMIT_REACHED = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141
