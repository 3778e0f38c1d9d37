"""One change of an id or a spec key, and the text that it replaces."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from specproof.ids.grammar import DASH
from specproof.ids.normalize import normalize_id


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


class Renaming:
    """Maps `old_ref` to `new_ref`. Both are refs of items, or both are spec keys."""

    def __init__(self, old_ref: str, new_ref: str) -> None:
        self.old_ref, self.new_ref = old_ref, new_ref

    def iter_replacements(self, text: str, *, is_local: bool) -> Iterator[Replacement]:
        """Yield the mentions in `text`. If `is_local`, its bare ids belong to the renamed spec."""
        raise NotImplementedError

    def map_path(self, path: str) -> str:
        return path

    def map_ref(self, ref: str) -> str:
        """Return the new form of `ref`, which may also be a spec key."""
        key, separator, item_id = ref.partition("#")
        if key == self.old_ref:
            return f"{self.new_ref}{separator}{item_id}"
        return self.new_ref if ref == self.old_ref else ref

    def substitute_text(self, text: str, *, is_local: bool) -> str:
        for start, end, new_text in reversed([*self.iter_replacements(text, is_local=is_local)]):
            text = text[:start] + new_text + text[end:]
        return text


class IdRenaming(Renaming):
    def __init__(self, key: str, old_id: str, new_id: str) -> None:
        super().__init__(f"{key}#{old_id}", f"{key}#{new_id}")
        self._key = key
        # The story of `US1/AC-2` stays, and the spec does not repeat it on each item.
        story, _, local_id = old_id.rpartition("/")
        self._new_id = new_id.rpartition("/")[2]
        story_pattern = f"(?:{_make_id_pattern(story)}[-/ ])" if story else ""
        self._pattern = re.compile(
            rf"(?<![A-Za-z0-9])(?<![A-Za-z0-9]_)(?<![A-Za-z]-)"
            rf"(?P<story>{story_pattern}{'?' * bool(story)})(?P<id>{_make_id_pattern(local_id)})"
            r"(?![A-Za-z0-9]|[-_.]\d|_\w)",
            re.IGNORECASE,
        )

    def iter_replacements(self, text: str, *, is_local: bool) -> Iterator[Replacement]:
        for match in self._pattern.finditer(text):
            prefix = text[max(0, match.start() - 300) : match.start()]
            qualifier = prefix.endswith("#") and re.search(r"[\w./-]+(?=#$)", prefix)
            if self._is_own_qualifier(qualifier[0], is_local) if qualifier else is_local:
                yield Replacement(*match.span("id"), self._new_id)

    def _is_own_qualifier(self, qualifier: str, is_local: bool) -> bool:
        """A qualifier is the key, or in a tag of the item also a path, a number or a slug."""
        name, key = qualifier.casefold().removesuffix(".md"), self._key.casefold()
        aliases = (*key.split("-", 1), key)
        return name == key or (is_local and (name in aliases or f"/{key}/" in f"/{name}/"))


class KeyRenaming(Renaming):
    def __init__(self, old_key: str, new_key: str, old_path: str, new_path: str) -> None:
        """`old_path` is the spec's file, or its directory if that gives the key."""
        super().__init__(old_key, new_key)
        self._old_path, self._new_path = old_path, new_path
        key = rf"(?i:{re.escape(old_key)})"
        self._pattern = re.compile(
            rf"(?<![\w-])(?P<path>{re.escape(old_path)})(?![\w-])"
            rf"|(?<![\w./-])(?P<qualifier>{key})(?=#\w)"
            rf"|\b(?i:spec|feature)\**\s?[:：][\s*`]*+(?P<hint>{key})(?![\w/-]|\.\w)"
        )

    def iter_replacements(self, text: str, *, is_local: bool) -> Iterator[Replacement]:
        for match in self._pattern.finditer(text):
            if is_local or not match["hint"]:
                new_text = self._new_path if match["path"] else self.new_ref
                yield Replacement(*match.span(match.lastgroup or 0), new_text)

    def map_path(self, path: str) -> str:
        is_moved = f"{path}/".startswith(f"{self._old_path}/")
        return self._new_path + path[len(self._old_path) :] if is_moved else path


def _make_id_pattern(raw_id: str) -> str:
    """Return a regex for the spellings of `raw_id`: `AC-1`, `AC1`, `ac_01` and `AC #1`."""
    pattern, is_after_number = "", False
    for segment in normalize_id(raw_id).split("-"):
        is_number = segment.isdecimal()
        if pattern:
            pattern += rf"(?:{DASH}|[_.~]| ?#| ){'?' * (not (is_number and is_after_number))}"
        pattern += f"0*{segment}" if is_number else re.escape(segment)
        is_after_number = is_number
    return pattern
