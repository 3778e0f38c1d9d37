"""The entry point of static test discovery."""

from specproof.discovery.config import DiscoveryConfig
from specproof.discovery.protocol import DiscoverableLanguage, SourceInput, TestDiscovery
from specproof.discovery.sniffing import UTF16_BOMS
from specproof.model.errors import InputError
from specproof.model.languages import LanguageRegistry
from specproof.model.sources import SourceFile
lazy from specproof.syntax.error_recovery import mask_invalid_functions
lazy from specproof.syntax.parser import Grammar, normalize_newlines

_MASKED_BODY_LOOKAHEAD_BYTES = 80
"""The range of a test with a masked, indented body ends before that body."""


def discover_tests(
    path: str,
    data: bytes,
    config: DiscoveryConfig,
    languages: LanguageRegistry[DiscoverableLanguage],
) -> SourceFile | None:
    """Return the tests and tag texts in `data`, the content of `path`.

    Return None if it has no test, no class that may inherit tests, and no unattached tag.
    """
    language_name = languages.detect_language(path)
    if language_name is None or not config.may_contain_tests(path, data, languages):
        return None
    if data.startswith(UTF16_BOMS):
        raise InputError(f"{path}: this test file is encoded as UTF-16; save it as UTF-8")
    language = languages.get_language(language_name)
    has_conventional_name = languages.has_test_name(path, language_name)
    has_test_name = has_conventional_name or config.is_test_file(path, languages)
    source = SourceInput(path, normalize_newlines(data), config, has_test_name)
    file = language.discovery.discover_tests(source)
    if file.syntax_errors and language.grammar:
        file = _recover_tests(file, source, language.grammar, language.discovery)
    if file.tests or file.imports or (file.syntax_errors and has_conventional_name):
        return file
    is_test_code = (
        has_test_name
        or language.discovery.allows_suites_in_any_file
        or languages.is_test_path(path, language_name)
    )
    has_bases = any(container.bases for container in file.containers)
    return file if is_test_code and (file.unattached_tags or has_bases) else None


def _recover_tests(
    file: SourceFile, source: SourceInput, grammar: Grammar, discovery: TestDiscovery
) -> SourceFile:
    """Rediscover `source` with its invalid functions masked. Return `file` if that is no better."""
    masked_data, error_lines = mask_invalid_functions(source.path, source.data, grammar)
    if not error_lines:
        return file
    recovered = discovery.discover_tests(source._replace(data=masked_data))
    added_count = len(recovered.tests) - len(file.tests)
    if (
        added_count < 0
        or _list_test_positions(recovered) == _list_test_positions(file)
        or (added_count == 0 and recovered.syntax_errors)
    ):
        return file
    recovered.syntax_errors = tuple(sorted({*error_lines, *recovered.syntax_errors}))
    for test in recovered.tests:
        test_range = slice(test.start, test.end + _MASKED_BODY_LOOKAHEAD_BYTES)
        if test.body == "empty" and masked_data[test_range] != source.data[test_range]:
            test.body = "checks"  # The real body is unknown, and its syntax error is reported.
    return recovered


def _list_test_positions(file: SourceFile) -> list[tuple[int, int, int]]:
    return [(test.line, test.container_index, test.parent) for test in file.tests]
