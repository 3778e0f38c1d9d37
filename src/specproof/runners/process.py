"""Starts a test runner, and stops it together with its child processes."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from specproof.model.errors import InputError

_STOP_TIMEOUT_SECONDS = 5
_STANDARD_ERROR = 2


class ProgramNotFoundError(InputError):
    """The program of a command is missing or not executable."""


def run_process(
    arguments: Sequence[str],
    directory: Path,
    variables: Mapping[str, str],
    filter_line: Callable[[bytes], bytes] | None = None,
) -> int:
    """Run `arguments` in `directory` with no shell, and return the exit code.

    Output goes to standard error as it happens, through `filter_line` if there is one.
    """
    environment = {**os.environ, "PWD": str(directory), **variables}
    program = arguments[0]
    candidate = str(directory / program) if os.path.dirname(program) else program
    executable = shutil.which(candidate, path=environment.get("PATH"))
    if executable is None:
        reason = "is not executable" if os.path.isfile(candidate) else "was not found"
        raise ProgramNotFoundError(f"cannot start {program}: the program {reason}")
    with _handle_termination_signals():
        try:
            process = subprocess.Popen(
                [executable, *arguments[1:]],
                cwd=directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if filter_line else _STANDARD_ERROR,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot start {program}: {error}") from error
        try:
            if filter_line and process.stdout:
                with process.stdout:
                    for line in process.stdout:
                        sys.stderr.buffer.write(filter_line(line))
                        sys.stderr.buffer.flush()
            return process.wait()
        except BaseException:
            _stop_process_group(process)
            raise


@contextlib.contextmanager
def _handle_termination_signals() -> Iterator[None]:
    """Treat a cancelled CI job or a closed terminal as Ctrl-C. Neither signals the runner."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    names = ("SIGTERM", "SIGHUP") if is_main_thread else ()
    previous_handlers = {
        number: signal.signal(number, signal.default_int_handler)
        for name in names
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL
    }
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _stop_process_group(process: subprocess.Popen[bytes]) -> None:
    """Interrupt the group so that tests can tear down. Kill it on a timeout or a second Ctrl-C."""
    if sys.platform == "win32":
        subprocess.run(("taskkill", "/T", "/F", "/PID", str(process.pid)), capture_output=True)
    else:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(process.pid, signal.SIGINT)
            process.wait(_STOP_TIMEOUT_SECONDS)
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
