"""`specproof lint`."""

import sys

import click

from specproof.cli.findings_writer import FindingsWriter, pass_findings_writer
from specproof.cli.options import format_examples, pass_project, spec_arguments
from specproof.cli.output import iter_input_paths, reject_output_overwriting_input
lazy from specproof.agents.instructions.lint import lint_agent_config
lazy from specproof.model.findings import Finding
lazy from specproof.project.project import Project
lazy from specproof.reporters.summaries import format_lint_summary
lazy from specproof.services.lint import LintOptions, lint_specs


@click.command(
    "lint",
    epilog=format_examples("""
        specproof lint
        specproof lint specs/rate-limit.md --strict
        specproof lint rate-limit --fix
    """),
)
@spec_arguments
@click.option("--fix", is_flag=True, help="Write ids onto the items that have none.")
@click.option("--agent-config", is_flag=True, help="Lint agents' rule files and skills instead.")
@pass_findings_writer
@pass_project
def run_lint(
    project: Project, specs: tuple[str, ...], fix: bool, agent_config: bool, writer: FindingsWriter
) -> None:
    """Check that specs are well-formed and testable."""
    findings: list[Finding] = []
    summary_lines: list[str] = []
    if specs or fix or not agent_config:
        reject_output_overwriting_input(project, writer.targets, iter_input_paths(project, specs))
        result = lint_specs(project, LintOptions(specs=specs, fix=fix))
        findings += result.findings
        summary_lines += format_lint_summary(result.summary, verbose=writer.verbose)
    if agent_config:
        agent_findings, agent_summary_lines = lint_agent_config(project)
        findings += agent_findings
        summary_lines += agent_summary_lines
    sys.exit(writer.write_findings(project, findings, summary_lines))
