"""`specproof approve`."""

import sys

import click

from specproof.cli.findings_writer import FindingsWriter, pass_findings_writer
from specproof.cli.options import format_examples, junit_option, pass_project, spec_arguments
from specproof.cli.output import iter_input_paths, reject_output_overwriting_input
lazy from specproof.approvals.protected_paths import ACCEPTANCES_DIRECTORY
lazy from specproof.project.locking import lock_records
lazy from specproof.project.project import Project
lazy from specproof.reporters.assertions import format_approved_items
lazy from specproof.reporters.summaries import format_approve_summary
lazy from specproof.review.rounds import reset_rounds
lazy from specproof.services.approve import ApproveOptions, approve_specs
lazy from specproof.services.review import accept_all_findings, accept_findings, review_change
lazy from specproof.text.formatting import format_count


@click.command(
    "approve",
    epilog=format_examples("""
        specproof approve rate-limit --spec-only               the spec, before it has tests
        specproof approve rate-limit                           the spec and its tests
        specproof approve rate-limit --reason 'Limit is now 5' a change to either
        specproof approve rate-limit --close --junit reports   the work is merged
        specproof approve --finding 3fa94c01d2 --base origin/main --reason 'Endpoint retired'
        specproof approve --all-findings --base origin/main --reason 'Export format changed'
        specproof approve --reset-loop                         let `review --loop` run again
    """),
)
@spec_arguments
@click.option("--spec-only", is_flag=True, help="Approve the spec, but not its tests.")
@click.option("--reason", default="", metavar="TEXT", help="Required to approve a change.")
@click.option("--close", is_flag=True, help="Close the approval. The green stage must pass.")
@junit_option
@click.option(
    "--finding", "finding_ids", multiple=True, metavar="ID", help="Accept a finding of `review`."
)
@click.option("--all-findings", is_flag=True, help="Accept every present finding of `review`.")
@click.option("--base", metavar="REF", help="The base of the review whose findings to accept.")
@click.option("--reset-loop", is_flag=True, help="Reset this branch's `review --loop` count.")
@pass_findings_writer
@pass_project
def run_approve(
    project: Project,
    specs: tuple[str, ...],
    spec_only: bool,
    reason: str,
    close: bool,
    junit: tuple[str, ...],
    finding_ids: tuple[str, ...],
    all_findings: bool,
    base: str | None,
    reset_loop: bool,
    writer: FindingsWriter,
) -> None:
    """Record the spec and tests that a reviewer accepted. For humans, not for agents."""
    reason = " ".join(reason.encode(errors="replace").decode().split())
    usage_errors = {
        "Give only one of --spec-only, --close, --finding, --all-findings and --reset-loop.": (
            spec_only + close + bool(finding_ids) + all_findings + reset_loop > 1
        ),
        "--finding requires --base and --reason.": finding_ids and not (base and reason),
        "--all-findings requires --base and --reason.": all_findings and not (base and reason),
        "--base requires --finding or --all-findings.": base and not (finding_ids or all_findings),
        "--junit requires --close.": junit and not close,
        "--reset-loop takes no SPEC.": reset_loop and specs,
        "Name the spec to approve.": not (specs or finding_ids or all_findings or reset_loop),
        "--reason must contain a letter or digit.": reason and not any(map(str.isalnum, reason)),
    }
    for message, applies in usage_errors.items():
        if applies:
            raise click.UsageError(message)
    click.get_current_context().with_resource(lock_records(project))
    reject_output_overwriting_input(
        project, writer.targets, iter_input_paths(project, specs, junit)
    )
    if reset_loop:
        message = f"`review --loop` starts at round 1 on {reset_rounds(project)}"
        sys.exit(writer.write_findings(project, [], [message]))
    if base:
        review = review_change(project, base, specs)
        if all_findings:
            findings = accept_all_findings(project, review, reason)
        else:
            findings = accept_findings(project, review, finding_ids, reason)
        summary_line = f"Accepted {format_count(len(findings), 'finding')}."
        if findings:
            summary_line += f" Commit {ACCEPTANCES_DIRECTORY}/"
        sys.exit(writer.write_findings(project, findings, [summary_line]))
    options = ApproveOptions(
        specs=specs,
        action="closed" if close else "approved-spec" if spec_only else "approved",
        reason=reason,
        junit=junit,
        strict=writer.strict,
    )
    result = approve_specs(project, options)
    for target in writer.targets:
        if target.format == "text" and not target.path:
            lines = format_approved_items(result.items, target.terminal)
            target.write("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
    sys.exit(
        writer.write_findings(project, result.findings, format_approve_summary(result.summary))
    )
