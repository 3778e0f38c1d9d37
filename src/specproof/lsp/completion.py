"""Completion of refs after `covers:`, of keys after `spec:`, and of a criterion's citations."""

import re
import unicodedata

from lsprotocol import types

from specproof import api
from specproof.lsp.documents import ProjectView, get_column
from specproof.lsp.hover import format_item_status
from specproof.text.formatting import truncate_text

_MAX_ITEMS = 100
_MAX_PREFIX_LENGTH = 500
_WORD = re.compile(r"(?:(?<![\w./~#-])[\w./~#-]++)?$")
_AFTER_COVERS = re.compile(
    r"""(?i)(?:(?<![a-z])covers|覆[盖蓋])(?:\**\s?:|\()(?:.*[,;、])?[\s*"'`{\[]*$"""
)
_AFTER_SPEC = re.compile(r"(?i)^\W+spec:\s*$")
_AFTER_CITATION_START = re.compile(r"\((?:[\w.-]+,\s*)*$")


def list_completions(
    view: ProjectView, path: str, line_text: str, position: types.Position
) -> types.CompletionList | None:
    """Complete at `position` in `line_text`, which may be newer than the snapshot of `view`."""
    snapshot = view.snapshot
    prefix = line_text[: get_column(view.codec, line_text, position)]
    match = _WORD.search(prefix, max(0, len(prefix) - _MAX_PREFIX_LENGTH))
    word = match[0] if match else ""
    prefix = prefix.removesuffix(word)
    context = unicodedata.normalize("NFKC", prefix[-_MAX_PREFIX_LENGTH:])
    spec = snapshot.specs_by_path.get(path)
    key, separator, _ = word.partition("#")
    if spec and _AFTER_CITATION_START.search(context) and not separator:
        details = {item.item.id: item.item.text for item in spec.requirements}
    elif not spec and _AFTER_SPEC.search(context):
        details = {each.spec.key: each.spec.title for each in snapshot.matrix.specs}
    elif _AFTER_COVERS.search(context) or (separator and snapshot.get_spec(key)):
        details = _list_ref_details(snapshot, path)
    else:
        return None
    query = word.casefold()
    labels = [label for label in details if query in label.casefold()]
    labels += [
        label
        for label, detail in details.items()
        if query in detail.casefold() and query not in label.casefold()
    ]
    start = types.Position(position.line, view.codec.client_num_units(prefix))
    items = [
        types.CompletionItem(
            label,
            kind=types.CompletionItemKind.Reference,
            detail=truncate_text(details[label], 300),
            sort_text=f"{index:03}",
            filter_text=label if query in label.casefold() else f"{word} {label}",
            text_edit=types.TextEdit(types.Range(start, position), label),
        )
        for index, label in enumerate(labels[:_MAX_ITEMS])
    ]
    return types.CompletionList(is_incomplete=True, items=items)


def _list_ref_details(snapshot: api.ProjectSnapshot, path: str) -> dict[str, str]:
    """Describe each item by ref: those of the specs that `path` tests first, untested first."""
    linked_keys = snapshot.get_linked_spec_keys(path)
    specs = (spec for spec in snapshot.matrix.specs if spec.spec.state != "archived")
    items = [*(spec.criteria + spec.requirements) for spec in specs]
    items.sort(key=lambda item: (item.spec.key not in linked_keys, item.status != "untested"))
    return {
        item.ref: f"{item.item.text} · {format_item_status(snapshot, item)}"
        for item in items
        if not item.item.removed
    }
