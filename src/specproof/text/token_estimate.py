"""The size of a text in language-model tokens."""

_ASCII_CHARACTERS_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    """Return the approximate token count of `text`. A non-ASCII character counts as one token."""
    ascii_count = len(text.encode("ascii", "ignore"))
    return -(-ascii_count // _ASCII_CHARACTERS_PER_TOKEN) + len(text) - ascii_count
