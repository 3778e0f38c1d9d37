"""`specproof scaffold`."""

from pathlib import Path

import click

from specproof.cli.options import format_examples, pass_project
from specproof.languages import registry
from specproof.runners.catalog import get_scaffold_templates
lazy from specproof.project.atomic_write import create_file
lazy from specproof.project.project import Project
lazy from specproof.services.scaffold import build_scaffold
lazy from specproof.text.escaping import escape_control_characters
lazy from specproof.text.formatting import format_count


@click.command(
    "scaffold",
    epilog=format_examples("""
        specproof scaffold rate-limit --framework pytest -o tests/test_rate_limit.py
        specproof scaffold rate-limit --framework junit5 -o src/test/java/shop/RateLimitTest.java
        specproof scaffold rate-limit --framework vitest
    """),
)
@click.argument("spec")
@click.option(
    "--framework", required=True, type=click.Choice(list(get_scaffold_templates(registry)), False)
)
@click.option("-o", "--output", default="-", metavar="FILE", help="A new file to write.")
@pass_project
def run_scaffold(project: Project, spec: str, framework: str, output: str) -> None:
    """Write a tagged, failing placeholder for each untested criterion.

    A placeholder does not count as a test until its body is replaced.
    """
    path = "" if output == "-" else project.get_relative_path(output)
    result = build_scaffold(project, spec, framework, path)
    if not result.refs:
        click.echo(
            escape_control_characters(f"Nothing to write: {spec} lacks no test or placeholder."),
            err=True,
        )
    elif output == "-":
        click.echo(result.source.encode(), nl=False)
    else:
        create_file(Path(output), result.source.encode())
        outcome = f"Wrote {format_count(len(result.refs), 'placeholder')} to {output}"
        click.echo(
            escape_control_characters(f"{outcome}. Replace each body with a real test."), err=True
        )
