"""Arguments, options and help formatting that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

lazy from specproof.services.load import open_project

spec_arguments = click.argument("specs", nargs=-1, metavar="[SPEC]...")
junit_option = click.option(
    "--junit",
    multiple=True,
    metavar="PATH",
    help="A JUnit XML file, a directory or a glob. May be repeated.",
)
mutations_option = click.option(
    "--mutations",
    multiple=True,
    metavar="FILE",
    help="A JSON report of `specproof mutate` or StrykerJS. May be repeated.",
)


def format_examples(text: str) -> str:
    """Return a help epilog that lists the lines of `text` without rewrapping them."""
    return "\n  ".join(["\b\nExamples:", *inspect.cleandoc(text).strip().split("\n")])


def pass_project(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--no-cache`, and pass `command` the project that contains the working directory."""

    @click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
    @functools.wraps(command)
    def call_with_project(*args: Any, no_cache: bool, **options: Any) -> None:
        no_cache = no_cache or click.get_current_context().find_root().params.get("no_cache", False)
        command(open_project(Path.cwd(), use_cache=not no_cache), *args, **options)

    return call_with_project
