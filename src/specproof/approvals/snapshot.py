"""The current tests of a spec and their dependencies, in the form that an approval records."""

from collections import Counter
from collections.abc import Container
from typing import Literal, NamedTuple

from specproof.approvals import data_files
from specproof.approvals.schema import ApprovedDefinition, ApprovedTest
from specproof.approvals.spec_drift import get_run_mode
from specproof.model.matrix import TracedSpec, TracedTest
from specproof.symbols.dependency_closure import DependencyClosure
from specproof.symbols.model import Role
from specproof.symbols.scopes import Definition
from specproof.symbols.symbol_table import SymbolTable


class Dependency(NamedTuple):
    """A definition, data file or stored snapshot that a test depends on."""

    path: str
    line: int | None
    name: str
    role: Role | Literal["data"]
    source: str


class TestSnapshot(NamedTuple):
    source: str
    dependencies: list[Dependency]
    incidental_dependencies: set[Dependency]
    """The dependencies whose addition does not invalidate an approval."""


def capture_test(
    table: SymbolTable, test: TracedTest, subclass_names: Container[str] | None = None
) -> TestSnapshot:
    """Return the source and dependencies of `test`.

    `subclass_names`, unless None, restricts the subclasses that are analyzed as running `test`.
    """
    assert test.file and test.source
    test_definition = table.get_test(test.file.path, test.source.start)
    is_required = _collect_definitions(table, test_definition, subclass_names)
    definitions = sorted(
        is_required,
        key=lambda definition: (definition.path, definition.symbol.line, definition.qualified_name),
    )
    dependencies: list[Dependency] = []
    incidental_dependencies: set[Dependency] = set()
    for definition in definitions:
        symbol, name = definition.symbol, definition.qualified_name
        dependency = Dependency(definition.path, symbol.line, name, symbol.role, symbol.source)
        dependencies.append(dependency)
        if not is_required[definition]:
            incidental_dependencies.add(dependency)
    referrers = [test_definition, *definitions]
    named_paths = data_files.find_named_files(table, referrers)
    for path in sorted(named_paths | data_files.find_computed_files(table, referrers, named_paths)):
        digest = data_files.hash_data_file(table, path)
        dependency = Dependency(path, None, path.rpartition("/")[2], "data", digest)
        dependencies.append(dependency)
        if path not in named_paths:
            incidental_dependencies.add(dependency)
    for path, name, text in data_files.iter_stored_snapshots(table, test_definition, definitions):
        dependencies.append(Dependency(path, None, name, "data", text))
    return TestSnapshot(test_definition.symbol.source, dependencies, incidental_dependencies)


def record_tests(
    table: SymbolTable, spec: TracedSpec, focused_paths: set[str]
) -> tuple[list[ApprovedTest], list[ApprovedDefinition]]:
    """Return the approval records of the tests linked to `spec`, and of their dependencies."""
    item_ids_by_test: dict[TracedTest, list[str]] = {}
    for traced_item in spec.items:
        for link in traced_item.links:
            if link.test.source:
                item_ids_by_test.setdefault(link.test, []).append(traced_item.item.id)
    table.reset_queries()
    snapshots = {
        test: capture_test(table, test)
        for test in sorted(item_ids_by_test, key=lambda test: test.id)
    }
    definition_ids = _assign_ids({*snapshot.dependencies for snapshot in snapshots.values()})
    tests = [
        ApprovedTest(
            test.id,
            test.path or "",
            item_ids_by_test[test],
            get_run_mode(test, focused_paths),
            snapshot.source.split("\n"),
            [definition_ids[dependency] for dependency in snapshot.dependencies],
        )
        for test, snapshot in snapshots.items()
    ]
    definitions = [
        ApprovedDefinition(definition_id, path, name, role, source.split("\n"))
        for (path, _, name, role, source), definition_id in definition_ids.items()
    ]
    return tests, definitions


def _collect_definitions(
    table: SymbolTable, test: Definition, subclass_names: Container[str] | None
) -> dict[Definition, bool]:
    """Map each definition that `test` depends on to whether it is required, not incidental."""
    subclasses = [
        scope
        for scope in table.find_subclasses(test.scope)
        if scope.owner and (subclass_names is None or scope.owner.qualified_name in subclass_names)
    ]
    is_required: dict[Definition, bool] = {}
    for subclass in (None, *subclasses):
        closure = DependencyClosure(table, test, subclass)
        for definition in closure.list_definitions():
            if not is_required.get(definition):
                is_required[definition] = not closure.is_incidental(definition)
    return {
        definition: required
        for definition, required in is_required.items()
        if not table.get_rules(definition.scope).is_redundant_import(definition.symbol)
    }


def _assign_ids(dependencies: set[Dependency]) -> dict[Dependency, str]:
    """Return the id of each of `dependencies`, in id order, which moving code does not change."""

    def get_sort_key(dependency: Dependency) -> tuple[str, str, int, str]:
        return dependency.path, dependency.name, dependency.line or 0, dependency.source

    counts: Counter[str] = Counter()
    ids = {}
    for dependency in sorted(dependencies, key=get_sort_key):
        base_id = f"{dependency.path}::{dependency.name}"
        counts[base_id] += 1
        ids[dependency] = base_id if counts[base_id] == 1 else f"{base_id}#{counts[base_id]}"
    return ids
