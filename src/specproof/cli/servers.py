"""Start-up that the long-lived server commands share."""

import gc
from importlib.util import find_spec

from specproof.model.errors import InputError


def prepare_server(extra: str, library: str) -> None:
    """Raise InputError unless `library`, of the optional `extra`, is installed."""
    if find_spec(library) is None:
        raise InputError(
            f"`specproof {extra}` needs the extra specproof[{extra}]. "
            f"In your copy of specproof, run: pip install '.[{extra}]'"
        )
    gc.enable()  # `main` disables the collector, which suits only a short run.
