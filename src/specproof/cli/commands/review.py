"""`specproof review`."""

import sys
from functools import partial

import click

from specproof.cli.exit_codes import ExitCode
from specproof.cli.findings_writer import FindingsWriter, pass_findings_writer
from specproof.cli.options import (
    format_examples,
    junit_option,
    mutations_option,
    pass_project,
    spec_arguments,
)
from specproof.cli.output import iter_input_paths, reject_output_overwriting_input
from specproof.reporters.findings import FORMATS
lazy from specproof.project.locking import lock_records
lazy from specproof.project.project import Project
lazy from specproof.reporters.pull_request import (
    format_round_report,
    render_pull_request_html,
    render_pull_request_markdown,
)
lazy from specproof.reporters.summaries import format_review_summary
lazy from specproof.review.imported_findings import read_imported_findings
lazy from specproof.services.pull_request import describe_pull_request
lazy from specproof.services.review import (
    add_findings,
    open_base_project,
    record_review_round,
    review_change,
)


@click.command(
    "review",
    epilog=format_examples("""
        specproof review --base origin/main                   did this branch weaken anything?
        specproof review rate-limit --base origin/main        and did it keep to this spec's scope?
        specproof review --base origin/main --junit reports -o review.md   the pull-request report
        specproof review --base origin/main --loop            one round of an agent's loop
        specproof review --base origin/main --loop --findings /tmp/reviewer.sarif
        specproof review --base origin/main --loop --explain 3fa94c01d2 'The API was retired'
    """),
)
@spec_arguments
@click.option("--base", required=True, metavar="REF", help="The branch that this change targets.")
@click.option("--loop", is_flag=True, help="Count rounds on this branch, and exit 3 at the limit.")
@click.option(
    "--explain",
    "reasons",
    nargs=2,
    multiple=True,
    metavar="ID REASON",
    help="With --loop: say why a finding remains. Accepts nothing, and uses no round.",
)
@click.option(
    "--findings",
    "findings_files",
    multiple=True,
    metavar="FILE",
    help="With --loop: a reviewing agent's findings, as SARIF or JSON. May be repeated.",
)
@junit_option
@mutations_option
@partial(pass_findings_writer, formats=FORMATS | {"html": ".html"})
@pass_project
def run_review(
    project: Project,
    specs: tuple[str, ...],
    base: str,
    loop: bool,
    reasons: tuple[tuple[str, str], ...],
    findings_files: tuple[str, ...],
    junit: tuple[str, ...],
    mutations: tuple[str, ...],
    writer: FindingsWriter,
) -> None:
    """Fail if this change weakens a test, a spec or a setting, or exceeds its scope."""
    if (reasons or findings_files) and not loop:
        option = "--explain" if reasons else "--findings"
        raise click.UsageError(f"{option} requires --loop: without it, `review` keeps no state.")
    reject_output_overwriting_input(
        project, writer.targets, iter_input_paths(project, specs, junit)
    )
    reject_output_overwriting_input(
        project, writer.targets, map(project.get_relative_path, (*mutations, *findings_files))
    )
    result = review_change(project, base, specs, mutations=mutations)
    has_report = any(target.format in ("markdown", "html") for target in writer.targets)
    if junit or has_report:
        pull_request = describe_pull_request(project, result, specs, junit)
        renderers = dict(writer.renderers)
        renderers["markdown"] = partial(render_pull_request_markdown, pull_request)
        renderers["html"] = partial(render_pull_request_html, pull_request)
        base_project = open_base_project(project, result)
        writer = writer._replace(template_project=base_project, renderers=renderers)
    for path in map(project.get_relative_path, findings_files):
        add_findings(result, read_imported_findings(project.root, path))
    summary_lines = format_review_summary(result.summary)
    is_limit_reached = False
    if loop:
        click.get_current_context().with_resource(lock_records(project))
        report = record_review_round(project, result, dict(reasons), strict=writer.strict)
        summary_lines += format_round_report(report)
        is_limit_reached = report.is_limit_reached
    exit_code = writer.write_findings(project, result.findings, summary_lines)
    sys.exit(ExitCode.ROUND_LIMIT_REACHED if is_limit_reached else exit_code)
