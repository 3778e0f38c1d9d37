"""Quick fixes and rename. The editor applies their edits, so the server writes no file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lsprotocol import types

from specproof import api
from specproof.lsp.documents import ProjectView
from specproof.text.formatting import truncate_text

type _DocumentChange = (
    types.TextDocumentEdit | types.CreateFile | types.RenameFile | types.DeleteFile
)
type _Fix = tuple[str, types.WorkspaceEdit]

_MAX_TITLE_TEXT_LENGTH = 60


def list_code_actions(
    view: ProjectView, path: str, params: types.CodeActionParams
) -> list[types.CodeAction]:
    only = params.context.only
    if only and types.CodeActionKind.QuickFix not in only:
        return []
    line = params.range.start.line + 1
    fixes = list(_iter_tag_fixes(view, path, line))
    # An editor asks automatically after each cursor move, and these analyze the whole project.
    if params.context.trigger_kind != types.CodeActionTriggerKind.Automatic:
        fixes += (*_iter_test_fixes(view, path, line), *_iter_scaffold_fixes(view, path, line))
    diagnostics = [each for each in params.context.diagnostics if each.source == "specproof"]
    return [
        types.CodeAction(title, types.CodeActionKind.QuickFix, diagnostics or None, edit=edit)
        for title, edit in dict(fixes).items()
    ]


def _iter_tag_fixes(view: ProjectView, path: str, line: int) -> Iterator[_Fix]:
    """Yield the fixes that correct or qualify a broken tag in `line`."""
    for reference in view.snapshot.get_references(path):
        if reference.line != line or not (tag := reference.broken_tag):
            continue
        for item in api.list_tag_candidates(view.snapshot, tag):
            if reference.end_column and not reference.is_in_identifier:
                edit = api.TextEdit(line, reference.column, line, reference.end_column, item.ref)
                title = f"Change {tag.source_text} to {_describe_item(item)}"
                yield title, _make_workspace_edit(view, path, [edit])
            elif tag.error_kind == "ambiguous":
                edit = api.make_spec_hint_edit(view.snapshot, path, item.spec.key)
                title = f"Add `spec: {item.spec.key}` to this file"
                yield title, _make_workspace_edit(view, path, [edit])


def _iter_test_fixes(view: ProjectView, path: str, line: int) -> Iterator[_Fix]:
    """Yield the fixes that tag the test at `line` with a suggested or an inferred item."""
    snapshot = view.snapshot
    for test in snapshot.get_tests(path):
        if not (test.source and test.source.line <= line <= test.source.end_line):
            continue
        items = [link.target for link in test.links if link.inferred]
        for item in api.list_test_candidates(snapshot, test) if test.orphan else items:
            with suppress(api.InputError):  # A comment above this test would not belong to it.
                for edit in api.plan_tags(snapshot.project, {test: [item]}):
                    title = f"Tag {test.name} with {_describe_item(item)}"
                    yield title, _make_workspace_edit(view, path, edit.text_edits)


def _iter_scaffold_fixes(view: ProjectView, path: str, line: int) -> Iterator[_Fix]:
    spec = view.snapshot.specs_by_path.get(path)
    items = (traced.item for traced in (spec.items if spec else ()) if traced.status == "untested")
    if spec and any(item.line <= line <= max(item.line, item.end_line) for item in items):
        for new_path, source in api.iter_scaffolds(view.snapshot, spec):
            insertion = _make_document_edit(
                view, new_path, [api.TextEdit.make_insertion(1, 0, source)]
            )
            changes: list[_DocumentChange] = [types.CreateFile(view.get_uri(new_path)), insertion]
            title = f"Scaffold the missing tests of {spec.spec.key} in {new_path}"
            yield title, types.WorkspaceEdit(document_changes=changes)


def _describe_item(item: api.TracedItem) -> str:
    return f"{item.ref}: {truncate_text(item.item.text, _MAX_TITLE_TEXT_LENGTH)}"


def _make_workspace_edit(
    view: ProjectView, path: str, edits: Sequence[api.TextEdit]
) -> types.WorkspaceEdit:
    text_edits = [view.make_text_edit(path, edit) for edit in edits]
    return types.WorkspaceEdit({view.get_uri(path): text_edits})


def _make_document_edit(
    view: ProjectView, path: str, edits: Sequence[api.TextEdit]
) -> types.TextDocumentEdit:
    return types.TextDocumentEdit(
        types.OptionalVersionedTextDocumentIdentifier(view.get_uri(path)),
        [view.make_text_edit(path, edit) for edit in edits],
    )


def prepare_rename(
    view: ProjectView, path: str, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder | None:
    if target := _find_rename_target(view, path, params.position):
        old_ref, name_range = target
        return types.PrepareRenamePlaceholder(name_range, old_ref.rpartition("#")[2])
    return None


def build_rename_edit(
    view: ProjectView, path: str, params: types.RenameParams
) -> types.WorkspaceEdit | None:
    target = _find_rename_target(view, path, params.position)
    if target is None:
        return None
    plan = api.plan_rename(view.snapshot.project, target[0], params.new_name.strip())
    changes: list[_DocumentChange] = [
        _make_document_edit(view, edit.path, sorted(edit.text_edits))
        for edit in plan.file_edits
        if edit.text_edits
    ]
    changes += [
        types.RenameFile(view.get_uri(edit.path), view.get_uri(edit.new_path))
        for edit in plan.file_edits
        if edit.new_path
    ]
    return types.WorkspaceEdit(document_changes=changes)


def _find_rename_target(
    view: ProjectView, path: str, position: types.Position
) -> tuple[str, types.Range] | None:
    """Return the item's ref, or the spec's key, at `position`, and the range that spells it."""
    reference = view.find_reference(path, position)
    # The language's own server renames a function.
    if reference is None or len(reference.items) != 1 or reference.is_in_identifier:
        return None
    item, line = reference.items[0], reference.line
    id_range = view.make_range(path, line, reference.id_column, reference.end_column)
    if position < id_range.start:
        return item.spec.key, view.make_range(path, line, reference.column, reference.id_column - 1)
    return item.ref, id_range
