"""Checks a project against its approvals."""

from specproof.model.findings import Finding
from specproof.model.matrix import Matrix
from specproof.project.project import Project
from specproof.services.spec_states import SpecStates
lazy from specproof.rules.approvals import report_drifts


def check_approvals(project: Project, matrix: Matrix) -> list[Finding]:
    """Return the drift findings for the specs in `matrix`.

    Unless `matrix` is narrowed, this includes approvals whose spec was deleted.
    """
    drifts = [*path_drifts for path_drifts in SpecStates(project, matrix).drifts_by_path.values()]
    return report_drifts(drifts, project.settings) if drifts else []
