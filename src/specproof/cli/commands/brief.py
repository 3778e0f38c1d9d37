"""`specproof brief`."""

import click

from specproof.cli.options import format_examples, junit_option, pass_project
lazy from specproof.project.default_base import find_default_base
lazy from specproof.project.project import Project
lazy from specproof.services.brief import build_brief
lazy from specproof.services.review_briefs import build_change_brief, build_retrospective_brief
lazy from specproof.services.suggest.tag_brief import build_tag_brief
lazy from specproof.text.escaping import escape_control_characters


@click.command(
    "brief",
    epilog=format_examples("""
        specproof brief rate-limit --for tests
        specproof brief rate-limit --for implement --junit reports > brief.md
        specproof brief rate-limit --for review
        specproof brief --for review --base origin/main
        specproof brief rate-limit --for retrospective --base origin/main
        specproof brief --for tags
    """),
)
@click.argument("spec", required=False)
@click.option(
    "--for",
    "role",
    required=True,
    type=click.Choice(["tests", "implement", "review", "retrospective", "tags"]),
)
@click.option("--base", metavar="REF", help="For review or retrospective: the change's target.")
@click.option(
    "--page", type=click.IntRange(min=1), metavar="N", help="For tags: the next criteria."
)
@junit_option
@pass_project
def run_brief(
    project: Project,
    spec: str | None,
    role: str,
    base: str | None,
    page: int | None,
    junit: tuple[str, ...],
) -> None:
    """Print the context that a new agent session reads instead of a chat history."""
    if base and role not in ("review", "retrospective"):
        raise click.UsageError("--base requires --for review or --for retrospective.")
    if page and role != "tags":
        raise click.UsageError("--page requires --for tags.")
    if role == "tags":
        text = build_tag_brief(project, [spec] if spec else [], page or 1)
    elif base and role == "review":
        text = build_change_brief(project, spec, base, junit)
    elif spec is None:
        raise click.UsageError(f"--for {role} requires SPEC{' or --base' * (role == 'review')}.")
    elif role == "retrospective":
        text = build_retrospective_brief(project, spec, base or find_default_base(project.root))
    else:
        text = build_brief(project, spec, role, junit)
    click.echo(escape_control_characters(text), nl=False)
