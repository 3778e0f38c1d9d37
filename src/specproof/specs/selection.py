"""Decides which secondary documents are specs, by comparing them with the project's other specs."""

import re
from collections.abc import Iterable, Iterator, Mapping
from posixpath import dirname

from specproof.model.specs import Item, MarkdownFile, Spec
from specproof.specs.keys import has_generic_name
lazy from specproof.text.tokenizer import extract_terms

_COMMON_KEY = r"(?:(?:AC|CA|REQ|N?FR|RN?F|US|IO|CAP)-)?\d.*"
"""An id such as `AC-1`, which unrelated specs reuse. `FEE-01` means one item in a project."""
_CHECK_KEY = r"(?:CHK|T|TC|TS|TASK|TEST|STEP)-.*"
_VERDICT = r"[✅✓✔❌]|\b(?:PASS(?:ED)?|MET|VERIFIED|SATISFIED|IMPLEMENTED|COMPLETED?)\b"
_WORK_LIST_NAME = r"(?i)(?:.*[/._-])?(?:plan|tasks?|todo|progress|quickstart)\.\w+"
_STORY_REPORT_NAME = r"(?i)(?:^|/|story[-_.]?)\d{1,2}[-.]\d{1,2}[-_.][^/]*$"
_OPENSPEC_CHANGE = r"((?:.*/)?openspec/changes/.+?)/specs/"
_MIN_SHARED_TERM_RATIO = 0.6
_MAX_COMPARED_ITEMS = 200


def select_documents(documents: Mapping[str, MarkdownFile]) -> None:
    """Clear the `spec` of each of `documents` that cites other specs, or has no id of its own."""
    definitions = _Definitions(
        document.spec
        for document in documents.values()
        if document.spec and document.rank == "spec"
    )
    for rank in ("plausible", "fallback", "related"):
        for document in documents.values():
            if document.spec and document.rank == rank:
                _select_document(document, document.spec, definitions)


def _select_document(document: MarkdownFile, spec: Spec, definitions: _Definitions) -> None:
    items = spec.requirements + spec.criteria
    owner = definitions.find_owner(spec.path)
    is_related = document.rank == "related" or (document.rank == "fallback" and owner is not None)
    if not is_related:
        if len(items) > 1 and all(map(definitions.is_copied, items)):
            # Two packages may mean to have the same criteria, so only a split file goes unreported.
            is_split = definitions.has_spec_in(spec.path.rpartition(".")[0])
            document.spec, document.is_excluded = None, spec.state == "live" and not is_split
        else:
            definitions.add_spec(spec)
        return
    is_work_list = owner is not None and re.fullmatch(_WORK_LIST_NAME, spec.path)
    if spec.state == "archived" or (is_work_list and all(item.implied for item in items)):
        document.spec = None
        return
    new_items = [item for item in items if not definitions.is_repeated(item, owner)]
    # A report paraphrases the items, so only an id that no spec has is its own.
    verdict_count = sum(bool(re.search(_VERDICT, item.text)) for item in items)
    is_report = 2 * verdict_count >= len(items) or re.search(_STORY_REPORT_NAME, spec.path)
    own_items = [
        item
        for item in new_items
        if _has_explicit_id(item, spec) and not (is_report and item.key in definitions.items_by_key)
    ]
    gated_kind = "criterion" if spec.criteria else "requirement"
    if any(item.kind == gated_kind for item in own_items):
        own_keys = {item.key for item in own_items}
        spec.requirements, spec.criteria = (
            [
                item
                for item in kind_items
                if item.key in own_keys or not _has_explicit_id(item, spec)
            ]
            for kind_items in (spec.requirements, spec.criteria)
        )
        definitions.add_spec(spec)
        if owner is not None:
            owner |= own_keys
        return
    has_unnamed_criteria = any(
        item.kind == "criterion" and not _has_explicit_id(item, spec) for item in new_items
    )
    document.spec = None
    document.is_excluded = has_unnamed_criteria and spec.state == "live" and not is_work_list


def _has_explicit_id(item: Item, spec: Spec) -> bool:
    """Return whether `item` has an id, and not just a number or title, or the id of a task."""
    is_derived = item.implied or spec.dialect == "openspec" or item.key[:1].isdigit()
    is_numbered_heading = spec.dialect == "kiro" and item.kind == "requirement"
    return not (is_derived or is_numbered_heading or re.fullmatch(_CHECK_KEY, item.key))


class _Definitions:
    """The items of the documents that are known to be specs."""

    def __init__(self, specs: Iterable[Spec]) -> None:
        self.items_by_key: dict[str, list[Item]] = {}
        self._directories: set[str] = set()
        self._terms_by_text: dict[str, set[str]] = {}
        self._keys_by_directory: dict[str, set[str]] = {}
        for spec in specs:
            self.add_spec(spec)

    def has_spec_in(self, directory: str) -> bool:
        return directory in self._directories

    def add_spec(self, spec: Spec) -> None:
        self._directories.add(dirname(spec.path))
        for item in spec.items:
            for key in (item.key, *item.aliases):
                self.items_by_key.setdefault(key, []).append(item)
        if has_generic_name(spec.path):
            change = re.match(_OPENSPEC_CHANGE, spec.path)
            directory = change[1] if change else dirname(spec.path)
            keys = self._keys_by_directory.setdefault(directory, set())
            keys |= {*(item.key, *item.aliases) for item in spec.items}

    def find_owner(self, path: str) -> set[str] | None:
        """Return the item keys of the `spec.md` or similar file that `path` accompanies, if any."""
        directory = dirname(path)
        owner = self._keys_by_directory.get(directory)
        return self._keys_by_directory.get(dirname(directory)) if owner is None else owner

    def is_copied(self, item: Item) -> bool:
        """Return whether a spec defines `item` with the same id and the same terms."""
        return any(terms == self._get_terms(item) for terms in self._iter_original_terms(item))

    def is_repeated(self, item: Item, owner: set[str] | None) -> bool:
        """Return whether `item` restates one that a spec defines under the same id."""
        if item.key not in self.items_by_key:
            return False
        if not item.implied and owner and item.key in owner:
            return True
        if not (item.implied or item.title or re.fullmatch(_COMMON_KEY, item.key)):
            return True
        terms = self._get_terms(item)
        return any(_is_similar(terms, original) for original in self._iter_original_terms(item))

    def _iter_original_terms(self, item: Item) -> Iterator[set[str]]:
        return map(self._get_terms, self.items_by_key.get(item.key, [])[:_MAX_COMPARED_ITEMS])

    def _get_terms(self, item: Item) -> set[str]:
        if item.text not in self._terms_by_text:
            self._terms_by_text[item.text] = set(extract_terms(item.text))
        return self._terms_by_text[item.text]


def _is_similar(terms: set[str], original_terms: set[str]) -> bool:
    """Return whether most of `terms`, and each number among them, are in `original_terms`."""
    new_terms = terms - original_terms
    has_enough_terms = len(new_terms) <= (1 - _MIN_SHARED_TERM_RATIO) * len(terms)
    return has_enough_terms and not any(map(str.isdigit, new_terms))
