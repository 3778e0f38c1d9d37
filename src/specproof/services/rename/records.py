"""Plans the edits that carry a rename into the baseline and the approvals."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace

from specproof.approvals.schema import Approval
from specproof.approvals.store import (
    compute_content_digest,
    encode_record,
    load_approvals,
    load_full_approval,
    make_approval_path,
)
from specproof.model.edits import FileEdit
from specproof.model.specs import Spec
from specproof.project.baseline import dump_baseline, parse_baseline
from specproof.project.edits import plan_replacement, split_lines
from specproof.project.tree import FileTree
from specproof.services.rename.renaming import Renaming

type _EditedLines = dict[str, set[tuple[int, int, str]]]
"""The start, end and new text of each edit, by the present text of its line."""


class RecordRenamer:
    def __init__(
        self, tree: FileTree, renaming: Renaming, spec: Spec, test_ids: Mapping[str, str]
    ) -> None:
        """`test_ids` has the new id of each test whose title changes."""
        self._tree, self._renaming, self._spec, self._test_ids = tree, renaming, spec, test_ids

    def iter_baseline_edits(self, path: str) -> Iterator[FileEdit]:
        data = self._tree.read_bytes(path)
        gaps = parse_baseline(path, data).gaps
        new_gaps = {rule: set(map(self._map_subject, subjects)) for rule, subjects in gaps.items()}
        if any(new_gaps[rule] != set(subjects) for rule, subjects in gaps.items()):
            yield plan_replacement(path, data, dump_baseline(new_gaps).decode(), None)

    def _map_subject(self, subject: str) -> str:
        if "::" in subject:
            return self._test_ids.get(subject, subject)
        is_local = subject.startswith(f"{self._spec.path}:")
        return self._renaming.substitute_text(self._renaming.map_ref(subject), is_local=is_local)

    def iter_approval_edits(self, file_edits: list[FileEdit]) -> Iterator[FileEdit]:
        """Yield the edits that keep the approvals valid after `file_edits`."""
        edited_lines = {edit.path: _index_edits(edit) for edit in file_edits if edit.text_edits}
        paths = list(load_approvals(self._tree))
        for path in paths:
            old = load_full_approval(self._tree, path)
            new = deepcopy(old)
            is_local = old.spec == self._spec.path or old.key == self._spec.key
            self._rename_spec_content(new, is_local)
            self._rename_tests(new, edited_lines)
            if new == old:
                continue
            # The event repeats the last decision, so the approval guards what it guarded before.
            event = replace(old.history[-1], reason="", accepts=[])
            event.rename = f"{self._renaming.old_ref} to {self._renaming.new_ref}"
            event.content = compute_content_digest(new)
            new.history.append(event)
            used_paths = {used_path.casefold() for used_path in paths}
            new_path = make_approval_path(new.spec, used_paths) if new.spec != old.spec else None
            data = self._tree.read_bytes(path)
            yield plan_replacement(path, data, encode_record(new).decode(), new_path)

    def _rename_spec_content(self, approval: Approval, is_local: bool) -> None:
        renaming, key = self._renaming, self._spec.key if is_local else ""

        def map_id(item_id: str) -> str:
            return renaming.map_ref(f"{key}#{item_id}").partition("#")[2]

        def map_text(text: str) -> str:
            return renaming.substitute_text(text, is_local=is_local)

        approval.spec, approval.key = (
            renaming.map_path(approval.spec),
            renaming.map_ref(approval.key),
        )
        for item in approval.items:
            item.id, item.text, item.marks = (
                map_id(item.id),
                *map(map_text, (item.text, item.marks)),
            )
        for test in approval.tests:
            test.covers = list(map(map_id, test.covers))
        approval.shipped_ids = list(map(map_id, approval.shipped_ids))
        approval.suspect_texts = {
            map_id(item_id): map_text(text) for item_id, text in approval.suspect_texts.items()
        }
        for lines in approval.sections.values():
            lines[:] = map(map_text, lines)

    def _rename_tests(self, approval: Approval, edited_lines: Mapping[str, _EditedLines]) -> None:
        for records in approval.tests, approval.definitions:
            for record in records:
                if lines := edited_lines.get(record.path):
                    record.source = [_edit_stored_line(line, lines) for line in record.source]
        definition_ids = {}
        for definition in approval.definitions:
            # A block is named after its title.
            name = self._renaming.substitute_text(definition.name, is_local=True)
            if name != definition.name and any(
                definition.name.partition(" ")[2] in line
                for line in edited_lines.get(definition.path, ())
            ):
                definition_ids[definition.id] = definition.id.replace(definition.name, name)
                definition.id, definition.name = definition_ids[definition.id], name
        for test in approval.tests:
            test.id = self._test_ids.get(test.id, test.id)
            test.uses = [definition_ids.get(used_id, used_id) for used_id in test.uses]
        if approval.format > 1:  # That format stores its tests in id order.
            approval.tests.sort(key=lambda test: test.id)
        approval.results = {
            self._test_ids.get(test_id, test_id): result
            for test_id, result in approval.results.items()
        }


def _index_edits(file_edit: FileEdit) -> _EditedLines:
    lines = split_lines(file_edit.old_data)
    edited_lines: _EditedLines = {}
    for edit in file_edit.text_edits:
        edits = edited_lines.setdefault(lines[edit.line - 1], set())
        edits.add((edit.column, edit.end_column, edit.new_text))
    return edited_lines


def _edit_stored_line(stored_line: str, edited_lines: _EditedLines) -> str:
    """Apply the edits of the source line that contains `stored_line`, which may be part of it."""
    text = stored_line.strip()
    for line, edits in edited_lines.items():
        if (offset := line.find(text)) >= 0:
            new_text = text
            for start, end, replacement in sorted(edits, reverse=True):
                if offset <= start and end <= offset + len(text):
                    new_text = new_text[: start - offset] + replacement + new_text[end - offset :]
            return stored_line.replace(text, new_text)
    return stored_line
