"""Parses source bytes with tree-sitter, within limits on size, work and nesting."""

from collections.abc import Callable
from functools import cache, partial
from typing import ClassVar

lazy from tree_sitter import Language, Node, Parser, Tree

from specproof.model.errors import InputError
from specproof.model.limits import MAX_CODE_NESTING, MAX_SOURCE_BYTES
from specproof.syntax.parsed_source import ParsedSource
lazy from specproof.syntax.unparsed_regions import parse_masking_errors

type LanguageLoader = Callable[[], object]
"""The function of a tree-sitter package that returns its compiled grammar."""

_READ_CHUNK_BYTES = 4096
_MAX_SCANNED_BYTES = 64 * MAX_SOURCE_BYTES
_BASE_STALL_LIMIT = 300
_BYTES_PER_EXTRA_STALL = 20


class Grammar:
    """A language's tree-sitter grammar, with the workarounds for its defects."""

    function_wrapper: ClassVar[tuple[bytes, bytes]] = (b"\n", b"\n")
    """The prefix and suffix that make one function parseable. The prefix is one line."""
    max_unmetered_bytes: ClassVar[int] = 32 * 1024
    """A source up to this size is parsed without the work limit, which is faster."""

    def select_language(self, path: str) -> LanguageLoader:
        """Return the loader of the tree-sitter grammar for `path`."""
        raise NotImplementedError

    def preprocess_source(self, path: str, data: bytes) -> bytes:
        """Return `data` as the grammar can parse it. Every offset must stay valid."""
        return data

    def rewrite_unsupported_syntax(self, data: bytes) -> bytes:
        """Return `data`, which has errors, with equivalent syntax of the same length."""
        return data

    def may_be_newer_syntax(self, data: bytes) -> bool:
        """Return False if the errors in `data` are known to have another cause."""
        return True

    def parse_source(self, path: str, data: bytes) -> Tree:
        """Return the tree of `parse_with_regions`."""
        return self.parse_with_regions(path, data).tree

    def parse_with_regions(self, path: str, data: bytes) -> ParsedSource:
        """Parse `data`, the content of `path`, masking the regions that may be newer syntax.

        The offsets in the tree are offsets into `data`. Raise `InputError` if `data` exceeds the
        limit on size, work or nesting.
        """
        tree, parsed_data = self._parse_rewritten(path, data)
        if tree.root_node.has_error and self.may_be_newer_syntax(data):
            parse = partial(self._parse_within_limits, path)
            return parse_masking_errors(parsed_data, tree, parse) or ParsedSource(tree)
        return ParsedSource(tree)

    def parse_exactly(self, path: str, data: bytes) -> Tree:
        """Parse `data` as `parse_with_regions` does, but keep every error in the tree."""
        return self._parse_rewritten(path, data)[0]

    def _parse_rewritten(self, path: str, data: bytes) -> tuple[Tree, bytes]:
        """Return the tree of `data`, and the bytes that it was parsed from."""
        check_source_size(path, data)
        data = self.preprocess_source(path, normalize_newlines(data))
        tree = self._parse_within_limits(path, data)
        if tree.root_node.has_error and data != (
            rewritten := self.rewrite_unsupported_syntax(data)
        ):
            return self._parse_within_limits(path, rewritten), rewritten
        return tree, data

    def _parse_within_limits(
        self, path: str, data: bytes, logger: Callable[[object, str], None] | None = None
    ) -> Tree:
        parser = _create_parser(self.select_language(path))
        parser.logger = logger  # type: ignore[assignment]  # The stub omits None.
        if len(data) <= self.max_unmetered_bytes:
            tree = parser.parse(data)
        else:
            tree = _parse_with_work_limit(path, data, parser)
        _check_nesting_depth(path, tree.root_node)
        return tree


def normalize_newlines(data: bytes) -> bytes:
    """Replace CR with LF if `data` has no LF. Grammars would parse such a file as one line."""
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def check_source_size(path: str, data: bytes) -> None:
    if len(data) > MAX_SOURCE_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_SOURCE_BYTES >> 20} MiB. "
            "Split it, or list it under `exclude` in specproof.toml"
        )


def find_error_lines(root: Node) -> tuple[int, ...]:
    """Return the lines of the innermost syntax errors under `root`, which are nearest the cause."""
    lines = set()
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        erroneous_children = [child for child in node.children if child.has_error]
        if not erroneous_children and (node.is_error or node.is_missing):
            lines.add(node.start_point[0] + 1)
        pending += erroneous_children
    return tuple(sorted(lines))


@cache
def _create_parser(load_language: LanguageLoader) -> Parser:
    return Parser(Language(load_language()))


def _parse_with_work_limit(path: str, data: bytes, parser: Parser) -> Tree:
    """Parse `data`, and raise `InputError` if `parser` rescans it too often or stops advancing.

    The work is counted, not timed, so that every machine rejects the same files.
    """
    scanned_bytes = stall_count = max_offset = 0
    stall_limit = _BASE_STALL_LIMIT + len(data) // _BYTES_PER_EXTRA_STALL

    def read_chunk(offset: int, _point: object) -> bytes:
        nonlocal scanned_bytes
        scanned_bytes += _READ_CHUNK_BYTES
        return data[offset : offset + _READ_CHUNK_BYTES]

    def should_cancel(offset: int, _has_error: bool) -> bool:
        nonlocal stall_count, max_offset
        if offset > max_offset:
            stall_count, max_offset = 0, offset
        else:
            stall_count += 1
        return scanned_bytes > _MAX_SCANNED_BYTES or stall_count > stall_limit

    try:
        return parser.parse(read_chunk, progress_callback=should_cancel)
    except ValueError:
        parser.reset()
        line = data.count(b"\n", 0, max_offset) + 1
        raise InputError(
            f"{path}:{line}: parsing exceeded its work limit; look for a syntax error, an "
            "unterminated comment or string, or thousands of consecutive comment lines"
        ) from None


def _check_nesting_depth(path: str, root: Node) -> None:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_CODE_NESTING:
            raise InputError(
                f"{path}:{node.start_point[0] + 1}: code is nested more than "
                f"{MAX_CODE_NESTING} levels deep"
            )
        for child in node.named_children:
            # A smaller subtree cannot exceed the limit.
            if child.descendant_count > MAX_CODE_NESTING - depth:
                pending.append((child, depth if _is_chain_link(node, child) else depth + 1))


def _is_chain_link(parent: Node, child: Node) -> bool:
    """Return whether `child` continues a chain: `a + b + c`, `a.b().c()`, `else if`."""
    if child.end_byte == parent.end_byte:
        return child.type == parent.type
    return child.start_byte == parent.start_byte
