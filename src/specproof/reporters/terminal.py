"""Color, and the width of text in terminal cells."""

import unicodedata
from typing import NamedTuple

_SGR_CODES = frozendict(bold=1, dim=2, red=31, green=32, yellow=33, magenta=35, cyan=36)


class TerminalCapabilities(NamedTuple):
    """What the output destination supports. The default suits a file or a pipe."""

    supports_color: bool = False
    columns: int = 120

    def apply_style(self, text: str, *styles: str) -> str:
        if not (self.supports_color and text):
            return text
        return f"\x1b[{';'.join(str(_SGR_CODES[style]) for style in styles)}m{text}\x1b[0m"


PLAIN_TERMINAL = TerminalCapabilities()


def measure_width(text: str) -> int:
    """Return the number of terminal cells that `text` occupies."""
    return len(text) if text.isascii() else sum(map(_count_cells, text))


def _count_cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def clip_text(text: str, max_cells: int, *, keep_end: bool = False) -> str:
    """Return `text` within `max_cells`, cut between grapheme clusters and marked with `…`."""
    if measure_width(text) <= max_cells:
        return text
    clusters = map(str, unicodedata.iter_graphemes(text))
    retained: list[str] = []
    free_cells = max_cells - 1
    for cluster in reversed(list(clusters)) if keep_end else clusters:
        free_cells -= measure_width(cluster)
        if free_cells < 0:
            break
        retained.append(cluster)
    return "…" + "".join(reversed(retained)) if keep_end else "".join(retained) + "…"
