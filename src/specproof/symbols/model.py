"""The symbols that test code is split into."""

from typing import Literal, NamedTuple

from msgspec import Struct

# Not a `type` statement, which would add a definition to the published approval schema.
Role = Literal["test", "block", "class", "setup", "fixture", "named", "method", "import"]
"""How a symbol becomes a dependency of a test.

`block` and `class` contain other symbols. `setup` applies implicitly to its whole scope. `fixture`
is requested by a parameter. `named` and `import` are referenced by name. A `method` is also
reachable through its class, because production code may call it.
"""

type Span = tuple[int, int]
"""A start offset and an end offset, in bytes."""

type Classification = tuple[Role, tuple[str, ...]]
"""The role of a statement, and the names that refer to it."""

WILDCARD_IMPORT = "*"
"""The imported name of an import of every name in a module."""
MODULE_IMPORT = ""
"""The imported name of an import of the module itself."""
UNPARSED_CODE = "unparsed code"
"""The name of an unparsed region that belongs to no other symbol."""
FILE_SCOPE = -1
"""The `Symbol.parent_index` of a top-level symbol."""


class Import(NamedTuple):
    """One imported name. Splitting statements makes their order and grouping irrelevant."""

    bound_name: str
    """The name that it binds, `WILDCARD_IMPORT`, or empty for a side-effect import."""
    statement: str
    """A canonical statement that imports only this name."""
    module: str = ""
    """The argument for `SymbolRules.resolve_import`."""
    imported_name: str = MODULE_IMPORT
    name_parts: tuple[str, ...] = ()
    """The parts of the qualified name, in languages that import by qualified name."""
    is_deferred: bool = False
    """The module is loaded on first use of the name."""


class Symbol(Struct, array_like=True, gc=False):
    """A test, a container, an import or another statement of test code."""

    role: Role
    name: str
    line: int
    source: str
    """The source text without nested symbols. For an import, `Import.statement`."""
    parent_index: int = FILE_SCOPE
    """The index of the enclosing class or block in `FileSymbols.symbols`."""
    bound_names: tuple[str, ...] = ()
    free_names: tuple[str, ...] = ()
    """Identifiers that it uses and does not declare."""
    member_names: tuple[str, ...] = ()
    """Identifiers that follow a member access operator."""
    requested_names: tuple[str, ...] = ()
    """Parameters and annotation values, which may name a fixture or a parameter source."""
    imports: tuple[tuple[str, str], ...] = ()
    """Pairs of `Import.module` and `Import.imported_name`."""
    file_names: tuple[str, ...] = ()
    """String literals that look like the names of data files."""
    test_offset: int = -1
    """For a test, `TestDefinition.start`."""
    is_deferred: bool = False
    """For an import, `Import.is_deferred`."""
    unparsed_regions: tuple[tuple[int, tuple[str, ...]], ...] = ()
    """The line and the tokens of each unparsed region in it, apart from those of nested symbols."""


class FileSymbols(Struct, array_like=True, gc=False):
    language: str
    symbols: list[Symbol]
    package: str = ""
    syntax_error_lines: tuple[int, ...] = ()
