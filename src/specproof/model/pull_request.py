"""What a change touches. Custom templates read these attributes, so their names are public."""

from typing import Literal

from msgspec import Struct

from specproof.model.matrix import TracedItem

ApprovalState = Literal[
    "not approved", "text approved", "approved", "suspect link", "changed since approval"
]


class TouchedItem(Struct):
    """A criterion or requirement whose text, markers or tests changed, or whose test failed."""

    traced: TracedItem
    """The old version if the change removed it."""
    changes: list[str] = []
    """Phrases such as `added` and `test edited`. Empty if only its result makes it relevant."""
    old_text: str = ""
    """Its text at the base, if it was reworded."""
    is_removed: bool = False
    approval_state: ApprovalState = "not approved"


class PullRequest(Struct):
    items: list[TouchedItem]
    """Gaps first, then changed items, then added ones."""
    waivers: list[TracedItem]
    """The items that gained or changed a `waived` or `manual` mark."""
    has_results: bool
    changed_files: dict[str, str]
    """The git status letter of each changed path."""
