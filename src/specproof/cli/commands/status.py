"""`specproof status`."""

import click

from specproof.cli.options import format_examples, pass_project, spec_arguments
lazy from specproof.project.project import Project
lazy from specproof.reporters.status import format_statuses, render_status_json
lazy from specproof.services.status import list_spec_statuses


@click.command(
    "status",
    epilog=format_examples("""
        specproof status
        specproof status rate-limit --format json
    """),
)
@spec_arguments
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
@click.option("-v", "--verbose", is_flag=True, help="List every unapproved and closed spec.")
@pass_project
def run_status(project: Project, specs: tuple[str, ...], format_name: str, verbose: bool) -> None:
    """Show each spec's state, and the next command to run."""
    statuses = list_spec_statuses(project, specs)
    if format_name == "json":
        click.echo(render_status_json(statuses), nl=False)
    else:
        click.echo("\n".join(format_statuses(statuses, lists_all=verbose or bool(specs))))
