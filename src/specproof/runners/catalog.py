"""Queries over the test runners of all languages."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

lazy from specproof.model.languages import LanguageRegistry
lazy from specproof.model.sources import SourceFile
lazy from specproof.project.tree import FileTree
lazy from specproof.runners.base import TestRunner
lazy from specproof.runners.scaffold_template import ScaffoldTemplate

_BUILD_FILE_PATTERN = (
    r"pyproject\.toml|(?:pytest|tox)\.ini|setup\.cfg|Makefile|package\.json|\.gitlab-ci\.yml"
    r"|\.github/workflows/.+\.ya?ml"
)


class RunnerLanguage(Protocol):
    @property
    def runners(self) -> Sequence[TestRunner]: ...


class DetectedRunner(NamedTuple):
    name: str
    command_line: str
    report_path: str


def list_runners(
    languages: LanguageRegistry[RunnerLanguage], language_names: Iterable[str] | None = None
) -> list[TestRunner]:
    """Return the distinct runners of `language_names` (default: all), in registry order."""
    selected_names = None if language_names is None else set(language_names)
    return list(
        dict.fromkeys(
            runner
            for name in languages.list_language_names()
            if selected_names is None or name in selected_names
            for runner in languages.get_language(name).runners
        )
    )


def get_scaffold_templates(
    languages: LanguageRegistry[RunnerLanguage],
) -> dict[str, ScaffoldTemplate]:
    """Return every scaffold template by its `--framework` name."""
    templates = (runner.scaffold for runner in list_runners(languages))
    return {template.name: template for template in templates if template}


def detect_runners(
    tree: FileTree, files: Iterable[SourceFile], languages: LanguageRegistry[RunnerLanguage]
) -> list[DetectedRunner]:
    """Return the runners that `tree` uses for the tests in `files`, with their report paths."""
    if language_names := {file.language for file in files if file.tests}:
        candidates = list_runners(languages, language_names)
    else:
        # Before the first test is written, only a marker file can identify a runner.
        candidates = [runner for runner in list_runners(languages) if runner.marker_file_prefix]
    build_text = _read_build_files(tree)
    detected_runners = []
    for runner in candidates:
        if runner.default_report_path and runner.is_used(tree):
            report_path = _find_report_path(runner, build_text)
            command = str(runner.build_command(report_path))
            command += f"  # {runner.setup_note}" * bool(runner.setup_note)
            detected_runners.append(DetectedRunner(runner.name, command, report_path))
    return detected_runners


def _read_build_files(tree: FileTree) -> str:
    paths = filter(re.compile(_BUILD_FILE_PATTERN).fullmatch, tree.paths)
    return "\n".join(
        tree.read_bytes(path).decode(errors="replace") for path in paths if tree.get_stat(path)
    )


def _find_report_path(runner: TestRunner, build_text: str) -> str:
    """Return the report path that `build_text` already gives to `runner`, or its default."""
    pattern = rf"{runner.report_option_pattern}(?:\.junit)?[=: ]+[\"']?(\w[\w./-]*\.xml)"
    match = re.search(pattern, build_text) if runner.report_option_pattern else None
    return match[1] if match else runner.default_report_path
