"""`specproof suggest`."""

import sys
from typing import BinaryIO

import click

from specproof.cli.options import format_examples, pass_project, spec_arguments
from specproof.cli.output import (
    OutputTarget,
    add_output_options,
    detect_terminal,
    list_matrix_inputs,
    reject_output_overwriting_input,
)
lazy from specproof.model.matrix import Matrix, TracedItem, TracedTest
lazy from specproof.project.project import Project
lazy from specproof.reporters import suggestions as reporter
lazy from specproof.services.suggest import apply
lazy from specproof.services.suggest.candidates import suggest_tags
lazy from specproof.services.trace import TraceOptions, build_matrix
lazy from specproof.text.escaping import escape_single_line


@click.command(
    "suggest",
    epilog=format_examples("""
        specproof suggest
        specproof suggest rate-limit --interactive
        specproof suggest --format json -o suggestions.json
        specproof suggest --apply tags.json
    """),
)
@spec_arguments
@add_output_options({"text": ".txt", "json": ".json"})
@click.option("-v", "--verbose", is_flag=True, help="Show possible suggestions too.")
@click.option("-i", "--interactive", is_flag=True, help="Ask about each, and write the tags.")
@click.option(
    "--apply",
    "tag_file",
    type=click.File("rb"),
    metavar="FILE",
    help='Write the tags in FILE: [{"test": ID, "ref": REF}].',
)
@pass_project
def run_suggest(
    project: Project,
    specs: tuple[str, ...],
    targets: list[OutputTarget],
    verbose: bool,
    interactive: bool,
    tag_file: BinaryIO | None,
) -> None:
    """Find the tests that lack only a tag.

    Only --interactive and --apply change files.
    """
    has_output_options = targets != [OutputTarget("text", None)]
    if interactive + bool(tag_file) + has_output_options > 1:
        raise click.UsageError("use only one of --interactive, --apply, and --format or -o.")
    matrix = build_matrix(project, TraceOptions(specs=specs, stage="links"))
    if tag_file or interactive:
        pairs = (
            apply.parse_tag_file(matrix, tag_file.name, tag_file.read())
            if tag_file
            else _prompt_for_pairs(project, matrix)
        )
        click.echo(reporter.format_tag_count(apply.write_tags(project, matrix, pairs)))
        return
    reject_output_overwriting_input(project, targets, list_matrix_inputs(matrix))
    suggestions = suggest_tags(project.tree, matrix)
    for target in targets:
        if target.format == "json":
            target.write(reporter.render_suggestions_json(suggestions))
        else:
            target.write(reporter.render_suggestions_text(suggestions, target.terminal, verbose))


def _prompt_for_pairs(project: Project, matrix: Matrix) -> list[tuple[TracedTest, TracedItem]]:
    """Return the pairs that the user confirms. The end of input quits, as `q` does."""
    questions = apply.list_questions(suggest_tags(project.tree, matrix))
    terminal = detect_terminal(sys.stdout)
    pairs = []
    for number, link in enumerate(questions, 1):
        source_lines = list(apply.iter_source_lines(project.tree, link.test))
        position = f"[{number}/{len(questions)}]"
        click.echo(reporter.format_question(link, position, source_lines, terminal))
        answer = _read_answer()
        if answer == "q":
            break
        if answer == "y" and (reason := apply.explain_untaggable(project, matrix, link)):
            click.echo(escape_single_line(reason), err=True)  # The other answers still count.
        elif answer == "y":
            pairs.append((link.test, link.item))
    return pairs


def _read_answer() -> str:
    while True:
        click.echo("Does this test verify it? [y]es, [n]o, [q]uit and save: ", nl=False)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            click.echo()
        answer = line.strip().lower() if line else "q"
        if answer in ("y", "yes", "n", "no", "q", "quit"):
            return answer[0]
