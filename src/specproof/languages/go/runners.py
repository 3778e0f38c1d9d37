"""`go test` and gotestsum."""

import re
from collections.abc import Iterator, Sequence
from typing import override

from specproof.runners.base import RunnerCommand, TestRunner
from specproof.runners.scaffold_template import (
    ScaffoldTemplate,
    find_declared_package,
    format_camel_case,
)
lazy from specproof.project.tree import FileTree
lazy from specproof.runners.arguments import Arguments, split_shell_words
lazy from specproof.runners.filters import Filter, exclude_all, exclude_matching, include_matching

_PLATFORM_PATTERN = (
    "windows|darwin|linux|freebsd|netbsd|openbsd|plan9|solaris|aix"
    "|android|ios|js|wasm|arm|arm64|386|s390x"
)
_GO_LIST_PATTERN = r"""(?:\$+\((?:shell )?|`)go list ([^|)`]*)((?:'[^']*'|"[^"]*"|[^)`'"])*)[)`]"""
"""A substitution of `go list`. Group 1 is its packages, and group 2 the rest of the pipeline."""
_IMPORT_PREFIX_PATTERN = r"\^?\w+\\?\.\w+(/[\w.-]+)*(?=/\w)"
"""An import path without its last directory."""


class GoScaffold(ScaffoldTemplate):
    name = "go"
    template_name = "go.go.jinja"
    file_name_pattern = r"[^._].*_test\.go"
    file_name_format = "{snake}_test.go"
    example_path = "limit/limit_test.go"
    has_directory_namespace = True

    @override
    def format_test_name(self, words: Sequence[str]) -> str:
        # `go test` skips `Test` followed by a lowercase letter, and reserves `TestMain`.
        name = format_camel_case(words)
        return f"Test_{name}" if name == "Main" or name[:1].islower() else f"Test{name}"

    @override
    def get_package_name(self, tree: FileTree, directory: str) -> str:
        declared_name = find_declared_package(tree, directory, ".go", "//go:build ignore")
        directory_name = "".join(re.findall("[a-z]", (tree.root / directory).name.lower()))
        return declared_name or f"{directory_name or 'spec'}_test"


class GoTestRunner(TestRunner):
    name = "go test"
    test_group = "go"
    default_report_path = "reports/go.xml"
    report_option_pattern = "--junitfile"
    scaffold = GoScaffold()
    command_pattern = r"(?:go|\$[({]GO\w*[)}]) test|gotestsum"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(("gotestsum", "--junitfile", report_path))

    @override
    def parse_arguments(self, arguments: Arguments) -> list[Filter]:
        def get_top_level_patterns(*options: str) -> list[str]:
            values = arguments.get_values(*options)
            return [value.partition("/")[0].replace("$$", "$") for value in values]

        filters = [
            *include_matching("title", get_top_level_patterns("-run", "--run"), "-run"),
            *exclude_matching("title", get_top_level_patterns("-skip", "--skip"), "-skip"),
        ]
        if arguments.has_flag("-short"):
            filters += exclude_matching("source", ["testing.Short()"], "-short, with")
        filters += include_matching("glob", arguments.get_path_globs(r"^\./"), "packages")
        if "0" in arguments.get_values("-count"):
            filters.append(exclude_all("-count=0"))
        return filters

    @override
    def expand_substitutions(self, line: str) -> tuple[str, list[Filter]]:
        """Replace `$(go list ./... | grep -v x)` by its packages, and return the grep filters."""
        match = re.search(_GO_LIST_PATTERN, line)
        if not match:
            return line, []
        grep_commands = re.split(r"\|\s*e?grep ", match[2])[1:]
        return line.replace(match[0], match[1]), [*_parse_grep(text) for text in grep_commands]

    @override
    def find_naming_violations(self, loader: object, path: str) -> Iterator[str]:
        if not path.endswith("_test.go"):
            yield "name"
        yield from re.findall(rf"(?:^|/)([_.]|testdata/)|_(?:{_PLATFORM_PATTERN})_test\.go", path)


def _parse_grep(argument_text: str) -> Iterator[Filter]:
    """Yield the directory filters for a `grep` over import paths."""
    words = split_shell_words(argument_text.replace("\\|", "|").replace("$$", "$"))
    patterns = [word for word in words if not word.startswith("-")]
    if any(re.match(r"-\w*v|--invert", word) for word in words):
        filters = exclude_matching("directory", patterns, "grep -v")
    else:
        filters = include_matching("directory", patterns, "grep")
    for grep_filter in filters:
        directories = (re.sub(_IMPORT_PREFIX_PATTERN, "", text) for text in grep_filter.patterns)
        yield grep_filter._replace(patterns=tuple(directories))


RUNNERS = (GoTestRunner(),)
