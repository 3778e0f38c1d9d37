"""Finds the items that still need a test."""

from specproof.model.matrix import TracedItem, TracedSpec


def find_untested_items(spec: TracedSpec) -> list[TracedItem]:
    """Return the items of `spec` that need a test, even if `spec` is a draft and not yet gated."""
    if spec.spec.state == "draft":
        items = [traced for traced in spec.criteria or spec.requirements if not traced.item.removed]
    else:
        # A requirement with gated criteria is tested through them.
        items = [
            item
            for item in spec.criteria + spec.requirements
            if item.gated and not any(criterion.gated for criterion in item.criteria)
        ]
    return [item for item in items if item.status == "untested" and not item.links]
