"""`lint`: checks the structure and wording of specs."""

from collections.abc import Sequence

from msgspec import Struct

from specproof.model.findings import Finding
from specproof.model.specs import Spec
from specproof.model.summaries import IdInsertion, LintSummary
from specproof.project.project import Project
from specproof.rules.documents import RULES as DOCUMENT_RULES
from specproof.rules.lint import run_lint_rules
from specproof.services.load import collect_specs, read_documents, select_specs
lazy from specproof.model.edits import FileEdit
lazy from specproof.project.edits import apply_file_edits
lazy from specproof.specs.id_insertion import plan_id_insertions


class LintOptions(Struct, frozen=True, kw_only=True):
    specs: Sequence[str] = ()
    """Spec keys, files or directories. Empty selects every spec."""
    fix: bool = False
    """Write an id onto each item that has none."""


class LintResult(Struct):
    findings: list[Finding]
    summary: LintSummary


def lint_specs(project: Project, options: LintOptions | None = None) -> LintResult:
    """Lint the specs of `project` that `options` selects."""
    options = options or LintOptions()
    documents = read_documents(project, options.specs)
    all_specs = collect_specs(documents)
    specs = select_specs(all_specs, project, options.specs)
    excluded_paths = sorted(path for path, document in documents.items() if document.is_excluded)
    summary = LintSummary(
        spec_count=len(specs),
        requirement_count=sum(len(spec.requirements) for spec in specs),
        criterion_count=sum(len(spec.criteria) for spec in specs),
        archived_spec_count=sum(spec.state == "archived" for spec in specs),
        excluded_paths=[] if options.specs or project.settings.specs else excluded_paths,
        # Inserting an id moves no line and changes no item, so the findings remain valid.
        id_insertions=_insert_missing_ids(project, specs) if options.fix else None,
    )
    findings = run_lint_rules(specs, project.settings, all_specs=all_specs)
    findings += DOCUMENT_RULES.run_rules(summary.excluded_paths, project.settings)
    return LintResult(findings, summary)


def _insert_missing_ids(project: Project, specs: list[Spec]) -> list[IdInsertion]:
    file_edits, insertions = [], []
    for spec in specs:
        missing_count = sum(item.implied for item in spec.items)
        if spec.state != "archived" and missing_count:
            data = project.tree.read_bytes(spec.path)
            edits = plan_id_insertions(spec, data, project.settings)
            file_edits.append(FileEdit(spec.path, data, edits))
            insertions.append(IdInsertion(spec.path, len(edits), missing_count - len(edits)))
    apply_file_edits(project.root, file_edits)
    return insertions
