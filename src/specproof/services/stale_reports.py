"""Detects JUnit reports with no manifest that were written before the last change to a file."""

import os
import re
from functools import cached_property

from specproof.languages.registry import detect_language
from specproof.model.matrix import Matrix
from specproof.model.results import StaleReport
from specproof.project.git import GitError, list_changes, list_git_fields, run_git
from specproof.project.globs import make_path_matcher
from specproof.project.paths import SETTINGS_FILE
from specproof.project.project import Project
from specproof.project.tree import FileTree
from specproof.text.paths import get_parent_directory

_MTIME_TOLERANCE_SECONDS = 2
_UNPARSED_CODE_SUFFIXES = (
    ".c", ".h", ".hpp", ".swift", ".scala", ".dart", ".ex", ".vue", ".svelte", ".sql",
)  # fmt: skip
_DOCUMENTATION_PATTERN = (
    r"(?i)\.(?:md|markdown|mdx|rst|adoc)$|(?:^|/)(?:docs?/|(?:readme|license|changelog)[^/]*$)"
)
_TEST_DATA_PATTERN = r"(?i)(?:^|/)_*(?:fixtures?|test[_-]?data|snapshots?|golden|resources)_*/"


def find_stale_reports(project: Project, matrix: Matrix) -> list[StaleReport]:
    """Return a record for each stale report that holds evidence, with the most conclusive file."""
    tree = project.tree
    report_mtimes = {report.path: _get_mtime(tree, report.path) for report in matrix.reports}
    evidence_paths = {*test.reports for test in matrix.tests if test.links}
    report_paths = sorted(evidence_paths & report_mtimes.keys(), key=report_mtimes.__getitem__)
    if not report_paths:
        return []

    def is_newer(path: str, report_path: str) -> bool:
        return _get_mtime(tree, path) > report_mtimes[report_path] + _MTIME_TOLERANCE_SECONDS

    oldest_report = report_paths[0]
    # Deleting a file changes the mtime of its directory.
    directories = {get_parent_directory(path) for path in tree.paths} | {""}
    modified_paths = [path for path in tree.paths if is_newer(path, oldest_report)]
    if not modified_paths and not any(is_newer(path, oldest_report) for path in directories):
        return []
    history = _History(project, report_mtimes[oldest_report])
    deleted_paths = {
        path
        for path in (*(history.commit_times or ()), *history.list_checkout_changes(oldest_report))
        if not tree.has_path(path)
    }
    is_excluded = make_path_matcher(project.settings.exclude)
    candidates = [
        path
        for path in sorted({*modified_paths, *deleted_paths})
        if path not in report_mtimes
        and not is_excluded(path)
        and not tree.is_omitted(path)
        and history.can_affect_results(path)
    ]
    stale_reports = []
    for report_path in report_paths:
        newer_paths = [path for path in candidates if is_newer(path, report_path)]
        changed_path = history.find_changed_path(newer_paths, report_path)
        if newer_paths:
            stale_reports.append(
                StaleReport(report_path, changed_path or newer_paths[0], bool(changed_path))
            )
    return stale_reports


class _History:
    """What git knows of the changes since the time `since`."""

    def __init__(self, project: Project, since: float) -> None:
        self._project, self._since = project, since
        self._changes_by_commit: dict[str, set[str]] = {}

    def can_affect_results(self, path: str) -> bool:
        """Return whether `path` is code, or any other tracked file but documentation."""
        if detect_language(path) or path.endswith(_UNPARSED_CODE_SUFFIXES):
            return True
        settings = self._project.settings
        if path in (SETTINGS_FILE, settings.baseline) or path.startswith(".specproof/"):
            return False
        if re.search(_DOCUMENTATION_PATTERN, path) and not re.search(_TEST_DATA_PATTERN, path):
            return False
        return path not in self._untracked_paths and self.commit_times is not None

    def find_changed_path(self, paths: list[str], report_path: str) -> str | None:
        """Return one of `paths`, all newer than the report, whose content has changed since."""
        if not paths or self.commit_times is None:
            return next(iter(paths), None)
        tree = self._project.tree
        report_stat = tree.get_stat(report_path)
        assert report_stat is not None
        for path in paths:
            if self.commit_times.get(path, 0) > report_stat.st_mtime:
                return path
        # A report that was copied here after the checkout, as a CI artifact is, may describe it.
        paths = [path for path in paths if _get_mtime(tree, path) >= report_stat.st_ctime]
        if any(is_reset for time, _, is_reset in self._reflog if time > report_stat.st_mtime):
            return next(iter(paths), None)
        checkout_changes = self.list_checkout_changes(report_path)
        return next((path for path in paths if path in checkout_changes), None)

    def list_checkout_changes(self, report_path: str) -> set[str]:
        """Return the paths that differ from the commit that was HEAD at the report's mtime."""
        report_mtime = _get_mtime(self._project.tree, report_path)
        commit = next((commit for time, commit, _ in self._reflog if time <= report_mtime), None)
        if commit is None:
            return set()
        if commit not in self._changes_by_commit:
            self._changes_by_commit[commit] = set(list_changes(self._project.root, commit))
        return self._changes_by_commit[commit]

    @cached_property
    def _reflog(self) -> list[tuple[int, str, bool]]:
        """The time and commit of each move of HEAD, newest first, and whether it was a reset.

        `git stash` and `git reset` discard uncommitted content, which the report may describe.
        """
        try:
            log = run_git(self._project.root, "reflog", "--date=unix", "--format=%gd %H %gs")
        except GitError:
            return []
        entries = re.findall(r"(?m)^HEAD@\{(\d+)\} (\w+) (reset:)?", log)
        return [(int(time), commit, bool(reset)) for time, commit, reset in entries]

    @cached_property
    def _untracked_paths(self) -> set[str]:
        if self.commit_times is None:
            return set()
        return set(list_git_fields(self._project.root, "ls-files", "-o", "--exclude-standard"))

    @cached_property
    def commit_times(self) -> dict[str, float] | None:
        """The last commit time of each path that changed after `since`, or None without git.

        A path with uncommitted changes has the time infinity.
        """
        root = self._project.root
        try:
            uncommitted_paths = list_changes(root, "HEAD")
            log = run_git(
                root, "log", f"--max-age={int(self._since)}", "--format=%x01%ct", "-z",
                "--name-only", "--no-renames", "--relative", "--first-parent", "-m",
            )  # fmt: skip
        except GitError:
            return None
        commit_times: dict[str, float] = {}
        for entry in reversed(log.split("\x01")[1:]):
            timestamp, *paths = entry.split("\0")
            commit_times.update((path.lstrip("\n"), float(timestamp)) for path in paths if path)
        return commit_times | dict.fromkeys(uncommitted_paths, float("inf"))


def _get_mtime(tree: FileTree, path: str) -> float:
    """Return the mtime of `path` or, if it was deleted, of its nearest existing ancestor."""
    if stat_result := tree.get_stat(path):
        return stat_result.st_mtime
    try:
        return os.stat(os.path.join(tree.root, path)).st_mtime
    except OSError:
        return _get_mtime(tree, get_parent_directory(path)) if path else 0
