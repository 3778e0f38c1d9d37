"""`init`: inspects a repository, and writes the settings that match it."""

import json
import posixpath
import re
from collections import Counter

from specproof.discovery.unsupported_languages import detect_unsupported_test_language
from specproof.languages import registry
from specproof.model.matrix import Matrix
from specproof.model.summaries import InitSummary, RunnerSummary
from specproof.project.atomic_write import create_file
from specproof.project.globs import make_path_matcher
from specproof.project.paths import SETTINGS_FILE
from specproof.project.project import Project
from specproof.reporters.templating import render_template
from specproof.runners.catalog import detect_runners
from specproof.services.gaps import find_untested_items
from specproof.services.trace import TraceOptions, build_matrix
from specproof.specs.keys import has_generic_name

_MAX_SPEC_GLOBS = 3
_SPEC_DIRECTORY_PATTERN = r"(?i).*(?:spec|stories|requirements|需求|规格).*/"
"""In a general directory such as `docs/`, a new file is unlikely to be a spec."""


def initialize_project(project: Project) -> InitSummary:
    """Write `specproof.toml` unless `project` has settings, and describe what it contains."""
    options = TraceOptions(stage="links", require_spec=False)
    matrix = build_matrix(project, options)
    runners = detect_runners(project.tree, matrix.files, registry)
    cited_kinds = Counter[str](
        kind for test in matrix.tests for kind in {link.target.item.kind for link in test.links}
    )
    gates_requirements = False
    if not project.settings_path:
        has_criteria = any(spec.criteria for spec in matrix.specs)
        gates_requirements = (
            has_criteria and cited_kinds["requirement"] > 2 * cited_kinds["criterion"]
        )
        settings_text = render_template(
            "init/specproof.toml",
            project,
            specs=_format_toml_array(_infer_spec_globs(project, matrix)),
            cover_requirements=gates_requirements,
            junit=_format_toml_array([runner.report_path for runner in runners] or ["reports"]),
        )
        create_file(project.root / SETTINGS_FILE, settings_text.encode())
    if gates_requirements:
        # The new `cover` setting changes which items are gaps.
        matrix = build_matrix(
            Project.open(project.root, use_cache=bool(project.tree.cache_dir)), options
        )
    dialects = Counter[str](traced.spec.dialect for traced in matrix.specs)
    languages = Counter(test.file.language for test in matrix.tests if test.file)
    unsupported_languages = Counter(
        name
        for path in project.tree.paths
        if (name := detect_unsupported_test_language(path)) and not registry.is_third_party(path)
    )
    return InitSummary(
        settings_path=project.settings_path or SETTINGS_FILE,
        is_saved=not project.settings_path,
        gates_requirements=gates_requirements,
        dialect_counts=dict(dialects.most_common()),
        language_counts=dict(languages.most_common()),
        cited_kind_counts=dict(cited_kinds.most_common()),
        unsupported_file_counts=dict(unsupported_languages.most_common()),
        runners=[
            RunnerSummary(runner.name, runner.command_line, runner.report_path)
            for runner in runners
        ],
        gap_count=sum(len(find_untested_items(spec)) for spec in matrix.specs),
        orphan_count=sum(test.orphan for test in matrix.tests),
        has_baseline=bool(project.settings.baseline),
    )


def _format_toml_array(strings: list[str]) -> str:
    return json.dumps(strings, ensure_ascii=False) if strings else ""


def _infer_spec_globs(project: Project, matrix: Matrix) -> list[str]:
    """Return a few globs that match exactly the specs in `matrix`, or none if that fails."""
    paths = {traced.spec.path for traced in matrix.specs}
    globs = sorted(set(map(_make_spec_glob, paths)))
    if len(globs) > _MAX_SPEC_GLOBS:
        return []
    if not all(re.match(_SPEC_DIRECTORY_PATTERN, glob) for glob in globs):
        return []
    return globs if set(filter(make_path_matcher(globs), project.tree.paths)) == paths else []


def _make_spec_glob(path: str) -> str:
    """Return a glob that matches the spec at `path` and its future siblings."""
    directory, file_name = posixpath.split(path)
    parent = posixpath.dirname(directory)
    return f"{parent}/*/{file_name}" if has_generic_name(path) and parent else f"{directory}/*.md"
