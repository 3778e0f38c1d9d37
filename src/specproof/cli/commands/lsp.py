"""`specproof lsp`."""

import gc
import sys
from pathlib import Path

import click

from specproof.cli.options import format_examples
from specproof.cli.servers import prepare_server
lazy from specproof.lsp.server import create_server


@click.command("lsp", epilog=format_examples("specproof lsp"))
# Many editors add this option to the command.
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def run_lsp() -> None:
    """Serve specs and tests to an editor, over LSP on standard input and output."""
    prepare_server("lsp", "pygls")
    server = create_server(Path.cwd())
    # Each update collects the previous matrix. An automatic collection would delay a request.
    gc.freeze()
    gc.set_threshold(1_000_000)
    # pygls closes its output stream at exit, and `sys.stdout` is flushed after that.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)
