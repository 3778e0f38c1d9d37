"""Items as detected in the document tree, and their conversion to `Item`."""

from collections.abc import Iterable

from msgspec import Struct

from specproof.ids.definitions import CHECKBOX, IdParser, IdPrefix
from specproof.ids.normalize import normalize_id
from specproof.model.specs import Item, ItemKind
from specproof.specs.citations import CitationParser
from specproof.specs.document_tree import MarkdownBlock
from specproof.specs.marks import extract_marks
from specproof.text.patterns import compile_lazily

_CHECKBOX = compile_lazily(CHECKBOX)
_WRAPPED_CJK_PREFILTER = compile_lazily(r"\n *+[^\x00-\xff]")
_WRAPPED_CJK = compile_lazily(
    r"(?<=[\u3001-\u9fff\uff01-\uff60]) *+\n *+(?=[\u3001-\u9fff\uff01-\uff60])"
)


class ItemCandidate(Struct, eq=False):
    kind: ItemKind
    block: MarkdownBlock
    text: str
    id: str = ""
    """The id in the source, if any. The dialect assigns one to every other candidate."""
    id_prefix: IdPrefix | None = None
    number: str = ""
    """Its list number, or that of `Scenario 3a`."""
    body: list[MarkdownBlock] = []
    """Nested and following blocks that are part of its text."""
    requirement: ItemCandidate | None = None
    """The requirement that it is nested under."""
    story: ItemCandidate | None = None
    heading_line: int = 0
    """The line of the heading that it is nested under."""
    cited_ids: list[str] = []
    aliases: tuple[str, ...] = ()
    story_qualifier: str = ""
    title: str = ""
    implied: bool = False
    removed: bool = False
    existing: bool = False
    needs_test: bool = True


def build_items(candidates: list[ItemCandidate], id_parser: IdParser) -> list[Item]:
    citation_parser = CitationParser(
        [candidate.id for candidate in candidates if candidate.kind == "requirement"], id_parser
    )
    items = [_build_item(candidate, citation_parser) for candidate in candidates]
    if ids_by_short_key := citation_parser.get_ids_by_short_key():
        for item in items:
            cited_ids = (
                ids_by_short_key.get(normalize_id(raw_id), raw_id) for raw_id in item.requirements
            )
            item.requirements = tuple(dict.fromkeys(cited_ids))
    return items


def remove_checkbox(text: str) -> str:
    return _CHECKBOX.sub("", text, 1) if text.startswith("[") else text


def _join_lines(parts: Iterable[str]) -> str:
    text = "\n".join(parts)
    if not text.isascii() and _WRAPPED_CJK_PREFILTER.search(text):
        text = _WRAPPED_CJK.sub("", text)
    return " ".join(text.split())


def _build_item(candidate: ItemCandidate, citation_parser: CitationParser) -> Item:
    text, mark, existing = extract_marks(
        _join_lines([candidate.text, *map(_get_block_text, candidate.body)])
    )
    cited_ids = candidate.cited_ids
    if candidate.kind == "criterion":
        text, inline_ids = citation_parser.extract_citations(text)
        cited_ids = (
            citation_parser.select_requirement_ids(cited_ids) + inline_ids
            if cited_ids
            else inline_ids
        )
        cited_ids = (
            [candidate.requirement.id, *cited_ids]
            if candidate.requirement and candidate.requirement.id
            else cited_ids
        )
    block = candidate.block
    end_lines = [
        block.line if block.children else block.end_line,
        *(last_block.end_line for last_block in candidate.body[-1:]),
    ]
    return Item(
        candidate.kind,
        candidate.id,
        normalize_id(candidate.id),
        block.line,
        " ".join(text.split()).removesuffix(" |"),
        end_line=max(block.line, *end_lines),
        requirements=tuple(dict.fromkeys(cited_ids)),
        aliases=candidate.aliases,
        story=candidate.story_qualifier,
        title=candidate.title,
        implied=candidate.implied,
        mark=mark,
        existing=existing or candidate.existing,
        removed=candidate.removed,
        needs_test=candidate.needs_test,
    )


def _get_block_text(block: MarkdownBlock) -> str:
    """Return the text of `block`. Code gets backticks, so that a marker in it has no effect."""
    if block.kind == "code":
        return f"`{block.text.replace('`', '').strip()}`"
    return remove_checkbox(block.text)
