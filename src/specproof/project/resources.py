"""The directories `templates/` and `schemas/`, which ship with the package."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


def find_resource_directory(name: str) -> Path:
    """Return the directory `name`: inside the package in a wheel, at the top of a checkout."""
    packaged = _PACKAGE_DIRECTORY / name
    return packaged if packaged.is_dir() else _PACKAGE_DIRECTORY.parents[1] / name
