"""Normalizes Markdown source, preserving line numbers."""

import re
import unicodedata

from specproof.model.errors import InputError
from specproof.text.patterns import compile_lazily

_UNICODE_SPACES = ("\u00a0", *map(chr, range(0x2000, 0x200B)), "\u202f", "\u3000")
_INVISIBLE_CHARACTERS = "\ufeff\u200b\u2060\x00"
_COLOR_ESCAPE = compile_lazily(r"\x1b\[[\d;]*+m")
_FRONT_MATTER = compile_lazily(
    r"\s*+(---|\+\+\+)[ \t]*\n(?=[ \t]*[\w\"'#\[-])(.*?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_FIRST_KEY = compile_lazily(r"(?:[ \t]*+(?:#.*)?\n)*+[ \t]*+(?:[\w\"'][\w\"' .-]*+[:=]|\[\w)")
_MARKDOWN_LINE = compile_lazily(r"^(?:## |\d+\. |\*\*|\|)", re.M)
_FENCE_OR_CONFLICT_MARKER = compile_lazily(
    r"^(?:<{7}|>{7})(?: |$)|^[ \t]*+(?P<fence>`{3,}+(?!.*`)|~{3,}+)", re.M
)
_DRAFT = compile_lazily(
    r"""^["']?specproof["']? *[:：=] *["']?draft["']? *(?:#.*)?$""", re.I | re.M
)

# Markers that Markdown does not recognize: `1、`, `2a.`, `•`, `-AC-1`, `##验收标准`.
_NONSTANDARD_MARKER = compile_lazily(
    r"\n([ \t]*+)(?:"
    r"(?P<number>\d{1,4})(?:[a-z][.)] |\\[.)] |[、．）](?!\d) ?"
    r"|\.(?=[^\x00-\x7f]|[A-Z][A-Za-z]|\*\*))"
    r"|[(（](?P<bracketed>\d{1,3})[)）] ?|(?P<circled>[①-⑳]) ?"
    r"|(?P<bullet>[•・·－●◦▪☐☑☒] ?|\\[-*+] "
    r"|-(?=[A-Z]{2,4}-?\d|\[[ xX]\]|[\u3040-\ud7af]))"
    r"|(?P<hashes>#{2,6})(?=[^#\s]))"
)
# Artifacts of exported text: `AC\-1`, `<b>AC-1</b>`, and lists and tables in HTML.
_ESCAPED_DASH = compile_lazily(r"(?<=[A-Z])(?:\\-|&#8209;)(?=[A-Z\d])")
_STYLED_ID = compile_lazily(r"<(b|strong|code|span)\b[^<>]*+>([A-Z]++-?\d[^<>\n]*+)</\1>")
_HTML_ITEM = compile_lazily(r"^[ \t]*+(?:<[uo]l>)?<li>(?:<p>)?([^\n]*+)", re.M)
_HTML_ROW = compile_lazily(r"^[ \t]*+<tr\b[^<>]*+>((?:[^<]++|<(?!/?tr\b))*+)</tr>", re.M)
_HTML_END = compile_lazily(r"^[ \t]*+</(?:[uo]l|details)>[ \t]*+$", re.M)
_HTML_CELL = compile_lazily(r"<td\b[^<>]*+>")
_HTML_LAYOUT = compile_lazily(r"</?(?:td|p|li|[uo]l)>")


def reject_conflict_markers(path: str, text: str) -> None:
    """Raise `InputError` if the normalized `text` has a merge conflict outside a code fence."""
    if "<<<<<<<" not in text and ">>>>>>> " not in text:
        return
    open_fence = ""
    for match in _FENCE_OR_CONFLICT_MARKER.finditer(text):
        fence = match["fence"]
        if not open_fence and not fence:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"{path}:{line}: this spec has a merge conflict. Resolve it")
        if fence and fence.startswith(open_fence):
            open_fence = "" if open_fence else fence


def normalize_text(text: str) -> str:
    """Normalize the line endings and spaces in `text`, and remove invisible characters."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _COLOR_ESCAPE.sub("", text)
    for space in _UNICODE_SPACES:
        text = text.replace(space, " ")
    for character in _INVISIBLE_CHARACTERS:
        text = text.replace(character, "")
    return text


def split_front_matter(text: str) -> tuple[str, str]:
    """Return the front matter, and `text` with blank lines substituted for it."""
    match = _FRONT_MATTER.match(text)
    # A document may open with a horizontal rule instead.
    if not match or not _FIRST_KEY.match(match[2]) or _MARKDOWN_LINE.search(match[2]):
        return "", text
    return match[2], "\n" * match[0].count("\n") + text[match.end() :]


def is_draft(front_matter: str) -> bool:
    return bool(front_matter and _DRAFT.search(front_matter))


def repair_markers(text: str) -> str:
    """Convert HTML lists and tables and nonstandard markers in `text` to Markdown."""
    if "\\-" in text or "&#" in text:
        text = _ESCAPED_DASH.sub("-", text)
    if "</" in text:
        text = _STYLED_ID.sub(r"**\2**", text)
        text = _HTML_ROW.sub(_convert_html_row, _HTML_END.sub("", text))
        text = _HTML_ITEM.sub(lambda match: f"- {_HTML_LAYOUT.sub('', match[1])}", text)
    # A pattern that starts with a newline is found much faster than one that starts with `^`.
    return _NONSTANDARD_MARKER.sub(_convert_marker, f"\n{text}")[1:]


def _convert_html_row(match: re.Match[str]) -> str:
    cells = [" ".join(_HTML_LAYOUT.sub(" ", cell).split()) for cell in _HTML_CELL.split(match[1])]
    return f"| {' | '.join(cells[1:])} |" + "\n" * match[0].count("\n")


def _convert_marker(match: re.Match[str]) -> str:
    number = match["number"] or match["bracketed"] or match["circled"] or ""
    number = unicodedata.normalize("NFKC", number)
    marker = f"{int(number)}." if number else match["hashes"] or "-"
    return f"\n{match[1]}{marker} "
