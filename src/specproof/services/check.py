"""`check`: runs the gate's rules on a matrix."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from specproof.languages.registry import get_line_comment
from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.matrix import Matrix, Stage
from specproof.model.summaries import BaselineUpdate, CheckSummary
from specproof.project.project import Project
from specproof.rules import criteria, evidence, tags
from specproof.rules.context import CheckContext
from specproof.rules.lint import run_lint_rules
from specproof.services.trace import TraceOptions, build_matrix
lazy from specproof.rules import documents
lazy from specproof.services.approval_findings import check_approvals
lazy from specproof.services.assertions import (
    check_assertions,
    check_constant_assertions,
    count_unevaluated_tests,
)
lazy from specproof.services.baseline import apply_baseline, update_baseline
lazy from specproof.services.mutation_reports import check_mutations
lazy from specproof.services.run_staleness import find_outdated_reports


class CheckOptions(Struct, frozen=True, kw_only=True):
    """The options of `specproof check`. The first four are those of `TraceOptions`."""

    specs: Sequence[str] = ()
    junit: Sequence[str] = ()
    stage: Stage | None = None
    tests: Sequence[str] = ()
    baseline: str | None = None
    """A baseline file that overrides the `baseline` setting."""
    update_baseline: bool = False
    assertions: bool = False
    """Attach the linked tests' assertions, and compare them with their criteria."""
    mutations: Sequence[str] = ()
    """Mutation reports, which give each criterion a strength."""


class CheckResult(Struct):
    findings: list[Finding]
    summary: CheckSummary


def check_project(project: Project, options: CheckOptions | None = None) -> CheckResult:
    """Run the gate on `project`. It fails if any returned finding is an error."""
    options = options or CheckOptions()
    return check_matrix(project, build_check_matrix(project, options), options)


def build_check_matrix(project: Project, options: CheckOptions) -> Matrix:
    """Validate `options`, and return the matrix that they select."""
    if options.update_baseline and not get_baseline_path(project, options):
        raise InputError("--update-baseline requires --baseline FILE or the `baseline` setting")
    if options.update_baseline and (options.specs or options.tests):
        raise InputError("--update-baseline cannot be combined with SPEC or --tests")
    return build_matrix(
        project, TraceOptions(options.specs, options.junit, options.stage, options.tests)
    )


def check_matrix(project: Project, matrix: Matrix, options: CheckOptions) -> CheckResult:
    """Run the gate on `matrix`, which `build_check_matrix` built from the same `options`."""
    path = get_baseline_path(project, options)
    findings = run_rules(
        project, matrix, "" if options.update_baseline else path, assertions=options.assertions
    )
    if options.mutations:
        findings += check_mutations(project, matrix, options.mutations)
    summary = _summarize_matrix(matrix)
    if options.update_baseline:
        gap_count = update_baseline(project, path, matrix, findings)
        summary.baseline_update = BaselineUpdate(path, gap_count)
    return CheckResult(findings, summary)


def get_baseline_path(project: Project, options: CheckOptions) -> str:
    """Return the baseline's path relative to the project root, or "" if there is none."""
    return (
        project.get_relative_path(options.baseline)
        if options.baseline
        else project.settings.baseline
    )


def run_rules(
    project: Project, matrix: Matrix, baseline_path: str | None = None, *, assertions: bool = False
) -> list[Finding]:
    """Return the findings for `matrix`. With `assertions`, evaluate its tests too.

    `baseline_path` overrides the `baseline` setting; the empty string disables the baseline.
    """
    settings = project.settings
    context = CheckContext(matrix, settings, get_line_comment)
    if matrix.reports:
        context.stale_reports = find_outdated_reports(project, matrix)
    findings = find_spec_errors(project, matrix)
    if (project.root / ".specproof" / "approved").is_dir():
        findings += check_approvals(project, matrix)
    for rule_set in (tags.RULES, criteria.RULES, evidence.RULES):
        findings += rule_set.run_rules(context, settings)
    if matrix.skipped_paths:
        findings += documents.RULES.run_rules(matrix.skipped_paths, settings)
    if assertions:
        findings += check_assertions(project, matrix)
    elif any(test.source and test.source.body == "constant" for test in context.suspect_tests):
        findings += check_constant_assertions(project, matrix)
    if path := settings.baseline if baseline_path is None else baseline_path:
        apply_baseline(project, path, matrix, findings)
    return findings


def find_spec_errors(project: Project, matrix: Matrix) -> list[Finding]:
    """Return the lint errors in the selected specs of `matrix`."""
    selected_specs = [traced.spec for traced in matrix.specs]
    all_specs = [traced.spec for traced in matrix.all_specs]
    return run_lint_rules(selected_specs, project.settings, errors_only=True, all_specs=all_specs)


def _summarize_matrix(matrix: Matrix) -> CheckSummary:
    gated_items = [
        item for spec in matrix.specs for item in spec.criteria + spec.requirements if item.gated
    ]
    state_counts = Counter(traced.spec.state for traced in matrix.specs)
    return CheckSummary(
        stage=matrix.stage,
        spec_count=len(matrix.specs),
        kind_counts=dict(Counter([traced.item.kind for traced in gated_items])),
        status_counts=dict(Counter([traced.status for traced in gated_items])),
        test_count=len(matrix.tests),
        orphan_count=sum([test.orphan for test in matrix.tests]),
        report_count=len(matrix.reports),
        case_count=sum(len(report.cases) for report in matrix.reports),
        draft_spec_count=state_counts["draft"],
        archived_spec_count=state_counts["archived"],
        excluded_file_count=len(matrix.skipped_paths),
        unevaluated_test_count=count_unevaluated_tests(matrix)
        if matrix.has_checked_assertions
        else 0,
        deselected_criterion_count=matrix.excluded_criterion_count,
    )
