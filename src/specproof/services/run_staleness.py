"""Judges the reports that `run` wrote by their manifest's digests, not by file times."""

import posixpath
from functools import cache

from msgspec.structs import replace

from specproof.model.matrix import Matrix
from specproof.model.results import StaleReport
from specproof.project.project import Project
from specproof.project.run_manifest import (
    RunManifest,
    find_changed_inputs,
    find_changed_reports,
    read_manifest,
)
from specproof.project.tree import FileTree
from specproof.text.formatting import format_count
lazy from specproof.services.stale_reports import find_stale_reports


def find_outdated_reports(project: Project, matrix: Matrix) -> list[StaleReport]:
    """Return the stale reports of `matrix`. File times decide only for those with no manifest."""
    stale_reports, recorded_paths = _check_recorded_reports(project.tree, matrix)
    if reports := [report for report in matrix.reports if report.path not in recorded_paths]:
        stale_reports += find_stale_reports(project, replace(matrix, reports=reports))
    return stale_reports


def _check_recorded_reports(tree: FileTree, matrix: Matrix) -> tuple[list[StaleReport], set[str]]:
    """Return the stale runs among the reports of `matrix`, and the reports that a run recorded."""
    get_manifest = cache(lambda directory: read_manifest(tree, directory))
    manifests: dict[str, RunManifest] = {}
    recorded_paths = set()
    for report in matrix.reports:
        directory = report.path
        while directory != (directory := posixpath.dirname(directory)):
            manifest = get_manifest(directory)
            if manifest and posixpath.relpath(report.path, directory or ".") in manifest.reports:
                manifests[directory] = manifest
                recorded_paths.add(report.path)
                break
    stale_runs = []
    for directory, manifest in manifests.items():
        if edited_reports := find_changed_reports(tree, manifest, directory):
            path, reason = edited_reports[0], "was edited or deleted after the run that wrote it"
            stale_runs.append(StaleReport(directory, path, True, reason=f"{path} {reason}"))
        elif manifest.base and matrix.stage == "green":
            reason = f"{directory} has the results of commit {manifest.base[:10]}, from --base"
            stale_runs.append(
                StaleReport(directory, f"{directory}/manifest.json", True, reason=reason)
            )
        elif paths := find_changed_inputs(tree, manifest, manifests):
            others = f" and {format_count(len(paths) - 1, 'more file')}" if len(paths) > 1 else ""
            reason = f"{paths[0]}{others} changed after the tests of {directory} started"
            stale_runs.append(StaleReport(directory, paths[0], True, reason=reason))
    return stale_runs, recorded_paths
