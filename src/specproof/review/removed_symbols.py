"""Finds the production symbol that an assertion tested and that the change removes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from specproof.review.assertion_index import get_subject
from specproof.review.declarations import Declaration, list_declarations, list_fields
from specproof.review.impact_analysis import ImpactAnalysis
from specproof.review.protocol import find_semantics, get_review_rules
from specproof.review.support_definitions import extract_identifiers
from specproof.review.value_tokens import list_words
from specproof.symbolic import terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import Assertion
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.symbolic.terms import Term
from specproof.text.paths import get_parent_directory

_DECLARED_NAME_PATTERN = (
    r"(?m)\b(?:def|func|function\*?|class|type|interface|enum|record) +(?:\([^)\n]*\) *)?(\w+)"
    r"|^(?:export )?(?:const |let |var )?(\w+)(?::[^=\n]{0,200})? = "
    r"|^[ \t]+(?:[\w<>\[\],.?]+ ){0,8}(\w+)\([^;\n]{0,300}\{$"
)
"""Finds declarations in the whole project faster than a parser, at the cost of some extra names."""
_MIN_RENAMED_LINE_FRACTION = 0.8
_WRAPPING_OPS = frozenset({TermOp.THROWN, TermOp.RESULT, TermOp.WARNED, TermOp.NEW, TermOp.EACH})


class RemovedSymbol(NamedTuple):
    name: str
    path: str
    is_field: bool = False


class RemovedSymbols:
    def __init__(self, impact: ImpactAnalysis) -> None:
        self._impact = impact
        self._get_titular_symbol = cache(self._find_titular_symbol)
        self._get_test_file_words = cache(
            lambda path: extract_identifiers(impact.old.loader.read_text(path))
        )

    def find_accessed_symbol(self, value: Term, test: SymbolicTest) -> RemovedSymbol | None:
        """Return the removed symbol that `value` is the result or a member of."""
        access_path = get_access_path(value)
        while access_path[-1].op in _WRAPPING_OPS and access_path[-1].args:
            access_path += get_access_path(access_path[-1].args[0])
        owner_names: list[str] = []
        for part in reversed(access_path):
            name = part.text.rpartition(".")[2]
            if part.op in (TermOp.NAME, TermOp.ATTR, TermOp.DICT, TermOp.NEW):
                for symbol in self._candidates_by_name.get(name, ()):
                    is_member = part.op is TermOp.ATTR
                    may_be_symbol = (
                        self._has_project_owner(symbol, owner_names)
                        if is_member
                        else not symbol.is_field
                    )
                    if may_be_symbol and self._is_removed_for_test(symbol, test):
                        return symbol
                owner_names.append(name)
        return None

    def _has_project_owner(self, symbol: RemovedSymbol, owner_names: list[str]) -> bool:
        """Return whether the member is the project's, unlike `run` in `subprocess.run`."""
        module_names = extract_identifiers(symbol.path)
        return any(name in module_names or name in self._declared_names for name in owner_names)

    def find_tested_symbol(self, assertion: Assertion, test: SymbolicTest) -> RemovedSymbol | None:
        """Return the removed symbol whose result or effect `assertion` observed.

        A removed function that only built the input of remaining code was not under test.
        """
        if not self._candidates_by_name:
            return None
        subject = get_subject(assertion)
        if symbol := self.find_accessed_symbol(subject, test) or self._get_titular_symbol(test):
            return symbol
        calls = [
            call
            for call in test.summary.assertions
            if call.is_implicit
            and call.call_index <= assertion.call_index
            and call.parameter_set.value in (assertion.parameter_set.value, terms.NULL)
        ]
        # The last call of production code is the action. Later calls only inspect its outcome.
        for call in reversed(calls):
            if symbol := self.find_accessed_symbol(get_subject(call), test):
                return symbol
            if self._is_remaining_code(get_subject(call)):
                return None
        # With no such call, a framework received the symbol, as in `render(<Banner />)`.
        own_names = extract_identifiers(test.source_text)
        parts = terms.iter_subterms(subject, *map(get_subject, calls))
        symbols = (
            self.find_accessed_symbol(part, test)
            for part in parts
            if part.text in own_names and terms.get_dotted_name(part)
        )
        return next(filter(None, symbols), None) or self._find_package_symbol(test)

    def _find_titular_symbol(self, test: SymbolicTest) -> RemovedSymbol | None:
        """Return a removed symbol that `test` calls and is named after."""
        title_words = set(list_words(test.names[-1]))
        for call in test.summary.calls:
            if symbol := self.find_accessed_symbol(call, test):
                words = list_words(symbol.name)
                # The first word is usually a verb.
                if len(words) > 2 and title_words.issuperset(words[1:]):
                    return symbol
                if words and title_words.issuperset(words):
                    return symbol
        return None

    def _find_package_symbol(self, test: SymbolicTest) -> RemovedSymbol | None:
        """Return a symbol of the package that was deleted with `test`, which ran it as a whole."""
        return self._symbols_by_deleted_root.get(self._impact.new.find_deleted_root(test.path))

    @cached_property
    def _symbols_by_deleted_root(self) -> dict[str, RemovedSymbol]:
        return {
            root: symbol._replace(name=root)
            for symbols in self._candidates_by_name.values()
            for symbol in symbols
            if not symbol.is_field and (root := self._impact.new.find_deleted_root(symbol.path))
        }

    def _is_remaining_code(self, call: Term) -> bool:
        callee = call.args[0] if call.op is TermOp.CALL else call
        root = get_access_path(callee)[-1]
        is_project_member = bool(terms.get_dotted_name(callee)) or root.text in self._declared_names
        return is_project_member and callee.text in self._declared_names

    def _is_removed_for_test(self, symbol: RemovedSymbol, test: SymbolicTest) -> bool:
        """Return whether `test` cannot mean another declaration with the name of `symbol`."""
        if symbol.is_field:
            return symbol.name not in self._used_names
        if symbol.name not in self._declared_names:
            return True
        rules = get_review_rules(symbol.path, self._impact.languages)
        if rules.is_directory_private(test.path):
            directory = get_parent_directory(symbol.path)
            is_in_package = directory == get_parent_directory(test.path)
            return is_in_package and symbol.name not in self._names_by_directory[directory]
        return rules.get_import_name(symbol.path) in self._get_test_file_words(test.path)

    @cached_property
    def _remaining_texts(self) -> dict[str, str]:
        new, languages = self._impact.new, self._impact.languages
        return {
            path: new.loader.read_text(path)
            for path in new.tree.paths
            if find_semantics(path, languages) and not languages.is_test_code(path)
        }

    @cached_property
    def _names_by_directory(self) -> dict[str, set[str]]:
        names_by_directory: dict[str, set[str]] = defaultdict(set)
        for path, text in self._remaining_texts.items():
            names = map("".join, re.findall(_DECLARED_NAME_PATTERN, text))
            names_by_directory[get_parent_directory(path)].update(names)
        return names_by_directory

    @cached_property
    def _declared_names(self) -> set[str]:
        """The names that the new production code declares."""
        return {*names for names in self._names_by_directory.values()}

    @cached_property
    def _used_names(self) -> set[str]:
        return {*extract_identifiers(text) for text in self._remaining_texts.values()}

    @cached_property
    def _candidates_by_name(self) -> dict[str, list[RemovedSymbol]]:
        """The declarations that left their file, and were neither moved nor renamed."""
        removed, added = [], []
        for path in self._impact.production_paths:
            old, new = (
                {(declaration.name, is_field): declaration for declaration, is_field in entries}
                for entries in (self._iter_entries(path, is_new) for is_new in (False, True))
            )
            used_names = extract_identifiers(self._impact.new.loader.read_text(path))
            removed += [
                (RemovedSymbol(name, path, is_field), declaration)
                for (name, is_field), declaration in old.items()
                if name not in used_names
            ]
            added += [(key[1], declaration) for key, declaration in new.items() if key not in old]
        added_names = {declaration.name for is_field, declaration in added if not is_field}
        added_lines = {*_list_anonymous_lines(declaration) for _, declaration in added}
        candidates = defaultdict(list)
        for symbol, declaration in removed:
            lines = _list_anonymous_lines(declaration)
            retained_count = sum(line in added_lines for line in lines)
            is_renamed = lines and retained_count >= _MIN_RENAMED_LINE_FRACTION * len(lines)
            if symbol.name not in added_names and not is_renamed:
                candidates[symbol.name].append(symbol)
        return candidates

    def _iter_entries(self, path: str, is_new: bool) -> Iterator[tuple[Declaration, bool]]:
        """Yield each declaration in one revision of `path`, and whether it is a field."""
        tree = self._impact.new if is_new else self._impact.old
        yield from ((declaration, False) for declaration in list_declarations(tree, path))
        yield from ((field, True) for field in list_fields(tree.loader.read_text(path)))


def _list_anonymous_lines(declaration: Declaration) -> list[str]:
    """List the lines of `declaration` without its name, to recognize it after a rename."""
    text = re.sub(rf"\b{declaration.name}\b", "", declaration.text)
    return ["".join(line.split()) for line in text.splitlines() if re.search(r"\w", line)]
