"""Format 2 of an approval file: what a reviewer reads comes first, and the rest is compact."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from specproof.approvals.schema import (
    Approval,
    ApprovedDefinition,
    ApprovedItem,
    ApprovedTest,
    Basis,
    Event,
    Record,
)
from specproof.model.matrix import Outcome
from specproof.model.sources import RunMode
from specproof.model.specs import SectionKind
from specproof.symbols.model import Role

_SINGLE_LINE_FIELDS = ("shipped", "uses", "basis")
_NESTED_LIST_FIELDS = ("tests", "source")


@dataclass(slots=True, kw_only=True)
class StoredTest(Record):
    """A test that was linked to an item."""

    id: str
    """`path::name`."""
    path: str = ""
    """Set if `id` does not give it."""
    covers: list[str] = field(default_factory=list)
    """Set unless it covers only the item that it is listed under."""
    mode: RunMode | None = None
    """Set unless it is `run`."""
    result: Outcome | None = None
    """Its result when it was approved, if the last `specproof run` was current."""
    source: list[str]


@dataclass(slots=True, kw_only=True)
class StoredItem(Record):
    """A requirement or criterion."""

    id: str
    text: str = ""
    marks: str = ""
    """Its cited requirements and its markers, such as `(REQ-1) [existing]`."""
    suspect: str | None = None
    """The earlier text that its tests were approved against."""
    tests: list[StoredTest] = field(default_factory=list)
    """Its tests, except those that are listed under an earlier item."""


@dataclass(slots=True, kw_only=True)
class StoredDefinition(Record):
    """Test code or test data that an approved test depends on."""

    id: str
    """`path::name`."""
    path: str = ""
    """Set if `id` does not give it, like `name`."""
    name: str | None = None
    role: Role | Literal["data"]
    source: list[str]


@dataclass(slots=True, kw_only=True)
class ApprovalFile(Record):
    """A spec and its tests, as a reviewer approved them."""

    format: Literal[2]
    spec: str
    """The spec's path."""
    key: str
    state: Literal["open", "closed"]
    """A closed approval protects no file."""
    draft: bool = False
    history: list[Event]
    items: list[StoredItem] = field(default_factory=list)
    tests: list[StoredTest] = field(default_factory=list)
    """The tests that cover none of `items`."""
    sections: dict[SectionKind, list[str]] = field(default_factory=dict)
    """The lines of each guarded section, without its items."""
    definitions: list[StoredDefinition] = field(default_factory=list)
    shipped: list[str] = field(default_factory=list)
    """The ids of the items that have not changed since the approval was last closed."""
    uses: list[list[int]] = field(default_factory=list)
    """For each test, in id order, the indexes of the `definitions` that it depends on."""
    basis: Basis = field(default_factory=Basis)


def encode_approval(approval: Approval) -> bytes:
    """Return `approval` as JSON, with one line for each record and each line of source."""
    members = [
        f"  {_encode_line(name)}: {_encode_member(name, value)}"
        for name, value in _remove_empty_fields(
            msgspec.to_builtins(_build_approval_file(approval))
        ).items()
    ]
    return ("{\n" + ",\n".join(members) + "\n}\n").encode()


def unpack_approval(file: ApprovalFile) -> Approval:
    """Return the approval that `file` stores. Raise LookupError or ValueError on invalid `uses`."""
    definitions = [
        ApprovedDefinition(
            stored.id,
            stored.path or stored.id.partition("::")[0],
            stored.id.partition("::")[2] if stored.name is None else stored.name,
            stored.role,
            stored.source,
        )
        for stored in file.definitions
    ]
    stored_tests = [(test, [item.id]) for item in file.items for test in item.tests]
    stored_tests += [(test, []) for test in file.tests]
    stored_tests.sort(key=lambda pair: pair[0].id)
    tests = [
        ApprovedTest(
            test.id,
            test.path or test.id.partition("::")[0],
            test.covers or parent_ids,
            test.mode or "run",
            test.source,
            [definitions[index].id for index in indexes],
        )
        for (test, parent_ids), indexes in zip(stored_tests, file.uses, strict=True)
    ]
    items = [ApprovedItem(item.id, item.text, item.marks) for item in file.items]
    return Approval(
        2, file.spec, file.key, file.state, file.history, items, tests, definitions, file.basis,
        sections=file.sections,
        is_draft=file.draft,
        suspect_texts={item.id: item.suspect for item in file.items if item.suspect is not None},
        shipped_ids=file.shipped,
        results={test.id: test.result for test, _ in stored_tests if test.result},
    )  # fmt: skip


def _build_approval_file(approval: Approval) -> ApprovalFile:
    items = [
        StoredItem(
            id=item.id,
            text=item.text,
            marks=item.marks,
            suspect=approval.suspect_texts.get(item.id),
        )
        for item in approval.items
    ]
    items_by_id = {item.id: item for item in items}
    other_tests: list[StoredTest] = []
    for test in approval.tests:
        parent = next(filter(None, map(items_by_id.get, test.covers)), None)
        (parent.tests if parent else other_tests).append(
            StoredTest(
                id=test.id,
                path="" if test.path == test.id.partition("::")[0] else test.path,
                covers=[] if parent and test.covers == [parent.id] else test.covers,
                mode=None if test.mode == "run" else test.mode,
                result=approval.results.get(test.id),
                source=test.source,
            )
        )
    indexes = {definition.id: index for index, definition in enumerate(approval.definitions)}
    return ApprovalFile(
        format=2,
        spec=approval.spec,
        key=approval.key,
        state=approval.state,
        draft=approval.is_draft,
        history=approval.history,
        items=items,
        tests=other_tests,
        sections=approval.sections,
        definitions=list(map(_build_stored_definition, approval.definitions)),
        shipped=approval.shipped_ids,
        uses=[
            [indexes[definition_id] for definition_id in test.uses]
            for test in sorted(approval.tests, key=lambda test: test.id)
        ],
        basis=approval.basis,
    )


def _build_stored_definition(definition: ApprovedDefinition) -> StoredDefinition:
    path, _, name = definition.id.partition("::")
    return StoredDefinition(
        id=definition.id,
        path="" if definition.path == path else definition.path,
        name=None if definition.name == name else definition.name,
        role=definition.role,
        source=definition.source,
    )


def _remove_empty_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Return `record` without the fields that have their default value."""
    return {
        name: value
        for name, value in record.items()
        if value or (value == "" and name in ("name", "suspect"))
    }


def _encode_member(name: str, value: Any) -> str:
    if name == "sections":
        members = [f'    "{kind}": {_encode_list(lines, 2)}' for kind, lines in value.items()]
        return "{\n" + ",\n".join(members) + "\n  }"
    is_block = isinstance(value, list) and name not in _SINGLE_LINE_FIELDS
    return _encode_list(value, 1) if is_block else _encode_line(value)


def _encode_list(elements: list[Any], depth: int) -> str:
    """Return `elements`, which are records or lines of text, with one on each line."""
    if len(elements) <= 1 and not any(isinstance(element, dict) for element in elements):
        return _encode_line(elements)
    lines = [
        _encode_record(element, depth + 1) if isinstance(element, dict) else _encode_line(element)
        for element in elements
    ]
    indent = "  " * depth
    return "[\n" + ",\n".join(f"{indent}  {line}" for line in lines) + f"\n{indent}]"


def _encode_record(record: dict[str, Any], depth: int) -> str:
    members = [
        f'"{name}": '
        + (_encode_list(value, depth) if name in _NESTED_LIST_FIELDS else _encode_line(value))
        for name, value in _remove_empty_fields(record).items()
    ]
    return f"{{{', '.join(members)}}}"


def _encode_line(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
