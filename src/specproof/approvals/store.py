"""Storage of approvals and accepted findings, one JSON file each so that branches merge."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any
lazy import hashlib

import msgspec
lazy from pydantic import TypeAdapter, ValidationError

from specproof.approvals.protected_paths import ACCEPTANCES_DIRECTORY, APPROVALS_DIRECTORY
from specproof.approvals.schema import Acceptance, Approval
from specproof.model.errors import InputError
from specproof.project.loader import CachedParser, load_cached
from specproof.project.tree import FileTree
lazy from specproof.approvals.file_format import ApprovalFile, encode_approval, unpack_approval
lazy from specproof.project.atomic_write import write_atomically

_LATEST_FORMATS = frozendict({Approval: 2, Acceptance: 1})
_MAX_RECORD_BYTES = 64 * 1024 * 1024
_MAX_NAME_BYTES = 180


def load_approvals(tree: FileTree) -> dict[str, Approval]:
    """Return the approvals in `tree` by path, without the code that `load_full_approval` adds."""
    return _load_records(tree, APPROVALS_DIRECTORY, _parse_approval_without_code, Approval)


def load_full_approval(tree: FileTree, path: str) -> Approval:
    """Return the approval at `path` with its code. `load_approvals` must have validated it."""
    fields = json.loads(tree.read_bytes(path))
    if fields["format"] == 1:
        return msgspec.convert(fields, Approval)
    return unpack_approval(msgspec.convert(fields, ApprovalFile))


def load_valid_approvals(tree: FileTree, paths: Iterable[str]) -> dict[str, Approval]:
    """Load the approvals among `paths` in `tree`.

    Skip corrupt files, so that a later commit can repair them.
    """
    approvals = {}
    for path in paths:
        if path.startswith(f"{APPROVALS_DIRECTORY}/") and tree.has_path(path):
            with contextlib.suppress(InputError):
                approvals[path] = _parse_record(Approval, path, tree.read_bytes(path))
    return approvals


def load_acceptances(tree: FileTree) -> dict[str, Acceptance]:
    return _load_records(
        tree, ACCEPTANCES_DIRECTORY, partial(_parse_record, Acceptance), Acceptance
    )


def save_record(tree: FileTree, path: str, record: Approval | Acceptance) -> None:
    write_atomically(tree.root / path, encode_record(record))


def encode_record(record: Approval | Acceptance) -> bytes:
    if isinstance(record, Approval) and record.format > 1:
        return encode_approval(record)
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def compute_content_digest(approval: Approval) -> str:
    """Return the digest of everything in `approval` that affects a verdict."""
    content = msgspec.to_builtins([approval.items, approval.tests, approval.definitions])
    additions = [approval.sections, approval.is_draft, approval.suspect_texts, approval.shipped_ids]
    if approval.format > 1 or any(additions):
        content += [approval.state, *additions]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def make_approval_path(spec_path: str, used_paths: set[str]) -> str:
    """Return an approval path for `spec_path` that is not in the case-folded `used_paths`.

    For example, the approval of `specs/limits.md` is named `specs--limits.json`.
    """
    stem = os.path.splitext(spec_path)[0]
    name = re.sub(r'[\\:*?"<>|]', "_", stem).replace("/", "--").lstrip(".")
    name = name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore")
    while f"{APPROVALS_DIRECTORY}/{name}.json".casefold() in used_paths:
        name += "_"
    return f"{APPROVALS_DIRECTORY}/{name}.json"


def _load_records[Record: (Approval, Acceptance)](
    tree: FileTree,
    directory: str,
    parse_record: Callable[[str, bytes], Record],
    record_type: type[Record],
) -> dict[str, Record]:
    # List the disk too, because a record that git ignores still applies.
    names = os.listdir(tree.root / directory) if (tree.root / directory).is_dir() else []
    paths = {path for name in names if tree.is_on_disk(path := f"{directory}/{name}")}
    paths.update(path for path in tree.paths if path.startswith(f"{directory}/"))
    parser = CachedParser(
        record_type.__name__.lower(), parse_record, record_type, max_bytes=_MAX_RECORD_BYTES
    )
    return load_cached(tree, sorted(path for path in paths if path.endswith(".json")), parser)


def _parse_approval_without_code(path: str, data: bytes) -> Approval:
    approval = _parse_record(Approval, path, data)
    for definition in approval.definitions:
        definition.source = []
    for test in approval.tests:
        test.source, test.uses = [], []
    return approval


@cache
def _build_validators() -> dict[type, Callable[[Any], Any]]:
    return {
        record_type: TypeAdapter(record_type).validate_python
        for record_type in (Approval, ApprovalFile, Acceptance)
    }


def _parse_record[Record: (Approval, Acceptance)](
    record_type: type[Record], path: str, data: bytes
) -> Record:
    try:
        fields: Any = json.loads(data)
    except (ValueError, RecursionError) as error:
        if re.search(rb"(?m)^(?:<{7}|>{7})", data):
            raise InputError(
                f"{path} has a merge conflict. Keep one side unchanged, as with "
                f"`git checkout --theirs {path}`, and have a reviewer approve again"
            ) from error
        raise _make_corruption_error(path, f"it is not JSON ({error})") from error
    version = fields.get("format") if isinstance(fields, dict) else None
    latest_version = _LATEST_FORMATS[record_type]
    if isinstance(version, int) and version > latest_version:
        raise InputError(
            f"{path} has format {version}; this version supports format {latest_version}. "
            "Upgrade specproof"
        )
    try:
        stored = _build_validators()[ApprovalFile if version == 2 else record_type](fields)
        if version == 2:
            stored = unpack_approval(stored)
        record: Record = stored
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or "top level"
        raise _make_corruption_error(path, f"{location}: {first_error['msg']}") from error
    except (LookupError, ValueError) as error:
        raise _make_corruption_error(path, "`uses` does not match its tests") from error
    if isinstance(record, Approval) and not _is_consistent(record):
        raise _make_corruption_error(path, "it is not as `approve` wrote it")
    return record


def _is_consistent(approval: Approval) -> bool:
    """Return whether the references, state and content digest of `approval` agree."""
    is_last_event_closing = any(event.action == "closed" for event in approval.history[-1:])
    used_ids = {*test.uses for test in approval.tests}
    return (
        used_ids <= {definition.id for definition in approval.definitions}
        and (approval.format > 1 or approval.state == "open" or not approval.items)
        and bool(approval.history)
        and (approval.format == 1 or (approval.state == "closed") == is_last_event_closing)
        and approval.history[-1].content == compute_content_digest(approval)
    )


def _make_corruption_error(path: str, reason: str) -> InputError:
    return InputError(f"{path} is corrupt: {reason}. Restore it from git")
