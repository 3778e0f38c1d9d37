"""Rule declaration and execution."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from specproof.model.findings import Finding, Severity
from specproof.project.globs import make_path_matcher
from specproof.project.settings import Level, Settings

type Check[Subject] = Callable[[Subject], Iterable[Finding]]


class Rule(NamedTuple):
    name: str
    severity: Severity
    documentation: str
    """The check's docstring: a one-line summary, why it matters, an example and the fix."""


class RuleSet[Subject]:
    """The rules that evaluate one kind of subject."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.checks: dict[Rule, Check[Subject]] = {}

    def rule(self, severity: Severity) -> Callable[[Check[Subject]], Check[Subject]]:
        """Return a decorator that declares a rule. Its public name is the function's name."""

        def register_check(check: Check[Subject]) -> Check[Subject]:
            name = check.__name__.replace("_", "-")
            self.checks[Rule(name, severity, check.__doc__ or "")] = check
            return check

        return register_check

    def run_rules(
        self, subject: Subject, settings: Settings, *, errors_only: bool = False
    ) -> Iterator[Finding]:
        """Yield the findings on `subject`, with rule and severity set from `settings`."""
        for rule, check in self.checks.items():
            project_level = settings.severity.get(rule.name)
            path_levels = [
                (make_path_matcher([glob]), levels[rule.name])
                for glob, levels in reversed(settings.path_severity.items())
                if rule.name in levels
            ]
            possible_levels = {project_level or rule.severity, *(level for _, level in path_levels)}
            if possible_levels == {"off"} or (errors_only and "error" not in possible_levels):
                continue
            for finding in check(subject):
                configured_level = _get_path_level(finding.path, path_levels) or project_level
                level = configured_level or finding.severity or rule.severity
                if level != "off" and (level == "error" or not errors_only):
                    finding.rule = rule.name
                    finding.severity = "note" if finding.accepted else level
                    yield finding


def _get_path_level(
    path: str | None, path_levels: list[tuple[Callable[[str], bool], Level]]
) -> Level | None:
    for matches, level in path_levels:
        if path and matches(path):
            return level
    return None
