"""Applies and updates a baseline."""

from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.matrix import Matrix
from specproof.project.atomic_write import write_atomically
from specproof.project.baseline import dump_baseline, parse_baseline
from specproof.project.project import Project
from specproof.rules.baseline import (
    RULES,
    RULES_NEEDING_ASSERTIONS,
    RULES_NEEDING_REPORTS,
    ClosedGaps,
    Gaps,
    accept_baseline_gaps,
    collect_gaps,
    reclassify_inferred_gaps,
)


def apply_baseline(project: Project, path: str, matrix: Matrix, findings: list[Finding]) -> None:
    """Accept the `findings` listed in the baseline at `path`, and append one per closed gap."""
    if not project.tree.get_stat(path):
        raise InputError(f"the baseline {path} does not exist. Write it with --update-baseline")
    recorded_gaps, current_gaps = _load_gaps(project, path), collect_gaps(findings)
    reclassify_inferred_gaps(recorded_gaps, current_gaps)
    accept_baseline_gaps(findings, recorded_gaps)
    if not matrix.is_filtered and not matrix.excluded_criterion_count:
        unobservable_gaps = _find_unobservable_gaps(recorded_gaps, matrix)
        closed_gaps = {
            rule: subjects - current_gaps.get(rule, set()) - unobservable_gaps.get(rule, set())
            for rule, subjects in recorded_gaps.items()
        }
        findings += RULES.run_rules(ClosedGaps(path, closed_gaps), project.settings)


def update_baseline(project: Project, path: str, matrix: Matrix, findings: list[Finding]) -> int:
    """Write the gaps in `findings` to `path`, accept them, and return the baseline's gap count."""
    exists = (project.root / path).exists()
    gaps = _find_unobservable_gaps(_load_gaps(project, path), matrix) if exists else {}
    for rule, subjects in collect_gaps(findings).items():
        gaps[rule] = gaps.get(rule, set()) | subjects
    write_atomically(project.root / path, dump_baseline(gaps))
    accept_baseline_gaps(findings, gaps)
    return sum(map(len, gaps.values()))


def _load_gaps(project: Project, path: str) -> Gaps:
    gaps = parse_baseline(path, project.tree.read_bytes(path)).gaps
    return {rule: set(subjects) for rule, subjects in gaps.items()}


def _find_unobservable_gaps(recorded_gaps: Gaps, matrix: Matrix) -> Gaps:
    """Return the `recorded_gaps` that only the reports or assertions that `matrix` lacks show."""
    rules = [] if matrix.has_checked_assertions else list(RULES_NEEDING_ASSERTIONS)
    rules += [] if matrix.reports else RULES_NEEDING_REPORTS
    if not rules:
        return {}
    linked_refs = {item.ref for spec in matrix.specs for item in spec.items if item.links}
    gaps = {rule: recorded_gaps[rule] for rule in rules if rule in recorded_gaps}
    return gaps | {"skipped-criterion": recorded_gaps.get("skipped-criterion", set()) & linked_refs}
