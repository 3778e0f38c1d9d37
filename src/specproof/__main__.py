"""The entry point of the `specproof` program."""

import atexit
import os
import sys
lazy import threading

lazy from specproof import cli

# Imports are most of a short run. These packages are known to work when all theirs are deferred.
_LAZY_PACKAGES = sys.stdlib_module_names | {"specproof", "click", "msgspec", "markdown_it"}


def _should_defer_import(importer: str | None, name: str, fromlist: tuple[str, ...] | None) -> bool:
    return (importer or "").partition(".")[0] in _LAZY_PACKAGES


def _flush_and_exit(exit_code: int) -> None:
    """Exit as the interpreter does, but without freeing each module: 4% of a warm `check`."""
    atexit._run_exitfuncs()
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError, ValueError:
        return  # The interpreter reports a failed write, and ignores a closed stream.
    os._exit(exit_code)


def main() -> None:
    sys.set_lazy_imports_filter(_should_defer_import)
    sys.set_lazy_imports("all")
    try:
        cli.main()
    except SystemExit as request:
        if isinstance(request.code, int) and threading.active_count() == 1:
            _flush_and_exit(request.code)
        raise


if __name__ == "__main__":
    main()
