"""Plans the edits that add `covers:` comments to tests."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate

from specproof.discovery.config import DiscoveryConfig
from specproof.discovery.source_file import discover_tests
from specproof.discovery.tag_texts import COVERS_KEYWORD
from specproof.languages import registry
from specproof.model.edits import FileEdit, TextEdit
from specproof.model.errors import InputError
from specproof.model.matrix import TracedItem, TracedTest
from specproof.model.sources import SourceFile, TestDefinition
from specproof.project.edits import apply_text_edits, split_lines
from specproof.project.overlay_tree import OverlayTree
from specproof.project.project import Project
from specproof.services.load import read_discovery_config

# These comments apply to the line below them, so a tag goes above them.
_NEXT_LINE_DIRECTIVE = re.compile(
    r"\s*+(?://|/\*|#).*?(?:next[-_ :]?line|ignore next|@ts-(?:ignore|expect-error)|noinspection"
    r"|(?:prettier|biome|deno-lint|swift-format)-ignore|nolint|disable[-:]next|disable once)",
    re.IGNORECASE,
)


def plan_tags(
    project: Project, items_by_test: Mapping[TracedTest, Sequence[TracedItem]]
) -> list[FileEdit]:
    """Return the edits that tag each test with the items that it has no explicit link to."""
    refs_by_test = {}
    for test, items in items_by_test.items():
        linked_items = {link.target for link in test.links if not link.inferred}
        if refs := [item.ref for item in items if item not in linked_items]:
            refs_by_test[test] = list_overridable_refs(test) + refs
    return plan_tag_comments(project, refs_by_test)


def list_overridable_refs(test: TracedTest) -> list[str]:
    """Return the explicit links that `test` would lose to a tag of its own."""
    own_texts = test.source.tag_texts if test.source else ()
    return [
        link.target.ref
        for link in test.links
        if not link.inferred
        and (
            link.note.place in ("banner", "header")
            or (
                link.note.place in ("comment", "docstring")
                and link.note not in own_texts
                and not COVERS_KEYWORD.search(link.note.text)
            )
        )
    ]


def plan_tag_comments(
    project: Project, refs_by_test: Mapping[TracedTest, Sequence[str]]
) -> list[FileEdit]:
    """Return the edits that write a comment with its refs above each test.

    Raise `InputError` if a comment would not attach to its test, or would change the file's tests.
    """
    tags_by_path: dict[str, list[tuple[TracedTest, str]]] = defaultdict(list)
    for test, refs in refs_by_test.items():
        if refs and not test.path:
            raise InputError(f"cannot tag {test.id}: it has no source file")
        if refs and test.path:
            tags_by_path[test.path].append((test, f"covers: {', '.join(dict.fromkeys(refs))}"))
    config = read_discovery_config(project)
    return [
        _plan_file(path, project.tree.read_bytes(path), tags, config)
        for path, tags in sorted(tags_by_path.items())
    ]


def open_edited_project(project: Project, file_edits: list[FileEdit]) -> Project:
    """Return `project` as it would be after `file_edits`."""
    contents: dict[str, bytes | None] = dict.fromkeys(edit.path for edit in file_edits)
    for edit in file_edits:
        contents[edit.new_path or edit.path] = apply_text_edits(edit.old_data, edit.text_edits)
    return Project(OverlayTree(project.tree, contents), project.start_directory)


def get_explicit_refs(test: TracedTest) -> set[str]:
    return {link.target.ref for link in test.links if not link.inferred}


def _plan_file(
    path: str, data: bytes, tags: list[tuple[TracedTest, str]], config: DiscoveryConfig
) -> FileEdit:
    lines = split_lines(data)
    byte_counts = (len(line.encode(errors="surrogateescape")) for line in lines)
    line_offsets = list(accumulate(byte_counts, initial=len(BOM_UTF8) * data.startswith(BOM_UTF8)))
    marker = registry.get_line_comment(path)
    text_edits = []
    for test, tag in tags:
        assert test.source is not None
        index = max(0, bisect_right(line_offsets, test.source.start) - 1)
        prefix = data[line_offsets[index] : test.source.start].decode(errors="surrogateescape")
        text_edits.append(_plan_comment(lines, index, prefix, marker, tag))
    new_file = discover_tests(path, apply_text_edits(data, text_edits), config, registry)
    _verify_tags(tags, new_file)
    return FileEdit(path, data, text_edits)


def _plan_comment(lines: list[str], index: int, prefix: str, marker: str, tag: str) -> TextEdit:
    """Return the edit for a test that starts after `prefix` in `lines[index]`."""
    if prefix.strip() and marker == "//":  # A comment above would belong to the preceding code.
        return TextEdit.make_insertion(index + 1, len(prefix), f"/* {tag} */ ")
    indent = lines[index].removesuffix(lines[index].lstrip(" \t"))
    while index and _NEXT_LINE_DIRECTIVE.match(lines[index - 1]):
        index -= 1
    endings = (line[len(line.rstrip("\r\n")) :] for line in (lines[index], lines[0]))
    newline = next(filter(None, endings), "\n")
    return TextEdit.make_insertion(index + 1, 0, f"{indent}{marker} {tag}{newline}")


def _verify_tags(tags: list[tuple[TracedTest, str]], new_file: SourceFile | None) -> None:
    old_file = tags[0][0].file
    assert old_file is not None
    new_tests: dict[int, TestDefinition] = {}
    if new_file and _summarize_tests(new_file) == _summarize_tests(old_file):
        new_tests = dict(zip(map(id, old_file.tests), new_file.tests, strict=True))
    for test, tag in tags:
        new_test = new_tests.get(id(test.source))
        if not (new_test and any(tag in tag_text.text for tag_text in new_test.tag_texts)):
            raise InputError(
                f"{test.path}:{test.line}: a comment above {test.name} would not belong to it. "
                f"Write `{tag}` in the test by hand. Nothing was written"
            )


def _summarize_tests(file: SourceFile) -> tuple[int, list[tuple[str, str]]]:
    return len(file.syntax_errors), [(test.name, test.mode) for test in file.tests]
