"""`report`: the matrix with its findings, and its difference from a base revision."""

from collections.abc import Sequence

from specproof.model.errors import InputError
from specproof.model.matrix import Matrix
from specproof.project.project import Project
from specproof.services.check import run_rules
from specproof.services.trace import TraceOptions, build_matrix, has_approvals
lazy from specproof.linking.matrix_diff import MatrixDiff, diff_matrices
lazy from specproof.project.git import find_merge_base
lazy from specproof.services.mutation_reports import check_mutations
lazy from specproof.services.spec_states import set_lifecycle_states
lazy from specproof.services.suggest.candidates import suggest_tags


def build_report_matrix(
    project: Project, options: TraceOptions, mutations: Sequence[str] = ()
) -> Matrix:
    """Return the matrix that `options` selects, with the gate's findings in `Matrix.findings`."""
    matrix = build_matrix(project, options)
    matrix.findings = run_rules(project, matrix)
    _attach_candidates(project, matrix)
    if has_approvals(project):
        set_lifecycle_states(project, matrix)
    if mutations:
        matrix.findings += check_mutations(project, matrix, mutations)
    return matrix


def _attach_candidates(project: Project, matrix: Matrix) -> None:
    """Set the `candidates` of the untested items in `matrix`, if most gated items are untested."""
    gated_items = [item for spec in matrix.specs for item in spec.items if item.gated]
    untested_items = {item for item in gated_items if item.status == "untested"}
    if len(untested_items) * 2 > len(gated_items) and any(test.orphan for test in matrix.all_tests):
        matrix.has_candidates = True
        suggestions = suggest_tags(project.tree, matrix)
        for item, found in suggestions.for_untested.items():
            item.best_suggestion_score = max((link.score for link in found), default=0)
        for suggestion in suggestions.likely:
            if suggestion.item in untested_items:
                suggestion.item.candidates += (suggestion.test,)


def compare_with_base(
    project: Project, matrix: Matrix, base_ref: str, *, is_narrowed: bool
) -> MatrixDiff:
    """Return how `matrix` differs from the matrix at the merge base with `base_ref`."""
    commit = find_merge_base(project.root, base_ref)
    try:
        base_matrix = build_matrix(
            project.open_at_commit(commit), TraceOptions(stage="links", require_spec=False)
        )
    except InputError as error:
        raise InputError(f"at the base {base_ref} ({commit[:12]}): {error}") from error
    return MatrixDiff(base_ref, commit, diff_matrices(base_matrix, matrix, is_narrowed=is_narrowed))
