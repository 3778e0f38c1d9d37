"""Finds changed assertion helpers that are located in production code but only tests import."""

import re
from collections.abc import Iterable

from specproof.project.tree import FileTree
from specproof.review.protocol import Languages, get_review_rules
from specproof.symbolic.source_files import read_if_present

_HELPER_PATH_PATTERN = r"(?i)helper|support|assert|matcher"
"""In a file whose path matches this, a plain `assert` statement counts as a test assertion."""


def find_assertion_libraries(
    trees: Iterable[FileTree], changed_paths: Iterable[str], languages: Languages
) -> list[str]:
    """Return the `changed_paths` outside the test code that are test helpers in any of `trees`."""
    candidate_paths = [
        path
        for path in changed_paths
        if get_review_rules(path, languages).assertion_library_pattern
        and not languages.is_test_code(path)
    ]
    return sorted(
        {
            path
            for tree in trees
            for path in filter(tree.has_path, candidate_paths)
            if _contains_assertions(tree, path, languages)
            and not _is_imported_by_production(tree, path, languages)
        }
    )


def _contains_assertions(tree: FileTree, path: str, languages: Languages) -> bool:
    data = read_if_present(tree, path)
    if re.search(_HELPER_PATH_PATTERN, path) and re.search(rb"(?m)^\s*assert[ .(]", data):
        return True
    return bool(re.search(get_review_rules(path, languages).assertion_library_pattern, data))


def _is_imported_by_production(tree: FileTree, helper_path: str, languages: Languages) -> bool:
    rules = get_review_rules(helper_path, languages)
    language = languages.detect_language(helper_path)
    import_name = rules.get_import_name(helper_path).encode()
    import_regex = re.compile(rules.import_prefix_pattern + re.escape(import_name) + rb"\b")
    contents = (
        read_if_present(tree, path)
        for path in tree.paths
        if path != helper_path
        and languages.detect_language(path) == language
        and not languages.is_test_code(path)
    )
    return any(import_name in data and import_regex.search(data) for data in contents)
