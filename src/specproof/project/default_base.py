"""The base branch for the commands that specproof suggests."""

import contextlib
from pathlib import Path

from specproof.project.git import GitError, run_git

_COMMON_BASES = ("origin/main", "origin/master", "main", "master", "trunk", "develop")


def find_default_base(root: Path) -> str:
    """Return the branch that work in `root` is most likely merged into, or `HEAD` if none."""
    with contextlib.suppress(GitError):
        return run_git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    for ref in _COMMON_BASES:
        with contextlib.suppress(GitError):
            run_git(root, "rev-parse", "--verify", ref)
            return ref
    return "HEAD"
