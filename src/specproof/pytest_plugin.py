"""The pytest plugin: the `covers` marker, `--covers`, and test locations in the JUnit report.

pytest loads this module on every run, so the rest of specproof is imported inside functions.
`lazy import` would not help: pytest reads every attribute of a plugin, which resolves it.
"""

import sys
from functools import cache
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("specproof").addoption(
        "--covers",
        action="append",
        default=[],
        metavar="REF",
        help="run only the tests linked to this criterion, requirement or spec, by any kind of "
        "tag: --covers rate-limit#AC-1. May be repeated.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "covers(*refs): the criteria that this test proves, as in 'rate-limit#AC-1'."
    )


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Resolve `--covers` before xdist starts its workers, so an invalid ref is reported once."""
    config = session.config
    if config.getoption("xmlpath", None):
        config.pluginmanager.register(_SubtestRecorder())
    if refs := config.getoption("covers"):
        config.pluginmanager.register(_CoversSelector(config.rootpath, refs))


def pytest_collection_finish(session: pytest.Session) -> None:
    """Add the JUnit properties at collection time, so that skipped tests have them too."""
    if not session.config.getoption("xmlpath", None):
        return
    from specproof.model.junit_properties import FILE_PROPERTY, LINE_PROPERTY
    from specproof.project.paths import find_root

    root = find_root(session.config.rootpath.resolve())
    get_relative_path = cache(lambda path: _get_relative_path(path, root))
    for item in session.items:
        if isinstance(item, pytest.Function):
            item.user_properties.append((FILE_PROPERTY, get_relative_path(item.path)))
            if (line := item.location[1]) is not None and line >= 0:
                item.user_properties.append((LINE_PROPERTY, line + 1))
        if refs := _get_marker_refs(item):
            item.user_properties.append(("covers", ", ".join(refs)))


class _SubtestRecorder:
    """Marks a test that passed with only some subtests skipped. pytest writes it as skipped."""

    def __init__(self) -> None:
        self._outcomes: dict[str, set[tuple[bool, str]]] = {}
        """For each running test: whether a report was a subtest's, and its outcome."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            outcomes = self._outcomes.setdefault(report.nodeid, set())
            outcomes.add((hasattr(report, "context"), report.outcome))
        elif report.when == "teardown":
            outcomes = self._outcomes.pop(report.nodeid, set())
            if outcomes == {(False, "passed"), (True, "passed"), (True, "skipped")}:
                from specproof.model.junit_properties import PARTIAL_PASS_PROPERTY

                report.user_properties.append((PARTIAL_PASS_PROPERTY, "true"))


class _CoversSelector:
    def __init__(self, start: Path, refs: list[str]) -> None:
        from specproof.model.errors import InputError
        from specproof.services.test_selection import TestSelection

        try:
            self.selection = TestSelection(start, refs)
        except InputError as error:
            raise pytest.UsageError(f"--covers: {error}") from None
        self.get_relative_path = cache(lambda path: _get_relative_path(path, self.selection.root))

    # Last, because other plugins and conftest.py may add markers.
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        selected_flags = [self._is_selected(item) for item in items]
        config.hook.pytest_deselected(
            items=[
                item
                for item, is_selected in zip(items, selected_flags, strict=True)
                if not is_selected
            ]
        )
        items[:] = [
            item for item, is_selected in zip(items, selected_flags, strict=True) if is_selected
        ]

    def _is_selected(self, item: pytest.Item) -> bool:
        if isinstance(item, pytest.Function):
            path, names = _locate_definition(item)
            if self.selection.has_test(self.get_relative_path(path), names):
                return True
        return any(map(self.selection.has_ref, _get_marker_refs(item)))


def _locate_definition(item: pytest.Function) -> tuple[Path, tuple[str, ...]]:
    """Return the file and qualified name that define `item`, following inheritance and imports."""
    name = item.originalname
    for test_class in item.cls.__mro__ if item.cls else ():
        if name in vars(test_class):
            file = getattr(sys.modules.get(test_class.__module__), "__file__", None)
            return Path(file or item.path), (*test_class.__qualname__.split("."), name)
    module = sys.modules.get(getattr(item.function, "__module__", ""))
    function_name = getattr(item.function, "__name__", "")
    if module is not item.module and getattr(module, function_name, None) is item.function:
        return Path(getattr(module, "__file__", None) or item.path), (function_name,)
    return item.path, (name,)


def _get_marker_refs(item: pytest.Item) -> list[str]:
    arguments = [value for mark in item.iter_markers("covers") for value in mark.args]
    ref_lists = [value if isinstance(value, list | tuple) else [value] for value in arguments]
    return list(
        dict.fromkeys(str(getattr(ref, "value", ref)) for refs in ref_lists for ref in refs)
    )


def _get_relative_path(path: Path, root: Path) -> str:
    absolute_path = path.parent.resolve() / path.name
    return (
        absolute_path.relative_to(root) if absolute_path.is_relative_to(root) else absolute_path
    ).as_posix()
