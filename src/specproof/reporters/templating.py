"""Jinja2 templates: the built-in ones, or custom ones of the same name."""

import posixpath
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    FunctionLoader,
    StrictUndefined,
    select_autoescape,
)
from jinja2.sandbox import ImmutableSandboxedEnvironment

from specproof.model.errors import InputError
from specproof.project.decoding import decode_text
from specproof.project.project import Project
from specproof.project.resources import find_resource_directory
from specproof.text import escaping, formatting

BUILT_IN_DIRECTORY = find_resource_directory("templates")
FILTERS: dict[str, Callable[..., str]] = {
    "plain": escaping.escape_control_characters,
    "markdown": escaping.escape_markdown,
    "prose": escaping.format_markdown_prose,
    "code": escaping.format_markdown_code,
    "block": escaping.format_markdown_block,
    "counted": formatting.format_count,
    "number": "{:,}".format,
    "shorten": formatting.truncate_text,
}


def render_template(name: str, project: Project, /, **context: object) -> str:
    """Render the template `name`. Only `.html` files are autoescaped; others use filters."""
    with _convert_template_errors(project, name):
        return _get_environment(project).get_template(name).render(context)


def has_asset(name: str, project: Project) -> bool:
    return name in _get_loader(project).list_templates()


def read_asset(name: str, project: Project) -> str:
    """Return the script, style sheet or data file `name`, unrendered."""
    with _convert_template_errors(project, name):
        return _get_loader(project).get_source(_get_environment(project), name)[0]


@lru_cache(maxsize=2)  # A server opens a new project for each request.
def _get_environment(project: Project) -> Environment:
    # Custom templates come with a checkout, so they must not be able to run code.
    environment = (ImmutableSandboxedEnvironment if project.settings.templates else Environment)(
        loader=_get_loader(project),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(FILTERS)
    return environment


@lru_cache(maxsize=2)
def _get_loader(project: Project) -> BaseLoader:
    built_in_loader = FileSystemLoader(BUILT_IN_DIRECTORY)
    if not project.settings.templates:
        return built_in_loader
    if project.is_historical:
        return ChoiceLoader([FunctionLoader(partial(_read_committed, project)), built_in_loader])
    directory = project.root / project.settings.templates
    if not directory.is_dir():
        raise InputError(
            f"{project.settings.templates}: the `templates` setting names no directory"
        )
    # A template could otherwise copy any file on the machine, or git's tokens, into an artifact.
    for path in chain([directory], directory.rglob("*")):
        target = path.resolve()
        if not target.is_relative_to(project.root) or ".git" in target.parts:
            raise InputError(f"{path}: templates must be inside the project, and outside .git")
    return FileSystemLoader([directory, BUILT_IN_DIRECTORY], encoding="utf-8-sig")


def _read_committed(project: Project, name: str) -> str | None:
    """Return the custom template `name` in the commit that `project` is, or None."""
    path = posixpath.normpath(f"{project.settings.templates}/{name}")
    tree = project.tree
    if not tree.has_path(path) or (tree.is_on_disk(path) and (tree.root / path).is_symlink()):
        return None
    return decode_text(path, tree.read_bytes(path))


@contextmanager
def _convert_template_errors(project: Project, name: str) -> Iterator[None]:
    """Convert an error in a custom template to InputError, with the line from its traceback."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or not project.settings.templates:
            raise
        directory = project.root / project.settings.templates
        location = directory / name
        for frame in traceback.extract_tb(error.__traceback__):
            if Path(frame.filename).is_relative_to(directory):
                location = Path(f"{frame.filename}:{frame.lineno}")
        raise InputError(f"{project.get_relative_path(location)}: {error}") from error
