"""Confines a syntax error to the function that contains it.

tree-sitter's recovery often discards the rest of the file. Indentation still shows where each
function ends, so those that do not parse in isolation are masked. Every offset stays valid.
"""

import re
from collections.abc import Iterator

from specproof.syntax.lexer import FUNCTION_START, mask_with_spaces
from specproof.syntax.parser import Grammar, find_error_lines

_OTHER_DECLARATION_START = re.compile(rb"[ \t]*(?:@|#|//|/\*|class )")
_BLOCK_START = re.compile(rb"(?:[{:]|\bdo)\s*$")
_BLOCK_END = re.compile(rb"[ \t]*(?:\}|end\b|\);?\s*$)")
_COMMENT_LINE = re.compile(rb"[ \t]*(?:# |//)")


def mask_invalid_functions(path: str, data: bytes, grammar: Grammar) -> tuple[bytes, list[int]]:
    """Return `data` with each unparseable function masked, and the first error line of each."""
    prefix, suffix = grammar.function_wrapper

    def find_errors(function_lines: list[bytes]) -> tuple[int, ...]:
        source = prefix + b"\n".join(function_lines) + suffix
        return find_error_lines(grammar.parse_exactly(path, source).root_node)

    lines = data.split(b"\n")
    first_error_lines = []
    for start, end in list(_iter_function_ranges(lines)):
        if errors := find_errors(lines[start:end]):
            first_error_lines.append(min(max(start + errors[0] - 1, start + 1), end))
            lines[start:end] = _mask_body(lines[start:end])
            if find_errors(lines[start:end]):
                # The signature is invalid. Its tags must not attach to the next function.
                start = _find_preamble_start(lines, start)
                lines[start:end] = map(mask_with_spaces, lines[start:end])
    return b"\n".join(lines), first_error_lines


def _iter_function_ranges(lines: list[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the start and end index in `lines` of each outermost function."""
    start, function_indent = -1, 0
    for index, line in enumerate(lines):
        indent = len(line) - len(line.lstrip())
        if start >= 0 and (not line.strip() or indent > function_indent):
            continue
        if start >= 0 and _BLOCK_END.match(line) and not _BLOCK_START.search(line):
            yield start, index + (indent == function_indent)
            start = -1
        elif (is_function := FUNCTION_START.match(line)) or _OTHER_DECLARATION_START.match(line):
            if start >= 0:
                yield start, index
            start, function_indent = (index, indent) if is_function else (-1, 0)
    if start >= 0:
        yield start, len(lines)


def _find_preamble_start(lines: list[bytes], function_start: int) -> int:
    """Return the index of the first comment or annotation line above `function_start`."""
    index = function_start
    while index:
        previous = lines[index - 1]
        if not previous.strip() or _BLOCK_START.search(previous) or _BLOCK_END.match(previous):
            break
        index -= 1
    return index


def _mask_body(lines: list[bytes]) -> list[bytes]:
    """Return the function in `lines` with its body masked, except for comments."""
    start = next((index for index, line in enumerate(lines) if _BLOCK_START.search(line)), 0) + 1
    has_closing_line = _BLOCK_END.match(lines[-1]) and not lines[start - 1].rstrip().endswith(b":")
    end = len(lines) - bool(has_closing_line)
    body = [
        line if _COMMENT_LINE.match(line) else mask_with_spaces(line) for line in lines[start:end]
    ]
    return [*lines[:start], *body, *lines[max(start, end) :]]
