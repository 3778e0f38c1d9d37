"""A digest of all inputs of an approval's code. While it is unchanged, no file is parsed."""

import hashlib
from collections.abc import Iterable
from typing import BinaryIO

from specproof.approvals.schema import Basis
from specproof.project.loader import CachedParser, load_cached
from specproof.project.tree import FileTree
from specproof.symbols.file_index import FileIndex

type DigestInput = tuple[str, Iterable[str]]
"""A result of `make_digest_header`, and the `FileIndex` keys that the approval depends on."""


def make_digest_header(content_digest: str, test_ids: Iterable[str]) -> str:
    """Return the text that identifies an approval's `content_digest` and current `test_ids`."""
    return "\n".join([content_digest, *test_ids])


def compute_bases(
    tree: FileTree, file_index: FileIndex, inputs: dict[str, DigestInput]
) -> dict[str, Basis]:
    """Return the basis of each approval in `inputs`, by the approval's path.

    An added file changes the result of a query, and an edited file changes its content digest.
    """
    all_keys = {*keys for _, keys in inputs.values()}
    parser = CachedParser("approval-inputs", _hash_file, str, is_streaming=True)
    file_digests = load_cached(tree, filter(tree.has_path, all_keys), parser)
    key_digests = {
        key: _hash_strings([key, *file_index[key], file_digests.get(key, "")]) for key in all_keys
    }
    return {
        path: Basis(
            _hash_strings([header, *map(key_digests.__getitem__, sorted(keys))]), sorted(keys)
        )
        for path, (header, keys) in inputs.items()
    }


def _hash_strings(strings: list[str]) -> str:
    return hashlib.sha256("\0".join(strings).encode(errors="surrogateescape")).hexdigest()[:32]


def _hash_file(path: str, stream: BinaryIO) -> str:
    return hashlib.sha256(stream.read().replace(b"\r\n", b"\n")).hexdigest()
