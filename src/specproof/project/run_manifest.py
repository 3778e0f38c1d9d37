"""The record of a `specproof run`, and whether it still describes the project's files."""

import posixpath
from collections.abc import Collection
from typing import Literal

import msgspec
from msgspec import Struct

from specproof.model.errors import InputError
from specproof.model.runs import CommandRecord
from specproof.project.atomic_write import write_atomically
from specproof.project.file_digests import compute_digests, list_differences, list_test_inputs
from specproof.project.tree import FileTree

RUN_DIRECTORY = ".specproof/run"
MANIFEST_NAME = "manifest.json"
_OUTPUT_SUFFIXES = (".html", ".csv", ".sarif", ".log")


class RunManifest(Struct, kw_only=True):
    specproof_run: Literal[1]
    """The format version. Its name also distinguishes this file from other `manifest.json`s."""
    stage: Literal["red", "green"]
    passed: bool = False
    """The gate's verdict."""
    specs: dict[str, str] = {}
    """The path of each spec that was judged in full, by key. Empty after `--covers`."""
    base: str = ""
    """With `--base`, the commit whose production code ran."""
    commands: list[CommandRecord] = []
    reports: dict[str, str] = {}
    """The digest of each JUnit report, by its path relative to the manifest."""
    outputs: list[str] = []
    """Paths that git does not ignore but the run wrote. They are not compared."""
    gate_inputs: dict[str, str] = {}
    """Digests of the specs and the baseline, which affect the verdict but not the test results."""
    files: dict[str, str] = {}
    """Digests of the test inputs when the runners started."""


class LastRun(Struct, frozen=True):
    manifest: RunManifest
    changed_paths: list[str]
    """The test inputs and reports that differ from the manifest."""
    is_verdict_current: bool
    """No test input, report, spec or baseline has changed, so `manifest.passed` still applies."""

    @property
    def is_current(self) -> bool:
        """Whether the reports are the results of the present tests on the present code."""
        return not self.changed_paths and not self.manifest.base

    @property
    def report_paths(self) -> list[str]:
        return [f"{RUN_DIRECTORY}/{name}" for name in self.manifest.reports]

    def has_passed(self, spec_key: str, stage: str = "green") -> bool:
        """Return whether the run judged `spec_key` at `stage` on the present files, and passed."""
        manifest = self.manifest
        is_judged = manifest.stage == stage and spec_key in manifest.specs
        return is_judged and manifest.passed and self.is_verdict_current


def read_last_run(tree: FileTree) -> LastRun | None:
    """Return the last completed run compared with `tree`, or None if there is no valid record."""
    try:
        manifest = read_manifest(tree, RUN_DIRECTORY)
    except InputError:
        return None
    if manifest is None:
        return None
    changed_paths = find_changed_inputs(tree, manifest)
    changed_paths += find_changed_reports(tree, manifest, RUN_DIRECTORY)
    has_same_gate_inputs = compute_digests(tree, manifest.gate_inputs) == manifest.gate_inputs
    return LastRun(manifest, changed_paths, has_same_gate_inputs and not changed_paths)


def list_current_reports(tree: FileTree) -> list[str]:
    """Return the absolute paths of the last run's reports, unless a file has changed since."""
    last_run = read_last_run(tree)
    if not (last_run and last_run.is_current):
        return []
    return [str(tree.root / path) for path in last_run.report_paths]


def read_manifest(tree: FileTree, directory: str) -> RunManifest | None:
    """Return the manifest in `directory`, or None if it has none that specproof wrote."""
    path = posixpath.join(directory, MANIFEST_NAME)
    data = tree.read_bytes(path) if tree.get_stat(path) else b""
    if b'"specproof_run"' not in data:
        return None
    try:
        return msgspec.json.decode(data, type=RunManifest)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{path} is invalid: {error}. Repeat `specproof run`") from error


def write_manifest(tree: FileTree, manifest: RunManifest) -> None:
    data = msgspec.json.format(msgspec.json.encode(manifest), indent=1)
    write_atomically(tree.root / RUN_DIRECTORY / MANIFEST_NAME, data + b"\n")


def find_changed_inputs(
    tree: FileTree, manifest: RunManifest, run_directories: Collection[str] = ()
) -> list[str]:
    """Return the test inputs that differ from `manifest`, apart from `run_directories`' files."""
    prefixes = tuple(f"{directory}/" for directory in run_directories)

    def is_later_output(path: str) -> bool:
        return path.startswith(prefixes) or ("/" not in path and path.endswith(_OUTPUT_SUFFIXES))

    ignored_paths = {*manifest.outputs, *manifest.gate_inputs}
    differences = list_differences(manifest.files, compute_digests(tree, list_test_inputs(tree)))
    return [
        path
        for path in differences
        if path not in ignored_paths and (path in manifest.files or not is_later_output(path))
    ]


def find_changed_reports(tree: FileTree, manifest: RunManifest, directory: str) -> list[str]:
    """Return the reports of `manifest`, which is in `directory`, that were edited or deleted."""
    recorded = {
        posixpath.join(directory, name): digest for name, digest in manifest.reports.items()
    }
    return list_differences(recorded, compute_digests(tree, recorded))
