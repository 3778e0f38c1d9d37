"""`specproof init`."""

import click

from specproof.cli.options import format_examples, pass_project
lazy from specproof.project.project import Project
lazy from specproof.reporters.init_summary import format_init_summary
lazy from specproof.services.init import initialize_project
lazy from specproof.text.escaping import escape_control_characters


@click.command(
    "init",
    epilog=format_examples("""
        specproof init
        specproof -C ../shop init
    """),
)
@pass_project
def run_init(project: Project) -> None:
    """Inspect the repository, write specproof.toml, and print the next steps.

    Existing settings are not changed.
    """
    click.echo(
        escape_control_characters("\n".join(format_init_summary(initialize_project(project))))
    )
