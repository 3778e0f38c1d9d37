"""The language facet that symbol extraction and approvals consume.

A `check` with unchanged approvals loads this module and each `languages/NAME/symbols.py`, so
they import everything that involves parsing lazily.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

lazy from tree_sitter import Node

from specproof.model.languages import LanguageRegistry
from specproof.model.sources import SourceFile
from specproof.symbols.file_index import FileIndex, iter_ancestor_directories
from specproof.symbols.model import Classification, FileSymbols, Import, Symbol
lazy from specproof.discovery.protocol import TestDiscovery
lazy from specproof.symbols import roles
lazy from specproof.symbols.declarations import find_declared_identifiers
lazy from specproof.symbols.imports import parse_qualified_imports
lazy from specproof.symbols.scopes import Definition, LexicalScope
lazy from specproof.syntax.nodes import get_node_text
lazy from specproof.syntax.parser import Grammar
lazy from specproof.syntax.tokens import TokenRules

type HookFinder = Callable[[Definition], list[Definition]]
"""Returns the definitions in other files that implicitly affect a test."""

CLASS_BODY_WRAPPER = "class W {\n%s\n}"


class SnapshotFormat(NamedTuple):
    """The format of the files in a `__snapshots__` directory."""

    file_name_template: str
    """A format string over the `name` and `stem` of the test file."""
    entry_pattern: str
    """Matches one snapshot. Group 1 is its name."""


class SymbolLookup(Protocol):
    """The part of `SymbolTable` that a language's name resolution may query."""

    @property
    def file_index(self) -> FileIndex: ...

    def read_file(self, path: str) -> bytes: ...

    def get_file_scopes(self, paths: list[str]) -> list[LexicalScope]: ...

    def get_package_definitions(
        self, language: str, directory: str | None = None
    ) -> Mapping[str, list[Definition]]: ...

    def list_source_paths(self, excluded_language: str) -> list[str]: ...


class SymbolRules:
    """The default rules. A language overrides only what differs."""

    # Files
    setup_file_pattern = ""
    """Matches the end of a conventional setup file's path. It applies below the unmatched part."""
    scans_for_support_files = False
    """Call `find_support_files` for the language's other files, and for `manifest_names`."""
    manifest_names: tuple[str, ...] = ()
    header_suffixes: tuple[str, ...] = ()
    """Suffixes of files that contain this language but never tests."""
    header_parse_suffix = ""
    """The suffix to append to a header's path to select its grammar."""
    snapshot_format: SnapshotFormat | None = None

    # Extraction
    qualified_import_type = ""
    """The node type of an import by qualified name."""
    inert_statement_pattern = ""
    """Matches the start of a statement that cannot affect a test."""
    has_indented_blocks = False
    companion_type = ""
    """The node type of a nested object whose members belong to the enclosing class."""
    submodule_type = ""
    """The node type of a submodule declaration, which imports a file if it has no body."""

    # References
    member_operators = frozenset({".", "?.", "&.", "::"})
    has_implicit_declarations = False
    """An assignment or a `for` target declares a local variable."""
    has_fixture_parameters = False
    has_qualified_class_names = True
    """A capitalized name after a dot may be a class under its qualified name."""
    has_method_namespace = False
    """A variable does not shadow the method of the same name."""
    interpolated_name_pattern = ""
    """Captures the names in a string literal that the grammar leaves unparsed."""

    # Resolution
    executes_imported_modules = False
    imports_submodules_by_name = False
    """An import of a name from a package may denote a submodule."""
    has_global_setup_files = True
    """The names in a setup file are visible to tests without an import."""
    allows_test_rebinding = False
    """Another statement may rebind the name of a test or class, and so replace it."""

    # Comparison
    fragment_wrappers: tuple[str, ...] = (CLASS_BODY_WRAPPER, "%s")
    """Templates that make a symbol's source a parseable file, tried in order."""
    has_ordered_definitions = False
    """The last of several definitions with one name takes effect."""
    has_non_shadowing_wildcards = False
    """A wildcard import never shadows another name."""

    @property
    def token_rules(self) -> TokenRules:
        return TokenRules()

    def find_support_files(self, path: str, data: bytes) -> list[str] | None:
        """Return `[path]` if `data` is test support code, or the setup files that it configures."""
        return None

    def find_setup_files(self, test_path: str, language: str, files: FileIndex) -> list[str]:
        """Return the files that the runner loads before `test_path`, nearest first."""
        directories = iter_ancestor_directories(test_path)
        return [*files[f"set-up {language} {directory}"] for directory in directories]

    def resolve_import(self, module: str, importer: str, files: FileIndex) -> list[str]:
        """Return the test code files that an import of `module` in `importer` may load."""
        return files.find_modules_by_suffix(importer, module)

    def parse_imports(self, node: Node, path: str) -> Iterable[Import]:
        """Return the imports of the statement `node` in the file `path`."""
        return parse_qualified_imports(node) if node.type == self.qualified_import_type else ()

    def parse_dynamic_import(self, call: Node, path: str) -> str | None:
        """Return the module that the call expression `call` loads, if any."""
        return None

    def extract_text_symbols(self, source: SourceFile, data: bytes) -> FileSymbols | None:
        """Return the symbols in `data`. Called only for a language without a grammar."""
        return None

    def tokenize_text(self, source_text: str) -> list[str]:
        """Return the tokens of `source_text`. Called only for a language without a grammar."""
        return [source_text]

    def find_hoisted_calls(self, root: Node, data: bytes) -> Iterable[Node]:
        """Return the nested calls under `root` that the runner moves to the top of the file."""
        return ()

    def get_container_names(self, node: Node) -> tuple[str, ...]:
        """Return the names that the class or block `node` binds. The first is its label."""
        return tuple(map(get_node_text, find_declared_identifiers(node)))

    def is_declaration_group(self, node: Node) -> bool:
        """Return whether the children of `node` are independent declarations."""
        return False

    def classify_statement(self, statement: roles.Statement) -> Classification:
        """Return the role of `statement`, which is no test, container or import, and its names."""
        if not statement.names:
            return roles.classify_anonymous_statement(statement)
        if (
            statement.names == ("_",)
            or self.is_hook(statement)
            or roles.has_immediate_effect(statement)
        ):
            return "setup", statement.names
        return ("method" if roles.is_instance_member(statement) else "named"), statement.names

    def is_hook(self, statement: roles.Statement) -> bool:
        """Return whether a framework may call or read the declaration `statement` implicitly."""
        name = statement.names[0]
        return statement.class_name is not None and (
            roles.is_lifecycle_name(name)
            or name == statement.class_name
            or roles.has_active_annotation(statement)
        )

    def get_bound_names(self, node: Node, names: tuple[str, ...]) -> tuple[str, ...]:
        """Return which of the `names` of the statement `node` its scope binds."""
        return names

    def is_production_code(self, definition: Definition) -> bool:
        """Return whether `definition`, in a file outside test paths, is production code."""
        return False

    def is_redundant_import(self, symbol: Symbol) -> bool:
        """Return whether `symbol` imports something that the runner also provides as a global."""
        return False

    def get_opened_modules(self, symbol: Symbol) -> Iterable[str]:
        """Return the modules besides `symbol.imports` whose members `symbol` makes accessible."""
        return ()

    def is_plugin_list(self, symbol: Symbol) -> bool:
        """Return whether the modules that `symbol` opens provide fixtures to tests."""
        return False

    def find_package_definitions(
        self, referrer: Definition, name: str, table: SymbolLookup
    ) -> list[Definition]:
        """Return the top-level definitions that `name` may denote without a module import."""
        return []

    def is_accessible(self, referrer: Definition, target: Definition) -> bool:
        """Return whether `referrer` can refer to `target`, a definition in another file."""
        package, name = target.scope.package, target.symbol.name
        if not package or f"{referrer.scope.package}.".startswith(f"{package}."):
            return True
        top_level = referrer.scope.chain[-1].definitions
        imports = (sibling for sibling in top_level if sibling.symbol.role == "import")
        qualified_names = (f"{package}.{name}", f"{package}.*", f"{package}\\{name}")
        return any(
            qualified_name in definition.symbol.source
            for definition in (referrer, *imports)
            for qualified_name in qualified_names
        )

    def find_test_exports(self, referrer: Definition, table: SymbolLookup) -> list[Definition]:
        """Return the test code that `referrer` accesses as members of a production package."""
        return []

    def make_hook_finder(self, table: SymbolLookup) -> HookFinder:
        """Return a `HookFinder` over `table`. It is reused until the table is reset."""
        return lambda test: []


class ClassPerFileRules(SymbolRules):
    """Rules for a language in which each class is in a file of its name."""

    def find_package_definitions(
        self, referrer: Definition, name: str, table: SymbolLookup
    ) -> list[Definition]:
        scopes = table.get_file_scopes(table.file_index.find_class_files(referrer.path, name))
        return [*scope.by_name.get(name, ()) for scope in scopes]


class GlobalNamespaceRules(SymbolRules):
    """Rules for a language in which a top-level name may be defined in any file."""

    def find_package_definitions(
        self, referrer: Definition, name: str, table: SymbolLookup
    ) -> list[Definition]:
        return table.get_package_definitions(referrer.scope.language).get(name, [])


class SymbolLanguage(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def grammar(self) -> Grammar | None: ...

    @property
    def symbols(self) -> SymbolRules: ...


class DiscoverableSymbolLanguage(SymbolLanguage, Protocol):
    """A `SymbolLanguage` whose tests can be discovered, as symbol extraction requires."""

    @property
    def discovery(self) -> TestDiscovery: ...


type SymbolLanguages = LanguageRegistry[DiscoverableSymbolLanguage]


def resolve_language(path: str, languages: SymbolLanguages) -> tuple[SymbolLanguage, str] | None:
    """Return the language of `path` and the path to parse it as, or None for a data file."""
    if name := languages.detect_language(path):
        return languages.get_language(name), path
    for language in map(languages.get_language, languages.list_language_names()):
        if path.endswith(language.symbols.header_suffixes):
            return language, path + language.symbols.header_parse_suffix
    return None
