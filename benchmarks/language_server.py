"""Measure the latency and memory of `specproof lsp`, from a client's side.

    python benchmarks/language_server.py [--size medium] [--rounds N] [--edits N] [--cpu]

Each round makes new unsaved edits. Diagnostics are timed from the edit to their arrival, and
completion is requested directly after an edit. Memory is the server's resident set, on Linux.
"""

import argparse
import asyncio
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable
from itertools import count
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from timing import CACHE_MIN_AGE_SECONDS, commit_project, run_shell
from workload import SIZES, Workload

TAG = re.compile(r"covers: \S+")


class Benchmark:
    def __init__(self, root: Path, uses_cpu_time: bool) -> None:
        self.root = root
        self._uses_cpu_time = uses_cpu_time
        self.timings: dict[str, list[float]] = defaultdict(list)
        self._client = LanguageClient("benchmark", "1")
        self._versions = count(1)
        self._published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()
        self._client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self._published.put_nowait(params)
        )
        self._test_path = min(root.glob("tests/**/test_*.py"))
        self._spec_path = min(root.glob("specs/**/*.md"))

    async def start_server(self) -> None:
        await self._client.start_io(sys.executable, "-m", "specproof", "lsp")
        params = types.InitializeParams(types.ClientCapabilities(), root_uri=self.root.as_uri())
        await self._client.initialize_async(params)
        for path in self._spec_path, self._test_path:
            document = types.TextDocumentItem(path.as_uri(), "", 0, path.read_text())
            self._client.text_document_did_open(types.DidOpenTextDocumentParams(document))
        await self._published.get()

    async def stop_server(self) -> None:
        await self._client.shutdown_async(None)
        self._client.exit(None)
        await self._client.stop()

    def get_megabytes(self) -> float:
        status = Path(f"/proc/{self._client._server.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024

    async def record_time[T](self, name: str, operation: Awaitable[T]) -> T:
        start = self._read_clock()
        result = await operation
        self.timings[name].append(self._read_clock() - start)
        return result

    def _read_clock(self) -> float:
        if not self._uses_cpu_time:
            return time.perf_counter()
        if not (process := self._client._server):
            return 0
        return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9

    def _send_edit(self, path: Path, text: str) -> int:
        document = types.VersionedTextDocumentIdentifier(next(self._versions), path.as_uri())
        change = types.TextDocumentContentChangeWholeDocument(text)
        self._client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        return document.version

    async def _wait_for_diagnostics(self, version: int) -> str:
        while (params := await self._published.get()).version != version:
            pass
        return " ".join(diagnostic.message for diagnostic in params.diagnostics)

    async def run_round(self, number: int) -> None:
        """Make two edits: one to a spec, and one to a test file."""
        spec_text = self._spec_path.read_text()
        item = f"- AC-{900_000 + number}: Word{number} is stored.\n"
        version = self._send_edit(
            self._spec_path, re.sub(r"(?m)^(?=- AC)", item, spec_text, count=1)
        )
        messages = await self.record_time("diagnostics, spec", self._wait_for_diagnostics(version))
        assert f"AC-{900_000 + number} has no test" in messages, messages

        text = f"# covers: \n\n{self._test_path.read_text()}"
        text += (
            f"\n\n# covers: AC-{800_000 + number}\ndef test_{number}():\n    assert f{number}()\n"
        )
        document = types.TextDocumentIdentifier(self._test_path.as_uri())
        start = self._read_clock()
        version = self._send_edit(self._test_path, text)
        params = types.CompletionParams(document, types.Position(0, len("# covers: ")))
        completion = self._client.text_document_completion_async(params)
        assert (await self.record_time("completion", completion)).items
        assert f"AC-{800_000 + number} is not" in await self._wait_for_diagnostics(version)
        self.timings["diagnostics, test"].append(self._read_clock() - start)

        prefix = text[: list(TAG.finditer(text))[-2].end() - 1]
        position = types.Position(prefix.count("\n"), len(prefix.rpartition("\n")[2]))
        hover = self._client.text_document_hover_async(types.HoverParams(document, position))
        assert "```python" in (await self.record_time("hover", hover)).contents.value


async def measure_server(benchmark: Benchmark, rounds: int, edit_count: int) -> None:
    await benchmark.record_time("start to first diagnostics", benchmark.start_server())
    for number in range(rounds):
        await benchmark.run_round(number)
    print(f"{'':28}{'median':>10}{'90%':>10}{'first':>10}")
    for name, seconds in benchmark.timings.items():
        figures = statistics.median(seconds), sorted(seconds)[len(seconds) * 9 // 10], seconds[0]
        print(f"{name:28}" + "".join(f"{figure * 1000:7.0f} ms" for figure in figures))
    for number in range(edit_count // 2 + 1):
        if number % 100 == 0:
            print(
                f"after {2 * number:5} more edits: {benchmark.get_megabytes():.1f} MB", flush=True
            )
        await benchmark.run_round(rounds + number)
    await benchmark.stop_server()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="medium")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--edits", type=int, default=1000)
    parser.add_argument("--cpu", action="store_true", help="time the server's main thread only")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        root = Workload(arguments.size).write_project(Path(directory).resolve())
        (root / "specproof.toml").write_text('junit = ["reports"]\n')
        commit_project(root)
        time.sleep(CACHE_MIN_AGE_SECONDS)
        run_shell(root, "specproof check")
        asyncio.run(
            measure_server(Benchmark(root, arguments.cpu), arguments.rounds, arguments.edits)
        )


if __name__ == "__main__":
    main()
