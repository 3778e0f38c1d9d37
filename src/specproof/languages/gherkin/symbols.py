"""Symbol rules for Gherkin, which has lines and no syntax tree."""

import re

from specproof.model.sources import WILDCARD, SourceFile
from specproof.symbols.model import FILE_SCOPE, FileSymbols, Symbol
from specproof.symbols.protocol import HookFinder, SymbolLookup, SymbolRules
lazy from specproof.languages.gherkin.step_definitions import StepDefinitionIndex


class GherkinSymbolRules(SymbolRules):
    def extract_text_symbols(self, source: SourceFile, data: bytes) -> FileSymbols:
        """Return the scenarios, and a block for the preamble of each feature and rule."""
        symbols: list[Symbol] = []
        symbol_indexes = {-1: FILE_SCOPE}  # By the index in `source.blocks`.
        lines = data.splitlines(keepends=True)
        for block_index, block in enumerate(source.containers):
            line_index = block.line - 1
            while line_index and lines[line_index - 1].lstrip().startswith((b"@", b"#")):
                line_index -= 1
            start = sum(map(len, lines[:line_index]))
            next_offsets = [test.start for test in source.tests if test.start > start]
            next_offsets += [
                sum(map(len, lines[: other.line - 1]))
                for other in source.containers
                if other.line > block.line
            ]
            text = _decode_text(data[start : min(next_offsets, default=len(data))])
            symbol_indexes[block_index] = len(symbols)
            parent_index = symbol_indexes[block.parent]
            symbols.append(Symbol("block", block.name, block.line, text, parent_index))
        for test in source.tests:
            text = _decode_text(data[test.start : test.end])
            name, parent_index = (
                test.name.replace(WILDCARD, "…"),
                symbol_indexes[test.container_index],
            )
            symbols.append(
                Symbol("test", name, test.line, text, parent_index, test_offset=test.start)
            )
        return FileSymbols("gherkin", symbols, syntax_error_lines=source.syntax_errors)

    def tokenize_text(self, source_text: str) -> list[str]:
        """Return the lines of `source_text` without indentation, comments and table padding."""
        tokens = []
        docstring_indent = None
        for line in source_text.split("\n"):
            text = line.strip()
            if text.startswith(('"""', "```")):
                is_opening = docstring_indent is None
                docstring_indent = len(line) - len(line.lstrip()) if is_opening else None
            elif docstring_indent is not None:
                text = line[:docstring_indent].lstrip() + line[docstring_indent:] + "\n"
            elif text.startswith("|"):
                text = re.sub(r"(?<![ \t])[ \t]*\|[ \t]*", "|", text)
            elif text.startswith("#"):
                continue
            tokens += text.split() if text.startswith("@") and docstring_indent is None else [text]
        return [token for token in tokens if token]

    def make_hook_finder(self, table: SymbolLookup) -> HookFinder:
        return StepDefinitionIndex(table).find_step_definitions


def _decode_text(data: bytes) -> str:
    return data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n").rstrip()


SYMBOL_RULES = GherkinSymbolRules()
