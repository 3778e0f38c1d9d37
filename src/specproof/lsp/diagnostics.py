"""Findings as diagnostics."""

from collections.abc import Iterator

from lsprotocol import types

from specproof import api
from specproof.lsp.documents import ProjectView

_SEVERITIES = frozendict(
    error=types.DiagnosticSeverity.Error,
    warning=types.DiagnosticSeverity.Warning,
    note=types.DiagnosticSeverity.Information,
)
_FILE_START = types.Range(types.Position(0, 0), types.Position(0, 0))


def build_diagnostics(view: ProjectView, paths: list[str]) -> dict[str, list[types.Diagnostic]]:
    """Return the diagnostics of each of `paths`."""
    diagnostics_by_path = {
        path: [_convert_finding(view, path, each) for each in findings if not each.accepted]
        for path, findings in view.snapshot.list_findings(paths).items()
    }
    # The links in every other file may be wrong while one is unreadable.
    errors = list(map(make_error_diagnostic, view.snapshot.read_errors.values()))
    for path in paths:
        is_analyzed = path in view.snapshot.specs_by_path or view.snapshot.get_tests(path)
        if is_analyzed or path in view.snapshot.read_errors:
            diagnostics_by_path[path] += errors
    return diagnostics_by_path


def make_error_diagnostic(message: str) -> types.Diagnostic:
    """Return the diagnostic for input on which a command would exit 2."""
    return types.Diagnostic(
        _FILE_START, message, types.DiagnosticSeverity.Error, "invalid-input", source="specproof"
    )


def _convert_finding(view: ProjectView, path: str, finding: api.Finding) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            view.make_line_location(location.path, location.line or 1), location.label
        )
        for location in finding.related
    ]
    return types.Diagnostic(
        next(_iter_ranges(view, path, finding)),
        "\n".join(filter(None, (finding.message, finding.detail, finding.hint))),
        _SEVERITIES[finding.severity or "note"],
        finding.rule,
        source="specproof",
        related_information=related or None,
    )


def _iter_ranges(view: ProjectView, path: str, finding: api.Finding) -> Iterator[types.Range]:
    """Yield the ranges that fit `finding`, narrowest first."""
    for reference in view.snapshot.get_references(path):
        if reference.line == finding.line:
            tag = reference.broken_tag
            is_definition = reference.kind == "definition"
            if (tag and tag.source_text in finding.message.replace("`", " ").split()) or (
                is_definition and reference.items[0].ref == finding.subject
            ):
                yield view.make_reference_range(path, reference)
    yield view.make_line_range(path, finding.line or 1)
