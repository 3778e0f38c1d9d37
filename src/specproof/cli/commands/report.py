"""`specproof report`."""

from collections.abc import Callable

import click

from specproof.cli.options import (
    format_examples,
    junit_option,
    mutations_option,
    pass_project,
    spec_arguments,
)
from specproof.cli.output import (
    OutputTarget,
    add_output_options,
    list_matrix_inputs,
    reject_output_overwriting_input,
)
from specproof.reporters.matrix import FORMATS
from specproof.reporters.truncation import MAX_COMMENT_BYTES
lazy from specproof.project.project import Project
lazy from specproof.reporters.matrix import csv, html, json, markdown, terminal
lazy from specproof.reporters.matrix.assertion_limit import select_evaluated_tests
lazy from specproof.reporters.matrix.view import MatrixView
lazy from specproof.services.assertions import attach_assertions
lazy from specproof.services.report import build_report_matrix, compare_with_base
lazy from specproof.services.trace import TraceOptions

# Each lambda defers the import of its format.
MATRIX_RENDERERS: frozendict[str, Callable[[MatrixView], bytes]] = frozendict(
    terminal=lambda view: terminal.render_terminal(view),
    markdown=lambda view: markdown.render_markdown(view),
    html=lambda view: html.render_html(view),
    csv=lambda view: csv.render_csv(view),
    json=lambda view: json.render_json(view),
)


@click.command(
    "report",
    epilog=format_examples("""
    specproof report
    specproof report rate-limit --junit reports
    specproof report --junit reports -o matrix.html -o matrix.csv
    specproof report --base origin/main --format markdown >> "$GITHUB_STEP_SUMMARY"
    """),
)
@spec_arguments
@junit_option
@mutations_option
@add_output_options(FORMATS)
@click.option("--base", metavar="REF", help="Also show what changed since the merge base with REF.")
@click.option(
    "-v",
    "--verbose",
    is_flag=True,
    help="Show every row in the terminal, and every assertion in HTML.",
)
@click.option(
    "--max-bytes",
    type=click.IntRange(min=2000),
    default=MAX_COMMENT_BYTES,
    metavar="N",
    help=f"Truncate Markdown to this size. Default: {MAX_COMMENT_BYTES}, for a PR comment.",
)
@pass_project
def run_report(
    project: Project,
    specs: tuple[str, ...],
    junit: tuple[str, ...],
    mutations: tuple[str, ...],
    targets: list[OutputTarget],
    base: str | None,
    verbose: bool,
    max_bytes: int,
) -> None:
    """Show the matrix of criteria, tests and results.

    Exits 0 even if the matrix has gaps. `check` is the gate.
    """
    matrix = build_report_matrix(
        project, TraceOptions(specs=specs, junit=junit), mutations=mutations
    )
    reject_output_overwriting_input(
        project, targets, [*list_matrix_inputs(matrix), *map(project.get_relative_path, mutations)]
    )
    formats = {target.format for target in targets}
    if formats & {"html", "json"}:
        is_limited = not verbose and "json" not in formats
        attach_assertions(project, select_evaluated_tests(matrix, is_limited=is_limited))
    diff = None
    if base is not None:
        diff = compare_with_base(project, matrix, base, is_narrowed=bool(specs))
    view = MatrixView(project, matrix, diff, verbose, max_bytes)
    for target in targets:
        view.terminal = target.terminal
        target.write(MATRIX_RENDERERS[target.format](view))
    if all(target.path for target in targets):
        paths = ", ".join(str(target.path) for target in targets)
        click.echo(f"{view.headline}. Wrote {paths}", err=True)
