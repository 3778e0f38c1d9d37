"""Finds the specs that `require-approval` rejects."""

import hashlib
from collections.abc import Container, Iterator

from specproof.model.findings import Finding
from specproof.model.matrix import Matrix
from specproof.project.project import Project
from specproof.services.spec_states import SpecStates
from specproof.services.status import format_command


def find_unapproved_specs(
    project: Project, matrix: Matrix, paths: Container[str]
) -> Iterator[Finding]:
    """Yield a finding for each spec in `paths` with no approval of its present text.

    The selection of `matrix` is ignored, so that naming one spec does not exempt the others.
    """
    verifier = SpecStates(project, matrix).verifier
    approvals = {spec: verifier.approvals[path] for path, spec in verifier.specs.items() if spec}
    for traced in matrix.all_specs:
        spec, approval = traced.spec, approvals.get(traced)
        if spec.path not in paths or spec.state == "archived":
            continue
        changes = verifier.find_text_changes(approval, spec) if approval else []
        if approval is None:
            cause = "it has no approval"
        elif approval.format == 1:
            cause = "its approval is at format 1, which does not record its sections"
        elif changes:
            cause = changes[0].message
        else:
            continue
        command = format_command("approve", spec.key, "--spec-only")
        if any(drift.kind != "new-item" for drift in changes):
            command += " --reason '…'"
        # The digest binds an acceptance of this finding to the present text.
        digest = hashlib.sha256(b" ".join(project.tree.read_bytes(spec.path).split())).hexdigest()
        yield Finding(
            f"{spec.key} was added or edited, and {cause}",
            spec.path,
            hint=f"Have a reviewer run `{command}`",
            subject=spec.key,
            detail=f"Its text is now {digest[:12]} (SHA-256).",
        )
