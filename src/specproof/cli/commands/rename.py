"""`specproof rename`."""

import click

from specproof.cli.options import format_examples, pass_project
lazy from specproof.project.project import Project
lazy from specproof.services.rename.service import apply_rename, plan_rename
lazy from specproof.text.escaping import escape_single_line
lazy from specproof.text.formatting import format_count, format_location


@click.command(
    "rename",
    epilog=format_examples("""
        specproof rename rate-limit#AC-1 AC-7
        specproof rename rate-limit throttling --dry-run
    """),
)
@click.argument("old")
@click.argument("new")
@click.option("--baseline", default="", metavar="FILE", help="Default: the `baseline` setting.")
@click.option("--dry-run", is_flag=True, help="List the files, and change none.")
@pass_project
def run_rename(project: Project, old: str, new: str, baseline: str, dry_run: bool) -> None:
    """Change an item's id, or a spec's key and file name, everywhere.

    The spec, its citations, the tags, the baseline and the approvals change together or not at all.
    """
    plan = (plan_rename if dry_run else apply_rename)(project, old, new, baseline)
    file_count = format_count(len(plan.file_edits), "file")
    lines = [
        f"{'Would rename' if dry_run else 'Renamed'} {plan.old_ref} to {plan.new_ref} "
        f"in {file_count}:",
        *(
            f"  {edit.path}{f' → {edit.new_path}' * bool(edit.new_path)}"
            for edit in plan.file_edits
        ),
    ]
    if plan.tagged_tests:
        lines.append("These tests gain a tag. Remove any old id from their names:")
        lines += (
            f"  {format_location(test.path, test.line)}: {test.name}" for test in plan.tagged_tests
        )
    click.echo("\n".join(map(escape_single_line, lines)))
