"""The decoder of backslash escapes in string literals."""

import re
import sys

_ESCAPE_PATTERN = (
    r"(?s)\\(?:u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|(?P<code>u\{[0-9a-fA-F]{1,6}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})|(?P<character>\r?\n|.))"
)
_CHARACTER_ESCAPES = frozendict(
    {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\r\n": ""}
    | {character: character for character in "\\'\"`$"}
)
_SURROGATES = range(0xD800, 0xE000)


def decode_escapes(text: str, *, for_title: bool = False) -> str:
    """Decode the backslash escapes in `text`, the content of a string literal.

    An unknown escape or a lone surrogate is left as it is, so different literals stay different.
    With `for_title`, the result approximates what a runner prints: an unknown escape loses its
    backslash, and a lone surrogate becomes U+FFFD.
    """

    def decode_escape(match: re.Match[str]) -> str:
        if match["high"]:
            return bytes.fromhex(match["high"] + match["low"]).decode("utf-16-be")
        if match["code"]:
            code_point = int(match["code"][1:].strip("{}"), 16)
            if code_point in _SURROGATES or code_point > sys.maxunicode:
                return "\N{REPLACEMENT CHARACTER}" if for_title else match[0]
            return chr(code_point)
        character = match["character"]
        if character in _CHARACTER_ESCAPES:
            return _CHARACTER_ESCAPES[character]
        if for_title:
            return character  # Also for `\0`, because NUL is the wildcard in a title.
        return "\0" if character == "0" else match[0]

    return re.sub(_ESCAPE_PATTERN, decode_escape, text) if "\\" in text else text
