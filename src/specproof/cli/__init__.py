"""The command line: the root group, the command table and the handling of errors.

Process-wide state (the garbage collector, the working directory, stream encodings) is changed
only here, so that long-lived front ends can call the services.
"""

import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from specproof import __version__
lazy from specproof.cli.commands.approve import run_approve
lazy from specproof.cli.commands.brief import run_brief
lazy from specproof.cli.commands.check import run_check
lazy from specproof.cli.commands.hook import run_hook
lazy from specproof.cli.commands.init import run_init
lazy from specproof.cli.commands.lint import run_lint
lazy from specproof.cli.commands.lsp import run_lsp
lazy from specproof.cli.commands.mcp import run_mcp
lazy from specproof.cli.commands.mutate import run_mutate
lazy from specproof.cli.commands.new import run_new
lazy from specproof.cli.commands.rename import run_rename
lazy from specproof.cli.commands.report import run_report
lazy from specproof.cli.commands.review import run_review
lazy from specproof.cli.commands.rule import run_rule
lazy from specproof.cli.commands.run import run_tests
lazy from specproof.cli.commands.scaffold import run_scaffold
lazy from specproof.cli.commands.show import run_show
lazy from specproof.cli.commands.status import run_status
lazy from specproof.cli.commands.suggest import run_suggest
lazy from specproof.cli.exit_codes import ExitCode
lazy from specproof.model.errors import InputError
lazy from specproof.text.close_matches import format_suggestion
lazy from specproof.text.escaping import escape_control_characters

# In the order of `--help`. Each lambda defers the import of its command.
_COMMANDS: frozendict[str, Callable[[], click.Command]] = frozendict(
    run=lambda: run_tests,
    check=lambda: run_check,
    status=lambda: run_status,
    mutate=lambda: run_mutate,
    report=lambda: run_report,
    lint=lambda: run_lint,
    show=lambda: run_show,
    approve=lambda: run_approve,
    review=lambda: run_review,
    init=lambda: run_init,
    new=lambda: run_new,
    scaffold=lambda: run_scaffold,
    suggest=lambda: run_suggest,
    rename=lambda: run_rename,
    brief=lambda: run_brief,
    hook=lambda: run_hook,
    lsp=lambda: run_lsp,
    mcp=lambda: run_mcp,
    rule=lambda: run_rule,
)


class _RootGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            ctx.fail(f"No such command '{cmd_name}'. {format_suggestion(cmd_name, _COMMANDS)}")
        return _COMMANDS[cmd_name]()

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, mapping failures to exit codes. click would use 1, the findings code."""
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except InputError as error:
            _exit_with_error(ExitCode.INPUT_ERROR, str(error))
        except BrokenPipeError:
            _exit_with_error(ExitCode.BROKEN_PIPE)
        except OSError as error:
            message = f"{error.filename or 'input or output'}: {error.strerror or error}"
            _exit_with_error(ExitCode.INPUT_ERROR, message)
        except MemoryError:
            _exit_with_error(ExitCode.INPUT_ERROR, "out of memory")
        except KeyboardInterrupt:
            _exit_with_error(ExitCode.INTERRUPTED, "interrupted")


def _exit_with_error(exit_code: ExitCode, message: str = "") -> NoReturn:
    if message:
        click.echo(
            f"{click.style('error', fg='red', bold=True)}: {escape_control_characters(message)}",
            err=True,
        )
    # Buffered output that could not be written would fail again at interpreter exit.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(exit_code)


@click.group(
    cls=_RootGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  specproof report                      show the matrix of criteria and tests
  specproof check                       does every criterion have a test?
  specproof run                         do those tests run and pass?
  specproof review --base origin/main   did this change weaken a test?

Exit codes: 0 success, 1 findings, 2 invalid input, 3 round limit reached.""",
)
@click.version_option(__version__, message="specproof %(version)s")
@click.option(
    "-C",
    "directory",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Run as if started in DIR.",
)
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
def cli(directory: Path | None, no_cache: bool) -> None:
    """Trace acceptance criteria to tests and results, and catch weakened tests."""
    if directory:
        os.chdir(directory)


def main() -> None:
    # A run creates few reference cycles, and collecting over a large matrix doubles its time.
    gc.disable()
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # Paths are UTF-8 in git and in every output, and this setting cannot change after startup.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # The descriptor was closed.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        cli(prog_name="specproof")
    finally:
        gc.freeze()
