"""`specproof mcp`."""

from pathlib import Path

import click

from specproof.cli.options import format_examples
from specproof.cli.servers import prepare_server
lazy from specproof.mcp.server import create_server


@click.command("mcp", epilog=format_examples("specproof -C path/to/project mcp"))
def run_mcp() -> None:
    """Serve read-only tools to a coding agent, over MCP on standard input and output."""
    prepare_server("mcp", "mcp")
    create_server(Path.cwd()).run()
