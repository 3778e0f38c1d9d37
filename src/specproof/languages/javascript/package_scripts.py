"""Reads `package.json`, and splits its scripts into commands that need no shell."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from specproof.model.errors import InputError
from specproof.project.tree import FileTree
from specproof.runners.launcher import read_text

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_TRANSPARENT_PREFIXES = ("cross-env", "env", "npx")
_SEPARATORS = ("&&", ";")
_MAX_COMMAND_COUNT = 100


class ScriptCommand(NamedTuple):
    arguments: tuple[str, ...]
    variables: dict[str, str]

    @property
    def needs_shell(self) -> bool:
        words = (*self.arguments, *self.variables.values())
        has_operator = any(re.fullmatch(r"[|&<>()]+", word) for word in words)
        return has_operator or any(re.search(r"\$[\w({]|`", word) for word in words)


class PackageManifest(NamedTuple):
    scripts: dict[str, str]
    dependencies: frozenset[str]
    keys: frozenset[str]

    def expand_script(self, name: str) -> list[ScriptCommand]:
        """Return the commands of script `name` and its `pre` script, with nested ones inlined."""
        commands: list[ScriptCommand] = []
        self._append_commands(name, ScriptCommand((), {}), commands, set())
        return commands[:_MAX_COMMAND_COUNT]

    def _append_commands(
        self, name: str, caller: ScriptCommand, commands: list[ScriptCommand], visited: set[str]
    ) -> None:
        if name in visited or name not in self.scripts or len(visited) > _MAX_COMMAND_COUNT:
            return
        visited.add(name)
        self._append_commands(f"pre{name}", ScriptCommand((), {}), commands, visited)
        for command in _split_script(f"{self.scripts[name]} {shlex.join(caller.arguments)}"):
            variables = caller.variables | command.variables
            callee, arguments = parse_script_call(command.arguments)
            if callee in self.scripts:
                call = ScriptCommand(arguments, variables)
                self._append_commands(callee, call, commands, visited)
            else:
                commands.append(ScriptCommand(command.arguments, variables))


def read_package_manifest(tree: FileTree, directory: str) -> PackageManifest | None:
    text = read_text(tree, directory, "package.json")
    if not text:
        return None
    try:
        table = json.loads(text)
        scripts = {name: str(script) for name, script in table.get("scripts", {}).items()}
        dependencies = {*table.get("dependencies", ()), *table.get("devDependencies", ())}
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        path = posixpath.join(directory, "package.json")
        raise InputError(f"{path} is not a valid package manifest: {error}") from error
    return PackageManifest(scripts, frozenset(dependencies), frozenset(table))


def parse_script_call(arguments: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """Return the script that `npm run NAME -- ARGUMENTS` names and its arguments, or ""."""
    if arguments[0] not in _PACKAGE_MANAGERS:
        return "", ()
    words = [word for word in arguments[1:] if word not in ("run", "--", "--silent", "-s")]
    return (words[0], tuple(words[1:])) if words else ("", ())


def _split_script(script: str) -> Iterator[ScriptCommand]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return
    for is_separator, group in groupby(tokens, _SEPARATORS.__contains__):
        words = list(group)
        prefix = list(takewhile(_is_prefix_word, words))
        if not is_separator and len(words) > len(prefix):
            variables = dict(word.split("=", 1) for word in prefix if "=" in word)
            yield ScriptCommand(tuple(words[len(prefix) :]), variables)


def _is_prefix_word(word: str) -> bool:
    return word in _TRANSPARENT_PREFIXES or bool(re.match(r"\w+=", word))
