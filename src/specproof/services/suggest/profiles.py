"""The terms of tests and items, which `suggest` compares."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from specproof.model.matrix import TracedItem, TracedSpec, TracedTest
from specproof.project.tree import FileTree
from specproof.services.suggest.related_documents import find_citing_passages
from specproof.services.suggest.tfidf import TermWeights, add_terms
from specproof.text.tokenizer import extract_term_set, extract_terms, make_bigrams

_MAX_BODY_BYTES = 3000
_NAME_WEIGHT = 3
_TITLE_WEIGHT = 0.5
_REQUIREMENT_WEIGHT = 0.3
_SPEC_KEY_WEIGHT = 0.5
_OUTCOME_KEYWORD = re.compile(r"\b(?:[Tt]hen|THEN|SHALL|shall|MUST)\b")
_NEGATIVE_TERMS = frozenset(
    extract_terms(
        """no not never without missing invalid error fail failure reject refuse deny denied throw
        raise unknown empty absent nonexistent cannot unsupported malformed disabled
        false corrupt"""
    )
)


class ItemProfile(Struct, gc=False):
    item: TracedItem
    weights: TermWeights
    """Of its own text, its requirement and the passages that cite it."""
    terms: set[str]
    """Of its own title and text."""
    title_terms: set[str]
    outcome_terms: set[str]
    """Of the text after its last `then` or `shall`."""
    key_terms: set[str]
    """Of its spec's key."""
    is_negative: bool
    """It describes a failure or an absence."""


class TestProfile(Struct, gc=False):
    test: TracedTest
    weights: TermWeights
    name_terms: set[str]
    """Of its name and title, without those of its containers."""
    context_terms: set[str]
    """Of its path and containers."""
    is_negative: bool


def iter_item_profiles(tree: FileTree, spec: TracedSpec) -> Iterator[ItemProfile]:
    if spec.spec.state == "archived":
        return
    passages = find_citing_passages(tree, spec)
    key_terms = {term for term in extract_terms(spec.spec.key) if not term.isdigit()}
    requirement_terms = {
        criterion: terms
        for requirement in spec.requirements
        if (terms := extract_term_set(f"{requirement.item.title} {requirement.item.text}"))
        for criterion in requirement.criteria
    }
    for traced in spec.items:
        item = traced.item
        # A tag on a story, or on an ungated requirement that has criteria, would close no gap.
        is_heading = item.kind in ("story", "group") or (traced.criteria and not traced.gated)
        if is_heading or item.removed:
            continue
        words, title_terms = (
            extract_terms(f"{item.title} {item.text}"),
            extract_term_set(item.title),
        )
        weights: TermWeights = {}
        add_terms(weights, {*words}, 1)
        add_terms(weights, {*make_bigrams(words)}, 0.5)
        add_terms(weights, title_terms, _TITLE_WEIGHT)
        add_terms(weights, extract_term_set(" ".join(passages.get(traced, ()))), 0.7)
        add_terms(weights, requirement_terms.get(traced, ()), _REQUIREMENT_WEIGHT)
        add_terms(weights, key_terms, _SPEC_KEY_WEIGHT)
        is_negative = not _NEGATIVE_TERMS.isdisjoint(words)
        outcome_terms = extract_term_set(_OUTCOME_KEYWORD.split(item.text)[-1])
        yield ItemProfile(
            traced, weights, {*words}, title_terms, outcome_terms, key_terms, is_negative
        )


def iter_test_profiles(tree: FileTree, tests: list[TracedTest]) -> Iterator[TestProfile]:
    for file, file_tests in groupby(tests, attrgetter("file")):
        data = tree.read_bytes(file.path)
        directory, file_name = posixpath.split(file.path)
        path_text = f"{posixpath.basename(directory)} {file_name.partition('.')[0]}"
        for test in file_tests:
            source = test.source
            assert source is not None
            end = min(source.end, source.start + _MAX_BODY_BYTES)
            body = data[source.start : end].decode(errors="replace")
            comments = [tag_text.text for tag_text in source.tag_texts if tag_text.place != "body"]
            container_texts = [
                *(container.name, *(tag_text.text for tag_text in container.tag_texts))
                for container in file.get_enclosing_containers(source)
            ]
            if source.parent >= 0:
                container_texts.append(file.tests[source.parent].name)
            name_words = extract_terms(f"{source.name} {source.display_name}")
            words = name_words + extract_terms(" ".join(comments))
            name_terms, phrases = {*name_words}, {*make_bigrams(words)}
            context_terms = extract_term_set(" ".join([path_text, *container_texts]))
            weights: TermWeights = dict.fromkeys(extract_term_set(body), 1)
            add_terms(weights, context_terms, 1.5)
            add_terms(weights, {*words}, _NAME_WEIGHT)
            add_terms(weights, name_terms, 1)
            add_terms(weights, phrases, _NAME_WEIGHT / 2)
            is_negative = not _NEGATIVE_TERMS.isdisjoint(name_terms)
            yield TestProfile(test, weights, name_terms, context_terms, is_negative)
