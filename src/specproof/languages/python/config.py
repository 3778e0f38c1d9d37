"""The reader of pytest's configuration files."""

import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from typing import Any, NamedTuple
lazy import configparser
lazy import tomllib

from specproof.discovery.config import LanguageConfig
lazy from specproof.languages.python import conventions
lazy from specproof.model.languages import LanguageRegistry
lazy from specproof.project.loader import CachedParser, load_cached
lazy from specproof.project.tree import FileTree
lazy from specproof.runners.arguments import split_shell_words

CONFIG_FILE_NAMES = (
    "pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini",
    "setup.cfg",
)  # fmt: skip
"""In order of precedence."""
_NAME_OPTION_PATTERN = rb"python_(?:functions|classes|files)"

type PytestOptions = Mapping[str, Sequence[str]]
"""The value of each option, split into words."""


class NamePatterns(NamedTuple):
    """The values of `python_functions`, `python_classes` and `python_files`."""

    functions: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class PytestConfig(LanguageConfig):
    """The name patterns of each directory with a configuration file.

    Static discovery adds them to the default names, which unittest or an option may still collect.
    """

    def __init__(self, patterns_by_directory: Mapping[str, NamePatterns] = frozendict()) -> None:
        # A subdirectory sorts before its parent.
        self._directory_patterns = sorted(patterns_by_directory.items(), reverse=True)

    def __repr__(self) -> str:
        return f"PytestConfig({dict(self._directory_patterns)})"

    def find_name_patterns(self, path: str) -> NamePatterns:
        """Return the patterns of the innermost configured directory that contains `path`."""
        for directory, patterns in self._directory_patterns:
            if path.startswith(directory):
                return patterns
        return NamePatterns()

    def is_test_file(self, path: str, languages: LanguageRegistry[object]) -> bool:
        return not path.endswith(conventions.CONFTEST_FILE_NAME) and any(
            fnmatchcase(f"/{path}", f"*/{glob}")
            if "/" in glob
            else fnmatchcase(path.rpartition("/")[2], glob)
            for glob in self.find_name_patterns(path).files
            # `*.py` is used together with `testpaths`, and must not match production code.
            if glob not in ("*", "*.py") or languages.is_test_path(path, "python")
        )


@lru_cache(maxsize=64)
def parse_pytest_options(path: str, text: str) -> PytestOptions:
    """Return the pytest options in `text`, the content of `path`.

    A malformed file has none, because pytest does not start with it.
    """
    table: dict[str, Any] = {}
    try:
        if path.endswith(".toml") and "pytest" in text:
            document = tomllib.loads(text)
            table = document.get("tool", document).get("pytest", {})
            table = table.get("ini_options", table)
        elif "pytest]" in text:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            sections = (dict(parser[name]) for name in ("pytest", "tool:pytest") if name in parser)
            table = next(sections, {})
    except tomllib.TOMLDecodeError, configparser.Error:
        return frozendict()
    return frozendict({name: _split_option_value(value) for name, value in table.items()})


def find_pytest_options(read_text: Callable[[str], str], path: str) -> PytestOptions:
    """Return the options of the nearest configuration file in a directory above `path`.

    `read_text` returns the content of a path, or an empty string if there is no such file.
    """
    directory = path
    while directory:
        directory = directory.rpartition("/")[0]
        for name in CONFIG_FILE_NAMES:
            config_path = f"{directory}/{name}" if directory else name
            if options := parse_pytest_options(config_path, read_text(config_path)):
                return options
    return frozendict()


def get_name_patterns(options: PytestOptions) -> NamePatterns:
    """Return the name patterns in `options`, with the default for each that is not set."""
    return NamePatterns(
        tuple(options.get("python_functions", [conventions.TEST_FUNCTION_PREFIX])),
        tuple(options.get("python_classes", [conventions.TEST_CLASS_PREFIX])),
        tuple(options.get("python_files", conventions.TEST_FILE_GLOBS)),
    )


def load_pytest_config(
    tree: FileTree, _source_paths: list[str], languages: LanguageRegistry[object]
) -> PytestConfig | None:
    """Load the name patterns in `tree`. Return None if no configuration file sets one."""
    contents = {
        path: tree.read_bytes(path)
        for path in tree.paths
        if path.endswith(CONFIG_FILE_NAMES)
        and not languages.is_third_party(path, "python")
        and tree.is_file(path)
    }
    if not any(re.search(_NAME_OPTION_PATTERN, data) for data in contents.values()):
        return None
    # The result for one file depends on the files in its directory and above.
    parser = CachedParser(
        "pytest", partial(_parse_name_patterns, contents), NamePatterns, repr(contents)
    )
    patterns_by_path = load_cached(tree, contents, parser)
    return PytestConfig(
        {path[: path.rfind("/") + 1]: patterns for path, patterns in patterns_by_path.items()}
    )


def _parse_name_patterns(contents: dict[str, bytes], path: str, _data: bytes) -> NamePatterns:
    def read_text(config_path: str) -> str:
        return contents.get(config_path, b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")

    return get_name_patterns(find_pytest_options(read_text, path))


def _split_option_value(value: object) -> tuple[str, ...]:
    """Split `value` into words. In a list, only the items that are flags are split further."""
    if not isinstance(value, list):
        return tuple(split_shell_words(str(value)))
    items = map(str, value)
    word_lists = (split_shell_words(item) if item.startswith("-") else [item] for item in items)
    return tuple(word for words in word_lists for word in words)


CONFIG_LOADER = load_pytest_config
