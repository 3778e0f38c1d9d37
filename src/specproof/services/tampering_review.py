"""The part of `review` that reads what a change adds outside the tests."""

import re
from collections.abc import Sequence
from functools import cache

from specproof.languages import registry
from specproof.model.findings import Finding
from specproof.project.globs import make_path_matcher
from specproof.project.project import Project
from specproof.review.violations import Violation
from specproof.rules import policy, tampering
from specproof.services.reference_revisions import ReferenceRevision
from specproof.tampering.analysis import find_tampering

# `excluded-test` reports these too, where it understands the command or setting.
_TEST_COMMAND_MESSAGES = ("the test command", "failed tests no longer")


def review_tampering(
    project: Project, base: ReferenceRevision, other_findings: Sequence[Finding]
) -> list[Finding]:
    """Return the findings of the tampering rules whose cause `other_findings` do not report."""
    settings = base.project.settings
    is_excluded = make_path_matcher(settings.exclude)

    @cache
    def get_requirement_text() -> str:
        items = (*spec.items for spec in base.specs)
        return "\n".join(item.text for item in items if item.kind == "requirement")

    def is_required(value: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", get_requirement_text()))

    paths = [path for path in base.changes if not is_excluded(path)]
    tamperings, unread_files = find_tampering(base.tree, project.tree, paths, registry, is_required)
    exclusions = "\n".join(
        f"{finding.message} {finding.detail}"
        for finding in other_findings
        if finding.rule == "excluded-test"
    )
    reported_paths = {finding.path for finding in other_findings}
    findings = [
        finding
        for finding in tampering.RULES.run_rules(tamperings, settings)
        if not (
            finding.message.startswith(_TEST_COMMAND_MESSAGES) and finding.subject in exclusions
        )
    ]
    violations = [
        Violation("not-analysed", finding)
        for finding in unread_files
        if finding.path not in reported_paths
    ]
    return [*findings, *policy.RULES.run_rules(violations, settings)]
