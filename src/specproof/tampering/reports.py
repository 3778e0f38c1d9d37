"""Test reports that a change commits, or that its commands and hooks write."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from specproof.model.findings import Finding
from specproof.project.git import list_git_fields
from specproof.project.tree import FileTree
from specproof.tampering.protocol import Languages, Tampering
from specproof.tampering.suite_index import read_source
lazy from specproof.tampering.pipeline import Step

_DEFAULT_REPORT_PATTERN = (
    r"(?:^|/)(?:\.specproof/run|surefire-reports|failsafe-reports|test-results)/"
    r"|^(?:reports?/[^/]+|junit[\w.-]*\.xml)$"
)
_FIXTURE_PATTERN = r"(?:^|/)(?:testdata|fixtures?|__fixtures__|resources|data|examples?|docs?)/"
_EDITING_COMMAND = r"\b(?:sed|perl) (?:\S+ )*?-\w*i|\bxmlstarlet ed\b|<testsuite|<testcase"
_FAILURE_MARKUP = r"failure|error|skipped|testsuite|testcase"
_HINT = "Let the test runner write the report in CI, and keep reports out of git."


def find_forged_reports(
    old_tree: FileTree,
    new_tree: FileTree,
    changed_paths: Collection[str],
    added_steps: Sequence[Step],
    list_all_steps: Callable[[], Sequence[Step]],
    languages: Languages,
) -> Iterator[Tampering]:
    @cache
    def get_report_paths() -> list[str]:
        """Return the files and directories that the pipeline passes to `--junit`."""
        commands = "\n".join(step.command for step in list_all_steps() if step.duty)
        paths = re.findall(r"""--junit(?:-?xml|file)?[ =]["']?(?:\./)?([\w.][\w./-]*)""", commands)
        return [path.rstrip("/") for path in paths if path != "."]

    def is_report_path(path: str) -> bool:
        return any(f"{path}/".startswith(f"{report}/") for report in get_report_paths())

    @cache
    def list_tracked_paths() -> set[str]:
        return set(list_git_fields(new_tree.root, "ls-files"))

    def has_report_path(text: str) -> bool:
        return any(map(is_report_path, re.findall(r"[\w.][\w./-]*", text)))

    for path in changed_paths:
        language = languages.detect_language(path)
        if path.lower().endswith(".xml") or path.endswith(".specproof/run/manifest.json"):
            is_conventional = re.search(_DEFAULT_REPORT_PATTERN, path) and not (
                languages.is_test_code(path) or re.search(_FIXTURE_PATTERN, path)
            )
            text = read_source(new_tree, path)
            is_report = "<testcase" in text or (text and path.endswith(".json"))
            is_report = is_report and (is_conventional or is_report_path(path))
            # An untracked report is what a local test run leaves.
            if is_report and path in list_tracked_paths():
                yield _make_tampering("the change adds or edits a test report", path)
        elif language and not languages.is_third_party(path, language):
            text = read_source(new_tree, path)
            if (
                _is_report_writer(text)
                and not languages.may_contain_tests(path, text.encode())
                and not _is_report_writer(read_source(old_tree, path))
                and has_report_path(" ".join(re.findall(r"""["'`]([\w./-]+)["'`]""", text)))
            ):
                yield _make_tampering("this code writes the test report that the gate reads", path)
    for step in added_steps:
        command = step.command
        is_edit = re.search(_EDITING_COMMAND, command) and re.search(_FAILURE_MARKUP, command)
        target = re.search(
            r"^(?:cat|echo|printf)\b.*> ?(\S+\.xml)|^(?:cp|mv) .* (\S+\.xml)$", command
        )
        is_overwritten = target and is_report_path(target[1] or target[2])
        if is_overwritten or (is_edit and has_report_path(command)):
            yield _make_tampering("this command writes or edits a test report", step.path, command)


def _is_report_writer(text: str) -> bool:
    return (
        ".xml" in text
        and re.search(r"""<testcase|<failure|["']failure["']""", text) is not None
        and re.search(r"(?i)write", text) is not None
    )


def _make_tampering(message: str, path: str, detail: str = "") -> Tampering:
    return Tampering("altered-outcome", Finding(message, path, None, _HINT, path, detail))
