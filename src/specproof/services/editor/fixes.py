"""Candidates and edits that correct a tag, or scaffold the tests of a spec."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from specproof.languages import registry
from specproof.model.edits import TextEdit
from specproof.model.matrix import BrokenTag, TracedItem, TracedSpec, TracedTest
from specproof.runners.catalog import list_runners
from specproof.runners.scaffold_template import format_camel_case
from specproof.services.editor.snapshot import ProjectSnapshot
from specproof.services.scaffold import build_scaffold
from specproof.services.suggest.candidates import suggest_tags
from specproof.text.close_matches import find_close_matches
from specproof.text.tokenizer import extract_terms

_MAX_CANDIDATES = 5
_FIRST_LINE_DIRECTIVE = re.compile(r"#!|<\?|#.*(?:coding[:=]|language:)")


def list_tag_candidates(snapshot: ProjectSnapshot, tag: BrokenTag) -> list[TracedItem]:
    """Return the items that an unknown or ambiguous `tag` most likely means."""
    spec = snapshot.get_spec(tag.spec_key)
    items = {item.ref: item for each in snapshot.matrix.specs for item in each.items}
    if tag.error_kind == "ambiguous":
        candidates = [items[ref] for ref in tag.candidates]
    elif tag.error_kind != "unknown":
        return []
    elif tag.spec_key and not spec:
        refs = find_close_matches(f"{tag.spec_key}#{tag.source_text}", items, _MAX_CANDIDATES)
        return [items[ref] for ref in refs]
    else:
        pool = spec.items if spec else items.values()
        ids = find_close_matches(tag.source_text, {item.item.id for item in pool}, _MAX_CANDIDATES)
        candidates = [item for close_id in ids for item in pool if item.item.id == close_id]
    linked_keys = snapshot.get_linked_spec_keys(tag.path)
    terms = set(extract_terms(f"{tag.path} {tag.test.name if tag.test else ''}"))

    def get_relevance(item: TracedItem) -> tuple[bool, int]:
        item_terms = extract_terms(f"{item.spec.key} {item.item.text}")
        return item.spec.key in linked_keys, len(terms.intersection(item_terms))

    return sorted(candidates, key=get_relevance, reverse=True)[:_MAX_CANDIDATES]


def list_test_candidates(snapshot: ProjectSnapshot, test: TracedTest) -> list[TracedItem]:
    """Return the items that `suggest` proposes for the untagged `test`, among its file's tests."""
    matrix = replace(snapshot.matrix, all_tests=snapshot.get_tests(test.path or ""))
    suggestions = suggest_tags(snapshot.project.tree, matrix)
    return [suggestion.item for suggestion in suggestions.for_orphans.get(test, ())]


def make_spec_hint_edit(snapshot: ProjectSnapshot, path: str, spec_key: str) -> TextEdit:
    """Return the edit that binds the bare ids in `path` to `spec_key`."""
    line = 2 if _FIRST_LINE_DIRECTIVE.match(snapshot.get_lines(path)[0]) else 1
    newline = "\r\n" if b"\r\n" in snapshot.project.tree.read_bytes(path) else "\n"
    comment = f"{registry.get_line_comment(path)} spec: {spec_key}"
    return TextEdit.make_insertion(line, 0, comment + newline * 2)


def iter_scaffolds(snapshot: ProjectSnapshot, spec: TracedSpec) -> Iterator[tuple[str, str]]:
    """Yield the path and text of a new file of placeholders for `spec`, for each framework."""
    project, files = snapshot.project, snapshot.matrix.files
    runners = list_runners(registry, {file.language for file in files if file.tests} or None)
    templates = dict.fromkeys(
        runner.scaffold for runner in runners if runner.scaffold and runner.is_used(project.tree)
    )
    words = re.findall(r"[a-z][a-z0-9]*", posixpath.basename(spec.spec.key).lower()) or ["spec"]
    linked_paths = [link.test.path or "" for item in spec.items for link in item.links]
    for template in templates:
        language = registry.detect_language(template.example_path)
        sibling_paths = (
            [path for path in linked_paths if registry.detect_language(path) == language]
            or [file.path for file in files if file.language == language and file.tests]
            or [template.example_path]
        )
        directory = Counter(map(posixpath.dirname, sibling_paths)).most_common(1)[0][0]
        variants = (words if number == 1 else [*words, str(number)] for number in count(1))
        file_names = (
            template.file_name_format.format(snake="_".join(each), camel=format_camel_case(each))
            for each in variants
        )
        paths = (posixpath.join(directory, file_name) for file_name in file_names)
        path = next(path for path in paths if not project.tree.is_file(path))
        if source := build_scaffold(project, spec.spec.key, template.name, path).source:
            yield path, source
