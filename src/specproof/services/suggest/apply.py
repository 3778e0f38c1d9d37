"""`suggest --apply` and `--interactive`: turns confirmed links into tags."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from specproof.model.edits import FileEdit
from specproof.model.errors import InputError
from specproof.model.matrix import Matrix, TracedItem, TracedTest
from specproof.model.suggestions import Suggestion, Suggestions
from specproof.project.decoding import decode_text
from specproof.project.edits import apply_file_edits, split_lines
from specproof.project.project import Project
from specproof.project.tree import FileTree
from specproof.services.query import find_items
from specproof.services.tag_writing import get_explicit_refs, open_edited_project, plan_tags
from specproof.services.trace import TraceOptions, build_matrix
from specproof.text.close_matches import format_suggestion

type _Pairs = Iterable[tuple[TracedTest, TracedItem]]

_MIN_QUESTION_SCORE = 0.15


class _TagEntry(msgspec.Struct):
    test: str
    ref: str


def parse_tag_file(matrix: Matrix, path: str, data: bytes) -> list[tuple[TracedTest, TracedItem]]:
    """Return the pairs in `data`, the JSON at `path`. Raise `InputError` if any is unknown."""
    try:
        entries = msgspec.json.decode(decode_text(path, data), type=list[_TagEntry])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f'{path} is not a list of {{"test": ID, "ref": REF}}: {error}') from error
    tests = {test.id: test for test in matrix.all_tests}
    items = {item.ref: item for spec in reversed(matrix.all_specs) for item in reversed(spec.items)}
    pairs = []
    for number, entry in enumerate(entries, 1):
        location = f"{path}, entry {number}"
        if (test := tests.get(entry.test)) is None:
            hint = format_suggestion(entry.test, tests)
            raise InputError(f"{location}: no test has the id {entry.test}. {hint}")
        if test.exempt:
            raise InputError(f"{location}: {entry.test} has `covers: none`. Remove that first")
        matches = [items[entry.ref]] if entry.ref in items else _find_aliases(matrix, entry.ref)
        if len(matches) != 1:
            hint = format_suggestion(entry.ref, [item.ref for item in matches] or items)
            raise InputError(f"{location}: {entry.ref} is not the ref of one item. {hint}")
        pairs.append((test, matches[0]))
    return pairs


def _find_aliases(matrix: Matrix, ref: str) -> list[TracedItem]:
    """Return the items that `ref` names in another spelling. A spec's key names none."""
    return [item for item in find_items(matrix, ref) if item.spec.key.casefold() != ref.casefold()]


def write_tags(project: Project, matrix: Matrix, pairs: _Pairs) -> list[FileEdit]:
    """Tag the test of each of `pairs` with its item, and return the edits that were written."""
    file_edits = _plan_verified_tags(project, matrix, pairs)
    apply_file_edits(project.root, file_edits)
    return file_edits


def _plan_verified_tags(project: Project, matrix: Matrix, pairs: _Pairs) -> list[FileEdit]:
    """Raise `InputError` unless the new tags link, and every earlier link remains."""
    items_by_test = defaultdict(list)
    for test, item in pairs:
        items_by_test[test].append(item)
    file_edits = plan_tags(project, items_by_test)
    # A file that is a spec only because it was named must be named again.
    options = TraceOptions(
        [str(project.root / spec.spec.path) for spec in matrix.specs], stage="links"
    )
    result = build_matrix(open_edited_project(project, file_edits), options)
    for old, new in zip(matrix.all_tests, result.all_tests, strict=True):
        expected_refs = get_explicit_refs(old) | {item.ref for item in items_by_test.get(old, ())}
        if missing_refs := expected_refs - get_explicit_refs(new):
            raise InputError(
                f"{old.path}:{old.line}: with its new tag, {old.name} would not link to "
                f"{min(missing_refs)}. Tag it by hand. Nothing was written"
            )
    return file_edits


def list_questions(suggestions: Suggestions) -> list[Suggestion]:
    """Return the best plausible test of each item, then the other likely suggestions."""
    best_suggestions = (*found[:1] for found in suggestions.for_untested.values())
    questions = [link for link in best_suggestions if link.score >= _MIN_QUESTION_SCORE]
    return list(dict.fromkeys(questions + suggestions.likely))


def explain_untaggable(project: Project, matrix: Matrix, link: Suggestion) -> str:
    """Return why the tag of `link` cannot be written, or "" if it can."""
    try:
        _plan_verified_tags(project, matrix, [(link.test, link.item)])
    except InputError as error:
        return str(error)
    return ""


def iter_source_lines(tree: FileTree, test: TracedTest) -> Iterator[tuple[int, str]]:
    """Yield the number and dedented text of each line of `test`."""
    assert test.path and test.source
    lines = split_lines(tree.read_bytes(test.path))[test.source.line - 1 : test.source.end_line]
    text = textwrap.dedent("\n".join(line.rstrip() for line in lines))
    yield from enumerate(text.split("\n"), test.source.line)
