"""Records the lines and branches that each test executes on the unmodified code."""

import ast
import builtins
import json
import resource
import sys
import time
from collections.abc import Generator
from types import CodeType
from typing import Any

import pytest

from .patching import SourceIndex
from .protocol import Baseline, Request, TestRecord
from .side_effects import EXTERNAL_EVENTS, WRITE_EVENTS, classify_external_call, list_modified_paths

_PROBE_NAME = "__specproof_record_branch__"
_TOOL_IDS = (4, 3)
"""The ids that `sys.monitoring` does not reserve for debuggers, coverage and profilers."""


def get_peak_memory() -> int:
    """Return the maximum resident size of this process, in bytes."""
    scale = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * scale


class _Trace:
    def __init__(self) -> None:
        self.lines: set[tuple[str, int]] = set()
        self.branches: set[tuple[tuple[str, int, int], bool]] = set()
        self.effects: set[str] = set()
        self.seconds = 0.0


class Recorder:
    def __init__(self, request: Request, sources: SourceIndex) -> None:
        self._request, self._sources = request, sources
        self._trace = self._import_trace = _Trace()
        self._fixture_traces: dict[str, _Trace] = {}
        self._outcomes: set[str] = set()
        self._records: list[TestRecord] = []
        self._caches: list[Any] = []
        self._deselected = frozenset(request["deselected"])
        setattr(builtins, _PROBE_NAME, self._record_branch)
        sources.transform_imports(self._add_branch_probes)
        sys.addaudithook(self._record_event)
        tool_id = next(id_ for id_ in _TOOL_IDS if sys.monitoring.get_tool(id_) is None)
        sys.monitoring.use_tool_id(tool_id, "specproof")
        sys.monitoring.register_callback(tool_id, sys.monitoring.events.LINE, self._record_line)
        sys.monitoring.set_events(tool_id, sys.monitoring.events.LINE)

    def _record_line(self, code: CodeType, line: int) -> object:
        if path := self._sources.find_path(code.co_filename):
            self._trace.lines.add((path, line))
        return sys.monitoring.DISABLE

    def _record_branch(self, location: tuple[str, int, int], value: object) -> bool:
        is_true = bool(value)
        self._trace.branches.add((location, is_true))
        return is_true

    def _record_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in WRITE_EVENTS and list_modified_paths(self._sources, event, arguments):
            self._trace.effects.add("write")
        elif event in EXTERNAL_EVENTS:
            self._trace.effects.add(classify_external_call(self._sources, event, arguments))

    def _add_branch_probes(self, path: str) -> ast.Module:
        def wrap_condition(condition: ast.expr) -> ast.expr:
            location: Any = (path, condition.lineno, condition.col_offset)
            call = ast.Call(
                ast.Name(_PROBE_NAME, ast.Load()), [ast.Constant(location), condition], []
            )
            return ast.fix_missing_locations(ast.copy_location(call, condition))

        tree = self._sources.parse_file.__wrapped__(path)
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.If | ast.IfExp | ast.While):
                node.test = wrap_condition(node.test)
            elif isinstance(node, ast.comprehension):
                node.ifs = list(map(wrap_condition, node.ifs))
        return tree

    def _record_into(self, trace: _Trace) -> Generator[None, Any, Any]:
        outer_trace, self._trace = self._trace, trace
        sys.monitoring.restart_events()
        start_time = time.perf_counter()
        try:
            return (yield)
        finally:
            trace.seconds = time.perf_counter() - start_time
            self._trace = outer_trace
            sys.monitoring.restart_events()

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return self._sources.get_relative_path(collection_path) in self._deselected or None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._get_test_id(item) not in self._deselected]
        self._caches = self._sources.find_caches()

    def _get_test_id(self, item: pytest.Item) -> str:
        names = item.nodeid.partition("::")[2].partition("[")[0]
        return f"{self._sources.get_relative_path(item.path)}::{names}"

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, Any]:
        """Trace a shared fixture separately, because it runs for only the first of its tests."""
        if fixturedef.scope == "function":
            return (yield)
        trace = self._fixture_traces[fixturedef.argname] = _Trace()
        return (yield from self._record_into(trace))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        self._outcomes.add("skipped" if hasattr(report, "wasxfail") else report.outcome)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        for cache in self._caches:
            cache.cache_clear()
        self._outcomes, trace = set(), _Trace()
        result = yield from self._record_into(trace)
        fixture_names = getattr(item, "fixturenames", ())
        traces = [trace, *filter(None, map(self._fixture_traces.get, fixture_names))]
        self._records.append(self._make_record(item, traces))
        return result

    def _make_record(self, item: pytest.Item, traces: list[_Trace]) -> TestRecord:
        effects: set[Any] = {effect for trace in traces for effect in trace.effects}
        record = TestRecord(
            nodeid=item.nodeid,
            path=self._sources.get_relative_path(item.path),
            outcome="skipped" if "skipped" in self._outcomes else "passed",
            seconds=sum(trace.seconds for trace in traces),
            lines={},
            branches={},
            external_calls=sorted(effects - {"write"}),
            writes_work_tree="write" in effects,
        )
        if "failed" in self._outcomes:
            record["outcome"] = "failed"
        for path, line in sorted({line for trace in traces for line in trace.lines}):
            record["lines"].setdefault(path, []).append(line)
        for (path, line, column), value in {pair for trace in traces for pair in trace.branches}:
            record["branches"].setdefault(path, []).append((line, column, value))
        return record

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, Any, Any]:
        """Write the baseline, unless collection failed or the session was interrupted."""
        result = yield
        imported_paths = {path for path, _ in self._import_trace.lines}
        imported_paths.update(path for record in self._records for path in record["lines"])
        baseline = Baseline(
            tests=self._records,
            imported_paths=sorted(imported_paths),
            installed_copies=self._find_installed_copies(imported_paths),
            peak_memory=get_peak_memory(),
        )
        with open(self._request["baseline_path"], "w", encoding="utf-8") as stream:
            json.dump(baseline, stream)
        return result

    def _find_installed_copies(self, imported_paths: set[str]) -> list[str]:
        filenames = (
            getattr(module, "__dict__", {}).get("__file__")
            for module in sys.modules.copy().values()
        )
        installed = {str(name).partition("site-packages/")[2] for name in filenames} - {""}
        return sorted(
            path
            for path in self._sources.production_paths - imported_paths
            if path in installed or path.rpartition("src/")[2] in installed
        )
