"""Detection of changes to the items and links of an approved spec."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from specproof.approvals.schema import Approval, ApprovedItem, ApprovedTest
from specproof.ids.normalize import normalize_id
from specproof.model.languages import LanguageRegistry
from specproof.model.matrix import TracedSpec, TracedTest
from specproof.model.sources import RunMode, SourceFile
from specproof.model.specs import Item, Spec
from specproof.text.markdown import normalize_markdown
lazy from specproof.approvals.item_upgrade import extract_stored_citations

type DriftKind = Literal[
    "spec", "item", "new-item", "section", "suspect", "red-suspect",
    "lost-test", "test", "support", "syntax", "inferred",
]  # fmt: skip


class Drift(Struct, gc=False):
    """A difference between an approval and the current project."""

    kind: DriftKind
    subject: str
    """An item's ref, or the id of a test or definition."""
    message: str
    path: str
    line: int | None = None
    old_text: str = ""
    new_text: str = ""
    affected_item_ids: list[str] = []
    """The ids of the items that depend on the subject."""
    affected_test_ids: list[str] = []
    """The ids of the tests that depend on the subject."""
    spec_path: str = ""
    """The spec's path, as the argument for `specproof approve`."""
    spec_key: str = ""
    """The spec's key."""


def record_item(item: Item) -> ApprovedItem:
    return ApprovedItem(item.id, item.text, item.format_markers())


def find_focused_paths(files: Iterable[SourceFile]) -> set[str]:
    """Return the paths of the `files` with an `.only` test, which disables their other tests."""
    return {file.path for file in files if any(test.only for test in file.tests)}


def get_run_mode(test: TracedTest, focused_paths: set[str]) -> RunMode:
    """Return the effective mode of `test`: `skip` if another test shadows it or has the focus."""
    assert test.file and test.source
    is_unfocused = test.file.path in focused_paths and not test.source.only
    return "skip" if test.source.shadowed or is_unfocused else test.source.mode


def find_spec_drift(approval: Approval, spec: Spec | None, approval_path: str) -> Drift | None:
    """Return a drift if `spec`, the subject of `approval`, is missing or no longer gated."""
    if approval.state == "closed":
        return None
    if spec is None:
        message = f"{approval.spec} was approved, and is missing or no longer parsed as a spec"
        return Drift("spec", approval.key, message, approval_path)
    if spec.state != "live" and not (spec.state == "draft" and approval.is_draft):
        message = f"{spec.path} was approved, and is now ungated as {spec.state}"
        return Drift("spec", approval.key, message, spec.path, 1)
    return None


def find_item_drift(approval: Approval, spec: Spec) -> Iterator[Drift]:
    """Yield a drift for each item of `spec` that was changed, removed or added since `approval`."""
    unmatched_items = {item.key: item for item in spec.requirements + spec.criteria}
    for old in approval.items:
        item = unmatched_items.pop(normalize_id(old.id), None)
        new = record_item(item) if item else None
        is_equal = new == old or (
            new is not None
            and approval.format == 1
            and not _describe_item_change(extract_stored_citations(old, spec), new, spec)
        )
        if not is_equal and (change := _describe_item_change(old, new, spec)):
            ref = f"{spec.key}#{old.id}"
            message, line = f"{ref} {change} after approval", item.line if item else None
            new_text = _format_item(new) if new else ""
            yield Drift("item", ref, message, spec.path, line, _format_item(old), new_text)
    for item in unmatched_items.values():
        ref = f"{spec.key}#{item.id}"
        yield Drift("new-item", ref, f"{ref} was added after approval", spec.path, item.line)


def find_current_test(
    old: ApprovedTest, spec: TracedSpec, tests_by_id: dict[str, TracedTest]
) -> TracedTest | None:
    """Return the test with the id of `old`, or one with its name and item in another file."""
    if (test := tests_by_id.get(old.id)) and test.source:
        return test
    item_keys = set(map(normalize_id, old.covers))
    links = (*traced_item.links for traced_item in spec.items if traced_item.item.key in item_keys)
    name = old.id.partition("::")[2]
    return next(
        (
            link.test
            for link in links
            if link.test.source and link.test.id.partition("::")[2] == name
        ),
        None,
    )


def find_link_drift(
    old: ApprovedTest,
    test: TracedTest | None,
    spec: Spec,
    focused_paths: set[str],
    languages: LanguageRegistry[object],
) -> Iterator[Drift]:
    """Yield a drift if `test`, the current version of `old`, lost a link or may no longer run."""
    if test is None:
        message = f"approved test {old.id} was deleted, renamed or is no longer collected"
        yield Drift("lost-test", old.id, message, old.path, affected_item_ids=old.covers)
        return
    path = test.path or old.path
    covered_items = [link.target.item for link in test.links if link.target.spec is spec]
    if (covered_ids := [item.id for item in covered_items]) != old.covers:
        covered_keys = {item.key for item in covered_items}
        if lost_ids := [
            item_id for item_id in old.covers if normalize_id(item_id) not in covered_keys
        ]:
            message = f"{test.name} no longer covers what it was approved for"
            old_tag = f"covers: {', '.join(old.covers)}"
            new_tag = f"covers: {', '.join(covered_ids) or 'nothing in this spec'}"
            yield Drift("lost-test", old.id, message, path, test.line, old_tag, new_tag, lost_ids)
    if (
        test.file
        and path != old.path
        and languages.has_test_name(old.path, test.file.language)
        and not languages.has_test_name(path, test.file.language)
    ):
        message = f"{test.name} moved to a file whose name its runner may not collect"
        yield Drift("test", old.id, message, path, test.line, affected_item_ids=old.covers)
    if (mode := get_run_mode(test, focused_paths)) != old.mode:
        message = f"{test.name} was approved as `{old.mode}`, and its source now says `{mode}`"
        yield Drift("test", old.id, message, path, test.line, affected_item_ids=old.covers)


def _describe_item_change(old: ApprovedItem, new: ApprovedItem | None, spec: Spec) -> str:
    """Return how `new` differs from `old`, or empty if only their formatting differs."""
    old_text = normalize_markdown(old.text)
    if new and normalize_markdown(new.text) == old_text:
        has_same_markers = normalize_markdown(new.marks) == normalize_markdown(old.marks)
        return "" if has_same_markers else "had its marks or requirements changed"
    if new_id := next(
        (item.id for item in spec.items if normalize_markdown(item.text) == old_text), None
    ):
        return f"was renumbered {new_id}"
    return "was reworded" if new else "was removed"


def _format_item(item: ApprovedItem) -> str:
    return f"{item.id}: {item.text} {item.marks}".strip()
