"""The step definitions that a Gherkin scenario runs."""

import re

from specproof.symbols.protocol import SymbolLookup
from specproof.symbols.roles import STEP_DEFINITION
from specproof.symbols.scopes import Definition, walk_scopes

_STEP_KEYWORD_CALL = re.compile(rb"(?i)\b(?:given|when|then|step)\s*\(")
_STEP_PARAMETER = r"\w{0,40}\([^)]*\)\S*|\{[^}]*\}|<[^>]*>|\\+\w|\S{0,40}[/?\[]\S*"


class StepDefinitionIndex:
    """The step definitions in all test code, with the literal words of each pattern."""

    def __init__(self, table: SymbolLookup):
        paths = [
            path
            for path in table.list_source_paths(excluded_language="gherkin")
            if _STEP_KEYWORD_CALL.search(table.read_file(path))
        ]
        self._steps = [
            (literal_words, definition)
            for scope in walk_scopes(table.get_file_scopes(paths))
            for definition in scope.definitions
            if definition.symbol.role != "test"
            for _, pattern in STEP_DEFINITION.findall(definition.symbol.source)
            if (literal_words := _extract_words(re.sub(_STEP_PARAMETER, " ", pattern)))
        ]

    def find_step_definitions(self, scenario: Definition) -> list[Definition]:
        """Return the steps whose literal words all occur in a line that `scenario` runs."""
        lines = (*block.symbol.source.split("\n") for block in scenario.list_with_owners())
        words_by_line = [_extract_words(line) for line in lines]
        return [
            definition
            for literal_words, definition in self._steps
            if any(literal_words <= line_words for line_words in words_by_line)
        ]


def _extract_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
