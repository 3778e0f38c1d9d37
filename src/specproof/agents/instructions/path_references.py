"""The paths that an agent's instruction file refers to."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from specproof.model.limits import MAX_MARKDOWN_NESTING

type ReferenceForm = Literal["link", "import", "code", "word"]
"""`code` is an entire code span; `word` is part of a sentence or of a command."""

_SHELL_FENCES = {"sh", "bash", "shell", "zsh", "console"}
_PATH = re.compile(r"([\w.@-][\w./@+-]*)(?::\d+(?:-\d+)?|#.*|::.*)?")
_PLACEHOLDER = re.compile(
    r"(?i)\.\.\.|path/to|xxx|nnn|yyyy|(?<![a-z])(?:foo|bar|my|your|some|example|name)(?![a-z])"
)
_HYPOTHETICAL = re.compile(
    r"(?i)\b(?:e\.g|for example|such as|creates?|generat\w+|writes? to|never|no longer|removed"
    r"|do not|don't|if (?:it )?exists|if present|optional)\b|例如|不要|创建|生成"
)


class PathReference(NamedTuple):
    line: int
    path: str
    form: ReferenceForm


def iter_path_references(text: str) -> Iterator[PathReference]:
    """Yield the possible paths in the Markdown `text`, except placeholders and examples."""
    lines = text.split("\n")
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_MARKDOWN_NESTING}).enable("table")
    for token in parser.parse(text):
        line_index, end_index = token.map or (0, 0)
        for raw_path, form in _iter_candidates(token):
            match = _PATH.fullmatch(raw_path.replace("\\", "/"))
            if not match:
                continue
            while line_index < end_index - 1 and raw_path not in unquote(lines[line_index]):
                line_index += 1
            is_hypothetical = _PLACEHOLDER.search(raw_path) or _HYPOTHETICAL.search(
                lines[line_index]
            )
            if form in ("link", "import") or not is_hypothetical:
                yield PathReference(line_index + 1, match[1], form)


def _iter_candidates(token: Token) -> Iterator[tuple[str, ReferenceForm]]:
    if token.type == "fence" and token.info.strip() in _SHELL_FENCES:
        # Arguments are often outputs or examples; a script that is run must exist.
        scripts = re.findall(r"(?m)^(?:\$ )?(?:(?:ba)?sh |python3? |node )?(\S+)", token.content)
        yield from ((script, "word") for script in scripts)
    for child in token.children or ():
        if child.type == "link_open":
            yield unquote(str(child.attrs["href"])), "link"
        elif child.type == "code_inline" and " " not in child.content:
            yield child.content, "code"
        elif child.type in ("text", "code_inline"):
            for word in re.findall(r"[^\s()（），。：；、]+", child.content):
                word = word.strip("\"',;:!?").rstrip(".")
                is_import = child.type == "text" and re.fullmatch(r"@\S+\.\w+", word)
                yield (word[1:], "import") if is_import else (word, "word")
