"""Parses the test filters of Jest, Vitest, Mocha, Playwright and Cypress."""

import re
from collections.abc import Callable

from specproof.languages.javascript.config_loader import (
    ConfigTable,
    RegexLiteral,
    coerce_table,
    get_table,
)
from specproof.runners.arguments import Arguments
from specproof.runners.filters import (
    Filter,
    Invocation,
    exclude_all,
    exclude_matching,
    include_matching,
)

_UPDATE_SNAPSHOT_FLAGS = ("-u", "--update", "--updateSnapshot", "--update-snapshots")


def parse_arguments(arguments: Arguments) -> list[Filter]:
    """Return the filters of a command line. The options of the runners do not conflict."""
    get_values = arguments.get_values
    titles = get_values("-t", "--testNamePattern", "-g", "--grep", "--test-name-pattern")
    titles += map(re.escape, get_values("--fgrep"))
    filter_titles = exclude_matching if arguments.has_flag("--invert") else include_matching
    updated_sources = ["Snapshot"] if arguments.has_flag(*_UPDATE_SNAPSHOT_FLAGS) else []
    skipped_titles = get_values("--grep-invert", "--test-skip-pattern")
    ignored_paths = get_values("--testPathIgnorePatterns")
    ignored_globs = [f"**/{glob}" for glob in get_values("--exclude", "--ignore")]
    included_paths = get_values("--testPathPattern", "--testPathPatterns")
    included_globs = [
        glob if glob.endswith("/") else f"{glob}*"
        for glob in arguments.get_path_globs(r"/|\.[jt]s|\.test|\.spec")
    ]
    tag_expressions = get_values("--tagsFilter", "--tags-filter")
    return [
        *(*include_matching("tags", [tags], "--tagsFilter") for tags in tag_expressions),
        *filter_titles("title", titles, "the name pattern"),
        *exclude_matching("source", updated_sources, "updating what is expected by"),
        *exclude_matching("title", skipped_titles, "the name pattern"),
        *exclude_matching("path", ignored_paths, "--testPathIgnorePatterns"),
        *exclude_matching("glob", ignored_globs, "--exclude"),
        *include_matching("path", included_paths, "--testPathPattern"),
        *include_matching("glob", included_globs, "paths"),
    ]


def parse_projects(
    config: ConfigTable,
    parse_project: Callable[[ConfigTable], Invocation],
    *,
    inherits_config: bool = False,
) -> tuple[Invocation, ...]:
    """Return an invocation for each of the `projects` in `config`, or for `config` itself."""
    projects = config.get("projects")
    if not isinstance(projects, list) or not projects:
        return (parse_project(config),)
    defaults = config if inherits_config else {}
    return tuple(
        parse_project(defaults | coerce_table(coerce_table(project).get("test", project)))
        for project in projects
    )


def parse_jest(config: ConfigTable) -> Invocation:
    def get_path_patterns(key: str) -> list[str]:
        patterns = _get_strings(config, key)
        return [pattern.replace("<rootDir>", "^").replace("^/./", "^/") for pattern in patterns]

    roots = [root.replace("<rootDir>", ".") for root in _get_complete_strings(config, "roots")]
    ignore_keys = ("testPathIgnorePatterns", "modulePathIgnorePatterns")
    return (
        *_parse_file_patterns(config, "testMatch", ""),
        *include_matching("path", get_path_patterns("testRegex"), "testRegex"),
        *include_matching("glob", [] if "rootDir" in config else roots, "roots"),
        *(*exclude_matching("path", get_path_patterns(key), key) for key in ignore_keys),
        *include_matching("title", _get_strings(config, "testNamePattern"), "testNamePattern"),
    )


def parse_vitest(config: ConfigTable) -> Invocation:
    return (
        *_parse_file_patterns(config, "include", "exclude"),
        *include_matching("title", _get_strings(config, "testNamePattern"), "testNamePattern"),
    )


def parse_mocha(config: ConfigTable) -> Invocation:
    titles = [*_get_strings(config, "grep"), *map(re.escape, _get_strings(config, "fgrep"))]
    filter_titles = exclude_matching if config.get("invert") else include_matching
    filters = [
        *_parse_file_patterns(config, "spec", "ignore"),
        *_parse_file_patterns(config, "", "exclude"),
        *filter_titles("title", titles, "grep"),
    ]
    if config.get("dry-run") or config.get("dryRun"):
        filters.append(exclude_all("dry-run"))
    return tuple(filters)


def parse_playwright(config: ConfigTable) -> Invocation:
    return (
        *_parse_file_patterns(config, "testDir", ""),
        *_parse_file_patterns(config, "testMatch", "testIgnore"),
        *include_matching("title", _get_complete_strings(config, "grep"), "grep"),
        *exclude_matching("title", _get_strings(config, "grepInvert"), "grepInvert"),
    )


def parse_cypress(config: ConfigTable) -> tuple[Invocation, ...]:
    return tuple(
        tuple(_parse_file_patterns(get_table(config, key), "specPattern", "excludeSpecPattern"))
        for key in ("e2e", "component")
        if key in config
    )


def _get_list(config: ConfigTable, key: str) -> list[object]:
    value = config.get(key, [])
    return value if isinstance(value, list) else [value]


def _get_strings(config: ConfigTable, key: str) -> list[str]:
    """Return the strings under `key`, without the values that the config file computes."""
    return [value for value in _get_list(config, key) if isinstance(value, str)]


def _get_complete_strings(config: ConfigTable, key: str) -> list[str]:
    """Return the strings under `key`, or none if a computed value could include more tests."""
    strings = _get_strings(config, key)
    return strings if len(strings) == len(_get_list(config, key)) else []


def _parse_file_patterns(config: ConfigTable, include_key: str, exclude_key: str) -> list[Filter]:
    """Return the filters for the globs and regex literals under the two keys of `config`."""
    included = _get_complete_strings(config, include_key)
    excluded = _get_strings(config, exclude_key)
    excluded += [pattern for pattern in included if pattern.startswith("!")]
    included_regexes = [pattern for pattern in included if isinstance(pattern, RegexLiteral)]
    included_globs = [_unanchor_glob(glob) for glob in included if not glob.startswith("!")]
    excluded_regexes = [pattern for pattern in excluded if isinstance(pattern, RegexLiteral)]
    excluded_globs = [
        _unanchor_glob(glob) for glob in excluded if not isinstance(glob, RegexLiteral)
    ]
    return [
        *(
            include_matching("path", included_regexes, include_key)
            or include_matching("glob", included_globs, include_key)
        ),
        *exclude_matching("path", excluded_regexes, exclude_key),
        *exclude_matching("glob", excluded_globs, exclude_key),
    ]


def _unanchor_glob(glob: str) -> str:
    """Return `glob` so that it matches at any depth, since its root directory may be computed."""
    return "**/" + (re.sub(r"^(!|<rootDir>/|\.\.?(/|$))+", "", glob) or "*")
