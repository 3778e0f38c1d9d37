"""`specproof hook`. `run` precedes every edit by an agent, so it must import very little."""

import sys
from pathlib import Path

import click

from specproof.agents.hook.installer import AGENTS
from specproof.cli.options import format_examples
lazy from specproof.agents.hook import installer
lazy from specproof.agents.hook.completion import get_block_reason
lazy from specproof.agents.hook.policy import get_denial_reason
lazy from specproof.agents.hook.tool_calls import CompletionEvent, parse_event
lazy from specproof.cli.exit_codes import ExitCode
lazy from specproof.project.paths import find_root
lazy from specproof.text.escaping import escape_control_characters


@click.group(
    "hook",
    epilog=format_examples("""
        specproof hook install claude
        specproof hook run < tool-call.json
    """),
)
def run_hook() -> None:
    """Prevent a coding agent from editing approved files, or from stopping before they pass.

    An agent can disable its own hooks: `run` and `review` in CI are the gate.
    """


@run_hook.command(
    "run",
    epilog=format_examples("""
        echo '{"tool_name": "Edit", "tool_input": {"file_path": "specs/a.md"}}' | specproof hook run
    """),
)
def run_hook_event() -> None:
    """Answer the agent's event on standard input.

    Exits 2, with a reason, for an edit to an approved spec, an approved test file or an approval,
    and for a shell command that runs `approve`. On a completion event, prints the agent's JSON for
    "continue" while approved content differs or no current run passes. Otherwise it is silent.
    """
    if sys.stdin.isatty():
        raise click.UsageError("An agent runs this, with an event on standard input.")
    event = parse_event(sys.stdin.buffer.read())
    if isinstance(event, CompletionEvent):
        if reason := get_block_reason(event):
            click.echo(event.format_block(f"specproof: {escape_control_characters(reason)}"))
    elif reason := get_denial_reason(event):
        message = f"specproof: {escape_control_characters(reason)}"
        click.echo(message, err=True)
        if output := event.format_denial(message):
            click.echo(output)
        sys.exit(ExitCode.TOOL_CALL_DENIED)


@run_hook.command(
    "install",
    epilog=format_examples("""
        specproof hook install claude
        specproof hook install codex --program "uv run specproof"
    """),
)
@click.argument("agent_name", type=click.Choice(list(AGENTS), case_sensitive=False))
@click.option("--program", metavar="COMMAND", help="How to start specproof, if not from PATH.")
def run_hook_install(agent_name: str, program: str | None) -> None:
    """Add the edit and completion hooks to an agent's existing project settings."""
    agent = AGENTS[agent_name]
    if not installer.install_hook(find_root(Path.cwd()), agent, program):
        click.echo(f"{agent.settings_path} already has the hooks.")
        return
    click.echo(f"Added the edit and completion hooks to {agent.settings_path}.")
    if not program:
        click.echo("The agent needs `specproof` on its PATH; otherwise, repeat with --program.")
    if agent.post_install_note:
        click.echo(agent.post_install_note)
