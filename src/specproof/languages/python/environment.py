"""Finds the interpreter that runs a project's pytest suite."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from specproof.model.errors import InputError
from specproof.project.paths import find_git_root

_ENVIRONMENT_NAMES = (".venv", "venv", "env")
_SCRIPTS_DIRECTORY = "Scripts" if os.name == "nt" else "bin"
_INSTALL_COMMANDS = frozendict(
    {"uv.lock": "uv add --dev pytest", "poetry.lock": "poetry add --group dev pytest"}
)
_SHEBANG_PATTERN = rb"""#!(?:/bin/sh\n'''exec' ["']?)?(/[^\n"']*/(?:python|pypy)[\d.t]*)["'\s]"""
"""Group 1 is the interpreter. Installers start one with a long path through `/bin/sh`."""


class PytestEnvironment(NamedTuple):
    python: str
    command: tuple[str, ...]
    variables: dict[str, str]
    """Environment variables that activate the project's virtual environment, if it has one."""


def find_pytest_environment(root: Path, directory: Path) -> PytestEnvironment:
    """Return the virtual environment of `directory`, else the pytest on PATH, else specproof's."""
    if environment := find_virtual_environment(root, directory):
        _require_pytest(environment)
        scripts = environment / _SCRIPTS_DIRECTORY
        search_path = os.pathsep.join((str(scripts), *os.get_exec_path()))
        variables = {"VIRTUAL_ENV": str(environment), "PATH": search_path}
        return _make_environment(str(scripts / "python"), variables)
    if program := shutil.which("pytest"):
        with open(program, "rb") as stream:
            shebang = re.match(_SHEBANG_PATTERN, stream.read(4096))
        if shebang and os.path.exists(shebang[1]):
            return _make_environment(os.fsdecode(shebang[1]), {})
        if not shebang and _is_working(program, directory):
            python = shutil.which("python", path=os.path.dirname(program)) or sys.executable
            return PytestEnvironment(python, (program,), {})
    return _make_environment(sys.executable, {})


def find_virtual_environment(root: Path, directory: Path) -> Path | None:
    """Return the nearest virtual environment in `directory` or above it in the repository."""
    top_directory = find_git_root(root) or root
    candidates = (
        parent / name
        for parent in (directory, *directory.parents)
        if parent.is_relative_to(top_directory)
        for name in _ENVIRONMENT_NAMES
    )
    return next((path for path in candidates if (path / "pyvenv.cfg").is_file()), None)


def list_script_directories(root: Path, directory: Path) -> list[Path]:
    environment = find_virtual_environment(root, directory)
    return [environment / _SCRIPTS_DIRECTORY] if environment else []


def _make_environment(python: str, variables: dict[str, str]) -> PytestEnvironment:
    return PytestEnvironment(python, (python, "-m", "pytest"), variables)


def _require_pytest(environment: Path) -> None:
    scripts = environment / _SCRIPTS_DIRECTORY
    python = str(scripts / "python")
    # The script is absent if the environment inherits pytest from the system's packages.
    if shutil.which("pytest", path=scripts) or _is_working(python, environment, "-m", "pytest"):
        return
    has_pip = shutil.which("pip", path=scripts)
    default = f"{shlex.quote(python)} -m pip install pytest"
    if not has_pip:
        default = f"uv pip install --python {shlex.quote(python)} pytest"
    commands = (
        text for name, text in _INSTALL_COMMANDS.items() if (environment.parent / name).exists()
    )
    raise InputError(f"{environment} has no pytest. Install it with `{next(commands, default)}`")


def _is_working(program: str, directory: Path, *arguments: str) -> bool:
    """Return whether pytest starts. A version manager's shim exists even if its target does not."""
    command = (program, *arguments, "--version")
    try:
        process = subprocess.run(
            command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        return False
    return process.returncode == 0
