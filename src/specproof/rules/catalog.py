"""Every rule, by name."""

from collections.abc import Iterator
from typing import Any

from specproof.model.errors import InputError
from specproof.project.settings import Settings
from specproof.rules.registry import Rule, RuleSet
lazy from specproof.rules import (
    agent_config,
    approvals,
    assertions,
    baseline,
    criteria,
    documents,
    evidence,
    mutation,
    policy,
    runs,
    spec_structure,
    spec_style,
    tags,
    tampering,
    weakening,
)
lazy from specproof.text.close_matches import format_suggestion


def iter_rule_sets() -> Iterator[RuleSet[Any]]:
    """Yield the rule sets in reference order. Each module is imported when it is reached."""
    yield criteria.RULES
    yield tags.RULES
    yield evidence.RULES
    yield assertions.RULES
    yield runs.RULES
    yield documents.RULES
    yield spec_structure.RULES
    yield spec_style.RULES
    yield baseline.RULES
    yield mutation.RULES
    yield approvals.RULES
    yield weakening.RULES
    yield tampering.RULES
    yield policy.RULES
    yield agent_config.RULES


def get_all_rules() -> dict[str, Rule]:
    return {rule.name: rule for rule_set in iter_rule_sets() for rule in rule_set.checks}


def validate_rule_names(settings: Settings, path: str | None) -> None:
    """Raise InputError if `settings`, read from `path`, configure a rule that does not exist."""
    unknown_names = set(settings.severity).union(*settings.path_severity.values())
    remaining_sets = iter_rule_sets()
    while unknown_names and (rule_set := next(remaining_sets, None)):
        unknown_names -= {rule.name for rule in rule_set.checks}
    if unknown_names:
        name = min(unknown_names)
        hint = format_suggestion(name, get_all_rules()) or "`specproof rule` lists them"
        raise InputError(f"{path}: unknown rule `{name}`. {hint}")
