"""Assigns a unique id to each test definition."""

from specproof.model.matrix import TracedTest
from specproof.model.sources import WILDCARD, SourceFile


def collect_tests(files: list[SourceFile]) -> list[TracedTest]:
    """Return a traced test for each definition in `files`, subtests included, in source order."""
    tests: list[TracedTest] = []
    for file in files:
        prefixes = _build_block_prefixes(file)
        file_start = len(tests)
        id_counts: dict[str, int] = {}
        for test in file.tests:
            name = test.name.replace(WILDCARD, "…")
            if test.parent < 0:
                test_id = prefixes[test.container_index] + name
            else:
                test_id = f"{tests[file_start + test.parent].id}::{name}"
            if test_id in id_counts:
                test_id = _make_unique_id(test_id, id_counts)
            id_counts[test_id] = 1
            if not name.strip("… "):
                name = f"test at line {test.line}"
            tests.append(TracedTest(test_id, name, file, test))
    return tests


def _build_block_prefixes(file: SourceFile) -> dict[int, str]:
    """Return the id prefix of the tests in each block, by block index; -1 is the top level."""
    prefixes = {-1: f"{file.path}::"}
    for index, block in enumerate(file.containers):
        prefixes[index] = f"{prefixes[block.parent]}{block.name.replace(WILDCARD, '…')}::"
    return prefixes


def _make_unique_id(test_id: str, id_counts: dict[str, int]) -> str:
    """Return `test_id` with the next unused ordinal. Unlike a line number, that survives edits."""
    while True:
        id_counts[test_id] += 1
        if (numbered_id := f"{test_id} ({id_counts[test_id]})") not in id_counts:
            return numbered_id
