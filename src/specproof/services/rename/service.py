"""Plans a rename, and verifies it on the edited files before anything is written."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest

from msgspec import Struct

from specproof.ids.normalize import normalize_id
from specproof.model.edits import FileEdit, TextEdit
from specproof.model.errors import InputError
from specproof.model.matrix import Matrix, TracedItem, TracedSpec, TracedTest
from specproof.project.edits import apply_file_edits
from specproof.project.locking import lock_records
from specproof.project.project import Project
from specproof.services.approval_findings import check_approvals
from specproof.services.new_spec import validate_spec_key
from specproof.services.query import find_items, find_specs
from specproof.services.rename.mentions import plan_mentions
from specproof.services.rename.records import RecordRenamer
from specproof.services.rename.renaming import IdRenaming, KeyRenaming, Renaming
from specproof.services.tag_writing import (
    get_explicit_refs,
    list_overridable_refs,
    open_edited_project,
    plan_tag_comments,
)
from specproof.services.trace import TraceOptions, build_matrix
from specproof.specs.keys import has_generic_name
from specproof.text.close_matches import format_suggestion
from specproof.text.formatting import format_location

_TRACE_OPTIONS = TraceOptions(stage="links")


class RenamePlan(Struct):
    old_ref: str
    new_ref: str
    file_edits: list[FileEdit]
    tagged_tests: list[TracedTest]
    """The tests that gain a tag, because their link came from an identifier, range or file name."""


def apply_rename(project: Project, old: str, new: str, baseline: str = "") -> RenamePlan:
    """Write the result of `plan_rename`."""
    with lock_records(project):
        plan = plan_rename(project, old, new, baseline)
        apply_file_edits(project.root, plan.file_edits)
    return plan


def plan_rename(project: Project, old: str, new: str, baseline: str = "") -> RenamePlan:
    """Plan to change the id or spec key `old` to `new`. `baseline` overrides that setting.

    Raise `InputError` unless every link and approval would survive.
    """
    matrix = build_matrix(project, _TRACE_OPTIONS)
    renaming, spec, item = _resolve_renaming(matrix, old, new)
    mentions = plan_mentions(project, matrix, renaming, spec, item)
    file_edits = _make_file_edits(project, renaming, mentions)
    draft = build_matrix(open_edited_project(project, file_edits), _TRACE_OPTIONS)
    _verify_items(matrix, draft, renaming)
    test_pairs = list(zip(matrix.all_tests, draft.all_tests, strict=True))
    test_ids = {old_test.id: new_test.id for old_test, new_test in test_pairs}
    renamer = RecordRenamer(project.tree, renaming, spec.spec, test_ids)
    record_edits = list(renamer.iter_approval_edits(file_edits))
    if path := project.get_relative_path(baseline) if baseline else project.settings.baseline:
        record_edits += renamer.iter_baseline_edits(path)
    draft = build_matrix(open_edited_project(project, file_edits + record_edits), _TRACE_OPTIONS)
    lost_refs = {
        old_test: sorted(refs.union(map(renaming.map_ref, list_overridable_refs(old_test))))
        for old_test, new_test in zip(matrix.all_tests, draft.all_tests, strict=True)
        if (
            refs := set(map(renaming.map_ref, get_explicit_refs(old_test)))
            - get_explicit_refs(new_test)
        )
    }
    for tag_edit in plan_tag_comments(project, lost_refs):
        mentions.setdefault(tag_edit.path, set()).update(tag_edit.text_edits)
    file_edits = _make_file_edits(project, renaming, mentions) + record_edits
    edited_project = open_edited_project(project, file_edits)
    result = build_matrix(edited_project, _TRACE_OPTIONS)
    _verify_links(matrix, result, renaming)
    _verify_approvals(project, matrix, edited_project, result)
    return RenamePlan(renaming.old_ref, renaming.new_ref, file_edits, list(lost_refs))


def _resolve_renaming(
    matrix: Matrix, old: str, new: str
) -> tuple[Renaming, TracedSpec, TracedItem | None]:
    if specs := find_specs(matrix, old):
        return _make_key_renaming(matrix, specs[0], new), specs[0], None
    items = find_items(matrix, old)
    if not items:
        refs = [*(spec.spec.key, *(item.ref for item in spec.items)) for spec in matrix.specs]
        raise InputError(f"no item or spec is called {old}. {format_suggestion(old, refs)}")
    if len(items) > 1:
        raise InputError(f"{old} matches {len(items):,} items. Name one, such as {items[0].ref}")
    [item] = items
    [spec] = find_specs(matrix, item.spec.path)
    return _make_id_renaming(spec, item, new), spec, item


def _make_id_renaming(spec: TracedSpec, traced: TracedItem, new: str) -> IdRenaming:
    key, old_id = spec.spec.key, traced.item.id
    qualifier, _, new_id = new.rpartition("#")
    if qualifier and qualifier.casefold() != key.casefold():
        raise InputError(f"{new} is not in the spec {key}. An item cannot move to another spec")
    if traced.item.implied or traced.item.title or old_id[0].isdigit():
        raise InputError(
            f"the id of {traced.ref} comes from its position or title, so it cannot be renamed"
            + ". `specproof lint --fix` writes it" * (traced.item.implied and old_id[0].isalpha())
        )
    if not re.fullmatch(r"\w[\w.~/-]*", new_id):
        raise InputError(f"`{new_id}` is not an id. Write one such as AC-7")
    if "/" in old_id and "/" not in new_id:
        new_id = f"{old_id.rpartition('/')[0]}/{new_id}"
    for other in spec.items:
        if other.item.key == normalize_id(new_id) and (other is not traced or new_id == old_id):
            raise InputError(f"{other.ref} already exists, at {spec.spec.path}:{other.item.line}")
    return IdRenaming(key, old_id, new_id)


def _make_key_renaming(matrix: Matrix, spec: TracedSpec, new_key: str) -> KeyRenaming:
    validate_spec_key(new_key)
    if others := find_specs(matrix, new_key):
        raise InputError(f"the spec {new_key} already exists: {others[0].spec.path}")
    path, suffix = spec.spec.path, posixpath.splitext(spec.spec.path)[1]
    if has_generic_name(path):
        path, suffix = posixpath.dirname(path), ""
    new_path = posixpath.join(posixpath.dirname(path), new_key + suffix)
    return KeyRenaming(spec.spec.key, new_key, path, new_path)


def _make_file_edits(
    project: Project, renaming: Renaming, mentions: dict[str, set[TextEdit]]
) -> list[FileEdit]:
    file_edits = []
    for path in project.tree.paths:
        new_path = renaming.map_path(path)
        if path in mentions or new_path != path:
            if new_path != path and project.tree.has_path(new_path):
                raise InputError(f"{new_path} already exists")
            data, edits = project.tree.read_bytes(path), sorted(mentions.get(path, ()))
            file_edits.append(FileEdit(path, data, edits, new_path if new_path != path else None))
    return file_edits


def _make_error(problem: str, path: str | None, line: int | None) -> InputError:
    location = format_location(path, line)
    return InputError(f"{location}: after the rename, {problem}. Nothing was written")


def _verify_items(old: Matrix, new: Matrix, renaming: Renaming) -> None:
    """Require the same tests, and the same items and citations under their new refs."""
    new_items = {item.ref: item for spec in new.specs for item in spec.items}
    old_items = {renaming.map_ref(item.ref): item for spec in old.specs for item in spec.items}
    for ref, item in old_items.items():
        new_item = new_items.get(ref)
        if new_item is None or new_item.item.kind != item.item.kind:
            problem = f"this {item.item.kind} would not be read as {ref}"
            raise _make_error(problem, item.spec.path, item.item.line)
    for ref, item in old_items.items():
        citing_refs = {renaming.map_ref(criterion.ref) for criterion in item.criteria}
        if citing_refs != {criterion.ref for criterion in new_items[ref].criteria}:
            problem = f"other criteria would cite {ref}. Write out any range that includes it"
            raise _make_error(problem, item.spec.path, item.item.line)
    for old_test, new_test in zip_longest(old.all_tests, new.all_tests):
        if not (old_test and new_test and old_test.line == new_test.line):
            test = old_test or new_test
            raise _make_error(f"{test.name} would be collected differently", test.path, test.line)


def _verify_links(old: Matrix, new: Matrix, renaming: Renaming) -> None:
    for old_test, new_test in zip(old.all_tests, new.all_tests, strict=True):
        if refs := get_explicit_refs(new_test) ^ set(
            map(renaming.map_ref, get_explicit_refs(old_test))
        ):
            problem = f"the link of {old_test.name} to {min(refs)} would change"
            raise _make_error(
                f"{problem}. Edit its name or tag first", old_test.path, old_test.line
            )
    if tag := _find_first_addition(
        ((tag.path, tag.error_kind) for tag in old.broken_tags),
        (((tag.path, tag.error_kind), tag) for tag in new.broken_tags),
    ):
        problem = f"the tag {tag.source_text} would be {tag.error_kind}"
        raise _make_error(
            f"{problem}. Replace it with a `covers:` comment first", tag.path, tag.line
        )


def _verify_approvals(project: Project, old: Matrix, edited_project: Project, new: Matrix) -> None:
    if finding := _find_first_addition(
        (finding.rule for finding in check_approvals(project, old)),
        ((finding.rule, finding) for finding in check_approvals(edited_project, new)),
    ):
        raise _make_error(finding.message, finding.path, finding.line)


def _find_first_addition[T](
    old_keys: Iterable[object], new_entries: Iterable[tuple[object, T]]
) -> T | None:
    """Return the first of `new_entries` that makes its key more frequent than in `old_keys`."""
    remaining = Counter(old_keys)
    for key, value in new_entries:
        remaining[key] -= 1
        if remaining[key] < 0:
            return value
    return None
