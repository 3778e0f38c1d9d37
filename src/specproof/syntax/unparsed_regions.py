"""Masks the regions that a grammar cannot parse, so that the code around them parses.

Such a region may be valid in a newer version of the language. Each is widened until its error
disappears, and consumers compare it by tokens. Every offset stays valid.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from tree_sitter import Node, Tree

from specproof.syntax.lexer import FUNCTION_START, iter_tokens, mask_with_spaces, split_words
from specproof.syntax.parsed_source import ParsedSource, UnparsedRegion

type _Range = tuple[int, int]
"""A start index and an exclusive end index into the tokens of a file."""
type _Logger = Callable[[object, str], None]
type _ParseFunction = Callable[[bytes, _Logger | None], Tree]

_MAX_ROUNDS = 300
_MAX_LOGGED_BYTES = 2 << 20
_FILLERS = (b"Z", b"", b'""')
"""What replaces a region: an identifier, nothing, or a string."""
_CLOSING_BY_OPENING = frozendict({b"(": b")", b"[": b"]", b"{": b"}"})
_BLOCK_END = re.compile(rb"\s*+(?:[)}]|\Z)")
_DECLARATION_END = re.compile(rb"(?m)^\}\r?\n(?=\r?\n(?!#|else|catch|finally))")
_CONFLICT_MARKER = re.compile(rb"(?m)^(?:<{7}|>{7}) ")
_TEST_MARKER = re.compile(
    rb"@\w*Test\b|\[(?:\w*Test\w*|Fact|Theory|test)\b|[Tt]est\w*\(|(?:class|package) \w"
    rb"|(?:x?it|test|describe|t\.Run)[.(]"
)
_TITLE_PREFIX = re.compile(rb"\b(?:x?it|test|describe|Run)(?:\.\w+)*\(\s*$")
_MAX_TITLE_PREFIX_BYTES = 80


class _Mask(NamedTuple):
    tokens: _Range
    filler: bytes
    alternatives: Iterator[tuple[_Range, bytes]]
    """The masks to try next if an error remains."""


def parse_masking_errors(data: bytes, tree: Tree, parse: _ParseFunction) -> ParsedSource | None:
    """Return `data` parsed without the errors in its `tree`.

    Return None if its brackets are unbalanced, or if only masking a test would remove an error.
    """
    source = _TokenizedSource(data, tree.root_node)
    if not source.is_balanced or _CONFLICT_MARKER.search(data):
        return None
    masks: list[_Mask] = []
    logged_bytes = 0

    @cache
    def list_failures(chunk: bytes) -> list[int]:
        nonlocal logged_bytes
        if not parse(chunk, None).root_node.has_error:
            return []
        logged_bytes += len(chunk)
        return list(_iter_failure_offsets(chunk, parse))

    # An error can hide all later ones, so top-level declarations are parsed separately.
    chunk_spans = list(pairwise([0, *source.iter_declaration_ends(), len(data)]))
    for _ in range(_MAX_ROUNDS):
        offsets = [
            start + offset
            for start, end in chunk_spans
            for offset in list_failures(data[start:end])
        ]
        if not offsets:
            tree = parse(data, None)
            if not tree.root_node.has_error:
                return ParsedSource(tree, tuple(source.make_region(mask.tokens) for mask in masks))
            offsets = list_failures(data)
        masks = _advance_masks(source, masks, list(map(source.find_token, offsets)))
        if not masks or logged_bytes > _MAX_LOGGED_BYTES:
            break
        data = source.apply_masks(masks)
    return None


def _iter_failure_offsets(data: bytes, parse: _ParseFunction) -> Iterator[int]:
    """Yield the offsets at which the parser failed, apart from those that an earlier one caused.

    An error node may span the whole file, so only the parser's log has the exact position.
    """
    last_step = ""
    failed_steps = []

    def record_step(_log_type: object, message: str) -> None:
        nonlocal last_step
        if message.startswith("process "):
            last_step = message
        elif message.startswith("resume "):
            failed_steps.append(last_step)

    root = parse(data, record_step).root_node
    line_offsets = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))]
    resume_offset = 0
    for step in failed_steps:
        row, column = map(int, re.findall(r"\d+", step)[-2:])
        offset = line_offsets[row] + column
        is_consequence = resume_offset and _BLOCK_END.match(data, offset)
        if offset >= resume_offset and not is_consequence:
            yield offset
            resume_offset = max(line_offsets[row + 1], _find_error_end(root, offset))


def _find_error_end(root: Node, offset: int) -> int:
    """Return the end of the outermost error node at `offset`, or 0."""
    end = 0
    node = root.descendant_for_byte_range(offset, offset + 1)
    while node:
        if node.is_error:
            end = node.end_byte
        node = node.parent
    return end


def _advance_masks(
    source: _TokenizedSource, masks: list[_Mask], failures: list[int]
) -> list[_Mask]:
    """Return `masks` with the next alternative for each token in `failures`, or none if stuck."""
    scopes = [source.get_scope(mask.tokens) for mask in masks]
    scope_ends = [end for _, end in scopes]
    retained = dict(enumerate(masks))
    advanced = []
    for failure in failures:
        index = bisect_right(scope_ends, failure)
        if index in retained and scopes[index][0] <= failure:
            alternatives = retained.pop(index).alternatives
        else:
            alternatives = source.iter_masks((failure, failure + 1))
        if alternative := next(alternatives, None):
            advanced.append(_Mask(*alternative, alternatives))
        elif not advanced:
            break  # The first failure is real; a later one may be its consequence.
    disjoint: list[_Mask] = []
    candidates = [*advanced, *retained.values()] if advanced else []
    for mask in sorted(candidates, key=lambda mask: (mask.tokens[0], -mask.tokens[1])):
        if not disjoint or disjoint[-1].tokens[1] <= mask.tokens[0]:
            disjoint.append(mask)
    return disjoint


class _TokenizedSource:
    """The tokens of a file, without comments, and their bracket structure."""

    def __init__(self, data: bytes, root: Node) -> None:
        self._data = data
        tokens = list(iter_tokens(data, root))
        self._comments = [(token.start, token.end) for token in tokens if token.is_comment]
        self._starts = [token.start for token in tokens if not token.is_comment]
        self._ends = [token.end for token in tokens if not token.is_comment]
        newline_offsets = [match.start() for match in re.finditer(b"\n", data)]
        self._lines = [bisect_left(newline_offsets, start) for start in self._starts]
        self._partners: dict[int, int] = {}
        """For each bracket, the index of the matching one."""
        self._openers: list[int] = []
        """For each token, the index of the bracket that encloses it, or -1."""
        self.is_balanced = bool(self._starts) and self._match_brackets()

    def _match_brackets(self) -> bool:
        stack = [(-1, b"")]
        for index, (start, end) in enumerate(zip(self._starts, self._ends, strict=True)):
            text = self._data[start:end]
            if text in (b")", b"]", b"}"):
                opener, closing = stack.pop()
                if text != closing:
                    return False
                self._partners[opener], self._partners[index] = index, opener
            self._openers.append(stack[-1][0])
            if text in _CLOSING_BY_OPENING:
                stack.append((index, _CLOSING_BY_OPENING[text]))
        return len(stack) == 1

    def iter_declaration_ends(self) -> Iterator[int]:
        """Yield the offset after each top-level `}` that stands alone before an empty line."""
        for match in _DECLARATION_END.finditer(self._data):
            index = self.find_token(match.start())
            if self._starts[index] == match.start() and self._openers[index] < 0:
                yield match.end()

    def find_token(self, offset: int) -> int:
        """Return the index of the first token that ends after `offset`, or of the last token."""
        return min(bisect_right(self._ends, offset), len(self._ends) - 1)

    def iter_masks(self, error: _Range) -> Iterator[tuple[_Range, bytes]]:
        """Yield the ranges around `error` that define no test, smallest first, with each filler."""
        seen: set[_Range] = set()
        for tokens in self._iter_enclosing_ranges(error):
            if tokens[0] < tokens[1] and tokens not in seen and not self._may_define_test(tokens):
                seen.add(tokens)
                size = self._ends[tokens[1] - 1] - self._starts[tokens[0]]
                yield from ((tokens, filler) for filler in _FILLERS if len(filler) <= size)

    def _iter_enclosing_ranges(self, error: _Range) -> Iterator[_Range]:
        start, end = self._extend_to_brackets(*error)
        first, last = self._get_bracket_content(start)
        if end - start > 2:
            yield start + 1, end - 1
        yield start, end
        if start > first:
            yield self._extend_to_brackets(start - 1, start)
            yield self._extend_to_brackets(start - 1, end)
        while True:
            first, last = self._get_bracket_content(start)
            line_start, line_end = self._get_line_range(start, end)
            line_start, line_end = max(line_start, first), min(line_end, last)
            # Keep a block or a call that continues on the next lines for as long as possible.
            multiline_openers = (
                index for index in range(end, line_end) if self._partners.get(index, 0) >= line_end
            )
            head_end = next(multiline_openers, line_end)
            arrow = next((index for index in range(end, head_end) if self._is_arrow(index)), None)
            yield start, end
            yield self._extend_to_brackets(start, arrow or head_end)
            yield self._extend_to_brackets(line_start, head_end)
            yield self._extend_to_brackets(line_start, line_end)
            if first == 0:
                return
            yield first, last
            start, end = first - 1, last + 1

    def _is_arrow(self, index: int) -> bool:
        return self._data.startswith((b"->", b"=>"), self._starts[index])

    def get_scope(self, tokens: _Range) -> _Range:
        """Return the range in which an error shows that masking `tokens` failed."""
        first, last = self._get_bracket_content(tokens[0])
        line_start, line_end = self._get_line_range(*tokens)
        end = min(last + 1, line_end)
        # The parser may notice only in the next token, or in the brackets that it opens.
        partner = self._partners.get(end, end)
        return max(first - 1, line_start), max(end, partner if partner < line_end else end) + 1

    def _get_bracket_content(self, index: int) -> _Range:
        opener = self._openers[index]
        return opener + 1, self._partners.get(opener, len(self._starts))

    def _get_line_range(self, start: int, end: int) -> _Range:
        lines = self._lines
        return bisect_left(lines, lines[start]), bisect_right(lines, lines[end - 1])

    def _extend_to_brackets(self, start: int, end: int) -> _Range:
        """Return the range widened to the partner of each of its brackets."""
        partners = [self._partners.get(index, index) for index in range(start, end)]
        return min([start, *partners]), max([end - 1, *partners]) + 1

    def _may_define_test(self, tokens: _Range) -> bool:
        data = self._data
        return any(
            _TEST_MARKER.match(data, self._starts[index])
            or self._is_title(index)
            or (
                (index == 0 or self._lines[index - 1] < self._lines[index])
                and FUNCTION_START.match(data, self._starts[index], self._ends[tokens[1] - 1] + 1)
            )
            for index in range(*tokens)
        )

    def _is_title(self, index: int) -> bool:
        start = self._starts[index]
        return self._data[start] in b"\"'`" and bool(
            _TITLE_PREFIX.search(self._data, max(0, start - _MAX_TITLE_PREFIX_BYTES), start)
        )

    def _list_code_spans(self, tokens: _Range) -> list[tuple[int, int]]:
        """Return the byte ranges of `tokens` between comments, which may contain tags."""
        start, end = self._starts[tokens[0]], self._ends[tokens[1] - 1]
        first, last = (bisect_left(self._comments, (offset,)) for offset in (start, end))
        offsets = [start, *(*comment for comment in self._comments[first:last]), end]
        return list(zip(offsets[::2], offsets[1::2], strict=True))

    def apply_masks(self, masks: list[_Mask]) -> bytes:
        masked_data = bytearray(self._data)
        for mask in masks:
            filler = mask.filler
            for start, end in self._list_code_spans(mask.tokens):
                blank = mask_with_spaces(self._data[start:end])
                if blank.startswith(b" " * len(filler)):
                    blank = filler + blank[len(filler) :]
                masked_data[start:end], filler = blank, b""
        return bytes(masked_data)

    def make_region(self, tokens: _Range) -> UnparsedRegion:
        # The tokens beside a mask may be misparsed, so they are compared along with it.
        first, last = self._get_bracket_content(tokens[0])
        if first and self._data[self._starts[first - 1]] in b"([":
            context = first - 1, last + 1
        else:
            line_start, line_end = self._get_line_range(*tokens)
            context = max(first, line_start), min(last, line_end)
        code = b" ".join(self._data[start:end] for start, end in self._list_code_spans(context))
        start, end = self._starts[tokens[0]], self._ends[tokens[1] - 1]
        return UnparsedRegion(start, end, self._lines[tokens[0]] + 1, split_words(code))
