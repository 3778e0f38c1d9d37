"""Escaping of user-supplied text for terminals, CI logs, Markdown, CSV and JSON."""

import re

lazy from msgspec import json, to_builtins

# Control characters except tab and line feed, bidirectional overrides, surrogates, noncharacters.
_UNPRINTABLE = "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_MARKDOWN_SYNTAX = r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[#+=-]|(?<=^\d)[.)]"
# GitHub detects @mentions after unescaping, so only a word joiner can break them.
_HTML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8288;"})


def escape_unprintable(text: str) -> str:
    """Replace each control character in `text` with its escape sequence, except tab and newline."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def escape_control_characters(text: str) -> str:
    """Neutralize terminal escape sequences and CI log commands in `text`. Keep newlines."""
    text = escape_unprintable(text)
    if "::" in text:
        text = re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text)
    if "##" in text:
        # `##[error]`, `##vso[…]` and `##teamcity[…]` are executed anywhere in a line.
        text = re.sub(r"##(?=\w{0,12}\[)", "## ", text)
    return text


def escape_single_line(text: str) -> str:
    """Collapse `text` to one line, and escape it as `escape_control_characters` does."""
    return escape_control_characters(text if text.isprintable() else " ".join(text.split()))


def escape_markdown(text: str) -> str:
    """Return `text` as one line of Markdown that renders literally, in a table cell too."""
    return re.sub(_MARKDOWN_SYNTAX, r"\\\g<0>", escape_single_line(text).strip()).translate(
        _HTML_ENTITIES
    )


def format_markdown_prose(text: str) -> str:
    """Escape `text` as `escape_markdown` does, but render backtick spans as code."""
    return re.sub(r"\\`([^`]+)\\`", r"<code>\1</code>", escape_markdown(text))


def format_markdown_code(text: str) -> str:
    """Format `text`, a name or a path, as inline code."""
    return (
        f"`{text}`"
        if re.fullmatch(r"[\w./#:-]+", text)
        else f"<code>{escape_markdown(text)}</code>"
    )


def format_markdown_block(text: str) -> str:
    """Format `text` as a `<pre>` block on one source line, so that its content cannot close it."""
    return (
        "<pre>"
        + escape_control_characters(text).translate(_HTML_ENTITIES).replace("\n", "&#10;")
        + "</pre>"
    )


def escape_csv_cell(text: str) -> str:
    """Escape `text` so that a spreadsheet does not evaluate the CSV cell as a formula."""
    text = escape_control_characters(text)
    if text[:1].isalnum() and ";" not in text and text.isprintable():
        return text
    # Where the list separator is `;` or a tab, a cell starts after each of those too.
    return re.sub(r'(^|[;\t\n])(?=[ "]*[=+\-@＝＋－＠])', r"\1'", text)


def _escape_surrogates(value: object) -> object:
    match value:
        case str():
            return value.encode(errors="backslashreplace").decode()
        case dict():
            return {_escape_surrogates(key): _escape_surrogates(value[key]) for key in value}
        case list() | tuple():
            return list(map(_escape_surrogates, value))
    return value


def encode_json(value: object, indent: int = 2) -> bytes:
    """Encode `value` losslessly as JSON, with control characters and CI log commands escaped."""
    try:
        data = json.encode(value)
    except UnicodeEncodeError:  # A file name that is not UTF-8.
        data = json.encode(_escape_surrogates(to_builtins(value)))
    data = data.replace(b"##", rb"#\u0023")
    # Two patterns, since one that starts with a fixed byte is far faster to search for.
    for pattern in (rb"\xc2[\x80-\x9f]", rb"\xe2(?:\x80[\xa8-\xae]|\x81[\xa6-\xa9])"):
        data = re.sub(pattern, lambda match: rb"\u%04x" % ord(match[0].decode()), data)
    return json.format(data, indent=indent) + b"\n"
