"""Project configuration that changes which definitions are tests."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

lazy from specproof.model.languages import LanguageRegistry
lazy from specproof.project.tree import FileTree


class LanguageConfig:
    """One language's part of a `DiscoveryConfig`. Subclasses need no constructor argument.

    It is pickled for worker processes, and its `repr` is part of cache keys.
    """

    def is_test_file(self, path: str, languages: LanguageRegistry[object]) -> bool:
        """Return whether the configuration names `path` as a test file."""
        return False

    def may_contain_tests(
        self, path: str, data: bytes, languages: LanguageRegistry[object]
    ) -> bool:
        """Return whether the configuration can make a test of a definition in `data`."""
        return self.is_test_file(path, languages)


type ConfigLoader = Callable[[FileTree, list[str], LanguageRegistry[object]], LanguageConfig | None]
"""Takes a tree and its source paths in the language. Returns None if nothing is configured."""


class ConfigurableLanguage(Protocol):
    @property
    def config_loader(self) -> ConfigLoader | None:
        """Separate from `discovery`, so that a run with a warm cache imports no parser."""


class DiscoveryConfig(NamedTuple):
    by_language: frozendict[str, LanguageConfig] = frozendict()

    def get_language_config[C: LanguageConfig](self, config_type: type[C]) -> C:
        """Return the part of type `config_type`, or its defaults if the project has none."""
        for config in self.by_language.values():
            if isinstance(config, config_type):
                return config
        return config_type()

    def is_test_file(self, path: str, languages: LanguageRegistry[object]) -> bool:
        """Return whether the configuration names `path` as a test file."""
        config = self.by_language.get(languages.detect_language(path) or "")
        return config is not None and config.is_test_file(path, languages)

    def may_contain_tests(
        self, path: str, data: bytes, languages: LanguageRegistry[object]
    ) -> bool:
        """Return whether `path` needs parsing, by convention or by this configuration."""
        if languages.may_contain_tests(path, data):
            return True
        language = languages.detect_language(path) or ""
        config = self.by_language.get(language)
        return (
            config is not None
            and config.may_contain_tests(path, data, languages)
            and not languages.is_third_party(path, language)
        )


DEFAULT_DISCOVERY_CONFIG = DiscoveryConfig()


def load_discovery_config(
    tree: FileTree, paths: Iterable[str], languages: LanguageRegistry[ConfigurableLanguage]
) -> DiscoveryConfig:
    """Load from `tree` the configuration of each language that has a source file in `paths`."""
    paths_by_language: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        if language := languages.detect_language(path):
            paths_by_language[language].append(path)
    # Languages that share a loader share one configuration.
    languages_by_loader: dict[ConfigLoader, list[str]] = defaultdict(list)
    for language in sorted(paths_by_language):
        if loader := languages.get_language(language).config_loader:
            languages_by_loader[loader].append(language)
    by_language: dict[str, LanguageConfig] = {}
    for loader, names in languages_by_loader.items():
        source_paths = sorted(path for name in names for path in paths_by_language[name])
        if config := loader(tree, source_paths, languages):
            by_language |= dict.fromkeys(names, config)
    return DiscoveryConfig(frozendict(by_language))
