"""The position of a block in a spec, which determines what an id defines there."""

from typing import NamedTuple

from specproof.ids.definitions import IdPrefix
from specproof.model.specs import ItemKind
from specproof.specs.document_tree import MarkdownBlock
from specproof.specs.item_candidates import ItemCandidate

GATED_KINDS = ("requirement", "criterion")


class SectionContext(NamedTuple):
    item_kind: ItemKind | None = None
    """The kind of the items in this section, according to its heading."""
    requires_id: bool = False
    """Only an item with an id counts: this is a supplement, or only the title opens the section."""
    label: str = ""
    """The label of the nearest heading that has one."""
    opened_by_label: bool = False
    """The section was opened by a label line, which has no level to determine where it ends."""
    requirement: ItemCandidate | None = None
    story: ItemCandidate | None = None
    open_item: ItemCandidate | None = None
    """The item to whose body any other block is appended."""
    heading_line: int = 0
    """The line of the nearest heading."""

    @property
    def default_kind(self) -> ItemKind | None:
        """The kind of a list item that has no id."""
        return None if self.requires_id else self.item_kind

    def enter_item(self, candidate: ItemCandidate) -> SectionContext:
        requirement = candidate if candidate.kind == "requirement" else self.requirement
        return self._replace(open_item=candidate, requirement=requirement)

    def get_defined_kind(self, id_prefix: IdPrefix | None, block: MarkdownBlock) -> ItemKind | None:
        """Return the kind of item that `block`, which starts with `id_prefix`, defines here."""
        if id_prefix is None or (not id_prefix.is_delimited and block.kind == "paragraph"):
            return None
        if id_prefix.has_keyword_prefix:
            return self._get_keyword_kind(id_prefix, block)
        is_heading = block.kind == "heading"
        if id_prefix.role in ("requirement", "criterion", "outcome"):
            if self.default_kind == "criterion":
                return "criterion"
            return (
                id_prefix.role
                if id_prefix.is_delimited or is_heading or self.default_kind == id_prefix.role
                else None
            )
        if not (id_prefix.is_delimited or is_heading) or id_prefix.role == "story":
            return None
        if self.open_item:
            kind = self.open_item.kind
            return (
                kind
                if not id_prefix.role and id_prefix.id.startswith(self.open_item.id or " ")
                else None
            )
        if self.requires_id:
            is_plausible = (
                not id_prefix.role and "-" in id_prefix.id and self.label in ("", "requirements")
            )
            return self.item_kind if is_plausible else None
        return self.item_kind

    def _get_keyword_kind(self, id_prefix: IdPrefix, block: MarkdownBlock) -> ItemKind | None:
        """Return the kind of item that `Requirement 2` or `Scenario: name` defines here."""
        is_heading = block.kind == "heading"
        if not (id_prefix.id or id_prefix.rest) or not (is_heading or id_prefix.is_delimited):
            return None
        if id_prefix.role == "requirement":
            is_listed = id_prefix.id and self.item_kind == "requirement" and not self.open_item
            return "requirement" if is_heading or is_listed else None
        if id_prefix.role == "story" or (
            self.open_item and self.open_item.kind == "criterion" and not is_heading
        ):
            return None
        in_section = self.item_kind == "criterion" and self.label in ("", "criteria")
        return (
            "criterion" if in_section or self.requirement or (self.story and is_heading) else None
        )

    def is_certain_definition(self, candidate: ItemCandidate) -> bool:
        """Return whether `candidate` defines an item here, and cannot be a citation."""
        if self.label == "record":
            return False
        if (
            candidate.kind not in GATED_KINDS
            or not candidate.id
            or candidate.kind == self.default_kind
        ):
            return True
        parent = self.requirement or self.story
        return candidate.kind == "criterion" and parent is not None and not self.requires_id
