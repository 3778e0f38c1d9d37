"""Spec hints: text and file names that indicate which spec an unqualified id belongs to."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Literal, NamedTuple

from specproof.ids.normalize import normalize_id
from specproof.model.specs import Spec
from specproof.specs.keys import has_generic_name
from specproof.text.patterns import compile_lazily

_HINT_PREFILTER = compile_lazily(r"spec|feature|story|规格|功能|故事|\w[-/]\w")
_KEYWORD_HINT = (
    r"(?i)(?:(?<![a-z./-])(?P<keyword>spec(?:ification)?s?|features?|(?<!user )story)"
    r"|规格|功能|(?<!用户)故事)"
    r"(?P<colon>\**\s?[:=])?[\s*#`\"'_-]{0,4}(?P<names>(?<![a-z])\w[\w./-]*(?:\s?[,&+]\s?\d[\w.-]*)*)"
    r"(?=(?P<rest>[^\n,]{0,80}))"
)
_NAME_BEFORE_KEYWORD = r"(?i)(?<![\w./-])(\w+)[`\"']? (?:spec|specification|feature)\b"
_KEYWORD_AFTER_NAME = r" (?i:spec|feature)"
_SLUG_OR_PATH = r"(?<![\w./-])\.?\w++(?:[-/.]++\w++)++"
# In `rate-limit headers`, the slug may be an ordinary term and not the name of a spec.
_PROSE_WORD = compile_lazily(r" (?!spec|feature|req|story|scenario|criteri|tests?\b)[a-z]{3,}\b")
_NUMBER_AND_SLUG = compile_lazily(r"(?:(?:STORY|SPEC)-)?(\d+(?:-\d+)*)(?:-(.*))?")
_NUMBER_IN_IDENTIFIER = r"(?i)(?:story|spec|feature)_?(\d+_\d+|\d{3,})"
_NUMBER_IN_FILE_NAME = r"(?i)(?:story|spec|feature|^test|^)[-_.]?(\d+[-_.]\d+|\d{3,})"
_CAMEL_CASE_BOUNDARY = r"(?<=[a-z])(?=[A-Z])"
_TEST_FILE_WORDS = frozenset({"TEST", "TESTS", "SPEC", "IT", "CY"})

type HintStrength = Literal["strict", "binding", "weak", "inferred"]
"""A strict hint binds every id to its specs; a binding one, the id families that they define.

A weak hint only selects among candidates. An inferred one also marks the link as inferred.
"""


class SpecHint(NamedTuple):
    source_text: str
    spec_keys: frozenset[str]
    """Empty if the text has the form of a hint but matches no spec."""
    strength: HintStrength
    story: str = ""


class SpecHintParser:
    def __init__(self, specs: list[Spec]):
        self._specs = specs
        self._key_sets = {spec.key: frozenset({spec.key}) for spec in specs}
        self._paths_by_key = {spec.key: spec.path for spec in specs}
        self._hints_by_directory: dict[str, SpecHint | None] = {"": None}
        self._find_specs = cache(self._search_specs)

    def resolve_qualifier(self, qualifier: str) -> frozenset[str]:
        """Return the keys of the specs that a tag's `qualifier` names.

        Unlike a hint, a qualifier must match a whole path suffix: `old/login` is not `new/login`.
        """
        if qualifier in self._key_sets:
            return self._key_sets[qualifier]
        qualifier_path = _normalize_path(qualifier)
        if spec_keys := self._keys_by_name.get(qualifier_path[1:]):
            return frozenset(spec_keys)
        paths = {
            key: _normalize_path(self._paths_by_key[key]) for key in self._find_specs(qualifier)
        }
        return frozenset(
            key
            for key, path in paths.items()
            if path.endswith(qualifier_path) or qualifier_path.endswith(path)
        )

    def is_spec_key(self, name: str) -> bool:
        return normalize_id(name) in self._keys_by_name

    def parse_text(self, text: str) -> tuple[SpecHint, ...]:
        """Return the hints in `text`: names after a keyword such as `spec:`, slugs and paths."""
        if not _HINT_PREFILTER.search(text.lower()):
            return ()
        text = unicodedata.normalize("NFKC", text)
        hints = [*self._iter_keyword_hints(match) for match in re.finditer(_KEYWORD_HINT, text)]
        for match in re.finditer(_SLUG_OR_PATH, text):
            name = match[0]
            is_path = "/" in name and ("spec" in name.lower() or name.endswith(".md"))
            is_slug = "/" not in name and "." not in name and re.search(r"[^\W\d]", name)
            if (is_path or is_slug) and (spec_keys := self._find_specs(name)):
                strength: HintStrength = "binding"
                if not (is_path or name[0].isdigit()):
                    strength = "inferred" if _PROSE_WORD.match(text, match.end()) else "weak"
                hints.append(SpecHint(name, spec_keys, strength))
        has_keyword = re.search(_KEYWORD_AFTER_NAME, text)
        for match in re.finditer(_NAME_BEFORE_KEYWORD, text) if has_keyword else ():
            if slug_keys := self._find_by_slug(normalize_id(match[1])):
                hints.append(SpecHint(match[0], frozenset(slug_keys), "weak"))
        return tuple(hints)

    def parse_identifier(self, name: str) -> tuple[SpecHint, ...]:
        """Return the hint, if any, in a `name` such as `TestStory3_6` or `test_spec013_login`."""
        if match := re.search(_NUMBER_IN_IDENTIFIER, name):
            number = normalize_id(match[1])
            if spec_keys := self._keys_by_name.get(number):
                return (SpecHint(name, frozenset(spec_keys), "binding", number),)
        return ()

    def parse_path(self, path: str) -> SpecHint | None:
        """Return the hint in the file name of `path`, else in one of its directories."""
        directory, _, file_name = path.rpartition("/")
        stem = file_name.rpartition(".")[0]
        match = re.search(_NUMBER_IN_FILE_NAME, stem)
        if match and (spec_keys := self._keys_by_name.get(normalize_id(match[1]))):
            has_keyword = re.match(r"(?i)story|spec|feature", match[0])
            strength: HintStrength = "binding" if has_keyword else "weak"
            return SpecHint(file_name, frozenset(spec_keys), strength, normalize_id(match[1]))
        words = normalize_id(re.sub(_CAMEL_CASE_BOUNDARY, "-", stem)).split("-")
        slug = "-".join(word for word in words if word not in _TEST_FILE_WORDS)
        if spec_keys := self._find_by_slug(slug):
            return SpecHint(file_name, frozenset(spec_keys), "weak")
        if hint := self._parse_directory(directory):
            return hint
        spec_keys = self._find_by_longest_phrase(words) or self._find_by_words(slug.split("-"))
        return SpecHint(file_name, frozenset(spec_keys), "inferred") if spec_keys else None

    def _parse_directory(self, directory: str) -> SpecHint | None:
        if directory not in self._hints_by_directory:
            parent, _, name = directory.rpartition("/")
            spec_keys = self._find_by_slug(normalize_id(name))
            self._hints_by_directory[directory] = (
                SpecHint(name, frozenset(spec_keys), "inferred")
                if spec_keys
                else self._parse_directory(parent)
            )
        return self._hints_by_directory[directory]

    def _search_specs(self, name: str) -> frozenset[str]:
        """Return the keys of the specs that `name` (a key, slug, number or path) denotes."""
        if name in self._key_sets:
            return self._key_sets[name]
        segments = [
            normalize_id(part) for part in re.sub(r"(?i)\.md$", "", name).split("/") if part
        ]
        suffixes = ["/".join(segments[start:]) for start in range(len(segments))]
        # A path may be stale, renumbered or that of a related document: try its last segments.
        slugs = [
            match[2]
            for segment in segments[-2:]
            if (match := _NUMBER_AND_SLUG.fullmatch(segment)) and match[2]
        ]
        lookups = map(self._keys_by_name.get, [*suffixes, *segments[-2:-1], *slugs])
        return frozenset(next(filter(None, lookups), None) or ())

    def _find_by_slug(self, slug: str) -> set[str] | None:
        return None if slug.replace("-", "").isdigit() else self._keys_by_name.get(slug)

    def _find_by_longest_phrase(self, words: list[str]) -> set[str] | None:
        """Return the specs named by the longest run of two or more consecutive `words`."""
        starts = [index for index, word in enumerate(words) if word in self._first_words]
        slugs = (
            "-".join(words[start : start + length])
            for length in range(len(words), 1, -1)
            for start in starts
            if start + length <= len(words)
        )
        return next(filter(None, map(self._keys_by_name.get, slugs)), None)

    def _find_by_words(self, words: list[str]) -> set[str]:
        """Return the specs whose key has each of `words`."""
        return set.intersection(*(self._keys_by_word.get(word, set()) for word in words))

    def _iter_keyword_hints(self, match: re.Match[str]) -> Iterator[SpecHint]:
        """Yield a hint for each spec name in `match`, a match of `_KEYWORD_HINT`."""
        keyword, has_colon = (match["keyword"] or "").lower(), bool(match["colon"])
        ends_line = not match["rest"].strip(" \t\r*`\"'.")
        for name in re.split(r"\s?[,&+]\s?", match["names"]):
            name = name.rstrip("./-")
            is_number = re.fullmatch(r"\d{2,}|\d+[-.]\d+[a-z]?|\d{2,}-[\w-]+", name)
            if not (has_colon or is_number or re.search("[-/]", name)):
                continue
            spec_keys = self._find_specs(name + match["rest"]) if has_colon else frozenset()
            spec_keys = spec_keys or self._find_specs(name)
            # `Feature: login page` is prose, even if a spec is called `login`.
            is_name = is_number or "-" in name or "/" in name or ends_line
            is_strict = (
                keyword == "spec" and has_colon and ends_line and not name.startswith("http")
            )
            if (spec_keys and is_name) or is_strict or is_number or (has_colon and "-" in name):
                story = normalize_id(name) if keyword == "story" else ""
                source_text = f"{match[0][: match.start('names') - match.start()]}{name}"
                yield SpecHint(source_text, spec_keys, "strict" if is_strict else "binding", story)
            elif spec_keys:
                yield SpecHint(match[0], spec_keys, "weak")

    @cached_property
    def _keys_by_word(self) -> dict[str, set[str]]:
        keys_by_word: dict[str, set[str]] = {}
        for key in self._key_sets:
            for word in filter(str.isalpha, normalize_id(key).split("-")):
                keys_by_word.setdefault(word, set()).add(key)
        return keys_by_word

    @cached_property
    def _first_words(self) -> set[str]:
        first_words = (name.partition("-")[0] for name in self._keys_by_name)
        return {word for word in first_words if not word.isdigit()}

    @cached_property
    def _keys_by_name(self) -> dict[str, set[str]]:
        """The spec keys by every normalized name that a hint can use."""
        keys_by_name: dict[str, set[str]] = defaultdict(set)
        for spec in self._specs:
            for name in _iter_spec_names(spec):
                keys_by_name[name].add(spec.key)
        # A story's number denotes its epic only until the story has a file of its own.
        epic_stories = [
            (story, spec.key)
            for spec in self._specs
            for item in spec.criteria
            if "." in item.story and (story := normalize_id(item.story)) not in keys_by_name
        ]
        for story, spec_key in epic_stories:
            keys_by_name[story].add(spec_key)
        return dict(keys_by_name)


def _normalize_path(path: str) -> str:
    """Return `path` without `.md`, with each segment normalized and preceded by a slash."""
    segments = map(normalize_id, re.sub(r"(?i)\.md$", "", path).split("/"))
    return "".join(f"/{segment}" for segment in segments if segment)


def _iter_spec_names(spec: Spec) -> Iterator[str]:
    """Yield the path suffixes, number, slug and story number of `spec`, normalized."""
    segments = [normalize_id(segment) for segment in posixpath.splitext(spec.path)[0].split("/")]
    if has_generic_name(spec.path):
        yield "/".join(segments[-2:])
        segments.pop()
    yield from ("/".join(segments[start:]) for start in range(len(segments)))
    if match := _NUMBER_AND_SLUG.fullmatch(segments[-1]):
        yield from filter(None, match.groups())
    if "Story" in spec.title and (match := re.search(r"Story (\d+[-.]\d+[a-z]?)", spec.title)):
        yield normalize_id(match[1])
