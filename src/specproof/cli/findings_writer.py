"""Writes findings in each requested format."""

import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import click

from specproof.cli.exit_codes import ExitCode
from specproof.cli.output import OutputTarget, add_output_options, detect_terminal, write_stream
from specproof.reporters.findings import FORMATS
lazy from specproof.model.findings import Finding
lazy from specproof.project.project import Project
lazy from specproof.reporters.findings import github, gitlab, json, junit, markdown, sarif, text
lazy from specproof.reporters.findings.view import FindingsView

# Each lambda defers the import of its format.
FINDINGS_RENDERERS: frozendict[str, Callable[[FindingsView], bytes]] = frozendict(
    text=lambda view: text.render_text(view),
    json=lambda view: json.render_json(view),
    github=lambda view: github.render_github(view),
    sarif=lambda view: sarif.render_sarif(view),
    gitlab=lambda view: gitlab.render_gitlab(view),
    junit=lambda view: junit.render_junit(view),
    markdown=lambda view: markdown.render_markdown(view),
)


class FindingsWriter(NamedTuple):
    targets: list[OutputTarget]
    strict: bool
    verbose: bool
    template_project: Project | None = None
    renderers: Mapping[str, Callable[[FindingsView], bytes]] = FINDINGS_RENDERERS

    def write_findings(
        self, project: Project, findings: list[Finding], summary_lines: list[str]
    ) -> ExitCode:
        """Write `findings` and `summary_lines` to every target, and return the exit code."""
        view = FindingsView(project, findings, summary_lines, self.strict, self.verbose)
        view.template_project = self.template_project
        for target in self.targets:
            view.terminal = target.terminal
            target.write(self.renderers[target.format](view))
        if all(target.path for target in self.targets):
            # The log of a failed CI job must still show the reason.
            view.terminal = detect_terminal(sys.stderr)
            write_stream(text.render_text(view), sys.stderr)
        return ExitCode.FINDINGS if view.failed else ExitCode.OK


def pass_findings_writer(command: Callable[..., Any], formats: Mapping[str, str] = FORMATS) -> Any:
    """Add `--format`, `-o`, `--strict` and `--verbose` to `command`, and pass it `writer`."""

    @add_output_options(formats)
    @click.option("--strict", is_flag=True, help="Fail on warnings too.")
    @click.option("-v", "--verbose", is_flag=True, help="Show every finding in full.")
    @functools.wraps(command)
    def call_with_writer(
        *args: Any, targets: list[OutputTarget], strict: bool, verbose: bool, **options: Any
    ) -> Any:
        return command(*args, writer=FindingsWriter(targets, strict, verbose), **options)

    return call_with_writer
