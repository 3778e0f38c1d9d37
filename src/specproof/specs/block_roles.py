"""Determines the role of a heading or block from its section context."""

from specproof.ids.definitions import IdParser, get_role
from specproof.model.specs import ItemKind
from specproof.specs import item_formats
from specproof.specs.document_tree import LABEL_LEVEL, MarkdownBlock
from specproof.specs.item_candidates import ItemCandidate
from specproof.specs.section_context import SectionContext


def get_section_item_kind(heading: MarkdownBlock, context: SectionContext) -> ItemKind | None:
    """Return the kind of the items in the section that `heading` opens, if any."""
    if heading.label == "criteria":
        return "criterion"
    if heading.label != "requirements" or context.open_item:
        return None
    if context.default_kind == "criterion" and not context.opened_by_label:
        return "criterion"
    is_allowed = not context.story and context.label in ("", "requirements", "criteria")
    return "requirement" if is_allowed else None


def is_supplement(heading: MarkdownBlock, context: SectionContext) -> bool:
    """Return whether `heading` opens supplementary text, in which an item needs an id."""
    # Inside a section of items, most labels only group them: `Design`, `Edge cases`.
    label = heading.label
    if (
        not context.default_kind
        or context.opened_by_label
        or label in ("", "supplement", "outcomes", "out-of-scope")
    ):
        return bool(label)
    if context.item_kind == "requirement" and label in ("topic", "edge-cases", "context"):
        return True
    return label == "trace" or (label in ("record", "topic") and heading.level == LABEL_LEVEL)


def is_brief_interruption(heading: MarkdownBlock, context: SectionContext) -> bool:
    """Return whether the section's list resumes after `heading`, as after `Example:` and code."""
    first_child_kind = heading.children[0].kind if heading.children else "item"
    in_section = context.default_kind == "criterion" and not context.opened_by_label
    return (
        in_section
        and heading.level == LABEL_LEVEL
        and first_child_kind in ("code", "paragraph", "quote")
    )


def is_unlabeled_criterion(block: MarkdownBlock, context: SectionContext) -> bool:
    """Return whether `block` is a numbered scenario under `User Story 1` or `Requirement 1`."""
    if not block.number or context.label not in ("", "supplement", "topic", "requirements"):
        return False
    if open_item := context.open_item:
        return (
            open_item.kind == "requirement"
            and bool(
                open_item.id_prefix and open_item.id_prefix.has_keyword_prefix and open_item.number
            )
            and item_formats.is_normative(block)
        )
    return bool(
        context.story
        and not context.item_kind
        and item_formats.get_step_keyword(block.text) == "given"
    )


def is_code_mention(block: MarkdownBlock) -> bool:
    """Return whether `block` is a sentence that starts with an id in a code span."""
    return block.kind == "paragraph" and block.text.startswith("`")


def get_open_paragraph_item(
    previous: ItemCandidate | None, block: MarkdownBlock
) -> ItemCandidate | None:
    """Return `previous` if it is a paragraph item, which owns later lists across other prose."""
    if previous and previous.block.kind == "paragraph" and block.kind != "item":
        return previous
    return None


def get_extended_item(
    previous: ItemCandidate | None, block: MarkdownBlock, context: SectionContext
) -> ItemCandidate | None:
    """Return the item to whose body `block`, which has no id, belongs."""
    if previous and item_formats.is_continuation(previous, block):
        return previous
    return context.open_item


def is_group_heading(heading: ItemCandidate, descendants: list[ItemCandidate]) -> bool:
    """Return whether `heading` only groups items: `AC-1` above `AC-1.1`, or `B1` above `AC-1`."""
    child_ids = [child.id for child in descendants if child.kind == heading.kind]
    if not (heading.id and child_ids) or any(map(item_formats.is_normative, heading.body)):
        return False
    if not get_role(heading.id) and all(map(get_role, child_ids)):
        return True
    return all(child_id.startswith(heading.id) and child_id != heading.id for child_id in child_ids)


def find_line_definitions(
    block: MarkdownBlock, context: SectionContext, id_parser: IdParser
) -> list[MarkdownBlock]:
    """Return the items that the lines of a paragraph or code `block` define without list markup."""
    if block.kind == "code" and context.item_kind == "criterion" and context.label != "supplement":
        items = item_formats.split_definitions(block, id_parser, "criterion")
        # Without steps, the lines are more likely an example or some output.
        return items if all(map(item_formats.has_steps, items)) else []
    if block.kind == "paragraph" and context.default_kind and not context.open_item:
        return item_formats.split_definitions(block, id_parser, context.default_kind)
    return []
