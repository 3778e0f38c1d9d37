"""The rule reference, generated from the rules' docstrings."""

from collections.abc import Iterable
from inspect import cleandoc
from typing import Any

from specproof.rules.registry import Rule, RuleSet

_INTRODUCTION = """# Rules

`specproof rule NAME` prints one of these. Change a severity in [settings](settings.md).
This page is the output of `specproof rule --markdown`."""


def format_rule_page(rule: Rule) -> str:
    return f"{rule.name} ({rule.severity})\n\n{cleandoc(rule.documentation)}"


def format_rule_list(rule_sets: Iterable[RuleSet[Any]]) -> str:
    def format_row(rule: Rule) -> str:
        return f"  {rule.name:<30} {rule.severity:<8} {rule.documentation.strip().splitlines()[0]}"

    return "\n\n".join(
        "\n".join([rule_set.title, *map(format_row, rule_set.checks)]) for rule_set in rule_sets
    )


def format_rule_reference(rule_sets: Iterable[RuleSet[Any]]) -> str:
    parts = [_INTRODUCTION]
    for rule_set in rule_sets:
        parts.append(f"## {rule_set.title}")
        for rule in rule_set.checks:
            parts.append(
                f"### {rule.name}\n\nDefault: {rule.severity}. {cleandoc(rule.documentation)}"
            )
    return "\n\n".join(parts)
