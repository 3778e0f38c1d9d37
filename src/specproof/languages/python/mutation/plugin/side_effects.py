"""Interprets audit events: writes to the work tree, and calls that leave the process."""

import os
import re
import shutil
import sys
from typing import Any, Literal

from .patching import SourceIndex

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each event, the indexes of the arguments that are modified paths and of its `dir_fd`.
WRITE_EVENTS: dict[str, tuple[tuple[int, ...], int | None]] = {
    "open": ((0,), None), "os.remove": ((0,), 1), "os.rmdir": ((0,), 1), "os.mkdir": ((0,), 2),
    "os.rename": ((0, 1), 2), "os.link": ((1,), 3), "os.symlink": ((1,), 2),
    "os.truncate": ((0,), None), "os.chmod": ((0,), 2), "shutil.rmtree": ((0,), 1),
    "sqlite3.connect": ((0,), None),
}  # fmt: skip
EXTERNAL_EVENTS = frozenset(
    {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "socket.connect"}
)


def list_modified_paths(sources: SourceIndex, event: str, arguments: tuple[Any, ...]) -> list[str]:
    """Return the paths in the work tree that `event`, one of `WRITE_EVENTS`, modifies."""
    path_indexes, descriptor_index = WRITE_EVENTS[event]
    if event == "open" and not arguments[2] & _WRITE_FLAGS:
        return []
    if descriptor_index and arguments[descriptor_index] not in (None, -1):
        return []
    names = [
        os.fsdecode(arguments[index])
        for index in path_indexes
        if isinstance(arguments[index], str | bytes | os.PathLike)
    ]
    return [
        path
        for name in names
        if name
        and ":memory:" not in name
        and not (path := sources.get_relative_path(name)).startswith(f"..{os.sep}")
        and not (event == "os.mkdir" and os.path.isdir(name))
    ]


def classify_external_call(
    sources: SourceIndex, event: str, arguments: tuple[Any, ...]
) -> Literal["python", "process", "socket"]:
    """Return `python` if `event`, one of `EXTERNAL_EVENTS`, may run the project's code."""
    if event == "socket.connect":
        return "socket"
    if event == "os.fork":
        return "python"
    command = arguments[0 if event == "os.system" else 1]
    words = command if isinstance(command, list | tuple) else [command]
    text = " ".join(map(os.fsdecode, words))
    program = shutil.which(text.partition(" ")[0]) or ""
    is_local = os.path.abspath(program).startswith((sources.root, os.path.dirname(sys.executable)))
    is_python = re.search(r"(?:^|[ /])python[\d.]*(?: |$)", text)
    return "python" if is_python or (program and is_local) else "process"
