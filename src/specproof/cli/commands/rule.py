"""`specproof rule`."""

import click

from specproof.cli.options import format_examples
from specproof.model.errors import InputError
lazy from specproof.reporters import rule_docs
lazy from specproof.rules.catalog import get_all_rules, iter_rule_sets
lazy from specproof.text.close_matches import format_suggestion


@click.command(
    "rule",
    epilog=format_examples("""
        specproof rule
        specproof rule untested-criterion
    """),
)
@click.argument("name", required=False)
@click.option("--markdown", is_flag=True, help="Print the whole reference as Markdown.")
def run_rule(name: str | None, markdown: bool) -> None:
    """List the rules, or explain one."""
    if name is None:
        click.echo(
            (rule_docs.format_rule_reference if markdown else rule_docs.format_rule_list)(
                iter_rule_sets()
            )
        )
        return
    rules = get_all_rules()
    if name.lower() not in rules:
        raise InputError(f"no rule is called {name}. {format_suggestion(name, rules)}")
    click.echo(rule_docs.format_rule_page(rules[name.lower()]))
