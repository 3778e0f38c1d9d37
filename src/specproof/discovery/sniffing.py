"""Language-neutral tests of a file's content that need no parser."""

import re

UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")

_COVERS_KEYWORD_PATTERN = rb"covers[ \t]*(?::|\xef\xbc\x9a)"
_COVERS_COMMENT_PATTERN = rb"(?im)(?:#|//|/\*|^[ \t]*\*?|\"\"\")[ \t*@]*" + _COVERS_KEYWORD_PATTERN
_MIN_MINIFIED_BYTES = 20_000
_MIN_MINIFIED_LINE_LENGTH = 500


def has_covers_comment(data: bytes) -> bool:
    return bool(
        (b"overs" in data or b"OVERS" in data)
        and re.search(_COVERS_KEYWORD_PATTERN, data.lower())  # A literal prefix is found quickly.
        and re.search(_COVERS_COMMENT_PATTERN, data)
    )


def is_minified(data: bytes) -> bool:
    size = len(data)
    return size > _MIN_MINIFIED_BYTES and size > _MIN_MINIFIED_LINE_LENGTH * (data.count(b"\n") + 1)
