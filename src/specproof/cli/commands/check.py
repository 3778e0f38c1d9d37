"""`specproof check`."""

import sys

import click

from specproof.cli.findings_writer import FindingsWriter, pass_findings_writer
from specproof.cli.options import (
    format_examples,
    junit_option,
    mutations_option,
    pass_project,
    spec_arguments,
)
from specproof.cli.output import list_matrix_inputs, reject_output_overwriting_input
lazy from specproof.model.matrix import Stage
lazy from specproof.project.project import Project
lazy from specproof.reporters.mutation import format_strength_counts
lazy from specproof.reporters.summaries import format_check_summary
lazy from specproof.services.check import (
    CheckOptions,
    build_check_matrix,
    check_matrix,
    get_baseline_path,
)


@click.command(
    "check",
    epilog=format_examples("""
        specproof check                                          every criterion has a test
        specproof check rate-limit --stage red --junit reports   its new tests run, and fail
        specproof check --junit 'build/**/TEST-*.xml'            every criterion's tests pass
        specproof check --baseline gaps.json --update-baseline   from now on, only new gaps fail
    """),
)
@spec_arguments
@click.option(
    "--stage",
    type=click.Choice(["links", "red", "green"], case_sensitive=False),
    help="Default: green when reports are given or configured, else links.",
)
@junit_option
@click.option("--tests", multiple=True, metavar="GLOB", help="This job ran only these test files.")
@click.option("--assertions", is_flag=True, help="Check what each criterion's tests assert.")
@mutations_option
@click.option("--baseline", metavar="FILE", help="Known gaps, which do not fail.")
@click.option("--update-baseline", is_flag=True, help="Write the current gaps to the baseline.")
@pass_findings_writer
@pass_project
def run_check(
    project: Project,
    specs: tuple[str, ...],
    stage: Stage | None,
    junit: tuple[str, ...],
    tests: tuple[str, ...],
    assertions: bool,
    mutations: tuple[str, ...],
    baseline: str | None,
    update_baseline: bool,
    writer: FindingsWriter,
) -> None:
    """Fail unless every criterion has tests, with the results that the stage requires."""
    options = CheckOptions(
        specs=specs,
        junit=junit,
        stage=stage,
        tests=tests,
        assertions=assertions,
        mutations=mutations,
        baseline=baseline,
        update_baseline=update_baseline,
    )
    matrix = build_check_matrix(project, options)
    input_paths = [*list_matrix_inputs(matrix), get_baseline_path(project, options)]
    input_paths += map(project.get_relative_path, mutations)
    reject_output_overwriting_input(project, writer.targets, input_paths)
    result = check_matrix(project, matrix, options)
    lines = format_check_summary(result.summary)
    if mutations:
        lines.append(format_strength_counts(matrix))
    sys.exit(writer.write_findings(project, result.findings, lines))
