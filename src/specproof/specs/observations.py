"""Finds placeholders and suppression comments in a spec, and counts its words."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from specproof.model.specs import Item, Observation
from specproof.specs.document_tree import DocumentTree, MarkdownBlock
from specproof.text.patterns import compile_lazily

_PLACEHOLDER = compile_lazily(
    r"`[^`]*+`|\"[^\"\n]*+\"|(\[NEEDS CLARIFICATION|\bNEEDS CLARIFICATION(?=:)|\?{3}"
    r"|\b(?:TBD|TBC|FIXME)\b(?! placeholder| marker)|(?<![\w-] )\bTODO\b(?=[:：(\]]|[\W_]*+$)"
    r"|(?<!等)待定(?![时時义義位制])|待补充|待補充|待澄清|\[待确认|\[要確認"
    r"|\[(?:FEATURE NAME|Brief Title|initial state|expected outcome|specific capability))",
    re.M,
)
_PLACEHOLDER_PREFILTER = (
    "TBD",
    "TBC",
    "TODO",
    "FIXME",
    "NEEDS CLAR",
    "???",
    "待",
    "要確認",
    "[FEATURE",
    "[Brief",
    "[initial",
)
_NEGATION = compile_lazily(
    r"\b(?:no|any|without|remove[sd]?|resolved?)\b[^.]{0,30}$|[无没有][^。]{0,10}$", re.I
)
_SUPPRESSION = compile_lazily(
    r"<!-- *+specproof *+[:：] *+ignore(?P<file>-file)?\b"
    r"(?P<rules>(?:[ ,，]++\w++(?:-\w++)*+)*+)(?P<reason>.{0,500}?)-->",
    re.I,
)
_CJK = compile_lazily(r"[\u3040-\u9fff]")


def find_placeholders(document: DocumentTree) -> list[Observation]:
    """Report the first placeholder of each block. Skip code, records and supplements."""
    if not any(fragment in document.text for fragment in _PLACEHOLDER_PREFILTER):
        return []
    observations = []
    for block in _iter_prose_blocks(document, ("record", "trace", "supplement", "topic")):
        for match in _PLACEHOLDER.finditer(block.text):
            start = match.start()
            if match[1] and not _NEGATION.search(block.text[max(start - 40, 0) : start]):
                line = block.line + block.text.count("\n", 0, start)
                observations.append(Observation("placeholder", line, match[1].lstrip("[")))
                break
    return observations


def find_suppressions(document: DocumentTree, items: list[Item]) -> list[tuple[int, int, str, str]]:
    """Return the first line, last line, rule and reason of each suppression comment.

    A comment applies to its own line, or to the next one if it is alone on its line, and to the
    whole item there. Each comment is also added to the observations of `document`.
    """
    if "<!--" not in document.text:
        return []
    lines = document.lines
    code_blocks = [block for block in document.root.iter_descendants() if block.kind == "code"]
    code_lines = {line for block in code_blocks for line in range(block.line, block.end_line + 1)}
    item_spans = sorted((item.line, item.end_line) for item in items)
    suppressions = []
    for line_number, text in enumerate(lines, 1):
        for comment in _SUPPRESSION.finditer(text) if line_number not in code_lines else ():
            if text.count("`", 0, comment.start()) % 2:
                continue
            first_line, last_line = _get_suppressed_lines(lines, line_number, item_spans)
            reason = comment["reason"].strip(" :：()（）-")
            if comment["file"]:
                first_line, last_line = 0, len(lines)
            rule_names = comment["rules"].lower().replace("，", ",").replace(",", " ").split()
            for rule in rule_names or [""]:
                suppressions.append((first_line, last_line, rule, reason))
                document.observations.append(Observation("suppression", line_number, rule))
    return suppressions


def _get_suppressed_lines(
    lines: list[str], line_number: int, item_spans: list[tuple[int, int]]
) -> tuple[int, int]:
    target = line_number
    if not lines[line_number - 1].startswith(" ") or lines[line_number - 2].lstrip().startswith(
        "<!--"
    ):
        while target < min(len(lines), line_number + 20) and _is_blank_or_comment(
            lines[target - 1]
        ):
            target += 1
    index = bisect_right(item_spans, (target + 1, 0)) - 1
    if index >= 0 and (
        item_spans[index][1] >= target
        or (item_spans[index][1] == target - 1 and _is_blank_or_comment(lines[target - 1]))
    ):
        return min(line_number, item_spans[index][0]), max(target, item_spans[index][1])
    return line_number, target


def _is_blank_or_comment(line: str) -> bool:
    text = line.strip()
    return not text or (text.startswith("<!--") and text.endswith("-->"))


def count_words(document: DocumentTree) -> int:
    """Count the words outside code and records. Two Chinese characters count as one word."""
    text = " ".join([block.text for block in _iter_prose_blocks(document, ("record", "trace"))])
    return len(text.split()) + (0 if text.isascii() else len(_CJK.findall(text)) // 2)


def _iter_prose_blocks(
    document: DocumentTree, skipped_labels: tuple[str, ...]
) -> Iterator[MarkdownBlock]:
    pending = document.root.children[::-1]
    while pending:
        block = pending.pop()
        if block.kind != "code" and block.label not in skipped_labels:
            pending += block.children[::-1]
            yield block
