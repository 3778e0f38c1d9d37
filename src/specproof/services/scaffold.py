"""`scaffold`: generates one tagged, failing placeholder test for each untested criterion."""

import posixpath
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from msgspec import Struct

from specproof.languages import registry
from specproof.linking.item_index import ItemIndex
from specproof.linking.tag_parser import TagParser
from specproof.model.errors import InputError
from specproof.model.matrix import Matrix, TracedItem
from specproof.model.sources import PLACEHOLDER
from specproof.model.specs import Item
from specproof.project.project import Project
from specproof.reporters.templating import render_template
from specproof.runners.catalog import get_scaffold_templates
from specproof.runners.scaffold_template import (
    ScaffoldTemplate,
    format_camel_case,
    format_string_literal,
)
from specproof.services.gaps import find_untested_items
from specproof.services.trace import TraceOptions, build_matrix
from specproof.text.escaping import escape_single_line
from specproof.text.formatting import truncate_text

_MAX_NAME_LENGTH = 60
_MAX_MESSAGE_LENGTH = 1000


class ScaffoldResult(Struct):
    refs: list[str]
    """The items that have a placeholder in `source`. If there are none, `source` is empty."""
    source: str


class _Placeholder(NamedTuple):
    """The field names are public: custom templates read them."""

    ref: str
    name: str
    message: str
    """A string literal. The criterion's text appears nowhere else, so it is never code or a tag."""


def build_scaffold(project: Project, spec_name: str, framework: str, path: str) -> ScaffoldResult:
    """Return a `framework` test file for `spec_name`, to be saved at `path` (empty if unknown)."""
    matrix = build_matrix(project, TraceOptions(specs=(spec_name,), stage="links"))
    items = _find_items_without_placeholder(matrix)
    if not items:
        return ScaffoldResult([], "")
    template = get_scaffold_templates(registry)[framework]
    directory, file_name = posixpath.split(path)
    if path and not re.fullmatch(template.file_name_pattern, file_name):
        raise InputError(f"{framework} would not run {path}. Name it like {template.example_path}")
    used_names = {
        test.name
        for file in (matrix.files if template.has_directory_namespace else ())
        if not path or posixpath.dirname(file.path) == directory
        for test in file.tests
    }
    tag_parser = TagParser(ItemIndex(matrix.all_specs), project.settings.id_patterns)
    name_generator = _NameGenerator(tag_parser, template, used_names)
    ascii_only = template.requires_ascii_source(project.tree)
    placeholders = [
        _Placeholder(
            escape_single_line(traced.ref).replace("\\", "\\\\"),
            name_generator.generate_name(traced.item),
            format_string_literal(
                f"{PLACEHOLDER}. {truncate_text(traced.item.text, _MAX_MESSAGE_LENGTH)}",
                ascii_only=ascii_only,
            ),
        )
        for traced in items
    ]
    key_words = re.findall("[A-Za-z]+", items[0].spec.key) or ["Spec"]
    source = render_template(
        f"scaffold/{template.template_name}",
        project,
        tests=placeholders,
        class_name=file_name.partition(".")[0] or f"{format_camel_case(key_words)}Test",
        package=template.get_package_name(project.tree, directory),
    )
    return ScaffoldResult([item.ref for item in items], source)


def _find_items_without_placeholder(matrix: Matrix) -> list[TracedItem]:
    tagged_items = {link.target for test in matrix.all_tests for link in test.links}
    untested_items = (*find_untested_items(spec) for spec in matrix.specs)
    return [item for item in untested_items if item not in tagged_items]


class _NameGenerator:
    """Derives unique test names from the first words of criteria."""

    def __init__(
        self, tag_parser: TagParser, template: ScaffoldTemplate, used_names: set[str]
    ) -> None:
        self._tag_parser = tag_parser
        self._template = template
        self._used_names = used_names
        self._variant_counts: Counter[str] = Counter()

    def generate_name(self, item: Item) -> str:
        """Return an unused test name for `item`, without other ids that would parse as tags."""
        format_name = self._template.format_test_name
        text = unicodedata.normalize("NFKC", (item.title or item.text)[:_MAX_MESSAGE_LENGTH])
        text = "".join(character if self._is_allowed(character) else " " for character in text)
        words: list[str] = []
        for word in text.split():
            candidate = [*words, word[:_MAX_NAME_LENGTH]]
            if len(" ".join(candidate)) > _MAX_NAME_LENGTH:
                break
            if not self._contains_tag(format_name(candidate)):
                words = candidate
        if not self._is_descriptive(words):
            id_words = re.findall("[A-Za-z0-9]+", unicodedata.normalize("NFKC", item.id))
            words = ["criterion"] * (not "".join(id_words)[:1].isalpha()) + id_words
        name = base_name = format_name(words)
        while name in self._used_names:
            self._variant_counts[base_name] += 1
            name = format_name([*words, "variant", str(self._variant_counts[base_name] + 1)])
        self._used_names.add(name)
        return name

    def _is_descriptive(self, words: list[str]) -> bool:
        """Return whether the template keeps most of `words`. Some allow only ASCII in a name."""
        name = self._template.format_test_name(words).casefold()
        kept_text = "".join(word for word in words if word.casefold() in name)
        return len(kept_text.encode()) * 2 > len("".join(words).encode())

    def _is_allowed(self, character: str) -> bool:
        if self._template.has_string_titles:
            return unicodedata.category(character)[0] in "LMN"
        # Some languages forbid combining marks in identifiers, and a case change can produce one.
        both_cases = character.upper() + character.lower()
        return character.isdecimal() or (both_cases.isalpha() and f"_{both_cases}".isidentifier())

    def _contains_tag(self, name: str) -> bool:
        if self._template.has_string_titles:
            return bool(self._tag_parser.parse_text(name, is_explicit=True, is_title=True))
        return bool(self._tag_parser.parse_identifier(name))
