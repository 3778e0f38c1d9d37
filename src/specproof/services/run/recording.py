"""Publishes a run's reports in `.specproof/run/`, with the digests that tie them to the code."""

import contextlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from specproof.languages.registry import detect_language
from specproof.model.errors import InputError
from specproof.project.file_digests import compute_digests, list_differences, list_test_inputs
from specproof.project.git import GitError, list_git_fields
from specproof.project.run_manifest import RUN_DIRECTORY, RunManifest, write_manifest
from specproof.project.tree import FileTree


def clear_run_directory(root: Path) -> None:
    directory = root / RUN_DIRECTORY
    if directory.resolve() != directory:
        raise InputError(f"{RUN_DIRECTORY} is behind a symlink, and `run` must empty it. Remove it")
    if directory.exists():
        shutil.rmtree(directory)
    directory.mkdir(parents=True)
    (directory / ".gitignore").write_text("*\n", encoding="utf-8")


def publish_reports(tree: FileTree, manifest: RunManifest, report_directory: Path) -> None:
    """Copy `report_directory` to the run directory, and write `manifest` with its digests."""
    clear_run_directory(tree.root)  # A test or a concurrent run may have written there.
    shutil.copytree(report_directory, tree.root / RUN_DIRECTORY, dirs_exist_ok=True)
    paths = [f"{RUN_DIRECTORY}/{name}" for command in manifest.commands for name in command.reports]
    manifest.reports = {
        path.removeprefix(f"{RUN_DIRECTORY}/"): digest
        for path, digest in compute_digests(tree, paths).items()
    }
    write_manifest(tree, manifest)


def record_outputs(tree: FileTree, manifest: RunManifest, known_outputs: Iterable[str]) -> None:
    """Exempt from staleness what the runners wrote. `tree` is the state after they ended.

    A tracked file or a source file that changed meanwhile keeps its digest, and so makes the
    reports stale: the tests may have run before the edit.
    """
    digests = compute_digests(tree, list_test_inputs(tree))
    outputs = set(known_outputs)
    changed_paths = list_differences(manifest.files, digests)
    tracked_paths: set[str] = set()
    if any(path in manifest.files for path in changed_paths):
        with contextlib.suppress(GitError):
            tracked_paths = set(list_git_fields(tree.root, "ls-files", "--recurse-submodules"))
    for path in changed_paths:
        if not detect_language(path) and path not in tracked_paths:
            outputs.add(path)
        elif path not in manifest.files:
            manifest.files[path] = digests[path]  # Generated code.
    manifest.outputs = sorted(outputs)
