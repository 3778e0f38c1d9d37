"""The view of the language registry that engines receive as an argument."""

from typing import Protocol


class LanguageRegistry[L](Protocol):
    """Looks up languages. `L` is the protocol of the facets that the engine consumes.

    The module `specproof.languages.registry` implements it. `language` is a language's name.
    """

    def get_language(self, name: str) -> L: ...

    def detect_language(self, path: str) -> str | None: ...

    def has_test_name(self, path: str, language: str) -> bool: ...

    def is_test_path(self, path: str, language: str) -> bool: ...

    def is_third_party(self, path: str, language: str) -> bool: ...

    def may_contain_tests(self, path: str, data: bytes) -> bool: ...
