"""`specproof new`."""

import click

from specproof.cli.options import format_examples, pass_project
lazy from specproof.project.project import Project
lazy from specproof.services.new_spec import create_spec


@click.command(
    "new",
    epilog=format_examples("""
        specproof new rate-limit
        specproof new rate-limit --language zh --title 接口限流
    """),
)
@click.argument("key")
@click.option("--language", type=click.Choice(["en", "zh"], case_sensitive=False), default="en")
@click.option("--title", default="", help="The task, in a few words. Default: from KEY.")
@pass_project
def run_new(project: Project, key: str, language: str, title: str) -> None:
    """Create the spec specs/KEY.md from a template with seven sections."""
    path = create_spec(project, key, language, title)
    click.echo(f"Wrote {path}. Replace each TODO, then run: specproof lint {key}")
