"""What `approve` records beside the content: the approver's name and the tests' results."""

import contextlib
import os
from functools import cache
from pathlib import Path

from specproof.model.matrix import Matrix, Outcome
from specproof.project.git import GitError, run_git
from specproof.project.project import Project
from specproof.project.run_manifest import read_last_run
from specproof.services.trace import TraceOptions, build_matrix


@cache
def get_approver_name(root: Path) -> str:
    """Return git's user name in the repository at `root`, or "" if none is set."""
    name = os.environ.get("GIT_AUTHOR_NAME", "")
    with contextlib.suppress(GitError):
        name = run_git(root, "config", "user.name")
    return name.encode(errors="replace").decode()


def get_current_results(project: Project, matrix: Matrix) -> dict[str, Outcome]:
    """Return the result of each executed test by id: from `matrix`, else from a current `run`."""
    if not matrix.reports:
        last_run = read_last_run(project.tree)
        if not (last_run and last_run.is_current and last_run.report_paths):
            return {}
        spec_keys = [traced.spec.key for traced in matrix.specs]
        matrix = build_matrix(project, TraceOptions(spec_keys, last_run.report_paths, "green"))
    return {test.id: test.outcome for test in matrix.tests if test.outcome != "not-run"}
