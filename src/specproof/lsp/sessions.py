"""The latest analysis of one project, and the work that renews it."""

import gc
from collections.abc import Mapping
from pathlib import Path

from specproof import api


class ProjectSession:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.snapshot: api.ProjectSnapshot | None = None
        """None if the project's settings or layout are invalid."""
        self.error = ""
        """Why `snapshot` is None."""
        self._last_results: api.LastResults | None = None
        self._disk_signature: int | None = None

    def update_snapshot(self, buffers: Mapping[str, str]) -> None:
        """Analyze the project with `buffers`, the text of its open files by path."""
        self.snapshot, self.error = None, ""
        gc.collect(0)  # The previous matrix is still in the youngest generation.
        try:
            project = api.open_project(self.root)
            self._check_signature(project)
            if self._last_results is None:
                self._last_results = api.load_last_results(project)
            self.snapshot = api.ProjectSnapshot(project, buffers, self._last_results)
        except (api.InputError, OSError) as error:
            self.error = str(error)

    def has_changed_on_disk(self) -> bool:
        """Return whether a saved file or a report has changed since the last update."""
        try:
            return self._check_signature(api.open_project(self.root))
        except (api.InputError, OSError) as error:
            self._disk_signature = None
            return str(error) != self.error

    def _check_signature(self, project: api.Project) -> bool:
        signature = api.compute_disk_signature(project)
        has_changed = signature != self._disk_signature
        if has_changed:
            self._disk_signature, self._last_results = signature, None
        return has_changed
