"""`specproof mutate`."""

import sys

import click

from specproof.cli.findings_writer import FindingsWriter, pass_findings_writer
from specproof.cli.options import format_examples, pass_project, spec_arguments
from specproof.cli.output import list_matrix_inputs, reject_output_overwriting_input
lazy from specproof.project.project import Project
lazy from specproof.reporters.mutation import (
    format_mutate_summary,
    format_progress_bar,
    format_strength_counts,
)
lazy from specproof.reporters.summaries import format_check_summary
lazy from specproof.services.check import CheckOptions, build_check_matrix, check_matrix
lazy from specproof.services.mutate import REPORT_PATH, MutateOptions, run_mutations

_CLEAR_LINE = "\r\x1b[K"


@click.command(
    "mutate",
    epilog=format_examples("""
        specproof mutate                       would each criterion's tests notice a fault?
        specproof mutate rate-limit --strict   fail if one of this spec's criteria is weak
        specproof mutate --base origin/main    only what this branch changed
    """),
)
@spec_arguments
@click.option(
    "--base", metavar="REF", help="Mutate only what changed since the merge base with REF."
)
@click.option("--all", "all_lines", is_flag=True, help="Mutate every line that a test executes.")
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Run N mutants at a time. Default: one for each CPU.",
)
@pass_findings_writer
@pass_project
def run_mutate(
    project: Project,
    specs: tuple[str, ...],
    base: str | None,
    all_lines: bool,
    jobs: int | None,
    writer: FindingsWriter,
) -> None:
    """Break the code behind each criterion, and report the pytest tests that still pass."""
    options = CheckOptions(
        specs=specs, stage="links", assertions=True, mutations=[str(project.root / REPORT_PATH)]
    )
    matrix = build_check_matrix(project, options)
    reject_output_overwriting_input(project, writer.targets, list_matrix_inputs(matrix))
    mutate_options = MutateOptions(base=base, all_lines=all_lines, worker_count=jobs)
    _write_status("Running the unmodified tests")
    try:
        summary = run_mutations(
            project,
            matrix,
            mutate_options,
            lambda finished, planned: _write_status(format_progress_bar(finished, planned)),
        )
    finally:
        _write_status("")
    result = check_matrix(project, matrix, options)
    lines = [
        *format_check_summary(result.summary),
        format_strength_counts(matrix),
        *format_mutate_summary(summary),
    ]
    sys.exit(writer.write_findings(project, result.findings, lines))


def _write_status(text: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"{_CLEAR_LINE}{text}", err=True, nl=False)
