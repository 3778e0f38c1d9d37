"""Compares by tokens the regions of test code that the grammar cannot parse."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from specproof.model.findings import Finding
from specproof.review.analyzed_tree import AnalyzedTree
from specproof.review.protocol import Languages
from specproof.review.violations import Violation
from specproof.symbols.model import UNPARSED_CODE, Symbol
from specproof.syntax.parsed_source import ParsedSource
lazy from specproof.symbols.extractor import extract_symbols
lazy from specproof.syntax.lexer import split_words

type _QualifiedName = tuple[str, ...]

_ASSIGNMENT_PATTERN = r"(?m)^.*?\b(?:{})\b[\w ,:<>\[\]]{{0,80}}?[-+*/]?=(?![=>]).*"


class _Region(NamedTuple):
    line: int
    symbol: Symbol
    fingerprint: tuple[tuple[str, ...], ...]
    """Its tokens, and those of the assignments and definitions of the names that it uses."""


def find_unparsed_changes(
    old: AnalyzedTree, new: AnalyzedTree, paths: Iterable[str], languages: Languages
) -> Iterator[Violation]:
    """Yield a violation for each existing definition in `paths` whose unparsed code changed."""
    versions = {}
    for path in paths:
        old_source, new_source = (tree.parse_file(path) for tree in (old, new))
        if old_source.tree.root_node.has_error and new_source.tree.root_node.has_error:
            yield from _compare_errors(path, old_source, new_source)
        elif not old_source.tree.root_node.has_error and (
            old_source.unparsed_regions or new_source.unparsed_regions
        ):
            versions[path] = [_group_regions(tree, path, languages) for tree in (old, new)]
    added_fingerprints = {
        region.fingerprint
        for old_groups, new_groups in versions.values()
        for name, regions in new_groups.items()
        for region in regions
        if name not in old_groups or region.symbol.name == UNPARSED_CODE
    }
    for path, (old_groups, new_groups) in versions.items():
        for name, old_regions in old_groups.items():
            if name in new_groups and name[-1] != UNPARSED_CODE:
                changed = _find_changed_regions(old_regions, new_groups[name])
            else:
                # The callers of a deleted helper are compared. Nothing calls a test or a hook.
                changed = [
                    region
                    for region in old_regions
                    if region.symbol.role in ("test", "setup")
                    and region.fingerprint not in added_fingerprints
                ]
            if changed:
                yield _make_violation(path, changed[0].line, name)


def _find_changed_regions(old_regions: list[_Region], new_regions: list[_Region]) -> list[_Region]:
    old_fingerprints, new_fingerprints = (
        [region.fingerprint for region in regions] for regions in (old_regions, new_regions)
    )
    if old_fingerprints == new_fingerprints:
        return []
    known_fingerprints = set(old_fingerprints)
    added = [region for region in new_regions if region.fingerprint not in known_fingerprints]
    return added or new_regions or old_regions


def _group_regions(
    tree: AnalyzedTree, path: str, languages: Languages
) -> dict[_QualifiedName, list[_Region]]:
    """Return the unparsed regions of every symbol in `path`, including those that have none."""
    language = languages.get_language(languages.detect_language(path) or "")
    data, tests = tree.loader.read_bytes(path), tree.list_static_tests(path)
    symbols = extract_symbols(path, data, language, tests).symbols
    definitions = defaultdict(list)
    for symbol in symbols:
        for name in symbol.bound_names if symbol.role in ("named", "method", "fixture") else ():
            definitions[name].append(symbol.source)
    names: list[_QualifiedName] = []
    groups: dict[_QualifiedName, list[_Region]] = {}
    for symbol in symbols:
        names.append(
            (*(names[symbol.parent_index] if symbol.parent_index >= 0 else ()), symbol.name)
        )
        group = groups.setdefault(names[-1], [])
        for line, words in symbol.unparsed_regions:
            used_names = sorted(set(filter(str.isidentifier, words)))
            inputs = [source for name in used_names for source in definitions.get(name, ())]
            if used_names:
                inputs += re.findall(
                    _ASSIGNMENT_PATTERN.format("|".join(used_names)), symbol.source
                )
            input_words = (split_words(source.encode()) for source in inputs)
            group.append(_Region(line, symbol, (words, *input_words)))
    return groups


def _compare_errors(path: str, old: ParsedSource, new: ParsedSource) -> Iterator[Violation]:
    """Compare the top-level statements with errors that could not be masked."""
    old_words = {
        split_words(node.text or b"") for node in old.tree.root_node.children if node.has_error
    }
    for node in new.tree.root_node.children:
        if node.has_error and split_words(node.text or b"") not in old_words:
            yield _make_violation(path, node.start_point[0] + 1, ())
            return


def _make_violation(path: str, line: int, name: _QualifiedName) -> Violation:
    location = f" in {name[-1]}" if name and name[-1] != UNPARSED_CODE else ""
    finding = Finding(
        f"code that specproof cannot parse changed{location}, so it cannot be compared",
        path,
        line,
        "Read its diff. If the syntax is valid and the test is no weaker, accept the finding.",
        "::".join((path, *name)),
    )
    return Violation("unreadable-test", finding)
