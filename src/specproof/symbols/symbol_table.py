"""The symbol table of a tree's test code. Names never resolve into production code."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from types import SimpleNamespace
from typing import NamedTuple, cast, get_protocol_members

from specproof.model.errors import InputError
from specproof.model.languages import LanguageRegistry
from specproof.model.sources import SourceFile
from specproof.project.loader import CachedParser, load_cached
from specproof.project.tree import FileTree
from specproof.symbols.file_index import FileIndex
from specproof.symbols.model import FILE_SCOPE, MODULE_IMPORT, WILDCARD_IMPORT, FileSymbols
from specproof.symbols.protocol import HookFinder, SymbolLanguages, SymbolRules, resolve_language
from specproof.symbols.scopes import Definition, LexicalScope, walk_scopes
lazy from specproof.discovery.config import DEFAULT_DISCOVERY_CONFIG
lazy from specproof.discovery.source_file import discover_tests
lazy from specproof.symbols.extractor import extract_symbols

_MAX_BATCHES_BEFORE_FULL_LOAD = 30


class ResolvedReferences(NamedTuple):
    """The direct dependencies of a definition."""

    definitions: list[Definition]
    opened_modules: list[LexicalScope]
    """The modules whose members the definition may refer to."""
    is_alias: bool
    """The definition imports a definition in test code, and has no other effect."""


class SymbolTable:
    """Resolves names in test code. A file is loaded when a name first resolves to it."""

    def __init__(
        self,
        tree: FileTree,
        sources: list[SourceFile],
        file_index: FileIndex,
        languages: SymbolLanguages,
    ):
        self.tree, self.file_index, self.languages = tree, file_index, languages
        self._sources = {source.path: source for source in sources}
        self._file_symbols: dict[str, FileSymbols | None] = {}
        self._batch_count = 0
        self._scopes: list[LexicalScope] = []
        self.reset_queries()

    def reset_queries(self) -> None:
        """Discard resolved names, so that `queried_keys` records every input of later results."""
        while self._scopes:  # Scopes form reference cycles, and the garbage collector is disabled.
            vars(self._scopes.pop()).clear()
        self.file_index.queried_keys = set()
        self._hook_finders: dict[str, HookFinder] = {}
        self._file_scopes: dict[str, LexicalScope | None] = {}
        self._tests: dict[tuple[str, int], Definition] = {}
        self._packages: dict[tuple[str, str | None], dict[str, list[Definition]]] = {}
        self._import_side_effects: dict[LexicalScope, list[Definition]] = {}
        self._references: dict[Definition, ResolvedReferences] = {}

    def get_rules(self, scope: LexicalScope) -> SymbolRules:
        return self.languages.get_language(scope.language).symbols

    def load_files(self, paths: Iterable[str]) -> None:
        """Load the symbols of `paths`. Each batch reads the whole cache, so pass many at once."""
        missing_paths = [path for path in dict.fromkeys(paths) if path not in self._file_symbols]
        if not missing_paths:
            return
        self._load_batch(missing_paths)
        self._batch_count += 1
        if self._batch_count == _MAX_BATCHES_BEFORE_FULL_LOAD:
            source_paths = filter(self.languages.detect_language, self.file_index.paths)
            with contextlib.suppress(InputError):  # The invalid file may never be needed.
                self._load_batch([path for path in source_paths if path not in self._file_symbols])

    def read_file(self, path: str) -> bytes:
        self.file_index.queried_keys.add(path)
        return self.tree.read_bytes(path)

    def list_source_paths(self, excluded_language: str) -> list[str]:
        """Return the test code paths of every language except `excluded_language`."""
        names = (name for name in self.languages.list_language_names() if name != excluded_language)
        return [*self.file_index[f"all {name}"] for name in names]

    def get_syntax_error_lines(self, path: str) -> tuple[int, ...]:
        file_symbols = self._get_file_symbols(path)
        return file_symbols.syntax_error_lines if file_symbols else ()

    def get_file_scopes(self, paths: list[str]) -> list[LexicalScope]:
        """Return the top-level scope of each source file in `paths`."""
        self.load_files(paths)
        return [scope for path in paths if (scope := self._get_file_scope(path))]

    def get_test(self, path: str, offset: int) -> Definition:
        """Return the test in `path` whose `TestDefinition.start` is `offset`."""
        self._get_file_scope(path)
        return self._tests[path, offset]

    def get_package_definitions(
        self, language: str, directory: str | None = None
    ) -> Mapping[str, list[Definition]]:
        """Return by name the top-level definitions of `language` in `directory`, or everywhere."""
        if (language, directory) not in self._packages:
            by_name = self._packages[language, directory] = defaultdict(list)
            paths = self.file_index[f"all {language}" if directory is None else f"{directory}/*"]
            paths = [path for path in paths if self.languages.detect_language(path) == language]
            for file_scope in self.get_file_scopes(paths):
                for name, definitions in file_scope.by_name.items():
                    by_name[name] += definitions
        return self._packages[language, directory]

    def find_setup_scopes(self, scope: LexicalScope) -> list[LexicalScope]:
        """Return the files that the runner loads before the file of `scope`, nearest first."""
        paths = self.get_rules(scope).find_setup_files(scope.path, scope.language, self.file_index)
        return self.get_file_scopes(paths)

    def find_external_hooks(self, test: Definition) -> list[Definition]:
        """Return the definitions in other files that affect `test` without being referenced."""
        language = test.scope.language
        if language not in self._hook_finders:
            self._hook_finders[language] = self.get_rules(test.scope).make_hook_finder(self)
        return self._hook_finders[language](test)

    def find_subclasses(self, class_scope: LexicalScope) -> list[LexicalScope]:
        """Return the direct and indirect subclasses of `class_scope`, which inherit its tests."""
        hierarchy = [class_scope]
        for base in hierarchy:
            for entry in self.file_index[f"extends {base.owner.symbol.name}"] if base.owner else ():
                path, _, class_name = entry.partition("\0")
                if self.languages.detect_language(path) != base.language:
                    continue
                hierarchy += [
                    scope
                    for scope in walk_scopes(self.get_file_scopes([path]))
                    if scope.owner
                    and scope.owner.symbol.name == class_name
                    and scope not in hierarchy
                ]
        return hierarchy[1:]

    def find_import_side_effects(self, file_scope: LexicalScope) -> list[Definition]:
        """Return the setup code of every test module that loading `file_scope` executes."""
        if file_scope not in self._import_side_effects:
            loaded_scopes = [file_scope]
            executes_imports = self.get_rules(file_scope).executes_imported_modules
            for importer in loaded_scopes if executes_imports else ():
                imports = [
                    *definition.symbol.imports
                    for definition in importer.definitions
                    if definition.symbol.role == "import" and not definition.symbol.is_deferred
                ]
                modules = [*(module, f"{module}.{name}") for module, name in imports]
                scopes = self._resolve_modules(importer, modules)
                loaded_scopes += dict.fromkeys(
                    scope for scope in scopes if scope not in loaded_scopes
                )
            self._import_side_effects[file_scope] = [
                *scope.implicit_definitions for scope in loaded_scopes[1:]
            ]
        return self._import_side_effects[file_scope]

    def resolve_references(self, referrer: Definition) -> ResolvedReferences:
        """Return the definitions and modules that the names and imports of `referrer` denote."""
        if referrer not in self._references:
            symbol, rules = referrer.symbol, self.get_rules(referrer.scope)
            is_import = symbol.role == "import"
            definitions, opened_modules, is_alias = self._resolve_imports(referrer, rules)
            for name in symbol.free_names:
                external_definitions = [
                    target
                    for target in rules.find_package_definitions(referrer, name, self)
                    if target.path != referrer.path
                    and target.symbol.role != "import"
                    and rules.is_accessible(referrer, target)
                ]
                if not is_import:
                    definitions += _iter_visible_definitions(referrer, name)
                definitions += external_definitions
                is_alias |= bool(external_definitions)
            definitions += rules.find_test_exports(referrer, self)
            # A deferred import changes when its module runs, so it is more than an alias.
            is_alias &= is_import and not symbol.is_deferred
            self._references[referrer] = ResolvedReferences(definitions, opened_modules, is_alias)
        return self._references[referrer]

    def _resolve_imports(self, referrer: Definition, rules: SymbolRules) -> ResolvedReferences:
        symbol = referrer.symbol
        definitions: list[Definition] = []
        opened_modules: list[str] = []
        is_alias = False
        for module, name in symbol.imports:
            scopes = self._resolve_modules(referrer.scope, [module])
            exports = [*self._find_exports(scope, name, set()) for scope in scopes]
            definitions += exports + [*scope.implicit_definitions for scope in scopes]
            if symbol.is_deferred:  # `find_import_side_effects` skips the import until it is used.
                scopes += self._resolve_modules(referrer.scope, [f"{module}.{name}"])
                definitions += [*self.find_import_side_effects(scope) for scope in scopes]
            is_alias = bool(exports) and symbol.bound_names == (name,)
            if name in (MODULE_IMPORT, WILDCARD_IMPORT):
                opened_modules.append(module)
            elif rules.imports_submodules_by_name:
                opened_modules.append(f"{module}.{name}")
        opened_modules += rules.get_opened_modules(symbol)
        opened_scopes = self._resolve_modules(referrer.scope, opened_modules)
        return ResolvedReferences(definitions, opened_scopes, is_alias)

    def _resolve_modules(self, importer: LexicalScope, modules: list[str]) -> list[LexicalScope]:
        if not modules:
            return []
        rules = self.get_rules(importer)
        return self.get_file_scopes(
            [*rules.resolve_import(module, importer.path, self.file_index) for module in modules]
        )

    def _find_exports(
        self, file_scope: LexicalScope, name: str, visited: set[LexicalScope]
    ) -> list[Definition]:
        """Return the definitions of `name` in `file_scope`, following its wildcard imports."""
        if name in file_scope.by_name or file_scope in visited:
            return file_scope.by_name.get(name, [])
        visited.add(file_scope)
        imports = (*definition.symbol.imports for definition in file_scope.wildcard_imports)
        scopes = self._resolve_modules(file_scope, [module for module, _ in imports])
        return [*self._find_exports(scope, name, visited) for scope in scopes]

    def _load_batch(self, paths: list[str]) -> None:
        cache_key = next((source.config_key for source in self._sources.values()), "")
        parse_file = partial(_parse_file_symbols, _make_picklable(self.languages), self._sources)
        parser = CachedParser("symbols", parse_file, FileSymbols, cache_key)
        self._file_symbols.update(dict.fromkeys(paths) | load_cached(self.tree, paths, parser))

    def _get_file_symbols(self, path: str) -> FileSymbols | None:
        self.load_files([path])
        self.file_index.queried_keys.add(path)
        return self._file_symbols[path]

    def _get_file_scope(self, path: str) -> LexicalScope | None:
        if path not in self._file_scopes:
            file_symbols = self._get_file_symbols(path)
            self._file_scopes[path] = (
                self._build_scopes(path, file_symbols) if file_symbols else None
            )
        return self._file_scopes[path]

    def _build_scopes(self, path: str, file_symbols: FileSymbols) -> LexicalScope:
        """Build the scope tree of `file_symbols`, and return its root."""
        file_scope = LexicalScope(path, file_symbols, None)
        rules = self.get_rules(file_scope)
        is_test_code = self.languages.is_test_code(path)
        scopes = {FILE_SCOPE: file_scope}
        for index, symbol in enumerate(file_symbols.symbols):
            definition = Definition(symbol, scopes[symbol.parent_index])
            if symbol.role in ("block", "class"):
                scopes[index] = definition.body_scope = LexicalScope(path, file_symbols, definition)
            if symbol.role == "test":
                self._tests[path, symbol.test_offset] = definition
            if not is_test_code and rules.is_production_code(definition):
                continue
            definition.scope.definitions.append(definition)
            for name in symbol.bound_names:
                definition.scope.by_name[name].append(definition)
        self._scopes += scopes.values()
        return file_scope


def _iter_visible_definitions(referrer: Definition, name: str) -> Iterator[Definition]:
    """Yield the definitions of `name` in the scopes that enclose `referrer`."""
    for scope in referrer.scope.chain:
        for definition in scope.by_name.get(name, ()):
            if definition.symbol.role != "fixture" and definition is not referrer:
                yield definition


def _make_picklable(languages: SymbolLanguages) -> SymbolLanguages:
    """Return the functions of `languages`, which may be a module, in an object for workers."""
    functions = {name: getattr(languages, name) for name in get_protocol_members(LanguageRegistry)}
    return cast("SymbolLanguages", SimpleNamespace(functions))


def _parse_file_symbols(
    languages: SymbolLanguages, sources: dict[str, SourceFile], path: str, data: bytes
) -> FileSymbols | None:
    """Return the symbols of the file `path`. `sources` has the discovery results so far."""
    if not (resolved := resolve_language(path, languages)):
        return None
    language, path = resolved
    source = sources.get(path) or discover_tests(path, data, DEFAULT_DISCOVERY_CONFIG, languages)
    if language.grammar is None:
        return language.symbols.extract_text_symbols(source, data) if source else None
    try:
        return extract_symbols(path, data, language, source.tests if source else [])
    except RecursionError as error:
        raise InputError(f"{path}: its blocks are nested too deeply to approve") from error
