"""Detection of shell commands that invoke `specproof approve`, as opposed to quoting it."""

import re
from collections.abc import Iterator

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.?)*+(?:"|\Z)"""
_TOKEN = rf"""(?s)(#[^\n]*)|([;&|()`\n])|((?:{_QUOTED}|\\.|[^\s;&|()`])++)"""
_HEREDOC = r"""(?<!<)<<-?[ \t]*['"\\]?([A-Za-z_]\w*)"""
_SUBSTITUTION = r"(?s)\\.|\$\(([^)]*)|`([^`]*)`"
_PROGRAM_LOOKUP = r"\$\((?:which|command -v) (\S+?)\)"
_PROGRAM = r"(?:-m)?specproof(?:\.exe|\.cli|\.__main__|(?:@|==|\[).*)?"
_SCRIPT_OPTION = r"(?i)-[a-z]*c|-command|/c|eval|iex"
_SHELLS = {"sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell"}
_TEXT_ARGUMENT_PROGRAMS = {
    "echo",
    "printf",
    "grep",
    "egrep",
    "rg",
    "git",
    "gh",
    "man",
    "write-host",
}
_MAX_NESTING = 8
_MAX_INSPECTED_ARGUMENTS = 16


def invokes_approve(command: str | list[str], depth: int = 0) -> bool:
    """Return whether `command`, a script or an argument list, invokes `specproof approve`."""
    if isinstance(command, list):
        return _is_approve_command(command, depth)
    if "approve" not in command or depth > _MAX_NESTING:
        return False
    script, heredocs = _split_heredocs(re.sub(r"[\\`]\r?\n(?=[ \t])|\\\r?\n", "", command))
    raw_commands = _split_commands(re.sub(_PROGRAM_LOOKUP, r"\1", script))
    commands = [[_unquote_word(word) for word in words] for words in raw_commands]
    nested_scripts = [
        *_iter_command_substitutions(word) for words in raw_commands for word in words
    ]
    if any(_reads_script_from_stdin(words) for words in commands):
        nested_scripts += heredocs + [" ".join(words[1:]) for words in commands]
    return any(_is_approve_command(words, depth) for words in commands) or any(
        invokes_approve(text, depth + 1) for text in nested_scripts
    )


def _is_approve_command(words: list[str], depth: int) -> bool:
    """Return whether `words` invoke `approve`, after any launcher such as `uvx` or `sudo`."""
    if not words or _get_program_name(words[0]) in _TEXT_ARGUMENT_PROGRAMS:
        return False
    for index, word in enumerate(words[:-1], start=1):
        if re.fullmatch(_PROGRAM, _get_program_name(word)) and _has_approve_subcommand(
            words[index : index + _MAX_INSPECTED_ARGUMENTS]
        ):
            return True
        if re.fullmatch(_SCRIPT_OPTION, word) and invokes_approve(words[index], depth + 1):
            return True
    return False


def _has_approve_subcommand(arguments: list[str]) -> bool:
    """Return whether specproof's `arguments` select `approve` without asking for its help."""
    index = 0
    while index < len(arguments) and arguments[index].startswith("-"):
        index += 2 if arguments[index] == "-C" else 1
    subcommand, next_argument = [*arguments[index : index + 2], "", ""][:2]
    return subcommand == "approve" and next_argument not in ("--help", "-h")


def _reads_script_from_stdin(words: list[str]) -> bool:
    has_no_script_argument = all(word.startswith(("-", "<<")) for word in words[1:2])
    return (
        _get_program_name(words[0]) in _SHELLS
        and has_no_script_argument
        and not any(re.fullmatch(_SCRIPT_OPTION, word) for word in words[1:])
    )


def _split_heredocs(command: str) -> tuple[str, list[str]]:
    """Return `command` without its here-documents, and their lines, which are usually data."""
    lines = command.splitlines()
    last_index_by_line = {line.strip(): line_index for line_index, line in enumerate(lines)}
    script_lines: list[str] = []
    heredoc_lines: list[str] = []
    delimiter = ""
    for line_index, line in enumerate(lines):
        (heredoc_lines if delimiter else script_lines).append(line)
        if delimiter:
            delimiter = "" if line.strip() == delimiter else delimiter
        elif (match := re.search(_HEREDOC, line)) and last_index_by_line.get(
            match[1], 0
        ) > line_index:
            delimiter = match[1]
    return "\n".join(script_lines), heredoc_lines


def _split_commands(script: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for _comment, operator, word in re.findall(_TOKEN, script):
        if operator:
            commands.append([])
        elif word:
            commands[-1].append(word)
    return [words for words in commands if words]


def _iter_command_substitutions(word: str) -> Iterator[str]:
    for quoted in re.findall(f"(?s){_QUOTED}", word):
        if quoted.startswith('"'):
            yield from (
                dollar_form or backtick_form
                for dollar_form, backtick_form in re.findall(_SUBSTITUTION, quoted)
            )


def _unquote_word(word: str) -> str:
    """Return `word` without quotes. Other backslashes remain, as Windows path separators."""
    return re.sub(f"(?s){_QUOTED}", lambda quoted: quoted[0][1:-1].replace('\\"', '"'), word)


def _get_program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower()
