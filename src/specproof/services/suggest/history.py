"""Finds the specs that were changed in the same commits as each test file."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

from specproof.model.specs import Spec
from specproof.project.git import GitError, run_git
from specproof.specs.keys import has_generic_name

_MAX_COMMITS = 500


def measure_cochanges(
    root: Path, specs: Iterable[Spec], test_paths: Container[str | None]
) -> dict[tuple[str | None, str], float]:
    """Map a test's path and a spec's key to a share from 0 to 1. Empty without git history."""
    try:
        log = run_git(
            root, "log", f"--max-count={_MAX_COMMITS}", "--no-merges", "--no-renames", "--relative",
            "--name-only", "--diff-filter=AM", "--format=%x01", "-z", "--no-show-signature",
        )  # fmt: skip
    except GitError:
        return {}
    # An implementation usually changes the task list beside a spec, and not the spec.
    keys = {
        posixpath.dirname(spec.path) if has_generic_name(spec.path) else spec.path: spec.key
        for spec in specs
    }
    shares: dict[tuple[str | None, str], float] = defaultdict(float)
    for commit in log.split("\x01"):
        paths = [path.strip("\n") for path in commit.split("\0")]
        changed_keys = {keys.get(path) or keys.get(path.rpartition("/")[0]) for path in paths}
        changed_keys.discard(None)
        for path in filter(test_paths.__contains__, paths):
            for key in filter(None, changed_keys):
                shares[path, key] = max(shares[path, key], 1 / len(changed_keys))
    return shares
