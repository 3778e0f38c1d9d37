"""The test code that a test depends on: containers, setup, helpers, fixtures, constants, imports.

Names are resolved through scopes, base classes and files. An ambiguous name resolves to all of its
candidates.
"""

import re
from collections.abc import Iterable

from specproof.symbols.model import WILDCARD_IMPORT, Role
from specproof.symbols.scopes import Definition, LexicalScope, walk_scopes
from specproof.symbols.symbol_table import SymbolTable

_SELF_RECEIVER = r"\b(?:self|this|cls|base|super(?:\(\))?|[A-Z]\w*)"
_INHERITANCE_CLAUSE = r"\b(?:extends|implements)\b|\bclass\s+\w+\s*(?:[(<]|:\s*\w)"


class DependencyClosure:
    """The transitive dependencies of `test`. `subclass` is the class that inherits and runs it."""

    def __init__(self, table: SymbolTable, test: Definition, subclass: LexicalScope | None = None):
        self._table, self._test = table, test
        self._referenced_names: set[str] = set()
        # The dicts with None values are ordered sets.
        self._dependencies: dict[Definition, None] = {test: None}
        self._worklist = [test]
        self._member_scopes: dict[LexicalScope, None] = {}
        """The scopes whose members are dependencies if their name is referenced."""
        self._test_scopes: set[LexicalScope] = set()
        """The scopes that enclose the test, their base classes, and the setup files."""
        self._fixture_requests: dict[tuple[str, Definition], None] = {}
        enclosing_scopes = [*(subclass.chain if subclass else ()), *test.scope.chain]
        setup_scopes = table.find_setup_scopes(enclosing_scopes[0])
        self._fixture_scopes = list(dict.fromkeys(enclosing_scopes + setup_scopes))
        """The search path for fixtures, nearest first."""
        for scope in list(self._fixture_scopes):
            self._add_test_scope(scope)
        for scope in self._fixture_scopes if subclass else ():
            if scope.owner:  # A subclass may override the test.
                self._add_dependencies(scope.by_name.get(test.symbol.name, ()))
        self._add_dependencies(table.find_external_hooks(test))
        while self._worklist:
            while self._worklist:
                self._visit_definition(self._worklist.pop())
            self._resolve_members()
            self._resolve_fixtures()
        del self._dependencies[test]

    def list_definitions(self) -> list[Definition]:
        """Return the dependencies, without the imports that only alias other test code."""
        return [
            definition
            for definition in self._dependencies
            if not self._table.resolve_references(definition).is_alias
        ]

    def is_incidental(self, definition: Definition) -> bool:
        """Return whether `definition` is an uncalled method that cannot override another."""
        symbol, owner = definition.symbol, definition.scope.owner
        if symbol.role != "method":
            return False
        if not (owner and definition.scope in self._test_scopes):
            may_override = owner and owner.symbol.free_names
            return not may_override and symbol.name not in self._referenced_names
        # Unless the test's class inherits, `api.get()` cannot call the `get` of that class.
        call = re.compile(rf"(?:(?<![.\w])|{_SELF_RECEIVER}\s*\.\s*){re.escape(symbol.name)}\b")
        callers = (other for other in (self._test, *self._dependencies) if other is not definition)
        return not (
            re.search(_INHERITANCE_CLAUSE, owner.symbol.source)
            or any(call.search(caller.symbol.source) for caller in callers)
        )

    def _add_dependencies(self, definitions: Iterable[Definition]) -> None:
        for definition in definitions:
            if definition not in self._dependencies:
                self._dependencies[definition] = None
                self._worklist.append(definition)

    def _add_implicit_dependencies(self, scope: LexicalScope) -> None:
        self._add_dependencies(scope.implicit_definitions + scope.wildcard_imports)

    def _add_test_scope(self, scope: LexicalScope) -> None:
        """Add `scope` and its base classes. Their members are dependencies only if referenced."""
        self._test_scopes.add(scope)
        self._add_implicit_dependencies(scope)
        if not scope.owner:
            self._add_dependencies(self._table.find_import_side_effects(scope))
            is_other_file = scope.path != self._fixture_scopes[0].path
            if is_other_file and self._table.get_rules(scope).has_global_setup_files:
                self._member_scopes[scope] = None
            return
        self._member_scopes[scope] = None
        stack, visited_imports = [scope.owner], set()
        self._add_dependencies(stack)
        while stack and scope.owner.symbol.role == "class":
            for target in self._table.resolve_references(stack.pop()).definitions:
                if target.symbol.role == "import" and target not in visited_imports:
                    visited_imports.add(target)
                    stack.append(target)
                elif target.body_scope and target.body_scope not in self._test_scopes:
                    container_count = sum(bool(other.owner) for other in self._fixture_scopes)
                    self._fixture_scopes.insert(container_count, target.body_scope)
                    self._add_test_scope(target.body_scope)

    def _visit_definition(self, definition: Definition) -> None:
        """Add the direct dependencies of `definition`."""
        symbol, rules = definition.symbol, self._table.get_rules(definition.scope)
        references = self._table.resolve_references(definition)
        self._add_dependencies(references.definitions)
        test_names = symbol.bound_names if symbol.role == "test" else ()
        self._referenced_names.update(
            symbol.free_names, symbol.member_names, symbol.requested_names, test_names
        )
        if symbol.role in ("test", "fixture", "setup", "class"):
            requests = ((name, definition) for name in symbol.requested_names)
            self._fixture_requests.update(dict.fromkeys(requests))
        for scope in definition.scope.chain:
            self._add_implicit_dependencies(scope)
            self._add_dependencies([scope.owner] if scope.owner else [])
        for scope in references.opened_modules:
            self._member_scopes[scope] = None
            self._add_implicit_dependencies(scope)
            provides_fixtures = symbol.name == WILDCARD_IMPORT or rules.is_plugin_list(symbol)
            if provides_fixtures and scope not in self._fixture_scopes:
                self._fixture_scopes.append(scope)
        if rules.allows_test_rebinding and symbol.role in ("test", "class"):
            bindings = definition.scope.by_name.get(symbol.name, [])
            self._add_dependencies(other for other in bindings if other.symbol.role != "test")
        if definition.body_scope and definition.body_scope not in self._test_scopes:
            self._add_container_body(definition.body_scope, symbol.role)
        elif definition.body_scope and symbol.role == "block" and symbol.bound_names:
            self._add_dependencies(_find_callers(definition))

    def _add_container_body(self, scope: LexicalScope, container_role: Role) -> None:
        """Add the methods of a referenced class, or the rows of a referenced table."""
        self._member_scopes[scope] = None
        self._add_dependencies(scope.implicit_definitions)
        member_role = "method" if container_role == "class" else "test"
        self._add_dependencies(
            member for member in scope.definitions if member.symbol.role == member_role
        )

    def _resolve_members(self) -> None:
        for scope in self._member_scopes:
            for name in sorted(self._referenced_names & scope.by_name.keys()):
                self._add_dependencies(
                    member
                    for member in scope.by_name[name]
                    if member.symbol.role not in ("fixture", "test")
                )

    def _resolve_fixtures(self) -> None:
        """Add the nearest fixture for each request. An overriding fixture gets the next one."""
        for name, requester in self._fixture_requests:
            scopes = self._fixture_scopes
            if name in requester.symbol.bound_names and requester.scope in scopes:
                scopes = scopes[scopes.index(requester.scope) + 1 :]
            for scope in scopes:
                candidates = [
                    candidate
                    for candidate in scope.by_name.get(name, ())
                    if candidate.symbol.role not in ("method", "test")
                ]
                if candidates:
                    self._add_dependencies(candidates)
                    if any(candidate.symbol.role == "fixture" for candidate in candidates):
                        break


def _find_callers(function: Definition) -> list[Definition]:
    """Return the anonymous statements that call `function`, which defines tests, in its file."""
    return [
        definition
        for scope in walk_scopes(function.scope.chain[-1:])
        for definition in scope.definitions
        if function.symbol.name in definition.symbol.free_names
        and definition.symbol.role != "test"
        and not definition.symbol.bound_names
    ]
