"""Finds the item candidates in a document tree.

Dialects differ mainly in how they name items, not in where items are, so they share this visitor.
"""

import re

from specproof.ids.definitions import IdPrefix
from specproof.model.specs import ItemKind, Observation
from specproof.specs import item_formats
from specproof.specs.block_roles import (
    find_line_definitions,
    get_extended_item,
    get_open_paragraph_item,
    get_section_item_kind,
    is_brief_interruption,
    is_code_mention,
    is_group_heading,
    is_supplement,
    is_unlabeled_criterion,
)
from specproof.specs.document_tree import LABEL_LEVEL, DocumentTree, MarkdownBlock
from specproof.specs.item_candidates import ItemCandidate, remove_checkbox
from specproof.specs.section_context import GATED_KINDS, SectionContext
from specproof.text.patterns import compile_lazily

_ITEM_KIND_BY_LABEL: frozendict[str, ItemKind] = frozendict(
    requirements="requirement", criteria="criterion"
)
_EMPTY_ITEM = compile_lazily(r"[\W_]*+(?:none|n/?a|无|無|なし|없음)?[\W_]*+", re.I)


class ItemVisitor:
    def __init__(self, document: DocumentTree, *, is_lenient: bool = False) -> None:
        """Visit `document`. If `is_lenient`, a title or a record may open a section of items."""
        self.document = document
        self.parse_prefix = document.id_parser.parse_prefix
        self.is_lenient = is_lenient
        self.candidates: list[ItemCandidate] = []
        self.external_candidates: list[tuple[ItemCandidate, SectionContext]] = []
        """Blocks that start with an id outside its section: citations or misplaced items."""
        self._all_candidates: list[ItemCandidate] = []
        self.observations: list[Observation] = []
        labels = [heading.label for heading in document.headings]
        self._has_many_sections = labels.count("criteria") > 1
        self._stories_with_items: set[ItemCandidate] = set()
        self._visit_blocks(document.root.children, SectionContext())

    def _visit_blocks(self, blocks: list[MarkdownBlock], context: SectionContext) -> None:
        previous: ItemCandidate | None = None
        following_context = context
        for block in blocks:
            if block.kind == "heading":
                # Each story's or requirement's criteria may have a heading of the same level.
                inherits_parents = block.label == "criteria" and self._has_many_sections
                inherits_parents |= (
                    following_context.requirement is not None and self._is_scenario_heading(block)
                )
                inherited_context = context._replace(
                    requirement=following_context.requirement, story=following_context.story
                )
                following_context = self._visit_heading(
                    block, inherited_context if inherits_parents else context
                )
                context = following_context if block.level == LABEL_LEVEL else context
            elif block.kind == "quote":
                self._visit_quote(block, context)
            else:
                previous = self._visit_block(block, context, previous)

    def _is_scenario_heading(self, heading: MarkdownBlock) -> bool:
        id_prefix = self.parse_prefix(heading.text)
        return bool(id_prefix and id_prefix.has_keyword_prefix and id_prefix.role == "criterion")

    def _visit_quote(self, quote: MarkdownBlock, context: SectionContext) -> None:
        """Visit `quote`. Its items need no ids only if it is a list that opens its section."""
        is_first_content = not context.open_item and not (
            self.candidates and self.candidates[-1].heading_line == context.heading_line
        )
        is_list = all(block.kind == "item" for block in quote.children)
        self._visit_blocks(
            quote.children,
            context._replace(requires_id=context.requires_id or not (is_first_content and is_list)),
        )

    def _visit_heading(self, heading: MarkdownBlock, context: SectionContext) -> SectionContext:
        """Visit `heading` and its children. Return the context for the labels that follow it."""
        id_prefix = self.parse_prefix(heading.text)
        if context.opened_by_label and context.requires_id and heading.level < LABEL_LEVEL:
            context = SectionContext(requirement=context.requirement, story=context.story)
        child_context = context._replace(heading_line=heading.line)
        if heading is self.document.title and not (id_prefix and id_prefix.id and id_prefix.role):
            self._visit_title(heading, child_context)
        elif context.label == "record" and not (self.is_lenient and heading.label == "criteria"):
            self._visit_blocks(heading.children, child_context)
        elif id_prefix and id_prefix.role == "story" and id_prefix.id:
            return self._visit_story(heading, id_prefix, child_context)
        elif id_prefix and (kind := context.get_defined_kind(id_prefix, heading)):
            return self._visit_item_heading(kind, heading, id_prefix, child_context)
        elif item_kind := get_section_item_kind(heading, context):
            return self._visit_section(item_kind, heading, child_context)
        else:
            return self._visit_other_heading(heading, child_context)
        return context

    def _visit_title(self, title: MarkdownBlock, context: SectionContext) -> None:
        direct_children = [block for block in title.children if block.kind != "heading"]
        context = context._replace(
            item_kind=_ITEM_KIND_BY_LABEL.get(title.label), requires_id=bool(title.label)
        )
        section_context = context._replace(requires_id=False)
        is_exact_label = self.document.classifier.classify_exact_label(title.text)
        self._visit_blocks(
            direct_children, section_context if is_exact_label or self.is_lenient else context
        )
        self._visit_blocks(
            title.children[len(direct_children) :], section_context if self.is_lenient else context
        )

    def _visit_story(
        self, heading: MarkdownBlock, id_prefix: IdPrefix, context: SectionContext
    ) -> SectionContext:
        if context.default_kind == "requirement":
            # `#### US1` among the requirements only groups them.
            self._visit_blocks(heading.children, context)
            return context
        story = self._add_candidate("story", heading, id_prefix, context)
        item_kind = (
            context.item_kind
            if context.item_kind == "criterion" and not context.opened_by_label
            else None
        )
        child_context = SectionContext(
            item_kind,
            context.requires_id and bool(item_kind),
            story=story,
            heading_line=heading.line,
        )
        self._visit_blocks(heading.children, child_context)
        return child_context

    def _visit_item_heading(
        self, kind: ItemKind, heading: MarkdownBlock, id_prefix: IdPrefix, context: SectionContext
    ) -> SectionContext:
        is_among_criteria = (
            context.item_kind == "criterion" or self.document.title_label == "criteria"
        )
        if (
            is_among_criteria
            and id_prefix.role == "requirement"
            and not id_prefix.has_keyword_prefix
        ):
            # `### REQ-1` among the criteria is a citation for the criteria under it.
            cited_requirement = ItemCandidate("requirement", heading, id_prefix.rest, id_prefix.id)
            child_context = SectionContext(
                "criterion",
                False,
                "criteria",
                requirement=cited_requirement,
                heading_line=heading.line,
            )
            if self._is_item_heading(heading, child_context):
                child_context = child_context.enter_item(
                    self._add_candidate("criterion", heading, None, child_context)
                )
            self._visit_blocks(heading.children, child_context)
            return context
        kind = "requirement" if id_prefix.role == "requirement" else kind
        candidate = self._add_candidate(kind, heading, id_prefix, context)
        initial_count = len(self._all_candidates)
        self._visit_blocks(heading.children, context.enter_item(candidate))
        if is_group_heading(candidate, self._all_candidates[initial_count:]):
            candidate.kind = "group"
        return (
            context._replace(requirement=candidate) if candidate.kind == "requirement" else context
        )

    def _visit_section(
        self, item_kind: ItemKind, heading: MarkdownBlock, context: SectionContext
    ) -> SectionContext:
        opens_section = context.default_kind != item_kind or context.story is not None
        opened_by_label = context.opened_by_label or (
            heading.level == LABEL_LEVEL and opens_section
        )
        child_context = context._replace(
            item_kind=item_kind,
            requires_id=False,
            label="criteria" if item_kind == "criterion" else "requirements",
            opened_by_label=opened_by_label,
            open_item=None,
        )
        initial_count = len(self.candidates)
        self._visit_blocks(heading.children, child_context)
        if len(self.candidates) == initial_count:
            self._visit_prose_items(item_kind, heading.children, child_context)
        if len(self.candidates) > initial_count:
            self._stories_with_items.update([context.story] if context.story else [])
            return child_context._replace(requires_id=True) if opened_by_label else context
        if item_kind == "criterion" and heading.children and heading.level < LABEL_LEVEL:
            self.observations.append(Observation("unread", heading.line))
        if context.default_kind == item_kind:
            return context
        return child_context._replace(opened_by_label=True)

    def _visit_prose_items(
        self, kind: ItemKind, blocks: list[MarkdownBlock], context: SectionContext
    ) -> None:
        """Take items from the paragraphs in `blocks`, a section that has no list."""
        for block in blocks:
            if block.kind != "paragraph":
                continue
            for item in item_formats.find_prose_items(block):
                id_prefix = None if item is block else self.parse_prefix(item.text)
                self._add_candidate(kind, item, id_prefix, context)

    def _visit_other_heading(
        self, heading: MarkdownBlock, context: SectionContext
    ) -> SectionContext:
        label, child_context = heading.label, context
        if context.open_item and label != "trace":
            context.open_item.body.append(heading)
        elif item_formats.is_step_heading(heading) and context.item_kind and self.candidates:
            child_context = context.enter_item(self.candidates[-1])
            self.candidates[-1].body.append(heading)
        elif is_supplement(heading, context):
            label = "record" if label == "trace" else label
            supplement_context = context._replace(requires_id=True, label=label, open_item=None)
            child_context = (
                context if is_brief_interruption(heading, context) else supplement_context
            )
        elif context.item_kind and self._is_item_heading(heading, context):
            child_context = context.enter_item(
                self._add_candidate(context.item_kind, heading, None, context)
            )
        self._visit_blocks(heading.children, child_context)
        if context.opened_by_label and child_context.requires_id:
            return context._replace(requires_id=True)
        return context

    def _is_item_heading(self, heading: MarkdownBlock, context: SectionContext) -> bool:
        """Return whether `heading`, which has no id, is an item rather than a group of items."""
        children = heading.children
        if any(self._has_id(block, context) for block in heading.iter_descendants()):
            return False
        if item_formats.is_scenario(children):
            return context.item_kind == "criterion"
        if context.default_kind == "requirement" and any(
            block.label == "criteria" for block in children
        ):
            return True
        return bool(context.default_kind) and item_formats.is_prose(children)

    def _has_id(self, block: MarkdownBlock, context: SectionContext) -> bool:
        return (
            block.kind != "code"
            and context.get_defined_kind(self.parse_prefix(block.text), block) == context.item_kind
        )

    def _visit_block(
        self, block: MarkdownBlock, context: SectionContext, previous: ItemCandidate | None
    ) -> ItemCandidate | None:
        """Visit an item, row, paragraph or code. Return the candidate that may be continued."""
        if block.kind == "row":
            is_total = item_formats.is_total_row(block)
            return previous if is_total else self._visit_row(block, context, previous)
        id_prefix = self.parse_prefix(block.text) if block.kind != "code" else None
        if kind := context.get_defined_kind(id_prefix, block):
            return self._visit_children(
                self._add_candidate(kind, block, id_prefix, context), context
            )
        if definitions := find_line_definitions(block, context, self.document.id_parser):
            self._visit_blocks(definitions, context)
            return None
        if (
            id_prefix
            and id_prefix.role == "story"
            and id_prefix.id
            and id_prefix.is_delimited
            and not context.default_kind
        ):
            context = context._replace(
                story=self._add_candidate("story", block, id_prefix, context)
            )
        if block.children and self.document.is_criteria_label(block) and context.label != "record":
            self._visit_section("criterion", block, context)
        elif is_unlabeled_criterion(block, context):
            return self._visit_children(
                self._add_candidate("criterion", block, None, context), context
            )
        elif open_item := get_extended_item(previous, block, context):
            open_item.body.append(block)
            self._visit_blocks(block.children, context.enter_item(open_item))
        elif context.item_kind and (
            not context.requires_id or self._is_next_in_sequence(block, context)
        ):
            candidate = self._visit_unnamed_block(block, context.item_kind, context)
            return candidate or get_open_paragraph_item(previous, block)
        else:
            self._visit_blocks(block.children, context)
        return previous

    def _is_next_in_sequence(self, block: MarkdownBlock, context: SectionContext) -> bool:
        """Return whether the number of `block` continues an interrupted list."""
        previous = self.candidates[-1] if self.candidates and block.number.isdigit() else None
        return bool(
            previous
            and previous.kind == context.item_kind
            and previous.number == str(int(block.number) - 1)
        )

    def _visit_unnamed_block(
        self, block: MarkdownBlock, kind: ItemKind, context: SectionContext
    ) -> ItemCandidate | None:
        """Visit `block`, which has no id and is in a section of `kind` items."""
        if block.kind == "code":
            scenarios = item_formats.find_fenced_scenarios(block) if kind == "criterion" else []
            for scenario in scenarios:
                id_prefix = self.parse_prefix(scenario.text)
                self._add_candidate(kind, scenario, id_prefix, context).body = scenario.children
            return None
        if block.kind == "paragraph":
            previous_number = self.candidates[-1].number if self.candidates else ""
            if previous_number.isdecimal():
                for item in item_formats.split_joined_items(block, int(previous_number) + 1):
                    self._add_candidate(kind, item, None, context)
            if not item_formats.starts_item(block, kind):
                return None
            return self._add_candidate(kind, block, None, context)
        is_group = not block.number or block.text.endswith((":", "：", "**"))
        if is_group and any(self._has_id(child, context) for child in block.children):
            self._visit_blocks(block.children, context)
            return None
        if not block.children and _EMPTY_ITEM.fullmatch(remove_checkbox(block.text)):
            return None
        return self._visit_children(self._add_candidate(kind, block, None, context), context)

    def _visit_children(self, candidate: ItemCandidate, context: SectionContext) -> ItemCandidate:
        if candidate.block.children:
            self._visit_blocks(candidate.block.children, context.enter_item(candidate))
        return candidate

    def _visit_row(
        self, block: MarkdownBlock, context: SectionContext, previous: ItemCandidate | None
    ) -> ItemCandidate | None:
        row = item_formats.parse_row(block, self.document.id_parser)
        kind = context.get_defined_kind(row.id_prefix, block)
        if kind != context.default_kind and not row.has_text_column:
            kind = None
        # A table that follows an item is its data, unless it has a column for item text.
        open_item = context.open_item or (
            previous if previous and not row.has_text_column else None
        )
        if open_item and not kind:
            open_item.body.append(block)
            return previous
        kind = kind or context.default_kind
        if kind and (
            row.has_words or (row.id_prefix and context.default_kind and len(block.cells) < 4)
        ):
            candidate = self._add_candidate(kind, block, row.id_prefix, context)
            candidate.text, candidate.number = row.text, row.number
            candidate.cited_ids += row.cited_ids if kind == "criterion" else []
        return None

    def _add_candidate(
        self,
        kind: ItemKind,
        block: MarkdownBlock,
        id_prefix: IdPrefix | None,
        context: SectionContext,
    ) -> ItemCandidate:
        number, text = ("", id_prefix.rest) if id_prefix else item_formats.split_number(block)
        candidate = ItemCandidate(kind, block, text, "", id_prefix, number or block.number)
        candidate.requirement = context.requirement
        candidate.story = context.story
        candidate.heading_line = context.heading_line
        if id_prefix and id_prefix.has_keyword_prefix:
            candidate.number = id_prefix.id or candidate.number
        elif id_prefix:
            candidate.id = id_prefix.id
        if context.label != "record":
            self._all_candidates.append(candidate)
        if context.is_certain_definition(candidate) and not self._is_story_citation(
            candidate, context
        ):
            self.candidates.append(candidate)
        elif candidate.id and kind in GATED_KINDS and not is_code_mention(block):
            self.external_candidates.append((candidate, context))
        return candidate

    def _is_story_citation(self, candidate: ItemCandidate, context: SectionContext) -> bool:
        """Return whether `candidate` cites a criterion of a story that has already listed them."""
        story_has_items = (
            context.story in self._stories_with_items
            and not context.default_kind
            and not context.requirement
        )
        return (
            story_has_items
            and candidate.kind == "criterion"
            and bool(candidate.id)
            and not context.opened_by_label
        )
