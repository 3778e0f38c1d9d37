"""`new`: writes a spec template at a path where specproof will discover it."""

import re

from specproof.model.errors import InputError
from specproof.project.atomic_write import create_file
from specproof.project.globs import make_path_matcher
from specproof.project.project import Project
from specproof.reporters.templating import render_template
from specproof.services.load import read_specs
from specproof.specs.keys import has_generic_name
from specproof.specs.parser import parse_markdown_file

_KEY_PATTERN = r"[^\W_](?:[\w.-]{0,78}[^\W_])?"


def create_spec(project: Project, key: str, locale: str, title: str) -> str:
    """Write the spec `key` from the template for `locale` (`en` or `zh`), and return its path."""
    validate_spec_key(key)
    if existing_path := _find_spec_path(project, key):
        raise InputError(f"the spec {key} already exists, and was not changed: {existing_path}")
    path = _choose_spec_path(project, key)
    title = title or re.sub("[-_]+", " ", key).capitalize()
    data = render_template(f"new/{locale}.md", project, key=key, title=title).encode()
    document = parse_markdown_file(path, data, project.settings, bool(project.settings.specs))
    if has_generic_name(f"specs/{key}.md") or not (document and document.spec):
        raise InputError(f"{path} would not be read as the spec `{key}`. Choose another key")
    create_file(project.root / path, data)
    return path


def validate_spec_key(key: str) -> None:
    if not re.fullmatch(_KEY_PATTERN, key) or key.lower().endswith(".md"):
        raise InputError(f"invalid spec key `{key}`. Use letters, digits and hyphens: `rate-limit`")


def _find_spec_path(project: Project, key: str) -> str | None:
    try:
        specs = read_specs(project)
    except InputError:
        return None  # For example, the `specs` setting matches no file yet.
    return next((spec.path for spec in specs if spec.key.casefold() == key.casefold()), None)


def _choose_spec_path(project: Project, key: str) -> str:
    """Return `specs/KEY.md`, or another path for `key` if the settings exclude that one."""
    globs = project.settings.specs
    candidates = [f"specs/{key}.md"]
    for glob in (glob.removeprefix("./") for glob in globs):
        directory = glob.partition("*")[0].rstrip("/")
        candidates += [f"{directory}/{key}.md", re.sub(r"\*+", key, glob)]
    is_included, is_excluded = (
        make_path_matcher(globs or ["."]),
        make_path_matcher(project.settings.exclude),
    )
    for path in candidates:
        if path.endswith(".md") and key in path and is_included(path) and not is_excluded(path):
            return path.lstrip("/")
    raise InputError(
        f"{project.settings_path} would exclude {candidates[0]}. "
        "Add it to `specs`, and not to `exclude`"
    )
