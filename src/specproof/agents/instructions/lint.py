"""`lint --agent-config`: unused or stale instructions, and the tokens that each agent preloads."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from specproof.agents.instructions.parser import INSTRUCTION_FILE_SUFFIXES, parse_instruction_file
from specproof.agents.instructions.path_references import PathReference, iter_path_references
from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.instructions import InstructionFile
from specproof.model.limits import MAX_SPEC_BYTES
from specproof.project.decoding import decode_text
from specproof.project.git import GitError, run_git
from specproof.project.globs import make_path_matcher
from specproof.project.project import Project
from specproof.rules.agent_config import RULES
from specproof.specs.preprocess import normalize_text
from specproof.text.formatting import format_count
from specproof.text.token_estimate import estimate_tokens

_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{0,5}$")
_FIXTURE_DIRECTORY = re.compile(r"(?:^|/)(?:fixtures|testdata|templates|node_modules|vendor)/")


def lint_agent_config(project: Project) -> tuple[list[Finding], list[str]]:
    """Return the findings for the instruction files of `project`, and the summary lines."""
    is_excluded = make_path_matcher(project.settings.exclude)
    files = [
        file
        for path in project.tree.paths
        if path.endswith(INSTRUCTION_FILE_SUFFIXES)
        and not (_FIXTURE_DIRECTORY.search(path) or is_excluded(path))
        and project.tree.get_stat(path)
        and (file := parse_instruction_file(path, partial(_read_text, project)))
    ]
    path_index = _PathIndex(project)
    paths = {file.path for file in files}
    symlinks = project.tree.get_symlink_targets(paths).items()
    alias_paths = {path for path, target in symlinks if project.get_relative_path(target) in paths}
    for file in files:
        # A skill outside any agent's directory is for other repositories, and so are its globs.
        file.has_unmatched_globs = bool(
            file.globs and file.agents
        ) and not path_index.has_glob_match(file)
        if file.kind == "instructions" and file.path not in alias_paths:
            file.missing_paths = path_index.find_missing_paths(file)
    return list(RULES.run_rules(files, project.settings)), _format_summary(project, files)


def _read_text(project: Project, path: str) -> str:
    data = project.tree.read_bytes(path)
    if len(data) > MAX_SPEC_BYTES:
        raise InputError(f"{path} is over {MAX_SPEC_BYTES:,} bytes. Shorten it, or `exclude` it")
    return normalize_text(decode_text(path, data))


class _PathIndex:
    """The files and directories of a project, by base name."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.paths_by_name: dict[str, set[str]] = defaultdict(set)
        for path in project.tree.paths:
            while path and path not in self.paths_by_name[posixpath.basename(path)]:
                self.paths_by_name[posixpath.basename(path)].add(path)
                path = posixpath.dirname(path)

    def has_glob_match(self, file: InstructionFile) -> bool:
        """Return whether a glob of `file` matches a project file or an ignored path."""
        globs = list(file.globs)
        if {"Cursor", "Kiro"} & set(file.agents):
            # Neither documents whether a glob is anchored at the root, so accept both.
            globs += [f"**/{glob}" for glob in globs]
        matches = make_path_matcher(globs)
        paths = self.project.tree.paths
        return any(
            matches(path) or matches(path.removeprefix(file.base_directory)) for path in paths
        ) or any(
            self._is_ignored(file.base_directory + re.split(r"[*?\[{]", glob)[0])
            for glob in file.globs
        )

    def find_missing_paths(self, file: InstructionFile) -> list[tuple[int, str, str]]:
        """Return the line, path and probable new path of each dangling reference in `file`."""
        base_directories = (posixpath.dirname(file.path), file.base_directory, "")
        unresolved = [
            reference
            for reference in iter_path_references(file.text)
            if self._is_path(reference)
            or (reference.form == "code" and _may_be_path(reference.path))
            if not self._may_exist(reference, base_directories)
        ]
        deleted = self._find_deleted_paths(
            [
                file.base_directory + reference.path
                for reference in unresolved
                if not self._is_path(reference)
            ]
        )
        missing: dict[str, tuple[int, str, str]] = {}
        for reference in unresolved:
            path = reference.path
            if self._is_path(reference) or file.base_directory + path in deleted:
                same_name_paths = self.paths_by_name.get(
                    posixpath.basename(path.rstrip("/")), set()
                )
                new_path = min(same_name_paths) if len(same_name_paths) == 1 else ""
                missing.setdefault(path, (reference.line, path, new_path))
        return list(missing.values())

    def _find_deleted_paths(self, paths: list[str]) -> set[str]:
        """Return the `paths` that a commit deleted. A bare `index.ts` may otherwise be generic."""
        log = ("log", "--first-parent", "--no-renames", "--diff-filter=D", "--relative")
        try:
            output = paths and run_git(
                self.project.root, *log, "--name-only", "--format=", "--", *paths
            )
        except GitError:
            return set()
        lines = f"\n{output}\n"
        return {
            path for path in paths if f"\n{path}\n" in lines or f"\n{path.rstrip('/')}/" in lines
        }

    def _is_path(self, reference: PathReference) -> bool:
        """Return whether `reference` is certainly a path, unlike `text/html` or `origin/main`."""
        if reference.form == "link":
            return True
        first_segment, slash, remainder = reference.path.partition("/")
        is_file = bool(_FILE_NAME.search(reference.path))
        if reference.form == "import":
            return is_file and (bool(slash) or reference.path.endswith(".md"))
        has_local_root = first_segment in (".", "..") or first_segment in self.paths_by_name.get(
            first_segment, ()
        )
        if reference.form == "word":
            return bool(remainder) and has_local_root and is_file
        has_plain_root = "." not in first_segment[1:] and not first_segment.startswith("@")
        return bool(remainder) and (
            has_local_root or (has_plain_root and (is_file or remainder.endswith("/")))
        )

    def _may_exist(self, reference: PathReference, base_directories: tuple[str, ...]) -> bool:
        """Return whether `reference` exists, is ignored by git, or is outside the project."""
        candidates = [
            posixpath.normpath(posixpath.join(base, reference.path)) for base in base_directories
        ]
        if candidates[0].startswith("../") or any(
            os.path.lexists(self.project.root / candidate) for candidate in candidates
        ):
            return True
        suffix = f"/{posixpath.normpath(reference.path)}"
        same_name_paths = self.paths_by_name.get(posixpath.basename(suffix), ())
        if reference.form in ("code", "word") and any(
            path.endswith(suffix) for path in same_name_paths
        ):
            return True
        return self._is_ignored(candidates[1])

    def _is_ignored(self, path: str) -> bool:
        try:
            return bool(
                run_git(self.project.root, "check-ignore", "--", path, f"{path.rstrip('/')}/")
            )
        except GitError:
            return False


def _may_be_path(text: str) -> bool:
    return "/" in text or bool(_FILE_NAME.search(text))


def _format_summary(project: Project, files: list[InstructionFile]) -> list[str]:
    if not files:
        return ["No agent instructions, rules or skills were found."]
    token_counts_by_agent: dict[str, dict[str, int]] = defaultdict(dict)
    for file in files:
        for source, text in _iter_startup_texts(project, file):
            for agent in file.agents:
                token_counts_by_agent[agent][source] = estimate_tokens(text)
    agents_by_load: dict[str, list[str]] = defaultdict(list)
    for agent, token_counts in sorted(token_counts_by_agent.items()):
        largest = sorted(token_counts, key=lambda source: -token_counts[source])
        parts = [f"{source} {token_counts[source]:,}" for source in largest[:3]]
        parts += [f"{len(largest) - 3} more"] * (len(largest) > 3)
        agents_by_load[f"{sum(token_counts.values()):,} tokens ({', '.join(parts)})"].append(agent)
    return [f"Read {format_count(len(files), 'agent configuration file')}."] + [
        f"Loaded into every conversation of {', '.join(agents)}: about {load}."
        for load, agents in agents_by_load.items()
    ]


def _iter_startup_texts(project: Project, file: InstructionFile) -> Iterator[tuple[str, str]]:
    """Yield the path and text of what `file` adds to the start of every conversation."""
    if file.base_directory:
        return
    if file.loading_mode == "on-request" and file.fields.get("description"):
        yield file.path, " ".join(str(file.fields.get(key, "")) for key in ("name", "description"))
    elif file.loading_mode == "always":
        follows_imports = {"Claude Code", "Gemini CLI"} & set(file.agents)
        texts = {file.path: file.body}
        queue = [file.path] if follows_imports else []
        for path in queue:
            references = iter_path_references(texts[path])
            for imported_path in (
                reference.path for reference in references if reference.form == "import"
            ):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), imported_path))
                if target not in texts and project.tree.has_path(target):
                    texts[target] = _read_text(project, target)
                    queue.append(target)
        yield from texts.items()
