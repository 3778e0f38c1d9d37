"""What an approval carries over when its spec changes: suspect links and shipped criteria."""

from collections.abc import Iterator

from specproof.approvals.schema import Approval, ApprovedItem
from specproof.approvals.spec_drift import Drift
from specproof.ids.normalize import normalize_id
from specproof.model.matrix import TracedItem, TracedSpec
from specproof.text.markdown import normalize_markdown


def find_suspect_texts(approval: Approval, items: list[ApprovedItem]) -> dict[str, str]:
    """Map the id of each of `items` to the different text that its tests were approved against."""
    covered_keys = set(map(normalize_id, {*test.covers for test in approval.tests}))
    earlier_texts = {
        normalize_id(old.id): approval.suspect_texts.get(old.id, old.text) for old in approval.items
    }
    return {
        item.id: earlier_text
        for item in items
        if (key := normalize_id(item.id)) in covered_keys
        # An id that was removed and then reused has no earlier text.
        and not _is_same_text(earlier_text := earlier_texts.get(key, ""), item.text)
    }


def find_shipped_ids(approval: Approval, items: list[ApprovedItem]) -> list[str]:
    """Return the ids of the `items` that have not changed since `approval` was last closed."""
    shipped_ids = set(approval.shipped_ids)
    shipped_texts = {
        normalize_id(old.id): old.text
        for old in approval.items
        if approval.state == "closed" or old.id in shipped_ids
    }
    return [
        item.id
        for item in items
        if (text := shipped_texts.get(normalize_id(item.id))) is not None
        and _is_same_text(text, item.text)
    ]


def list_item_texts(spec: TracedSpec) -> list[ApprovedItem]:
    """Return the id and text of each requirement and criterion of `spec`."""
    return [
        ApprovedItem(item.id, item.text) for item in spec.spec.requirements + spec.spec.criteria
    ]


def find_suspect_items(approval: Approval, spec: TracedSpec) -> dict[TracedItem, str]:
    """Map each item of `spec` that has a suspect link to its earlier text."""
    texts = find_suspect_texts(approval, list_item_texts(spec))
    return {
        traced: texts[traced.item.id]
        for traced in (spec.items if texts and spec.spec.state == "live" else ())
        if traced.item.id in texts and (traced.links or approval.guards_tests)
    }


def select_reported_drifts(
    approval: Approval, spec: TracedSpec | None, drifts: list[Drift], *, is_red_stage: bool
) -> list[Drift]:
    """Return `drifts`, the guarded changes since `approval`, with a drift for each suspect link.

    The tests of a suspect link are expected to change, so the link is the only finding for them.
    """
    if spec is None or not (approval.suspect_texts or approval.state == "closed"):
        return drifts
    # An item that differs from an open approval is already an error.
    changed_refs = {drift.subject for drift in drifts if drift.kind == "item"}
    suspect_items = find_suspect_items(approval, spec)
    suspect_ids = {traced.item.id for traced in suspect_items}
    test_ids = {test.id for test in approval.tests if not suspect_ids.isdisjoint(test.covers)}
    return [
        *(
            drift
            for drift in drifts
            if not test_ids.issuperset(drift.affected_test_ids or [drift.subject])
        ),
        *(
            drift
            for drift in _iter_suspect_drifts(suspect_items, is_red_stage)
            if drift.subject not in changed_refs
        ),
    ]


def _iter_suspect_drifts(items: dict[TracedItem, str], is_red_stage: bool) -> Iterator[Drift]:
    for traced, earlier_text in items.items():
        is_rewritten = is_red_stage and traced.status == "failed"
        yield Drift(
            "red-suspect" if is_rewritten else "suspect",
            traced.ref,
            f"{traced.ref} changed, and its tests were approved against the earlier text",
            traced.spec.path,
            traced.item.line,
            earlier_text,
            traced.item.text,
            spec_path=traced.spec.path,
            spec_key=traced.spec.key,
        )


def _is_same_text(old: str, new: str) -> bool:
    return old == new or normalize_markdown(old) == normalize_markdown(new)
