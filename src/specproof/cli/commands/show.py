"""`specproof show`."""

import sys

import click

from specproof.cli.options import format_examples, junit_option, pass_project
from specproof.cli.output import detect_terminal
lazy from specproof.project.project import Project
lazy from specproof.reporters.explain import explain_query
lazy from specproof.services.query import query_matrix
lazy from specproof.services.trace import TraceOptions, build_matrix


@click.command(
    "show",
    epilog=format_examples("""
        specproof show rate-limit#AC-2 --junit reports
        specproof show rate-limit
        specproof show tests/test_limit.py:42
    """),
)
@click.argument("ref")
@junit_option
@pass_project
def run_show(project: Project, ref: str, junit: tuple[str, ...]) -> None:
    """Show a criterion, spec or test: the assertions, and why each link exists or failed.

    REF is `KEY#ID`, a bare id, a spec's key or path, or a test's id, name, file or FILE:LINE.
    """
    result = query_matrix(project, build_matrix(project, TraceOptions(junit=junit)), ref)
    click.echo(explain_query(result, detect_terminal(sys.stdout)))
