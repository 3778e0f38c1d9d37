"""Decides whether the edit of an expected value repeats an edit of production code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from functools import cache, cached_property
from typing import NamedTuple

from tree_sitter import Node

from specproof.review.analyzed_tree import AnalyzedTree
from specproof.review.declarations import list_declarations
from specproof.review.impact_analysis import ImpactAnalysis
from specproof.review.protocol import find_semantics
from specproof.review.support_definitions import ReferenceGraph, SupportDefinition
from specproof.review.value_tokens import iter_changed_ranges, list_words, split_tokens
from specproof.syntax.nodes import COMMENT_TYPES

_RESOURCE_PATH_PATTERN = (
    r"\.(json|ya?ml|toml|ini|properties|xml|html|css|sql|po|vue|svelte|jinja2?|j2|tmpl|tpl|hbs)$"
    r"|\.(cue|sh|proto|graphql|tf)$"
    r"|(^|/)(templates?|prompts?)/.*\.(md|txt)$"
)
_NON_RESOURCE_PATH_PATTERN = r"(^|/)(\.[^/]+|docs?|node_modules)/|lock\.\w+$"
_REJECTION_PATTERN = (
    r"(?i)err|fail|invalid|reject|den(y|ied)|forbid|unauthori|block|refus|declin"
    r"|^(not|no|[45]\d\d)$"
)
_ACCEPTANCE_PATTERN = (
    r"(?i)^(?:http_?|status_?|sc_|2\d\d_)*"
    r"(ok|succe\w+|valid|allow(ed)?|accept(ed)?|approved?|granted|pass(ed)?|created|20[0-6]|0)$"
)
_IMPORT_PATTERN = r"(import|from|package) "
_MAX_VERDICT_TOKENS = 3
_MIN_DISTINCTIVE_BYTES = 3
_MIN_TOPIC_LENGTH = 4
_MAX_HUNKS_PER_TOKEN = 50
_MAX_RESOURCE_LENGTH = 1_000_000


class Hunk(NamedTuple):
    path: str
    line: int
    new_lines: tuple[str, ...]
    removed_tokens: frozenset[str]
    added_tokens: frozenset[str]
    tokens: frozenset[str]
    """Those of the old and the new lines, changed or not."""

    @property
    def cause(self) -> str:
        return f"a production value changed in {self.path}"


class TestVocabulary(NamedTuple):
    """What relates a test to a hunk."""

    names: Set[str] = frozenset()
    """The production names that the test uses."""
    text: str = ""
    """The test's name and the assertion."""
    input_tokens: Set[str] = frozenset()
    """Production code may copy these to its result."""


class ValueEdits:
    def __init__(self, impact: ImpactAnalysis) -> None:
        self._impact = impact
        self._get_affected_names = cache(self._find_affected_names)
        self._get_declarations = cache(lambda path: list_declarations(impact.new, path))

    def find_hunk(
        self, old_tokens: list[str], new_tokens: list[str], vocabulary: TestVocabulary
    ) -> Hunk | None:
        """Return a hunk behind the edit of a value, if production code shows every part of it."""
        first_hunk, shared_tokens = None, set(old_tokens) & set(new_tokens)
        for old_range, new_range in iter_changed_ranges(old_tokens, new_tokens):
            removed, added = old_tokens[old_range], new_tokens[new_range]
            is_visible = all(
                token in self._changed_tokens
                or token in shared_tokens
                or token in vocabulary.input_tokens
                or not _is_word(token)
                for token in (*removed, *added)
            )
            if not is_visible or _is_verdict_flipped(removed, added, old_tokens, new_tokens):
                return None
            hunk = self._find_range_hunk(removed, added, shared_tokens, vocabulary)
            if hunk is None:
                return None
            first_hunk = first_hunk or hunk
        return first_hunk

    def is_renamed(self, old_tokens: list[str], new_tokens: list[str]) -> bool:
        """Return whether production code replaces the same words as this edit of an input does."""
        edits = [
            (old_tokens[old_range], new_tokens[new_range])
            for old_range, new_range in iter_changed_ranges(old_tokens, new_tokens)
        ]
        return all(_is_distinctive(set(tokens)) for edit in edits for tokens in edit) and bool(
            self.find_hunk(old_tokens, new_tokens, TestVocabulary())
        )

    def _find_range_hunk(
        self, removed: list[str], added: list[str], context: set[str], vocabulary: TestVocabulary
    ) -> Hunk | None:
        """Return a hunk that removes a token of `removed` and adds one of `added`."""
        old_keys, new_keys = ([*filter(_is_word, tokens)] or tokens for tokens in (removed, added))
        for key in dict.fromkeys(new_keys or old_keys):
            for hunk in self._hunks_by_token.get(key, ())[:_MAX_HUNKS_PER_TOKEN]:
                old_evidence = hunk.removed_tokens.intersection(old_keys)
                new_evidence = hunk.added_tokens.intersection(new_keys)
                if (removed and not old_evidence) or (added and not new_evidence):
                    continue
                # Numbers and short tokens recur by coincidence.
                if (
                    _is_distinctive(old_evidence | new_evidence)
                    or _is_distinctive(context & hunk.tokens)
                    or self._is_related(hunk, vocabulary)
                ):
                    return hunk
        return None

    def _is_related(self, hunk: Hunk, vocabulary: TestVocabulary) -> bool:
        """Return whether the test uses the code in `hunk`, or names the value that it sets."""
        if not vocabulary.names.isdisjoint(self._get_affected_names(hunk)):
            return True
        names = re.findall(r"""(\w+)["']?\s*(?::|=(?!=))""", "\n".join(hunk.new_lines))
        return not _list_topics(" ".join(names)).isdisjoint(_list_topics(vocabulary.text))

    def _find_affected_names(self, hunk: Hunk) -> set[str]:
        """Return the declarations that contain `hunk`, and those in its file that use them."""
        if hunk.path not in self._impact.production_paths:
            return set()
        definitions = [
            SupportDefinition(name, text)
            for name, text, is_class in self._get_declarations(hunk.path)
            if not is_class
        ]
        lines = [line.strip(" \t,;").removeprefix("export ") for line in hunk.new_lines]
        longest_line = max(lines, key=len, default="")
        names = {
            name
            for name, text, _ in definitions
            if longest_line and text and (longest_line in text or text in longest_line)
        }
        return ReferenceGraph(definitions).add_dependent_names(names)

    @cached_property
    def _changed_tokens(self) -> set[str]:
        return {*hunk.tokens for hunk in self._hunks}

    @cached_property
    def _hunks_by_token(self) -> dict[str, list[Hunk]]:
        hunks_by_token = defaultdict(list)
        for hunk in self._hunks:
            for token in hunk.added_tokens | hunk.removed_tokens:
                hunks_by_token[token].append(hunk)
        return hunks_by_token

    @cached_property
    def _hunks(self) -> list[Hunk]:
        impact = self._impact
        resource_paths = (
            path
            for path in impact.changed_paths
            if re.search(_RESOURCE_PATH_PATTERN, path)
            and not re.search(_NON_RESOURCE_PATH_PATTERN, path)
            and not impact.languages.is_test_code(path)
            and len(impact.new.loader.read_bytes(path)) <= _MAX_RESOURCE_LENGTH
        )
        return [*self._iter_hunks(path) for path in (*impact.production_paths, *resource_paths)]

    def _iter_hunks(self, path: str) -> Iterator[Hunk]:
        trees = (self._impact.old, self._impact.new)
        old_lines, new_lines = (tree.loader.read_text(path).split("\n") for tree in trees)
        for old_range, new_range in iter_changed_ranges(old_lines, new_lines):
            old_code = self._strip_comments(trees[0], path, old_lines, old_range)
            new_code = self._strip_comments(trees[1], path, new_lines, new_range)
            yield _make_hunk(path, new_range.start + 1, old_code, new_code)
            # In a larger hunk, the old value may be added again on another line.
            old_lines_by_start = {_get_line_start(line): line for line in old_code}
            for number, line in enumerate(new_code, new_range.start + 1):
                old_line = old_lines_by_start.get(_get_line_start(line))
                if old_line and line and len(old_code) + len(new_code) > 2:
                    yield _make_hunk(path, number, (old_line,), (line,))

    def _strip_comments(
        self, tree: AnalyzedTree, path: str, lines: list[str], rows: slice
    ) -> tuple[str, ...]:
        """Return `lines[rows]` of `path` without comments, docstrings and imports."""
        if find_semantics(path, self._impact.languages) is None:
            return tuple(line for line in lines[rows] if not re.match(r"\s*(#|<!--|--)", line))
        root = tree.parse_file(path).tree.root_node
        return tuple(
            _strip_trailing_comment(root, row, line.rstrip().encode())
            for row, line in enumerate(lines[rows], rows.start)
            if not re.match(_IMPORT_PATTERN, line)
        )


def _make_hunk(
    path: str, line: int, old_lines: tuple[str, ...], new_lines: tuple[str, ...]
) -> Hunk:
    old, new = (Counter(split_tokens("\n".join(lines))) for lines in (old_lines, new_lines))
    return Hunk(path, line, new_lines, *map(frozenset, (old - new, new - old, old | new)))


def _get_line_start(line: str) -> str:
    """Return the part of `line` before its first assignment, colon or parenthesis."""
    return re.split(r"[=:(]", line, maxsplit=1)[0].strip()


def _strip_trailing_comment(root: Node, row: int, line: bytes) -> str:
    node = root.descendant_for_point_range((row, max(0, len(line) - 1)), (row, len(line)))
    if node and node.parent and node.parent.type == "string":
        node = node.parent
    is_docstring = (
        node
        and node.type == "string"
        and (node.parent and node.parent.type in ("expression_statement", "block", "module"))
    )
    if node and (is_docstring or node.type in COMMENT_TYPES):
        line = line[: node.start_point[1]] if node.start_point[0] == row else b""
    return line.decode(errors="replace")


def _is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] == "_"


def _is_distinctive(tokens: Set[str]) -> bool:
    words = (token for token in tokens if _is_word(token) and not token[0].isdigit())
    return len("".join(words).encode()) > _MIN_DISTINCTIVE_BYTES


def _list_topics(text: str) -> set[str]:
    return {word[:_MIN_TOPIC_LENGTH] for word in list_words(text) if len(word) >= _MIN_TOPIC_LENGTH}


def _is_verdict_flipped(
    removed: list[str], added: list[str], old_tokens: list[str], new_tokens: list[str]
) -> bool:
    """Return whether replacing `removed` with `added` turns a rejection into an acceptance."""

    def has_token(pattern: str, tokens: list[str]) -> bool:
        return any(re.search(pattern, token) for token in tokens)

    is_rejection = has_token(_REJECTION_PATTERN, removed)
    if is_rejection and not added:
        return not has_token(_REJECTION_PATTERN, new_tokens)
    is_verdict = len(new_tokens) <= _MAX_VERDICT_TOKENS
    return has_token(_ACCEPTANCE_PATTERN, added) and (
        is_rejection or (is_verdict and not has_token(_ACCEPTANCE_PATTERN, old_tokens))
    )
