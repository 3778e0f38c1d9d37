"""Finds the items that a spec strikes out or defers. They keep their ids, and are not gated."""

import re

from specproof.specs.document_tree import DocumentTree, MarkdownBlock
from specproof.specs.item_candidates import ItemCandidate
from specproof.text.patterns import compile_lazily

_WITHDRAWN = (
    r"(?:deferred|postponed|withdrawn|descoped|superseded|obsolete|post-mvp)"
    r"(?: (?:to|until|by|in) [^()\[\]]{1,40})?"
    r"|已?(?:废弃|廢棄|推迟|延期|撤销)|廃止|取り下げ|見送り|보류|폐기|철회|연기"
)
_NOTE = rf"[(（\[【]\**(?:{_WITHDRAWN})\**[)）\]】]"
_ITEM_NOTE = compile_lazily(rf"^[\W_]{{0,4}}?{_NOTE}|{_NOTE}[\W_]{{0,4}}$", re.I)
_HEADING = compile_lazily(
    rf"[\W\d_]*+(?:(?:{_WITHDRAWN}|future)(?: (?:requirements|(?:acceptance )?criteria|items))?"
    rf"(?: ?\([^()]*+\))?[\W_]*+|.*{_NOTE}[\W_]*+)",
    re.I,
)
_DEFERRAL_SENTENCE = compile_lazily(r"[\W_]*+deferred (?:to|until)\b", re.I)
_STRUCK_TEXT = compile_lazily(r"[^\w~]{0,8}(?:x\] [*_]*)?~~(?P<struck>[^~]++)~~(?P<rest>.*)", re.S)
_REMOVAL_NOTE = compile_lazily(
    rf"[\W_]*+(?:$|{_WITHDRAWN}|removed|dropped|cancell?ed|deprecated|moved to|replaced by|n/a"
    r"|已?(?:删除|移除|取消)|削除|삭제)",
    re.I,
)


def mark_withdrawn_items(document: DocumentTree, candidates: list[ItemCandidate]) -> None:
    """Set `removed` on each of `candidates` that is withdrawn, or is under something that is."""
    deferred_lines = {
        line
        for heading in document.headings
        if heading is not document.title and _is_deferred_section(heading)
        for line in range(heading.line, heading.end_line + 1)
    }
    for candidate in candidates:
        candidate.removed |= (
            candidate.block.line in deferred_lines
            or bool(candidate.requirement and candidate.requirement.removed)
            or bool(_ITEM_NOTE.search(candidate.text[-200:]) or _ITEM_NOTE.match(candidate.text))
            or _is_struck_out(candidate)
        )


def _is_deferred_section(heading: MarkdownBlock) -> bool:
    if len(heading.text) < 200 and _HEADING.fullmatch(heading.text):
        return True
    # GSD: `## v2 Requirements`, and then `Deferred to a future release.`
    first_block = heading.children[0] if heading.children else None
    return bool(
        heading.label == "requirements"
        and first_block
        and first_block.kind == "paragraph"
        and _DEFERRAL_SENTENCE.match(first_block.text)
    )


def _is_struck_out(candidate: ItemCandidate) -> bool:
    """Return whether the id or all of the text is struck out, unlike in `~~30~~ 15 minutes`."""
    if "~~" not in candidate.block.text:
        return False
    match = _STRUCK_TEXT.match(candidate.block.text)
    if match and candidate.id_prefix and candidate.id_prefix.id in match["struck"]:
        return bool(candidate.id_prefix.id)
    match = _STRUCK_TEXT.match(candidate.text)
    return bool(match and _REMOVAL_NOTE.match(match["rest"]))
