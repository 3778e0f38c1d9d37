"""markdown-it-py, configured to parse blocks only, to drop nothing, and to take linear time.

The three most common blocks have dedicated rules, which yield one token and halve the cost.
"""

import re
from functools import cache
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import ParserBlock
from markdown_it.presets import commonmark
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from specproof.ids.definitions import IdParser
from specproof.model.limits import MAX_MARKDOWN_NESTING
from specproof.specs.headings import LABEL_LINE
from specproof.text.patterns import compile_lazily

_INTERRUPTED_RULES = ["paragraph", "blockquote"]
_DIVIDER = compile_lazily(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)++\|?$|\| *+:?-++:? *+\|?$")
_BLOCK_START = compile_lazily(
    r"\d\d?[.:] \S|\d\d?[A-Z]?(?:\.\d\d?)++[.:]? ++(?:\*\*|[A-Z][A-Za-z]|[^\x00-\x7f])"
    r"|</?(?:details|summary|div|h[1-6])\b"
)
_SHORT_HEADING = compile_lazily(r"(#{1,6}) ([^#\n]++)$", re.M)
_PROSE_START = compile_lazily(r"[^\W\d_]|\*\*\w")
_SHORT_ITEM = compile_lazily(r"(?:[-*+]|(\d{1,4})[.)]) (?=[^\W\d]|\[[ xX]\] |\*\*\w)")


def tokenize_blocks(text: str, id_parser: IdParser) -> list[Token]:
    parser, tokens = _get_parser(), list[Token]()
    parser.block.parse(text, parser, {"id_parser": id_parser}, tokens)
    return tokens


def is_divider(row: str) -> bool:
    return bool(_DIVIDER.match(row))


class _BlockOnlyParser(MarkdownIt):
    """Has no inline parser or renderer, whose imports cost as much as parsing ten specs."""

    def __init__(self) -> None:
        self.block = ParserBlock()
        self.set(commonmark.make()["options"])

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)


@cache
def _get_parser() -> MarkdownIt:
    parser = _BlockOnlyParser()
    # A list level is two tokens deep. `DocumentTree` rejects a document before this truncates it.
    parser.options["maxNesting"] = 2 * MAX_MARKDOWN_NESTING + 4
    rules = parser.block.ruler
    rules.disable("reference")
    rules.at("table", _parse_table, {"alt": ["paragraph"]})
    rules.at("html_block", _parse_comment, {"alt": _INTERRUPTED_RULES})
    rules.at("blockquote", _parse_quote, {"alt": [*_INTERRUPTED_RULES, "list"]})
    rules.before("table", "short_item", _parse_short_item)
    rules.before("paragraph", "block_start", _is_block_start, {"alt": ["paragraph"]})
    rules.before("table", "plain_paragraph", _parse_plain_paragraph)
    rules.before("table", "short_heading", _parse_short_heading)
    return parser


def _get_line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _emit_token(state: StateBlock, kind: str, start: int, end: int, content: str) -> Token:
    token = Token(kind, "", 0, map=[start, end], content=content, level=state.level)
    state.tokens.append(token)
    state.line = end
    return token


def _parse_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Emit a table's raw rows. The built-in rule drops surplus cells, and rows after a gap."""
    first_row = _get_line(state, start)
    if "|" not in first_row or state.is_code_block(start):
        return False
    if not first_row.startswith("|") and not (
        start + 1 < end and is_divider(_get_line(state, start + 1))
    ):
        return False
    if not silent:
        rows = [first_row]
        for line in range(start + 1, end):
            row = _get_line(state, line)
            if "|" not in row or state.sCount[line] < state.blkIndent or row.startswith("#"):
                break
            if first_row.startswith("|") and _SHORT_ITEM.match(row):
                break
            rows.append(row)
        _emit_token(state, "table", start, start + len(rows), "\n".join(rows))
    return True


def _parse_comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse only comments as HTML blocks, so that `<details>` does not hide a list."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return is_comment and rules_block.html_block(state, start, end, silent)


def _parse_quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a quote up to its first lazy continuation. The built-in rule takes quadratic time."""
    if not state.src.startswith(">", state.bMarks[start] + state.tShift[start]):
        return False
    if silent:
        return rules_block.blockquote(state, start, end, silent)
    stop, is_lazy = start + 1, False
    while (
        stop < end and (text := _get_line(state, stop)) and not (is_lazy and text.startswith(">"))
    ):
        is_lazy = not text.startswith(">")
        stop += 1
    outer_line_max, state.lineMax = state.lineMax, stop
    has_matched = rules_block.blockquote(state, start, stop, silent)
    state.lineMax = outer_line_max
    return has_matched


def _is_block_start(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Return whether line `start` is an unindented definition or label, which ends a paragraph."""
    if not silent or state.sCount[start] > 0:
        return False
    text = _get_line(state, start)
    id_parser: IdParser = state.env["id_parser"]
    return bool(
        LABEL_LINE.match(text) or _BLOCK_START.match(text) or id_parser.starts_definition(text)
    )


def _parse_short_item(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a top-level list item of one line."""
    if state.level or not (match := _SHORT_ITEM.match(state.src, state.bMarks[start])):
        return False
    next_line = state.skipEmptyLines(start + 1)
    if next_line < end and (
        state.sCount[next_line]
        or (next_line == start + 1 and not _SHORT_ITEM.match(state.src, state.bMarks[next_line]))
    ):
        return False
    text = state.src[match.end() : state.eMarks[start]]
    _emit_token(state, "short_item", start, start + 1, text).info = match[1] or ""
    return True


def _parse_plain_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse lines of plain prose up to a blank line, without trying every rule on each line."""
    lines: list[str] = []
    for line in range(start, end):
        if not (text := _get_line(state, line)):
            break
        if state.level or state.sCount[line] or not _PROSE_START.match(text) or "|" in text:
            return False
        if lines and _is_block_start(state, line, end, True):
            break
        lines.append(text)
    if lines:
        _emit_token(state, "inline", start, start + len(lines), "\n".join(lines))
    return bool(lines)


def _parse_short_heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level or not (match := _SHORT_HEADING.match(state.src, state.bMarks[start])):
        return False
    _emit_token(state, "short_heading", start, start + 1, match[2]).markup = match[1]
    return True
