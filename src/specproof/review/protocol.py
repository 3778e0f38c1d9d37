"""What the weakening analysis needs from a language."""

from collections.abc import Collection, Sequence
from typing import Protocol

from specproof.model.languages import LanguageRegistry
lazy from specproof.discovery.config import ConfigLoader
lazy from specproof.discovery.protocol import TestDiscovery
lazy from specproof.runners.base import TestRunner
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader
lazy from specproof.symbolic.protocol import Semantics
lazy from specproof.symbolic.symbolic_test import SymbolicTest
lazy from specproof.symbols.file_index import get_module_path
lazy from specproof.symbols.protocol import SymbolRules
lazy from specproof.syntax.parser import Grammar
lazy from specproof.text.paths import get_file_name

_IMPORT_STATEMENT_PATTERN = rb"(?:import|from|require)\b[^\n]{0,300}"


class ReviewRules:
    """Text-level heuristics that decide which files and tests a change can affect."""

    indirect_test_pattern = rb"(?m:^\s*(@then|@?Then)\()"
    """Regex for test code that contains assertions but no conventional test, such as BDD steps."""
    assertion_library_pattern = b""
    """Regex for a file of assertion helpers outside the test directories. Empty to find none."""
    import_prefix_pattern = rb"\b" + _IMPORT_STATEMENT_PATTERN + rb"\b"
    """Regex for the text before a module's name where production code imports it."""
    reference_prefix_pattern = _IMPORT_STATEMENT_PATTERN
    """Regex for the text before a module's name where test code uses it."""
    has_inheritable_tests = True
    """Whether another file can run the tests of a test file."""
    has_exception_classes = False

    def get_import_name(self, path: str) -> str:
        """Return the word by which other files refer to the module at `path`."""
        return get_file_name(get_module_path(path))

    def is_directory_private(self, path: str) -> bool:
        """Return whether the definitions in `path` are visible in exactly its own directory."""
        return False

    def has_shared_setup(self, source_text: str) -> bool:
        """Return whether the top level of a test file can affect the tests of other files."""
        return True

    def is_project_module(self, specifier: str) -> bool:
        """Return whether the import `specifier` may refer to the project's own code."""
        return specifier.startswith((".", "@/", "~", "src"))

    def is_standard_library(self, specifier: str) -> bool:
        """Return whether the import `specifier` is known to refer to the standard library."""
        return False

    def declares_error_result(self, source_text: str, function_name: str) -> bool:
        """Return whether `source_text` declares `function_name` as returning an error value."""
        return False

    def has_optional_result(self, source_text: str, function_name: str) -> bool:
        """Return whether `source_text` declares `function_name` as returning an `Optional`."""
        return False

    def get_test_body(self, source_text: str) -> str:
        """Return a test's `source_text` without the header, which contains its name."""
        return source_text.partition("\n")[2].strip()

    def get_first_snapshot_name(self, test: SymbolicTest) -> str | None:
        """Return the key of the first entry that `test` writes to a `.snap` file, if any."""
        return None

    def find_aliased_imports(self, loader: ModuleLoader, directory_prefix: str) -> Collection[str]:
        """Return the import patterns that config in `directory_prefix` maps to test doubles."""
        return ()


class TestGuards:
    """Says which old tests a spec guards, so that their findings stay errors. By default, none."""

    def is_approved(self, test: SymbolicTest) -> bool:
        return False

    def has_unchanged_criterion(self, test: SymbolicTest) -> bool:
        return False

    def has_guarded_test(self) -> bool:
        return False


class ReviewedLanguage(Protocol):
    """The facets of a language that the weakening analysis uses, directly or through engines."""

    @property
    def name(self) -> str: ...

    @property
    def grammar(self) -> Grammar | None: ...

    @property
    def config_loader(self) -> ConfigLoader | None: ...

    @property
    def discovery(self) -> TestDiscovery: ...

    @property
    def symbols(self) -> SymbolRules: ...

    @property
    def semantics(self) -> Semantics | None: ...

    @property
    def runners(self) -> Sequence[TestRunner]: ...

    @property
    def review(self) -> ReviewRules: ...


type Languages = LanguageRegistry[ReviewedLanguage]


def get_review_rules(path: str, languages: Languages) -> ReviewRules:
    """Return the rules of the language of `path`, or the defaults if it has no language."""
    language = languages.detect_language(path)
    return languages.get_language(language).review if language else ReviewRules()


def find_semantics(path: str, languages: Languages) -> Semantics | None:
    """Return the semantics of the language of `path`, or None if it cannot be analyzed."""
    language = languages.detect_language(path)
    return languages.get_language(language).semantics if language else None
