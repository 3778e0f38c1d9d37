"""The tools of the MCP server. A docstring here is the description that the agent reads."""

from pathlib import Path
from typing import Literal

from specproof import api
from specproof.reporters.explain import explain_query
from specproof.reporters.findings.text import render_text
from specproof.reporters.findings.view import FindingsView
from specproof.reporters.status import format_statuses
from specproof.reporters.suggestions import render_suggestions_text
from specproof.reporters.summaries import format_check_summary, format_review_summary
from specproof.reporters.terminal import PLAIN_TERMINAL


class ProjectTools:
    """Each call opens the project again, so it sees the present files."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def get_status(self, spec: str = "") -> str:
        """Each spec's approval state, and the next command to run."""
        statuses = api.list_spec_statuses(self._open_project(), _select_specs(spec))
        return "\n".join(format_statuses(statuses, lists_all=bool(spec)))

    def show_criterion(self, ref: str) -> str:
        """A criterion (KEY#AC-1), spec key or test (FILE:LINE): links, results, assertions."""
        project = self._open_project()
        matrix = api.build_matrix(project, api.TraceOptions(junit=api.list_run_reports(project)))
        return explain_query(api.query_matrix(project, matrix, ref), PLAIN_TERMINAL)

    def list_findings(self, spec: str = "", base: str = "") -> str:
        """Gaps and weak tests, with fixes. With base (a git ref): tests that a change weakened."""
        project, specs = self._open_project(), _select_specs(spec)
        if base:
            review = api.review_change(project, base, specs)
            view = FindingsView(project, review.findings, format_review_summary(review.summary))
        else:
            reports = api.list_run_reports(project)
            options = api.CheckOptions(specs=specs, junit=reports, assertions=True)
            check = api.check_project(project, options)
            view = FindingsView(project, check.findings, format_check_summary(check.summary))
        return render_text(view).decode()

    def suggest_tags(self, spec: str = "") -> str:
        """Likely criteria for untagged tests, and likely tests for untested criteria."""
        project = self._open_project()
        matrix = api.build_matrix(project, api.TraceOptions(_select_specs(spec), stage="links"))
        suggestions = api.suggest_tags(project.tree, matrix)
        return render_suggestions_text(suggestions, PLAIN_TERMINAL, False).decode()

    def get_brief(self, spec: str, role: Literal["tests", "implement", "review"]) -> str:
        """Everything needed to write a spec's tests, implement it or review it."""
        return api.build_brief(self._open_project(), spec, role)

    def _open_project(self) -> api.Project:
        return api.open_project(self._directory)


def _select_specs(spec: str) -> list[str]:
    return [spec] if spec else []
