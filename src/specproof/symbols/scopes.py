"""The symbols of a file as a tree of lexical scopes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from specproof.symbols.model import WILDCARD_IMPORT, FileSymbols, Symbol

_CONFIGURATION_ANNOTATION = r"@\w*Configuration\b|\[SetUpFixture"


class LexicalScope:
    """A file, class or block. `owner` is the class or block, and None for a file."""

    def __init__(self, path: str, file_symbols: FileSymbols, owner: Definition | None):
        self.path, self.owner = path, owner
        self.language, self.package = file_symbols.language, file_symbols.package
        self.definitions: list[Definition] = []
        self.by_name: dict[str, list[Definition]] = defaultdict(list)

    @cached_property
    def chain(self) -> list[LexicalScope]:
        """This scope and its enclosing scopes, innermost first."""
        return [self, *(self.owner.scope.chain if self.owner else ())]

    @cached_property
    def implicit_definitions(self) -> list[Definition]:
        """The definitions that affect everything in the scope without being referenced."""
        return [definition for definition in self.definitions if _is_implicit(definition.symbol)]

    @property
    def wildcard_imports(self) -> list[Definition]:
        return self.by_name.get(WILDCARD_IMPORT, [])


class Definition:
    """A symbol in its scope."""

    def __init__(self, symbol: Symbol, scope: LexicalScope):
        self.symbol, self.scope, self.path = symbol, scope, scope.path
        self.body_scope: LexicalScope | None = None
        owner_names = [outer.owner.symbol.name for outer in reversed(scope.chain) if outer.owner]
        self.qualified_name = "::".join([*owner_names, symbol.name])

    def list_with_owners(self) -> list[Definition]:
        """Return this definition and the classes and blocks that enclose it, innermost first."""
        return [self, *(scope.owner for scope in self.scope.chain if scope.owner)]


def walk_scopes(roots: Iterable[LexicalScope]) -> Iterator[LexicalScope]:
    """Yield `roots` and every scope nested in them, breadth first."""
    queue = list(roots)
    for scope in queue:
        queue += [child.body_scope for child in scope.definitions if child.body_scope]
        yield scope


def _is_implicit(symbol: Symbol) -> bool:
    if symbol.role == "class":
        return bool(re.search(_CONFIGURATION_ANNOTATION, symbol.source))
    return symbol.role == "setup" or symbol.bound_names == ("",)
