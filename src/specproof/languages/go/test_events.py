"""Converts the events of `go test -json` to the JUnit report that gotestsum would write."""

import platform
from collections import defaultdict
from typing import override

import msgspec

from specproof.runners.launcher import OutputReader
from specproof.runners.report_builder import ReportCase, build_junit_report


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""
    """The package of a `build-output` event."""
    failed_build: str = ""


class GoEventReader(OutputReader):
    def __init__(self) -> None:
        self._cases: list[ReportCase] = []
        self._running: dict[str, dict[str, list[str]]] = defaultdict(dict)
        """The output of each unfinished test, by package. The package's own has the name ""."""
        self._build_output: dict[str, list[str]] = defaultdict(list)
        self._failed_packages: set[str] = set()

    @override
    def filter_line(self, line: bytes) -> bytes:
        """Return what `go test` prints without `-v`: package lines, and failed tests' output."""
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError, UnicodeError:
            return line
        if event.action == "build-output":
            self._build_output[event.import_path].append(event.output)
            return event.output.encode()
        if event.action in ("pass", "fail", "skip"):
            finish = self._finish_test if event.test else self._finish_package
            return finish(event).encode()
        if event.action in ("run", "output") and not event.test.startswith("Benchmark"):
            self._running[event.package].setdefault(event.test, []).append(event.output)
        return b"" if event.test or event.output == "PASS\n" else event.output.encode()

    @override
    def build_report(self) -> bytes:
        for package in [name for name, tests in self._running.items() if tests]:
            self._finish_package(_Event("fail", package))
        system = platform.system().lower()
        return build_junit_report(self._cases, {"go.version": f"go {system}/{platform.machine()}"})

    def _finish_test(self, event: _Event) -> str:
        lines = self._running[event.package].pop(event.test, [])
        output = "".join(line for line in lines if not line.startswith("=== "))
        case = ReportCase(event.package, event.test)
        if event.action == "fail":
            case = case._replace(result="failure", message="Failed", output=output)
            self._failed_packages.add(event.package)
        elif event.action == "skip":
            case = case._replace(result="skipped", message=output)
        self._cases.append(case)
        return output if event.action == "fail" else ""

    def _finish_package(self, event: _Event) -> str:
        running = self._running[event.package]
        output = "".join(self._build_output[event.failed_build] + running.pop("", []))
        # A timeout, a panic or `os.Exit` ends the package while tests are running.
        aborted_output = "".join(
            [self._finish_test(_Event("fail", event.package, name)) for name in list(running)]
        )
        if event.action == "fail" and event.package not in self._failed_packages:
            self._cases.append(ReportCase(event.package, "TestMain", "failure", "Failed", output))
        return aborted_output
