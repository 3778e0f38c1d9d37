"""The test data that test code refers to: expected output, parameter sets and stored snapshots."""

import contextlib
import hashlib
import json
import posixpath
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import lru_cache

from specproof.symbols.protocol import resolve_language
from specproof.symbols.scopes import Definition
from specproof.symbols.symbol_table import SymbolTable
from specproof.text.paths import get_parent_directory

_STRING_LITERAL = re.compile(r"""(["'`])([^"'`\n]{1,200})\1""")
_FILE_API_NAME = r"^(?:open|Open|r?glob|Glob)$|(?i:file|dir|resource)|Path|^path$"


def find_named_files(table: SymbolTable, definitions: list[Definition]) -> set[str]:
    """Return the data files that `definitions` name in a string literal or import."""
    paths: set[str] = set()
    for definition in definitions:
        symbol = definition.symbol
        json_modules = (module for module, _ in symbol.imports if module.endswith(".json"))
        for name in (*symbol.file_names, *json_modules):
            paths.update(table.file_index.find_relative_path(definition.path, name))
    return {path for path in paths if _is_data_file(table, path)}


def find_computed_files(
    table: SymbolTable, definitions: list[Definition], named_paths: set[str]
) -> set[str]:
    """Return the data files whose path `definitions` may compute from a directory name.

    These are the directory's files whose stem is a string or a name in `definitions`. If there is
    none, and none is in `named_paths`, they are all of its files.
    """
    paths: set[str] = set()
    for definition in definitions:
        symbol = definition.symbol
        if not any(map(_is_file_api_name, symbol.free_names + symbol.member_names)):
            continue
        for text in _extract_strings(definition):
            files_by_segment = (
                table.file_index.find_data_files(definition.path, segment)
                for segment in reversed(text.split("/"))
            )
            if candidates := next(filter(None, files_by_segment), []):
                stems = {*(other.symbol.name, *_extract_strings(other)) for other in definitions}
                selected = [path for path in candidates if _get_stem(path) in stems]
                paths.update(selected or (candidates if named_paths.isdisjoint(candidates) else ()))
    return {path for path in paths if _is_data_file(table, path) and "__snapshots__/" not in path}


def hash_data_file(table: SymbolTable, path: str) -> str:
    """Return a digest of `path` that ignores line endings, a byte order mark and JSON layout."""
    data = table.read_file(path).removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    if path.endswith(".json"):
        with contextlib.suppress(ValueError, RecursionError):
            data = json.dumps(json.loads(data)).encode()
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def iter_stored_snapshots(
    table: SymbolTable, test: Definition, dependencies: list[Definition]
) -> Iterator[tuple[str, str, str]]:
    """Yield the path, name and text of each snapshot that a snapshot library stores for `test`."""
    snapshot_format = table.get_rules(test.scope).snapshot_format
    sources = (definition.symbol.source for definition in (test, *dependencies))
    if not (snapshot_format and any("napshot" in source for source in sources)):
        return
    file_name = snapshot_format.file_name_template.format(
        name=posixpath.basename(test.path), stem=_get_stem(test.path)
    )
    title_pattern = ".*".join(map(re.escape, test.symbol.name.split("…")))
    name_pattern = rf"(?:^|[ .]){title_pattern}(?:(?::| >) .*|\[.*)?(?:[ .]\d+)?$"
    for path in table.file_index[
        posixpath.join(get_parent_directory(test.path), "__snapshots__", file_name)
    ]:
        text = table.read_file(path).decode("utf-8-sig", "replace").replace("\r\n", "\n")
        for match in re.finditer(snapshot_format.entry_pattern, text):
            if re.search(name_pattern, match[1]):
                yield path, match[1], match[0].rstrip()


def _is_data_file(table: SymbolTable, path: str) -> bool:
    return resolve_language(path, table.languages) is None


@lru_cache(4096)
def _is_file_api_name(name: str) -> bool:
    return bool(re.search(_FILE_API_NAME, name))


def _extract_strings(definition: Definition) -> list[str]:
    """Return the string literals of `definition` that are not complete file names."""
    texts = (text for _, text in _STRING_LITERAL.findall(definition.symbol.source))
    return [text for text in texts if text not in definition.symbol.file_names]


def _get_stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
