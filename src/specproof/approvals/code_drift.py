"""Detection of changes to approved tests and to the test code that they depend on."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from specproof.approvals.code_equality import is_same_code
from specproof.approvals.schema import Approval, ApprovedTest
from specproof.approvals.snapshot import Dependency, TestSnapshot, capture_test
from specproof.approvals.spec_drift import Drift
from specproof.model.matrix import TracedTest
from specproof.symbols.model import WILDCARD_IMPORT
from specproof.symbols.protocol import SymbolLanguages, SymbolRules
from specproof.symbols.symbol_table import SymbolTable
from specproof.text.formatting import format_count

type DependencyChange = tuple[Dependency | None, Dependency | None]
"""The approved and the current version of a dependency. None means that it is absent."""

_NOUN_BY_ROLE = frozendict({
    "class": "class", "block": "block", "setup": "setup", "fixture": "fixture",
    "import": "import", "data": "test data", "test": "test",
})  # fmt: skip
_INITIALIZER_NAME = "init"


def find_code_drift(
    table: SymbolTable, approval: Approval, current_tests: dict[str, TracedTest]
) -> Iterator[Drift]:
    """Yield the code changes since `approval`. `current_tests` is keyed by approved test id."""
    test_pairs = [(old, current_tests[old.id]) for old in approval.tests if old.id in current_tests]
    approved_dependencies = {
        definition.id: Dependency(
            definition.path, None, definition.name, definition.role, "\n".join(definition.source)
        )
        for definition in approval.definitions
    }
    approved_names = {definition.name for definition in approval.definitions}
    tests_by_change: dict[DependencyChange, list[ApprovedTest]] = defaultdict(list)
    source_paths = {test.path for _, test in test_pairs if test.path}
    for old, test in test_pairs:
        snapshot = capture_test(table, test, approved_names)
        path, old_source = test.path or old.path, "\n".join(old.source)
        if not is_same_code(path, old_source, snapshot.source, table.languages):
            message = f"{test.name} changed after approval"
            yield Drift(
                "test", old.id, message, path, test.line, old_source, snapshot.source, old.covers
            )
        old_dependencies = [approved_dependencies[definition_id] for definition_id in old.uses]
        for change in _diff_dependencies(old_dependencies, snapshot, table.languages):
            tests_by_change[change].append(old)
        source_paths.update(
            dependency.path for dependency in snapshot.dependencies if dependency.role != "data"
        )
    for change, tests in tests_by_change.items():
        yield _make_dependency_drift(change, tests)
    source_paths.update(old.path for old in approval.tests if table.tree.has_path(old.path))
    yield from find_syntax_errors(table, source_paths)


def find_syntax_errors(table: SymbolTable, paths: set[str]) -> Iterator[Drift]:
    """Yield a drift for the first syntax error of each file in `paths`."""
    for path in sorted(paths):
        for line in table.get_syntax_error_lines(path)[:1]:
            message = f"{path} has a syntax error, so its test code cannot be verified"
            yield Drift("syntax", path, message, path, line)


def _diff_dependencies(
    old_dependencies: list[Dependency], snapshot: TestSnapshot, languages: SymbolLanguages
) -> Iterator[DependencyChange]:
    """Yield the changes from `old_dependencies` to `snapshot`, pairing by name across files."""
    new_dependencies = snapshot.dependencies
    if [(old.name, old.source) for old in old_dependencies] == [
        (new.name, new.source) for new in new_dependencies
    ]:
        return
    old_wildcards, new_wildcards = (
        {dependency.source for dependency in dependencies if dependency.name == WILDCARD_IMPORT}
        for dependencies in (old_dependencies, new_dependencies)
    )
    # A wildcard that is replaced by another may resolve its names to other classes.
    may_remove_wildcard = new_wildcards <= old_wildcards
    old_by_name = _group_by_name(
        old
        for old in old_dependencies
        if not _is_regrouped_import(old, new_wildcards, may_remove_wildcard, languages)
    )
    new_by_name = _group_by_name(
        new
        for new in new_dependencies
        if not _is_regrouped_import(new, old_wildcards, True, languages)
    )
    for name in old_by_name | new_by_name:
        for old, new in _diff_group(old_by_name[name], new_by_name[name], languages):
            if old or new not in snapshot.incidental_dependencies:
                yield old, new


def _group_by_name(dependencies: Iterator[Dependency]) -> dict[str, list[Dependency]]:
    """Group `dependencies` by name, dropping the repetitions of imports and initializers."""
    groups: dict[str, list[Dependency]] = defaultdict(list)
    for dependency in dependencies:
        group = groups[dependency.name]
        is_idempotent = dependency.role == "import" or dependency.name == _INITIALIZER_NAME
        if not (is_idempotent and any(other.source == dependency.source for other in group)):
            group.append(dependency)
    return groups


def _is_regrouped_import(
    dependency: Dependency,
    other_wildcards: set[str],
    allows_unmatched_wildcard: bool,
    languages: SymbolLanguages,
) -> bool:
    """Return whether `dependency` is an import that an IDE folded into `a.b.*` or out of it.

    `other_wildcards` has the wildcard imports on the other side of the comparison.
    """
    if dependency.role != "import":
        return False
    if not _get_rules(dependency.path, languages).has_non_shadowing_wildcards:
        return False
    if dependency.name == WILDCARD_IMPORT:
        return allows_unmatched_wildcard and dependency.source not in other_wildcards
    return f"{dependency.source.rpartition('.')[0]}.*" in other_wildcards


def _diff_group(
    old_group: list[Dependency], new_group: list[Dependency], languages: SymbolLanguages
) -> Iterator[DependencyChange]:
    """Yield the changes from `old_group` to `new_group`, whose dependencies all have one name."""

    def is_unchanged(old: Dependency, new: Dependency) -> bool:
        is_verbatim = "import" in (old.role, new.role) or "data" in (old.role, new.role)
        return old.source == new.source or (
            not is_verbatim and is_same_code(new.path, old.source, new.source, languages)
        )

    if (
        len({old.path for old in old_group}) == len({new.path for new in new_group}) == 1
        and len(old_group) == len(new_group)
        and new_group[0].role != "import"
        and _get_rules(new_group[0].path, languages).has_ordered_definitions
    ):
        pairs = zip(old_group, new_group, strict=True)
        yield from ((old, new) for old, new in pairs if not is_unchanged(old, new))
        return
    removed, added = [], list(new_group)
    for old in old_group:
        if counterpart := next((new for new in added if is_unchanged(old, new)), None):
            added.remove(counterpart)
        else:
            removed.append(old)
    yield from zip_longest(removed, added)


def _get_rules(path: str, languages: SymbolLanguages) -> SymbolRules:
    language = languages.detect_language(path)
    return languages.get_language(language).symbols if language else SymbolRules()


def _make_dependency_drift(change: DependencyChange, tests: list[ApprovedTest]) -> Drift:
    old, new = change
    dependency = new or old
    assert dependency
    action = (
        "changed" if old and new else "became a dependency" if new else "ceased to be a dependency"
    )
    noun = _NOUN_BY_ROLE.get(dependency.role, "definition")
    short_name = dependency.name.rpartition("::")[2]
    return Drift(
        "support",
        f"{dependency.path}::{dependency.name}",
        f"{noun} `{short_name}` {action} after approval, for {format_count(len(tests), 'test')}",
        dependency.path,
        dependency.line,
        old.source if old else "",
        new.source if new else "",
        list(dict.fromkeys([*test.covers for test in tests])),
        [test.id for test in tests],
    )
