"""The command-line arguments of a test runner."""

import re
import shlex
from collections.abc import Iterator

_VALUE_OPTION_PATTERN = (
    r"-[kmcporWt]|--(?!verbose|quiet|recursive|strict|(run|ci|coverage|exit|bail)$)[\w.-]+"
    r"|-(coverpkg|coverprofile|run|skip|tags)"
)
"""Options that consume the next word, which is therefore not a test path."""
_SHELL_EXPANSION_PATTERN = r"\$[\w({]|\{\w"


def split_shell_words(text: str) -> list[str]:
    """Split `text` as a shell does, or on whitespace if its quotes are unbalanced."""
    try:
        return shlex.split(text, comments=True)
    except ValueError:
        return text.split()


class Arguments:
    def __init__(self, words: list[str]) -> None:
        self.words = words

    def get_values(self, *options: str) -> list[str]:
        """Return the values given to `options`, except those that a shell expansion computes."""
        values = []
        for word, next_word in zip(self.words, [*self.words[1:], ""], strict=False):
            name, separator, value = word.partition("=")
            if name in options:
                values.append(value if separator else next_word)
        return [
            value for value in values if value and not re.search(_SHELL_EXPANSION_PATTERN, value)
        ]

    def has_flag(self, *options: str) -> bool:
        return any(word.removesuffix("=true") in options for word in self.words)

    def iter_word_pairs(self) -> Iterator[tuple[str, str]]:
        """Yield `(previous_word, word)` for each word. The first previous word is empty."""
        return zip(["", *self.words], self.words, strict=False)

    def get_path_globs(self, path_pattern: str) -> list[str]:
        """Return a glob for each positional argument that matches the regex `path_pattern`.

        The working directory is unknown, so the globs match at any depth. A shell expansion may
        add any path, so it makes the result empty.
        """
        if any(re.match(r"[$`{]", word) for word in self.words):
            return []
        paths = (
            word.partition("::")[0]
            for previous_word, word in self.iter_word_pairs()
            if not word.startswith("-")
            and not re.fullmatch(_VALUE_OPTION_PATTERN, previous_word)
            and re.search(path_pattern, word)
        )
        return ["**/" + path.removeprefix("./").removesuffix("...") for path in paths]
