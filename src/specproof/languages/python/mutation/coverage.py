"""Finds the tests that execute a mutant."""

from collections.abc import Iterable
from functools import cache

from specproof.languages.python.mutation.executions import ParsedModule
from specproof.languages.python.mutation.generator import Branch, Reach
from specproof.languages.python.mutation.plugin.protocol import TestRecord

_NEARBY_LINES = 20
_TESTS_PER_PATH = 3
_SAMPLE_STRIDE = 12


class CoverageIndex:
    """A set of tests is a bit mask of their indexes in `records`. Only passed tests count."""

    def __init__(self, records: list[TestRecord], modules: dict[str, ParsedModule]) -> None:
        self._modules = modules
        self._mask_by_line: dict[str, dict[int, int]] = {}
        self._mask_by_branch: dict[tuple[str, Branch], int] = {}
        for index, record in enumerate(records):
            if record["outcome"] == "passed":
                self._add_record(record, 1 << index)
        self._mask_by_term: dict[str, int] = {}
        for path, module in modules.items():
            for line, mask in self._mask_by_line.get(path, {}).items():
                for term in module.terms.get(module.first_lines.get(line, line), ()):
                    self._mask_by_term[term] = self._mask_by_term.get(term, 0) | mask
        self._get_ids = cache(_list_ids)
        self._get_name_mask = cache(self._compute_name_mask)

    def _add_record(self, record: TestRecord, mask: int) -> None:
        for path, lines in record["lines"].items():
            masks = self._mask_by_line.setdefault(path, {})
            for line in lines:
                masks[line] = masks.get(line, 0) | mask
        for path, branches in record["branches"].items():
            for line, column, value in branches:
                key = (path, (line, column, value))
                self._mask_by_branch[key] = self._mask_by_branch.get(key, 0) | mask

    def find_tests(self, path: str, reach: Reach) -> tuple[str, ...]:
        """Return the ids of the tests that satisfy `reach` in the module at `path`."""
        if reach.name:
            return self._get_ids(self._get_name_mask(path, reach.name))
        masks = self._mask_by_line.get(path, {})
        mask = _merge_masks(masks.get(line, 0) for line in reach.lines)
        for branch in reach.branches:
            mask &= self._mask_by_branch.get((path, branch), 0)
        return self._get_ids(mask)

    def rank_tests(self, path: str, line: int, test_indexes: list[int]) -> list[int]:
        """Sort `test_indexes` with the likeliest killers first: those on rare paths near `line`."""
        remaining = _merge_masks(1 << index for index in test_indexes)
        masks = self._mask_by_line.get(path, {})
        lines = range(line - _NEARBY_LINES, line + _NEARBY_LINES)
        groups = sorted({masks.get(nearby, 0) & remaining for nearby in lines}, key=int.bit_count)
        first_indexes = []
        for group in groups * _TESTS_PER_PATH:
            if candidates := group & remaining:
                first_indexes.append(candidates.bit_length() - 1)
                remaining ^= 1 << first_indexes[-1]
        # Neighbouring tests are often cases of one function, which pass or fail together.
        others = [index for index in test_indexes if remaining >> index & 1]
        return list(dict.fromkeys((*first_indexes, *others[::_SAMPLE_STRIDE], *others)))

    def _compute_name_mask(self, path: str, name: str) -> int:
        """Return the tests that use the module or class attribute `name`, defined at `path`."""
        mask = self._mask_by_term.get(name.casefold(), 0)
        if name.isupper():
            return mask
        # A lower-case name is common, so the test must also use the defining module.
        module_masks = self._mask_by_line.get(path, {}).values()
        class_masks = (self._mask_by_term.get(name, 0) for name in self._modules[path].class_terms)
        return mask & _merge_masks((*module_masks, *class_masks))


def _merge_masks(masks: Iterable[int]) -> int:
    union = 0
    for mask in masks:
        union |= mask
    return union


def _list_ids(mask: int) -> tuple[str, ...]:
    return tuple(str(index) for index, bit in enumerate(reversed(f"{mask:b}")) if bit == "1")
