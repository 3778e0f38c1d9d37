"""Item formats other than list items: table rows, scenarios and numbered paragraphs."""

import re
from functools import lru_cache
from typing import NamedTuple

from specproof.ids.definitions import IdParser, IdPrefix
from specproof.ids.grammar import REQUIREMENT, SCENARIO
from specproof.specs.citations import parse_id_list
from specproof.specs.document_tree import MarkdownBlock
from specproof.specs.headings import STEP
from specproof.specs.item_candidates import ItemCandidate, remove_checkbox
from specproof.specs.keywords import CITATION_KEYWORD, GIVEN, MANUAL, OBLIGATION, THEN, WHEN
from specproof.text.patterns import compile_lazily

_CITATION_COLUMN = compile_lazily(
    rf"\b(?:{CITATION_KEYWORD}|frs?|traceability|source)\b|{REQUIREMENT}", re.I
)
_TEXT_COLUMN = compile_lazily(
    rf"{REQUIREMENT}|{SCENARIO}|{GIVEN}|{THEN}|criteri|descri|statement|expected|accept"
    r"|\btext\b"
    "|描述|说明|說明|标准|標準|内容|內容|基準|기준|설명|критери|описание|kriteri|beschreibung",
    re.I,
)
_METADATA_COLUMN = compile_lazily(
    r"[\W_]*+(?:priority|prio|status|state|owner|done|优先级|状态|優先度|우선순위|상태)[\W_]*+",
    re.I,
)
_METHOD_COLUMN = compile_lazily(
    r"verif|method|test(?:ed by| type)|automat|验证|驗證|方式|検証|方法|검증|방법", re.I
)
_MANUAL_CELL = compile_lazily(rf"[\W_]*+(?:{MANUAL})[\W_]*+", re.I)
_TOTAL_CELL = compile_lazily(r"[\W_]*+(?:total|合[计計]|总计|總計|합계|총계)[\W_]*+", re.I)
_ROW_NUMBER = compile_lazily(r"[*#]*+(\d{1,4}(?:\.\d{1,3})*+)\.?\**+")
_FENCED_SCENARIO = compile_lazily(rf"\s*+(?:{SCENARIO})(?: outline| \S{{1,12}})? ?[:：]", re.I)
_THEN = compile_lazily(rf"(?<![a-z])(?:{THEN})", re.I)
_WHEN = compile_lazily(rf"(?<![a-z])(?:{WHEN})", re.I)
_OBLIGATION = compile_lazily(OBLIGATION, re.I)
_DOTTED_NUMBER = compile_lazily(
    r"(\*{0,2})(\d{1,3}[A-Za-z]?(?:\.\d{1,3}[a-z]?)+|\d\d?(?=: ))\.?[:：]?\1[:：]? +"
)
_HEADING_NUMBER = compile_lazily(r"§?(\d{1,3}(?:\.\d{1,3})*+)[.)、]? +")
_MANUAL_MARKER = compile_lazily(
    r"(?:\*\*(?P<number>\d{1,3})[.)]\*\*|\(?[A-Za-z][.)]|\[[ xX]\]) "
    r"|[一二三四五六七八九十]{1,3}、|[\u2600-\u27bf\u2b1c]\ufe0f? ?"
)
_JOINED_LIST_LABEL = compile_lazily(r"\*\*[^*\n]{1,80}+\*\*:?\s(?=\d)")
_SENTENCE_START = compile_lazily(r"[A-ZÀ-ÞА-Я](?![A-Z]*-?\d)|[\u30a0-\u9fff\uac00-\ud7af]{2}")
_WORD = compile_lazily(r"[^\W\d_]{2}")


class TableRow(NamedTuple):
    id_prefix: IdPrefix | None
    number: str
    text: str
    cited_ids: list[str]
    has_text_column: bool
    """The header has a column for item text, which a table of citations lacks."""

    @property
    def has_words(self) -> bool:
        return bool(_WORD.search(self.text))


def parse_row(row: MarkdownBlock, id_parser: IdParser) -> TableRow:
    id_prefix, number = None, ""
    text_cells: list[str] = []
    cited_ids: list[str] = []
    for index, cell in enumerate(row.cells):
        column = row.header[index] if index < len(row.header) else ""
        cell_prefix = id_parser.parse_prefix(cell) if index < 3 and not text_cells else None
        if index == 0 and (number_match := _ROW_NUMBER.fullmatch(cell)):
            number = number_match[1]
        elif cell_prefix and _is_row_id(cell_prefix, id_prefix):
            cited_ids += [id_prefix.id] if id_prefix else []
            id_prefix = cell_prefix._replace(is_delimited=True)
            text_cells += [cell_prefix.rest] if cell_prefix.rest else []
        elif _CITATION_COLUMN.search(column) and (
            cell_ids := _parse_citation_cell(cell, id_parser)
        ):
            cited_ids += cell_ids
        elif _METHOD_COLUMN.search(column) and _MANUAL_CELL.fullmatch(cell):
            text_cells.append(f"[manual: {column}]")
        elif not (_METADATA_COLUMN.fullmatch(column) and len(cell) < 20 and "[" not in cell):
            text_cells += [text] if (text := remove_checkbox(cell)).strip("-—– ") else []
    return TableRow(
        id_prefix, number, " | ".join(text_cells), cited_ids, has_text_column(row.header)
    )


def is_total_row(row: MarkdownBlock) -> bool:
    """Return whether `row` only sums the rows above it."""
    return bool(_TOTAL_CELL.fullmatch(row.cells[0])) and not _WORD.search(" ".join(row.cells[1:]))


def split_definitions(block: MarkdownBlock, id_parser: IdParser, role: str) -> list[MarkdownBlock]:
    """Split `block` at each line that starts with an id of `role`, if its first line does.

    Such lines are `FR-2 The export...` in a paragraph, and `AC-1: ...` in a fence with no language.
    """
    is_code = block.kind == "code"
    if is_code and block.label not in ("", "text", "txt"):
        return []
    items: list[MarkdownBlock] = []
    for line, text in enumerate(block.text.strip("\n").split("\n"), block.line + is_code):
        id_prefix = id_parser.parse_prefix(text)
        if (
            id_prefix
            and id_prefix.role == role
            and not id_prefix.has_keyword_prefix
            and (id_prefix.is_delimited if is_code else _SENTENCE_START.match(id_prefix.rest))
        ):
            items.append(MarkdownBlock("item", line, line, text))
        elif not items:
            break
        elif text.strip():
            items[-1].text, items[-1].end_line = f"{items[-1].text}\n{text.strip()}", line
    return items


def _is_row_id(cell_prefix: IdPrefix, previous_prefix: IdPrefix | None) -> bool:
    """Return whether `cell_prefix` is the row's id: the first one, or a later criterion id."""
    if cell_prefix.has_keyword_prefix or not (cell_prefix.is_delimited or cell_prefix.role):
        return False
    return not previous_prefix or (
        cell_prefix.role == "criterion" and previous_prefix.role != "criterion"
    )


@lru_cache(64)
def has_text_column(header: tuple[str, ...]) -> bool:
    return any(_TEXT_COLUMN.search(column) for column in header)


def _parse_citation_cell(cell: str, id_parser: IdParser) -> list[str]:
    id_prefix = id_parser.parse_prefix(cell) if len(cell) < 300 else None
    return (
        parse_id_list(re.sub(r"\]\([^()]*+\)", "", cell), id_parser)
        if id_prefix and not id_prefix.has_keyword_prefix
        else []
    )


def get_step_keyword(text: str) -> str:
    """Return `given`, `when`, `then` or `and` if `text` is a scenario step, or an empty string."""
    match = STEP.match(remove_checkbox(text))
    return (match.lastgroup or "and") if match else ""


def split_number(block: MarkdownBlock) -> tuple[str, str]:
    """Split `block` into its number and text, as in `1.2 WHEN...` or `### 3. Login`."""
    text = remove_checkbox(block.text)
    if block.kind == "heading" and (match := _HEADING_NUMBER.match(text)):
        return match[1], text[match.end() :]
    match = _DOTTED_NUMBER.match(text)
    # `2.5 seconds pass` starts with a quantity.
    if match and (match[0].rstrip()[-1] in ":：*." or not text[match.end() :][:1].islower()):
        return match[2], text[match.end() :]
    return "", text


def is_normative(block: MarkdownBlock) -> bool:
    """Return whether `block` states an obligation or starts a scenario."""
    return bool(_OBLIGATION.search(block.text) or get_step_keyword(block.text) in ("given", "when"))


def has_steps(block: MarkdownBlock) -> bool:
    return bool(_THEN.search(block.text) or _OBLIGATION.search(block.text))


def starts_item(paragraph: MarkdownBlock, kind: str) -> bool:
    opens_scenario = kind == "criterion" and get_step_keyword(paragraph.text) in ("given", "when")
    return opens_scenario or bool(split_number(paragraph)[0])


def find_prose_items(paragraph: MarkdownBlock) -> list[MarkdownBlock]:
    """Return the lines of `paragraph` with a manual marker (`a.`), or all of it if normative."""
    if not _MANUAL_MARKER.match(paragraph.text):
        return [paragraph] if is_normative(paragraph) else []
    items: list[MarkdownBlock] = []
    for line, text in enumerate(paragraph.text.split("\n"), paragraph.line):
        if match := _MANUAL_MARKER.match(text):
            items.append(
                MarkdownBlock("item", line, line, text[match.end() :], number=match[1] or "")
            )
        else:
            items[-1].text += f"\n{text}"
            items[-1].end_line = line
    return items


def split_joined_items(paragraph: MarkdownBlock, number: int) -> list[MarkdownBlock]:
    """Split a list that a formatter joined into `paragraph`, if it starts at `number`.

    An example is `**Errors:** 4. One 5. Two`.
    """
    label = _JOINED_LIST_LABEL.match(paragraph.text)
    text, line = paragraph.text, paragraph.line
    items, start = [], label.end() if label else len(text)
    while text.startswith(marker := f"{number}. ", start):
        end = text.find(f" {number + 1}. ", start)
        end = len(text) if end < 0 else end
        items.append(
            MarkdownBlock("item", line, line, text[start + len(marker) : end], number=str(number))
        )
        start, number = end + 1, number + 1
    return items


def is_prose(blocks: list[MarkdownBlock]) -> bool:
    """Return whether `blocks` are the paragraphs of one item, rather than a list of items."""
    kinds = {block.kind for block in blocks}
    if "paragraph" not in kinds or kinds & {"item", "row", "heading"}:
        return False
    return sum(starts_item(block, "criterion") for block in blocks) < 2


def is_step_heading(heading: MarkdownBlock) -> bool:
    """Return whether `heading` is only a step keyword, as in `### Given`."""
    match = STEP.match(heading.text)
    return bool(match and not heading.text[match.end() :].strip("*_:： "))


def is_scenario(blocks: list[MarkdownBlock]) -> bool:
    """Return whether `blocks` are the steps of exactly one scenario."""
    if headings := [block for block in blocks if block.kind == "heading"]:
        return is_step_heading(headings[0])
    code_blocks = [block for block in blocks if block.kind == "code"]
    if scenario_count := sum(len(find_fenced_scenarios(block)) for block in code_blocks):
        return scenario_count == 1
    steps = [(step, block) for block in blocks if (step := get_step_keyword(block.text))]
    if not steps or steps[0][0] not in ("given", "when"):
        return False
    first_keyword, block = steps[0]
    if block.kind == "item" and _THEN.search(block.text):
        return False
    occurs_once = sum(step == first_keyword for step, _ in steps) == 1
    return occurs_once and any(_THEN.search(block.text) for block in blocks)


def is_continuation(previous: ItemCandidate, block: MarkdownBlock) -> bool:
    """Return whether `block`, which has no id, continues the text of `previous`."""
    is_paragraph = previous.block.kind == "paragraph"
    previous_text = previous.body[-1].text if previous.body else previous.text
    if block.kind == "code":
        return bool(previous.id_prefix) and is_paragraph
    step = get_step_keyword(block.text)
    if is_paragraph and previous.id_prefix:
        is_mark = block.text.startswith(("[", "【", "［"))
        return (
            block.kind == "item"
            or bool(step)
            or is_mark
            or (not previous.body and len(previous_text) < 80)
        )
    if not step or previous.kind != "criterion" or (block.number and previous.number):
        return is_paragraph and block.kind == "item" and _can_take_list(previous)
    if step == "when":
        scenario_text = " ".join([previous.text, *(part.text for part in previous.body[-8:])])
        return get_step_keyword(previous.text) == "given" and not (
            _WHEN.search(scenario_text) or _THEN.search(scenario_text)
        )
    return step != "given" and bool(
        get_step_keyword(previous_text) or get_step_keyword(previous.text)
    )


def _can_take_list(previous: ItemCandidate) -> bool:
    """Return whether `previous` ends in a list item or a colon, as in `Then:`."""
    previous_block = previous.body[-1] if previous.body else previous.block
    return previous_block.kind == "item" or previous_block.text.rstrip("* ").endswith((":", "："))


def find_fenced_scenarios(code: MarkdownBlock) -> list[MarkdownBlock]:
    """Return each Gherkin scenario in the block `code`, with its steps as a child."""
    lines = code.text.split("\n")
    starts = [index for index, line in enumerate(lines) if _FENCED_SCENARIO.match(line)]
    if code.label not in ("", "gherkin", "feature", "cucumber", "text", "txt"):
        return []
    starts = starts or [
        index for index, line in enumerate(lines) if get_step_keyword(line) == "given"
    ]
    scenarios = []
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=False):
        line = code.line + 1 + start
        steps = "\n".join(lines[start + 1 : stop]).rstrip()
        end = line + (steps.count("\n") + 1 if steps else 0)
        body = [MarkdownBlock("paragraph", line + 1, end, steps)] if steps else []
        scenarios.append(MarkdownBlock("code", line, end, lines[start].strip(), body))
    return scenarios
