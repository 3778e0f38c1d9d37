"""The input of every dialect: a tree of headings, paragraphs, items and rows."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import Literal

from markdown_it.token import Token
from msgspec import Struct

from specproof.ids.definitions import IdParser
from specproof.model.errors import InputError
from specproof.model.limits import MAX_MARKDOWN_NESTING
from specproof.model.specs import Observation
from specproof.specs.headings import LABEL_LINE, HeadingClassifier
from specproof.specs.markdown import is_divider, tokenize_blocks
from specproof.specs.preprocess import repair_markers
from specproof.text.patterns import compile_lazily

BlockKind = Literal["heading", "paragraph", "item", "row", "quote", "code"]
LABEL_LEVEL = 7
"""The level of a line such as `**Acceptance criteria**:`, which serves as a heading."""

_COMMENT = compile_lazily(r"(`++)[^`]*+\1|<!--.*?(?:-->|\Z)", re.S)
_CELL_SEPARATOR = compile_lazily(r"(?<!\\)\|")
_LIST_START = compile_lazily(r"\s*(?:[-*+]|\d{1,4}[.)]) ")
_LETTERED_NUMBER = compile_lazily(r"[\s>]*(\d{1,4}[a-z])[.)] ")
_HTML_HEADING = compile_lazily(
    r"(?:<details[^<>]*>\s*)?<(summary|h[1-6])[^<>]*>(.{1,200}?)</\1>", re.I
)
_INLINE_LABEL = compile_lazily(r"([^:：\n]{3,40}+)[:：][*_]*+ *+(?=\S)")
_LISTED_ID = compile_lazily(r"^[-*+] [*\[\]x ]{0,6}(?:AC|REQ|N?FR)-?\d", re.M)
_HTML_TAG = compile_lazily(r"</?\w+[^<>]*>")


class MarkdownBlock(Struct):
    kind: BlockKind
    line: int
    end_line: int
    text: str = ""
    """Inline Markdown without comments. An item's is its first paragraph."""
    children: list[MarkdownBlock] = []
    """A heading contains every block up to the next heading of its level."""
    level: int = 0
    label: str = ""
    """For a heading, its key in `keywords.LABELS`. For code, its language."""
    number: str = ""
    cells: tuple[str, ...] = ()
    header: tuple[str, ...] = ()

    def iter_descendants(self) -> Iterator[MarkdownBlock]:
        pending = self.children[::-1]
        while pending:
            block = pending.pop()
            yield block
            pending += block.children[::-1]


class DocumentTree:
    def __init__(
        self, path: str, text: str, classifier: HeadingClassifier, id_parser: IdParser
    ) -> None:
        self.path, self.text, self.classifier, self.id_parser = path, text, classifier, id_parser
        self.lines = text.split("\n")
        self.observations: list[Observation] = []
        self.root = MarkdownBlock("heading", 0, len(self.lines))
        self.headings: list[MarkdownBlock] = []
        self._group_under_headings(self._parse_blocks(repair_markers(text), 0, 0))
        first_heading = self.headings[0] if self.headings else None
        self.title = first_heading if first_heading and first_heading.level == 1 else None
        self.title_label = self.title.label if self.title else ""
        """The label of the title, such as `criteria` for `# Acceptance criteria`."""

    def _parse_blocks(self, text: str, offset: int, depth: int) -> list[MarkdownBlock]:
        open_blocks = [MarkdownBlock("quote", 0, 0)]
        previous_token: Token | None = None
        for token in tokenize_blocks(text, self.id_parser):
            kind = token.type
            if kind in ("list_item_close", "blockquote_close"):
                _close_block(open_blocks.pop())
            elif token.map:
                line, end = token.map[0] + offset + 1, token.map[1] + offset
                siblings = open_blocks[-1].children
                if kind in ("inline", "short_item", "short_heading"):
                    block = self._make_text_block(token, previous_token, line, end)
                    siblings += [block] if block.text else []
                elif kind in ("list_item_open", "blockquote_open"):
                    block = MarkdownBlock(
                        "item" if kind == "list_item_open" else "quote", line, line
                    )
                    block.number = self._get_list_number(token, line)
                    siblings.append(block)
                    self._check_depth(len(open_blocks) + depth, line)
                    open_blocks.append(block)
                else:
                    siblings += self._make_leaf_blocks(token, line, end, len(open_blocks) + depth)
            previous_token = token
        return open_blocks[0].children

    def _make_text_block(
        self, token: Token, previous_token: Token | None, line: int, end: int
    ) -> MarkdownBlock:
        text = _strip_comments(token.content)
        if token.type == "short_item":
            return MarkdownBlock("item", line, end, text, number=self._get_list_number(token, line))
        if token.type == "short_heading":
            return MarkdownBlock("heading", line, end, text, level=len(token.markup))
        # `---` directly under a sentence is meant as a rule, although Markdown makes a heading.
        if (
            previous_token
            and previous_token.type == "heading_open"
            and not (previous_token.markup == "-" and _is_sentence(text))
        ):
            return MarkdownBlock("heading", line, end, text, level=int(previous_token.tag[1]))
        return MarkdownBlock("paragraph", line, end, text)

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_MARKDOWN_NESTING:
            raise InputError(
                f"{self.path}:{line}: lists or quotes are nested more than "
                f"{MAX_MARKDOWN_NESTING} deep, so the file cannot be parsed completely."
            )

    def _get_list_number(self, token: Token, line: int) -> str:
        if not token.info:
            return ""
        lettered = _LETTERED_NUMBER.match(self.lines[line - 1])
        return lettered[1] if lettered else str(int(token.info))

    def _make_leaf_blocks(
        self, token: Token, line: int, end: int, depth: int
    ) -> list[MarkdownBlock]:
        content = token.content
        if token.type == "table":
            return list(_iter_rows(content.split("\n"), line, self.id_parser))
        if token.type == "html_block":
            _, terminator, rest = content.partition("-->")
            if not terminator:
                self.observations.append(Observation("unclosed", line, "comment"))
            rest = _strip_comments(rest)
            self._check_depth(depth, line)
            return self._parse_blocks(rest, end - 1, depth) if rest else []
        if token.type == "code_block" and _LIST_START.match(content):
            # An over-indented list, not code.
            self._check_depth(depth, line)
            first_line, _, rest = dedent(content).partition("\n")
            return self._parse_blocks(f"{first_line.lstrip()}\n{rest}", line - 1, depth)
        if (
            token.type == "fence"
            and depth == 1
            and (_is_unclosed(token, line, end) or _does_hide_items(token))
        ):
            self.observations.append(Observation("unclosed", line, "code fence"))
        if token.type in ("fence", "code_block"):
            return [MarkdownBlock("code", line, end, content, label=token.info.strip().lower())]
        return []

    def _group_under_headings(self, blocks: list[MarkdownBlock]) -> None:
        open_headings = [self.root]
        for top_level_block in blocks:
            for block in self._convert_label(top_level_block):
                if block.kind == "heading":
                    while open_headings[-1].level >= block.level:
                        _close_block(open_headings.pop())
                    block.label = self.classifier.classify_heading(block.text)
                    self.headings.append(block)
                open_headings[-1].children.append(block)
                # A label with its text on the same line is complete already.
                if block.kind == "heading" and not block.children:
                    open_headings.append(block)
        while open_headings:
            _close_block(open_headings.pop())

    def _convert_label(self, block: MarkdownBlock) -> list[MarkdownBlock]:
        """Convert a label at the start of `block` to a heading, followed by the rest of `block`."""
        if block.kind == "item" and block.children and self.is_criteria_label(block):
            children = [*self._convert_label(child) for child in block.children]
            return [_make_label_heading(block, block.text), *children]
        if block.kind != "paragraph":
            return [block]
        if html_match := _HTML_HEADING.match(block.text):
            text = _HTML_TAG.sub("", html_match[2]).strip()
            heading = _make_label_heading(block, text)
            if html_match[1][1].isdigit():
                heading.level = int(html_match[1][1])
            if html_match[1] != "summary" or self.classifier.classify_heading(text):
                return [heading]
            return [
                MarkdownBlock("paragraph", block.line, block.line, text)
            ] * self.id_parser.starts_definition(text)
        first_line, _, rest = block.text.partition("\n")
        first_line = first_line.strip()
        if inline := self._parse_inline_label(block):
            return [inline]
        if not LABEL_LINE.match(first_line) or self.id_parser.starts_definition(first_line):
            return [block]
        if not self.classifier.classify_heading(first_line) and not self.classifier.can_group_items(
            first_line
        ):
            return [block]
        tail = (
            [MarkdownBlock("paragraph", block.line + 1, block.end_line, rest.strip())]
            if rest
            else []
        )
        return [_make_label_heading(block, first_line), *tail]

    def _parse_inline_label(self, paragraph: MarkdownBlock) -> MarkdownBlock | None:
        """Parse a `paragraph` such as `**Out of scope:** billing.` into a heading with a child."""
        match = _INLINE_LABEL.match(paragraph.text)
        if not match or self.classifier.classify_exact_label(match[1]) not in (
            "out-of-scope",
            "criteria",
        ):
            return None
        label = _make_label_heading(paragraph, match[1])
        rest = paragraph.text[match.end() :]
        label.children = [MarkdownBlock("paragraph", paragraph.line, paragraph.end_line, rest)]
        label.end_line = paragraph.end_line
        return label

    def is_criteria_label(self, block: MarkdownBlock) -> bool:
        """Return whether `block` is only a label such as `Acceptance criteria:`."""
        text = block.text
        # A table of contents only links to the section.
        return (
            len(text) < 60
            and "](#" not in text
            and self.classifier.classify_exact_label(text) == "criteria"
        )


def _make_label_heading(block: MarkdownBlock, text: str) -> MarkdownBlock:
    return MarkdownBlock("heading", block.line, block.line, text, level=LABEL_LEVEL)


def _close_block(block: MarkdownBlock) -> None:
    if not block.children:
        return
    block.end_line = block.children[-1].end_line
    if block.kind == "item" and block.children[0].kind in ("paragraph", "heading"):
        block.text = block.children.pop(0).text


def _strip_comments(text: str) -> str:
    if "<!--" in text:
        text = _COMMENT.sub(lambda match: "" if _is_comment(match[0]) else match[0], text)
    return text.strip()


def _is_sentence(text: str) -> bool:
    return "\n" in text or text.endswith((".", "。", "]"))


def _is_comment(text: str) -> bool:
    return text.startswith("<!--") and text.endswith("-->")


def _is_unclosed(fence: Token, line: int, end: int) -> bool:
    # With no closing fence, every line after the opening one is content.
    content_line_count = fence.content.removesuffix("\n").count("\n") + 1
    return bool(fence.content.strip()) and end - line == content_line_count


def _does_hide_items(fence: Token) -> bool:
    """Return whether `fence` is unclosed, and contains items up to the end of the next fence."""
    if fence.info.strip().lower() in ("md", "markdown") or fence.markup not in fence.content:
        return False
    leading_text, *other_parts = re.split(rf"(?m)^{fence.markup}\w", fence.content)
    return bool(other_parts and _LISTED_ID.search(leading_text))


def _is_item_row(cells: tuple[str, ...], id_parser: IdParser) -> bool:
    """Return whether `cells` define a criterion. A table without a header starts with one."""
    id_prefix = id_parser.parse_prefix(cells[0])
    return bool(
        id_prefix
        and id_prefix.role == "criterion"
        and not id_prefix.has_keyword_prefix
        and id_prefix.id[-1].isdigit()
    )


def _iter_rows(lines: list[str], first_line: int, id_parser: IdParser) -> Iterator[MarkdownBlock]:
    header: tuple[str, ...] = ()
    for index, row in enumerate(lines):
        if is_divider(row):
            continue
        row_text = _strip_comments(row).removeprefix("|").removesuffix("|")
        cells = tuple(cell.strip().replace("\\|", "|") for cell in _CELL_SEPARATOR.split(row_text))
        if (
            index == 0
            and len(lines) > 1
            and is_divider(lines[1])
            and not _is_item_row(cells, id_parser)
        ):
            header = cells
        elif any(cells):
            line = first_line + index
            yield MarkdownBlock("row", line, line, " | ".join(cells), cells=cells, header=header)
