"""Runs the rules on specs, and applies their inline suppressions."""

from collections.abc import Iterable

from specproof.model.findings import Finding
from specproof.model.specs import Spec
from specproof.project.settings import Settings
from specproof.rules import spec_structure, spec_style

_FILE_LEVEL_RULES = ("missing-section", "uncited-requirements", "long-spec")


def run_lint_rules(
    specs: list[Spec],
    settings: Settings,
    *,
    errors_only: bool = False,
    all_specs: list[Spec] | None = None,
) -> list[Finding]:
    """Return the findings on `specs`, by file and line. Citations resolve in `all_specs`."""
    context = spec_structure.LintContext(specs, all_specs or specs, settings)
    findings = [
        finding
        for rules in (spec_structure.RULES, spec_style.RULES)
        for finding in rules.run_rules(context, settings, errors_only=errors_only)
    ]
    apply_suppressions(findings, specs)
    return sorted(findings, key=lambda finding: (finding.path or "", finding.line or 0))


def apply_suppressions(findings: Iterable[Finding], specs: Iterable[Spec]) -> None:
    """Accept the `findings` that a `specproof: ignore` comment in one of `specs` covers."""
    specs_with_suppressions = {spec.path: spec for spec in specs if spec.suppressions}
    for finding in findings:
        if (
            finding.path in specs_with_suppressions
            and finding.rule not in spec_structure.UNSUPPRESSIBLE_RULES
        ):
            _apply_suppression(finding, specs_with_suppressions[finding.path])


def _apply_suppression(finding: Finding, spec: Spec) -> None:
    for first_line, last_line, rule, reason in spec.suppressions:
        if rule != finding.rule:
            continue
        if rule in _FILE_LEVEL_RULES or first_line <= (finding.line or 0) <= last_line:
            if reason or finding.severity != "error":
                finding.accepted, finding.severity = reason or "ignored in the spec", "note"
                return
            finding.hint = f"to ignore an error, give a reason: `specproof: ignore {rule} (why)`"
