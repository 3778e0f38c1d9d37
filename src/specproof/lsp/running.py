"""Runs the tests of a code lens with `specproof run`, in a subprocess."""

import asyncio
import signal
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT


async def run_covering_tests(root: Path, refs: list[str]) -> tuple[int, str]:
    """Return the exit code and the output of `specproof run --covers` for `refs`."""
    command = [sys.executable, "-P", "-m", "specproof", "run", *(f"--covers={ref}" for ref in refs)]
    # The server's own standard streams carry the protocol.
    process = await asyncio.create_subprocess_exec(
        *command, cwd=root, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
    )
    try:
        output, _ = await process.communicate()
    except asyncio.CancelledError:
        process.send_signal(signal.SIGINT)  # `run` then stops its test runner.
        raise
    return await process.wait(), output.decode(errors="replace")
