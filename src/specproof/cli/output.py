"""Output targets: the file or stream that a command writes to, and its format."""

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import click

from specproof.model.errors import InputError
from specproof.reporters.terminal import PLAIN_TERMINAL, TerminalCapabilities
lazy from specproof.languages.registry import detect_language
lazy from specproof.model.matrix import Matrix
lazy from specproof.project.atomic_write import write_atomically
lazy from specproof.project.project import Project
lazy from specproof.services.load import read_reports, read_specs

_EXTENSION_ALIASES = frozendict({".htm": ".html", ".markdown": ".md"})


class OutputTarget(NamedTuple):
    format: str
    path: Path | None
    """None means standard output."""

    @property
    def terminal(self) -> TerminalCapabilities:
        return PLAIN_TERMINAL if self.path else detect_terminal(sys.stdout)

    def write(self, data: bytes) -> None:
        if self.path:
            write_atomically(self.path, data)
        else:
            write_stream(data, sys.stdout)


def detect_terminal(stream: TextIO) -> TerminalCapabilities:
    """Return the color support and width of `stream`."""
    if not stream.isatty():
        return PLAIN_TERMINAL
    has_color = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return TerminalCapabilities(
        has_color, os.get_terminal_size(stream.fileno()).columns or PLAIN_TERMINAL.columns
    )


def write_stream(data: bytes, stream: TextIO) -> None:
    # A console needs text. A pipe gets UTF-8 in every locale.
    click.echo(data.decode() if stream.isatty() else data, stream, nl=False)


def add_output_options(extensions: Mapping[str, str]) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that adds `--format` and `-o`, and passes `targets`.

    `extensions` maps each format to its file extension. The first format is the default.
    """

    def decorate_command(command: Callable[..., Any]) -> Any:
        @click.option(
            "--format",
            "requested_format",
            type=click.Choice(list(extensions), case_sensitive=False),
            help=f"Default: by the file's extension, else {next(iter(extensions))}.",
        )
        @click.option(
            "-o",
            "--output",
            "outputs",
            multiple=True,
            type=click.Path(dir_okay=False, readable=False, allow_dash=True),
            help="Write to this file, or to standard output for `-`. May be repeated.",
        )
        @functools.wraps(command)
        def call_with_targets(
            *args: Any, requested_format: str | None, outputs: Sequence[str], **options: Any
        ) -> Any:
            targets = [
                _resolve_target(output, requested_format, extensions, is_only=len(outputs) < 2)
                for output in outputs or ["-"]
            ]
            return command(*args, targets=targets, **options)

        return call_with_targets

    return decorate_command


def _resolve_target(
    output: str, requested_format: str | None, extensions: Mapping[str, str], *, is_only: bool
) -> OutputTarget:
    """Return the target for `-o output`. Among several, the extension overrides `--format`."""
    if output == "-":
        return OutputTarget(requested_format or next(iter(extensions)), None)
    path = Path(output)
    suffix = _EXTENSION_ALIASES.get(path.suffix.lower(), path.suffix.lower())
    formats = [name for name, extension in extensions.items() if extension == suffix]
    if requested_format and (is_only or requested_format in formats or not formats):
        return OutputTarget(requested_format, path)
    if not formats:
        choices = ", ".join(dict.fromkeys(extensions.values()))
        raise click.UsageError(
            f"{output}: the extension names no format. Use {choices} or --format."
        )
    return OutputTarget(formats[0], path)


def reject_output_overwriting_input(
    project: Project, targets: list[OutputTarget], input_paths: Iterable[str]
) -> None:
    """Raise `InputError` if a target is in `input_paths`, or is settings, a record or source."""
    existing_outputs = [target.path for target in targets if target.path and target.path.exists()]
    if not existing_outputs:
        return
    inputs = {*input_paths, project.settings_path, project.settings.baseline}
    for output in existing_outputs:
        for path in map(project.get_relative_path, (output, output.resolve())):
            if path in inputs or path.startswith(".specproof/") or detect_language(path):
                raise InputError(f"-o {output} would overwrite a file that this command reads")


def list_matrix_inputs(matrix: Matrix) -> list[str]:
    """Return the paths of the specs and reports that `matrix` was built from."""
    spec_paths = [traced.spec.path for traced in matrix.all_specs]
    return spec_paths + [report.path for report in matrix.reports]


def iter_input_paths(
    project: Project, specs: Sequence[str], junit: Sequence[str] = ()
) -> Iterator[str]:
    """Yield the paths of the specs and reports, which are read only on iteration."""
    yield from (spec.path for spec in read_specs(project, specs))
    yield from (
        report.path for report in read_reports(project, [*map(project.get_relative_path, junit)])
    )
