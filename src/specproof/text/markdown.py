"""Normalization of Markdown text for comparison."""

import re
import unicodedata

_EMPHASIS = r"(?<![a-zA-Z\d*_])([*_])\1?+(?=\S)(.{1,500}?)(?<=\S)\1\1?+(?![a-zA-Z\d])"
_MASK_EMPHASIS_MARKERS = str.maketrans("*_", "\1\2")


def normalize_markdown(text: str) -> str:
    """Return `text` without the whitespace and emphasis that a Markdown formatter may change."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if "*" not in text and "_" not in text:
        return text
    text = re.sub(
        r"`[^`]*`", lambda code_span: code_span[0].translate(_MASK_EMPHASIS_MARKERS), text
    )
    text = re.sub(r"\\(?=[*_])", "", text)
    for _ in range(2):  # Emphasis may be nested in strong emphasis.
        text = re.sub(_EMPHASIS, r"\2", text)
    return text
