"""The supported Python API, documented in `docs/api.md`. Every other module is private.

No function prints, exits or changes the working directory. Invalid input raises `InputError`.
A `Project` memoizes its file listing, so open a new one after any file changes.
"""

from collections.abc import Iterable, Sequence

from specproof.model.edits import FileEdit, TextEdit
from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.lifecycle import SpecStatus
from specproof.model.matrix import AssertionSource, Matrix, TracedItem, TracedTest
from specproof.model.query import QueryResult
from specproof.project.edits import apply_file_edits
from specproof.project.paths import find_project_root
from specproof.project.project import Project
from specproof.project.run_manifest import list_current_reports
from specproof.services import assertions, review
from specproof.services.brief import build_brief
from specproof.services.check import CheckOptions, CheckResult, check_project
from specproof.services.editor.fixes import (
    iter_scaffolds,
    list_tag_candidates,
    list_test_candidates,
    make_spec_hint_edit,
)
from specproof.services.editor.references import ItemReference
from specproof.services.editor.results import LastResults, compute_disk_signature, load_last_results
from specproof.services.editor.snapshot import ProjectSnapshot
from specproof.services.lint import LintOptions, LintResult, lint_specs
from specproof.services.load import open_project
from specproof.services.query import query_matrix
from specproof.services.rename.service import RenamePlan, apply_rename, plan_rename
from specproof.services.review import ReviewResult
from specproof.services.status import list_spec_statuses
from specproof.services.suggest.candidates import suggest_tags
from specproof.services.tag_writing import plan_tags
from specproof.services.trace import TraceOptions, build_matrix
from specproof.symbolic.terms import release_terms
from specproof.text.named_values import NamedValue, find_outcome_values

__all__ = [
    "AssertionSource",
    "CheckOptions",
    "CheckResult",
    "FileEdit",
    "Finding",
    "InputError",
    "ItemReference",
    "LastResults",
    "LintOptions",
    "LintResult",
    "Matrix",
    "NamedValue",
    "Project",
    "ProjectSnapshot",
    "QueryResult",
    "RenamePlan",
    "ReviewResult",
    "SpecStatus",
    "TextEdit",
    "TraceOptions",
    "TracedItem",
    "TracedTest",
    "apply_file_edits",
    "apply_rename",
    "attach_assertions",
    "build_brief",
    "build_matrix",
    "check_project",
    "compute_disk_signature",
    "find_outcome_values",
    "find_project_root",
    "iter_scaffolds",
    "lint_specs",
    "list_run_reports",
    "list_spec_statuses",
    "list_tag_candidates",
    "list_test_candidates",
    "load_last_results",
    "make_spec_hint_edit",
    "open_project",
    "plan_rename",
    "plan_tags",
    "query_matrix",
    "release_terms",
    "review_change",
    "suggest_tags",
]


def attach_assertions(project: Project, tests: Iterable[TracedTest]) -> None:
    """Set `assertions` on each of `tests`. It stays None if a test cannot be evaluated."""
    try:
        assertions.attach_assertions(project, tests)
    finally:
        release_terms()


def list_run_reports(project: Project) -> list[str]:
    """Return the JUnit reports of the last `run`, or none if a file has changed since."""
    return list_current_reports(project.tree)


def review_change(project: Project, base_ref: str, specs: Sequence[str] = ()) -> ReviewResult:
    """Find the tests and policies that were weakened since the merge base with `base_ref`.

    The change must also stay within the scope of `specs`; by default, of the specs it touches.
    """
    try:
        return review.review_change(project, base_ref, specs)
    finally:
        release_terms()  # The caller may be a long-lived process.
