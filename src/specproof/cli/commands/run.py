"""`specproof run`."""

import sys
from typing import Literal, override

import click

from specproof.cli.findings_writer import FindingsWriter, pass_findings_writer
from specproof.cli.options import format_examples, pass_project
from specproof.cli.output import (
    detect_terminal,
    iter_input_paths,
    reject_output_overwriting_input,
    write_stream,
)
lazy from specproof.project.project import Project
lazy from specproof.reporters.matrix.terminal import render_spec_tables
lazy from specproof.reporters.matrix.view import MatrixView
lazy from specproof.reporters.run_summary import format_run_summary
lazy from specproof.reporters.summaries import format_check_summary
lazy from specproof.services.run.service import RunOptions, run_project
lazy from specproof.text.escaping import escape_control_characters


class _CommandWithTail(click.Command):
    """Passes the words after `--` as `runner_command`. click would append them to SPEC."""

    @override
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        index = args.index("--") if "--" in args else len(args)
        if index == len(args) - 1:
            ctx.fail("`--` must be followed by the command that runs the tests.")
        remaining = super().parse_args(ctx, args[:index])
        ctx.params["runner_command"] = tuple(args[index + 1 :])
        return remaining


@click.command(
    "run",
    cls=_CommandWithTail,
    epilog=format_examples("""
        specproof run                                      every test and criterion passes
        specproof run rate-limit --stage red               its new tests run, and fail
        specproof run rate-limit --stage red --base main   they fail without the change
        specproof run --covers rate-limit#AC-2             only the tests of one criterion
        specproof run -- pytest -n auto                    your own command
    """),
)
@click.argument("specs", nargs=-1, metavar="[SPEC]... [-- COMMAND...]")
@click.option(
    "--stage",
    type=click.Choice(["red", "green"], case_sensitive=False),
    default="green",
    help="green (default): the whole suite passes. red: the tests of new criteria fail.",
)
@click.option("--base", metavar="REF", help="At red, run the tests on this ref's production code.")
@click.option(
    "--covers",
    multiple=True,
    metavar="REF",
    help="Run and judge only this criterion, requirement or spec. May be repeated.",
)
@pass_findings_writer
@pass_project
def run_tests(
    project: Project,
    specs: tuple[str, ...],
    stage: Literal["red", "green"],
    base: str | None,
    covers: tuple[str, ...],
    runner_command: tuple[str, ...],
    writer: FindingsWriter,
) -> None:
    """Run the project's tests, and fail unless every criterion has the required results."""
    if base == "":
        raise click.UsageError("--base is empty. Give a branch, tag or commit.")
    reject_output_overwriting_input(project, writer.targets, iter_input_paths(project, specs))
    options = RunOptions(
        specs=specs,
        stage=stage,
        base=base or "",
        covers=covers,
        command=runner_command,
        strict=writer.strict,
        output_paths=[project.get_relative_path(item.path) for item in writer.targets if item.path],
    )
    result = run_project(project, options, _print_step)
    is_clean = not any(finding.severity == "error" for finding in result.findings)
    if is_clean and stage == "green" and not covers:
        view = MatrixView(project, result.matrix, terminal=detect_terminal(sys.stderr))
        write_stream(render_spec_tables(view), sys.stderr)
    click.echo(err=True)
    lines = format_check_summary(result.check_summary) + format_run_summary(result.summary)
    sys.exit(writer.write_findings(project, result.findings, lines))


def _print_step(text: str) -> None:
    click.secho(f"specproof: {escape_control_characters(text)}", bold=True, err=True)
