"""Converts a file's bytes to text. A byte-order mark selects the encoding; the default is UTF-8."""

import codecs

from specproof.model.errors import InputError

# The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
_ENCODING_BY_BOM = frozendict(
    {
        codecs.BOM_UTF8: "utf-8",
        codecs.BOM_UTF32_LE: "utf-32-le",
        codecs.BOM_UTF32_BE: "utf-32-be",
        codecs.BOM_UTF16_LE: "utf-16-le",
        codecs.BOM_UTF16_BE: "utf-16-be",
    }
)


def get_bom_encoding(data: bytes) -> str | None:
    """Return the encoding of the byte-order mark that starts `data`, or None if it has none."""
    return next((name for bom, name in _ENCODING_BY_BOM.items() if data.startswith(bom)), None)


def decode_text(path: str, data: bytes, *, is_strict: bool = True) -> str:
    """Decode `data`, the content of `path`, and drop its byte-order mark.

    An invalid byte raises `InputError` if `is_strict`. Otherwise it becomes a `\\xNN` escape, so
    that different content stays different.
    """
    encoding = get_bom_encoding(data) or "utf-8"
    try:
        text = data.decode(encoding, "strict" if is_strict else "backslashreplace")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}:{line}: this file is not {encoding.upper()}. Save it as UTF-8"
        ) from None
    # UTF-16 with no byte-order mark is valid UTF-8 with a NUL next to each ASCII letter.
    if is_strict and text.count("\x00") * 4 > len(text):
        raise InputError(f"{path}: this file is not UTF-8. Save it as UTF-8")
    return text.removeprefix("\ufeff")
