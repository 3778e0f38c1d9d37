"""The table of languages, and the predicates that classify a path.

These run on every file of a repository, so patterns are compiled on first use and no language
package is imported. The predicates differ on purpose:

- `has_test_name`: a runner collects files with this name.
- `is_test_path`: that, or the file is in a test directory.
- `may_contain_tests`: the path and the content justify parsing the file.
- `is_test_code`: the file is a test or supports one, like a fixture, a mock or a snapshot.
- `is_third_party`: the file is a dependency or a build product.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from specproof.languages.base import Language
lazy from specproof.discovery import sniffing
lazy from specproof.languages.cpp import CPP
lazy from specproof.languages.csharp import CSHARP
lazy from specproof.languages.gherkin import GHERKIN
lazy from specproof.languages.go import GO
lazy from specproof.languages.javascript import JAVASCRIPT
lazy from specproof.languages.jvm import JAVA, KOTLIN
lazy from specproof.languages.php import PHP
lazy from specproof.languages.python import PYTHON
lazy from specproof.languages.ruby import RUBY
lazy from specproof.languages.rust import RUST
lazy from specproof.languages.swift import SWIFT

_DEFAULT_LINE_COMMENT = "//"


class LanguageEntry(NamedTuple):
    """Identifies a language's files, and those of them that may contain tests."""

    load_language: Callable[[], Language]
    suffixes: str
    """Separated by spaces."""
    test_file_name: str
    """Matches the file names that its runners collect by convention."""
    test_definition: bytes
    """Matches a test, or a class that inherits tests, in a file with a test path."""
    runner_keywords: tuple[bytes, ...] = ()
    """A file without one of these substrings is not searched for `runner_usage`."""
    runner_usage: bytes = b""
    """Matches code that makes a file a test file whatever its path."""
    has_test_directories: bool = True
    """False if its runner selects files by name alone."""
    has_reserved_vendor_directory: bool = False
    """True if every `vendor` directory contains dependencies."""
    generated_file_name: str = ""
    line_comment: str = _DEFAULT_LINE_COMMENT


_TEST_CLASS_FILE_NAME = r"^Test|(?:Tests?|TestCase|IT|Specs?|Should|Facts|Fixture)\.\w+$"
_JVM_TEST = rb"@(?:[\w.]+\.)?(?:\w*Test|TestFactory|TestTemplate|Property|Example|Theory)\b"
_JVM_RUNNER_KEYWORDS = (b"junit", b"testng", b"jqwik", b"kotlin.test", b"@Test")
_JVM_RUNNER = rb"import (?:static )?(?:org\.junit|junit\.|org\.testng|net\.jqwik|kotlin\.)|@Test\b"
_DOTNET_TEST = rb"[\[,]\s*(?:\w+\.)*\w*(?:Fact|Theory|Test|TestMethod|TestCase(?:Source)?)\s*[\](,]"
_RUST_TEST = rb"#\[\s*(?:\w+::)*(?:\w*test|test_case|quickcheck)\b"

LANGUAGES = frozendict(
    python=LanguageEntry(
        load_language=lambda: PYTHON,
        suffixes="py",
        test_file_name=r"^test|_tests?\.py$",
        test_definition=rb"def\s+(?:test|runTest)|class\s[^:]{0,300}(?:Test|Case)"
        rb"|import[\s(]+(?:test_|\*)|, +test_",
        runner_keywords=(b"TestCase", b"import pytest"),
        runner_usage=rb"(?m)^class \w+\([^)]{0,200}TestCase\b|^(?:lazy )?import pytest",
        line_comment="#",
    ),
    java=LanguageEntry(
        load_language=lambda: JAVA,
        suffixes="java",
        test_file_name=_TEST_CLASS_FILE_NAME,
        test_definition=_JVM_TEST + rb"|\b(?:extends|implements)\s",
        runner_keywords=_JVM_RUNNER_KEYWORDS,
        runner_usage=_JVM_RUNNER,
    ),
    kotlin=LanguageEntry(
        load_language=lambda: KOTLIN,
        suffixes="kt",
        test_file_name=_TEST_CLASS_FILE_NAME,
        test_definition=_JVM_TEST + rb"|\bclass\s",
        runner_keywords=_JVM_RUNNER_KEYWORDS,
        runner_usage=_JVM_RUNNER,
    ),
    csharp=LanguageEntry(
        load_language=lambda: CSHARP,
        suffixes="cs",
        test_file_name=_TEST_CLASS_FILE_NAME,
        test_definition=_DOTNET_TEST + rb"|\bclass\s",
        runner_keywords=(b"Fact", b"Theory", b"[Test", b"Xunit", b"NUnit"),
        runner_usage=_DOTNET_TEST,
    ),
    javascript=LanguageEntry(
        load_language=lambda: JAVASCRIPT,
        suffixes="js jsx mjs cjs ts tsx mts cts",
        test_file_name=r"(?:^|[._-])(?:tests?|spec|cy|e2e)\.|^test[_-]|[a-z](?:Spec|Test)\.",
        test_definition=rb"(?<![\w.$])"
        rb"(?:[xf]?(?:it|test|specify|describe)|suite|(?:t|tap|Deno|QUnit)\.test)"
        rb"(?:\.\w+){0,4}\s*[(<`]|(?:\b(?:it|test)[A-Z]\w{0,40}|Test)\(\s*['\"`]"
        rb"|\b(?:test|it) as |\.extend\b|\? (?:it|test)\b",
        runner_keywords=(b"vitest", b":test", b"/test", b"@jest/globals", b"mocha"),
        runner_usage=rb"""(?:from |require\()['"]"""
        rb"(?:vitest|(?:node|bun):test|@playwright/test|@jest/g|mocha)|import\.meta\.vitest",
        generated_file_name=r"[.-](?:min|bundle|chunk)\.[cm]?js$|\.d\.[cm]?ts$",
    ),
    go=LanguageEntry(
        load_language=lambda: GO,
        suffixes="go",
        test_file_name=r"_test\.go$",
        test_definition=rb"\*\s*\w*\.?[TF]\b|func Example|\) Test\w*\(\) \{",
        has_test_directories=False,
        has_reserved_vendor_directory=True,
    ),
    rust=LanguageEntry(
        load_language=lambda: RUST,
        suffixes="rs",
        test_file_name=r"(?:^|_)tests?\.rs$",
        test_definition=_RUST_TEST,
        runner_keywords=(b"test", b"quickcheck"),
        runner_usage=_RUST_TEST,
    ),
    ruby=LanguageEntry(
        load_language=lambda: RUBY,
        suffixes="rb",
        test_file_name=r"_(?:spec|test)\.rb$|^test_",
        test_definition=rb"\b(?:describe|context|feature|shared_\w+|it|test)[ (]"
        rb"|def test_|class \S+ <",
        runner_keywords=(b"RSpec.", b"Minitest::"),
        runner_usage=rb"RSpec\.(?:describe|shared_)|< Minitest::",
        line_comment="#",
    ),
    php=LanguageEntry(
        load_language=lambda: PHP,
        suffixes="php",
        test_file_name=_TEST_CLASS_FILE_NAME,
        test_definition=rb"function\s+test|@test\b|Test\b|\bextends\s",
        runner_keywords=(b"TestCase",),
        runner_usage=rb"extends\s+[\w\\]*TestCase\b",
    ),
    cpp=LanguageEntry(
        load_language=lambda: CPP,
        suffixes="cc cpp cxx c++",
        test_file_name=r"(?i:^test|tests?\.)",
        test_definition=rb"(?m)^[ \t]*(?:\w*TEST(?:_[FP]|_CASE\w*)?|SCENARIO)\s*\(",
        runner_keywords=(b"gtest", b"gmock", b"catch", b"doctest"),
        runner_usage=rb"#\s*include\s*[<\"][\w/]*(?:gtest|gmock|catch|doctest)",
    ),
    swift=LanguageEntry(
        load_language=lambda: SWIFT,
        suffixes="swift",
        test_file_name=r"(?:Tests?|TestCase|Specs?)(?:\+\w+)?\.swift$",
        test_definition=rb"\bfunc\s+test|@(?:Testing\.)?Test\b|\bclass\s+\w+\s*:",
        runner_keywords=(b"import XCTest", b"import Testing"),
        runner_usage=rb"\bimport (?:XCTest|Testing)\b",
    ),
    gherkin=LanguageEntry(
        load_language=lambda: GHERKIN,
        suffixes="feature",
        test_file_name=r"",
        test_definition=rb":",
        line_comment="#",
    ),
)

_TEST_DIRECTORY = (
    r"(?:^|/)(?:(?:[\w.-]*[._-])?(?i:tests?|specs?|e2e)(?:[_-][\w-]*)?|[\w.]*[a-z]Tests?"
    r"|testing|testFixtures|cypress|src/it)/"
)
_TEST_CODE_PATH = (
    r"(?:^|/)(?i:tests?|testing|e2e|cypress|features/(?:steps|support)|step[-_]?definitions"
    r"|__(?:tests?|mocks|fixtures|snapshots)__|mocks|fakes|fixtures|[\w.]+[-_.]tests?"
    r"|test[-_]?(?:utils?|helpers?|support|fixtures|data|lib|kit))/|[a-z]Tests?/|(?:^|/)src/it/"
    r"|(?:^|/)specs?/.*\.(?:rb|[cm]?[jt]sx?)$"
    r"|(?:^|/)(?:conftest\.py|tests?\.(?:py|rs)|test_[^/]*|setupTests\.\w+"
    r"|(?:jest|vitest)[-.]setup\.\w+)$|(?:^|[/._-])(?i:test[-_.]?(?:utils?|helpers?|setup))\.\w+$"
    r"|(?:[._-]test|\.(?:spec|cy|fixtures?|mocks?))\.\w+$|_spec\.rb$|\.feature$"
)
_PRODUCTION_DIRECTORIES = ("src/main/java/", "src/main/kotlin/", "src/main/resources/")
_THIRD_PARTY_DIRECTORY = (
    r"(?:^|/)(?:node_modules|bower_components|(?:site|dist)-packages|testdata|__fixtures__"
    r"|third[_-]party|_vendor|\.?venv|\.tox|\.yarn|Pods|Carthage|[._]bmad(?:-core)?|\.specify"
    r"|\.(?:claude|agents?|codex|cursor|gemini|opencode)/(?:skills/bmad-[^/]*|get-shit-done))/"
)
# Skills and plugins are installed here with their own tests.
_AGENT_DIRECTORY = r"(?:^|/)\.(?:claude|agents?|codex|cursor|gemini|opencode|windsurf|kiro)/"
# Below one of these, `vendor` is more likely a domain term than a directory of dependencies.
_FIRST_PARTY_DIRECTORY = r"(?:^|/)(?:src|app|apps|tests?|spec|__tests__|e2e|features)/"


_NAME_BY_SUFFIX = {
    suffix: name for name, entry in LANGUAGES.items() for suffix in entry.suffixes.split()
}
_compile_pattern = cache(re.compile)


def get_language(name: str) -> Language:
    return LANGUAGES[name].load_language()


def list_language_names() -> list[str]:
    return list(LANGUAGES)


def detect_language(path: str) -> str | None:
    """Return the name of the language that the suffix of `path` implies, if it is supported."""
    _, dot, suffix = path.rpartition(".")
    return _NAME_BY_SUFFIX.get(suffix.lower()) if dot else None


def get_line_comment(path: str) -> str:
    """Return the marker that starts a line comment in `path`: `//` for an unknown language."""
    language = detect_language(path)
    return LANGUAGES[language].line_comment if language else _DEFAULT_LINE_COMMENT


def has_test_name(path: str, language: str) -> bool:
    """Return whether the runners of `language` collect the file name in `path` by default."""
    file_name = path.rpartition("/")[2]
    return bool(_compile_pattern(LANGUAGES[language].test_file_name).search(file_name))


def is_test_path(path: str, language: str) -> bool:
    """Return whether `path` has a test file's name or is in a test directory."""
    return has_test_name(path, language) or bool(_compile_pattern(_TEST_DIRECTORY).search(path))


def may_contain_tests(path: str, data: bytes) -> bool:
    """Return False only if no runner would collect a test from `data` and no tag would be lost."""
    language = detect_language(path)
    if language is None or is_third_party(path, language):
        return False
    if data.startswith(sniffing.UTF16_BOMS):
        data = data.replace(b"\0", b"")  # Leaves the ASCII text, which is enough to sniff.
    entry = LANGUAGES[language]
    is_collected_path = is_test_path if entry.has_test_directories else has_test_name
    is_collected = is_collected_path(path, language)
    if sniffing.has_covers_comment(data):
        return is_collected or _contains_match(entry.test_definition, data)
    if _compile_pattern(_AGENT_DIRECTORY).search(path):
        return False
    if sniffing.is_minified(data) and not has_test_name(path, language):
        return False
    if not is_collected and not (
        any(keyword in data for keyword in entry.runner_keywords)
        and _contains_match(entry.runner_usage, data)
    ):
        return False
    return _contains_match(entry.test_definition, data)


def is_test_code(path: str) -> bool:
    """Return whether `path` is, by convention, a test or a file that supports tests.

    A file that contains tests is test code even where this returns False.
    """
    return bool(_compile_pattern(_TEST_CODE_PATH).search(path)) and not any(
        directory in path for directory in _PRODUCTION_DIRECTORIES
    )


def is_third_party(path: str, language: str = "") -> bool:
    """Return whether `path` is a dependency, sample data or a generated file."""
    if _compile_pattern(_THIRD_PARTY_DIRECTORY).search(path):
        return True
    entry = LANGUAGES.get(language)
    parent_directory, vendor_directory, _ = f"/{path}".partition("/vendor/")
    if vendor_directory and (
        (entry and entry.has_reserved_vendor_directory)
        or not _compile_pattern(_FIRST_PARTY_DIRECTORY).search(f"{parent_directory}/")
    ):
        return True
    generated_name = entry and entry.generated_file_name
    return bool(generated_name and _compile_pattern(generated_name).search(path))


def _contains_match(pattern: bytes, data: bytes) -> bool:
    return _compile_pattern(pattern).search(data) is not None
