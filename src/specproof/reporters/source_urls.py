"""Paths as a CI service sees them, and links to source on GitHub or GitLab."""

import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from specproof.project.git import GitError, list_changes, run_git
from specproof.project.paths import find_git_root
from specproof.project.project import Project

# Credentials (before the last `@`) and the query string are never captured.
_REMOTE_URL = r"(?:(https?)|(?:git\+)?ssh|git)://(?:.*@)?([\w.-]+)(:\d+)?/([\w./~-]+)(?:[?#].*)?"
_SCP_REMOTE = r"()(?:[^/]*@)?([\w.-]+)():/?([\w.~-][\w./~-]*)"
_BLOB_SEGMENTS = {"github": "blob", "gitlab": "-/blob"}
_SERVER_VARIABLES = {"github": "GITHUB_SERVER_URL", "gitlab": "CI_SERVER_URL"}


@cache
def get_repository_path(root: Path, path: str | None) -> str | None:
    """Return `path` relative to the git root with symlinks resolved, or None if it is outside."""
    if not path:
        return None
    git_root = find_git_root(root) or root
    real_path = Path(os.path.realpath(root / path))
    return (
        real_path.relative_to(git_root).as_posix() if real_path.is_relative_to(git_root) else None
    )


class Remote(NamedTuple):
    project: Project
    name: str
    commit: str
    blob_url: str
    """The URL prefix of the commit's files."""
    changed_paths: dict[str, str]

    def get_file_suffix(self, path: str | None) -> str:
        """Return the URL suffix of `path`, or "" if the commit lacks its present content."""
        if not path or path in self.changed_paths or not self.project.tree.has_path(path):
            return ""
        relative_path = get_repository_path(self.project.root, path)
        # Rendered Markdown has no line anchors.
        return (
            quote(os.fsencode(relative_path)) + "?plain=1" * path.endswith(".md")
            if relative_path
            else ""
        )

    def get_source_url(self, path: str | None, line: int | None) -> str:
        suffix = self.get_file_suffix(path)
        return suffix and f"{self.blob_url}{suffix}{f'#L{line}' if line else ''}"


def find_remote(project: Project) -> Remote | None:
    try:
        names = run_git(project.root, "remote").split()
        if not names:
            return None
        name = "origin" if "origin" in names else names[0]
        parsed_remote = parse_remote(run_git(project.root, "remote", "get-url", "--", name))
        if parsed_remote is None:
            return None
        commit = run_git(project.root, "rev-parse", "--verify", "HEAD")
        return Remote(
            project,
            parsed_remote[0],
            commit,
            f"{parsed_remote[1]}/{commit}/",
            list_changes(project.root, commit),
        )
    except GitError:  # No git, no repository or no commit: nothing to link to.
        return None


def parse_remote(url: str) -> tuple[str, str] | None:
    """Return the repository name and the file URL prefix of the git remote `url`."""
    match = re.fullmatch(_REMOTE_URL, url) or re.fullmatch(_SCP_REMOTE, url)
    if match is None:
        return None
    scheme, host, port, path = match.groups("")
    # ssh.github.com and the alias github.com-work both mean github.com.
    host = re.sub(r"^(?:(?:alt)?ssh\.)?(git(?:hub|lab)\.com)(?:-[\w-]+)?$", r"\1", host.lower())
    server = f"{scheme}://{host}{port}" if scheme else f"https://{host}"
    name = path.strip("/").removesuffix(".git")
    for service, blob_segment in _BLOB_SEGMENTS.items():
        if (service in host and "." in host) or os.environ.get(
            _SERVER_VARIABLES[service]
        ) == server:
            return name, f"{server}/{name}/{blob_segment}"
    return None
