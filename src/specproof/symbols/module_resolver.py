"""Resolution of imports and class names to test code files, by the rules of each language."""

from specproof.model.languages import LanguageRegistry
from specproof.symbols.file_index import FileIndex
from specproof.symbols.protocol import SymbolLanguage


class ModuleResolver:
    def __init__(
        self,
        file_index: FileIndex,
        languages: LanguageRegistry[SymbolLanguage],
    ):
        self.file_index = file_index
        self._languages = languages

    def resolve_import(self, importer: str, module: str) -> list[str]:
        """Return the test code files that an import of `module` in `importer` may load."""
        language = self._languages.detect_language(importer)
        if language is None:
            return []
        rules = self._languages.get_language(language).symbols
        return rules.resolve_import(module, importer, self.file_index)

    def find_class_files(self, referrer: str, class_name: str) -> list[str]:
        """Return the files in the language of `referrer` that are named after `class_name`."""
        return self.file_index.find_class_files(referrer, class_name)

    def find_setup_files(self, test_path: str) -> list[str]:
        """Return the files that the runner loads before `test_path`, nearest first."""
        language = self._languages.detect_language(test_path)
        if language is None:
            return []
        rules = self._languages.get_language(language).symbols
        return rules.find_setup_files(test_path, language, self.file_index)
