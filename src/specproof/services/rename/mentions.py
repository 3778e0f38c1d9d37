"""Plans the edits of the documents and tags that mention a renamed id or spec."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from specproof.languages import registry
from specproof.model.edits import TextEdit
from specproof.model.matrix import Matrix, TracedItem, TracedSpec
from specproof.model.sources import SourceFile, TagText
from specproof.project.edits import split_lines
from specproof.project.globs import make_path_matcher
from specproof.project.project import Project
from specproof.services.load import MARKDOWN_SUFFIXES
from specproof.services.rename.renaming import Renaming
from specproof.services.suggest.related_documents import find_related_documents

_MAX_ANNOTATION_LINES = 20
"""An annotation's tag text is one line, although its source may have more."""


def plan_mentions(
    project: Project, matrix: Matrix, renaming: Renaming, spec: TracedSpec, item: TracedItem | None
) -> dict[str, set[TextEdit]]:
    """Return the edits by path that rename `item`, or `spec` if that is None."""
    edits_by_path: dict[str, set[TextEdit]] = defaultdict(set)
    is_local_line = _make_locality_predicate(project, spec, item)
    for path in _list_documents(project):
        for number, line in enumerate(split_lines(project.tree.read_bytes(path)), 1):
            edits_by_path[path].update(
                _iter_line_edits(renaming, line, number, 0, is_local_line(path, number))
            )
    linked_texts = {
        (test.path, link.note)
        for test in matrix.all_tests
        for link in (*test.links, *test.overridden_links)
        if link.target is item
    }
    for file in matrix.files:
        lines: list[str] = []
        for tag_text in _iter_tag_texts(file):
            is_local = item is None or (file.path, tag_text) in linked_texts
            if count := len([*renaming.iter_replacements(tag_text.text, is_local=is_local)]):
                lines = lines or split_lines(project.tree.read_bytes(file.path))
                edits = _iter_tag_edits(renaming, lines, tag_text, is_local)
                edits_by_path[file.path].update(islice(edits, count))
    return {path: edits for path, edits in edits_by_path.items() if edits}


def _make_locality_predicate(
    project: Project, spec: TracedSpec, item: TracedItem | None
) -> Callable[[str, int], bool]:
    """Return a function that tells whether a bare id at a path and line belongs to `spec`."""
    paths = {spec.spec.path, *find_related_documents(project.tree, spec.spec)}
    if item and "/" in item.item.id:  # Each story has an item with this id.
        paths = set()
    lines = {
        (citing.spec.path, line)
        for citing in ([item, *item.criteria] if item else ())
        for line in range(citing.item.line, max(citing.item.line, citing.item.end_line) + 1)
    }
    return lambda path, line: path in paths or (path, line) in lines


def _list_documents(project: Project) -> list[str]:
    is_excluded = make_path_matcher(project.settings.exclude)
    return [
        path
        for path in project.tree.paths
        if (path.lower().endswith(MARKDOWN_SUFFIXES) or path == project.settings_path)
        and not (is_excluded(path) or registry.is_third_party(path))
        and project.tree.get_stat(path)
        and not project.tree.get_symlink_targets({path})
    ]


def _iter_tag_texts(file: SourceFile) -> Iterator[TagText]:
    yield from (*file.header, *file.unattached_tags)
    for owners in file.containers, file.tests:
        for owner in owners:
            yield from owner.tag_texts
            if owner.has_string_title:
                yield TagText(owner.name, owner.line, "title")


def _iter_tag_edits(
    renaming: Renaming, lines: list[str], tag_text: TagText, is_local: bool
) -> Iterator[TextEdit]:
    """Yield the edits from the start of `tag_text`. The caller stops at its end."""
    text_lines = tag_text.text.split("\n")
    line_count = _MAX_ANNOTATION_LINES if tag_text.place == "annotation" else len(text_lines)
    source_lines = lines[tag_text.line - 1 : tag_text.line - 1 + line_count]
    for number, line in enumerate(source_lines, tag_text.line):
        column = max(0, line.find(text_lines[0])) if number == tag_text.line else 0
        yield from _iter_line_edits(renaming, line, number, column, is_local)


def _iter_line_edits(
    renaming: Renaming, line: str, number: int, column: int, is_local: bool
) -> Iterator[TextEdit]:
    for start, end, text in renaming.iter_replacements(line, is_local=is_local):
        if start >= column:
            yield TextEdit(number, start, number, end, text)
