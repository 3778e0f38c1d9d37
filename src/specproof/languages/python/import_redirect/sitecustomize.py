"""Makes the interpreter of a `run --base` import from the temporary copy, not the work tree.

An editable install points to the work tree through `sys.path` or through a finder of its own.
The project's interpreter runs this file, so it must stay valid in old versions of Python.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

_ORIGINAL_ROOT = os.path.join(os.environ["SPECPROOF_ORIGINAL_ROOT"], "")
_COPY_ROOT = os.path.join(os.environ["SPECPROOF_COPY_ROOT"], "")
_OWN_DIRECTORY = os.path.dirname(__file__)
_EXEMPT_PREFIXES = tuple(
    os.path.join(os.path.realpath(path), "")
    for path in (sys.prefix, sys.base_prefix, _OWN_DIRECTORY, _COPY_ROOT)
    if not _ORIGINAL_ROOT.startswith(os.path.join(os.path.realpath(path), ""))
)


def _map_path(path: str) -> str:
    real_path = os.path.join(os.path.realpath(path), "")
    if not real_path.startswith(_ORIGINAL_ROOT) or real_path.startswith(_EXEMPT_PREFIXES):
        return path
    if "site-packages" in real_path:
        return path
    return os.path.normpath(_COPY_ROOT + real_path[len(_ORIGINAL_ROOT) :])


class _RedirectingFinder:
    """Finds a module with the other finders, and maps a location in the work tree to the copy."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
        later_finders = finders[finders.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later_finders)
        spec = next(filter(None, specs), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        origin = _map_path(spec.origin)
        if origin == spec.origin:
            return spec
        if not os.path.exists(origin):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec_from_file_location(name, origin)


def _run_shadowed_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize", sys.path)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


sys.path[:] = [_map_path(entry) for entry in sys.path if entry != _OWN_DIRECTORY]
sys.meta_path.insert(0, _RedirectingFinder())
_run_shadowed_sitecustomize()
