"""Line diffs for findings."""

import re
import textwrap
from itertools import takewhile
lazy from difflib import SequenceMatcher

_MAX_COMMON_PREFIX_LENGTH = 100


def format_diff(old_text: str, new_text: str) -> str:
    """Return the diff from `old_text` to `new_text`, with formatting-only hunks last."""

    def strip_formatting(lines: list[str]) -> str:
        return re.sub(r"(?:#|//) .*|[\s'\",;()]", "", "\n".join(lines))

    old_lines, new_lines = (textwrap.dedent(text).splitlines() for text in (old_text, new_text))
    opcodes = SequenceMatcher(None, old_lines, new_lines).get_opcodes()
    hunks = [
        (old_lines[old_start:old_end], new_lines[new_start:new_end])
        for tag, old_start, old_end, new_start, new_end in opcodes
        if tag != "equal"
    ]
    hunks.sort(key=lambda hunk: strip_formatting(hunk[0]) == strip_formatting(hunk[1]))
    diff_lines: list[str] = []
    for removed, added in hunks:
        if len(removed) == len(added) == 1:
            removed[0], added[0] = _elide_common_prefix(removed[0], added[0])
        diff_lines += (f"- {line}" for line in removed if line)
        diff_lines += (f"+ {line}" for line in added if line)
    return "\n".join(diff_lines)


def _elide_common_prefix(old_line: str, new_line: str) -> tuple[str, str]:
    """Shorten a long common prefix, so that truncated output still shows the change."""
    character_pairs = zip(old_line, new_line, strict=False)
    prefix_length = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], character_pairs))
    if prefix_length <= _MAX_COMMON_PREFIX_LENGTH:
        return old_line, new_line
    start = prefix_length - _MAX_COMMON_PREFIX_LENGTH // 2
    return f"…{old_line[start:]}", f"…{new_line[start:]}"
