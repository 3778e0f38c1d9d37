"""Finds test commands in shell scripts, Makefiles and CI files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

lazy import yaml

from specproof.runners.arguments import Arguments, split_shell_words
from specproof.runners.base import TestRunner
from specproof.runners.filters import Invocation, TestFilterSet, exclude_all

MAKEFILE_PATTERN = r"(GNU)?[Mm]akefile|[Jj]ustfile"
_SHELL_SCRIPT_PATTERN = r"[\w-]*(test|ci)[\w-]*\.sh"
CI_FILE_PATTERN = (
    r"\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml|\.circleci/config\.yml"
    r"|Taskfile\.ya?ml|(azure|bitbucket)-pipelines\.yml|\.travis\.yml"
)
COMMAND_FILE_PATTERN = f"{MAKEFILE_PATTERN}|{_SHELL_SCRIPT_PATTERN}|{CI_FILE_PATTERN}"

_MAX_LINE_LENGTH = 2000
_NON_INVOCATION_PATTERN = (
    r"\s*(#|@?echo |.*\s#|.*\b(install|add|pip|require|chmod|which|uses:|name:)\s)"
)
_DRY_RUN_FLAGS = ("--version", "--help", "--dry-run", "--listTests", "--list", "-list")
_PARTIAL_RUN_FLAGS = ("--lf", "--last-failed", "--onlyChanged", "--only-changed", "--changed")
_FORWARDED_ARGUMENTS_PATTERN = r""""?\$[@*]"?|\{posargs:?([^}]*)\}"""
"""`"$@"` or `{posargs:DEFAULT}`. Group 1 is the default."""
_NON_COMMAND_KEYS = frozenset(
    {"name", "uses", "with", "needs", "id", "key", "image", "stage", "stages", "desc"}
)
IGNORED_FAILURE_PATTERN = r"\|\|\s*(true|:|exit 0|echo)(\s|$)|;\s*(true|exit 0)\s*$"


def matches_file_pattern(pattern: str, path: str) -> bool:
    """Return whether the trailing components of `path` match the non-empty regex `pattern`."""
    return bool(pattern and re.search(f"(?:^|/)(?:{pattern})$", path))


class CommandParser:
    """Extracts the filters of each command that starts one of `runners`."""

    def __init__(self, runners: Sequence[TestRunner]) -> None:
        self._runners = [runner for runner in runners if runner.command_pattern]
        self._any_command_pattern = "|".join(runner.command_pattern for runner in self._runners)

    def parse_file(self, path: str, text: str) -> list[TestFilterSet]:
        """Parse `text` as the Makefile, shell script or CI file that `path` names."""
        if matches_file_pattern(MAKEFILE_PATTERN, path):
            return self.parse_script(extract_recipes(text))
        if matches_file_pattern(CI_FILE_PATTERN, path):
            return self._parse_ci_file(text)
        return self.parse_script(text)

    def parse_script(self, script: str) -> list[TestFilterSet]:
        """Return one filter set for each test group that the shell `script` runs."""
        invocations_by_group = defaultdict(list)
        for line in _split_logical_lines(script):
            if len(line) <= _MAX_LINE_LENGTH and re.search(self._any_command_pattern, line):
                for test_group, invocation in self._iter_invocations(line):
                    invocations_by_group[test_group].append(invocation)
        return [
            TestFilterSet(test_group, tuple(invocations), is_command=True)
            for test_group, invocations in invocations_by_group.items()
        ]

    def _parse_ci_file(self, text: str) -> list[TestFilterSet]:
        try:
            document = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except yaml.YAMLError, ValueError:
            return self.parse_script(text)
        script = "\n".join(_iter_step_lines(document, "", set()))
        for runner in self._runners:
            script = runner.expand_ci_aliases(script)
        return self.parse_script(script)

    def _iter_invocations(self, line: str) -> Iterator[tuple[str, Invocation]]:
        """Yield the test group and the filters of each test command in `line`."""
        line = re.sub(_FORWARDED_ARGUMENTS_PATTERN, lambda match: match[1] or "", line)
        substitution_filters = []
        for runner in self._runners:
            line, filters = runner.expand_substitutions(line)
            substitution_filters += filters
        # Make ignores the exit code of a recipe line that starts with `-`.
        ignores_failure = re.search(IGNORED_FAILURE_PATTERN, line) or re.match(r"\t@?-", line)
        for command in re.split(r"&&|;|\s\|\|?\s", line):
            for runner in self._runners:
                if arguments := _match_command(runner, command):
                    filters = runner.parse_arguments(arguments) + substitution_filters
                    flags = filter(arguments.has_flag, (*_DRY_RUN_FLAGS, *_PARTIAL_RUN_FLAGS))
                    filters += map(exclude_all, flags)
                    if ignores_failure:
                        filters.append(exclude_all("a command whose failure is ignored"))
                    yield runner.test_group, tuple(filters)


def _match_command(runner: TestRunner, command: str) -> Arguments | None:
    """Return the arguments that `command` passes to `runner`, or None if it does not start it."""
    match = re.search(rf"(?:^|[\s/@\"'-])(?:{runner.command_pattern})(?=\s|$)(.*)", command)
    if (
        not match
        or re.match(_NON_INVOCATION_PATTERN, command[: match.start(1)])
        or match[1].strip().startswith(("=", ">=", "<", ":"))
    ):
        return None
    return Arguments(split_shell_words(match[1]))


def _split_logical_lines(script: str) -> list[str]:
    return script.replace("\\\n", " ").splitlines()


def extract_recipes(makefile: str) -> str:
    """Return the recipe lines of `makefile`, with two levels of variables expanded."""
    makefile = makefile.replace("\\\n", " ")
    variables = dict(re.findall(r"(?m)^(\w+)[ \t]*[:?+]?=[ \t]*(.*)", makefile))
    # Assignments and rule headers may name a runner, but do not start it.
    recipes = re.sub(r"(?m)^[\w.][^;\n]*", "", makefile)
    for _ in range(2):
        recipes = re.sub(
            r"\$[({](\w+)[)}]", lambda match: variables.get(match[1], match[0]), recipes
        )
    return recipes


def _iter_step_lines(node: object, suffix: str, visited_ids: set[int]) -> Iterator[str]:
    """Yield the lines of each string in the YAML `node`, followed by `suffix`.

    The suffix becomes `|| true` below a step that is disabled or allowed to fail.
    """
    if isinstance(node, str):
        yield from (line + suffix for line in _split_logical_lines(node))
    elif isinstance(node, dict | list) and id(node) not in visited_ids:
        visited_ids.add(id(node))
        if isinstance(node, dict):
            may_fail = node.get("continue-on-error") is True or node.get("allow_failure") is True
            if may_fail or node.get("if") is False:
                suffix = " || true"
            node = [value for key, value in node.items() if key not in _NON_COMMAND_KEYS]
        for child in node:
            yield from _iter_step_lines(child, suffix, visited_ids)
